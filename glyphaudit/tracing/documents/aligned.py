"""Tables whose columns are aligned by spaces, as programs print them and as PDF pages hold them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from glyphaudit.tracing.documents.structure import Cell

Line = tuple[int, str]
"""A line's number and its text."""

_LONGEST_LINE, _MOST_BLANK_LINES = 1000, 3
_PIECE = re.compile(r"[^\s|│┃║]+(?: [^\s|│┃║]+)*")
_RULE = re.compile(r"[-=_+|:*~\s\u2500-\u257f]*")
_VALUE = r"[-+−]?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?[%x×*†]*"
_NUMERIC = re.compile(rf"{_VALUE}(?: ?(?:±|\+/-) ?{_VALUE}| ?[(\[][^)\]]*[)\]]| ?[a-zA-Zµ/]{{1,5}}(?!\S))?")
_DECIMALS = re.compile(r"(?<!\S)[-+−]?\d+\.\d+%?(?: ?(?:±|\+/-) ?[\d.]+%?)?(?= [-+−]?\d|$)")


def _is_numeric(cell: Cell) -> bool:
    return bool(_NUMERIC.fullmatch(cell.text))


def _cells(number: int, line: str) -> list[Cell]:
    """A line's cells, which are separated by two spaces, a bar, or one space between two decimals."""
    cells = []
    for piece in _PIECE.finditer(line):
        values = list(_DECIMALS.finditer(piece[0]))
        if len(values) > 1 and " ".join(one[0] for one in values) == piece[0][values[0].start() :]:
            if label := piece[0][: values[0].start()].strip():
                cells.append(Cell(label, number, piece.start()))
            cells += [Cell(one[0], number, piece.start() + one.start()) for one in values]
        else:
            cells.append(Cell(piece[0], number, piece.start()))
    return cells


def _holds_results(cells: list[Cell]) -> bool:
    return any(map(_is_numeric, cells[1:]))


def _distance(cell: Cell, column: Cell) -> int:
    """The gap between two stretches of a line. It is negative where they overlap."""
    return max(cell.offset, column.offset) - min(one.offset + len(one.text) for one in (cell, column))


def _placed(cells: list[Cell], columns: list[Cell]) -> list[Cell]:
    """One cell for each column. Where some are missing or split, each goes to its nearest column."""
    if len(cells) == len(columns):
        return cells
    row = [Cell("", cells[0].line)] * len(columns)
    for cell in cells:
        at = min(range(len(columns)), key=lambda position: _distance(cell, columns[position]))
        row[at] = Cell(f"{row[at].text} {cell.text}", cell.line, row[at].offset) if row[at].text else cell
    return row


def _header(cells: list[Cell], columns: list[Cell]) -> list[Cell]:
    """The title of each column of a space-aligned table.

    Titles may be only one space apart, and the column of row labels may have none.
    """
    words = [
        Cell(word[0], cell.line, cell.offset + word.start())
        for cell in cells
        for word in re.finditer(r"\S+", cell.text)
    ]
    for titles in (cells, words):
        if len(titles) == len(columns) - 1 and _distance(titles[0], columns[0]) > 0:
            return [Cell("", cells[0].line), *titles]
        if len(titles) == len(columns):
            return titles
    return _placed(words if len(cells) < len(columns) else cells, columns)


def _table(header: list[Cell], body: list[list[Cell]]) -> Iterator[list[list[Cell]]]:
    if not body or not header:
        return
    widths = Counter(map(len, body))
    width = max(widths, key=lambda one: (widths[one], one))
    columns = next(row for row in body if len(row) == width)
    titles = _header(header, columns)
    if all(title.text for title in titles[1:]) and (len(body) > 1 or len(header) == width > 2):
        yield [titles, *(_placed(row, columns) for row in body)]


def tables(lines: Sequence[Line]) -> Iterator[list[list[Cell]]]:
    """The rows of each table, the header first. A table is a line of titles over lines that hold numbers."""
    header: list[Cell] = []
    body: list[list[Cell]] = []
    blanks = 0
    for number, line in lines:
        if _RULE.fullmatch(line) and (blanks := blanks + 1) <= _MOST_BLANK_LINES:
            continue
        cells = _cells(number, line) if len(line) <= _LONGEST_LINE else []
        blanks = 0
        if _holds_results(cells):
            body.append(cells)
        else:
            yield from _table(header, body)
            header, body = cells, []
    yield from _table(header, body)
