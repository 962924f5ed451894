"""Plots in characters. Every mark has its own shape, so none depends on colour."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Estimate
from glyphaudit.model.words import interval, percent
from glyphaudit_tui.drawing.ink import Fitted, plain

if TYPE_CHECKING:
    from glyphaudit.evidence.records import UnitDifferences

_EIGHTHS = " ▁▂▃▄▅▆▇█"
Marks = Sequence[tuple[float, str]]
"""The values, other than zero, at which a plot gets a vertical line, each with its label."""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def over(cls, values: Iterable[float | None]) -> "Axis":
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        pad = 0 if high - low > 1e-12 else abs(low) / 10 or 0.1
        return cls(low - pad, high + pad)

    def column(self, value: float, width: int) -> int:
        return max(0, min(width - 1, round((value - self.low) / (self.high - self.low) * (width - 1))))

    def ends(self, width: int) -> Text:
        low, high = f"{self.low:.4g}", f"{self.high:.4g}"
        if self.high - self.low > abs(self.high) / 20 and abs(self.high) < 1000:
            low, high = f"{self.low:.3g}", f"{self.high:.3g}"
        return Text(low + high.rjust(width - len(low)) if len(low + high) < width else "")


class _Line:
    def __init__(self, width: int, fill: str = " ") -> None:
        self.cells = [(fill, "dim")] * width

    def put(self, column: int, text: str, style: str = "") -> None:
        self.cells[column : column + len(text)] = [(character, style) for character in text]

    def label(self, column: int, text: str, style: str) -> None:
        """Put a label under its column, centred if there is room. Skip it if it would touch another."""
        last = len(self.cells) - len(text)
        for wish in (column - len(text) // 2, column, column - len(text) + 1, column + 2):
            start = max(0, min(last, wish))
            if last >= 0 and all(c == " " for c, _ in self.cells[max(0, start - 1) : start + len(text) + 1]):
                self.put(start, text, style)
                return

    def text(self) -> Text:
        runs = groupby(self.cells, key=lambda cell: cell[1])
        return Text.assemble(*(("".join(c for c, _ in run), style) for style, run in runs), no_wrap=True)


def dumbbell(axis: Axis, baseline: float | None, candidate: float | None, width: int) -> Text:
    """One row of a paired dot plot: ○ is the baseline, ● the candidate and ◉ both."""
    line = _Line(width)
    a, b = (None if value is None else axis.column(value, width) for value in (baseline, candidate))
    if a is not None and b is not None:
        line.put(min(a, b), "─" * abs(a - b), "dim")
    if a is not None:
        line.put(a, "○", "magenta")
    if b is not None:
        line.put(b, "◉" if a == b else "●", "cyan")
    return line.text()


def span(
    axis: Axis,
    low: float | None,
    high: float | None,
    points: Iterable[float | None],
    width: int,
    style: str = "",
    point: str = "●",
    rules: dict[int, str] | None = None,
    caps: str = "╺╸",
) -> Text:
    """One row of a forest plot: points over an interval. `rules` holds each ruled column's style."""
    line = _Line(width)
    start, end = (0, -1) if low is None or high is None else (axis.column(v, width) for v in (low, high))
    if start <= end:
        line.put(start, caps[0] + "━" * (end - start - 1) + (caps[1] if end > start else ""), style)
    for column, look in (rules or {}).items():
        if not start <= column <= end or start < column < end:
            line.put(column, "┿" if start < column < end else "┊", look)
    for value in points:
        if value is not None:
            line.put(axis.column(value, width), point, style)
    return line.text()


def whisker(axis: Axis, estimate: Estimate, width: int, style: str = "", point: str = "●") -> Text:
    """A difference and its interval, against zero."""
    zero = {axis.column(0, width): "dim"}
    return span(axis, estimate.low, estimate.high, [estimate.estimate], width, style, point, zero)


def dumbbell_key(baseline: str, candidate: str) -> Text:
    return Text.assemble(("○ ", "magenta"), plain(baseline), ("  ● ", "cyan"), plain(candidate), "  ◉ both")


def _bars(
    axis: Axis, differences: "UnitDifferences", rules: dict[int, str], width: int, height: int
) -> list[Text]:
    # Few samples in many bins would draw a comb, which shows no shape.
    step = 3 if len(differences.names) < 60 else 2 if len(differences.names) < 400 else 1
    counts = [0] * width
    fine = differences.counts(axis.low, axis.high, width)
    for start in range(0, width, step):
        counts[start : start + step] = [sum(fine[start : start + step])] * min(step, width - start)
    top, lines = max(counts), []
    for level in reversed(range(height)):
        line = _Line(width)
        for column, n in enumerate(counts):
            eighths = max(1, round(n / top * height * 8)) if n else 0
            line.put(column, _EIGHTHS[max(0, min(8, eighths - level * 8))], "blue")
        for column, style in rules.items():
            if line.cells[column][0] == " ":
                line.put(column, "┊", style)
        if level == height - 1:
            peak, text = counts.index(top), f"{top:,}"
            label_start = peak + step + 1 if peak + step + len(text) < width else max(0, peak - len(text) - 1)
            line.label(label_start, text, "dim")
        lines.append(line.text())
    return lines


class Scale:
    """An axis wide enough for some intervals and their marks, and for zero if they are differences."""

    def __init__(
        self, estimates: Iterable[Estimate], marks: Marks, is_difference: bool, extremes: Sequence[float] = ()
    ) -> None:
        self._is_difference = is_difference
        named = [(value, f"{name} {value:g}") for value, name in marks if value]
        if is_difference or not named:
            named.insert(0, (0.0, "0"))
        ends = (value for one in estimates for value in (one.estimate, one.low, one.high))
        self.axis = Axis.over([*extremes, *ends, *(value for value, _ in named)])
        at_zero = "yellow" if any(value == 0 for value, _ in marks) else "dim"
        self._marks = [(value, name, "yellow" if value else at_zero) for value, name in named]

    def rules(self, width: int) -> dict[int, str]:
        return {self.axis.column(value, width): style for value, _, style in self._marks}

    def whiskers(self, estimate: Estimate, width: int) -> Text:
        ends, rules = (estimate.low, estimate.high), self.rules(width)
        return span(self.axis, *ends, [estimate.estimate], width, "bold", "●", rules, "┣┫")

    def base(self, width: int) -> Text:
        line = _Line(width, "─")
        for column, style in self.rules(width).items():
            line.put(column, "┴", style)
        return line.text()

    def labels(self, width: int) -> Text:
        line = _Line(width)
        for value, name, style in self._marks:
            line.label(self.axis.column(value, width), name, style)
        for end, column in ((self.axis.low, 0), (self.axis.high, width - 1)):
            if column not in self.rules(width):
                line.label(column, f"{end:+.3g}" if self._is_difference else f"{end:.3g}", "dim")
        return line.text()


def effect(
    estimate: Estimate,
    statistic: str,
    marks: Marks = (),
    differences: "UnitDifferences | None" = None,
    height: int = 4,
    is_difference: bool = True,
) -> RenderableType:
    """An interval against the marks, under a histogram of the samples' differences if given."""
    extremes = (
        [float(differences.difference.min()), float(differences.difference.max())] if differences else []
    )
    scale = Scale([estimate], marks, is_difference, extremes)

    def draw(width: int) -> RenderableType:
        width = max(width, 10)
        how = f"{percent(estimate.level)} {estimate.method}" if estimate.low is not None else "no interval"
        caption = Text.assemble(
            ("● ", "bold"), plain(f"{statistic} {interval(estimate, is_difference)}"), (f"  {how}", "dim")
        )
        bars = _bars(scale.axis, differences, scale.rules(width), width, height) if differences else []
        return Group(*bars, scale.whiskers(estimate, width), scale.base(width), scale.labels(width), caption)

    return Fitted(draw)
