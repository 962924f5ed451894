"""Fit a sheet to a width, and turn a row into lines of text."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from rich.console import Console
from rich.text import Text

from glyphaudit_tui.drawing.ink import cut, longest_number, plain, squeeze
from glyphaudit_tui.pages import Cell, Sheet

_SAMPLED = 60
_LEAST = {"prose": 9, "name": 16}
_LEAST_PLOT, _MOST_PLOT = 12, 60
_LONGEST = 2000


def text_of(cell: Cell, width: int = 0) -> Text:
    if isinstance(cell, str):
        return plain(cell[:_LONGEST])
    return cell.copy() if isinstance(cell, Text) else cell(width) if width else Text()


def _sampled(sheet: Sheet) -> list[list[Text]]:
    """For each column, the cells that set its width: of a long table, only a sample and the marked rows."""
    spread = range(sheet.size - 1, -1, -max(1, sheet.size // _SAMPLED))
    rows = [sheet.row(i) for i in {*spread, *range(min(sheet.size, 40)), *sheet.marked[:40]}]
    return [[text_of(row[i]) for row in rows] for i in range(len(sheet.columns))]


def searched_text(sheet: Sheet, rows: range) -> str:
    """A line for each row, with its case folded."""
    if sheet.texts:
        cells: Iterable[Iterable[str]] = zip(*sheet.texts(slice(rows.start, rows.stop)), strict=True)
    else:
        cells = (map(whole_text, sheet.row(row)) for row in rows)
    return "\n".join([" ".join(row).replace("\n", " ") for row in cells]).casefold()


def whole_text(cell: Cell) -> str:
    """A cell as it is sorted and copied: never shortened, and empty for a drawing."""
    return cell if isinstance(cell, str) else text_of(cell).plain


def column_texts(sheet: Sheet, column: int, rows: range) -> Sequence[str]:
    if sheet.texts:
        return sheet.texts(slice(rows.start, rows.stop))[column]
    return [whole_text(sheet.row(row)[column]) for row in rows]


class Layout:
    def __init__(self, sheet: Sheet, console: Console) -> None:
        self.sheet, self._console = sheet, console
        columns = _sampled(sheet)
        self._cells = [max((cell.cell_len for cell in cells), default=0) for cells in columns]
        self._numbers = [max((longest_number(cell.plain) for cell in cells), default=0) for cells in columns]
        self._titles = [text_of(column.title).cell_len for column in sheet.columns]
        self.readable = [i for i, column in enumerate(sheet.columns) if column.kind != "plot"]
        """The columns that can be sorted and copied."""
        self.headed = any(self._titles) and sheet.size > 0
        self.widths: list[int] = []
        self._room = -1
        self._wrapped: dict[int, list[Text]] = {}

    @property
    def width(self) -> int:
        return sum(width + 2 for width in self.widths if width) - 2

    def fit(self, room: int) -> None:
        if room == self._room:
            return
        self._room, self._wrapped = room, {}
        kinds = [column.kind for column in self.sheet.columns]
        widths = self.widths = [min(room, max(pair)) for pair in zip(self._cells, self._titles, strict=True)]
        # A number's long title gives way like a name, but never its digits.
        least = [
            max(cell, 8) if kind == "number" else _LEAST.get(kind, width)
            for kind, cell, width in zip(kinds, self._cells, widths, strict=True)
        ]
        for i, longest in enumerate(self._numbers):
            if kinds[i] == "name":  # ids that are long numbers would otherwise vanish
                least[i] = max(least[i], longest + 2)
        if self.sheet.wrap:
            least[-1] = min(widths[-1], room // 3)
        kept = sum(column.least + 2 for column in self.sheet.columns if column.least)
        for giving in (("prose",), ("name", "number")):
            while self.width > room - kept and (
                able := [i for i, kind in enumerate(kinds) if kind in giving and widths[i] > least[i]]
            ):
                widths[max(able, key=widths.__getitem__)] -= 1
        if self.width > room:
            self._restore_titles(room)
        if "plot" in kinds and (spare := room - self.width - 2) >= _LEAST_PLOT:
            widths[kinds.index("plot")] = min(spare, _MOST_PLOT)
        if self.sheet.wrap:  # a drawing in the last column can use all that is left
            widths[-1] = max(widths[-1], room - sum(width + 2 for width in widths[:-1] if width))

    def _restore_titles(self, room: int) -> None:
        """In a table that is too wide anyway, widen the number columns again as far as they stay in view."""
        numbers = [i for i, column in enumerate(self.sheet.columns) if column.kind == "number"]
        while short := [i for i in numbers if self.widths[i] < self._titles[i]]:
            if self.span(numbers[-1])[1] >= room - 2:  # the line's ellipsis follows them
                break
            self.widths[min(short, key=self.widths.__getitem__)] += 1

    def span(self, column: int) -> tuple[int, int]:
        """Where a column starts and ends in a line."""
        start = sum(width + 2 for width in self.widths[:column] if width)
        return start, start + self.widths[column]

    def starts(self, rows: Sequence[int]) -> Sequence[int]:
        """The line on which each row starts, and then the number of lines."""
        if not self.sheet.wrap:
            return range(len(rows) + 1)
        return [0, *accumulate(len(self.lines(row)) for row in rows)]

    def header(self) -> Text:
        return self._line([column.title for column in self.sheet.columns])

    def lines(self, row: int) -> list[Text]:
        if not self.sheet.wrap:
            return [self._line(self.sheet.row(row))]
        if row not in self._wrapped:
            *first, last = self.sheet.row(row)
            width = max(1, self.widths[-1])
            pieces = text_of(last, width).wrap(self._console, width, overflow="fold")
            blank = [""] * len(first)
            self._wrapped[row] = [self._line([*(blank if i else first), p]) for i, p in enumerate(pieces)]
        return self._wrapped[row]

    def _line(self, cells: Sequence[Cell]) -> Text:
        texts = []
        for cell, column, width in zip(cells, self.sheet.columns, self.widths, strict=True):
            if not width:
                continue
            text = text_of(cell, width)
            text = squeeze(text, width) if column.kind in ("name", "number") else cut(text, width)
            if column.kind == "number":
                text.pad_left(max(0, width - text.cell_len))
            text.truncate(width, overflow="crop", pad=True)
            texts.append(text)
        return Text("  ").join(texts)
