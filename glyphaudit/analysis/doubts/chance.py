"""Predictions at or below chance in a way that a merely weak model is not, where no repair was found."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.core import Floats, Index, Task
from glyphaudit.core.repairs import AT_CHANCE, BEYOND_LUCK, Trial
from glyphaudit.model import Finding
from glyphaudit.order import reorderings
from glyphaudit.predictions import class_scores
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.repairs import probabilities, skill, values
from glyphaudit.predictions.values import Regressions
from glyphaudit.study.load import Study
from glyphaudit.study.repairs import is_scale_free, trial_of

_CONFIDENT = 0.5
"""How far from chance to perfect a model's own probabilities must promise to be."""
_SIGMAS, _LEAST_GAP = 3.7, 0.05
_RESCALED_SKILL = 0.3
_BROKEN = "Check that its rows are in order, and that its classes are numbered as the truth's are."


def find(study: Study) -> Iterator[Doubt]:
    named = {one.baseline for one in study.plan.claims} | {one.baseline for one in study.plan.comparisons}
    for task in study.evaluations:
        for name, own in task.predictions.items():
            if name in task.repairs or not isinstance(own, Classifications | Regressions):
                continue
            is_baseline = len(task.scores) > 1 and task.runs[name].variant in {task.baseline, *named}
            if (trial := trial_of(task, name)) is None:
                continue
            if isinstance(own, Classifications):
                yield from _of_labels(task, name, own, trial, is_baseline)
            elif is_baseline and not is_scale_free(study.plan):
                yield from _of_values(task, name, own, trial)


def _of_labels(
    task: Task, name: str, labels: Classifications, trial: Trial, is_baseline: bool
) -> Iterator[Doubt]:
    if _is_below_chance(labels, trial):
        code, message = "pairing.order.below-chance", f"{name} is right far less often than guessing would be"
    elif is_baseline and (told := _confident_at_chance(labels, trial)):
        code, message = (
            "pairing.chance.confident",
            f"{name} is at chance although its outputs are confident: {told}",
        )
    else:
        return
    if _is_misordered(task, name):
        return
    remedy = f"{_BROKEN} If the model is that poor, waive {code.rpartition('.')[0]} in a review."
    finding = Finding.of(
        code,
        "warning",
        message,
        path=task.runs[name].path,
        variants=(name,),
        subject=task.name,
        remedy=remedy,
    )
    # A broken candidate wins nothing, so its warning holds no claim open.
    yield Doubt(
        finding, (task.name,) if is_baseline else (), f"{name} may be broken, and anything would beat it"
    )


def _is_misordered(task: Task, name: str) -> bool:
    """pairing.order then names the cause."""
    run, present = task.runs[name], task.present(name)
    rows = np.flatnonzero(run.by_row(present, False))
    probe = task.predictions[name].probe_order(
        rows, task.samples.ids[run.sample[rows]], task.samples.units(present)
    )
    return probe is not None and probe.outcome == "misordered" and run.copies.max() == 1


def _is_below_chance(labels: Classifications, trial: Trial) -> bool:
    """A weak model with its classes mixed up is not lifted far enough to confirm a repair."""
    rows = trial.rows
    if labels.scores is not None and labels.scores.shape[1] == 2:
        turned = probabilities.ranking_skill(replace(labels, scores=labels.scores[:, ::-1]), rows)
        return turned.value > AT_CHANCE and turned.surprise * trial.independent > _SIGMAS**2 / 2
    true, predicted = labels.true[rows], labels.predicted[rows]
    chance, spread = reorderings.chance_accuracy(true, predicted)
    shortfall = max(_SIGMAS * spread / np.sqrt(trial.independent), AT_CHANCE * chance)
    return bool(np.mean(true == predicted) < chance - shortfall)


def _confident_at_chance(labels: Classifications, trial: Trial) -> str | None:
    """The score that it has, beside the one that it promises. Scores of only 0 and 1 promise nothing."""
    rows = trial.rows
    if labels.scores is None or not labels.decided or np.isin(labels.scores[rows], (0, 1)).all():
        return None
    is_binary = labels.scores.shape[1] == 2
    skills = [skill.of_labels(labels.true[rows], labels.predicted[rows])]
    if is_binary:
        skills.append(probabilities.ranking_skill(labels, rows))
    if any(one.value > AT_CHANCE / 2 and one.surprise * trial.independent > skill.SOME for one in skills):
        return None
    told = _promised_accuracy(labels, labels.scores[rows], trial)
    if is_binary:
        told = told or _promised_auroc(labels, labels.scores[rows], trial)
        if told and probabilities.never_below_half(labels, rows) and np.ptp(labels.scores[rows, 1]) > 0.1:
            told += ". No score is below 0.5, so they may be the confidence in the winning class"
    return told


def _promised_accuracy(labels: Classifications, scores: Floats, trial: Trial) -> str | None:
    true, predicted = labels.true[trial.rows], labels.predicted[trial.rows]
    chance, accuracy = reorderings.chance_accuracy(true, predicted)[0], float(np.mean(true == predicted))
    spread = np.sqrt(accuracy * (1 - accuracy) / (len(true) * trial.independent))
    return _unkept("accuracy", accuracy, chance, float(_confidence(scores).mean()), spread)


def _promised_auroc(labels: Classifications, scores: Floats, trial: Trial) -> str | None:
    """Where one class is rare, guessing is accurate too, and only the ranking shows a broken model."""
    positive = np.sort(class_scores.second_probability(scores))
    negative, positives = 1 - positive, int((labels.true[trial.rows] == 1).sum())
    pairs = positives * (len(scores) - positives) * trial.independent
    if not pairs or not positive.any() or not negative.any():
        return None
    promised = positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum())
    auroc = (1 + probabilities.ranking_skill(labels, trial.rows).value) / 2
    return _unkept("AUROC", auroc, 0.5, float(promised), np.sqrt((len(scores) + 1) / (12 * pairs)))


def _unkept(metric: str, found: float, chance: float, promised: float, spread: float) -> str | None:
    if promised < chance + _CONFIDENT * (1 - chance) or promised - found <= max(_SIGMAS * spread, _LEAST_GAP):
        return None
    return f"its {metric} is {found:.2f}, where guessing gives {chance:.2f} and it promises {promised:.2f}"


def _confidence(scores: Floats) -> Floats:
    """The probability of each row's likeliest class."""
    if not class_scores.are_probabilities(scores):
        scores = np.exp(scores - scores.max(1, keepdims=True))
    return np.asarray(scores.max(1) / scores.sum(1).clip(1e-300))


def _of_values(task: Task, name: str, written: Regressions, trial: Trial) -> Iterator[Doubt]:
    """An unknown unit or offset looks just like a biased model, or one regularised almost to a constant."""
    if values.skill_of(written, trial.rows).value > AT_CHANCE:
        return
    true, predicted = written.true[trial.fit], written.predicted[trial.fit]
    line = values.best_line(true, predicted)
    lifted = _skill_on(written, line, trial.confirm)
    evidence = values.skill_of(replace(written, predicted=line(written.predicted)), trial.rows).surprise
    if lifted < _RESCALED_SKILL or evidence * trial.independent < BEYOND_LUCK:
        return
    offset, slope = line(np.zeros(1))[0], np.diff(line(np.arange(2.0)))[0]
    finding = Finding.of(
        "pairing.chance.scale",
        "warning",
        f"The values of {name} follow the truth, yet do little or no better than a constant: "
        f"the truth is about {slope:.3g} × the prediction {'+' if offset >= 0 else '-'} {abs(offset):.3g}",
        path=task.runs[name].path,
        variants=(name,),
        subject=task.name,
        remedy="Check that they are on the truth's scale. If they are, waive pairing.chance in a review.",
    )
    yield Doubt(finding, (task.name,), f"{name} is put on that scale", partial(_rescaled, name, line))


def _skill_on(written: Regressions, line: Callable[[Floats], Floats], rows: Index) -> float:
    return skill.of_values(written.true[rows], line(written.predicted[rows])).value


def _rescaled(name: str, line: Callable[[Floats], Floats], task: Task) -> Task:
    own = task.of_kind(Regressions)[name]
    return task.under({name: replace(own, predicted=line(own.predicted))})
