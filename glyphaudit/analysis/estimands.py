"""What is estimated, and the one routine that gives it a value and an interval under any metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import structs

from glyphaudit import stats
from glyphaudit.core import Flags, Floats, Index, Metric, RunScores, Task
from glyphaudit.model import Estimate
from glyphaudit.model.methods import SKEW
from glyphaudit.model.relation import quantile_of
from glyphaudit.stats.aggregates import BLOCKS
from glyphaudit.stats.resampling import SEED

Statistic = str
""" "mean", "median", or a percentile such as "p95"."""
Weight = Literal["sample", "group"]


@dataclass(frozen=True, eq=False)
class Estimand:
    """One variant's score, or candidate − baseline, over the samples in `within` that every side has."""

    task: Task
    variants: tuple[str, ...]
    """One variant, or the baseline and the candidate."""
    sides: tuple[RunScores, ...]
    within: Flags
    weight: Weight = "sample"
    grouped: bool = True
    max_drop: float | None = None

    @property
    def metric(self) -> Metric:
        return self.sides[0].metric

    @property
    def name(self) -> str:
        return " - ".join(reversed(self.variants))

    @property
    def noun(self) -> str:
        return "difference" if len(self.variants) > 1 else "score"

    @property
    def has_sample_scores(self) -> bool:
        """Whether each side's value is the mean of a score per sample."""
        return all(side.values is not None for side in self.sides)

    @property
    def is_mean(self) -> bool:
        """Whether the value is the mean of `series`."""
        return self.has_sample_scores

    @cached_property
    def keep(self) -> Flags:
        return np.asarray(np.logical_and.reduce([self.within, *(side.usable for side in self.sides)]))

    @property
    def _kept(self) -> Flags | slice:
        """`keep` as an index that copies nothing where all samples are kept."""
        return slice(None) if self.keep.all() else self.keep

    @cached_property
    def groups(self) -> Index | None:
        groups = self.task.samples.groups
        return groups[self._kept] if self.grouped and groups is not None else None

    @property
    def strata(self) -> Index | None:
        strata = self.task.samples.strata
        return None if strata is None else strata[self.keep]

    @property
    def unit(self) -> str:
        return self.task.samples.unit if self.grouped else "sample"

    @property
    def n_units(self) -> int:
        return self.task.samples.units(self.keep) if self.grouped else int(self.keep.sum())

    @property
    def scores(self) -> list[Floats]:
        """Each side's score on each kept sample. Only for a mean."""
        return [np.asarray(side.values)[self._kept] for side in self.sides]

    @property
    def series(self) -> Floats:
        """The scores, or their differences. Only for a mean."""
        return _contrast(self.scores)

    @cached_property
    def values(self) -> list[float | None]:
        """Each side's value of the metric."""
        if not self.is_mean or not self.keep.any():
            return [side.value(self.keep) for side in self.sides]
        groups = self.groups if self.weight == "group" else None
        return [float(stats.unit_means(scores, groups).mean()) for scores in self.scores]

    @property
    def value(self) -> float | None:
        known = [value for value in self.values if value is not None]
        return float(_contrast(np.array(known))) if len(known) == len(self.sides) else None

    @property
    def noise(self) -> float:
        """How far rounding alone can move the value, in the metric's own unit."""
        return 1e-9 * max(abs(value or 0) for value in self.values)

    @property
    def sizes(self) -> Floats:
        """Each sample's part of the metric's denominator; 0 where it is not kept."""
        return np.asarray(self.keep * np.sum([side.sizes for side in self.sides], axis=0))

    def level(self, family: int = 1, declared: float = 0.95) -> float:
        """For one of a `family` of intervals. A seed experiment's alpha replaces the usual level."""
        seeds = self.task.seeds
        return stats.bonferroni(1 - seeds.alpha if seeds and declared == 0.95 else declared, family)

    def among(self, samples: Flags) -> "Estimand":
        return replace(self, within=self.within & samples)

    def estimate(self, statistic: Statistic = "mean", level: float = 0.95) -> Estimate:
        if not self.is_mean:
            return self._jackknife(level)
        quantile = quantile_of(statistic)
        estimate = self._percentile(quantile, level) if quantile else self._of_scores(statistic, level)
        if not (self.task.seeds and self.task.seeds.folds):
            return estimate
        if statistic != "mean":
            return self.without_interval(
                estimate.estimate, level, "Folds allow an interval only for the mean."
            )
        return stats.over_folds(estimate, self.task.seeds.folds)

    def without_interval(self, value: float | None, level: float, reason: str) -> Estimate:
        return Estimate(estimate=value, level=level, unit=self.unit, n=self.n_units, reason=reason)

    def _percentile(self, quantile: float, level: float) -> Estimate:
        groups = self.groups
        options: dict[str, Any] = {"level": level, "unit": self.unit}
        if len(self.sides) == 1:
            return stats.percentile_interval(self.series, quantile, groups=groups, **options)
        baseline, candidate = self.scores
        return stats.percentile_effect(baseline, candidate, quantile, groups=(groups, groups), **options)

    def _of_scores(self, statistic: Statistic, level: float) -> Estimate:
        seeds = self.task.vary == "seed"
        options: dict[str, Any] = {
            "groups": self.groups,
            "level": level,
            "unit": self.unit,
            "continuous": seeds,
        }
        options |= {"weight": self.weight, "bounds": self.metric.bounds, "max_drop": self.max_drop}
        if len(self.sides) == 1 and statistic == "mean":
            return stats.mean_interval(self.series, **options)
        sides = self.scores if len(self.sides) == 2 else [np.zeros(self.keep.sum()), self.series]
        return stats.paired_effect(*sides, statistic=statistic, **options)

    def bootstrap(self, statistic: Statistic = "mean", level: float = 0.95) -> Estimate:
        """The stratified percentile bootstrap, which reproduces published intervals."""
        if self.task.seeds and self.task.seeds.folds:
            return self.without_interval(
                self.value, level, "Folds are not independent, so cannot be resampled."
            )
        if quantile_of(statistic):
            point = self.estimate(statistic, level).estimate
            return self.without_interval(point, level, "The bootstrap is too narrow for a percentile.")
        shared: dict[str, Any] = {
            "groups": self.groups,
            "strata": self.strata,
            "level": level,
            "unit": self.unit,
        }
        if self.is_mean:
            return stats.stratified_bootstrap(self.series, statistic=statistic, weight=self.weight, **shared)

        def resampled(weights: Floats) -> Floats:
            everyone = np.zeros((len(weights), len(self.keep)))
            everyone[:, self.keep] = weights
            return _contrast([side.aggregate(everyone) for side in self.sides])

        # Percentiles of such a metric are too narrow on few units, so the jackknife guards the verdict.
        found, guarded = (
            stats.group_bootstrap(resampled, int(self.keep.sum()), **shared),
            self._jackknife(level),
        )
        return structs.replace(found, guard=SKEW, guard_low=guarded.guard_low, guard_high=guarded.guard_high)

    def _jackknife(self, level: float) -> Estimate:
        units, blocks, count = self.blocks()
        if reason := next(filter(None, (side.statistics.no_interval for side in self.sides)), None):
            return self.without_interval(self.value, level, reason)
        if self.value is None:
            return self.without_interval(None, level, f"{self.metric.name} is undefined on these samples.")
        sizes = self.sizes
        estimate = stats.jackknife(
            self.value,
            _contrast([side.without_each(blocks, count, self.keep) for side in self.sides]),
            np.bincount(blocks, sizes, count).astype(float),
            samples=self.sides[0].statistics.steps(sizes),
            discrete=self.sides[0].statistics.discrete,
            level=level,
            unit=self.unit,
            bounds=self.metric.range,
            difference=len(self.sides) == 2,
            max_drop=self.max_drop,
            units=units,
        )
        return structs.replace(estimate, seed=SEED if count < units else None)

    def blocks(self) -> tuple[int, Index, int]:
        """The number of units, each sample's block, and the number of blocks.

        A block is one unit, unless the metric cannot afford to leave out so many in turn.
        """
        samples, units = self.task.samples, self.n_units
        merged = any(units > (side.statistics.most_groups or units) for side in self.sides)
        codes = np.arange(len(samples))
        if self.groups is not None:
            codes = np.asarray(samples.groups)
        elif merged:
            codes = samples.sorted_ids
        held = np.bincount(codes, self.keep) > 0
        numbers = (held.cumsum() - 1).clip(0)[codes]
        if not merged:
            return units, numbers, units
        return units, np.random.default_rng(SEED).permutation(units)[numbers] % BLOCKS, BLOCKS


def _contrast(sides: "list[Floats] | Floats") -> Floats:
    return np.asarray(sides[0] if len(sides) == 1 else sides[1] - sides[0])
