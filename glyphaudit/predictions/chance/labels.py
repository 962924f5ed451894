"""Predicted classes that are at or below chance in a way that a merely weak model's are not."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from glyphaudit.core import Floats, Index
from glyphaudit.core.flaws import ChanceSign
from glyphaudit.core.repairs import AT_CHANCE, Trial
from glyphaudit.predictions import class_scores
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.repairs import probabilities, skill
from glyphaudit.stats.order import reorderings

_CONFIDENT = 0.5
"""How far from chance to perfect a model's own probabilities must promise to be."""
_SIGMAS, _LEAST_GAP = 3.7, 0.05
_FEWEST_LABELS = 10
_CLOSE_BY_LUCK = 0.03


def signs(
    labels: Classifications, trial: Trial, rivals: Mapping[str, Classifications], is_baseline: bool
) -> Iterator[ChanceSign]:
    if _names_one_class(labels):
        evidence = "no score is high enough for it to name another class"
        yield ChanceSign("constant", evidence, replace(labels, scores=None))
    if _is_below_chance(labels, trial):
        yield ChanceSign("below-chance", "is right far less often than guessing would be")
    elif not is_baseline or not _is_at_chance(labels, trial):
        return
    elif shortfall := _overconfidence(labels, trial):
        yield ChanceSign("confident", f"its outputs are confident: {shortfall}")
    elif pattern := _unlike_guesses(labels, rivals):
        yield ChanceSign("shuffled", pattern)


def _names_one_class(labels: Classifications) -> bool:
    """Whether the scores vary, but give one class throughout."""
    if labels.scores is None or not labels.decided or labels.present.sum() < _FEWEST_LABELS:
        return False
    true, predicted, keys = (
        one[labels.present] for one in (labels.true, labels.predicted, labels.output_keys())
    )
    return bool(not np.ptp(predicted) and np.ptp(true) and np.ptp(keys))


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


def _unlike_guesses(labels: Classifications, rivals: Mapping[str, Classifications]) -> str | None:
    """Why these labels look like a model's in the wrong order and not like guesses, or None.

    Shuffling keeps the class counts, and sorting leaves long runs of one class.
    """
    from scipy.special import chdtr

    true, predicted = labels.true[labels.present], labels.predicted[labels.present]
    if _comes_in_runs(predicted) and not _comes_in_runs(true):
        return "its labels come in long runs, as those of samples sorted by class do"
    given, counts = _class_counts(labels, predicted), {"the truth's": _class_counts(labels, true)}
    for other, rival in list(rivals.items())[:1]:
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
    """A clause that says how far the model falls short of the score that its probabilities imply, or None.

    Scores of only 0 and 1 imply nothing.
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
    """The same for AUROC. Where one class is rare, guessing is accurate too, and only the ranking shows a
    fault.
    """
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
    return f"they imply an {metric} of {promised:.2f}, but it has {found:.2f} and guessing {chance:.2f}"


def _confidence(scores: Floats) -> Floats:
    """The probability of each row's likeliest class."""
    if not class_scores.are_probabilities(scores):
        scores = np.exp(scores - scores.max(1, keepdims=True))
    return np.asarray(scores.max(1) / scores.sum(1).clip(1e-300))
