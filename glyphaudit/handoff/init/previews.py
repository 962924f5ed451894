"""The first rows of a file, for someone who must say what it means."""

import glob
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.readers import registry, trackers
from glyphaudit.readers.table import Table
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files, walk

_ROWS = 12
_FILES_TRIED = 4


@dataclass(frozen=True)
class Preview:
    path: str
    header: Sequence[str]
    """Empty for a text or a folder, whose rows are its lines or its files."""
    rows: Sequence[Sequence[str]]


def of_table(table: Table) -> Preview:
    first = table.take(np.arange(min(_ROWS, len(table))))
    return Preview(table.path, table.header, list(zip(*first.columns, strict=True)))


def of_path(path: str) -> Preview | None:
    """The first files of a folder or a glob, or a document's first lines. None for anything else."""
    with suppress(ReadError, UsageError):
        if Path(path).is_dir():
            return Preview(path, (), [[name] for name, _ in islice(walk(path), _ROWS)])
        if glob.has_magic(path) and not Path(path).exists():
            return Preview(path, (), [[ref] for ref in _below(path)[:_ROWS]])
        if path.lower().endswith((".md", ".tex", ".txt")):
            lines = parsing.text(Files(None, Threads()).read(path, limits.DOCUMENT_BYTES)).splitlines()
            return Preview(path, (), [[line] for line in lines if line.strip()][:_ROWS])
    return None


def for_question(question: Question, plan: Plan) -> list[Preview | None]:
    """For each choice, the table that has a column which it names, or else the first of the results."""
    given = [one.path for one in plan.variants[:_FILES_TRIED]]
    given += [tuple(one.path.values()) if isinstance(one.path, dict) else one.path for one in plan.seeds]
    paths = [names(one)[0] for one in (*given, plan.truth.path, plan.samples.metadata) if one]
    read: dict[str | None, list[Preview]] = {}
    found = []
    for choice in question.choices:
        records = str(choice["records"]) if "records" in choice else plan.results.records
        if records not in read:
            read[records] = [one for path in paths if (one := _of_file(path, records))]
        named = {str(value).partition("=")[0] for value in choice.values()}
        found.append(max(read[records], key=lambda one: len(named & set(one.header)), default=None))
    return found


def _of_file(path: str, records: str | None) -> Preview | None:
    files = Files(None, Threads())
    for ref in _below(path)[:_FILES_TRIED]:
        with suppress(ReadError, UsageError):
            if isinstance(content := registry.read_content(files, ref, records)[0], Table):
                return of_table(content)
    return None


def _below(path: str) -> list[str]:
    with suppress(ReadError, UsageError):
        return trackers.files_below(Files(None, Threads()), path)
    return []
