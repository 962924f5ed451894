"""Draw a command line, shortened to fit."""

import re
import textwrap

from rich.console import RenderableType
from rich.text import Text

from glyphaudit.model.words import visible
from glyphaudit_tui.drawing.ink import Fitted, cut, squeeze

_OPTION = re.compile(r"( --[a-z-]+) (?=[^-]\S{0,30}(?: |$))")


def command(text: str, most: int, style: str = "") -> RenderableType:
    """The command on at most `most` lines. If it is too long, its paths are left out before its options."""
    # An option stays on one line with its value. A null joins them, since no drawn text holds one.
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
