"""What a column holds, whatever its title. A large table is judged by a sample of its rows first."""

import re

import numpy as np

from glyphaudit.core import Floats, Index
from glyphaudit.model.plan import MOST_VARIANTS
from glyphaudit.readers import cells
from glyphaudit.readers.table import SAMPLED_ROWS, Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt

LOOKED_AT = SAMPLED_ROWS
_TIME = re.compile(
    r"\d{4}[-/]\d\d?([-/]\d\d?([ T]\d\d?:\d\d.*)?)?|\d{4}-?[QW]\d\d?|\d\d?[./]\d\d?[./]\d{4}( \d\d?:\d\d.*)?"
)


def sample_of(table: Table) -> Table:
    """The table, or a random sample of LOOKED_AT of its rows if it has more."""
    return table if len(table) <= LOOKED_AT else table.sample


def values(table: Table, title: str) -> list[str]:
    """The column's different values, as they first appear, without blanks."""
    return [one for one in cells.names(Texts(table.column(title).distinct())).distinct() if one]


def n_values(table: Table, title: str) -> int:
    """How many different values a column holds."""
    return len(table.column(title).factorize()[1])


def numbers(table: Table, title: str) -> Floats | None:
    """The column's numbers, or None if it holds anything else."""
    found = attempt(table.numbers, title) if table.is_numeric(title) else None
    return found if isinstance(found, np.ndarray) else None


def is_whole(table: Table, title: str) -> bool:
    """Whether the column holds whole numbers only."""
    return all(re.fullmatch(r"-?\d+", one) for one in values(sample_of(table), title))


def is_measurement(table: Table, title: str) -> bool:
    """Whether the column holds fractions that vary freely, as scores do and no key does."""
    table = sample_of(table)
    if not table.is_numeric(title) or is_whole(table, title):
        return False
    return n_values(table, title) > min(20, len(table) / 2)


def is_counter(table: Table, title: str) -> bool:
    """Whether the column's values are whole numbers in even steps, as 0, 1, 2 or 100, 200, 300 are."""
    if not is_whole(table, title):
        return False
    steps = np.diff(np.sort(np.array(values(table, title), np.float64)))
    return len(steps) > 1 and bool(np.mean(steps == steps.min()) >= 0.9)


def is_time(table: Table, title: str) -> bool:
    """Whether the column holds dates, with or without a time of day."""
    held = values(table.head(50), title)
    return bool(held) and all(map(_TIME.fullmatch, held))


def is_pass_or_fail(table: Table, title: str) -> bool:
    return {cells.label(one) for one in values(sample_of(table), title)} == {"0", "1"}


def rises(table: Table, title: str) -> bool:
    """Whether the column's numbers mostly rise from row to row, as steps do."""
    found = numbers(table, title)
    if found is None or len(found) < 2:
        return False
    changes = np.diff(found[np.isfinite(found)])
    if len(changes) < min(8, len(found) - 1):
        return False  # a few numbers among blanks rise by chance
    return bool(np.sum(changes < 0) <= 0.25 * np.sum(changes > 0))


def is_even(table: Table, title: str) -> bool:
    """Whether no value of the column, a blank included, is far more common than the usual one."""
    counts = np.bincount(table.column(title).factorize()[0])
    return bool(counts.max() <= 5 * np.median(counts))


def correlation(first: Floats, second: Floats) -> float:
    """Over the rows that have both numbers; 0 where there are too few, or one does not vary."""
    both = np.isfinite(first + second)
    if both.sum() <= 10 or not np.ptp(first[both]) or not np.ptp(second[both]):
        return 0.0
    return float(np.corrcoef(first[both], second[both])[0, 1])


def codes(table: Table, titles: list[str]) -> tuple[Index, int]:
    """A number for each row's combination of values in these columns, and how many combinations there are."""
    found, size = np.zeros(len(table), np.intp), 1
    for title in titles:
        own, held = table.column(title).factorize()
        if size == 1:
            found, size = own, len(held)
        else:
            distinct, found = np.unique(found * len(held) + own, return_inverse=True)
            size = len(distinct)
    return found, size


def n_combinations(table: Table, titles: list[str]) -> int:
    return codes(table, titles)[1]


def rows_by(table: Table, title: str) -> dict[str, Index]:
    """The rows that hold each value of a column, in the sorted order of the values."""
    own, held = table.names(title).factorize(sort=True)
    if len(held) < 9:
        return {value: np.flatnonzero(own == code) for code, value in enumerate(held)}
    parts = np.split(np.argsort(own, kind="stable"), np.bincount(own).cumsum()[:-1])
    return dict(zip(held.tolist(), parts, strict=True))


def separating(table: Table, ids: Texts) -> str | None:
    """A column of few values, such as model names, under each of which no id repeats. None if none is."""
    codes, distinct = ids.factorize()
    for title in table.header:
        own, values = table.column(title).factorize()
        few = len(values) <= min(MOST_VARIANTS, 2 * len(ids) / len(distinct))
        if few and len(np.unique(own * len(distinct) + codes)) == len(ids):
            return title
    return None
