"""The intervals that a stated one may be, and those that it must not be."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from glyphaudit import stats
from glyphaudit.analysis.comparisons import planned_pairs, seed_family
from glyphaudit.analysis.estimands import Statistic, Weight
from glyphaudit.model import Estimate
from glyphaudit.model.methods import NORMAL, PERCENTILE_BOOTSTRAP
from glyphaudit.model.words import percent
from glyphaudit.stats.distributions import critical
from glyphaudit.tracing.outcome import Cause
from glyphaudit.tracing.recomputed.labels import Meaning
from glyphaudit.tracing.recomputed.quantities import Quantity

_MONTE_CARLO_ERRORS = 3


@dataclass(frozen=True)
class Span:
    name: Cause | str
    low: float
    high: float
    slack: float = 0.0
    ignores_groups: bool = False
    mistake: bool = False


def _span(
    estimate: Estimate, slack: float = 0.0, ungrouped: bool = False, mistake: str = ""
) -> Iterator[Span]:
    if estimate.low is not None and estimate.high is not None:
        name = mistake or f"{percent(estimate.level)} {estimate.method}"
        yield Span(name, estimate.low, estimate.high, slack, ungrouped, bool(mistake))


def spans(quantity: Quantity, meaning: Meaning) -> Iterator[Span]:
    """Ours first, then the other recognised methods, then the mistakes."""
    task, plan = quantity.task, quantity.plan
    base = 1 - task.seeds.alpha if task.seeds else 0.95
    families = (
        {seed_family(task)}
        if task.seeds
        else {len(planned_pairs(task, plan)[0]), *(c.family or 1 for c in plan.claims)}
    )
    corrected = [
        stats.bonferroni(base, family) for family in sorted(families) if family > 1 and quantity.minus
    ]
    claimed = [claim.level for claim in plan.claims if quantity.minus]
    levels = list(dict.fromkeys([base, *corrected, *claimed]))
    if meaning.level:
        # 98.3% is how 98.333…% is written.
        levels = [level for level in levels if abs(level - meaning.level) < 5e-4] or [meaning.level]
    for level in levels:
        for span in _recognised(quantity, meaning, level):
            yield span
            # A variant's own interval is often cut at the ends of its metric's range.
            if not quantity.minus and (bounds := quantity.scores[0].metric.bounds):
                yield replace(span, low=max(span.low, bounds[0]), high=min(span.high, bounds[1]))
    yield from _mistaken(quantity, levels[0])


def _recognised(quantity: Quantity, meaning: Meaning, level: float) -> Iterator[Span]:
    task, series, groups = quantity.task, quantity.series, quantity.groups
    statistic: Statistic = "median" if quantity.statistic == "median" else "mean"
    weight: Weight = "group" if quantity.per_group and groups is not None else "sample"
    strata = quantity.target.strata
    if quantity.pair and quantity.statistic in ("mean", "median"):
        ours = quantity.pair.estimate(statistic, level)
        yield from _span(
            ours,
            (ours.high - ours.low) / 15
            if ours.seed and ours.high is not None and ours.low is not None
            else 0,
        )
    if quantity.by_seed is not None and quantity.statistic == "mean":
        yield from _span(quantity.target.estimate(level=level))
        for over_seeds in stats.recognised_intervals(quantity.by_seed, level=level):
            yield from _span(over_seeds)
    if series is None and quantity.statistic == "mean":
        yield from _span(quantity.target.estimate(level=level))
        resampled_value = quantity.target.bootstrap(level=level)
        if resampled_value.low is not None and resampled_value.high is not None:
            yield from _span(resampled_value, (resampled_value.high - resampled_value.low) / 15)
    if series is None or quantity.statistic not in ("mean", "median"):
        return
    if statistic == "median":
        yield from _span(
            stats.paired_effect(series * 0, series, groups=groups, statistic="median", level=level)
        )
        for seed in range(20261020, 20261026):
            yield from _span(
                stats.stratified_bootstrap(
                    series,
                    groups=groups,
                    strata=strata if seed % 2 == 0 else None,
                    statistic="median",
                    level=level,
                    seed=seed,
                )
            )
        return
    if not quantity.pair:
        yield from _span(
            stats.mean_interval(
                series, groups=groups, level=level, weight=weight, continuous=bool(task.seeds)
            )
        )
    if strata is not None:
        yield from _span(
            stats.stratified_bootstrap(series, groups=groups, strata=strata, weight=weight, level=level)
        )
    found = stats.recognised_intervals(series, groups=groups, strata=strata, level=level, weight=weight)
    if groups is not None:
        found += stats.recognised_intervals(series, level=level)
    for estimate in sorted(found, key=lambda one: groups is not None and one.unit == "sample"):
        resampled = estimate.method == PERCENTILE_BOOTSTRAP
        if meaning.method == "t" and resampled:
            continue
        yield from _span(
            estimate,
            _MONTE_CARLO_ERRORS * (estimate.se or 0) if resampled else 0,
            groups is not None and estimate.unit == "sample",
            "z for t" if meaning.method == "t" and estimate.method == NORMAL else "",
        )


def _mistaken(quantity: Quantity, level: float) -> Iterator[Span]:
    series, groups = quantity.series, quantity.groups
    if series is None:
        return
    ours = stats.mean_interval(stats.unit_means(series, groups), level=level, continuous=True)
    if ours.low is not None and ours.high is not None and ours.estimate is not None:
        half = (ours.high - ours.estimate) * ((ours.n - 1) / ours.n) ** 0.5
        yield Span(Cause.DDOF_0, ours.estimate - half, ours.estimate + half, mistake=True)
        yield Span("a flipped sign", -ours.high, -ours.low, mistake=True)
        if quantity.statistic == "median":
            yield Span("the mean for the median", ours.low, ours.high, mistake=True)
    if quantity.pair:
        for by in (groups, None):
            sides = [stats.unit_means(side, by) for side in quantity.pair.scores]
            unpaired = stats.unpaired_interval(sides[0], sides[1], level=level)
            yield from _span(unpaired, mistake="an unpaired interval")
            if unpaired.se and unpaired.estimate is not None:
                for df in (None, 2 * len(sides[0]) - 2):
                    half = critical(level, df) * unpaired.se
                    yield Span(
                        "an unpaired interval",
                        unpaired.estimate - half,
                        unpaired.estimate + half,
                        mistake=True,
                    )
