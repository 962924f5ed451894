"""Every key, and what the words and signs mean."""

from typing import ClassVar

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from glyphaudit_tui.drawing.ink import badge
from glyphaudit_tui.widgets.boxes import Frame

_KEYS = {
    "Move": {
        "0 to 5": "the summary, the five panes",
        "← →": "views of a pane",
        "[ ]": "claims, variants or tasks",
        "n N": "next, previous finding",
        "enter": "open the row",
        "/ f": "search; marked rows only",
        "< >": "pan a wide table",
        "tab": "to a box that scrolls",
        "esc": "clear; go back",
    },
    "Review": {
        "a": "attest a missing condition",
        "w": "waive a warning",
        "s": "settle a doubt",
        "c": "leave a note",
        "d": "accept or reject",
        "u": "withdraw an entry",
        "e": "export a report or rejection",
        "S": "save the review elsewhere",
    },
    "In a sample": {
        "← →": "previous, next sample",
        "n N": "next, previous row",
        "i": "pictures that did not fit",
        "z": "zoom to the masks",
        "[ ]": "slices of a volume",
    },
    "In a plain folder": {
        "b v": "mark the baseline, a variant",
        "t r": "the truth, the report",
        "m s": "metadata, runs over seeds",
        "x X": "unmark this row, all rows",
        "c o": "the claim; more options",
        "enter": "audit what is marked",
        "T": "trace the folder's reports",
    },
    "After its audit": {"m": "back to the marks", "P": "save the plan"},
    "Anywhere": {"r": "audit again", "t": "light or dark", "ctrl+p": "commands and themes", "q": "quit"},
}
_WORDS = {
    "supported": "The whole interval lies on the claimed side.",
    "refuted": "The whole interval lies on the wrong side.",
    "inconclusive": "The interval spans the threshold, or there is none.",
    "unverified": "A condition has failed, or nothing shows it.",
    "recomputed": "glyphaudit worked it out from the files.",
    "recorded": "A hashed file says so, and nothing contradicts it.",
    "attested": "A named reviewer vouched for it, for exactly these bytes.",
    "blocked": "The check needs a file that cannot be used.",
    "skipped": "The check had nothing to examine.",
}


def _section(title: str) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=6)
    for key, words in _KEYS[title].items():
        grid.add_row(Text(key, "bold cyan"), Text(words))
    section = Table.grid()
    section.add_row(Text(title, "bold"))
    section.add_row(grid)
    return section


def _keys(folder_first: bool) -> RenderableType:
    grid = Table.grid(padding=(1, 2, 0, 0))
    rows = [("Move", "Review"), ("In a sample", "Anywhere")]
    rows.insert(0 if folder_first else len(rows), ("In a plain folder", "After its audit"))
    for titles in rows:
        grid.add_row(*map(_section, titles))
    return grid


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,enter", "dismiss")]

    def __init__(self, folder_first: bool) -> None:
        super().__init__()
        self._folder_first = folder_first

    def compose(self) -> ComposeResult:
        yield Frame()

    def on_mount(self) -> None:
        words = Table.grid(padding=(0, 2))
        for word, meaning in _WORDS.items():
            words.add_row(badge(word), Text(meaning))
        frame = self.query_one(Frame).add_class("dialog")
        frame.border_title, frame.border_subtitle = "Help", "↓ what the words mean · esc close"
        frame.show(_keys(self._folder_first), Text(), Text("Words", "bold"), words)
