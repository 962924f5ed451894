"""Statistics over sibling files and records: the seeds of a run, or the tasks of a model."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from glyphaudit.tracing.sources import statistics
from glyphaudit.tracing.sources.statistics import MEAN
from glyphaudit.tracing.sources.store import Store, dense_ids
from glyphaudit.tracing.sources.values import STEP, Field, Floats, Index, T, Values, joined, numbered
from glyphaudit.tracing.vocabulary import REPEAT, is_count

Mask = Callable[[str], str]
"""Puts a star in place of what tells a name from its siblings' names."""

_REPEAT = re.compile(
    rf"(?<![a-z])(?P<word>(?:{REPEAT})[ _=-]?|(?:seed|run|fold|trial)s?{STEP})\d+(?![a-z\d]|\.\d)"
    r"|(?P<stamp>\d{4}-?\d\d-?\d\d[T_-]\d\d[-_:]?\d\d[-_:.\d]*\d)",
    re.IGNORECASE,
)
_MOST_WEIGHTS = 2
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


def _masked(names: list[str], mask: Mask) -> tuple[list[str], Index]:
    return numbered(list(map(mask, names)))


def _used(names: Sequence[T], codes: Index) -> tuple[list[T], Index]:
    """Only the names that these codes point to, and the codes as positions among those."""
    used, positions = np.unique(codes, return_inverse=True)
    return [names[one] for one in used.tolist()], positions


def _weights(store: Store) -> dict[str, Floats]:
    """By the name of a field that counts samples: for each value, that count in its record, or NaN."""
    counting = [n for n, field in enumerate(store.fields) if not field.statistic and is_count(field.name)]
    at = np.flatnonzero(np.isin(store.field, counting) & (store.values > 0))
    if not len(at):
        return {}
    records, found = dense_ids(store.file * len(store.records) + store.record), {}
    for field, _ in Counter(store.field[at].tolist()).most_common(_MOST_WEIGHTS):
        own = at[store.field[at] == field]
        if np.ptp(store.values[own]) and not (store.values[own] % 1).any():
            counts = np.full(records.max() + 1, np.nan)
            counts[records[own]] = store.values[own]
            found[store.fields[field].name] = counts[records]
    return found


def _over(
    store: Store,
    at: Index,
    any_path: Mask,
    any_record: Mask,
    kinds: Sequence[str] = (MEAN,),
    weights: Mapping[str, Floats] | None = None,
) -> Values:
    """The statistics of the values at `at` whose paths and records are equal once they are masked.

    Each of the `weights` adds a weighted mean, where it differs from the plain one.
    """
    (paths, path_of), (records, record_of) = (
        _masked(store.paths, any_path),
        _masked(store.records, any_record),
    )
    merged = (np.bincount(path_of) > 1)[path_of], (np.bincount(record_of) > 1)[record_of]
    at = at[merged[0][store.file[at]] | merged[1][store.record[at]]]
    path, record, field = path_of[store.file[at]], record_of[store.record[at]], store.field[at]
    keys = (path * len(records) + record) * len(store.fields) + field
    _, first, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    grid = statistics.summarise(groups, store.values[at], len(first), kinds)
    for name, counts in (weights or {}).items():
        values = np.where(np.isnan(counts[at]), np.nan, store.values[at])
        means = statistics.weighted_means(groups, values, counts[at], len(first))
        grid = np.column_stack([grid, np.where(np.isclose(means, grid[:, 0]), np.nan, means)])
        kinds = [*kinds, f"{name}-weighted mean"]
    group, kind = np.nonzero(np.isfinite(grid) & (sizes > 1)[:, None])
    measured, measured_at = _used(store.fields, field[first[group]])
    return Values(
        *_used(paths, path[first[group]]),
        *_used(records, record[first[group]]),
        [Field(str(one), name) for one in measured for name in kinds],
        measured_at * len(kinds) + kind,
        grid[group, kind],
        lines=0 * group,
    )


def over_siblings(files: list[Values]) -> Iterator[Values]:
    store = Store(files)
    if not len(store):
        return
    results = np.flatnonzero(store.has_statistic("", MEAN, statistics.MAX, statistics.LAST))
    weights = _weights(store)
    yield _over(store, results, _any_run_file, _any_repeat, statistics.OF_REPEATS, weights)
    # The rows of a table, which have lines, have been averaged already.
    stored = np.flatnonzero(store.has_statistic("") & (store.lines == 0))
    yield _over(store, stored, str, _any_record, weights=weights)
    yield _over(store, stored, _any_file, str, weights=weights)
    yield _over_tasks(store, stored)


def _over_tasks(store: Store, at: Index) -> Values:
    """The statistics over files that each hold one task, in which each file counts once, by its mean."""
    keys = store.file[at] * len(store.fields) + store.field[at]
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    means = statistics.summarise(groups, store.values[at], len(first), [MEAN])[:, 0]
    files, fields, records = store.file[at][first], store.field[at][first], store.record[at][first]
    folders = _masked(store.paths, _any_file)[1][files] * len(store.fields) + fields
    _, leader, folder = np.unique(folders, return_index=True, return_inverse=True)
    differ = np.bincount(folder, records != records[leader][folder]) > 0
    chosen = np.flatnonzero(differ[folder])
    by_file = Values(store.paths, files, ["*"], 0 * files, store.fields, fields, means, 0 * files)
    return _over(Store([by_file]), chosen, _any_file, str)
