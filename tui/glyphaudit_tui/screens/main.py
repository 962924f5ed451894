"""The panes, and the ways to move among them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from glyphaudit.model import STAGES, Finding, UsageError
from glyphaudit.model.review import Entry
from glyphaudit.model.words import visible
from glyphaudit_tui import panes
from glyphaudit_tui.drawing.ink import cut, plain
from glyphaudit_tui.pages import PANES, Action, Case, Gap, Item, Menu, PaneName, Pick, Place, Rerun, View
from glyphaudit_tui.panes import reading, waiting
from glyphaudit_tui.screens.offered_keys import offered_keys
from glyphaudit_tui.state import State
from glyphaudit_tui.widgets.bars import Banner, KeyBar, PaneBar
from glyphaudit_tui.widgets.boxes import FindingCard
from glyphaudit_tui.widgets.page import PageView

_TALL = 36
_REVIEW_KEYS = {
    "a": "attest",
    "w": "waive",
    "s": "settle",
    "c": "note",
    "d": "decide",
    "u": "withdraw",
    "e": "export",
    "S": "save",
    "P": "plan",
}


class Main(Screen[None]):
    AUTO_FOCUS = "TableView"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(key), f"pane('{pane}')") for key, pane in enumerate(PANES)),
        Binding("left,h", "view(-1)"),
        Binding("right,l", "view(1)"),
        Binding("left_square_bracket", "page(-1)"),
        Binding("right_square_bracket", "page(1)"),
        Binding("n", "finding(1)"),
        Binding("N,p", "finding(-1)"),
        Binding("f", "filter"),
        Binding("escape", "back"),
        Binding("r", "app.rerun"),
        Binding("m", "reading('Files')"),
        Binding("M", "reading('Columns')"),
        Binding("A", "reading('Questions')"),
        Binding("C,colon", "app.claim"),
        Binding("o", "app.options"),
        Binding("z", "app.undo"),
        Binding("T", "trace"),
        Binding("y", "copy('cell')"),
        Binding("Y", "copy('row')"),
        Binding("F", "copy('finding')"),
        Binding("tab", "next_box"),
        Binding("ctrl+p", "app.palette"),
        Binding("q", "app.quit"),
        Binding("slash", "search"),
        *(Binding(key, f"app.review('{name}')") for key, name in _REVIEW_KEYS.items()),
    ]

    def __init__(self, state: State, audit: Callable[[Sequence[str], Place | None], None]) -> None:
        """`audit` is called to run another command, and may raise UsageError."""
        super().__init__()
        self.state, self._audit = state, audit
        self.case: Case | None = None
        self.place = Place("schema", "Files") if state.folder else Place("summary")
        self.visiting: int | None = None
        """The position, in the order that n follows, of the finding whose evidence is on screen."""
        self._views: list[View] = []
        self._left: dict[PaneName, Place] = {}

    def compose(self) -> ComposeResult:
        self.banner, self.tabs, self.card = Banner(), PaneBar(), FindingCard()
        self.body, self.keys = PageView(self.state.depth), KeyBar()
        yield from (self.banner, self.tabs, self.card, self.body, self.keys)

    def on_mount(self) -> None:
        self.go(self.place)

    def on_resize(self) -> None:
        self._show_card()

    @property
    def _walk(self) -> list[Finding]:
        """Errors, then warnings, then notes, as the summary lists them."""
        return self.case.findings("summary") if self.case else []

    @property
    def item(self) -> Item | None:
        """What a review key acts on: the row under the cursor, or else the finding on screen."""
        item = self.body.item
        if isinstance(item, Finding | Gap | Entry) or self.visiting is None:
            return item
        return self._walk[self.visiting]

    @property
    def here(self) -> Place:
        return replace(self.place, row=self.body.table.row)

    def wait_at(self, place: Place) -> None:
        """Show that a new audit is running, and go to this place when it ends."""
        self.case = self.body.evidence = None
        self._left.clear()
        self.go(Place(place.pane, place.view, row=place.row))

    def present(self, case: Case | None) -> None:
        """Show a new state of the audit or the review, and stay where the reader is."""
        same = self.case and case and self.case.evidence is case.evidence
        visited = None if self.visiting is None else self._walk[self.visiting].key
        self.case, self.body.evidence = case, case.evidence if case else None
        if same:
            # A review may have added findings, or answered the one on show.
            visiting = next((i for i, finding in enumerate(self._walk) if finding.key == visited), None)
            self.go(self.here, visiting)
        else:
            self.go(self._landing())

    def _landing(self) -> Place:
        """The place at which to show an audit's progress or result. A user who is giving roles stays put."""
        state, pane = self.state, self.place.pane
        if pane == "schema" and self.place.view in ("Files", "Columns", "Command"):
            return self.here
        if state.questions:
            return Place("schema", "Questions")
        # A claim that was added to a package is answered in the summary, also in a second round.
        opens = pane == "summary" and not (state.is_package and state.earlier_arguments)
        return panes.opening(self.case) if self.case and opens else Place(pane)

    def go(self, place: Place, visiting: int | None = None) -> None:
        case, run = self.case, self.state.audit
        if place.pane != self.place.pane and case:
            self._left[self.place.pane] = self.here
        views = panes.views(case, place.pane) if case else waiting.views(self.state, place.pane)
        if place.pane == "schema":
            views = [*reading.views(self.state), *views]
        self._views = [view for view in views if view.pages]
        names = [view.name for view in self._views]
        current = names.index(place.view) if place.view in names else 0
        view = place.inner or self._views[current]
        self.place = replace(place, view=view.name, page=place.page % view.pages, row=None)
        self.visiting = visiting
        self.banner.show(self.state)
        if case:
            self.tabs.show(place.pane, case.report.checks, case.report.findings, case.report.claims)
        else:
            ended = list(run.checked)
            self.tabs.show(place.pane, [e.result for e in ended], [f for e in ended for f in e.findings])
        self._show_card()
        self.body.name_views([self.place.trail] if place.inner else names, current)
        self.body.show(view.page(self.place.page), self.place.page, view.pages, place.row)

    def _show_card(self) -> None:
        own = self.case.findings(self.place.pane) if self.case and self.place.pane in STAGES else []
        pressing = [finding for finding in own if finding.severity != "note" and not finding.waived]
        if self.visiting is not None:
            position = f"finding {self.visiting + 1} of {len(self._walk)}"
            self.card.present(own, own.index(self._walk[self.visiting]), True, position)
        else:
            self.card.present(pressing, 0, self.size.height >= _TALL, f"1 of {len(pressing)} in this pane")

    def on_table_view_moved(self) -> None:
        keys = offered_keys(self.state, self.case, self.place, self.body, self.item, len(self._views) > 1)
        self.keys.offer(keys, [("?", "help"), ("q", "quit")])

    async def on_key(self, event: events.Key) -> None:
        """Handle a key that the current row offers, such as one that gives a column its role."""
        menu = self.body.item
        for offer in menu.offers if isinstance(menu, Menu) and self.focused is self.body.table else ():
            if offer.key == event.key:
                event.stop()
                await self._open(offer.item)

    async def on_table_view_opened(self) -> None:
        await self._open(self.body.item)

    async def _open(self, item: Item | None) -> None:
        match item:
            case Place():
                self.go(item)
            case View():
                self.go(Place(self.place.pane, inner=item, back=self.here))
            case Finding():
                self._visit(self._walk.index(item))
            case Gap():
                await self.app.run_action("review('attest')")
            case Action(name):
                is_own = hasattr(self, f"action_{name.partition('(')[0]}")
                await self.app.run_action(name, self if is_own else self.app)
            case Menu():
                self.offer(item)
            case Rerun():
                self._rerun(item)
            case Pick() if self.case:
                from glyphaudit_tui.screens.sample import SampleScreen

                self.app.push_screen(SampleScreen(self.state, self.case.evidence, self.body))

    def offer(self, menu: Menu) -> None:
        from glyphaudit_tui.screens.palette import Palette

        async def chosen(position: int | None) -> None:
            if position is not None:
                await self._open(menu.offers[position].item)

        self.app.push_screen(Palette(menu.title, [(one.words, one.key) for one in menu.offers]), chosen)

    def _rerun(self, rerun: Rerun) -> None:
        try:
            self._audit(rerun.arguments, self.here if rerun.stays else None)
        except UsageError as error:
            self.keys.say(str(error), "error")

    def action_trace(self) -> None:
        if self.state.folder:
            self._rerun(Rerun(["trace"]))
        else:
            self.keys.say("T traces the reports of a plain folder: start with `glyphaudit FOLDER`.")

    def action_reading(self, name: str) -> None:
        if any(view.name == name and view.pages for view in reading.views(self.state)):
            self.go(Place("schema", name))
        else:
            self.keys.say(f"There are no {name.lower()} to show.")

    def action_sort(self) -> None:
        self.body.table.action_sort()

    def action_copy(self, what: str) -> None:
        from glyphaudit_tui import clipboard

        table, finding = self.body.table, self.item
        if what == "finding":
            text = clipboard.finding_text(finding) if isinstance(finding, Finding) else ""
        else:
            own = None if table.row is None else self.body.page.copy(table.row)
            text = own or "\t".join(map(visible, table.cells(whole_row=what == "row")))
        if what == "cell":
            table.show_column()
        if text.strip():
            clipboard.copy(self.app, text)
        start = cut(plain(" ".join(text[:200].split())), 60).plain
        self.keys.say(
            f"Copied: {start}" if start else f"There is no {what} to copy here.", "ok" * bool(start)
        )

    def action_next_box(self) -> None:
        """Move the focus: from the table to its enlarged detail, to any other box that scrolls, and back."""
        body = self.body
        stops = [body.table, *([body.detail] if body.detailed else [])]
        stops += [box for box in (body.head, self.card) if box.show_vertical_scrollbar]
        at = next((i for i, stop in enumerate(stops) if stop is self.focused), 0)
        following = stops[(at + 1) % len(stops)]
        body.enlarge(following is body.detail)
        following.focus()

    def _visit(self, position: int) -> None:
        assert self.case is not None
        self.go(panes.locate(self.case, self._walk[position]), position)

    def action_finding(self, step: int) -> None:
        walk = self._walk
        if not walk:
            self.keys.say("There are no findings." if self.case else "The audit has not finished.")
        elif self.visiting is not None:
            self._visit((self.visiting + step) % len(walk))
        else:
            here = (i for i, finding in enumerate(walk) if finding.stage == self.place.pane)
            self._visit(next(here, 0 if step > 0 else len(walk) - 1))

    def action_pane(self, pane: PaneName) -> None:
        self.go(self._left.get(pane, Place(pane)) if pane != self.place.pane else Place(pane))

    def action_view(self, step: int) -> None:
        names = [view.name for view in self._views]
        outer = self.place
        while outer.back:
            outer = outer.back
        self.go(Place(outer.pane, names[(names.index(outer.view) + step) % len(names)]))

    def action_page(self, step: int) -> None:
        self.go(replace(self.place, page=self.place.page + step))

    async def action_search(self) -> None:
        await self.body.search(self.keys)

    def action_filter(self) -> None:
        table = self.body.table
        if table.sheet.marked:
            table.narrow(table.needle, not table.only_marked)
        else:
            self.keys.say("No row is marked here.")

    def action_back(self) -> None:
        if self.body.detail.enlarged:
            self.body.enlarge(False)
        elif self.body.table.needle or self.body.table.only_marked:
            self.body.table.narrow("", False)
        elif self.place.back:
            self.go(self.place.back)
        elif self.place.pane != "summary":
            self.action_pane("summary")
