"""A table of named columns, whatever format it came in."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.model.reading import Role
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers import arrow, cells
from glyphaudit.readers.arrow import ArrowArray
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.texts import Flags, Index, Texts
from glyphaudit.storage import limits
from glyphaudit.storage.stream import naming

UNNAMED = "column 1"
"""The title of a first column that has none, as pandas' index."""
STEP = re.compile(
    r"(.*[./])?_?(epochs?|(global_|train_|training_|update_|env_|total_)?(time_?)?steps?|iter(ation)?s?"
    r"|num_(updates|timesteps)|(tokens|samples|images|frames)_seen|round|checkpoint|ckpt)"
)
"""Matches the title of a column that counts training steps, once `canonical` has normalised it."""
_STRINGS = (pa.string(), pa.string_view())

SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Declared:
    """What a file's format, or a recipe for the tool that wrote it, says of the table."""

    source: str = ""
    """The format or the recipe, by name."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    """Each column's role, by title. Several sample columns together are one id.

    A claim that names no metric is about the first score column.
    """
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names by which a claim may call a score: {"pass@1": "passed"}."""
    higher_is_better: Mapping[str, bool] = field(default_factory=dict)
    """By title, for the scores whose names do not say."""
    unpaired: bool = False
    """Whether the rows are independent measurements, such as timings, that no other variant shares."""
    means: Mapping[str, float] = field(default_factory=dict)
    """The file's own summary: the mean that it states of a score column, by title."""


@dataclass(frozen=True, eq=False)
class Table:
    header: tuple[str, ...]
    arrays: tuple[ArrowArray, ...]
    """An Arrow array for each title: text, or the type that the file gave it."""
    lines: NDArray[np.integer[Any]]
    """Each row's line in its file, or its number among the records."""
    path: str = ""
    line_word: str = "line"
    comma_is_decimal: bool = False
    index: str | None = None
    """The id column, where the source itself says which that is, as a pandas index does."""
    variant: str | None = None
    """The variant's name, where one file holds a table for each of several variants."""
    only_successes: bool = False
    """Whether the file leaves out samples that failed, as a list of solved tasks does."""
    omitted: str | None = None
    """What the file holds that is left out of this table, in words that follow the file's name."""
    has_formulas: bool = False
    """Whether a cell that starts with "=" is a formula that was never calculated."""
    row_files: tuple[str, ...] = ()
    """Where each row is a file of its own: those files, which `lines` numbers from 1."""
    ids_are_file_names: bool = False
    """Whether the `row_files` hold no id, so that the column "id" was made of their names."""
    declared: Declared = Declared()
    path_parts: tuple[str, ...] = ()
    """The columns that come from the files' paths."""

    def __post_init__(self) -> None:
        limits.within(len(self.lines), limits.ROWS, "rows")
        limits.within(len(self.header), limits.COLUMNS, "columns")

    @staticmethod
    def of(
        columns: Mapping[str, Texts | NDArray[Any]],
        path: str = "",
        lines: NDArray[np.integer[Any]] | None = None,
        line_word: str = "row",
    ) -> "Table":
        """A table of text columns and NumPy vectors. Without `lines`, its rows are numbered from 1."""
        arrays = tuple(map(_as_array, columns.values()))
        if lines is None:
            lines = np.arange(1, max(map(len, arrays), default=0) + 1)
        if any(len(array) != len(lines) for array in arrays):
            raise ReadError("has columns of different lengths", path)
        return Table(tuple(columns), arrays, lines, path, line_word)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        """The positions of the columns, by their normalised title."""
        found = defaultdict(list)
        for position, title in enumerate(self.header):
            found[canonical(title)].append(position)
        return dict(found)

    def has(self, name: str) -> bool:
        """Whether there is such a column. "dataset+id" is those two columns together."""
        return canonical(name) in self._positions or all(
            canonical(part) in self._positions for part in name.split("+")
        )

    def _candidates(self, name: str) -> list[ArrowArray]:
        """The columns with exactly this title, or else those whose title differs only in case or spacing."""
        if not self.has(name):
            raise ReadError(f'has no column "{name}"; it has {listing(self.header, 40)}', self.path)
        if (alike := self._positions.get(canonical(name))) is None:
            parts = [self.names(part) for part in name.split("+")]
            joined = Texts(pc.binary_join_element_wise(*(part.arrow for part in parts), arrow.scalar("/")))
            return [Texts.where(np.logical_or.reduce([part == "" for part in parts]), "", joined).arrow]
        return [self.arrays[i] for i in [i for i in alike if self.header[i] == name] or alike]

    def _array(self, name: str) -> ArrowArray:
        first, *others = self._candidates(name)
        if any((cells.as_texts(first) != cells.as_texts(other)).any() for other in others):
            raise ReadError(
                f'has {len(others) + 1} different columns named "{name}"', self.path, "Rename one."
            )
        return first

    def column(self, name: str) -> Texts:
        """A column's cells as they were written."""
        if name in self._texts:
            return self._texts[name]
        array = self._array(name)
        texts = cells.as_texts(array)
        if not cells.holds_numbers(array):  # numbers as text would take much memory
            self._texts[name] = texts
        return texts

    @cached_property
    def _texts(self) -> dict[str, Texts]:
        """The columns that were asked for, each of which remembers its distinct values if they are few."""
        return {}

    @cached_property
    def _numeric(self) -> dict[str, bool]:
        return {}

    @cached_property
    def sample(self) -> "Table":
        """A table of at most SAMPLED_ROWS rows, in order.

        They are drawn at random, since every nth row could miss a value that comes in a cycle.
        """
        return self.take(np.unique(np.random.default_rng(0).integers(0, len(self), SAMPLED_ROWS)))

    @property
    def columns(self) -> tuple[Texts, ...]:
        """Every column as text, in the order of the header."""
        return tuple(map(cells.as_texts, self.arrays))

    def _calculated(self, name: str) -> Texts:
        column = self.column(name)
        if self.has_formulas and column and column[0].startswith("="):
            cause = f'holds "{column[0]}" in column "{name}" at {self.place(0)}, {cells.UNCALCULATED}'
            raise ReadError(cause, self.path)
        return column

    def names(self, name: str) -> Texts:
        """A column of ids or group names."""
        return cells.names(self._calculated(name))

    def labels(self, name: str) -> Texts:
        """A column of class names."""
        return cells.labels(self._calculated(name))

    def numbers(self, name: str) -> Floats:
        """A column of numbers, with NaN for a blank."""

        def where(row: int) -> str:
            return f'in column "{name}" at {self.place(row)}'

        array = self._array(name)
        with naming(self.path):
            if cells.holds_numbers(array):
                return cells.finite(cells.as_floats(array), where)
            return cells.numbers(cells.as_texts(array), where, self.comma_is_decimal)

    def is_numeric(self, name: str) -> bool:
        """Whether most of a sample of the column's cells are numbers.

        A column with one typo still counts, so that the typo is reported.
        """
        if name not in self._numeric:
            self._numeric[name] = self._mostly_numbers(name)
        return self._numeric[name]

    def _mostly_numbers(self, name: str) -> bool:
        spread = arrow.from_numpy(np.arange(0, len(self), max(1, len(self) // 200)))
        sample = cells.as_texts(self._candidates(name)[0].take(spread))
        filled = [value for value in sample if value.strip().lower() not in cells.BLANKS]
        # A formula that was never calculated counts, or another column would be taken for the score.
        return sum(cells.is_number(value) or value.startswith("=") for value in filled) * 2 > len(filled)

    def place(self, row: int) -> str:
        """Where a row is in its file, for a message: "line 12", "record 3" or a file's name."""
        if self.row_files:
            return self.row_files[int(self.lines[row]) - 1]
        return f"{self.line_word} {self.lines[row]}"

    def head(self, rows: int) -> "Table":
        """The first rows. They are remembered, since callers ask for them once for each column."""
        if rows >= len(self):
            return self
        if rows not in self._heads:
            arrays = tuple(array[:rows] for array in self.arrays)
            self._heads[rows] = replace(self, arrays=arrays, lines=self.lines[:rows])
        return self._heads[rows]

    @cached_property
    def _heads(self) -> dict[int, "Table"]:
        return {}

    def with_column(self, title: str, column: Texts) -> "Table":
        return replace(self, header=(*self.header, title), arrays=(*self.arrays, column.arrow))

    def without(self, title: str) -> "Table":
        kept = [place for place, own in enumerate(self.header) if canonical(own) != canonical(title)]
        return replace(
            self, header=tuple(self.header[i] for i in kept), arrays=tuple(self.arrays[i] for i in kept)
        )

    def take(self, rows: Flags | Index) -> "Table":
        """A table of these rows, given as flags or as row numbers."""
        if rows.dtype == bool and len(rows) == len(self) and rows.all():
            return self
        arrays = tuple(map(arrow.selection(rows, len(self)), self.arrays))
        return replace(self, arrays=arrays, lines=self.lines[rows])

    def row(self, row: int) -> dict[str, str]:
        texts = self.take(np.array([row])).columns
        return {title: column[0] for title, column in zip(self.header, texts, strict=True)}

    def sha256(self) -> str:
        """A digest of the titles and the cells, however Arrow lays them out in memory."""
        digest = hashlib.sha256(json.dumps([self.header, self.index, len(self)]).encode())
        for array in self.arrays:
            if pa.types.is_floating(array.type):
                values = cells.as_floats(array)
                digest.update(b"floats" + np.where(np.isnan(values), np.nan, values).astype("<f8").tobytes())
            else:
                digest.update(msgspec.json.encode(cells.as_texts(array).tolist()))
        return digest.hexdigest()


def _as_array(column: Texts | NDArray[Any]) -> ArrowArray:
    if isinstance(column, Texts):
        return column.arrow
    if column.ndim == 1 and column.dtype.kind in "biuf":
        return arrow.from_numpy(column)
    return arrow.from_strings(map(cells.cell, column.tolist()))


def from_arrow(table: Any) -> Table:
    """A pyarrow table as ours. Each field of a struct becomes a column, titled like "metrics.f1"."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    arrays = []
    for column in table.columns:
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        arrays.append(
            _as_days(arrow.contiguous(column.cast(pa.large_string() if kind in _STRINGS else kind)))
        )
    return Table(tuple(table.column_names), tuple(arrays), np.arange(1, table.num_rows + 1), line_word="row")


def _as_days(array: ArrowArray) -> ArrowArray:
    """Timestamps as dates if all are at midnight, since pandas writes such a column to a CSV as dates."""
    if not pa.types.is_timestamp(array.type) or array.type.tz:
        return array
    days = array.cast(pa.date32())
    return days if days.cast(array.type, safe=False).equals(array) else array


def from_records(records: Sequence[Mapping[str, object]], lines: Iterable[int], line_word: str) -> Table:
    """A table with a row for each record and a column for each key, blank where a record lacks the key."""
    header = dict.fromkeys(chain.from_iterable(records))
    limits.within(len(header), limits.COLUMNS, "columns")
    limits.filled_enough(len(records), len(header), sum(map(len, records)))
    columns = {key: _column_of([record.get(key) for record in records]) for key in header}
    return Table.of(columns, "", np.fromiter(lines, np.int64), line_word)


def _column_of(values: list[Any]) -> Texts | Floats:
    """Floats stay numbers, and any other values become text. None is a blank."""
    kinds = set(map(type, values))
    if kinds <= {float, type(None)}:
        return np.array(values, np.float64)
    if kinds <= {str, type(None)}:
        return Texts([value or "" for value in values])
    return Texts(map(str if kinds <= {str, int} else cells.cell, values))


def stacked(tables: Sequence[Table]) -> Table:
    """One table of several tables' rows, one after the other. A column that a table lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    header = tuple({canonical(title): title for table in tables for title in table.header}.values())
    lines = np.concatenate([table.lines for table in tables])
    limits.filled_enough(len(lines), len(header), sum(len(table) * len(table.header) for table in tables))
    arrays = []
    for title in header:
        parts = [table._array(title) if table.has(title) else pa.nulls(len(table)) for table in tables]
        if len({part.type for part in parts}) > 1:
            parts = [cells.as_texts(part).arrow for part in parts]
        arrays.append(pa.concat_arrays(parts))
    comma = all(table.comma_is_decimal for table in tables)
    omitted = next(filter(None, (table.omitted for table in tables)), None)
    return replace(
        tables[0],
        header=header,
        arrays=tuple(arrays),
        lines=lines,
        comma_is_decimal=comma,
        omitted=omitted,
        row_files=(),
        declared=_declared_of_all(tables),
    )


def _declared_of_all(tables: Sequence[Table]) -> Declared:
    """The tables' declarations merged. A stated mean is kept, weighted by rows, only if all state it."""
    each = [table.declared for table in tables]
    stated = [title for title in each[0].means if all(title in one.means for one in each)]
    sizes = list(map(len, tables))
    return replace(
        each[0],
        roles={title: role for one in each for title, role in one.roles.items()},
        aliases={alias: title for one in each for alias, title in one.aliases.items()},
        higher_is_better={title: up for one in each for title, up in one.higher_is_better.items()},
        means={
            title: float(np.average([one.means[title] for one in each], weights=sizes)) for title in stated
        },
    )
