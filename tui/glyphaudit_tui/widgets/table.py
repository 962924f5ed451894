"""A table that draws only the rows in sight, so that its length costs nothing."""

import asyncio
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from time import monotonic
from typing import ClassVar

from rich.cells import set_cell_size
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from glyphaudit_tui.drawing.ink import cut, resumed
from glyphaudit_tui.pages import Sheet
from glyphaudit_tui.widgets.layout import Layout, column_texts, searched_text, whole_text
from glyphaudit_tui.widgets.order import order

_GUTTER = 2
_SEARCH_BATCH = 1000
_SEARCH_SECONDS, _SHOW_SECONDS = 0.006, 0.5


class TableView(ScrollView, can_focus=True, inherit_bindings=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"table--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "leap(-1)"),
        Binding("pagedown,space", "leap(1)"),
        Binding("home,g", "end(0)"),
        Binding("end,G", "end(1)"),
        Binding("less_than_sign,shift+left", "pan(-1)"),
        Binding("greater_than_sign,shift+right", "pan(1)"),
        Binding("comma", "column(-1)"),
        Binding("full_stop", "column(1)"),
        Binding("O", "sort"),
        Binding("enter", "open"),
    ]

    class Moved(Message):
        """The cursor is on another row, or the filter has changed."""

    class Opened(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.fitting = Layout(Sheet.of([], []), self.app.console)
        self.rows: Sequence[int] = ()
        """The sheet's rows that pass the filter, in the order in which they are shown."""
        self.cursor = 0
        self.column = 0
        """The column that is sorted or copied."""
        self.column_shown = False
        self.sorted_by: tuple[int, bool] | None = None
        """A column, and whether it descends."""
        self.sorting = False
        self._given = self.sheet
        self._passing: Sequence[int] = ()
        self._rank: list[int] | None = None
        """Each row's place in the sorted order."""
        self.needle, self.only_marked, self.searching = "", False, False
        self._searched: dict[int, str] = {}
        """The text of each batch of rows, by its first row."""
        self._starts: Sequence[int] = [0]
        self._drawn: LRUCache[tuple[int, bool, int, int], Strip] = LRUCache(512)

    @property
    def sheet(self) -> Sheet:
        return self.fitting.sheet

    @property
    def row(self) -> int | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def too_wide(self) -> bool:
        return self.fitting.width + _GUTTER > self.scrollable_content_region.width > 0

    @property
    def busy(self) -> bool:
        return self.searching or self.sorting

    def show(self, sheet: Sheet, row: int) -> None:
        self.workers.cancel_node(self)
        self._given, self.fitting, self._searched = sheet, Layout(sheet, self.app.console), {}
        self.needle, self.only_marked, self.searching = "", False, False
        self.sorted_by, self._rank, self.sorting, self.column_shown = None, None, False, False
        titled = (i for i in self.fitting.readable if sheet.columns[i].title)
        self.column = next(titled, max(self.fitting.readable, default=0))
        self.scroll_to(0, 0, animate=False)
        self._keep(range(sheet.size), row)

    def cells(self, whole_row: bool) -> list[str]:
        """The full text of the cell under the cursor, or of each cell of its row."""
        if self.row is None:
            return []
        cells = (self._given.flat or self._given).row(self.row)
        return [whole_text(cells[i]) for i in (self.fitting.readable if whole_row else [self.column])]

    def show_column(self) -> None:
        self.column_shown = True
        self._drawn.clear()
        self.refresh()
        self.post_message(self.Moved())

    def action_column(self, step: int) -> None:
        if columns := [i for i in self.fitting.readable if self.fitting.widths[i]]:
            at = columns.index(self.column) if self.column in columns else 0
            self.column = columns[(at + step) % len(columns)]
            start, end = self.fitting.span(self.column)
            room = self.scrollable_content_region.width - _GUTTER
            # The edges of a panned line each take a character, for their ellipsis.
            self.scroll_to(x=min(max(0, start - 2), max(self.scroll_x, end + 2 - room)), animate=False)
            self.show_column()

    def action_sort(self) -> None:
        """Sort by the chosen column. Repeated, it goes from ascending to descending to unsorted."""
        if not self.sheet.size:
            return
        rising, falling = (self.column, False), (self.column, True)
        self.sorted_by = (
            falling if self.sorted_by == rising else None if self.sorted_by == falling else rising
        )
        self.workers.cancel_group(self, "sort")
        if self._given.flat:
            self.fitting = Layout(self._given.flat if self.sorted_by else self._given, self.app.console)
            self._searched = {}
        self._rank, self.sorting = None, self.sorted_by is not None
        self._keep(self._passing, 0)
        self.show_column()
        if self.sorted_by:
            self.run_worker(self._sort(*self.sorted_by), group="sort")

    async def _sort(self, column: int, descending: bool) -> None:
        rows, cells = range(self.sheet.size), list[str]()
        for start in rows[::_SEARCH_BATCH]:
            cells += column_texts(self.sheet, column, rows[start : start + _SEARCH_BATCH])
            await asyncio.sleep(0)  # keys are handled here
        self._rank = [0] * len(rows)
        for place, row in enumerate(order(cells, descending)):
            self._rank[row] = place
        self.sorting = False
        self._keep(self._passing, 0)
        self.move_to(0)

    def lines_at(self, width: int) -> int:
        """How tall the unfiltered table is."""
        self.fitting.fit(max(1, width - _GUTTER - 1))
        self._drawn.clear()
        lines = self.fitting.starts(range(self.sheet.size))[-1] + self.fitting.headed
        return lines + (self.fitting.width + _GUTTER > width)

    def narrow(self, needle: str, only_marked: bool) -> None:
        self.needle, self.only_marked, self.searching = needle, only_marked, bool(needle)
        self.workers.cancel_group(self, "search")
        if needle:
            self._keep([], 0)
            self.run_worker(self._search(needle.casefold()), group="search")
        else:
            self._keep(self.sheet.marked if only_marked else range(self.sheet.size), self.row or 0)

    async def _search(self, needle: str) -> None:
        """Search in batches, showing matches as they are found. The rows' text is cached for the next key."""
        rows, marked = range(self.sheet.size), set(self.sheet.marked) if self.only_marked else None
        found: list[int] = []
        paused = shown = monotonic()
        for start in rows[::_SEARCH_BATCH]:
            if start not in self._searched:
                self._searched[start] = searched_text(self.sheet, rows[start : start + _SEARCH_BATCH])
            if needle in (text := self._searched[start]):
                matches = (row for row, line in enumerate(text.split("\n"), start) if needle in line)
                found += matches if marked is None else filter(marked.__contains__, matches)
            if monotonic() - paused > _SEARCH_SECONDS:
                if len(found) > len(self.rows) and (not self.rows or monotonic() - shown > _SHOW_SECONDS):
                    self._keep(found[:], self.row or 0)
                    shown = monotonic()
                # Keys are handled here, and may cancel the search.
                await asyncio.sleep(_SEARCH_SECONDS / 4)
                paused = monotonic()
        self.searching = False
        self._keep(found, self.row or 0)

    def _keep(self, rows: Sequence[int], row: int) -> None:
        """Show these rows, with the cursor on `row` or on the one that follows it."""
        self._passing = rows
        if self._rank is None:
            self.rows, position = rows, bisect_left(rows, row)
        else:
            self.rows = sorted(rows, key=self._rank.__getitem__)
            position = self.rows.index(row) if row in self.rows else 0
        self.cursor = max(0, min(len(rows) - 1, position))
        self.on_resize()

    def on_resize(self) -> None:
        # One column stays free for the scroll bar, so that its coming and going never reflows the rows.
        self.fitting.fit(max(1, (self.size.width or 80) - _GUTTER - 1))
        self._starts = self.fitting.starts(self.rows)
        self._drawn.clear()
        self.virtual_size = Size(self.fitting.width + _GUTTER, self._starts[-1] + self.fitting.headed)
        self.refresh()
        self.call_after_refresh(self._reveal, True)
        self.post_message(self.Moved())

    @property
    def _in_sight(self) -> int:
        return max(1, self.scrollable_content_region.height - self.fitting.headed)

    def _reveal(self, centre: bool = False) -> None:
        if not self.rows:
            return
        first, end, top = self._starts[self.cursor], self._starts[self.cursor + 1], self.scroll_offset.y
        if centre and not top <= first < end <= top + self._in_sight:
            top = first - self._in_sight // 3
        self.scroll_to(y=min(first, max(top, end - self._in_sight)), animate=False)

    def move_to(self, position: int) -> None:
        self.cursor = max(0, min(len(self.rows) - 1, position))
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_leap(self, pages: int) -> None:
        line = self._starts[self.cursor] + pages * self._in_sight
        position = bisect_right(self._starts, line) - 1
        self.move_to(position if position != self.cursor else position + pages)

    def action_end(self, last: int) -> None:
        self.move_to(last * len(self.rows))

    def action_pan(self, step: int) -> None:
        self.scroll_to(x=self.scroll_x + step * self.size.width // 2, animate=False)

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def on_click(self, event: events.Click) -> None:
        line = event.y - self.fitting.headed
        if line >= 0 and line + self.scroll_offset.y < self._starts[-1]:
            self.move_to(bisect_right(self._starts, line + self.scroll_offset.y) - 1)
            if event.chain > 1:
                self.action_open()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn.clear()

    def render_line(self, y: int) -> Strip:
        line = -1 if self.fitting.headed and y == 0 else self.scroll_offset.y + y - self.fitting.headed
        current = bool(self.rows) and self._starts[self.cursor] <= line < self._starts[self.cursor + 1]
        key = (line, current, self.scroll_offset.x, self.scrollable_content_region.width - _GUTTER)
        if (strip := self._drawn.get(key)) is None:
            strip = self._drawn[key] = self._draw(*key)
        return strip

    def _draw(self, line: int, current: bool, left: int, room: int) -> Strip:
        style = self.rich_style + (self.get_component_rich_style("table--cursor") if current else None)
        if line < 0:
            text, style = self.fitting.header(), style + Style(dim=True, bold=True)
        elif line < self._starts[-1]:
            position = bisect_right(self._starts, line) - 1
            lines = self.fitting.lines(self.rows[position])
            text = lines[min(len(lines) - 1, line - self._starts[position])].copy()
            if self.needle:
                text.highlight_words([self.needle], "reverse", case_sensitive=False)
        else:
            words = "Searching…" if self.searching else "No row matches."
            text = Text(words if line == 0 < self.sheet.size else "")
        if self.column_shown and (current or line < 0):
            start, end = (len(set_cell_size(text.plain, at)) for at in self.fitting.span(self.column))
            text.stylize("reverse" if line < 0 else "underline", start, end)
        gutter = Strip(Text.assemble(("▌ " if current else "  ", "cyan")).render(self.app.console))
        if left and text.plain.strip():
            # What the edge would leave of a number is blanked, so that the columns stay in line.
            start = resumed(text.plain, len(set_cell_size(text.plain, left + 1)))
            text = Text.assemble("…".ljust(text[:start].cell_len - left), text[start:])
        cells = Strip(cut(text, room).render(self.app.console)).crop_extend(0, room, None)
        return Strip.join([gutter, cells]).apply_style(style)
