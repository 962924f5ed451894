"""Which samples enter a score, and how far the missing ones could move it."""

from dataclasses import replace

import numpy as np

from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.pooled import OverSeeds, OverTasks, single_runs
from glyphaudit.core import Flags, RunScores, Task
from glyphaudit.meaning.direction import require_direction
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.readers.texts import Texts
from glyphaudit.study.pooling import averaged


def policy(task: Task, plan: Plan) -> str:
    """What to do with missing samples: "error", "drop" or "worst". A missing run is always an error."""
    return "error" if task.vary == "seed" else plan.samples.missing


def estimand(task: Task, plan: Plan, metric: str, *variants: str) -> Estimand:
    """One variant's score, or the second's minus the first's, under the plan's rule for missing samples."""
    sides = tuple(task.scores[name][metric] for name in variants)
    weight = "sample" if task.samples.groups is None else plan.samples.weight
    everyone = np.ones(len(task.samples), bool)
    if task.suite:
        members = tuple(estimand(one, plan, own, *variants) for one, own in task.suite.members(metric))
        return OverTasks(task, variants, sides, everyone, members=members)
    kind = OverSeeds if any(side.seeds for side in sides) else Estimand
    found = kind(task, variants, sides, everyone, weight)
    if policy(task, plan) == "drop" and len(variants) == 1 and not task.unpaired:
        present = [own[metric].present for own in task.scores.values() if metric in own]
        return found.among(np.logical_and.reduce(present))
    if policy(task, plan) != "worst" or not lacking(found).any():
        return found
    if found.metric.bounds:
        require_direction(found.metric)
    worst = scored_worst(found)
    if worst is None and sides[0].required and (found.is_mean or metric in plan.metrics):
        raise UsageError(
            f"--missing worst needs a metric with bounds for each sample, and {metric} has none. "
            "Use --missing drop, or name a metric that lies between 0 and 1, such as --metric accuracy."
        )
    return worst or found


def scored_worst(target: Estimand) -> Estimand | None:
    """The estimand with the worst score for each missing sample. None if the metric has no worst score."""
    if target.metric.bounds is None or target.metric.higher_is_better is None:
        return None
    return _imputed(
        target, [not target.metric.higher_is_better] * len(target.sides), np.ones_like(target.keep)
    )


def lacking(target: Estimand) -> Flags:
    """The samples for which some side should have delivered a result, and did not."""
    sides = zip(target.variants, _as_delivered(target), strict=True)
    return np.asarray(
        np.logical_or.reduce([target.task.expected(name) & ~own.present for name, own in sides])
    )


def gaps(target: Estimand, plan: Plan) -> Flags:
    """The missing samples that could change the verdict.

    Under --missing drop, that excludes rows that are blank in every variant, since they favour none.
    """
    task, name = target.task, target.metric.name
    unknown = lacking(target)
    if policy(task, plan) == "drop" and len(task.scores) > 1 and unknown.any():
        unknown &= ~task.blank_throughout(name)
    return np.asarray(unknown)


def extremes(target: Estimand, plan: Plan) -> tuple[Estimand, Estimand] | None:
    """The estimand with its missing samples imputed to give the lowest value, and to give the highest.

    None if they cannot be imputed.
    """
    if not target.keep.any():
        return None
    # A variant's own scores cannot bound those that it left out.
    if len(target.variants) == 1 and target.metric.bounds is None:
        return None
    within = target.keep | gaps(target, plan)
    lowest = [True, False][-len(target.sides) :]
    low, high = _imputed(target, lowest, within), _imputed(target, [not one for one in lowest], within)
    return (low, high) if low and high else None


def _as_delivered(target: Estimand) -> list[RunScores]:
    return [target.task.scores[name][target.metric.name] for name in target.variants]


def _imputed(target: Estimand, high: list[bool], within: Flags) -> Estimand | None:
    """The estimand with its missing results imputed, or None if that cannot be done.

    `high` says for each side whether its missing results are to raise its value or to lower it.
    """
    if isinstance(target, OverTasks):
        found = (_imputed(one, high, own) for one, own in target.by_member(within))
        members = tuple(filter(None, found))
        return replace(target, members=members) if len(members) == len(target.members) else None
    delivered, task = _as_delivered(target), target.task.by_run or target.task

    def filled(name: str, side: RunScores, raised: bool) -> RunScores | None:
        if side.seeds:
            seeds = {run: done for run, own in side.seeds.items() if (done := filled(run, own, raised))}
            return averaged(seeds) if len(seeds) == len(side.seeds) else None
        limits, expected = target.metric.bounds, task.expected(name)
        if side.values is None or limits is None:
            found = _with_imputed_predictions(task, name, side, raised, within & expected)
            if found or side.values is None:
                return found
        values = np.where(side.present, side.values, (limits or _range_seen(delivered))[raised])
        return RunScores.of_values(side.metric, values, expected)

    sides = tuple(filter(None, map(filled, target.variants, delivered, high)))
    return replace(target, sides=sides, within=within) if len(sides) == len(delivered) else None


def _range_seen(sides: list[RunScores]) -> tuple[float, float]:
    """The lowest and highest score that any run holds."""
    held = np.concatenate([np.asarray(one.values) for side in sides for one in single_runs(side)])
    return float(np.nanmin(held)), float(np.nanmax(held))


def _with_imputed_predictions(
    task: Task, variant: str, side: RunScores, raised: bool, within: Flags
) -> RunScores | None:
    """The scores with missing predictions filled in to give the highest value if `raised`, or the lowest."""
    absent, labels = np.flatnonzero(within & ~side.present), task.samples.label
    if not absent.size:
        return side
    if labels is not None and (labels[absent] == "").any():
        return None
    absent = absent[task.samples.ids[absent].argsort()]
    longer = replace(side, sample=np.r_[np.where(side.present[side.sample.clip(0)], side.sample, -1), absent])
    truth = Texts([""] * len(absent)) if labels is None else labels[absent]
    runs = {own: task.runs[name].first_rows[absent] for name, own in task.predictions.items()}
    ways = map(longer.under, task.predictions[variant].imputations(truth, runs))
    defined = (one for one in ways if one and one.value(within) is not None)
    return (max if raised else min)(defined, key=lambda one: one.value(within) or 0, default=None)


def assumption(target: Estimand) -> str:
    """The words to append where `extremes` had to assume a range of scores; "" if the metric has bounds."""
    parts = target.members if isinstance(target, OverTasks) else (target,)
    is_sure = all(one.is_mean and one.metric.bounds for one in parts)
    return "" if is_sure else " within the range of the results seen"
