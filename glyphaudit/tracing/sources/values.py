"""Keyed values: what every result file is flattened to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glyphaudit.tracing.diagnosis import Alternatives

T = TypeVar("T")
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Index = NDArray[np.intp]

STEP = "\x1f"
"""Separates the steps of a record's key, since a key may hold any printable character."""
LARGEST = 1e30
"""No report states a value above this, and arithmetic on one could overflow."""


class Field(NamedTuple):
    """What a number measures: a column or the last step of a key, or a statistic of one."""

    name: str
    statistic: str = ""

    def __str__(self) -> str:
        return f"{self.statistic} of {self.name}" if self.statistic else self.name


@dataclass(frozen=True)
class Values:
    """Numbers under keys. `file`, `record` and `field` hold each number's position in the three lists."""

    paths: Sequence[str]
    file: Index
    records: Sequence[str]
    record: Index
    fields: Sequence[Field]
    field: Index
    values: Floats
    lines: Index
    """0 where a number has no line, or it is not known."""
    title: str = ""
    """What the file says it is about, such as a model's name. The name of a file may be only a date."""
    mistakes: Callable[[str, str], Alternatives] | None = None
    """For the record and the field of a recomputed metric: what each usual scoring mistake would give."""
    is_excerpt: bool = False
    """Whether these are a few rows of a long table."""

    def reportable(self) -> "Values":
        """These values without NaN, and without those too large for any report."""
        is_kept = np.abs(self.values) < LARGEST
        return self if is_kept.all() else self.take(is_kept)

    def take(self, chosen: Flags) -> "Values":
        columns = ("file", "record", "field", "values", "lines")
        return replace(self, **{name: getattr(self, name)[chosen] for name in columns})


def from_grid(
    path: str, records: Sequence[str], fields: Sequence[Field], grid: Floats, lines: ArrayLike = 0
) -> Values:
    """A row for each record and a column for each field. NaN and huge values are left out."""
    record, field = np.nonzero(np.abs(grid) < LARGEST)
    own_lines = np.broadcast_to(np.asarray(lines, np.intp), len(records))[record]
    return Values([path], 0 * record, records, record, fields, field, grid[record, field], own_lines)


def numbered(names: Sequence[T]) -> tuple[list[T], Index]:
    """The distinct names as they first appear, and each name's position among those."""
    positions: dict[T, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(positions.__getitem__, names), np.intp, len(names))
    return list(positions), codes


def from_items(path: str, items: Iterable[tuple[str, Field, float]]) -> Values:
    """The values of one file, from the record, the field and the number of each."""
    record_names, field_names, numbers = list(zip(*items, strict=True)) or ((), (), ())
    (records, record), (fields, field) = numbered(record_names), numbered(field_names)
    values = np.fromiter(numbers, np.float64, len(numbers))
    return Values([path], 0 * record, records, record, fields, field, values, 0 * record).reportable()


def joined(*steps: str) -> str:
    return STEP.join(filter(None, steps))
