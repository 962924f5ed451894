"""Relative margins: candidate − factor × baseline is tested against zero, by the metric's usual method."""

from dataclasses import replace

from glyphaudit import stats
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.core import Floats, Index, RunScores, Statistics
from glyphaudit.model import Estimate
from glyphaudit.stats.inputs import pass_score


class _Scaled(Statistics):
    """Another run's statistics, with every value multiplied by `factor`."""

    def __init__(self, own: Statistics, factor: float) -> None:
        self.own, self.factor = own, factor
        self.present, self.sizes, self.discrete = own.present, own.sizes, own.discrete
        self.no_interval, self.most_groups = own.no_interval, own.most_groups
        self.per_row = None if own.per_row is None else factor * own.per_row

    def aggregate(self, weights: Floats) -> Floats:
        return self.factor * self.own.aggregate(weights)

    def steps(self, sizes: Floats) -> int:
        return self.own.steps(sizes)

    def without_each(self, groups: Index, count: int, weights: Floats) -> Floats:
        return self.factor * self.own.without_each(groups, count, weights)


def _scaled(side: RunScores, factor: float) -> RunScores:
    metric = side.metric
    if metric.bounds:
        ends = [*metric.bounds, *(factor * end for end in metric.bounds)]
        metric = replace(metric, range=(min(ends), max(ends)))
    seeds = {name: _scaled(one, factor) for name, one in side.seeds.items()}
    return replace(side, metric=metric, statistics=_Scaled(side.statistics, factor), seeds=seeds)


def with_baseline_times(pair: Estimand, factor: float) -> Estimand:
    """The estimand of candidate − factor × baseline."""
    if isinstance(pair, OverTasks):
        return replace(pair, members=tuple(with_baseline_times(one, factor) for one in pair.members))
    baseline, candidate = pair.sides
    drop = pair.drop
    if drop is None and pair.is_mean and pair.groups is None:
        # Scaled pass-or-fail scores get no exact test, so the range guard allows for an outright failure.
        drop = pass_score(*pair.scores, bounds=pair.metric.bounds)
    return replace(pair, sides=(_scaled(baseline, factor), candidate), max_drop=drop)


def factor_for(share: float, baseline: float) -> float:
    """The factor that raises the baseline by this share of its absolute value."""
    return 1 + share if baseline > 0 else 1 - share


def ratio(pair: Estimand, statistic: str, level: float, factor: float) -> Estimate | None:
    """candidate / baseline with Fieller's interval, which is exact at the tested `factor`."""
    factors = [factor, factor + 0.37, factor + 0.74]
    found = [with_baseline_times(pair, one).estimate(statistic, level) for one in factors]
    return stats.fieller(factors, found)
