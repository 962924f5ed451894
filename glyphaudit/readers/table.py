"""A table of text cells, whatever format it came in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.readers.cells import Floats, Texts
from glyphaudit.storage import limits

UNNAMED = "column 1"
"""The title of a first column that has none, as pandas' index."""


def fold(name: str) -> str:
    """Header case, padding and the choice of space, hyphen or underscore do not matter."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "_", name.casefold()).strip("_")


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    columns: tuple[Texts, ...]
    lines: NDArray[np.int64]
    """Each row's line in its file, or its number among the records."""
    path: str = ""
    line_word: str = "line"
    comma_is_decimal: bool = False
    unpadded: bool = False
    """Whether the file is known to be ASCII with no white space in any cell, which saves looking at each."""

    def __post_init__(self) -> None:
        limits.within(len(self.lines), limits.ROWS, "rows")

    def __len__(self) -> int:
        return len(self.lines)

    def has(self, name: str) -> bool:
        return fold(name) in map(fold, self.header) or bool(self._parts(name))

    def _parts(self, name: str) -> list[str]:
        """dataset+id is the two columns together."""
        parts = name.split("+")
        return parts if len(parts) > 1 and set(map(fold, parts)) <= set(map(fold, self.header)) else []

    def column(self, name: str) -> Texts:
        if name not in self.header and (parts := self._parts(name)):
            return cells.texts("/".join(row) * all(row) for row in zip(*map(self.names, parts), strict=True))
        found = [i for i, title in enumerate(self.header) if title == name] or [
            i for i, title in enumerate(self.header) if fold(title) == fold(name)
        ]
        if not found:
            raise ReadError(f'has no column "{name}"; it has {listing(self.header, 40)}', self.path)
        if any(not np.array_equal(self.columns[found[0]], self.columns[i]) for i in found[1:]):
            raise ReadError(f'has {len(found)} different columns named "{name}"', self.path, "Rename one.")
        return self.columns[found[0]]

    def names(self, name: str) -> Texts:
        """A column of ids or group names."""
        column = self.column(name)
        return column if self.unpadded and column.size and column[0][:1].isalpha() else cells.names(column)

    def numbers(self, name: str) -> Floats:
        try:
            return cells.numbers(
                self.column(name),
                lambda row: f'in column "{name}" at {self.place(row)}',
                self.comma_is_decimal,
            )
        except ReadError as error:
            raise ReadError(error.cause, self.path, error.remedy) from error

    def is_numeric(self, name: str) -> bool:
        """By the majority of its first cells, so that one typo is reported rather than hiding the column."""
        column = self.columns[self.header.index(name)]
        filled = [
            value
            for value in column[:: max(1, len(column) // 200)]
            if value.strip().lower() not in cells.BLANKS
        ]
        return bool(filled) and sum(map(cells.is_number, filled)) * 2 > len(filled)

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Table":
        return replace(self, columns=tuple(column[rows] for column in self.columns), lines=self.lines[rows])

    def row(self, row: int) -> dict[str, str]:
        return {title: column[row] for title, column in zip(self.header, self.columns, strict=True)}


def from_records(records: Sequence[dict[str, object]], lines: Iterable[int], line_word: str) -> Table:
    header = tuple(dict.fromkeys(key for record in records for key in record))
    limits.within(len(header), limits.COLUMNS, "columns")
    columns = tuple(cells.texts(cells.cell(record.get(key)) for record in records) for key in header)
    return Table(header, columns, np.fromiter(lines, np.int64), line_word=line_word)


def stacked(tables: Sequence[Table]) -> Table:
    """Several files' rows, one after the other. A column that a file lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    header = tuple({fold(title): title for table in tables for title in table.header}.values())
    columns = tuple(
        np.concatenate([t.column(title) if t.has(title) else np.full(len(t), "", object) for t in tables])
        for title in header
    )
    lines, unpadded = np.concatenate([t.lines for t in tables]), all(t.unpadded for t in tables)
    comma = all(t.comma_is_decimal for t in tables)
    return replace(
        tables[0], header=header, columns=columns, lines=lines, unpadded=unpadded, comma_is_decimal=comma
    )
