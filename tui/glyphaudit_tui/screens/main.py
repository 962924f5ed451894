"""The panes, and the ways to move among them."""

from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from glyphaudit.model import STAGES, Finding
from glyphaudit.model.review import Entry
from glyphaudit_tui import panes
from glyphaudit_tui.pages import PANES, Case, Gap, Item, PaneName, Pick, Place, View
from glyphaudit_tui.panes import doubts, waiting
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
        Binding("m", "app.marks"),
        Binding("q", "app.quit"),
        Binding("slash", "search"),
        *(Binding(key, f"app.review('{name}')") for key, name in _REVIEW_KEYS.items()),
    ]

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.case: Case | None = None
        self.place = Place("summary")
        self.visiting: int | None = None
        """The finding whose evidence is on show, by its place in the walk."""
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
        """What a review key means: the row under the cursor, or else the finding on show."""
        item = self.body.item
        if isinstance(item, Finding | Gap | Entry) or self.visiting is None:
            return item
        return self._walk[self.visiting]

    def present(self, case: Case | None) -> None:
        """Show a new state of the audit or the review, and stay where the reader is."""
        same = self.case and case and self.case.evidence is case.evidence
        visited = None if self.visiting is None else self._walk[self.visiting].key
        self.case, self.body.evidence = case, case.evidence if case else None
        if same:
            # A review may have added findings, or answered the one on show.
            visiting = next((i for i, finding in enumerate(self._walk) if finding.key == visited), None)
            self.go(replace(self.place, row=self.body.table.row), visiting)
        else:
            self._left.clear()
            pane = self.place.pane
            self.go(panes.opening(case) if case and pane == "summary" else Place(pane))

    def go(self, place: Place, visiting: int | None = None) -> None:
        case, run = self.case, self.state.audit
        if place.pane != self.place.pane and case:
            self._left[self.place.pane] = replace(self.place, row=self.body.table.row)
        views = panes.views(case, place.pane) if case else waiting.views(run, place.pane)
        self._views = [view for view in views if view.pages]
        names = [view.name for view in self._views]
        current = names.index(place.view) if place.view in names else 0
        view = place.inner or self._views[current]
        self.place = replace(place, view=view.name, page=place.page % view.pages, row=None)
        self.visiting = visiting
        self.banner.show(self.state)
        if case:
            self.tabs.show(place.pane, case.report.checks, case.report.findings)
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
        item, keys = self.body.item, []
        if self.case:
            report = self.case.report
            gaps = any(one.evidence == "missing" for claim in report.claims for one in claim.conditions)
            at = self.item
            offers = [
                ("s", "settle", doubts.decisive(report)),
                ("u", "withdraw", isinstance(item, Entry)),
                (
                    "enter",
                    "attest" if isinstance(item, Gap) else "open",
                    item and not isinstance(item, Entry),
                ),
                ("w", "waive", isinstance(at, Finding) and at.severity == "warning" and not at.waived),
                ("esc", "back", self.place.back),
                ("←→", "views", len(self._views) > 1),
                ("n", "next finding", report.findings),
                ("a", "attest", gaps and not isinstance(item, Gap)),
                ("m", "marks", self.state.folder),
                ("P", "save plan", self.state.audit.request.bare and self.place.pane == "summary"),
                ("d", "decide", self.place.pane == "summary"),
                ("e", "export", self.place.pane == "summary"),
                ("/", "search", True),
                ("f", "marked only", self.body.table.sheet.marked),
                ("c", "note", True),
                ("d", "decide", self.place.pane != "summary"),
                ("e", "export", self.place.pane != "summary"),
                ("r", "re-run", True),
                ("^p", "commands", True),
            ]
            keys = [(key, words) for key, words, offered in offers if offered]
        waiting_keys = [("0-5", "panes"), ("m", "marks") if self.state.folder else ("r", "re-run")]
        self.keys.offer(keys or waiting_keys, [("?", "help"), ("q", "quit")])

    async def on_table_view_opened(self) -> None:
        item = self.body.item
        if isinstance(item, Place):
            self.go(item)
        elif isinstance(item, View):
            self.go(Place(self.place.pane, inner=item, back=replace(self.place, row=self.body.table.row)))
        elif isinstance(item, Finding):
            self._visit(self._walk.index(item))
        elif isinstance(item, Gap):
            await self.app.run_action("review('attest')")
        elif isinstance(item, Pick) and self.case:
            from glyphaudit_tui.screens.sample import SampleScreen

            self.app.push_screen(SampleScreen(self.state, self.case.evidence, self.body))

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
        if self.body.table.needle or self.body.table.only_marked:
            self.body.table.narrow("", False)
        elif self.place.back:
            self.go(self.place.back)
        elif self.place.pane != "summary":
            self.action_pane("summary")
