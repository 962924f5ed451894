"""Find a folder's result files and flatten them. A file that cannot be read is listed and skipped."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.readers import registry
from glyphaudit.readers.arrays import npy
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import Table
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Files, walk
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.sources.metrics import StatedMetrics
from glyphaudit.tracing.sources.nested import Flattened
from glyphaudit.tracing.sources.siblings import over_siblings
from glyphaudit.tracing.sources.tables import flatten_table
from glyphaudit.tracing.sources.values import Values, joined

_ARRAYS, _WIDEST_ARRAY = (".npy", ".npz"), 30
_DEPENDENCIES = re.compile(
    r"\.(?!github$).*|node_modules|bower_components|(?:site|dist)-packages|vendor(?:ed)?|third[_-]?party|3rdparty"
    r"|.*\.(?:egg|dist)-info",
    re.IGNORECASE,
)
_NO_RESULTS = re.compile(
    r"(?:package(?:-lock)?|[tj]sconfig.*|vocab.*|tokenizer.*|merges|requirements.*|constraints|licen[sc]e.*|cmakelists"
    r"|robots|.*\.index|.*\.schema)\.(?:json|txt)",
    re.IGNORECASE,
)


_OUR_OWN_KEYS = {"plan_sha256", "figures", "findings"}


class Ignored(Exception):
    """The output of an audit. It repeats the reports' numbers, so it would vouch for any of them."""


def _is_dependency(folder: os.DirEntry[str]) -> bool:
    marks = (f"{folder.path}/{name}" for name in ("pyvenv.cfg", "conda-meta"))
    return bool(_DEPENDENCIES.fullmatch(folder.name)) or any(map(os.path.lexists, marks))


def own_files(root: str) -> dict[str, os.DirEntry[str]]:
    """Without version control, environments and dependencies."""
    return dict(walk(root, skip=_is_dependency))


@dataclass
class Sources:
    values: list[Values] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The cause, by path."""


def _array_tables(path: str, data: bytes) -> Iterator[tuple[str, Table]]:
    """Vectors and narrow matrices of numbers. Other arrays are images or weights."""
    for name, array in (
        npy.read_npz(data, limits.SOURCE_BYTES) if path.lower().endswith(".npz") else {"": npy.read_npy(data)}
    ).items():
        if array.dtype.kind in "biuf" and array.ndim <= 2 and array[0].size <= _WIDEST_ARRAY:
            columns = np.nan_to_num(array.astype(np.float64), nan=np.nan, posinf=np.nan, neginf=np.nan)
            titled = (
                {"value": columns} if array.ndim == 1 else {f"column {i}": c for i, c in enumerate(columns.T)}
            )
            yield name, Table.of(titled)


def _tables(files: Files, path: str) -> Iterator[tuple[str, Table]]:
    if path.lower().endswith(_ARRAYS):
        yield from _array_tables(path, files.read(path))
        return
    for content in registry.read_content(files, path):
        if isinstance(content, Table):
            yield "", content
        elif isinstance(content, Log):
            yield joined(content.model, content.task or "", content.filter or ""), Table.of(content.scores)


def _flatten(files: Files, path: str, metrics: StatedMetrics) -> list[Values]:
    limits.within(files.size(path), limits.SOURCE_BYTES, "bytes")
    if path.lower().endswith(".json"):
        content = parsing.json_value(files.read(path, document=True))
        if isinstance(content, dict) and content.keys() >= _OUR_OWN_KEYS:
            raise Ignored
        document = Flattened(content)
        values, tables = [document.values(path)], document.tables
    else:
        values, tables = [], [(key, table, False) for key, table in _tables(files, path)]
    for key, table, has_cells in tables:
        values += flatten_table(table, path, key, cells=not has_cells)
        values.append(metrics.of_table(table, path, key))
    return [one for one in values if len(one.values)]


def read_sources(files: Files, paths: Iterable[str], reports: Iterable[Document] = ()) -> Sources:
    """Small files come first, so that summaries are read before the limit on all values is reached.

    Tables of predictions also give the metrics that the `reports` state.
    """
    suffixes, sources, total = (*registry.suffixes(), *_ARRAYS), Sources(), 0
    metrics = StatedMetrics(reports)
    wanted = [
        p for p in paths if p.lower().endswith(suffixes) and not _NO_RESULTS.fullmatch(p.rpartition("/")[2])
    ]
    wanted.sort(key=lambda path: (files.size(path) // 2**16, path))
    results = files.each(partial(_flatten, metrics=metrics), wanted, "reading result files")
    for path, flattened in zip(wanted, results, strict=True):
        try:
            limits.within(total, limits.SOURCE_VALUES, "values in the files before it")
            values = flattened()
        except Ignored:
            files.digests.pop(path)
            continue
        except (ReadError, UsageError) as error:
            sources.skipped[path] = error.cause if isinstance(error, ReadError) else str(error).rstrip(".")
            continue
        total += sum(len(one.values) for one in values)
        sources.values += values
        sources.read.append(path)
    sources.values += over_siblings(sources.values)
    return sources
