"""A report as headings, tables and lines of prose, whatever format it was written in."""

import re
from bisect import bisect_right, insort
from collections.abc import Iterable
from dataclasses import dataclass, replace

from msgspec import Struct, field

from glyphaudit.storage import limits

_WIDEST_SPAN = 200


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    line: int
    """Counted from 1."""
    offset: int = 0
    """Where the cell starts in its line, counted from 0."""
    bold: bool = False
    copy: bool = False
    """Whether this only fills a position that a merged cell covers."""


class MergedCell(Struct, frozen=True):
    cell: Cell
    columns: int = 1
    rows: int = 1


class ReportTable(Struct):
    rows: list[list[Cell]]
    """All of one length, the header first."""
    header_rows: int = 1
    headings: tuple[str, ...] = ()
    """The headings above the table, the outermost first."""
    caption: str = ""

    @property
    def line(self) -> int:
        return self.rows[0][0].line

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""


class Document(Struct):
    lines: list[str]
    """The file as it was written."""
    headings: list[str] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    prose: list[tuple[int, str]] = field(default_factory=list)
    """Each line outside the tables, with its number and without its markup."""
    outline: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """The headings in force from each heading's line on."""
    _open: dict[int, str] = field(default_factory=dict)
    _heading_lines: list[int] = field(default_factory=lambda: [0])
    _cells: int = 0

    def add_heading(self, level: int, text: str, line: int) -> None:
        self._open = {outer: title for outer, title in self._open.items() if outer < level} | {level: text}
        self.outline[line] = tuple(self._open.values())
        insort(self._heading_lines, line)
        self.headings.append(text)
        self.prose.append((line, re.sub(r"^[\d.]+", "", text)))

    def add_table(self, rows: list[list[Cell]], header_rows: int = 1, caption: str = "") -> None:
        rows = [row for row in rows if row]
        width = max(map(len, rows), default=0)
        self._cells += len(rows) * width
        limit_cells(self._cells)
        if len(rows) <= header_rows:
            self.prose += [(cell.line, cell.text) for row in rows for cell in row if not cell.copy]
            return
        padded = [row + [Cell("", row[-1].line)] * (width - len(row)) for row in rows]
        self.tables.append(ReportTable(padded, header_rows, tuple(self._open.values()), caption))

    def headings_at(self, line: int) -> tuple[str, ...]:
        return self.outline.get(self._heading_lines[bisect_right(self._heading_lines, line) - 1], ())

    def lead_in(self, line: int) -> str:
        """The title or unfinished sentence just above a line. A whole sentence may be about anything."""
        if not self.prose or self.prose[-1][0] in self.outline or line - self.prose[-1][0] > 3:
            return ""
        text = self.prose[-1][1].strip()
        if text.startswith("Table"):
            return text
        return "" if text.endswith((".", "!", "?")) else text.rpartition(". ")[2]


def limit_cells(cells: int) -> None:
    limits.within(cells, limits.REPORT_CELLS, "cells in its tables")


def split_lines(text: str) -> list[str]:
    """The lines as an editor counts them.

    `str.splitlines` also splits at form feeds and Unicode separators.
    """
    return re.split(r"\r\n|\r|\n", text)


def unmerge(rows: Iterable[list[MergedCell]], *, placeholders: bool = False) -> list[list[Cell]]:
    """Repeat each merged cell over the positions that it covers.

    LaTeX writes an empty placeholder under a cell that spans rows; HTML leaves the position out.
    """
    above: dict[int, tuple[Cell, int]] = {}
    grid, width = [], 0
    for number, row in enumerate(rows):
        covered = {column: cell for column, (cell, last) in above.items() if last >= number}
        cells: list[Cell] = []
        for merged in row:
            limit_cells(len(cells) * (number + 1))
            while not placeholders and len(cells) in covered:
                cells.append(covered[len(cells)])
            copy = replace(merged.cell, copy=True)
            for step in range(min(max(merged.columns, 1), _WIDEST_SPAN)):
                if merged.rows > 1:
                    above[len(cells)] = copy, number + merged.rows - 1
                own = copy if step else merged.cell
                cells.append(own if own.text else covered.get(len(cells), own))
        while cells and len(cells) in covered:
            cells.append(covered[len(cells)])
        grid.append(cells)
        width = max(width, len(cells))
        limit_cells(len(grid) * width)
    return grid


def subscript(before: str, text: str) -> str:
    """A subscript as plain text: in brackets after a number, as in 0.91 (0.02), and unchanged after
    a word.
    """
    if re.search(r"\d[%\s]*$", before) and re.search(r"\d", text) and not text.lstrip().startswith("("):
        return f" ({text.strip()})"
    return text


def superscript(before: str, text: str) -> str:
    """A superscript as plain text.

    After a number, a decimal is put in brackets and a footnote mark is dropped.
    """
    if re.search(r"[x×]\s?10$", before):
        return f"^{text}"
    if re.search(r"\d[%\s]*$", before):
        return subscript(before, text) if re.search(r"\d[.,]\d", text) else ""
    return text
