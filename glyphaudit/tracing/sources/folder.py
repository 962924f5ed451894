"""Find a folder's result files and flatten them. A file that cannot be read is listed and skipped."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from msgspec import Struct, field

from glyphaudit.model import ReadError, UsageError
from glyphaudit.readers import registry
from glyphaudit.readers.arrays import npy
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import Table
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Files, walk
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.sources import printed
from glyphaudit.tracing.sources.metrics import StatedMetrics
from glyphaudit.tracing.sources.nested import Flattened
from glyphaudit.tracing.sources.siblings import over_siblings
from glyphaudit.tracing.sources.tables import flatten_table
from glyphaudit.tracing.sources.values import Values, joined
from glyphaudit.tracing.vocabulary import plain_name

_ARRAYS, _WIDEST_ARRAY = (".npy", ".npz"), 30
_LOGS, _YAML, _NOTEBOOK = (".txt", ".log", ".out"), (".yaml", ".yml"), ".ipynb"
_MOST_ALIASES = 20
_DEPENDENCIES = re.compile(
    r"\.(?!github$).*|node_modules|bower_components|(?:site|dist)-packages|vendor(?:ed)?|third[_-]?party|3rdparty"
    r"|.*\.(?:egg|dist)-info",
    re.IGNORECASE,
)
_NO_RESULTS = re.compile(
    r"(?:package(?:-lock)?|[tj]sconfig.*|vocab.*|tokenizer.*|merges|requirements.*|constraints|licen[sc]e.*|cmakelists"
    r"|robots|.*\.index|.*\.schema|.*-lock|environment|.*compose)\.(?:json|txt|ya?ml)",
    re.IGNORECASE,
)


_OUR_OWN_KEYS = {"plan_sha256", "figures", "findings"}
_JSON_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\{[^\n]*\}\s*\n\{")


class Wanted:
    """What the reports speak of: the metrics to recompute, and the rows to keep of a long table."""

    def __init__(self, reports: Sequence[Document]) -> None:
        self.metrics = StatedMetrics(reports)
        rows = (row for report in reports for table in report.tables for row in table.rows)
        self.labels = {plain_name(c.text) for row in rows for c in row if any(map(str.isalpha, c.text))}


class Ignored(Exception):
    """Raised for an audit's output. It repeats the reports' numbers, so it would vouch for any of them."""


def _is_dependency(folder: os.DirEntry[str]) -> bool:
    marks = (f"{folder.path}/{name}" for name in ("pyvenv.cfg", "conda-meta"))
    return bool(_DEPENDENCIES.fullmatch(folder.name)) or any(map(os.path.lexists, marks))


def own_files(root: str) -> tuple[dict[str, os.DirEntry[str]], dict[str, str]]:
    """The files outside version control and dependencies; and why each other folder cannot be listed."""
    unlisted = {}

    def is_left_out(folder: os.DirEntry[str]) -> bool:
        if _is_dependency(folder):
            return True
        try:
            os.scandir(folder.path).close()
        except OSError as error:
            unlisted[Path(folder.path).relative_to(root).as_posix()] = f"cannot be listed: {error.strerror}"
            return True
        return False

    return dict(walk(root, skip=is_left_out)), unlisted


class Sources(Struct):
    values: list[Values] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The cause, by path."""
    predictions: list[str] = field(default_factory=list)
    """The files from which metrics were recomputed."""

    def empty_by_name(self) -> dict[str, str]:
        """The files that gave no number, by the plain form of their own name and of their folder's."""
        giving = {path for values in self.values for path in values.paths}
        empty = [PurePosixPath(path) for path in (*self.read, *self.skipped) if path not in giving]
        names = ((name, path) for path in empty for name in (path.parent.name, path.name.partition(".")[0]))
        return {plain: str(path) for name, path in names if (plain := plain_name(name))}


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


def _yaml(data: bytes) -> Any:
    """A YAML file's content, with every value as text, so that a tag such as !!python/object runs no code."""
    import yaml

    text, loader = parsing.text(data), getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = aliases = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            limits.within(depth, limits.NESTING, "levels of nesting")
            limits.within(aliases, _MOST_ALIASES, "YAML aliases")
        documents = list(yaml.load_all(text, loader))
    except yaml.YAMLError as error:
        raise ReadError(f"is not valid YAML: {' '.join(str(error).split())}") from error
    return documents[0] if len(documents) == 1 else documents


def _nested(files: Files, path: str) -> Flattened | None:
    """A JSON or YAML document. None for any other file, and for JSON Lines under the name of JSON."""
    if path.lower().endswith(_YAML):
        return Flattened(_yaml(files.read(path, limits.DOCUMENT_BYTES, document=True)))
    if not path.lower().endswith(".json") or _JSON_LINES.match(data := files.read(path, document=True)):
        return None
    content = parsing.json_value(data)
    if isinstance(content, dict) and content.keys() >= _OUR_OWN_KEYS:
        raise Ignored
    return Flattened(content)


def _of_tables(files: Files, path: str, wanted: Wanted) -> list[Values]:
    if document := _nested(files, path):
        values, tables = [document.values(path)], list(document.tables())
    else:
        values, tables = [], [(key, table, False) for key, table in _tables(files, path)]
    for key, table, has_cells in tables:
        values += flatten_table(table, path, key, wanted.labels, cells=not has_cells)
        if not path.lower().endswith(_ARRAYS):  # an array has no titles to tell truth from prediction
            values.append(wanted.metrics.of_table(table, path, key))
    return values


def _of_text(files: Files, path: str, wanted: Wanted) -> list[Values]:
    """The values in a text file, read as a table if it has rows under a header, and else as a log."""
    data = files.read(path, document=True)
    log = printed.of_log(path, data)
    if path.lower().endswith(".txt") and (not len(log.values) or _JSON_LINES.match(data)):
        with suppress(ReadError, UsageError):
            return _of_tables(files, path, wanted)
    return [log]


def _flatten(files: Files, path: str, wanted: Wanted) -> list[Values]:
    limits.within(files.size(path), limits.SOURCE_BYTES, "bytes")
    if path.lower().endswith(_NOTEBOOK):
        values = [printed.of_notebook(path, parsing.json_value(files.read(path, document=True)))]
    elif path.lower().endswith(_LOGS):
        values = _of_text(files, path, wanted)
    else:
        values = _of_tables(files, path, wanted)
    return [one for one in values if len(one.values)]


def read_sources(files: Files, paths: Iterable[str], reports: Sequence[Document] = ()) -> Sources:
    """The values in the result files.

    Small files come first, so that summaries are read before the limit on all values is reached.

    Tables of predictions also give the metrics that the `reports` state.
    """
    suffixes, sources, total = (*registry.suffixes(), *_ARRAYS, *_LOGS, *_YAML, _NOTEBOOK), Sources(), 0
    chosen = [
        p for p in paths if p.lower().endswith(suffixes) and not _NO_RESULTS.fullmatch(p.rpartition("/")[2])
    ]
    chosen.sort(key=lambda path: (files.size(path) // 2**16, path))
    results = files.each(partial(_flatten, wanted=Wanted(reports)), chosen, "reading result files")
    for path, flattened in zip(chosen, results, strict=True):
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
        if any(one.mistakes for one in values):
            sources.predictions.append(path)
    sources.values += over_siblings(sources.values)
    return sources
