"""Statistics over sibling files and records: the seeds of a run, or the tasks of a model."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from glyphaudit.tracing.sources import statistics
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import STEP, Field, FileValues, Index, joined, numbered
from glyphaudit.tracing.vocabulary import REPEAT

_REPEAT = re.compile(
    rf"(?<![a-z])(?P<word>(?:{'|'.join(REPEAT)})[ _=-]?)\d+(?![a-z\d]|\.\d)"
    r"|(?P<stamp>\d{4}-?\d\d-?\d\d[T_-]\d\d[-_:]?\d\d[-_:.\d]*\d)",
    re.IGNORECASE,
)
_LAST_NUMBER = re.compile(r"(?<![^_/-])\d+(?=(?:/[^/]*|\.[a-z.]+)$)")


def _any_repeat(key: str) -> str:
    return _REPEAT.sub(lambda match: f"{match['word'] or ''}*", key)


def _any_run_file(path: str) -> str:
    masked = _any_repeat(path)
    return masked if masked != path else _LAST_NUMBER.sub("*", path, count=1)


def _any_file(path: str) -> str:
    if _REPEAT.search(posixpath.basename(path)):
        return path
    return posixpath.join(posixpath.dirname(path), "*" + posixpath.splitext(path)[1])


def _any_record(record: str) -> str:
    parent, _, last = record.rpartition(STEP)
    return record if _REPEAT.search(last) else joined(parent, "*")


def _masked(names: list[str], mask: Callable[[str], str]) -> tuple[list[str], Index]:
    return numbered(list(map(mask, names)))


def _over(
    store: Store,
    at: Index,
    masks: tuple[Callable[[str], str], Callable[[str], str]],
    kinds: Sequence[str],
) -> Iterator[FileValues]:
    """The statistics of the values at `at` whose paths and records are equal once they are masked."""
    (paths, path_of), (records, record_of) = _masked(store.paths, masks[0]), _masked(store.records, masks[1])
    merged = (np.bincount(path_of) > 1)[path_of], (np.bincount(record_of) > 1)[record_of]
    at = at[merged[0][store.file[at]] | merged[1][store.record[at]]]
    path, record, field = path_of[store.file[at]], record_of[store.record[at]], store.field[at]
    keys = (path * len(records) + record) * len(store.fields) + field
    _, first, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    grid = statistics.summarise(groups, store.values[at], len(first), kinds)[sizes > 1]
    first = first[sizes > 1]
    for rows in (
        np.split(np.arange(len(first)), np.flatnonzero(np.diff(path[first])) + 1) if len(first) else ()
    ):
        own_records, record_at = np.unique(record[first[rows]], return_inverse=True)
        own_fields, field_at = np.unique(field[first[rows]], return_inverse=True)
        row, kind = np.nonzero(np.isfinite(grid[rows]))
        yield FileValues(
            paths[path[first[rows[0]]]],
            [records[one] for one in own_records.tolist()],
            [Field(str(store.fields[one]), name) for one in own_fields.tolist() for name in kinds],
            record_at[row],
            field_at[row] * len(kinds) + kind,
            grid[rows][row, kind],
            np.zeros_like(row),
        )


def over_siblings(files: list[FileValues]) -> Iterator[FileValues]:
    store = Store(files)
    if not len(store):
        return
    kinds = np.array([field.statistic for field in store.fields])[store.field]
    results = np.flatnonzero(np.isin(kinds, ["", statistics.MEAN, statistics.MAX, "last"]))
    yield from _over(store, results, (_any_run_file, _any_repeat), statistics.OF_REPEATS)
    # The rows of a table, which have lines, have been averaged already.
    stored = np.flatnonzero((kinds == "") & (store.lines == 0))
    yield from _over(store, stored, (str, _any_record), [statistics.MEAN])
    yield from _over(store, stored, (_any_file, str), [statistics.MEAN])
    yield from _over_tasks(store, stored)


def _over_tasks(store: Store, at: Index) -> Iterator[FileValues]:
    """With a file for each task, the records may differ by split. Each file then counts once, by its mean."""
    keys = store.file[at] * len(store.fields) + store.field[at]
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    means = statistics.summarise(groups, store.values[at], len(first), [statistics.MEAN])[:, 0]
    files, fields, records = store.file[at][first], store.field[at][first], store.record[at][first]
    folders = _masked(store.paths, _any_file)[1][files] * len(store.fields) + fields
    _, leader, folder = np.unique(folders, return_index=True, return_inverse=True)
    differ = np.bincount(folder, records != records[leader][folder]) > 0
    chosen = np.flatnonzero(differ[folder])
    by_file = [
        FileValues(
            store.paths[files[own[0]]],
            ["*"],
            [store.fields[field] for field in fields[own].tolist()],
            0 * own,
            np.arange(len(own)),
            means[own],
            0 * own,
        )
        for own in np.split(chosen, np.flatnonzero(np.diff(files[chosen])) + 1)
        if len(own)
    ]
    if by_file:
        averaged = Store(by_file)
        yield from _over(averaged, np.arange(len(averaged)), (_any_file, str), [statistics.MEAN])
