"""The application: it starts the audit, keeps the review, and hands both to the screens."""

import asyncio
import gc
import os
import signal
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from glyphaudit.handoff.review_file import Edit
from glyphaudit.model import Question, Request, UsageError
from glyphaudit.model.options import answered
from glyphaudit_tui import look
from glyphaudit_tui.commands import COMMANDS
from glyphaudit_tui.key_queue import KeyQueue
from glyphaudit_tui.pages import Case, Place
from glyphaudit_tui.review_session import ReviewSession
from glyphaudit_tui.screens.main import Main
from glyphaudit_tui.state import Parser, State
from glyphaudit_tui.threads import AuditRun
from glyphaudit_tui.widgets.bars import Banner, KeyBar
from glyphaudit_tui.widgets.table import TableView

if TYPE_CHECKING:
    from glyphaudit_tui.screens.start import Start

_POLL_SECONDS = 0.1


class Workbench(App[None]):
    TITLE = "glyphaudit"
    CSS_PATH = "workbench.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark,f1", "help"),
        Binding("t", "light"),
        Binding("ctrl+c", "quit"),
    ]

    def __init__(
        self,
        subject: Request | Path,
        review: Path | None = None,
        arguments: Sequence[str] = (),
        parse: Parser | None = None,
    ) -> None:
        """As for `launch`, but a folder must be the working folder by now."""
        self.depth = look.colour_depth()
        super().__init__(ansi_color=True if self.depth != "full" else None)
        request, folder = (Request(), subject) if isinstance(subject, Path) else (subject, None)
        self.state = State(
            AuditRun(request), ReviewSession(request.path, review), self.depth, arguments, folder
        )
        self._review, self._parse = review, parse
        self.start: Start | None = None
        self._first_entry: Edit | None = None
        """To be made in the review of the audit under way."""
        self._keys = KeyQueue(self, self._must_wait)
        self.animation_level = "none"
        self.ansi_theme_dark, self.ansi_theme_light = look.DARK_PALETTE, look.LIGHT_PALETTE
        self.register_theme(look.DARK)
        self.register_theme(look.LIGHT)
        wanted = look.first_theme(self.depth)
        self.theme = wanted if wanted in self.available_themes else look.DARK.name
        self._checks_shown = 0
        self._warned = False
        self.stopped_by: int | None = None
        """The signal that ended the workbench."""

    @property
    def session(self) -> ReviewSession:
        return self.state.session

    @property
    def busy(self) -> bool:
        """Whether the screen is still to change with no further key."""
        from glyphaudit_tui.screens.sample import SampleScreen

        if self.start and self.start in self.screen_stack:
            return self._keys.busy or self.start.survey.busy or self.start.body.table.searching
        loading = isinstance(self.screen, SampleScreen) and self.screen.loader.busy
        return (
            not self.state.audit.finished
            or self._keys.busy
            or loading
            or self.main.body.preview.busy
            or self.main.body.table.searching
        )

    def get_default_screen(self) -> Screen[None]:
        self.main = Main(self.state)
        return self.main

    def on_load(self) -> None:
        """Take over the stop signals: an exception raised inside the event loop would hang it."""
        for number in (signal.SIGTERM, signal.SIGHUP) if os.name == "posix" else ():
            if callable(signal.getsignal(number)):
                asyncio.get_running_loop().add_signal_handler(number, self._stop, number)

    def _stop(self, number: int) -> None:
        self.stopped_by = number
        self.state.audit.cancel()
        self.exit()

    def on_mount(self) -> None:
        self._poll = self.set_interval(_POLL_SECONDS, self._show_progress, pause=True)
        if self.state.folder is None:
            # The engine's imports would compete with the first screen for the interpreter.
            self.call_after_refresh(self._start)
            return
        from glyphaudit_tui.screens.start import Start

        gc.enable()
        self.start = Start(self.state, self._audit)
        self.install_screen(self.start, "start")
        self.push_screen(self.start)

    def on_unmount(self) -> None:
        self.state.audit.cancel()

    def _start(self) -> None:
        gc.enable()
        self._checks_shown = 0
        self._poll.resume()
        self.state.audit.start(partial(self.call_later, self._finish))

    def _show_progress(self) -> None:
        if self.state.audit.finished:
            return
        self.main.banner.show(self.state)
        if len(self.state.audit.checked) != self._checks_shown:
            self._checks_shown = len(self.state.audit.checked)
            self.main.present(None)

    def _finish(self, run: AuditRun) -> None:
        if run is self.state.audit:
            self._poll.pause()
            run.finished = True
            if run.result:
                self.session.open(run.result.report)
                if self._first_entry:
                    self.session.change(self._first_entry)
                    self._first_entry = None
            self._present()
            if isinstance(run.error, Question) and run.previews and self.state.arguments:
                self._ask(run.error)
            elif isinstance(run.error, UsageError | OSError) and self.start:
                self.action_marks(str(run.error))

    def _audit(self, arguments: Sequence[str], first_entry: Edit | None = None) -> None:
        """Run another command, which has a review of its own. Raises UsageError if it cannot start."""
        assert self._parse is not None
        request, before = self._parse(arguments), self.session
        if request != self.state.audit.request:
            if before.unsaved:
                raise UsageError("The review is not saved, and would be lost. S saves it elsewhere.")
            self.state.session = ReviewSession(request.path, self._review)
            self.session.reviewer = before.reviewer
        self.state.arguments, self._first_entry = arguments, first_entry
        self.main.place = Place("summary")
        self._restart(request)

    def _answer(self, choice: Mapping[str, str | bool], first_entry: Edit | None = None) -> None:
        self._audit(answered(self.state.arguments, choice), first_entry)
        if self.start and self.start.marks:
            self.start.marks.options = answered(self.start.marks.options, choice)

    def _ask(self, question: Question) -> None:
        from glyphaudit_tui import questions
        from glyphaudit_tui.screens.form import FormScreen

        def closed(done: str | None) -> None:
            if done is None and self.start:
                self.action_marks(str(question))

        self.push_screen(FormScreen(questions.answer(self.state, question, self._answer)), closed)

    def action_marks(self, trouble: str = "") -> None:
        if self.start is None:
            self._say("Only a folder with no plan has files to mark.")
        else:
            self.state.audit.cancel()
            self.start.present(trouble)
            self.push_screen(self.start)

    def _present(self) -> None:
        run, report = self.state.audit, self.session.report
        self.main.present(
            Case(report, run.result.evidence, self.session, run.reasons) if run.result and report else None
        )
        for banner in self.screen.query(Banner):
            banner.show(self.state)

    def _say(self, message: str, state: str = "") -> None:
        for keys in self.screen.query(KeyBar):
            keys.say(message, state)

    def _must_wait(self, event: events.Event) -> bool:
        """Enter opens a row of the search's result, so it waits for the first match."""
        table, enter = self.focused, isinstance(event, events.Key) and event.key == "enter"
        return enter and isinstance(table, TableView) and table.searching and not table.rows

    async def on_event(self, event: events.Event) -> None:
        if self._keys.holds(event):
            return
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._say("")
        await super().on_event(event)

    def action_rerun(self) -> None:
        self._restart(self.state.audit.request)

    def _restart(self, request: Request) -> None:
        self.state.audit.cancel()
        self.state.audit = AuditRun(request)
        self.main.present(None)
        self._start()

    async def action_review(self, name: str) -> None:
        if self.main.case is None:
            self._say("There is no finished audit to review.")
            return
        from glyphaudit_tui import forms, questions
        from glyphaudit_tui.screens.form import FormScreen
        from glyphaudit_tui.screens.sample import SampleScreen

        sample = self.screen.view if isinstance(self.screen, SampleScreen) else None
        try:
            if name == "plan":
                form = questions.save_plan(self.state, self.main.case)
            elif name == "settle":
                form = forms.settle(
                    self.main.case, self.main.item, self._answer if self.state.arguments else None
                )
            else:
                form = forms.form_for(name, self.main.case, self.main.item, sample.id if sample else None)
        except UsageError as error:
            self._say(str(error))
        else:
            await self.push_screen(FormScreen(form), partial(self._reviewed, name))

    def _reviewed(self, name: str, done: str | None) -> None:
        if not done:
            return
        self._warned = False
        self._present()
        if self.session.unsaved and name not in ("export", "plan"):
            self._say(
                f"Not saved: {self.session.trouble} The review is still here; S saves it elsewhere.", "error"
            )
        else:
            self._say(done, "ok")

    def action_help(self) -> None:
        from glyphaudit_tui.screens.help import Help

        self.push_screen(Help(folder_first=self.screen is self.start))

    def action_light(self) -> None:
        family = "glyph" if self.depth == "full" else "ansi"
        self.theme = f"{family}-{'light' if self.current_theme.dark else 'dark'}"

    async def action_quit(self) -> None:
        if self.session.unsaved and not self._warned:
            self._warned = True
            self._say("The review is not saved. S saves it elsewhere; q again quits and loses it.", "error")
        else:
            self.state.audit.cancel()
            self.exit()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for title, key, action in COMMANDS if screen is self.main else COMMANDS[-2:]:
            yield SystemCommand(title, f"key: {key}", partial(self.run_action, action, self.main))
        if self.depth == "full":
            yield SystemCommand("Change the theme", "t switches between light and dark", self.search_themes)
