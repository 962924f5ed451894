"""Estimands that pool several runs of a variant: over its seeds, and over the tasks of a suite."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from glyphaudit import stats
from glyphaudit.analysis.estimands import Estimand, Statistic
from glyphaudit.core import Flags, Floats, Index, RunScores, Suite
from glyphaudit.model import Estimate
from glyphaudit.model.relation import quantile_of


class NoIntervalError(Exception):
    """The data allow no interval. The message says why."""


def single_runs(side: RunScores) -> list[RunScores]:
    """The scores of each of a variant's seeds, or of its only run."""
    return list(side.seeds.values()) or [side]


def _run_values(target: Estimand) -> list[Floats]:
    """For each side, the value of each of its runs; NaN where that is undefined."""
    if target.task.vary == "seed":
        order = np.argsort(target.task.samples.sorted_ids[target.keep])
        return [scores[order] for scores in target.scores]
    plain = Estimand(target.task, target.variants, (), target.keep, target.weight, target.grouped)
    return [np.array(replace(plain, sides=tuple(single_runs(s))).values, np.float64) for s in target.sides]


def runs_of(target: Estimand) -> stats.Runs:
    """The runs of all variants, in the form that `stats` takes. Raises NoIntervalError."""
    if isinstance(target, OverTasks):
        return target.runs
    sides = [one for side in target.sides for one in single_runs(side)]
    units, blocks, count = target.blocks()
    where = f" in {target.task.name}" if target.task.name else ""
    if units < 2:
        raise NoIntervalError(f"There is at most one {target.unit}{where}, and an interval needs two.")
    if target.is_mean:
        bounds = None if target.task.vary == "seed" else target.metric.bounds
        scores = [np.asarray(side.values)[target.keep] for side in sides]
        return stats.Runs.of_means(scores, groups=target.groups, weight=target.weight, bounds=bounds)
    if reason := next(filter(None, (side.statistics.no_interval for side in sides)), None):
        raise NoIntervalError(reason)
    without = np.array([side.without_each(blocks, count, target.keep) for side in sides])
    values = np.concatenate(_run_values(target))
    shares = np.bincount(blocks, target.sizes, count)
    if not np.isfinite(without + values[:, None]).all() or np.count_nonzero(shares) < 2:
        raise NoIntervalError(f"{target.metric.name} is undefined{where} once one {target.unit} is left out.")
    return stats.Runs.of_jackknife(
        values,
        without,
        shares,
        samples=sides[0].statistics.steps(target.sizes),
        discrete=sides[0].statistics.discrete,
        bounds=target.metric.range,
        units=units,
    )


def seeds_of(target: Estimand) -> list[list[str | None]]:
    """For each side, the seeds of its runs."""
    target = target.members[0] if isinstance(target, OverTasks) else target
    runs = (target.task.by_run or target.task).runs
    return [[runs[name].seed for name in side.seeds] or [None] for side in target.sides]


def rows_of(target: Estimand) -> list[range]:
    """For each side, its rows of `runs_of`."""
    ends = np.cumsum([0, *map(len, seeds_of(target))]).tolist()
    return list(map(range, ends, ends[1:]))


@dataclass(frozen=True, eq=False)
class OverSeeds(Estimand):
    """An estimand where some variant has several seeds, so that the interval covers seeds and samples."""

    def _estimate(self, statistic: Statistic, level: float) -> Estimate:
        if statistic != "mean":
            point = self._point(statistic)
            return self.without_interval(point, level, "With several seeds, only the mean has an interval.")
        try:
            return self._effect(level)
        except NoIntervalError as reason:
            return self.without_interval(self.value, level, str(reason))

    def _point(self, statistic: Statistic) -> float | None:
        quantile = quantile_of(statistic)
        if quantile is None or not self.keep.any():
            return super()._estimate(statistic, 0.95).estimate
        # Averaging a sample's scores over the seeds would shorten the tail, so each run keeps its own.
        *baseline, candidate = (
            np.mean([np.quantile(np.asarray(run.values)[self.keep], quantile) for run in single_runs(side)])
            for side in self.sides
        )
        return float(candidate - sum(baseline))

    def bootstrap(self, statistic: Statistic = "mean", level: float = 0.95) -> Estimate:
        point = self.estimate(statistic, level).estimate
        return self.without_interval(point, level, "The bootstrap resamples one run's samples on one task.")

    @property
    def run_values(self) -> list[Floats]:
        """For each side, the value of each of its runs."""
        return _run_values(self)

    def _effect(self, level: float) -> Estimate:
        seeds, rows = seeds_of(self), rows_of(self)
        return stats.runs_effect(
            runs_of(self),
            rows[0] if len(rows) == 2 else [],
            rows[-1],
            paired=len(seeds) == 2 and seeds[0] == seeds[1] and len(seeds[0]) > 1,
            level=level,
            unit=self.unit,
            max_drop=self.drop,
            single_run_spread=self.task.single_run_spread,
        )


@dataclass(frozen=True, eq=False)
class OverTasks(OverSeeds):
    """A score or difference aggregated over a suite's tasks. The scores are in `members`, not `sides`."""

    members: tuple[Estimand, ...] = ()
    """The same variants on each task."""

    @property
    def suite(self) -> Suite:
        assert self.task.suite is not None
        return self.task.suite.of(self.metric.name)

    @property
    def has_sample_scores(self) -> bool:
        return False

    @cached_property
    def keep(self) -> Flags:
        return np.concatenate([member.keep for member in self.members])

    @property
    def weights(self) -> list[int]:
        return [int(member.keep.sum()) for member in self.members]

    def by_member(self, samples: Flags) -> Iterator[tuple[Estimand, Flags]]:
        """Each task's estimand, with its part of `samples`, which has a flag for each sample of the suite."""
        ends = np.cumsum([len(member.within) for member in self.members])
        return zip(self.members, np.split(samples, ends[:-1]), strict=True)

    def among(self, samples: Flags) -> Estimand:
        return replace(self, members=tuple(member.among(own) for member, own in self.by_member(samples)))

    @cached_property
    def each_side(self) -> list[Estimand]:
        sides = zip(
            self.variants, self.sides, zip(*(one.each_side for one in self.members), strict=True), strict=True
        )
        return [replace(self, variants=(name,), sides=(side,), members=own) for name, side, own in sides]

    @cached_property
    def in_time_blocks(self) -> Estimand | None:
        if not any(member.in_time_blocks for member in self.members):
            return None
        members = tuple(member.in_time_blocks or member for member in self.members)
        return replace(self, members=members, grouped=False)

    @cached_property
    def by_task(self) -> list[list[Floats]]:
        """For each side and task, the normalised value of each run."""
        ranges = self.suite.ranges or [(0.0, 1.0)] * len(self.members)
        own = [
            [(values - low) / (high - low) for values in _run_values(member)]
            for member, (low, high) in zip(self.members, ranges, strict=True)
        ]
        return [list(side) for side in zip(*own, strict=True)]

    @property
    def tables(self) -> list[Floats]:
        """For each side, its normalised values, of shape (runs, tasks)."""
        if len({len(runs) for runs in self.by_task[0]}) > 1:
            raise NoIntervalError("The tasks have different numbers of runs.")
        tables = [np.column_stack(side) for side in self.by_task]
        if not all(table.size and np.isfinite(table).all() for table in tables):
            raise NoIntervalError(f"{self.metric.name} is undefined on some task.")
        return tables

    @cached_property
    def values(self) -> list[float | None]:
        try:
            return [stats.aggregate(table, self.suite.how, self.weights) for table in self.tables]
        except NoIntervalError:
            return [None] * len(self.sides)

    @property
    def run_values(self) -> list[Floats]:
        how, weights = self.suite.how, self.weights
        return [np.array([stats.aggregate(run, how, weights) for run in table]) for table in self.tables]

    @property
    def scores_over_runs(self) -> list[stats.SuiteScore]:
        """Each side's aggregate over its seeds, for a suite of seed tables."""
        if len(self.tables[0]) < 2:
            raise NoIntervalError("There is only one seed, and an interval needs at least two.")
        return [stats.SuiteScore.of(table, self.suite.how) for table in self.tables]

    @cached_property
    def runs(self) -> stats.Runs:
        tasks = [runs_of(member) for member in self.members]
        if self.suite.ranges:
            tasks = [runs.normalised(*ends) for runs, ends in zip(tasks, self.suite.ranges, strict=True)]
        runs = stats.suite_of_samples(tasks, self.suite.how, self.weights, self._shared_groups(tasks))
        # The median and the IQM pool a variant's seeds, which is not the same as averaging each seed's own.
        values = runs.values.copy()
        for rows, table in zip(rows_of(self), self.tables, strict=True):
            values[rows] += stats.aggregate(table, self.suite.how, self.weights) - values[rows].mean()
        return replace(runs, values=values)

    def _shared_groups(self, tasks: list[stats.Runs]) -> list[Index] | None:
        """Each task's groups, numbered across the suite. None unless a group occurs in several tasks."""
        if self.groups is None:
            return None
        distinct, codes = np.unique(self.groups, return_inverse=True)
        if len(distinct) == sum(task.units for task in tasks):
            return None
        if any(task.units > len(task.shares) for task in tasks):
            raise NoIntervalError(
                f"{self.metric.name} has no interval, since too many samples or groups recur across tasks."
            )
        parts = np.split(codes, np.cumsum(self.weights)[:-1])
        return [
            own if member.groups is None else own[np.unique(member.groups, return_index=True)[1]]
            for member, own in zip(self.members, parts, strict=True)
        ]

    def _estimate(self, statistic: Statistic, level: float) -> Estimate:
        return super()._estimate("mean", level)

    def _over_time(self, estimate: Estimate, statistic: Statistic) -> Estimate:
        return super()._over_time(estimate, "mean")

    def _effect(self, level: float) -> Estimate:
        if self.task.vary == "seed":
            *baseline, candidate = self.scores_over_runs
            found = stats.suite_effect(next(iter(baseline), None), candidate, level=level, unit=self.unit)
            seeds = self.members[0].task.seeds
            return stats.over_folds(found, seeds.folds) if seeds and seeds.folds else found
        found = super()._effect(level)
        if found.se is None or found.variation is not None:
            return found
        why = f"The tasks are fixed, and each {self.unit} is taken as independent."
        return structs.replace(found, method="stratified t", why=why)
