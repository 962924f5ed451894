"""Predictions at or below chance in a way that a merely weak model is not, where no repair was found."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, is_baseline, is_meant_to_guess, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Floats, Index, Task
from glyphaudit.core.repairs import AT_CHANCE, BEYOND_LUCK, Trial
from glyphaudit.predictions import class_scores
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.repairs import probabilities, skill, values
from glyphaudit.predictions.values import Regressions
from glyphaudit.stats.order import reorderings
from glyphaudit.study.load import Study
from glyphaudit.study.repairs import is_scale_free, probed_order, trial_of

_CONFIDENT = 0.5
"""How far from chance to perfect a model's own probabilities must promise to be."""
_SIGMAS, _LEAST_GAP = 3.7, 0.05
_CLEAR_SKILL, _FEWEST_LABELS = 0.3, 10
_FAR_BELOW, _MOST_CHOICES, _LOOKED_AT = 0.001, 10, 2000
_CLOSE_BY_LUCK, _FEWEST_VALUES = 0.03, 100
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
            if name in task.repairs or not isinstance(own, Classifications | Regressions):
                continue
            baseline = is_baseline(task, study.plan, name)
            if (trial := trial_of(task, name)) is None:
                continue
            if isinstance(own, Classifications):
                yield from _of_labels(task, name, own, trial, baseline)
            elif baseline and _is_shuffled(task, own, trial):
                yield from _shuffled(task, name, "its values vary as the truth does")
            elif baseline and not is_scale_free(study.plan):
                yield from _of_values(task, name, own, trial)


def _of_graded_choices(task: Task, name: str) -> Iterator[Doubt]:
    """0/1 scores, where the truth is one of a few choices: an exact test against half of chance."""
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


def _of_labels(
    task: Task, name: str, labels: Classifications, trial: Trial, is_baseline: bool
) -> Iterator[Doubt]:
    if _names_one_class(task, name, labels):
        message = f"{name} makes a constant prediction: no score is high enough for it to name another class"
        remedy = "Check its cut-off. On imbalanced data, compare by --metric auroc or macro_f1."
        yield Doubt(warning("pairing.chance.constant", message, remedy, **about(task, name)), (), "")
    if _is_below_chance(labels, trial):
        message = f"{name} is right far less often than guessing would be"
        yield from _broken(task, name, "pairing.order.below-chance", message, is_baseline)
    elif not is_baseline or not _is_at_chance(labels, trial):
        return
    elif told := _overconfidence(labels, trial):
        message = f"{name} is at chance although its outputs are confident: {told}"
        yield from _broken(task, name, "pairing.chance.confident", message)
    elif told := _unlike_guesses(task, name, labels):
        yield from _shuffled(task, name, told)


def _names_one_class(task: Task, name: str, labels: Classifications) -> bool:
    """Whether its scores vary, but give one class throughout, and some metric goes by that class."""
    if labels.scores is None or not labels.decided or labels.present.sum() < _FEWEST_LABELS:
        return False
    true, predicted, keys = (
        one[labels.present] for one in (labels.true, labels.predicted, labels.output_keys())
    )
    if np.ptp(predicted) or not np.ptp(true) or not np.ptp(keys):
        return False
    return any(one.under(replace(labels, scores=None)) for one in task.scores[name].values())


def _shuffled(task: Task, name: str, sign: str) -> Iterator[Doubt]:
    if not is_meant_to_guess(task.runs[name].variant):
        yield from _broken(task, name, "pairing.chance.shuffled", f"{name} is at chance although {sign}")


def _broken(task: Task, name: str, code: str, message: str, is_baseline: bool = True) -> Iterator[Doubt]:
    """A doubt that this variant is broken, unless pairing.order has found the cause.

    Only a broken baseline makes a claim inconclusive, since a broken candidate wins nothing.
    """
    if (probe := probed_order(task, name)[0]) is None or probe.outcome != "misordered":
        remedy = f"{_BROKEN} If the model is that poor, waive {code.rpartition('.')[0]} in a review."
        finding = warning(code, message, remedy, **about(task, name))
        reading = f"{name} may be broken, and anything would beat it"
        yield Doubt(finding, (task.name,) if is_baseline else (), reading)


def _is_below_chance(labels: Classifications, trial: Trial) -> bool:
    """Whether the predictions do clearly worse than chance.

    That finds a weak model with its classes mixed up, which no repair would improve enough to be confirmed.
    """
    rows = trial.rows
    if labels.scores is not None and labels.scores.shape[1] == 2:
        turned = probabilities.ranking_skill(replace(labels, scores=labels.scores[:, ::-1]), rows)
        return turned.value > AT_CHANCE and turned.surprise * trial.independent > _SIGMAS**2 / 2
    true, predicted = labels.true[rows], labels.predicted[rows]
    chance, spread = reorderings.chance_accuracy(true, predicted)
    shortfall = max(_SIGMAS * spread / np.sqrt(trial.independent), AT_CHANCE * chance)
    return bool(np.mean(true == predicted) < chance - shortfall)


def _is_at_chance(labels: Classifications, trial: Trial) -> bool:
    skills = [skill.of_labels(labels.true[trial.rows], labels.predicted[trial.rows])]
    if labels.scores is not None and labels.scores.shape[1] == 2:
        skills.append(probabilities.ranking_skill(labels, trial.rows))
    some = (one.value > AT_CHANCE / 2 and one.surprise * trial.independent > skill.SOME for one in skills)
    return labels.decided and not any(some)


def _unlike_guesses(task: Task, name: str, labels: Classifications) -> str | None:
    """Why these labels look like a model's in the wrong order and not like guesses, or None.

    Shuffling keeps the class counts, and sorting leaves long runs of one class.
    """
    from scipy.special import chdtr

    true, predicted = labels.true[labels.present], labels.predicted[labels.present]
    if _comes_in_runs(predicted) and not _comes_in_runs(true):
        return "its labels come in long runs, as those of samples sorted by class do"
    given, counts = _class_counts(labels, predicted), {"the truth's": _class_counts(labels, true)}
    rivals = [pair for pair in task.of_kind(Classifications).items() if pair[0] != name]
    for other, rival in rivals[:1]:
        counts[f"those of {other}"] = _class_counts(rival, rival.predicted[rival.present])
    for whose, expected in counts.items() if len(given) > 1 else ():
        # Pearson's statistic. Counts are whole, so even equal ones stand for a gap of up to a half.
        gaps = sum(((given[one] - n) ** 2 + 0.25) / n for one, n in expected.items())
        if given.keys() <= expected.keys() and chdtr(len(expected) - 1, gaps) < _CLOSE_BY_LUCK:
            return f"its class counts are closer to {whose} than guesses would be"
    return None


def _comes_in_runs(classes: Index) -> bool:
    by_luck, spread = reorderings.chance_accuracy(classes, classes)
    return bool(np.mean(classes[1:] == classes[:-1]) > by_luck + max(_SIGMAS * spread, (1 - by_luck) / 3))


def _class_counts(labels: Classifications, classes: Index) -> Counter[str]:
    return Counter({labels.classes[one]: int(n) for one, n in enumerate(np.bincount(classes)) if n})


def _overconfidence(labels: Classifications, trial: Trial) -> str | None:
    """Words that set the model's score beside the one that its probabilities predict, if it falls short.

    Scores of only 0 and 1 predict nothing.
    """
    rows = trial.rows
    if labels.scores is None or np.isin(labels.scores[rows], (0, 1)).all():
        return None
    told = _promised_accuracy(labels, labels.scores[rows], trial)
    if labels.scores.shape[1] == 2:
        told = told or _promised_auroc(labels, labels.scores[rows], trial)
        if told and probabilities.never_below_half(labels, rows) and np.ptp(labels.scores[rows, 1]) > 0.1:
            told += ". No score is below 0.5, so they may be the confidence in the winning class"
    return told


def _promised_accuracy(labels: Classifications, scores: Floats, trial: Trial) -> str | None:
    true, predicted = labels.true[trial.rows], labels.predicted[trial.rows]
    chance, accuracy = reorderings.chance_accuracy(true, predicted)[0], float(np.mean(true == predicted))
    spread = np.sqrt(accuracy * (1 - accuracy) / (len(true) * trial.independent))
    return _shortfall("accuracy", accuracy, chance, float(_confidence(scores).mean()), spread)


def _promised_auroc(labels: Classifications, scores: Floats, trial: Trial) -> str | None:
    """Where one class is rare, guessing is accurate too, and only the ranking shows a broken model."""
    positive = np.sort(class_scores.second_probability(scores))
    negative, positives = 1 - positive, int((labels.true[trial.rows] == 1).sum())
    pairs = positives * (len(scores) - positives) * trial.independent
    if not pairs or not positive.any() or not negative.any():
        return None
    promised = positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum())
    auroc = (1 + probabilities.ranking_skill(labels, trial.rows).value) / 2
    return _shortfall("AUROC", auroc, 0.5, float(promised), np.sqrt((len(scores) + 1) / (12 * pairs)))


def _shortfall(metric: str, found: float, chance: float, promised: float, spread: float) -> str | None:
    if promised < chance + _CONFIDENT * (1 - chance) or promised - found <= max(_SIGMAS * spread, _LEAST_GAP):
        return None
    return f"its {metric} is {found:.2f}, where guessing gives {chance:.2f} and it promises {promised:.2f}"


def _confidence(scores: Floats) -> Floats:
    """The probability of each row's likeliest class."""
    if not class_scores.are_probabilities(scores):
        scores = np.exp(scores - scores.max(1, keepdims=True))
    return np.asarray(scores.max(1) / scores.sum(1).clip(1e-300))


def _is_shuffled(task: Task, written: Regressions, trial: Trial) -> bool:
    """Whether predicted values look shuffled, and not like those of a model that learnt nothing.

    Such a model stays near a constant. Another variant must also show that the truth can be predicted.
    """
    true, predicted = written.true[trial.rows], written.predicted[trial.rows]
    if len(true) < _FEWEST_VALUES or abs(predicted.mean() - true.mean()) >= true.std() / 4:
        return False
    if not 0.6 < predicted.std() / true.std() < 1.2 or skill.of_values(true, predicted).surprise > skill.SOME:
        return False
    everyone = task.of_kind(Regressions).values()
    return any(
        np.nanmean((one.predicted - one.true) ** 2) < (1 - _CLEAR_SKILL) * true.var() for one in everyone
    )


def _of_values(task: Task, name: str, written: Regressions, trial: Trial) -> Iterator[Doubt]:
    """The doubts about predicted values that are no better than a constant.

    An unknown scale or offset looks just like a biased model, or one regularised almost to a constant.
    """
    if values.skill_of(written, trial.rows).value > AT_CHANCE:
        return
    true, predicted = written.true[trial.fit], written.predicted[trial.fit]
    line = values.best_line(true, predicted)
    rescaled = replace(written, predicted=line(written.predicted))
    evidence = values.skill_of(rescaled, trial.rows).surprise * trial.independent
    if values.skill_of(rescaled, trial.confirm).value < _CLEAR_SKILL or evidence < BEYOND_LUCK:
        return
    message = (
        f"The values of {name} follow the truth, yet do little or no better than a constant: "
        f"{values.described(line)}"
    )
    remedy = "Check that they are on the truth's scale. If they are, waive pairing.chance in a review."
    finding = warning("pairing.chance.scale", message, remedy, **about(task, name))
    reread = partial(Task.under, changed={name: rescaled})
    yield Doubt(finding, (task.name,), f"{name} is put on that scale", reread)
