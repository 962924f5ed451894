"""Predictions at or below chance in a way that a merely weak model is not, where no repair was found."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, is_baseline, is_meant_to_guess, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Predictions, Task
from glyphaudit.core.flaws import ChanceSign
from glyphaudit.study.load import Study
from glyphaudit.study.repairs import is_scale_free, probed_order, trial_of

_FAR_BELOW, _MOST_CHOICES, _LOOKED_AT = 0.001, 10, 2000
_BROKEN = "Check that its rows are in order, and that its classes are numbered as the truth's are."


@doubt_rule(
    "pairing.chance",
    "Predictions depend on the samples",
    remedy="Check that the model was trained and loaded, and that its rows are in the truth's order.",
    idle="there are no predictions",
)
def examined(study: Study) -> int:
    """A constant prediction is a warning: on imbalanced data it can have the best accuracy.

    Anything beats a baseline that is constant, or at chance although its outputs are confident, or whose
    labels or values are distributed as no guesses are. A claim against it is inconclusive until a reviewer
    waives the warning. Where a baseline's values follow the truth on another scale, a claim is tested again
    with them rescaled.
    """
    runs = [(task, name) for task in study.evaluations for name in task.scores]
    return sum(len(task.runs[name]) for task, name in runs if not task.predictions[name].precomputed)


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations:
        for name, own in task.predictions.items():
            if own.precomputed and name in task.scores and is_baseline(task, study.plan, name):
                yield from _of_graded_choices(task, name)
            if own.precomputed or name in task.repairs or (trial := trial_of(task, name)) is None:
                continue
            rivals = {other: one for other, one in task.of_kind(type(own)).items() if other != name}
            baseline = is_baseline(task, study.plan, name)
            for sign in own.signs_of_chance(trial, rivals, baseline):
                yield from _doubts(study, task, name, sign)


def _doubts(study: Study, task: Task, name: str, sign: ChanceSign) -> Iterator[Doubt]:
    """The doubt that a sign raises, unless the plan's metrics or the variant's name make it harmless."""
    if sign.cause == "constant":
        if any(scores.under(sign.changed) for scores in task.scores[name].values() if sign.changed):
            message = f"{name} makes a constant prediction: {sign.evidence}"
            remedy = "Check its cut-off. On imbalanced data, compare by --metric auroc or macro_f1."
            yield Doubt(warning("pairing.chance.constant", message, remedy, **about(task, name)), (), "")
    elif sign.cause == "below-chance":
        baseline = is_baseline(task, study.plan, name)
        yield from _broken(task, name, "pairing.order.below-chance", f"{name} {sign.evidence}", baseline)
    elif sign.cause == "scale":
        if sign.changed and not is_scale_free(study.plan):
            yield _on_another_scale(task, name, sign.evidence, sign.changed)
    elif sign.cause == "confident" or not is_meant_to_guess(task.runs[name].variant):
        message = f"{name} is at chance although {sign.evidence}"
        yield from _broken(task, name, f"pairing.chance.{sign.cause}", message)


def _on_another_scale(task: Task, name: str, line: str, rescaled: Predictions) -> Doubt:
    message = f"The values of {name} follow the truth, yet do little or no better than a constant: {line}"
    remedy = "Check that they are on the truth's scale. If they are, waive pairing.chance in a review."
    finding = warning("pairing.chance.scale", message, remedy, **about(task, name))
    reread = partial(Task.under, changed={name: rescaled})
    return Doubt(finding, (task.name,), f"{name} is put on the truth's scale", reread)


def _of_graded_choices(task: Task, name: str) -> Iterator[Doubt]:
    """A doubt where 0/1 scores on multiple-choice questions are clearly below half of what guessing gets."""
    scores, choices = task.main_scores(name), _true_choices(task, name)
    if scores is None or choices is None or not scores.metric.higher_is_better:
        return
    right, n_choices = np.asarray(scores.values)[scores.usable], len(choices)
    # With none right it is pinned, which is a doubt of its own.
    if not 0 < right.sum() < len(right) / n_choices / 2 or not np.isin(right, (0, 1)).all():
        return
    from scipy.special import bdtr

    is_guess = is_meant_to_guess(task.runs[name].variant)
    if not is_guess and bdtr(right.sum(), len(right), 1 / n_choices / 2) < _FAR_BELOW:
        message = f"{name} is right on {right.mean():.1%} of the samples, and guessing on {1 / n_choices:.0%}"
        remedy = "Check how its answers were parsed. If it is that poor, waive pairing.order in a review."
        finding = warning("pairing.order.below-chance", message, remedy, **about(task, name))
        yield Doubt(finding, (task.name,), f"{name} may be broken, and anything would beat it")


def _true_choices(task: Task, name: str) -> list[str] | None:
    """The values of a column of true answers, where they are few and about equally common."""
    run = task.runs[name]
    if run.table is None or len(columns := run.columns_of("label")) != 1:
        return None
    codes, choices = run.table.head(_LOOKED_AT).labels(columns[0]).factorize()
    is_few = 1 < len(choices) <= _MOST_CHOICES and np.bincount(codes).min() * len(choices) > len(codes) / 2
    return choices.tolist() if is_few else None


def _broken(task: Task, name: str, code: str, message: str, is_baseline: bool = True) -> Iterator[Doubt]:
    """A doubt that this variant is broken, unless pairing.order has found the cause.

    Only a broken baseline makes a claim inconclusive, since a broken candidate wins nothing.
    """
    if (probe := probed_order(task, name)[0]) is None or probe.outcome != "misordered":
        remedy = f"{_BROKEN} If the model is that poor, waive {code.rpartition('.')[0]} in a review."
        finding = warning(code, message, remedy, **about(task, name))
        reading = f"{name} may be broken, and anything would beat it"
        yield Doubt(finding, (task.name,) if is_baseline else (), reading)
