"""The quantity to estimate (one variant's score, or a difference), and its value and interval."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import structs

from glyphaudit import stats
from glyphaudit.core import Flags, Floats, Index, Metric, RunScores, Task
from glyphaudit.model import Estimate
from glyphaudit.model.methods import SKEW, TIME_BLOCKS, WILSON
from glyphaudit.model.relation import quantile_of
from glyphaudit.stats.aggregates import BLOCKS
from glyphaudit.stats.range_guard import GAFFKE, Range
from glyphaudit.stats.resampling import SEED
from glyphaudit.stats.serial import FEWEST_BLOCKS, number_of_blocks, periods, widened_by_blocks

Statistic = str
""" "mean", "median", or a percentile such as "p95"."""
Weight = Literal["sample", "group"]
_LARGE_GROUP, _SHARE_OF_FALL, _LEAST_DROP = 10, 2 / 3, 0.2
"""The last two keep false passes to 3.5% in the coverage study, where a model fails on whole patients."""
_NOT_WELCH = {WILSON, GAFFKE, TIME_BLOCKS}
"""Methods whose interval is wider than the standard error implies, so Welch's would be too narrow."""


@dataclass(frozen=True, eq=False)
class Estimand:
    """One variant's score, or candidate − baseline, over the samples in `within` that both have.

    `sides` holds each variant's scores. In an unpaired task, each has its own samples, and all are kept.
    """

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
        return self.has_sample_scores and not self.is_unpaired

    @property
    def is_unpaired(self) -> bool:
        return self.task.unpaired and len(self.sides) > 1

    @cached_property
    def keep(self) -> Flags:
        """For each sample of the task, whether it enters the estimate."""
        usable = [side.usable for side in self.sides]
        if self.is_unpaired:
            return np.asarray(self.within & np.logical_or.reduce(usable))
        return np.asarray(np.logical_and.reduce([self.within, *usable]))

    @property
    def _kept(self) -> Flags | slice:
        """`keep` for indexing. If all samples are kept it is a slice, so that no array is copied."""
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
        """What the interval takes as independent: "sample", "seed", or the column of the groups."""
        return self.task.samples.unit if self.grouped else "sample"

    @property
    def n_units(self) -> int:
        return self.task.samples.units(self.keep) if self.grouped else int(self.keep.sum())

    @property
    def scores(self) -> list[Floats]:
        """Each side's score on each kept sample; NaN on another side's unpaired sample."""
        return [np.asarray(side.values)[self._kept] for side in self.sides]

    @property
    def series(self) -> Floats:
        """Each kept sample's score, or its difference between the variants. It needs `is_mean`."""
        return _contrast(self.scores)

    @cached_property
    def values(self) -> list[float | None]:
        """Each side's value of the metric."""
        if self.is_unpaired:
            return [own.values[0] for own in self.each_side]
        if not self.is_mean or not self.keep.any():
            return [side.value(self.keep) for side in self.sides]
        groups = self.groups if self.weight == "group" else None
        return [float(stats.group_means(scores, groups).mean()) for scores in self.scores]

    @property
    def value(self) -> float | None:
        known = [value for value in self.values if value is not None]
        return float(_contrast(np.array(known))) if len(known) == len(self.sides) else None

    @property
    def noise(self) -> float:
        """How far rounding alone can move the value, on the metric's scale."""
        return 1e-9 * max(abs(value or 0) for value in self.values)

    @property
    def sizes(self) -> Floats:
        """Each sample's part of the metric's denominator; 0 where it is not kept."""
        return np.asarray(self.keep * np.sum([side.sizes for side in self.sides], axis=0))

    @property
    def drop(self) -> float | None:
        """The largest loss to allow for on an unseen sample or group; None for the range guard's default.

        For AUROC, F1 and the like, a model that fails on a large group falls only to chance, not to 0.
        """
        own, labels = self.sides[0].statistics, self.task.samples.label
        if self.max_drop is not None or labels is None or not own.discrete or self.metric.range != (0, 1):
            return self.max_drop
        if len(self.sides) == 1 or self.value is None or self.keep.sum() < _LARGE_GROUP * self.n_units:
            return None
        if self.metric.from_scores and own.chance is None:
            return None  # one group's false alarms can take average precision below chance
        # No metric of classes gives a guess less than the share of the rarest class.
        chance = own.chance or np.bincount(labels[self.keep].factorize()[0]).min() / self.keep.sum()
        above_chance = max(value or 0.0 for value in self.values) - chance
        return float(np.clip(_SHARE_OF_FALL * above_chance, _LEAST_DROP, 0.5))

    def level(self, family: int = 1, declared: float = 0.95) -> float:
        """The confidence level for one of `family` intervals.

        A seed experiment's alpha replaces the usual level.
        """
        seeds = self.task.seeds
        return stats.bonferroni(1 - seeds.alpha if seeds and declared == 0.95 else declared, family)

    def among(self, samples: Flags) -> "Estimand":
        """The same quantity on these samples only."""
        return replace(self, within=self.within & samples)

    @cached_property
    def each_side(self) -> "list[Estimand]":
        """Each side's own score, on the samples of the comparison."""
        sides = zip(self.variants, self.sides, strict=True)
        return [replace(self, variants=(name,), sides=(side,), within=self.keep) for name, side in sides]

    def estimate(self, statistic: Statistic = "mean", level: float = 0.95) -> Estimate:
        if self.is_unpaired and not self.task.suite:
            return self._unpaired(statistic, level)
        return self._over_time(self._estimate(statistic, level), statistic)

    def _unpaired(self, statistic: Statistic, level: float) -> Estimate:
        a, b = self.each_side
        own = [one.estimate("p50" if statistic == "median" else statistic, level) for one in (a, b)]
        found = stats.mover(own[0], own[1])
        if statistic != "mean" or not self.has_sample_scores or {one.method for one in own} & _NOT_WELCH:
            return found
        groups = a.groups, b.groups
        welch = stats.unpaired_interval(a.series, b.series, level=level, groups=groups, weight=self.weight)
        return structs.replace(welch, unit=self.unit, range_guard=found.range_guard)

    def _over_time(self, estimate: Estimate, statistic: Statistic) -> Estimate:
        """The estimate, with a wider interval where the samples are a time series."""
        if (blocked := self.in_time_blocks) is None:
            return estimate
        # The blocks need no range guard of their own, since the samples have one.
        blocked = replace(blocked, max_drop=0.0)
        if statistic == "median":
            blocks = stats.percentile_interval(self.series, 0.5, groups=blocked.groups, level=estimate.level)
        else:
            blocks = blocked._estimate(statistic, estimate.level)
        if blocks.low is None and estimate.low is not None and (statistic != "mean" or not self.is_mean):
            reason = f"The samples are a time series, and are taken in blocks. {blocks.reason}"
            return self.without_interval(estimate.estimate, estimate.level, reason)
        return Range(self.metric.range, difference=len(self.sides) > 1).clip(
            widened_by_blocks(estimate, blocks)
        )

    @cached_property
    def in_time_blocks(self) -> "Estimand | None":
        """A copy whose groups are blocks of time; None unless the samples have at least four time stamps."""
        if self.task.times is None or not self.keep.any():
            return None
        times = periods(self.task.times[self.keep], self.groups)
        if (count := int(times.max()) + 1) < FEWEST_BLOCKS:
            return None
        most = min(side.statistics.most_groups or count for side in self.sides)
        slices = times * min(count, most) // count
        by_slice = self.parts(slices)
        groups = np.zeros(len(self.keep), np.intp)
        n_blocks = FEWEST_BLOCKS if by_slice is None else number_of_blocks(by_slice)
        groups[self.keep] = times * n_blocks // count
        samples = replace(self.task.samples, groups=groups, group_names=None, unit="block", time=None)
        return replace(self, task=replace(self.task, samples=samples), grouped=True, weight="sample")

    def parts(self, codes: Index) -> Floats | None:
        """The value on each subset of the kept samples. `codes` numbers the subsets, from 0 with no gaps.

        For a metric that is not a mean these are jackknife pseudo-values, or None where one is undefined.
        """
        sizes = np.bincount(codes)
        if self.is_mean:
            return np.asarray(np.bincount(codes, self.series) / sizes)
        if self.value is None:
            return None
        everyone = np.zeros(len(self.keep), np.intp)
        everyone[self.keep] = codes
        without = _contrast([side.without_each(everyone, len(sizes), self.keep) for side in self.sides])
        if not np.isfinite(without).all():
            return None
        moves = (self.value - without) * (len(codes) - sizes) / sizes
        return np.asarray(self.value + moves - np.average(moves, weights=sizes))

    def _estimate(self, statistic: Statistic, level: float) -> Estimate:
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
        if self.is_unpaired or self.in_time_blocks:
            point = self.estimate(statistic, level).estimate
            return self.without_interval(point, level, "The bootstrap needs paired, independent samples.")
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

        # Percentiles of such a metric are too narrow on few samples, so the jackknife guards the verdict.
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
            max_drop=self.drop,
            units=units,
        )
        return structs.replace(estimate, seed=SEED if count < units else None)

    def blocks(self) -> tuple[int, Index, int]:
        """The number of independent samples or groups, each sample's block, and the number of blocks.

        The jackknife leaves out one block at a time. That is one sample or group, or several if the metric
        is too slow to compute so often.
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
    """The second minus the first, or the only one."""
    return np.asarray(sides[0] if len(sides) == 1 else sides[1] - sides[0])
