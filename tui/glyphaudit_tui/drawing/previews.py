"""A file's first rows, and a command."""

import re
import textwrap
from collections.abc import Collection
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model.words import visible
from glyphaudit_tui.drawing.ink import Fitted, cut, one_line, plain, squeeze

if TYPE_CHECKING:
    from glyphaudit.handoff.init.previews import Preview

_WIDEST = 26
_OPTION = re.compile(r"( --[a-z-]+) (?=[^-]\S{0,30}(?: |$))")


def first_rows(preview: "Preview", most: int, chosen: Collection[str] = ()) -> RenderableType:
    """The `chosen` columns are marked, and come second where they would be out of sight."""
    rows = [preview.header, *preview.rows[:most]]
    if not preview.header:
        return Group(*(one_line(plain(row[0])) for row in rows[1:]))
    columns = [[cut(plain(cell[:200]), _WIDEST) for cell in column] for column in zip(*rows, strict=True)]
    marked = [i for i, title in enumerate(preview.header) if title in chosen]
    for i, column in enumerate(columns):
        width = max(cell.cell_len for cell in column)
        column[0].stylize("bold reverse cyan" if i in marked else "bold")
        for cell in column:
            cell.align("left", width)
            cell.stylize("cyan" if i in marked else "")

    def draw(width: int) -> RenderableType:
        order = list(range(len(columns)))
        if marked and sum(column[0].cell_len + 2 for column in columns[: marked[-1] + 1]) > width:
            order = list(dict.fromkeys([0, *marked, *order]))
        return Group(*(one_line(Text("  ").join(columns[i][row] for i in order)) for row in range(len(rows))))

    return Fitted(draw)


def command(text: str, most: int, style: str = "") -> RenderableType:
    """On at most so many lines. Short of room it loses the words before its options, which are its files."""
    # An option stays on one line with its value. The null is in no text that is drawn.
    words = _OPTION.sub("\\1\0", visible(f"$ {text}")).split(" ")
    first_option = next((i for i, word in enumerate(words) if word.startswith("--")), len(words))

    def draw(width: int) -> RenderableType:
        room = max(3, width)
        front = [squeeze(Text(word), room - 2).plain for word in words[: min(first_option, room * most // 2)]]
        options = [squeeze(Text(word), room - 2).plain for word in words[first_option:]]
        for kept in range(len(front), -1, -1):
            shown = " ".join([*front[:kept], *(["…"] if kept < first_option else []), *options])
            lines = textwrap.wrap(shown, room, subsequent_indent="  ", break_on_hyphens=False)
            if len(lines) <= most or kept <= words.index("glyphaudit") + 2:
                break
        lines = [line.replace("\0", " ") for line in lines]
        if len(lines) > most:
            lines[most - 1 :] = [cut(Text(" ".join(lines[most - 1 :])), room).plain]
        return Text("\n".join(lines), style)

    return Fitted(draw)
