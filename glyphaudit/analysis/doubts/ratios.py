"""A mean of ratios, where the ratio of the totals says otherwise."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, sides_of, thresholds, warning, with_scores
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.missing import estimand
from glyphaudit.core import RunScores, Task
from glyphaudit.meaning.direction import columns_of
from glyphaudit.meaning.ratios import MEAN, Ratio, ratio_of
from glyphaudit.metrics.registry import POOLED
from glyphaudit.model import parse_relation
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import canonical, number
from glyphaudit.predictions.scores import Precomputed, pooled_ratio
from glyphaudit.study.load import Study


@doubt_rule(
    "schema.ratios",
    "A mean of ratios agrees with the pooled ratio",
    remedy="Give --metric pooled_NAME or --metric mean_NAME.",
    idle="there are no tables of scores",
)
def examined(study: Study) -> int:
    """Where a score is one column over another, such as errors over words, or where rows are batches of
    unequal size, the mean lets small rows count as much as large ones. If the ratio of the totals tells
    another story, a claim is tested under that too, and is inconclusive if the verdict differs.
    """
    return sum(
        task.runs[name].source is None for task in study.evaluations for name in task.of_kind(Precomputed)
    )


def find(study: Study) -> Iterator[Doubt]:
    plan = study.plan
    if plan.claims and all(parse_relation(spec.claim).statistic == "median" for spec in plan.claims):
        return
    asked = set(map(canonical, plan.metrics))
    for task in study.evaluations:
        for metric in task.metrics:
            if POOLED + metric not in asked:
                yield from _of_metric(task, plan, metric, asked)


def _of_metric(task: Task, plan: Plan, metric: str, asked: set[str]) -> Iterator[Doubt]:
    if not (ratios := _ratios(task, metric)):
        return
    pooled = {name: _pooled(task.scores[name][metric], ratio) for name, ratio in ratios.items()}
    reread, plain = partial(with_scores, metric, pooled), metric.removeprefix(MEAN)
    for sides in (own for own in sides_of(task, plan) if set(own) <= set(pooled)):
        means, is_pair = estimand(task, plan, metric, *sides), len(sides) == 2
        mean, total = means.value, replace(means, sides=tuple(pooled[name] for name in sides)).value
        if mean is None or total is None or not _pooling_matters(means, mean, total, plan):
            continue
        finding = warning(
            "schema.ratios.pooled",
            f"{plain} is {ratios[sides[0]].description}. {means.name} is {number(mean, is_pair)} in the "
            f"mean of these ratios, and {number(total, is_pair)} in the pooled ratio of their totals",
            f"Give --metric {POOLED}{plain} or --metric {MEAN}{plain}.",
            variants=(sides[-1],),
            subject=f"{plain} {task.name}".strip(),
        )
        settled_by = f"it takes the mean of {plain}, not the pooled ratio" if MEAN + plain in asked else None
        yield Doubt(finding, (task.name,), "the ratio is that of the totals", reread, settled_by)


def _ratios(task: Task, metric: str) -> dict[str, Ratio]:
    """The numerator and denominator of a metric in each run; empty unless every run has them.

    A column of sizes that differs between the runs describes their outputs, and is no denominator.
    """
    found = {}
    for name, scores in columns_of(task, metric).items():
        run = task.runs[name]
        if run.source is not None or (ratio := ratio_of(run.table, metric, scores)) is None:
            return {}
        found[name] = ratio
    held = np.logical_and.reduce([task.present(name) for name in found])
    sizes = [one.counts[task.runs[name].first_rows[held], 1] for name, one in found.items() if one.by_title]
    return found if all(np.array_equal(own, sizes[0], equal_nan=True) for own in sizes) else {}


def _pooled(own: RunScores, ratio: Ratio) -> RunScores:
    return replace(own, metric=replace(own.metric, is_mean=False), statistics=pooled_ratio(ratio.counts))


def _pooling_matters(means: Estimand, mean: float, total: float, plan: Plan) -> bool:
    """Whether pooling halves or doubles the distance from a claim's threshold, by more than noise."""
    high = means.estimate().high
    distances = (max(abs(mean - edge), abs(total - edge)) for edge in thresholds(plan, means))
    return high is not None and any(high - mean < far < 2 * abs(mean - total) for far in distances)
