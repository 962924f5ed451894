"""The application: it starts the audit, keeps the review, and hands both to the screens."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen

from glyphaudit.handoff.review_file import Edit
from glyphaudit.model import Request, UsageError
from glyphaudit.model.command_line import answered
from glyphaudit_tui import command_line, look
from glyphaudit_tui.key_queue import KeyQueue
from glyphaudit_tui.pages import Action, Case, Menu, Offer, Place
from glyphaudit_tui.review_session import ReviewSession
from glyphaudit_tui.screens.main import Main
from glyphaudit_tui.state import Parser, State
from glyphaudit_tui.threads import AuditRun, Earlier
from glyphaudit_tui.widgets.bars import Banner, KeyBar
from glyphaudit_tui.widgets.table import TableView

_POLL_SECONDS = 0.1


class Workbench(App[None]):
    TITLE = "glyphaudit"
    CSS_PATH = "workbench.tcss"
    ENABLE_COMMAND_PALETTE = False  # screens/palette.py takes its place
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
        earlier: tuple[Request, Path | None] | None = None,
    ) -> None:
        """Takes the arguments of `launch`. If `subject` is a folder, it must be the working folder."""
        self.depth = look.colour_depth()
        super().__init__(ansi_color=True if self.depth != "full" else None)
        if isinstance(subject, Path):
            assert parse is not None
            arguments = command_line.WHOLE_FOLDER
            request, folder = parse(arguments), subject
        else:
            request, folder = subject, None
        self.state = State(
            AuditRun(request, earlier=earlier and Earlier(*earlier)),
            ReviewSession(request.path, review),
            self.depth,
            arguments,
            folder,
        )
        self._review, self._parse = review, parse
        self._first_entry: Edit | None = None
        """A review entry to add as soon as the running audit has finished."""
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

        loading = isinstance(self.screen, SampleScreen) and self.screen.loader.busy
        return (
            not self.state.audit.finished
            or self._keys.busy
            or loading
            or self.main.body.preview.busy
            or self.main.body.table.busy
        )

    def get_default_screen(self) -> Screen[None]:
        self.main = Main(self.state, self.audit)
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
        # The engine's imports would compete with the first screen for the interpreter.
        self.call_after_refresh(self._start)

    def on_unmount(self) -> None:
        self.state.audit.cancel()

    def _start(self) -> None:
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
            self.state.take_reading()
            if run.result:
                self.session.open(run.result.report)
                if self._first_entry:
                    self.session.change(self._first_entry)
                    self._first_entry = None
            self._present()

    def audit(self, arguments: Sequence[str], landing: Place | None = None) -> None:
        """Run another command, which has a review of its own. Raises UsageError if it cannot start."""
        before = self.state.arguments
        self._switch(arguments, landing or Place("summary"))
        if list(before) != list(arguments):
            self.state.earlier_arguments.append(before)

    def _switch(self, arguments: Sequence[str], landing: Place) -> None:
        assert self._parse is not None
        request, before = self._parse(arguments), self.session
        if request != self.state.audit.request:
            if before.unsaved:
                raise UsageError("The review is not saved, and would be lost. Press S to save it elsewhere.")
            self.state.session = ReviewSession(request.path, self._review)
            self.session.reviewer = before.reviewer
        self.state.arguments, self._first_entry = arguments, None
        self._restart(AuditRun(request, self.state.audit.parsed, self.state.audit.earlier), landing)

    def _adopt(self, options: Mapping[str, str | bool], first_entry: Edit) -> None:
        self.audit(answered(self.state.arguments, options))
        self._first_entry = first_entry

    def action_undo(self) -> None:
        earlier = self.state.earlier_arguments
        try:
            if not earlier:
                raise UsageError("The command has not been changed, so there is nothing to undo.")
            self._switch(earlier[-1], self.main.here)
            earlier.pop()
        except UsageError as error:
            self._say(str(error))

    def action_claim(self) -> None:
        from glyphaudit_tui.screens.claim_bar import ClaimBar

        state = self.state
        if not state.arguments or not (state.folder or state.is_editable or state.is_package):
            self._say("A trace checks a report's numbers, and tests no claim.")
            return
        words = state.arguments if state.is_editable or state.is_package else command_line.WHOLE_FOLDER

        def test(claims: list[str]) -> None:
            self.audit(command_line.with_values(words, "claim", claims))

        title = "Your own claim, beside the sender's" if state.is_package else "The claim"
        self.push_screen(ClaimBar(title, state, test))

    def action_options(self) -> None:
        from glyphaudit_tui import command_forms
        from glyphaudit_tui.screens.form import FormScreen

        if self.state.arguments:
            self.push_screen(FormScreen(command_forms.options(self.state, self.audit)))

    def _present(self) -> None:
        from glyphaudit_tui.screens.claim_bar import ClaimBar

        run, report = self.state.audit, self.session.report
        self.main.present(
            Case(report, run.result.evidence, self.session, run.reasons, run.changes)
            if run.result and report
            else None
        )
        for banner in self.screen.query(Banner):
            banner.show(self.state)
        if isinstance(self.screen, ClaimBar):
            self.screen.show_names()

    def _say(self, message: str, state: str = "") -> None:
        for keys in self.screen.query(KeyBar):
            keys.say(message, state)

    def _must_wait(self, event: events.Event) -> bool:
        """Whether the key is Enter while a search or a sort has not yet found the row that it would open."""
        table, enter = self.focused, isinstance(event, events.Key) and event.key == "enter"
        return (
            enter and isinstance(table, TableView) and (table.sorting or (table.searching and not table.rows))
        )

    async def on_event(self, event: events.Event) -> None:
        if self._keys.holds(event):
            return
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._say("")
        await super().on_event(event)

    def action_rerun(self) -> None:
        """Run the same audit again, reading the files afresh."""
        request, earlier = self.state.audit.request, self.state.audit.earlier
        self._restart(AuditRun(request, earlier=earlier and replace(earlier, audit=None)), self.main.here)

    def _restart(self, run: AuditRun, landing: Place) -> None:
        self.state.audit.cancel()
        self.state.audit = run
        self.main.wait_at(landing)
        self._start()

    async def action_review(self, name: str) -> None:
        if self.main.case is None:
            self._say("There is no finished audit to review.")
            return
        from glyphaudit_tui import command_forms, forms
        from glyphaudit_tui.screens.form import FormScreen
        from glyphaudit_tui.screens.sample import SampleScreen

        sample = self.screen.view if isinstance(self.screen, SampleScreen) else None
        cited = f"Sample {sample.id}: " if sample else self.main.body.cited
        try:
            if name == "plan":
                form = command_forms.save_plan(self.state, self.main.case)
            elif name == "settle":
                form = forms.settle(
                    self.main.case, self.main.item, self._adopt if self.state.is_editable else None
                )
            else:
                form = forms.form_for(name, self.main.case, self.main.item, cited)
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
            self._say(f"Not saved: {self.session.trouble} Press S to save the review elsewhere.", "error")
        else:
            self._say(done, "ok")

    def action_help(self) -> None:
        from glyphaudit_tui.screens.help import Help

        self.push_screen(Help())

    def action_light(self) -> None:
        family = "glyph" if self.depth == "full" else "ansi"
        self.theme = f"{family}-{'light' if self.current_theme.dark else 'dark'}"

    async def action_quit(self) -> None:
        if self.session.unsaved and not self._warned:
            self._warned = True
            self._say("The review is not saved. Press S to save it, or q again to lose it.", "error")
        else:
            self.state.audit.cancel()
            self.exit()

    def action_palette(self) -> None:
        from glyphaudit_tui.commands import COMMANDS

        offers = [Offer(title, Action(action), key) for title, key, action in COMMANDS]
        if self.depth == "full":
            themes = [Offer(name, Action(f"use_theme('{name}')")) for name in self.available_themes]
            offers.append(Offer("Change the theme", Menu("Themes", themes)))
        self.main.offer(Menu("Commands", offers))

    def action_use_theme(self, name: str) -> None:
        self.theme = name
