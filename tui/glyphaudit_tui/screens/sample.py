"""One sample at a time, in the order of the table that it was opened from."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen

from glyphaudit.evidence import Evidence
from glyphaudit.evidence.records import SampleView
from glyphaudit.model.words import visible
from glyphaudit_tui.drawing.sample import Gallery
from glyphaudit_tui.pages import Pick
from glyphaudit_tui.state import State
from glyphaudit_tui.threads import Newest
from glyphaudit_tui.widgets.bars import Banner, KeyBar
from glyphaudit_tui.widgets.boxes import Frame
from glyphaudit_tui.widgets.page import PageView

_FRAME_WIDTH, _FRAME_HEIGHT = 4, 5


class SampleScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,q", "dismiss"),
        Binding("right,l", "step(1)"),
        Binding("left,h", "step(-1)"),
        Binding("n", "row(1)"),
        Binding("N,p", "row(-1)"),
        Binding("i", "turn"),
        Binding("z", "zoom"),
        Binding("right_square_bracket", "slice(1)"),
        Binding("left_square_bracket", "slice(-1)"),
        Binding("c", "app.review('note')"),
    ]

    def __init__(self, state: State, evidence: Evidence, source: PageView) -> None:
        super().__init__()
        self._state, self._evidence, self._source = state, evidence, source
        self.view: SampleView | None = None
        self.loader: Newest[SampleView] = Newest(self, self._show)
        self._within = self._page = 0
        self._zoom = False
        self._plane: int | None = None

    @property
    def _pick(self) -> Pick:
        item = self._source.item
        assert isinstance(item, Pick)
        return item

    def compose(self) -> ComposeResult:
        self.banner, self.frame, self.keys = Banner(), Frame(), KeyBar()
        yield from (self.banner, self.frame, self.keys)

    def on_mount(self) -> None:
        self.banner.show(self._state)
        self._load()

    def on_resize(self) -> None:
        if self.view:
            self._show(self.view)

    def _load(self) -> None:
        self.frame.border_subtitle = "reading…"
        pick = self._pick
        sample = pick.samples[self._within]
        self.loader.ask(partial(self._evidence.sample, pick.part, sample, pick.variants, self._plane))

    def _show(self, view: SampleView) -> None:
        self.view, self._plane = view, view.plane
        pick, table = self._pick, self._source.table
        width, height = self.size.width - _FRAME_WIDTH, self.size.height - _FRAME_HEIGHT
        gallery = Gallery(view, width, height, self._state.depth, self._zoom)
        self.frame.show(gallery.draw(self._page))
        several = len(pick.samples) > 1
        name = f"sample {view.id}" + (f" ({self._within + 1} of {len(pick.samples):,})" if several else "")
        named = pick.name == view.id and not several
        title = f"sample {pick.title}" if named else " · ".join(filter(None, [pick.title, name]))
        self.frame.border_title = Content(visible(title))
        self.frame.border_subtitle = f"row {table.cursor + 1:,} of {len(table.rows):,}"
        pages = gallery.pages
        hidden = pages[(self._page + 1) % len(pages)]
        offers = [
            ("←→", "step", several or len(table.rows) > 1),
            ("n", "next row", several),
            ("i", "inputs" if hidden and hidden[0].kind == "input" else "other pictures", len(pages) > 1),
            ("[ ]", "slice", view.plane is not None),
            ("z", "zoom", any(panel.box for panel in view.panels)),
            ("c", "note", True),
            ("↑↓", "scroll", True),
        ]
        self.keys.offer([(key, words) for key, words, on in offers if on], [("?", "help"), ("esc", "back")])

    def action_step(self, step: int) -> None:
        """Go to the next or previous sample of this row, or past its last one to the next row."""
        if 0 <= self._within + step < len(self._pick.samples):
            self._within, self._plane = self._within + step, None
            self._load()
        else:
            self.action_row(step, from_end=step < 0)

    def action_row(self, step: int, from_end: bool = False) -> None:
        table, page = self._source.table, self._source.page
        for position in range(table.cursor + step, len(table.rows) if step > 0 else -1, step):
            if isinstance(page.item(table.rows[position]), Pick):
                table.move_to(position)
                self._within, self._plane = len(self._pick.samples) - 1 if from_end else 0, None
                self._load()
                return
        self.keys.say(f"This is the {'last' if step > 0 else 'first'} one.")

    def action_slice(self, step: int) -> None:
        if self._plane is not None:
            self._plane += step
            self._load()

    def action_turn(self) -> None:
        self._page += 1
        self.on_resize()

    def action_zoom(self) -> None:
        self._zoom = not self._zoom
        self.on_resize()
