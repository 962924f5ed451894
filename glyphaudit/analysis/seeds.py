"""A seed experiment for the report: its runs, their curves, and sentences on what the result shows."""

import math

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis.missing import estimand
from glyphaudit.core import Task
from glyphaudit.model import Comparison, Curve, SeedExperiment
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count, listing, number, percent
from glyphaudit.study.training.curves import Attempt
from glyphaudit.study.training.trainings import trainings_of

_CURVE_POINTS = 100


def experiment_of(task: Task, plan: Plan, comparisons: list[Comparison]) -> SeedExperiment:
    assert task.seeds is not None
    metric = next(iter(next(iter(task.scores.values()))))
    ids = task.samples.ids
    order = sorted(range(len(ids)), key=lambda row: (len(ids[row]), ids[row]))
    columns = {name: own[metric].values for name, own in task.scores.items()}
    logged = [(name, one) for name, own in trainings_of(task).items() for one in own.attempts]
    return SeedExperiment(
        name=task.name,
        path=listing(task.seeds.paths) if logged or len(task.seeds.paths) > 1 else task.first.path,
        metric=metric,
        seeds=tuple(ids[order]),
        runs={
            name: tuple(None if math.isnan(value) else value for value in values[order].tolist())
            for name, values in columns.items()
            if values is not None
        },
        margin=task.seeds.margin,
        folds=task.seeds.folds,
        reading=tuple(
            line for c in comparisons if c.part == task.name for line in _explanation(task, plan, c)
        ),
        pick=task.seeds.pick,
        step_name=max((one for _, one in logged), key=lambda one: len(one.curve.steps)).log.step_name
        if logged
        else "step",
        curves=tuple(_curve(name, one) for name, one in logged),
    )


def _curve(variant: str, attempt: Attempt) -> Curve:
    steps, values = attempt.curve
    picked = None if attempt.problem else attempt.picked()
    shown = np.linspace(0, len(steps) - 1, min(len(steps), _CURVE_POINTS)).round().astype(int)
    if picked is not None:
        shown = np.union1d(shown, [picked])
    return Curve(
        variant=variant,
        seed=attempt.seed,
        name=attempt.log.name,
        steps=tuple(steps[shown].tolist()),
        values=tuple(None if math.isnan(value) else value for value in values[shown].tolist()),
        picked_step=None if picked is None else float(steps[picked]),
        problem=attempt.problem,
    )


def _explanation(task: Task, plan: Plan, comparison: Comparison) -> list[str]:
    assert task.seeds is not None
    mean, name, margin = comparison.mean, comparison.difference, task.seeds.margin
    if mean.low is None or mean.high is None:
        return [f"{name} has no interval. {mean.reason} That neither shows an effect nor excludes one."]
    pair = estimand(task, plan, comparison.metric, comparison.baseline, comparison.candidate)
    low, high = number(mean.low, True), number(mean.high, True)
    if mean.low <= 0 <= mean.high:
        lines = [
            f"{name}: the interval includes zero. That is absence of evidence, not evidence of no effect.",
            f"It excludes effects below {low} and above {high}. It does not exclude any effect between them.",
        ]
        effect = margin or abs(mean.estimate or 0)
        if comparison.detectable is not None:
            lines.append(
                f"{count(mean.n, mean.unit)} can detect a difference of about "
                f"{number(comparison.detectable)} (with 80% power)."
            )
        if effect > pair.noise and (needed := stats.units_needed(mean, effect)):
            ahead = comparison.candidate if (mean.estimate or 0) > 0 else comparison.baseline
            lines.append(
                f"About {needed:,} seeds would detect a difference as large as the margin, {margin:g}."
                if margin
                else f"If the difference holds, about {needed:,} seeds would show that {ahead} scores higher."
            )
    else:
        ahead = comparison.candidate if (mean.low > 0) == comparison.higher_is_better else comparison.baseline
        decision = stats.decide(mean, (0.0, None) if mean.low > 0 else (None, 0.0), strict=True)
        favour = f", in favour of {ahead}" if comparison.direction_known else ""
        lines = [f"{name}: the interval excludes zero{favour}.", *filter(None, [decision.note])]
    if margin:
        where = {"for": "within", "against": "wholly outside", "open": "not clearly within or outside"}
        side = stats.decide(mean, (-margin, margin)).support
        lines.append(f"The interval is {where[side]} the margin ±{margin:g}.")
    unpaired = stats.unpaired_interval(*pair.scores, level=mean.level)
    if not task.seeds.folds and unpaired.low is not None and unpaired.high is not None:
        lines.append(
            f"Without pairing by seed the interval would be [{number(unpaired.low, True)}, "
            f"{number(unpaired.high, True)}], "
            f"{(unpaired.high - unpaired.low) / (mean.high - mean.low):.1f} times as wide."
        )
    if comparison.family > 1:
        holm = f"; Holm p = {comparison.holm_p:.3g}" if comparison.holm_p is not None else ""
        lines.append(
            f"It is one of {comparison.family} comparisons, "
            f"so the level is {percent(mean.level)} (Bonferroni){holm}."
        )
    return lines
