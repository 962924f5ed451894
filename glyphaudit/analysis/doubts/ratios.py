"""A mean of ratios, where the ratio of the totals says otherwise."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.analysis.missing import estimand
from glyphaudit.core import RunScores, Task
from glyphaudit.metrics.registry import POOLED
from glyphaudit.model import Finding, parse_relation
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import fold, number
from glyphaudit.predictions.scores import pooled_ratio
from glyphaudit.study.load import Study
from glyphaudit.study.meaning.direction import columns_of
from glyphaudit.study.ratios import MEAN, ratio_of


def find(study: Study) -> Iterator[Doubt]:
    plan = study.plan
    if plan.claims and all(parse_relation(spec.claim).statistic == "median" for spec in plan.claims):
        return
    asked = set(map(fold, plan.metrics))
    for task in study.evaluations:
        for metric in task.metrics if len(task.scores) > 1 else ():
            if POOLED + metric not in asked:
                yield from _of_metric(task, plan, metric, asked)


def _of_metric(task: Task, plan: Plan, metric: str, asked: set[str]) -> Iterator[Doubt]:
    pooled, ratio = {}, None
    for name, scores in columns_of(task, metric).items():
        run = task.runs[name]
        if run.source is not None or (found := ratio_of(run.table, scores)) is None:
            return
        own = task.scores[name][metric]
        ratio, statistics = found[0], pooled_ratio(found[1])
        pooled[name] = replace(own, metric=replace(own.metric, is_mean=False), statistics=statistics)
    if len(pooled) < 2:
        return
    reread, plain = partial(_pooled, metric, pooled), metric.removeprefix(MEAN)
    first_runs = {task.runs[name].variant: name for name in reversed(pooled)}
    baseline = first_runs.get(task.baseline or "", next(iter(pooled)))
    for name in (one for one in pooled if one != baseline and one in first_runs.values()):
        pair = estimand(task, plan, metric, baseline, name)
        totals = replace(pair, sides=(pooled[baseline], pooled[name]))
        mean, total, interval = pair.value, totals.value, pair.estimate()
        if mean is None or total is None or interval.high is None:
            continue
        larger = max(abs(mean), abs(total))
        if abs(mean - total) <= larger / 2 or larger <= interval.high - mean:
            continue
        finding = Finding.of(
            "schema.ratios.pooled",
            "warning",
            f"{plain} is {ratio}. {pair.name} is {number(mean, True)} in the mean of these ratios, "
            f"and {number(total, True)} in the pooled ratio of their totals",
            variants=(name,),
            subject=f"{plain} {task.name}".strip(),
            remedy=f"Give --metric {POOLED}{plain} or --metric {MEAN}{plain}.",
        )
        settled_by = f"it takes the mean of {plain}, not the pooled ratio" if MEAN + plain in asked else None
        yield Doubt(finding, (task.name,), "the ratio is pooled", reread, settled_by)


def _pooled(metric: str, pooled: dict[str, RunScores], task: Task) -> Task:
    return replace(
        task, scores={**task.scores, **{n: task.scores[n] | {metric: s} for n, s in pooled.items()}}
    )
