"""Fit a sheet to a width, and turn a row into lines of text."""

from collections.abc import Sequence
from itertools import accumulate

from rich.console import Console
from rich.text import Text

from glyphaudit_tui.drawing.ink import plain
from glyphaudit_tui.pages import Cell, Sheet

_SAMPLED = 60
_LEAST = {"prose": 9, "name": 16}
_LEAST_PLOT, _MOST_PLOT = 12, 60
_LONGEST = 2000


def text_of(cell: Cell, width: int = 0) -> Text:
    if isinstance(cell, str):
        return plain(cell[:_LONGEST])
    return cell.copy() if isinstance(cell, Text) else cell(width) if width else Text()


def _natural(sheet: Sheet) -> list[int]:
    """A long table is judged by rows spread over it and by its marked rows, so that it opens at once."""
    spread = range(sheet.size - 1, -1, -max(1, sheet.size // _SAMPLED))
    rows = [sheet.row(i) for i in {*spread, *range(min(sheet.size, 40)), *sheet.marked[:40]}]
    return [max((text_of(row[i]).cell_len for row in rows), default=0) for i in range(len(sheet.columns))]


class Layout:
    def __init__(self, sheet: Sheet, console: Console) -> None:
        self.sheet, self._console = sheet, console
        self._cells = _natural(sheet)
        self._titles = [text_of(column.title).cell_len for column in sheet.columns]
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
        # A figure's long title gives way like a name, but never its digits.
        least = [
            max(cell, 8) if kind == "figure" else _LEAST.get(kind, width)
            for kind, cell, width in zip(kinds, self._cells, widths, strict=True)
        ]
        if self.sheet.wrap:
            least[-1] = min(widths[-1], room // 2)
        kept = sum(column.least + 2 for column in self.sheet.columns if column.least)
        for giving in (("prose",), ("name", "figure")):
            while self.width > room - kept and (
                able := [i for i, kind in enumerate(kinds) if kind in giving and widths[i] > least[i]]
            ):
                widths[max(able, key=widths.__getitem__)] -= 1
        if "plot" in kinds and (spare := room - self.width - 2) >= _LEAST_PLOT:
            widths[kinds.index("plot")] = min(spare, _MOST_PLOT)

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
            pieces = text_of(last).wrap(self._console, max(1, self.widths[-1]), overflow="fold")
            blank = [""] * len(first)
            self._wrapped[row] = [self._line([*(blank if i else first), p]) for i, p in enumerate(pieces)]
        return self._wrapped[row]

    def _line(self, cells: Sequence[Cell]) -> Text:
        texts = []
        for cell, column, width in zip(cells, self.sheet.columns, self.widths, strict=True):
            if not width:
                continue
            text = text_of(cell, width)
            if text.cell_len > width and column.kind in ("name", "figure"):
                # Paths and ids tend to differ at their ends.
                last = len(text.plain.rpartition("/")[2]) + 1 if "/" in text.plain else 0
                front = max(0, min((width - 1) // 3, width - 1 - last))
                text = Text.assemble(
                    text[:front], "…", text[len(text) - (width - 1 - front) :], style=text.style
                )
            if column.kind == "figure":
                text.pad_left(max(0, width - text.cell_len))
            text.truncate(width, overflow="ellipsis", pad=True)
            texts.append(text)
        return Text("  ").join(texts)
