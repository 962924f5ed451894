"""Training curves in Braille dots."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from glyphaudit.model import Curve
from glyphaudit.model.words import number
from glyphaudit_tui.drawing.ink import plain
from glyphaudit_tui.drawing.plots import Axis

_BLANK = 0x2800
_DOTS = ((0x40, 0x80), (0x04, 0x20), (0x02, 0x10), (0x01, 0x08))
"""A Braille character's bits, from the bottom row up."""


@dataclass(frozen=True)
class Chart:
    """One run among the others, on axes that all share. ● marks the step whose score is taken."""

    curve: Curve
    others: Sequence[Curve]
    steps: Axis
    values: Axis
    step_name: str

    def _dots(self, curve: Curve, width: int, height: int) -> set[tuple[int, int]]:
        """The curve's dots as (x, y), from the bottom left. A step with no value leaves a gap."""
        points = [
            None if value is None else (self.steps.column(step, width), self.values.column(value, height))
            for step, value in zip(curve.steps, curve.values, strict=True)
        ]
        dots = set(filter(None, points))
        for a, b in pairwise(points):
            if a and b:
                n = max(abs(b[0] - a[0]), abs(b[1] - a[1]))
                dots |= {
                    (a[0] + round((b[0] - a[0]) * i / n), a[1] + round((b[1] - a[1]) * i / n))
                    for i in range(n)
                }
        return dots

    def lines(self, width: int, height: int) -> list[Text]:
        cells: dict[tuple[int, int], tuple[str, str]] = {}
        for curves, style in ((self.others, "dim"), ([self.curve], "bold cyan")):
            bits: dict[tuple[int, int], int] = {}
            for x, y in set().union(*(self._dots(one, width * 2, height * 4) for one in curves)):
                bits[x // 2, y // 4] = bits.get((x // 2, y // 4), _BLANK) | _DOTS[y % 4][x % 2]
            cells |= {place: (chr(code), style) for place, code in bits.items()}
        if self.curve.picked_step is not None and self.curve.picked is not None:
            x = self.steps.column(self.curve.picked_step, width * 2)
            cells[x // 2, self.values.column(self.curve.picked, height * 4) // 4] = ("●", "bold yellow")
        rows = [[cells.get((x, y), " ") for x in range(width)] for y in reversed(range(height))]
        return [Text.assemble(*row, no_wrap=True) for row in rows]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        height = max(4, console.height // 2 - 7)
        labels = {0: number(self.values.high), height - 1: number(self.values.low)}
        margin = max(map(len, labels.values()))
        width = max(10, options.max_width - margin - 1)
        for y, line in enumerate(self.lines(width, height)):
            yield Text.assemble(
                (labels.get(y, "").rjust(margin) + ("┤" if y in labels else "│"), "dim"), line
            )
        first, last = f"{self.step_name} {self.steps.low:.10g}", f"{self.steps.high:.10g}"
        yield plain(" " * (margin + 1) + first + last.rjust(width - len(first)), "dim")
