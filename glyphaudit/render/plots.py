"""The geometry of the HTML page's plots. Positions are percentages, so that no text is stretched."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from glyphaudit.model import Claim, Comparison, Curve, Estimate, Report
from glyphaudit.model.words import interval, number
from glyphaudit.render import phrases, selection
from glyphaudit.stats.inputs import rescaled

_MOST_ROWS = 40
_MOST_TASKS = 100
_MOST_CURVES = 200
_BINS = 24


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    least_step: float = 0.0

    @classmethod
    def over(cls, values: Iterable[float | None]) -> "Axis":
        """An axis that spans these values and zero."""
        return cls.around([0.0, *values])

    @classmethod
    def around(cls, values: Iterable[float | None]) -> "Axis":
        # Clipped, so that the width of the axis is itself a finite number.
        held = [max(-1e300, min(1e300, v)) for v in values if v is not None and math.isfinite(v)]
        low, high = min(held), max(held)
        margin = (high - low) * 0.08 if high - low > 1e-12 * abs(high) else abs(high) or 1.0
        return cls(low - margin, high + margin)

    def at(self, value: float) -> float:
        return round(min(100.0, max(0.0, (value - self.low) / (self.high - self.low) * 100)), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        rough = max(self.least_step, (self.high - self.low) / 6)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        values = (n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1))
        return [(self.at(value), f"{value:.6g}") for value in values if 2 < self.at(value) < 98]


@dataclass(frozen=True)
class Whisker:
    label: str
    estimate: Estimate
    tone: str = ""
    claimed: tuple[float | None, float | None] | None = None
    is_difference: bool = True

    @property
    def text(self) -> str:
        return interval(self.estimate, self.is_difference)

    @property
    def method(self) -> str:
        return phrases.method(self.estimate)


@dataclass(frozen=True)
class Forest:
    title: str
    rows: Sequence[Whisker]
    axis: Axis
    left_out: int

    def band(self, row: Whisker) -> tuple[float, float]:
        """The start and the width of the claimed range."""
        low, high = row.claimed or (0.0, 0.0)
        start, end = 0.0 if low is None else self.axis.at(low), 100.0 if high is None else self.axis.at(high)
        return start, round(end - start, 2)


@dataclass(frozen=True)
class Dots:
    """One row of a strip plot. `dots` maps each dot's tooltip to its value; `span` is the line behind."""

    label: str
    dots: Mapping[str, float]
    text: str
    span: tuple[float, float] | None
    tone: str = ""


@dataclass(frozen=True)
class Strip:
    title: str
    rows: Sequence[Dots]
    axis: Axis
    left_out: int


@dataclass(frozen=True)
class Curves:
    """A plot of training curves, with a panel for each variant. All panels share their axes."""

    title: str
    panels: Mapping[str, Sequence[Curve]]
    steps: Axis
    values: Axis

    def points(self, curve: Curve) -> str:
        pairs = zip(curve.steps, curve.values, strict=True)
        return " ".join(f"{self.steps.at(x)},{self.height(y)}" for x, y in pairs if y is not None)

    def height(self, value: float) -> float:
        return round(100 - self.values.at(value), 2)


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    height: float
    tone: str
    about: str


@dataclass(frozen=True)
class Histogram:
    axis: Axis
    bars: Sequence[Bar]
    tallest: int


def _forest(title: str, rows: Sequence[Whisker], most: int = _MOST_ROWS) -> Forest:
    shown = rows[:most]
    ends = [(r.estimate.estimate, r.estimate.low, r.estimate.high, *(r.claimed or ())) for r in shown]
    axis = Axis.over if all(row.is_difference for row in shown) else Axis.around
    return Forest(title, shown, axis(value for row in ends for value in row), len(rows) - len(shown))


def of_claim(claim: Claim) -> Forest | None:
    # An interval on the claimed side is not drawn as good news while a condition is unmet.
    tones = {"for": "good" if claim.verdict != "unverified" else "", "against": "bad", "open": "open"}
    rows = [
        Whisker(
            phrases.within(t.comparison.part, t.comparison.difference),
            t.estimate,
            tones[t.support],
            t.bounds,
            claim.is_difference,
        )
        for t in claim.tests
    ]
    return _forest("", rows) if rows else None


def of_comparisons(report: Report) -> list[Forest]:
    """A plot for each metric, except where it would only repeat a claim's plot."""
    claimed = {test.estimate for claim in report.claims for test in claim.tests}
    by_metric: dict[str, list[Whisker]] = {}
    for c in selection.comparisons(report, list(report.comparisons)):
        if c.mean.estimate is not None:
            by_metric.setdefault(phrases.metric_name(c), []).append(Whisker(c.difference, c.mean))
    return [_forest(name, rows) for name, rows in by_metric.items() if {r.estimate for r in rows} - claimed]


def of_tasks(report: Report) -> list[Forest]:
    return [of_suite(report, whole, own) for whole, own in selection.by_task(report)]


def of_suite(report: Report, whole: Comparison, own: list[Comparison], most: int = _MOST_TASKS) -> Forest:
    """A forest plot of a suite's tasks on the aggregate's scale. "!" marks one that moved the other way."""
    spans = selection.spans(report)
    rows = [
        Whisker(
            c.part + (" !" if c.part in whole.opposite_tasks else ""),
            rescaled(c.mean, 1 / spans.get(c.part, 1)),
            "open" if c.part in whole.opposite_tasks else "",
        )
        for c in own
    ]
    title = f"{whole.difference} in {whole.metric}" + (", normalised" if own[0].part in spans else "")
    return _forest(title, rows, most)


def of_ranks(report: Report) -> list[Strip]:
    found = []
    for ranking in selection.rankings(report):
        shown = ranking[:_MOST_TASKS]
        rows = [
            Dots(
                score.variant + ("" if score.behind_leader else " *"),
                {f"rank {score.rank}": score.rank or 0},
                f"{number(score.mean)}, rank {phrases.ranks(score)}",
                (score.rank_low or 0, score.rank_high or 0),
                "" if score.behind_leader else "good",
            )
            for score in shown
        ]
        axis = Axis(0.5, max(score.rank_high or 0 for score in shown) + 0.5, least_step=1)
        found.append(Strip(phrases.metric_name(ranking[0]), rows, axis, len(ranking) - len(shown)))
    return found


def of_seeds(report: Report) -> list[Strip]:
    """A dot for each run, over its variant's interval."""
    runs = {
        (one.name, variant): {seed: v for seed, v in zip(one.seeds, values, strict=True) if v is not None}
        for one in report.seeds
        for variant, values in one.runs.items()
    }
    by_metric: dict[str, list[Dots]] = {}
    for score in report.scores:
        if not score.suite and (own := score.by_seed or runs.get((score.part, score.variant))):
            low, high = (score.interval.low, score.interval.high) if score.interval else (None, None)
            dots = {f"{seed}: {number(value)}": value for seed, value in own.items()}
            row = Dots(
                score.variant, dots, phrases.mean(score), None if low is None or high is None else (low, high)
            )
            by_metric.setdefault(phrases.metric_name(score), []).append(row)
    found = []
    for metric, rows in by_metric.items():
        shown = rows[:_MOST_ROWS]
        axis = Axis.around(value for row in shown for value in (*row.dots.values(), *(row.span or ())))
        found.append(Strip(metric, shown, axis, len(rows) - len(shown)))
    return found


def of_curves(report: Report) -> list[Curves]:
    found = []
    for experiment in report.seeds:
        panels: dict[str, list[Curve]] = {}
        for curve in experiment.curves[:_MOST_CURVES]:
            if sum(value is not None for value in curve.values) > 1:
                panels.setdefault(curve.variant, []).append(curve)
        if drawn := [curve for own in panels.values() for curve in own]:
            steps = Axis.around(step for curve in drawn for step in curve.steps)
            values = Axis.around(value for curve in drawn for value in curve.values)
            title = f"{experiment.name}: {experiment.metric} by {experiment.step_name}"
            found.append(Curves(title, panels, replace(steps, least_step=1), values))
    return found


def histogram(differences: NDArray[np.float64], higher_is_better: bool) -> Histogram:
    """A histogram of the differences. Ties get their own bar, so that no bar mixes gains with losses."""
    values = np.clip(differences[np.isfinite(differences)], -1e300, 1e300)
    axis = Axis.over([float(values.min(initial=0)), float(values.max(initial=0))])
    width = (axis.high - axis.low) / _BINS
    away = np.where(np.abs(values) < 1e-12, 0, np.sign(values) * np.ceil(np.abs(values) / width))
    places, counts = (found.tolist() for found in np.unique(away, return_counts=True))
    tallest, bars = max(counts, default=0), []
    for place, n in zip(places, counts, strict=True):
        low, high = sorted((place * width, (place - np.sign(place)) * width))
        about = f"{n:,} from {low:.3g} to {high:.3g}" if place else f"{n:,} with no difference"
        tone = "tie" if not place else "gain" if (place > 0) == higher_is_better else "loss"
        start, end = (low, high) if place else (-width / 4, width / 4)
        x = axis.at(start)
        bars.append(Bar(x, round(axis.at(end) - x, 2), max(1.5, round(n / tallest * 100, 2)), tone, about))
    return Histogram(axis, sorted(bars, key=lambda bar: bar.tone == "tie"), tallest)
