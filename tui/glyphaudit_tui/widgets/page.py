"""One page: its head and table, with the detail below them or, on a wide screen, beside them."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget

from glyphaudit_tui.drawing.ink import Fitted, plain
from glyphaudit_tui.look import Depth
from glyphaudit_tui.pages import Item, Page, Pick
from glyphaudit_tui.threads import Newest
from glyphaudit_tui.widgets.boxes import Box, Detail
from glyphaudit_tui.widgets.layout import text_of
from glyphaudit_tui.widgets.table import TableView

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence
    from glyphaudit.evidence.records import SampleView

SIDE_BY_SIDE_WIDTH = 130
_BORDER, _SIDES, _CORNERS = 2, 4, 6
_LEAST_TABLE = 4
_LEAST_SPARE, _ROOM_FOR_SAMPLE = 6, 16


def _title_line(title: str | Text, page: int, pages: int) -> RenderableType:
    line = Grid.grid(expand=True)
    line.add_column(ratio=1, overflow="fold")
    line.add_column(no_wrap=True)
    more = (
        Text.assemble((f"  page {page + 1} of {pages} ", "dim"), ("[ ]", "bold cyan"))
        if pages > 1
        else Text()
    )
    line.add_row(plain(title, "bold") if isinstance(title, str) else title, more)
    return line


class PageView(Container):
    def __init__(self, depth: Depth) -> None:
        super().__init__()
        self.page, self.depth = Page(), depth
        self.evidence: Evidence | None = None
        self.frame, self.head, self.detail = Vertical(id="frame"), Box(id="head"), Detail()
        self.table = TableView()
        self.preview: Newest[tuple[RenderableType, SampleView]] = Newest(self, self._show_sample)
        self._head: Sequence[RenderableType] = ()
        self._frame_width = 80
        self._view_names: Sequence[str] = ()
        self._current_view = 0

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self.head
            yield self.table
        yield self.detail

    @property
    def item(self) -> Item | None:
        return None if self.table.row is None else self.page.item(self.table.row)

    @property
    def cited(self) -> str:
        return "" if self.table.row is None else self.page.cite(self.table.row)

    async def search(self, before: Widget) -> None:
        """Open the search line above the given widget."""
        from glyphaudit_tui.widgets.search import Search

        line = Search(self.table)
        await self.screen.mount(line, before=before)
        self.screen.set_focus(line)

    def name_views(self, names: Sequence[str], current: int) -> None:
        self._view_names, self._current_view = names, current

    def _draw_view_names(self) -> None:
        """Draw the views' names in the border: all of them, or as many as fit around the current one."""
        names, current, room = self._view_names, self._current_view, self._frame_width - _CORNERS - 2
        first, last = 0, len(names)
        while last - first > 1 and sum(cell_len(name) + 2 for name in names[first:last]) > room:
            first, last = (
                (first, last - 1) if last - 1 > current + 1 or first == current else (first + 1, last)
            )
        tabs = [
            Content.styled(f" {names[i]} ", "bold reverse" if i == current and len(names) > 1 else "")
            for i in range(first, last)
        ]
        self.frame.border_title = Content("").join(["‹" * (first > 0), *tabs, "›" * (last < len(names))])

    def show(self, page: Page, number: int, pages: int, row: int | None) -> None:
        self.page = page
        self.detail.enlarged = False
        self._head = [
            *([_title_line(page.title, number, pages)] if page.title or pages > 1 else []),
            *page.head,
        ]
        self.head.show(*self._head)
        self.table.show(page.sheet, page.start if row is None else row)
        self.on_resize()
        self.table.focus()

    @property
    def detailed(self) -> bool:
        return self.page.detail is not None and self.page.sheet.size > 0

    def enlarge(self, enlarged: bool) -> None:
        """Give the detail all the room that the table can spare, and the focus; or take both back."""
        self.detail.enlarged = enlarged
        self.on_resize()
        (self.detail if enlarged else self.table).focus()

    def on_resize(self) -> None:
        """Share out the height: the detail gets its least, the table what it needs, the detail the rest."""
        page, (width, height) = self.page, self.size
        if not width:
            return
        is_side_by_side = width >= SIDE_BY_SIDE_WIDTH and self.detailed and not page.broad
        self.set_class(is_side_by_side, "side-by-side")
        frame = self._frame_width = max(80, width // 2) if is_side_by_side else width
        self._draw_view_names()
        head = self._lines(frame - _SIDES, *self._head)
        table = self.table.lines_at(frame - _BORDER - 1)
        below = self._room_below(head, table) if self.detailed and not is_side_by_side else 0
        tall = height - below
        self.frame.styles.width, self.frame.styles.height = frame, tall
        self.head.styles.height = max(0, min(head, tall - _BORDER - min(table, _LEAST_TABLE)))
        self.head.display = not (self.detail.enlarged and below)
        self.detail.display = is_side_by_side or below > 0
        self.detail.explain()
        self.on_table_view_moved()

    def _room_below(self, head: int, table: int) -> int:
        """The height of a detail under the table, which is 0 if it does not fit."""
        page, (width, height) = self.page, self.size
        assert page.detail is not None
        if self.detail.enlarged:
            return max(0, height - _BORDER - min(table, _LEAST_TABLE))
        spare = height - head - table - _BORDER
        if not page.detail_lines:
            fits = spare >= _LEAST_SPARE and self._lines(width - _SIDES, page.detail(self.table.row or 0))
            return spare if fits else 0
        most = height - head - min(table, _LEAST_TABLE + 2) - _BORDER
        if most < page.detail_lines + _BORDER:
            return 0
        needed = self._lines(width - _SIDES, page.detail(self.table.row or 0))
        return max(spare, min(most, height // 2, needed + _BORDER), page.detail_lines + _BORDER)

    def on_table_view_moved(self) -> None:
        table, page = self.table, self.page
        facts = [
            page.key.plain if page.key and table.fitting.widths[-1:] != [0] else "",
            "< > more columns" if table.too_wide else "",
            "tab details" if self.detailed and not self.detail.display else "",
            self._order(),
            "marked only" if table.only_marked else "",
            f"/{plain(table.needle).plain}{'…' if table.searching else ''}" if table.needle else "",
            f"{table.cursor + 1:,} of {len(table.rows):,}" if table.rows else "",
        ]
        facts = list(filter(None, facts))
        while cell_len(" · ".join(facts)) > self._frame_width - _CORNERS and len(facts) > 1:
            del facts[0]
        self.frame.border_subtitle = Content(" · ".join(facts)) or None
        row = table.row
        if not self.detail.display or page.detail is None or row is None:
            self.preview.ask(None)
            if self.detail.display:
                self.detail.show()
        elif self.evidence and self._has_room_for_sample and (pick := page.preview(row)):
            self.preview.ask(partial(_with_sample, page.detail(row), self.evidence, pick))
        else:
            self.preview.ask(None)
            self.detail.show(page.detail(row))

    def _order(self) -> str:
        if self.table.sorted_by is None:
            return ""
        column, descending = self.table.sorted_by
        title = text_of(self.table.sheet.columns[column].title).plain
        return "sorting…" if self.table.sorting else f"{'▼' if descending else '▲'} {title or 'sorted'}"

    @property
    def _detail_height(self) -> int:
        frame = self.frame.styles.height
        return self.size.height - (0 if self.has_class("side-by-side") or frame is None else int(frame.value))

    @property
    def _has_room_for_sample(self) -> bool:
        return (
            self.detail.enlarged or self.has_class("side-by-side") or self._detail_height >= _ROOM_FOR_SAMPLE
        )

    def _lines(self, width: int, *parts: RenderableType) -> int:
        console = self.app.console
        return len(
            console.render_lines(Group(*parts), console.options.update(width=max(1, width), height=None))
        )

    def _show_sample(self, loaded: "tuple[RenderableType, SampleView]") -> None:
        from glyphaudit_tui.drawing.sample import Gallery

        words, view = loaded

        def draw(width: int) -> RenderableType:
            above = self._lines(width, words)
            title = [plain(f"sample {view.id}", "bold")]
            if above:
                title.insert(0, Text())
            height = self._detail_height - _BORDER - above - len(title)
            return Group(words, *title, Gallery(view, width, height, self.depth).draw())

        self.detail.show(Fitted(draw))


def _with_sample(
    words: RenderableType, evidence: "Evidence", pick: Pick
) -> "tuple[RenderableType, SampleView]":
    return words, evidence.sample(pick.part, pick.samples[0], pick.variants)
