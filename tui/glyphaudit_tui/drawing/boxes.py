"""A detector's boxes in line characters, over the image if there is one. Each outcome has its own line."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from glyphaudit.evidence.panels import BACKGROUND, FALSE_POSITIVE, HIT, IGNORED, MISS, Panel
from glyphaudit.model.words import visible
from glyphaudit_tui.drawing import pixels
from glyphaudit_tui.look import Depth

_LOOKS = {
    "crowd": ("······", IGNORED),
    "object": ("─│╭╮╰╯", pixels.TRUE_BOX),
    "hit": ("━┃┏┓┗┛", HIT),
    "miss": ("╌╎oooo", MISS),
    "false positive": ("═║╔╗╚╝", FALSE_POSITIVE),
}
"""Each outcome's line characters and colour. They are drawn in this order, so that errors lie on top."""


def _outlines(panel: Panel) -> dict[tuple[int, int], tuple[str, int]]:
    """The character and its colour, by line and column."""
    height, width = panel.pixels.shape
    cells: dict[tuple[int, int], tuple[str, int]] = {}
    for one in sorted(panel.boxes, key=lambda one: list(_LOOKS).index(one.status)):
        characters, colour = _LOOKS[one.status]
        across, down, *corners = list(characters)
        left, right = (int(max(0, min(width - 1, x))) for x in one.box[::2])
        top, bottom = (int(max(0, min(height - 1, y))) // 2 for y in one.box[1::2])
        drawn = {(y, x): down for y in range(top, bottom + 1) for x in (left, right)}
        drawn |= {(y, x): across for y in (top, bottom) for x in range(left, right + 1)}
        if top < bottom and left < right:
            drawn |= dict(
                zip([(top, left), (top, right), (bottom, left), (bottom, right)], corners, strict=True)
            )
        label = visible(one.label)
        named = one.status != "object" or panel.kind == "truth"
        if named and len(label) == cell_len(label) < right - left - 1:
            drawn |= {(top, x): character for x, character in enumerate(label, left + 1)}
        cells |= {place: (character, colour) for place, character in drawn.items()}
    return cells


def lines(panel: Panel, depth: Depth) -> list[Text]:
    grid, cells, drawn = pixels.values(panel, depth), _outlines(panel), []
    for y, (uppers, lowers) in enumerate(zip(grid[::2], grid[1::2], strict=True)):
        line = Text(no_wrap=True)
        for x, (upper, lower) in enumerate(zip(uppers, lowers, strict=True)):
            character, style = pixels.cell(upper, lower, depth)
            if (y, x) in cells:
                character, colour = cells[y, x]
                style = pixels.cell(colour, lower, depth)[1]
            line.append(character, style)
        drawn.append(line)
    return drawn


def legend(panels: Sequence[Panel], depth: Depth) -> Text:
    key, shown = Text(), {"hit", "miss", "false positive", *(one.status for p in panels for one in p.boxes)}
    for status, (characters, colour) in _LOOKS.items():
        if status in shown:
            key.append(characters[2] + characters[0], pixels.cell(colour, BACKGROUND, depth)[1])
            key.append(f" {'truth' if status == 'object' else status}  ", "dim")
    return key
