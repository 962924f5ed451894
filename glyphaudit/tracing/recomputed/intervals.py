"""The intervals that a stated one may be, and those that it must not be."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from glyphaudit import stats
from glyphaudit.analysis.comparisons import planned_pairs, seed_family
from glyphaudit.analysis.estimands import Estimand, Weight
from glyphaudit.model import Estimate
from glyphaudit.model.methods import NORMAL, PERCENTILE_BOOTSTRAP
from glyphaudit.model.words import percent
from glyphaudit.stats.distributions import critical
from glyphaudit.tracing.labels.lexicon import Meaning
from glyphaudit.tracing.outcome import Cause
from glyphaudit.tracing.recomputed.quantities import Quantity
from glyphaudit.tracing.sources.values import Floats

_MONTE_CARLO_ERRORS = 3
_UNPAIRED = "an unpaired interval"


@dataclass(frozen=True)
class Span:
    name: Cause | str
    low: float
    high: float
    slack: float = 0.0
    ignores_groups: bool = False
    mistake: bool = False


def _span(estimate: Estimate, mistake: str = "", *, resampled: bool = False) -> Iterator[Span]:
    """An estimate's interval, if it has one. A `resampled` one gets slack for another random stream."""
    if estimate.low is not None and estimate.high is not None:
        name = mistake or f"{percent(estimate.level)} {estimate.method}"
        slack = (estimate.high - estimate.low) / 15 if resampled else 0
        yield Span(name, estimate.low, estimate.high, slack, mistake=bool(mistake))


def spans(quantity: Quantity, meaning: Meaning) -> Iterator[Span]:
    """The intervals that a stated one may be: ours, those of other usual methods, and then the mistakes."""
    task, plan = quantity.task, quantity.plan
    base = 1 - task.seeds.alpha if task.seeds else 0.95
    planned = {len(planned_pairs(task, plan)[0]), *(claim.family or 1 for claim in plan.claims)}
    families = sorted({seed_family(task)} if task.seeds else planned)
    corrected = [stats.bonferroni(base, family) for family in families if family > 1 and quantity.minus]
    claimed = [claim.level for claim in plan.claims if quantity.minus]
    levels = list(dict.fromkeys([base, *corrected, *claimed]))
    if meaning.level:
        # 98.3% is how 98.333…% is written.
        levels = [level for level in levels if abs(level - meaning.level) < 5e-4] or [meaning.level]
    for level in levels:
        for span in _recognised(quantity, meaning, level):
            yield span
            # A variant's own interval is often cut at the ends of its metric's range.
            if not quantity.minus and (bounds := quantity.definition.bounds):
                yield replace(span, low=max(span.low, bounds[0]), high=min(span.high, bounds[1]))
    yield from _mistaken(quantity, levels[0])


def _recognised(quantity: Quantity, meaning: Meaning, level: float) -> Iterator[Span]:
    target, series = quantity.target, quantity.series
    if quantity.statistic not in ("mean", "median"):
        return
    if quantity.minus:
        ours = target.estimate("median" if quantity.statistic == "median" else "mean", level)
        yield from _span(ours, resampled=bool(ours.seed))
    if quantity.statistic == "median":
        for estimate in _of_median(series, target, level) if series is not None else ():
            yield from _span(estimate)
        return
    if not quantity.minus:  # the interval that the audit prints, which may allow for an order in time
        yield from _span(target.estimate(level=level))
    if quantity.by_seed is not None:
        for over_seeds in stats.recognised_intervals(quantity.by_seed, level=level):
            yield from _span(over_seeds)
    if series is None:
        yield from _span(target.bootstrap(level=level), resampled=True)
    else:
        yield from _of_mean(series, quantity, meaning, level)


def _of_median(series: Floats, target: Estimand, level: float) -> Iterator[Estimate]:
    """Bootstrap intervals of a median under several random streams, since its ends jump between values."""
    groups = target.groups
    yield stats.paired_effect(series * 0, series, groups=groups, statistic="median", level=level)
    resample = partial(stats.stratified_bootstrap, series, groups=groups, statistic="median", level=level)
    for seed in range(20261020, 20261026):
        yield resample(strata=None if seed % 2 else target.strata, seed=seed)


def _of_mean(series: Floats, quantity: Quantity, meaning: Meaning, level: float) -> Iterator[Span]:
    groups, strata = quantity.target.groups, quantity.target.strata
    weight: Weight = "group" if quantity.per_group and groups is not None else "sample"
    options: dict[str, Any] = {"groups": groups, "level": level, "weight": weight}
    if not quantity.minus:
        yield from _span(stats.mean_interval(series, continuous=bool(quantity.task.seeds), **options))
    if strata is not None:
        yield from _span(stats.stratified_bootstrap(series, strata=strata, **options))
    found = stats.recognised_intervals(series, strata=strata, **options)
    if groups is not None:
        found += stats.recognised_intervals(series, level=level)
    for estimate in sorted(found, key=lambda one: groups is not None and one.unit == "sample"):
        resampled = estimate.method == PERCENTILE_BOOTSTRAP
        if meaning.method == "t" and resampled:
            continue
        slack = _MONTE_CARLO_ERRORS * (estimate.se or 0) if resampled else 0
        for span in _span(estimate, "z for t" if meaning.method == "t" and estimate.method == NORMAL else ""):
            yield replace(span, slack=slack, ignores_groups=groups is not None and estimate.unit == "sample")


def _mistaken(quantity: Quantity, level: float) -> Iterator[Span]:
    series, groups = quantity.series, quantity.target.groups
    if series is None:
        return
    ours = stats.mean_interval(stats.group_means(series, groups), level=level, continuous=True)
    if ours.low is not None and ours.high is not None and ours.estimate is not None:
        half = (ours.high - ours.estimate) * ((ours.n - 1) / ours.n) ** 0.5
        yield Span(Cause.DDOF_0, ours.estimate - half, ours.estimate + half, mistake=True)
        yield Span("a flipped sign", -ours.high, -ours.low, mistake=True)
        if quantity.statistic == "median":
            yield Span("the mean for the median", ours.low, ours.high, mistake=True)
    for by in (groups, None) if quantity.minus else ():
        sides = [stats.group_means(side, by) for side in quantity.target.scores]
        unpaired = stats.unpaired_interval(sides[0], sides[1], level=level)
        yield from _span(unpaired, _UNPAIRED)
        if unpaired.se and unpaired.estimate is not None:
            for df in (None, 2 * len(sides[0]) - 2):
                half = critical(level, df) * unpaired.se
                yield Span(_UNPAIRED, unpaired.estimate - half, unpaired.estimate + half, mistake=True)
