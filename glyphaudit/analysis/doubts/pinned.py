"""A variant that gives one output throughout, or whose score is at a bound on every sample."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from glyphaudit.analysis.doubts.doubt import (
    Doubt,
    is_baseline,
    is_candidate,
    is_meant_to_guess,
    rival_of,
    warning,
    without,
)
from glyphaudit.core import Flags, RunScores, Task
from glyphaudit.model import parse_relation
from glyphaudit.model.words import count, listing, number
from glyphaudit.study.load import Study

_FEWEST_ROWS, _NOTABLE = 10, 5
_FAR = 5
"""How many standard deviations of the other runs a score of 0 must lie from them to look like a crash."""
_SMOOTHING = 1e-4
"""A score below this counts as 0, since a smoothing term keeps a Dice just above 0."""
_ENOUGH = 30
"""If the rival differs on fewer samples than this, one score throughout may well be honest."""
_REMEDY = (
    "Check that it ran, and was scored as the others were. If it is meant to guess, name it dummy; "
    "if this is its true result, waive {} in a review."
)


class _Pin(NamedTuple):
    bound: float
    is_worst: bool
    rival_off: int
    """The number of samples, or of groups, on which the rival is not at that bound."""


def find(study: Study) -> Iterator[Doubt]:
    for task in study.tasks:
        for name in (name for name in task.scores if name not in task.repairs):
            rival = rival_of(task, study.plan, name)
            if is_meant_to_guess(task.runs[name].variant):
                continue
            if constant := _constant(study, task, name, rival):
                yield constant
            elif rival:
                yield from _pinned(study, task, name, rival)
                yield from _failed_runs(task, name) if task.seeds else ()


def _constant(study: Study, task: Task, name: str, rival: str | None) -> Doubt | None:
    own, run = task.predictions[name], task.runs[name]
    keys, wrong = own.output_keys(), own.wrong_rows()
    if keys is None or wrong is None:
        return None
    rows = run.first_rows[task.present(name)]
    if len(rows) < _FEWEST_ROWS or not wrong[rows].any() or (keys[rows] != keys[rows[0]]).any():
        return None
    finding = warning(
        "pairing.chance.constant",
        f"{name} makes a constant prediction: it always gives {own.describe_output(rows[0])}",
        _REMEDY.format("pairing.chance"),
        path=run.path,
        variants=(name,),
        subject=task.name,
    )
    varies = rival is not None and task.samples.units(_unlike_the_usual(task, rival)) >= _ENOUGH
    holds = varies and _could_decide(study, task, name, is_worst=True)
    return Doubt(finding, (task.name,) if holds else (), f"{name} may be broken, and anything would beat it")


def _unlike_the_usual(task: Task, name: str) -> Flags:
    """Which samples a run answers with anything but its commonest output."""
    present, keys = task.present(name), task.predictions[name].output_keys()
    if keys is None or not present.any():
        return present
    keys = keys[task.runs[name].first_rows]
    distinct, times = np.unique(keys[present], return_counts=True, equal_nan=False)
    return np.asarray(present & (keys != distinct[times.argmax()]))


def _pinned(study: Study, task: Task, name: str, rival: str) -> Iterator[Doubt]:
    """One doubt for the metrics that are at their worst, and one for those at their best."""
    run = task.runs[name]
    by_side: dict[bool, dict[str, _Pin]] = {True: {}, False: {}}
    for metric, scores in task.scores[name].items():
        if (theirs := task.scores[rival].get(metric)) and (pin := _pin(task, scores, theirs)):
            by_side[pin.is_worst][metric] = pin
    # Predictions that are right throughout have a doubt of their own, and training runs may all succeed.
    if task.seeds or not task.predictions[name].precomputed:
        del by_side[False]
    for is_worst, pins in by_side.items():
        off = max((pin.rival_off for pin in pins.values()), default=0)
        if not off or (off < _NOTABLE and not task.seeds):
            continue
        told = listing((f"{metric} of exactly {pin.bound:g}" for metric, pin in pins.items()), 3)
        where = f" of {task.name}" if task.name and not task.seeds else ""
        total = count(int(task.present(name).sum()), task.samples.unit if task.seeds else "sample")
        finding = warning(
            "schema.damage.pinned",
            f"{name} has {told} on all {total}{where}, and {rival} does not",
            _REMEDY.format("schema.damage"),
            path=run.path,
            variants=task.scope(name),
            subject=f"{next(iter(pins))} {name} {task.name}".strip(),
        )
        # A training run's score stands for a whole test set.
        is_clear = off >= _ENOUGH or task.seeds or any(one.rows.any() for one in run.failures)
        holds = is_clear and _could_decide(study, task, name, is_worst)
        yield Doubt(
            finding,
            (task.name,) if holds else (),
            f"{name} may not have been measured",
            configuration=name if task.seeds else None,
            metrics=tuple(pins),
        )


def _failed_runs(task: Task, name: str) -> Iterator[Doubt]:
    """A doubt for training runs that score exactly 0, far from the others, as a crash is often recorded."""
    for metric, scores in task.scores[name].items():
        if scores.values is None or not (failed := scores.usable & (scores.values == 0)).any():
            continue
        others = np.abs(scores.values[scores.usable & ~failed])
        if len(others) < 2 or others.min() <= _FAR * others.std(ddof=1) or not np.ptp(others):
            continue
        seeds = task.samples.names(failed)
        finding = warning(
            "schema.damage.failed-runs",
            f"{name} has {metric} of exactly 0 under {task.samples.unit} {listing(seeds)}, and at least "
            f"{number(others.min())} under the others",
            "Check that those runs finished. If this is their true result, waive schema.damage in a review.",
            path=task.runs[name].path,
            variants=task.scope(name),
            samples=seeds,
            subject=f"{metric} {name}",
        )
        reread = partial(without, samples=failed)
        yield Doubt(
            finding,
            (task.name,),
            "the runs that score 0 are left out",
            reread,
            configuration=name,
            metrics=(metric,),
        )


def _pin(task: Task, scores: RunScores, theirs: RunScores) -> _Pin | None:
    if scores.metric.all_classes or (bound := _only_value(scores)) is None:
        return None
    # Any other value may be a coincidence of few grades, or of a deterministic method's runs.
    if bound not in (*scores.metric.range, 0) and (task.seeds or not _varies_widely(theirs)):
        return None
    if (other := theirs.value(theirs.usable)) is None or other == bound:
        return None
    off = theirs.usable if theirs.values is None else theirs.usable & (theirs.values != bound)
    return _Pin(
        bound, (other > bound) == (scores.metric.higher_is_better is not False), task.samples.units(off)
    )


def _varies_widely(scores: RunScores) -> bool:
    return scores.values is not None and len(np.unique(scores.values[scores.usable][:1000])) >= _ENOUGH


def _only_value(scores: RunScores) -> float | None:
    """The score that every sample has, if there is one. For a metric that is no mean, its value."""
    if scores.usable.sum() < 2:
        return None
    if scores.values is None:
        return scores.value(scores.usable)
    held = scores.values[scores.usable]
    if scores.metric.bounds and np.abs(held).max() < _SMOOTHING:
        return 0.0
    return float(held[0]) if (held == held[0]).all() else None


def _could_decide(study: Study, task: Task, name: str, is_worst: bool) -> bool:
    """Whether this variant's extreme scores could make a claim pass.

    They cannot where they only work against the claims, as with a candidate that is worst throughout.
    """
    kinds = {parse_relation(spec.claim).kind for spec in study.plan.claims}
    if not kinds <= {"better", "non-inferior"}:
        return True
    return (is_baseline if is_worst else is_candidate)(task, study.plan, name)
