"""Which samples enter a figure, and the interval for a pair of variants."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from glyphaudit import stats
from glyphaudit.model import Estimate, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.table import fold
from glyphaudit.study.records import Flags, Index, Measure, Metric, Part

Statistic = Literal["mean", "median"]
Weight = Literal["sample", "group"]

BOOTSTRAP_BUDGET = 20_000
"""Samples times passes. Above it, a figure that is not a mean gets an interval only when it is asked for."""


def policy(part: Part, plan: Plan) -> str:
    return "error" if part.seeds else plan.samples.missing


def weight_of(part: Part, plan: Plan) -> Weight:
    return "sample" if part.samples.groups is None else plan.samples.weight


def filled(measure: Measure, value: float) -> Floats:
    assert measure.values is not None
    return np.where(measure.present, measure.values, value)


def worst(metric: Metric) -> float:
    if metric.bounds is None:
        raise UsageError(
            f"--missing worst needs a metric with bounds, and {metric.name} has none. Use --missing drop, "
            "or name a metric that lies between 0 and 1, such as --metric accuracy."
        )
    return metric.bounds[0 if metric.higher_is_better else 1]


def reported(part: Part, plan: Plan, variant: str, metric: str) -> tuple[Floats | None, Flags]:
    """A variant's scores under the plan's rule for missing samples, and the samples that count."""
    measure, rule = part.measures[variant][metric], policy(part, plan)
    keep, values = measure.present, measure.values
    if rule == "drop":
        keep = np.logical_and.reduce([own[metric].present for own in part.measures.values() if metric in own])
    elif rule == "worst" and values is not None and not keep.all():
        keep, values = np.ones_like(keep), filled(measure, worst(measure.metric))
    elif rule == "worst" and not keep.all() and fold(metric) in map(fold, names(plan.results.metric)):
        raise UsageError(
            f"--missing worst needs a score per sample, and {metric} has none. Use --missing drop."
        )
    return values, keep if values is None else keep & np.isfinite(values)


def figure_of(measure: Measure, keep: Flags) -> float | None:
    assert measure.figure is not None
    return finite(measure.figure(keep[None].astype(float))[0]) if keep.any() else None


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def at(codes: Index | None, keep: Flags) -> Index | None:
    return None if codes is None else codes[keep]


def units_in(part: Part, keep: Flags) -> int:
    groups = at(part.samples.groups, keep)
    return int(keep.sum() if groups is None else np.count_nonzero(np.bincount(groups)))


@dataclass(frozen=True)
class Pair:
    """Two variants on one metric, over the samples in `keep`.

    `a` and `b` are None for a figure that is not a mean.
    """

    part: Part
    metric: Metric
    baseline: str
    candidate: str
    a: Floats | None
    b: Floats | None
    keep: Flags
    weight: Weight
    grouped: bool = True

    @property
    def measures(self) -> tuple[Measure, Measure]:
        measures, name = self.part.measures, self.metric.name
        return measures[self.baseline][name], measures[self.candidate][name]

    @property
    def groups(self) -> Index | None:
        return at(self.part.samples.groups, self.keep) if self.grouped else None

    @property
    def unit(self) -> str:
        return self.part.samples.unit if self.grouped else "sample"

    @property
    def scores(self) -> tuple[Floats, Floats]:
        assert self.a is not None
        assert self.b is not None
        return self.a[self.keep], self.b[self.keep]

    @property
    def differences(self) -> Floats:
        a, b = self.scores
        return b - a

    def with_scores(self, a: Floats, b: Floats, keep: Flags) -> "Pair":
        return replace(self, a=a, b=b, keep=keep & np.isfinite(a) & np.isfinite(b))

    def estimate(self, statistic: Statistic = "mean", level: float = 0.95) -> Estimate:
        if self.a is None:
            return self._figure(level)
        return stats.paired_effect(
            *self.scores,
            groups=self.groups,
            statistic=statistic,
            level=level,
            weight=self.weight,
            unit=self.unit,
            continuous=self.part.seeds is not None,
            bounds=self.metric.bounds,
        )

    def bootstrap(self, statistic: Statistic = "mean", level: float = 0.95) -> Estimate:
        return stats.stratified_bootstrap(
            self.differences,
            groups=self.groups,
            strata=at(self.part.samples.strata, self.keep),
            statistic=statistic,
            weight=self.weight,
            level=level,
            unit=self.unit,
        )

    def _figure(self, level: float) -> Estimate:
        first, second = (measure.figure for measure in self.measures)
        assert first is not None
        assert second is not None

        def difference(weights: Floats) -> Floats:
            everyone = np.zeros((len(weights), len(self.keep)))
            everyone[:, self.keep] = weights
            return second(everyone) - first(everyone)

        if reason := next(filter(None, (measure.no_interval for measure in self.measures)), None):
            point = finite(difference(np.ones((1, self.keep.sum())))[0]) if self.keep.any() else None
            n = units_in(self.part, self.keep)
            return Estimate(estimate=point, level=level, unit=self.unit, n=n, reason=reason)
        strata = at(self.part.samples.strata, self.keep)
        return stats.group_bootstrap(
            difference, int(self.keep.sum()), groups=self.groups, strata=strata, level=level, unit=self.unit
        )


def pair_of(part: Part, plan: Plan, metric: str, baseline: str, candidate: str) -> Pair:
    first, second = part.measures[baseline][metric], part.measures[candidate][metric]
    shared = first.present & second.present
    pair = Pair(part, first.metric, baseline, candidate, None, None, shared, weight_of(part, plan))
    if first.values is None or second.values is None:
        return pair
    if policy(part, plan) == "worst" and not shared.all():
        value = worst(first.metric)
        return pair.with_scores(filled(first, value), filled(second, value), np.ones_like(shared))
    return pair.with_scores(first.values, second.values, shared)


def gaps(pair: Pair) -> Flags:
    """The expected samples whose difference is unknown."""
    first, second = pair.measures
    return ~(first.present & second.present)


def extremes(pair: Pair) -> tuple[Pair, Pair]:
    """The missing samples filled for the lowest difference, and for the highest.

    A metric with no bounds is filled with the lowest and highest score that either variant holds.
    """
    first, second = pair.measures
    held = np.concatenate([filled(first, np.nan), filled(second, np.nan)])
    low, high = pair.metric.bounds or (float(np.nanmin(held)), float(np.nanmax(held)))
    keep = pair.keep | gaps(pair)
    return (
        pair.with_scores(filled(first, high), filled(second, low), keep),
        pair.with_scores(filled(first, low), filled(second, high), keep),
    )
