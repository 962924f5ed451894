"""The bar in which a claim is typed. It completes the grammar's words and the files' own names."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from glyphaudit.model import UsageError
from glyphaudit.model.sentence import forms
from glyphaudit_tui.completion import completions
from glyphaudit_tui.drawing.ink import Fitted, one_line, plain, squeeze
from glyphaudit_tui.state import State


class ClaimBar(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("tab", "complete"),
        Binding("down", "choose(1)"),
        Binding("up,shift+tab", "choose(-1)"),
    ]

    def __init__(self, title: str, state: State, test: Callable[[list[str]], None]) -> None:
        """`test` starts the audit of these claims, or refuses them with a UsageError."""
        super().__init__()
        self._title, self._state, self._test = title, state, test
        self._line = Input("; ".join(state.claims), "B beats A in METRIC", compact=True)
        self._forms = Static()
        self._offers = Static()
        self.offered: list[str] = []
        self._start = self._chosen = 0

    def compose(self) -> ComposeResult:
        self._line.cursor_blink = False
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = self._title
            dialog.border_subtitle = "tab complete · ↑↓ choose · enter test · esc cancel"
            yield self._forms
            yield self._line
            yield self._offers

    def on_mount(self) -> None:
        self.set_focus(self._line)
        self.show_names()

    def show_names(self) -> None:
        """Show the claim forms with the files' names. It is called again if an audit ends meanwhile."""
        variants, metrics = self._state.reading.variants, self._state.reading.metrics
        # Where the audit has scored none of several metrics, an example would pass for advice.
        result = self._state.audit.result
        scored = [score.metric for score in result.report.scores] if result else []
        example = [name for name in scored[:1] if name in metrics] or metrics[: len(metrics) == 1]
        lines = [one_line(plain(form, "dim")) for form in forms(variants[:2], example)]
        names = [one_line("Metrics: ", plain(", ".join(metrics[:40])))] if metrics else []
        self._forms.update(Group(*lines, *names, Text()))
        self.on_input_changed()

    def on_input_changed(self) -> None:
        text, reading = self._line.value, self._state.reading
        last = text.rpartition(";")[2].lstrip()
        start, self.offered = completions(last, reading.variants, reading.metrics)
        self._start, self._chosen = len(text) - len(last) + start, 0
        self._offers.update(Fitted(self._draw))

    def _draw(self, width: int) -> RenderableType:
        names = [
            squeeze(plain(f" {name} ", "bold reverse cyan" if i == self._chosen else "cyan"), width - 10)
            for i, name in enumerate(self.offered)
        ]
        position = Text(f"{self._chosen + 1}/{len(names)} " if len(names) > 1 else " ", "dim")
        first = 0
        room = width - position.cell_len
        while first < self._chosen and sum(name.cell_len for name in names[first : self._chosen + 1]) >= room:
            first += 1
        return one_line(position, *names[first : first + 40])

    def action_choose(self, step: int) -> None:
        self._chosen = (self._chosen + step) % max(1, len(self.offered))
        self._offers.update(Fitted(self._draw))

    def action_complete(self) -> None:
        if self.offered:
            self._line.value = f"{self._line.value[: self._start]}{self.offered[self._chosen]} "
            self._line.cursor_position = len(self._line.value)

    def on_input_submitted(self) -> None:
        try:
            self._test([claim.strip() for claim in self._line.value.split(";") if claim.strip()])
        except UsageError as error:
            self._offers.update(Group(plain(f"✗ {error}", "bold red")))
        else:
            self.dismiss()
