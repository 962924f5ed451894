"""The screen that shows every dialog."""

from typing import ClassVar

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from glyphaudit.model import UsageError
from glyphaudit_tui.dialog import Form
from glyphaudit_tui.drawing.ink import cut, one_line, plain

_IN_SIGHT = 6
_LONGEST = 300


class FormScreen(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("up", "choose(-1)"),
        Binding("down", "choose(1)"),
        Binding("enter", "submit"),
        Binding("tab,shift+tab", "edit(False)"),
        Binding("ctrl+n", "edit(True)"),
    ]

    def __init__(self, form: Form) -> None:
        super().__init__()
        self.form, self.chosen = form, form.chosen
        self.refusal = ""

    def compose(self) -> ComposeResult:
        form = self.form
        self._choices, self._refusal = Static(id="choices"), Static(id="refusal")
        self._inputs = [
            Input(one.value, one.hint, compact=True, select_on_focus=one.is_name) for one in form.fields
        ]
        self._about = Static(Group(cut(plain(form.about), _LONGEST)))
        self._shown = Static(form.shown(self.chosen) if form.shown else "", id="shown")
        with Vertical(classes="dialog tight" if form.shown else "dialog") as dialog:
            dialog.border_title = form.title
            keys = [
                "↑↓ choose" if len(form.choices) > 1 else "",
                "ctrl+n your name" if any(one.is_name for one in form.fields) else "",
            ]
            dialog.border_subtitle = " · ".join(filter(None, [*keys, "enter confirm", "esc cancel"]))
            yield self._about
            if form.choices:
                yield self._choices
            if form.shown:
                yield self._shown
            self._shown.styles.margin = (1, 0, int(bool(form.fields)), 0)
            for field, line in zip(form.fields, self._inputs, strict=True):
                line.cursor_blink = False
                yield Horizontal(Static(field.label, classes="label"), line, classes="field")
            yield self._refusal

    def on_mount(self) -> None:
        self._refusal.display = False
        self.action_choose(0)
        self.set_focus(next(iter(self._inputs), None))

    def action_edit(self, name: bool) -> None:
        for field, line in zip(self.form.fields, self._inputs, strict=True):
            if field.is_name == name:
                line.focus()

    def action_choose(self, step: int) -> None:
        choices = self.form.choices
        if not choices:
            return
        before, self.chosen = choices[self.chosen], (self.chosen + step) % len(choices)
        choice = choices[self.chosen]
        if choice.fills is not None and self._inputs[0].value in ("", before.fills):
            self._inputs[0].value = choice.fills
            self._inputs[0].cursor_position = len(choice.fills)
        if self.form.shown:
            self._shown.update(self.form.shown(self.chosen))
        first = max(0, min(self.chosen - _IN_SIGHT // 2, len(choices) - _IN_SIGHT))
        lines = [
            one_line(("● ", "cyan"), plain(one.label, "bold"))
            if i == self.chosen
            else one_line("○ ", plain(one.label))
            for i, one in enumerate(choices)
        ][first : first + _IN_SIGHT]
        if len(choices) > _IN_SIGHT:
            lines.append(Text(f"  {self.chosen + 1} of {len(choices)}", "dim"))
        self._choices.update(
            Group(*lines, *([Text(), cut(plain(choice.about, "dim"), _LONGEST)] if choice.about else []))
        )

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        if not self.is_current:
            return
        try:
            done = self.form.submit(self.chosen, [line.value.strip() for line in self._inputs])
        except UsageError as error:
            self.refusal, self._refusal.display = str(error), True
            self._about.display = not self.form.shown  # a full dialog needs the room
            self._refusal.update(Group(plain(f"✗ {error}", "bold red")))
        else:
            self.dismiss(done)
