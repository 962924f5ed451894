"""How far each claimed result lies from its threshold, and which samples put it there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glyphaudit.analysis import missing, relative
from glyphaudit.analysis.amounts import on_files_scale
from glyphaudit.analysis.estimands import Estimand, Statistic
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.analysis.targets import coverage
from glyphaudit.core import Floats, Index
from glyphaudit.model import parse_relation
from glyphaudit.model.relation import quantile_of
from glyphaudit.stats.aggregates import BLOCKS
from glyphaudit.stats.clusters import Levels
from glyphaudit.stats.formulas import Fit, cr2
from glyphaudit.stats.inputs import Groups
from glyphaudit.stats.resampling import SEED
from glyphaudit.study.load import Study

_MOST_UNCLAIMED = 10


@dataclass(frozen=True, eq=False)
class Lead:
    """How far a score or difference lies above a threshold. Arrays have an entry for each kept sample."""

    estimand: Estimand
    threshold: float = 0.0
    statistic: Statistic = "mean"
    level: float = 0.95

    @cached_property
    def by_sample(self) -> Floats | None:
        """Each sample's contribution to the lead. None if the metric cannot be split up by sample."""
        target = self.estimand
        if self.statistic == "median" and target.is_mean:
            return np.asarray(np.sign(target.series - self.threshold))
        if self.statistic != "mean" and target.has_sample_scores:
            return _percentile_parts(target, quantile_of(self.statistic) or 0.5) - self.threshold
        parts = _mean_parts(target)
        return None if parts is None else parts - self.threshold

    def by_level(self, codes: Index) -> Levels | None:
        """The lead within each group that `codes` numbers. None if the metric is undefined without one."""
        sizes = np.bincount(codes)
        held = sizes > 0
        if self.by_sample is not None:
            return Levels(np.bincount(codes, self.by_sample)[held] / sizes[held], sizes[held])
        if isinstance(self.estimand, OverTasks):
            return None
        codes = (held.cumsum() - 1)[codes]
        if held.sum() > BLOCKS:
            codes = np.random.default_rng(SEED).permutation(held.sum())[codes] % BLOCKS
        parts = self.estimand.parts(codes)
        return None if parts is None else Levels(parts - self.threshold, np.bincount(codes))

    @cached_property
    def plain(self) -> Fit | None:
        """The lead's standard error over the samples or groups that are taken as independent."""
        groups, n = self.estimand.groups, int(self.estimand.keep.sum())
        if groups is None and self.by_sample is not None:
            return cr2(self.by_sample, Groups.of(None, n), "sample")
        levels = self.by_level(np.arange(n) if groups is None else groups)
        return levels.fit if levels else None


def leads_of(study: Study) -> Iterator[Lead]:
    """A Lead for each threshold of each claim; with no claim, one for each variant against the baseline."""
    found = _claimed(study) if study.plan.claims else _unclaimed(study)
    for lead in found:
        target = lead.estimand
        if target.task.vary == "sample" and target.value is not None and target.n_units > 2:
            yield lead


def _claimed(study: Study) -> Iterator[Lead]:
    for spec in study.plan.claims:
        for target in coverage(study, spec).targets:
            compared = missing.estimand(target.task, study.plan, target.metric, *target.variants)
            relation = on_files_scale(parse_relation(spec.claim), compared)
            for bound in relation.bounds(compared.metric.higher_is_better is not False):
                if bound is None:
                    continue
                lead = Lead(compared, bound, relation.statistic, spec.level)
                if relation.scale and target.baseline:
                    factor = relative.factor_for(bound, compared.values[0] or 0.0)
                    lead = replace(lead, estimand=relative.with_baseline_times(compared, factor), threshold=0)
                yield lead


def _unclaimed(study: Study) -> Iterator[Lead]:
    for task in study.compared:
        baseline = task.baseline or next(iter(task.scores), "")
        others = [name for name in task.scores if name != baseline][:_MOST_UNCLAIMED]
        for metric, own in task.scores.get(baseline, {}).items():
            for name in others if own.metric.primary else ():
                if metric in task.scores[name]:
                    yield Lead(missing.estimand(task, study.plan, metric, baseline, name))


def _mean_parts(target: Estimand) -> Floats | None:
    """Each sample's score or difference, or else its jackknife pseudo-value."""
    if isinstance(target, OverTasks):
        return _suite_parts(target)
    n = int(target.keep.sum())
    if any(n > (side.statistics.most_groups or n) for side in target.sides):
        return None
    return target.series if target.is_mean else target.parts(np.arange(n))


def _suite_parts(suite: OverTasks) -> Floats | None:
    """Each sample's contribution to a suite's value, or None if a task's metric gives none.

    The tasks are fixed, so only a sample's distance from its own task's value counts.
    """
    sizes = np.array(suite.weights, np.float64)
    weights = np.ones(len(sizes)) if suite.suite.how == "weighted" else sizes.mean() / sizes
    spans = [high - low for low, high in suite.suite.ranges or [(0.0, 1.0)] * len(sizes)]
    moves = []
    for member, weight, span in zip(suite.members, weights, spans, strict=True):
        if (own := _mean_parts(member)) is None:
            return None
        moves.append((own - own.mean()) * weight / span)
    return np.asarray((suite.value or 0.0) + np.concatenate(moves))


def _percentile_parts(target: Estimand, quantile: float) -> Floats:
    """Each sample's contribution to a percentile: the percentile plus the sample's influence function."""
    step, parts = min(quantile, 1 - quantile) / 2, []
    for scores in target.scores:
        held = np.isfinite(scores)
        below, value, above = np.quantile(scores[held], [quantile - step, quantile, quantile + step])
        exceeds = scores > value
        moves = held * (exceeds - exceeds[held].mean()) / held.mean()
        parts.append(value + moves * (above - below) / (2 * step))
    return np.asarray(parts[-1] - sum(parts[:-1]))
