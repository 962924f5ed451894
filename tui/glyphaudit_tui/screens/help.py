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

KEYS = {
    "Move": {
        "0 to 5": "the summary, the five panes",
        "← →": "views of a pane",
        "[ ]": "claims, variants or tasks",
        "n N": "next, previous finding",
        "enter": "open the row",
        "tab": "enlarge the details",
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
    "Change the audit": {
        "C": "type a claim",
        "m M": "roles of files, of columns",
        "A": "answer open questions",
        "o": "any other option",
        "z": "undo the last change",
        "P": "save the plan",
        "T": "trace the folder's reports",
    },
    "In a table": {
        ", .": "choose a column",
        "O": "sort by it; again reverses",
        "y Y": "copy the cell, the row",
        "F": "copy the finding",
        "/ f": "search; marked rows only",
        "< >": "pan a wide table",
    },
    "Anywhere": {"r": "audit again", "t": "light or dark", "ctrl+p": "commands and themes", "q": "quit"},
}
_WORDS = {
    "supported": "The whole interval lies on the claimed side.",
    "refuted": "The whole interval lies on the wrong side.",
    "inconclusive": "The data cannot decide, or a warning casts doubt on it.",
    "unverified": "A condition of the claim has failed, or lacks evidence.",
    "recomputed": "glyphaudit worked it out from the files.",
    "recorded": "A sealed file says so, and nothing contradicts it.",
    "attested": "A named reviewer vouched for it, until a file changes.",
    "blocked": "The check needs a file that cannot be used.",
    "skipped": "The check had nothing to examine.",
}


def _section(title: str) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=6)
    for key, words in KEYS[title].items():
        grid.add_row(Text(key, "bold cyan"), Text(words))
    section = Table.grid()
    section.add_row(Text(title, "bold"))
    section.add_row(grid)
    return section


def _keys() -> RenderableType:
    grid = Table.grid(padding=(1, 2, 0, 0))
    for titles in (("Move", "Change the audit"), ("In a table", "Review"), ("In a sample", "Anywhere")):
        grid.add_row(*map(_section, titles))
    return grid


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,enter", "dismiss")]

    def compose(self) -> ComposeResult:
        yield Frame()

    def on_mount(self) -> None:
        words = Table.grid(padding=(0, 2))
        for word, meaning in _WORDS.items():
            words.add_row(badge(word), Text(meaning))
        frame = self.query_one(Frame).add_class("dialog")
        frame.border_title, frame.border_subtitle = "Help", "↓ more keys, and the words · esc close"
        frame.show(_keys(), Text(), Text("Words", "bold"), words)
