"""A folder with no plan: what it holds, and the marks that make a command of it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Static

from glyphaudit.model import Progress, UsageError
from glyphaudit_tui.drawing import previews
from glyphaudit_tui.drawing.ink import one_line, plain
from glyphaudit_tui.pages import Cell, Column, Page, Sheet
from glyphaudit_tui.state import State
from glyphaudit_tui.threads import Newest
from glyphaudit_tui.widgets.bars import KeyBar, chip, hints
from glyphaudit_tui.widgets.page import PageView

if TYPE_CHECKING:
    from glyphaudit.handoff.init.marks import Marks, Role

_ROLES = {"b": "baseline", "v": "variant", "t": "truth", "r": "report", "m": "metadata", "s": "seeds"}
_LOOKS = {None: ("·", "dim"), "baseline": ("○", "bold magenta"), "variant": ("●", "bold cyan")}
_KEYS = [
    ("enter", "audit"),
    ("c", "claim"),
    ("o", "options"),
    ("T", "trace reports"),
    ("/", "search"),
    ("X", "clear"),
]
_EMPTY = """There are no files here. Start glyphaudit in a folder that holds results:
tables, arrays, masks, detections or evaluation logs, or a report.

  glyphaudit PATH      opens another folder, or a package
  glyphaudit demo      opens an example"""


class Start(Screen[None]):
    AUTO_FOCUS = "TableView"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"mark('{role}')") for key, role in _ROLES.items()),
        Binding("x,backspace,delete", "mark(None)"),
        Binding("X", "clear"),
        Binding("c", "ask('claim')"),
        Binding("o", "ask('options')"),
        Binding("T", "trace"),
        Binding("slash", "search"),
        Binding("escape", "back"),
        Binding("q", "app.quit"),
    ]

    def __init__(self, state: State, audit: Callable[[list[str]], None]) -> None:
        """`audit` starts a command, or refuses it with a UsageError."""
        super().__init__()
        self.state, self._audit = state, audit
        self.marks: Marks | None = None
        self.survey: Newest[Marks | UsageError] = Newest(self, self._show_survey)
        self._paths: list[str] = []
        self._share: float | None = None

    def compose(self) -> ComposeResult:
        self._banner, self._foot = Static(id="banner"), Static(id="foot")
        self.body, self.keys = PageView(self.state.depth), KeyBar()
        yield from (self._banner, self.body, self._foot, self.keys)

    def on_mount(self) -> None:
        self.body.name_views(["What is here"], 0)
        self.keys.offer([("T", "trace reports")], [("?", "help"), ("q", "quit")])
        self._foot.display = False
        self._poll = self.set_interval(0.2, self._show_progress)
        self._show_progress()
        self.survey.ask(self._look)

    def _look(self) -> "Marks | UsageError":
        from glyphaudit.handoff.init.marks import proposed
        from glyphaudit.storage import progress

        def listen(event: Progress) -> None:
            self._share = event.share

        try:
            with progress.told_to(listen):
                return proposed()
        except UsageError as error:
            return error

    def _announce(self, words: str) -> None:
        name = plain(f" {Path.cwd().name or Path.cwd()} ", "bold")
        self._banner.update(Group(one_line(chip("START", "cyan"), name, (f"· {words}", "dim"))))

    def _show_progress(self) -> None:
        self._announce(f"looking at the files{f': {self._share:.0%}' if self._share else ''}")

    def _show_survey(self, marks: "Marks | UsageError") -> None:
        self._poll.stop()
        if isinstance(marks, UsageError) or not marks.holds:
            self._announce("nothing to audit")
            self.keys.offer([], [("?", "help"), ("q", "quit")])
            self.body.show(
                Page(head=[plain(str(marks)) if isinstance(marks, UsageError) else Text(_EMPTY)]), 0, 1, 0
            )
            return
        self.marks, self._paths = marks, list(marks.holds)
        self._announce("there is no plan here. Check the marks, then press enter.")
        columns = [Column("taken as  ", "fixed"), Column("file or folder"), Column("holds", "prose")]
        head = [hints([*_ROLES.items(), ("x", "not used")]), Text()]
        self.body.show(
            Page(Sheet(columns, len(self._paths), self._row), head=head, detail=self._detail), 0, 1, 0
        )
        self.keys.offer(_KEYS, [("?", "help"), ("q", "quit")])
        self.present()

    def _row(self, row: int) -> list[Cell]:
        assert self.marks is not None
        path = self._paths[row]
        role, holds = self.marks.roles.get(path), self.marks.holds[path]
        sign, style = _LOOKS.get(role, ("◆", "bold green"))
        # What only repeats the first column is left out.
        about = "" if holds in ("not used", "report") else holds
        return [Text(f"{sign} {role or 'not used'}", style), plain(path), plain(about, "dim")]

    def _detail(self, row: int) -> RenderableType:
        assert self.marks is not None
        path = self._paths[row]
        preview, remark = self.marks.preview(path), self.marks.remarks.get(path, "not used")
        words = [plain(remark, "dim")] if remark != "not used" and path not in self.marks.roles else []
        room = max(3, self.body.detail.size.height - 1 - len(words))
        return Group(*words, previews.first_rows(preview, room) if preview else plain(path))

    def present(self, trouble: str = "") -> None:
        """Redraw the marks and their command, under what stopped the last audit."""
        if self.marks is None:
            self.keys.say(trouble, "error" if trouble else "")
            return
        lines: list[RenderableType] = [plain(f"✗ {trouble}", "bold red")] if trouble else []
        try:
            lines.append(previews.command(self.state.command_for(self.marks.arguments()), 2, "bold"))
        except UsageError as error:
            how = "" if self.marks.roles else " b and v mark them, and T traces the reports instead."
            lines = lines or [plain(f"{error}{how}", "yellow")]
        if self.marks.needs_baseline:
            lines.append(Text("No baseline is marked, so enter asks which it is.", "dim"))
        self._foot.display = True
        self._foot.update(Group(*lines))
        self.body.table.redraw()

    def action_mark(self, role: "Role | None") -> None:
        if self.marks and (row := self.body.table.row) is not None:
            self.marks.mark(self._paths[row], role)
            self.present()

    def action_clear(self) -> None:
        if self.marks:
            self.marks.roles.clear()
            self.present()

    def action_ask(self, name: str) -> None:
        from glyphaudit_tui import questions
        from glyphaudit_tui.screens.form import FormScreen

        def closed(done: str | None) -> None:
            if name == "baseline" and done is not None:
                self.on_table_view_opened()
            elif done is not None:
                self.present()

        if self.marks:
            self.app.push_screen(FormScreen(getattr(questions, name)(self.marks)), closed)

    def on_table_view_opened(self) -> None:
        if self.marks and self.marks.needs_baseline:
            self.action_ask("baseline")
        elif self.marks:
            self._go(self.marks.arguments)

    def action_trace(self) -> None:
        if self.marks or self.survey.busy:
            self._go(lambda: ["trace"])

    def _go(self, arguments: Callable[[], list[str]]) -> None:
        try:
            self._audit(arguments())
        except UsageError as error:
            self.present(str(error))
        else:
            self.app.pop_screen()

    async def action_search(self) -> None:
        await self.body.search(self.keys)

    def action_back(self) -> None:
        self.body.table.narrow("", False)
