"""A list to choose from by typing: the commands, the themes, a column's roles.

Textual's own palette searches in the background, so a key that follows at once finds its list unfinished.
"""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from glyphaudit.model.words import visible
from glyphaudit_tui.drawing.ink import Fitted, one_line, plain

_IN_SIGHT = 12


class Palette(ModalScreen[int]):
    """A list that typing narrows. It returns the position of the chosen entry."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", f"move(-{_IN_SIGHT})"),
        Binding("pagedown", f"move({_IN_SIGHT})"),
    ]

    def __init__(self, title: str, entries: Sequence[tuple[str, str]]) -> None:
        """Each entry has its words, and the key that does the same."""
        super().__init__()
        self._title, self._entries = title, entries
        self._line, self._list = Input("", "type to narrow the list", compact=True), Static(id="choices")
        self._matches, self._cursor = list(range(len(entries))), 0

    def compose(self) -> ComposeResult:
        self._line.cursor_blink = False
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = Content(visible(self._title))
            dialog.border_subtitle = "↑↓ choose · enter confirm · esc cancel"
            yield self._line
            yield self._list

    def on_mount(self) -> None:
        self.set_focus(self._line)
        self.action_move(0)

    def on_input_changed(self) -> None:
        typed = self._line.value.casefold()
        labels = [label.casefold() for label, _ in self._entries]
        matches = [i for i, label in enumerate(labels) if all(word in label for word in typed.split())]
        self._matches = sorted(matches, key=lambda i: not labels[i].startswith(typed))
        self.action_move(-self._cursor)

    def action_move(self, step: int) -> None:
        self._cursor = max(0, min(len(self._matches) - 1, self._cursor + step))
        self._list.update(Fitted(self._draw))

    def _draw(self, _: int) -> RenderableType:
        first = max(0, min(self._cursor - _IN_SIGHT // 2, len(self._matches) - _IN_SIGHT))
        margin = max(len(key) for _, key in self._entries)
        lines = []
        for position, entry in list(enumerate(self._matches))[first : first + _IN_SIGHT]:
            (label, key), here = self._entries[entry], position == self._cursor
            mark = f"{'▌' if here else ' '} {key:<{margin}} "
            lines.append(one_line((mark, "bold cyan"), plain(label, "bold" if here else "")))
        if len(self._matches) > _IN_SIGHT:
            lines.append(Text(f"  {self._cursor + 1} of {len(self._matches)}", "dim"))
        return Group(*lines) if lines else Text("Nothing matches.", "dim")

    def on_input_submitted(self) -> None:
        if self._matches:
            self.dismiss(self._matches[self._cursor])
