"""The line on which a search is typed."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from glyphaudit_tui.widgets.table import TableView


class Search(Input):
    """Narrows the table with every key. Enter keeps the result, and escape drops it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "drop"), Binding("down,up", "submit")]

    def __init__(self, table: TableView) -> None:
        super().__init__(
            table.needle, "Search this table: enter keeps the result, esc drops it", compact=True
        )
        self.cursor_blink = False
        self._table = table

    def on_input_changed(self) -> None:
        if self.value != self._table.needle:
            self._table.narrow(self.value, self._table.only_marked)

    def on_input_submitted(self) -> None:
        self._table.focus()

    def action_drop(self) -> None:
        self._table.narrow("", self._table.only_marked)
        self._table.focus()

    def on_blur(self) -> None:
        self.remove()
