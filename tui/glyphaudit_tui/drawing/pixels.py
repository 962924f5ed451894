"""Panels as half-block pixels: a character is one pixel wide and two high."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

from rich.style import Style
from rich.text import Text

from glyphaudit.evidence.panels import BACKGROUND, FALSE_POSITIVE, HIT, IGNORED, MISS, Box, Panel
from glyphaudit_tui.look import Depth

BOX, STATED, TRUE_BOX, GREY = 5, 6, 7, 16
"""Further pixel values. GREY + n is grey level n."""
_NAMES = {
    HIT: "hit",
    FALSE_POSITIVE: "false positive",
    MISS: "miss",
    IGNORED: "ignored",
    BOX: "box",
    STATED: "stated box",
}
# Orange and blue stay apart for colour-blind readers.
_FULL = ("#000000", "#e8ecf1", "#f0a020", "#3d9be9", "#59616e", "#2f7d5b", "#e0559f", "#56c97a")
_SIXTEEN = ("black", "bright_white", "yellow", "bright_blue", "bright_black", "green", "magenta", "green")
_GREYS = ("black", "bright_black", "white", "bright_white")
_SIGNS = {FALSE_POSITIVE: "+", MISS: "o", STATED: "x", BOX: "·", IGNORED: "/"}


def _outline(grid: list[list[int]], box: Box | None, value: int) -> None:
    """Draw a box's outline just outside it, and only over background, so that it hides none of a mask."""
    if box is None:
        return
    left, right = sorted((box[0] - 1, box[2]))
    top, bottom = sorted((box[1] - 1, box[3]))
    for y in range(max(0, top), min(len(grid), bottom + 1)):
        across = range(max(0, left), min(len(grid[y]), right + 1))
        for x in across if y in (top, bottom) else (x for x in (left, right) if x in across):
            if grid[y][x] in (BACKGROUND, BOX) or grid[y][x] >= GREY:
                grid[y][x] = value


def values(panel: Panel, depth: Depth) -> list[list[int]]:
    """The panel's pixel values, padded to an even number of rows."""
    grid: list[list[int]] = panel.pixels.tolist()
    if panel.kind == "input":
        grid = [[GREY + level for level in row] for row in grid]
    if panel.under is not None and depth == "full":
        grid = [
            [value or GREY + level * 2 // 5 for value, level in zip(row, levels, strict=True)]
            for row, levels in zip(grid, panel.under.tolist(), strict=True)
        ]
    _outline(grid, panel.box, BOX)
    _outline(grid, panel.stated, STATED)
    return [*grid, [BACKGROUND] * len(grid[0])] if len(grid) % 2 else grid


def _colour(value: int, depth: Depth) -> str:
    if value < GREY:
        return (_FULL if depth == "full" else _SIXTEEN)[value]
    return "#" + f"{value - GREY:02x}" * 3 if depth == "full" else _GREYS[(value - GREY) // 64]


@cache
def cell(upper: int, lower: int, depth: Depth) -> tuple[str, Style]:
    if depth != "none":
        # A full cell is drawn as background, which no font leaves seams in.
        return " " if upper == lower else "▀", Style(
            color=_colour(upper, depth), bgcolor=_colour(lower, depth)
        )
    if upper >= GREY:
        return " ░▒▓█"[(upper + max(lower, GREY) - 2 * GREY) * 5 // 512], Style()
    solid = " ▄▀█"[2 * (upper == HIT) + (lower == HIT)].strip()
    signs = [sign for value, sign in _SIGNS.items() if value in (upper, lower)]
    wrong = {upper, lower} & {FALSE_POSITIVE, MISS}
    return signs[0] if wrong else solid or next(iter(signs), " "), Style()


def lines(panel: Panel, depth: Depth) -> list[Text]:
    grid = values(panel, depth)
    drawn = []
    for uppers, lowers in zip(grid[::2], grid[1::2], strict=True):
        line = Text(no_wrap=True)
        for (upper, lower), run in groupby(zip(uppers, lowers, strict=True)):
            character, style = cell(upper, lower, depth)
            line.append(character * len(list(run)), style)
        drawn.append(line)
    return drawn


def legend(panels: Sequence[Panel], depth: Depth) -> Text:
    shown = [HIT, FALSE_POSITIVE, MISS, BOX]
    if any(panel.stated for panel in panels):
        shown.append(STATED)
    if any(p.kind == "truth" and (p.pixels == IGNORED).any() for p in panels):
        shown.append(IGNORED)
    key = Text()
    for value in shown:
        character, style = cell(value, value, depth)
        key.append(character * 2, style).append(f" {_NAMES[value]}  ", "dim")
    return key
