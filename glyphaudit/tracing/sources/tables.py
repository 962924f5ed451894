"""A table as keyed values: its cells, and statistics of each column overall and by its label columns."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

import numpy as np
from msgspec import Struct, structs

from glyphaudit.model import ReadError
from glyphaudit.readers.table import Table
from glyphaudit.tracing import stated
from glyphaudit.tracing.sources import statistics
from glyphaudit.tracing.sources.values import Field, Floats, Index, Values, from_grid, joined
from glyphaudit.tracing.vocabulary import REPEAT, plain_name

_MOST_ROWS, _MOST_NUMBERED_ROWS, _MOST_UNNAMED_ROWS, _MOST_CELLS = 5000, 300, 60, 200_000
"""A longer table holds samples or training steps, which no report lists one by one."""
_MOST_GROUPS, _MOST_SETTINGS, _LONGEST_LABEL, _MOST_NAME_COLUMNS = 400, 24, 120, 3
_MOST_GROUPED_CELLS, _MOST_STATISTICS, _MOST_WEIGHTS = 5_000_000, 60_000, 2
_MOST_RUNS = 100


class Label(Struct, frozen=True):
    """A column that tells rows apart or puts them in groups."""

    title: str
    codes: Index
    names: list[str]
    is_text: bool
    is_whole: bool = False
    """Whether it holds whole numbers, as a column of seeds or folds does."""


class _SplitTable(Struct, frozen=True):
    titles: list[str]
    numbers: Floats
    """A column for each title."""
    labels: list[Label]


def _numbers(table: Table, sample: Table, title: str) -> dict[str, Floats]:
    """A column's numbers by title: two columns for cells such as 0.91 ± 0.02, and none for text."""
    if sample.is_numeric(title) or (not any(sample.column(title)) and table.is_numeric(title)):
        try:
            return {title: table.numbers(title)}
        except ReadError:
            pass  # some cells hold text
    if len(table) > _MOST_ROWS:
        return {}
    texts = table.column(title).tolist()
    if not any(stated.DECIMAL.search(text[:30]) or text[:30].isdecimal() for text in texts[:50]):
        return {}
    cells = [[*(number.value for _, number in stated.in_cell(text)), np.nan, np.nan][:2] for text in texts]
    first, second = np.array(cells).T
    if 2 * np.isfinite(first).sum() < sum(map(bool, texts)):
        return {}
    return {title: first, f"{title} sd": second} if np.isfinite(second).any() else {title: first}


def _setting(title: str, values: Floats) -> Label | None:
    """A numeric column as a label, if it may be a setting such as the batch size; otherwise None.

    It must have few values, or whole numbers.
    """
    few = len(np.unique(values[:1000])) <= min(_MOST_SETTINGS, len(values) // 2)
    if not few and (len(values) > _MOST_ROWS or not (values == values.round()).all()):
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    if not 1 < len(distinct) <= _MOST_ROWS:
        return None
    if not all(
        value.is_integer() or value == float(f"{value:.3g}") or math.isnan(value)
        for value in distinct.tolist()
    ):
        return None
    names = [f"{title}={value:.15g}" for value in distinct.tolist()]
    return Label(title, codes, names, is_text=False, is_whole=bool((distinct % 1 == 0).all()))


def _text_label(table: Table, title: str) -> Label | None:
    column = table.column(title)
    if max(map(len, column[:20])) > _LONGEST_LABEL:
        return None
    codes, names = column.factorize()
    if len(names) > _MOST_ROWS:
        return None
    return Label(
        title, codes.astype(np.intp), [name.strip()[:_LONGEST_LABEL] for name in names], is_text=True
    )


def _told_apart(labels: list[Label]) -> list[Label]:
    """The labels, with the column's title put before names that another column has too."""
    times = Counter(name for label in labels for name in label.names if name)
    return [
        structs.replace(label, names=[f"{label.title}={name}" for name in label.names])
        if len(label.names) <= _MOST_GROUPS
        and 2 * sum(times[name] > 1 for name in label.names) > len(label.names)
        else label
        for label in labels
    ]


def _split(table: Table) -> _SplitTable:
    numbers: dict[str, Floats] = {}
    labels: list[Label | None] = []
    sample = table.take(np.arange(0, len(table), len(table) // 12 + 1))
    for position, title in enumerate(table.header):
        if table.header.count(title) > 1:
            continue
        found = _numbers(table, sample, title)
        numbers |= found
        if not found:
            labels.append(_text_label(table, title))
        elif position < 12:
            labels.append(_setting(title, found[title]))
    grid = np.array(list(numbers.values())).reshape(len(numbers), len(table)).T
    return _SplitTable(list(numbers), grid, _told_apart([label for label in labels if label]))


def _groups(labels: Sequence[Label], rows: int) -> tuple[Index, Index]:
    """Each row's group, and each group's first row."""
    groups, first = np.zeros(rows, np.intp), np.zeros(1, np.intp)
    for label in labels:
        _, first, groups = np.unique(
            groups * len(label.names) + label.codes, return_index=True, return_inverse=True
        )
    return groups, first


def _names(prefix: str, labels: Sequence[Label], rows: Index) -> list[str]:
    return [joined(prefix, *(label.names[label.codes[row]] for label in labels)) for row in rows.tolist()]


def _row_labels(columns: _SplitTable) -> tuple[list[Label], bool]:
    """The columns that name a row, and whether they tell all rows apart."""
    rows = len(columns.numbers)
    texts = [label for label in columns.labels if label.is_text]
    chosen, groups = texts[:2], 0
    for label in (None, *texts[2:], *(label for label in columns.labels if not label.is_text)):
        more = [*chosen, label] if label else chosen
        if (count := len(_groups(more, rows)[1])) > groups:
            chosen, groups = more, count
        if groups == rows:
            break
    return chosen, groups == rows


def _cells(table: Table, columns: _SplitTable, path: str, prefix: str) -> Values:
    numbers, rows = columns.numbers, np.arange(len(table))
    labels, distinct = _row_labels(columns) if len(rows) <= _MOST_ROWS else ([], False)
    most = _MOST_ROWS if any(label.is_text for label in labels) else _MOST_NUMBERED_ROWS
    if numbers.size > _MOST_CELLS or len(rows) > (most if distinct else _MOST_UNNAMED_ROWS):
        # Of a log, reports quote the last row and the best one.
        filled = np.where(np.isfinite(numbers), numbers, np.nan_to_num(numbers[-1]))
        rows = np.unique([len(rows) - 1, *filled.argmax(axis=0)[:20], *filled.argmin(axis=0)[:20]])
    records = _names(prefix, labels, rows)
    if not distinct:
        records = [
            joined(record, f"row {row + 1}") for record, row in zip(records, rows.tolist(), strict=True)
        ]
    lines = table.lines[rows] if table.line_word == "line" else 0
    values = from_grid(path, records, list(map(Field, columns.titles)), numbers[rows], lines)
    return replace(values, is_excerpt=len(rows) < len(table))


def _groupings(columns: _SplitTable) -> Iterator[tuple[Label, ...]]:
    """The label columns to group the rows by."""
    most = min(_MOST_GROUPS, len(columns.numbers) * 0.7)
    labels = [one for one in columns.labels if 1 < len(one.names) <= most]
    # Counters come last, since reports average over seeds more often than they list them.
    labels.sort(key=lambda one: (not one.is_text, one.is_whole))
    settings = tuple(one for one in labels if not re.fullmatch(REPEAT, one.title, re.IGNORECASE))
    for size, among in enumerate((0, 8, 5, 4, 4)):
        if size == 3 and 3 < len(settings) < len(labels):
            yield settings  # the rows of each group differ only in their seed
        yield from combinations(labels[:among], size)


def _over_runs(
    columns: _SplitTable, labels: Sequence[Label], runs: Label
) -> tuple[Floats, list[Field]] | None:
    """The statistics of each run's mean, for each group. None where each run is one row."""
    rows = len(columns.numbers)
    groups, first = _groups(labels, rows)
    cells, first_of_cell = _groups([*labels, runs], rows)
    if not len(first) < len(first_of_cell) < rows:
        return None
    means = statistics.summarise_columns(cells, columns.numbers, len(first_of_cell), [statistics.MEAN])
    kinds = statistics.OF_REPEATS
    grid = statistics.summarise_columns(groups[first_of_cell], means, len(first), kinds)
    return grid, [Field(title, kind) for title in columns.titles for kind in kinds]


@lru_cache(64)
def _fields(titles: tuple[str, ...], kinds: tuple[str, ...]) -> tuple[Field, ...]:
    """A field for each statistic of each column. It is cached, as many tables have the same columns."""
    return tuple(Field(title, kind) for title in titles for kind in kinds)


def _weights(columns: _SplitTable) -> list[int]:
    """The columns that may hold each row's number of samples: positive whole numbers that are no counter."""
    found = []
    for position, values in enumerate(columns.numbers.T if len(columns.numbers) <= _MOST_ROWS else ()):
        if ((values > 0) & (values % 1 == 0)).all() and np.ptp(values) >= len(np.unique(values)):
            found.append(position)
    return found[:_MOST_WEIGHTS]


def _statistics(columns: _SplitTable, path: str, prefix: str) -> Iterator[Values]:
    rows, width = columns.numbers.shape
    seen, work, made = set(), 0, 0
    is_whole = bool((columns.numbers[:100] % 1 == 0).all(axis=0).any())
    weights = _weights(columns)
    counters = [one for one in columns.labels if one.is_whole and 2 < len(one.names) <= _MOST_RUNS][:2]
    for labels in _groupings(columns):
        groups, first = _groups(labels, rows)
        kinds: Sequence[str] = statistics.OF_REPEATS if labels and not is_whole else statistics.ALL
        partition = first[groups].tobytes()
        if partition in seen or len(first) > min(_MOST_GROUPS, rows * 0.7):
            continue
        seen.add(partition)
        counts = np.bincount(groups).astype(np.float64)[:, None]
        parts = [statistics.summarise_columns(groups, columns.numbers, len(first), kinds)]
        fields = list(_fields(tuple(columns.titles), tuple(kinds)))
        for weight in weights:
            sizes, kind = columns.numbers[:, weight], f"{columns.titles[weight]}-weighted mean"
            parts += [statistics.weighted_means(groups, one, sizes, len(first)) for one in columns.numbers.T]
            fields += [Field(title, kind) for title in columns.titles]
        grid = np.where(counts > 1, np.column_stack([counts, *parts]), np.nan)
        records = _names(prefix, labels, first)
        yield from_grid(path, records, [Field("rows", statistics.COUNT), *fields], grid)
        for runs in counters if not any(label.is_whole for label in labels) else ():
            if over_runs := _over_runs(columns, labels, runs):
                yield from_grid(
                    path, [joined(one, f"{runs.title} *") for one in records], over_runs[1], over_runs[0]
                )
        work, made = work + rows * width, made + grid.size
        if work > _MOST_GROUPED_CELLS or made > _MOST_STATISTICS:
            return


def _quoted_rows(table: Table, quoted: Collection[str]) -> Table | None:
    """Of a table that is too long to keep whole, the rows whose names are labels in a report."""
    if len(table) <= _MOST_ROWS and len(table) * len(table.header) <= _MOST_CELLS:
        return None
    sample = table.take(np.arange(min(len(table), 20)))
    for title in table.header[:_MOST_NAME_COLUMNS]:
        if table.header.count(title) == 1 and not sample.is_numeric(title):
            codes, names = table.column(title).factorize()
            named = [code for code, name in enumerate(names) if plain_name(name[:_LONGEST_LABEL]) in quoted]
            rows = np.flatnonzero(np.isin(codes, named))
            if 0 < len(rows) <= min(_MOST_ROWS, len(named) * _MOST_SETTINGS):
                return table.take(rows)
    return None


def flatten_table(
    table: Table, path: str, prefix: str, quoted: Collection[str], *, cells: bool
) -> Iterator[Values]:
    """A table's cells and column statistics, as values to trace to.

    `prefix` is the key of the table inside its file, and `quoted` holds the reports' labels.
    """
    columns = _split(table)
    if columns.titles and cells:
        named = _quoted_rows(table, quoted)
        yield _cells(named, _split(named), path, prefix) if named else _cells(table, columns, path, prefix)
    if len(table) > 1:
        yield from _statistics(columns, path, prefix)
