"""How far predictions are above chance, and how unlikely that is by luck."""

import math

import numpy as np

from glyphaudit.core import Flags, Floats, Index
from glyphaudit.core.repairs import Skill

NO_SKILL = Skill(0.0, 0.0)
SOME = 3.0
"""The `Skill.surprise` that luck reaches about once in a hundred times."""
_SHARES_KNOWN = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.999])


def of_labels(true: Index, predicted: Index, among: Flags | None = None) -> Skill:
    """Cohen's kappa. `among` judges only some rows, against the class frequencies of all."""
    if not len(true):
        return NO_SKILL
    chance = np.bincount(true, minlength=predicted.max() + 1)[predicted] / len(true)
    hits = true == predicted
    if among is not None:
        chance, hits = chance[among], hits[among]
    if (room := len(hits) - chance.sum()) < 1e-9:
        return NO_SKILL
    # The likelihood ratio of a model that knows some share of the answers and guesses the rest.
    frequencies, times = np.unique(chance[hits], return_counts=True)
    known = _SHARES_KNOWN[:, None]
    ratios = np.log(1 - known + known / frequencies) @ times + (~hits).sum() * np.log(1 - _SHARES_KNOWN)
    return Skill(float((hits.sum() - chance.sum()) / room), max(0.0, float(ratios.max())))


def of_scores(positive: Flags, scores: Floats) -> Skill:
    """2 AUROC - 1, with the Mann-Whitney test."""
    n, positives = len(positive), int(positive.sum())
    if positives in (0, n):
        return NO_SKILL
    ranks = _centred_ranks(scores)
    value = 2 * ranks[positive].sum() / (positives * (n - positives))
    correlation = max(0.0, _correlation(ranks, positive.astype(np.float64) - positives / n))
    return Skill(float(value), (n - 1) * correlation**2 / 2)


def of_values(true: Floats, predicted: Floats) -> Skill:
    """The share of a constant's error that is removed: squared or absolute, whichever gives more."""
    if len(true) < 3 or np.ptp(true) == 0:
        return NO_SKILL
    if not np.isfinite(predicted).all():
        return Skill(-math.inf, 0.0)
    with np.errstate(over="ignore"):
        squared = np.mean((predicted - true) ** 2) / true.var()
        absolute = np.abs(predicted - true).mean() / np.abs(true - np.median(true)).mean()
    # Spearman's correlation, since one outlier can make Pearson's.
    correlation = max(0.0, _correlation(_centred_ranks(true), _centred_ranks(predicted)))
    surprise = -(len(true) - 2) / 2 * math.log(1 - min(correlation**2, 0.95))
    return Skill(1 - float(min(squared, absolute)), surprise)


def _centred_ranks(values: Floats) -> Floats:
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((ties.cumsum() - ties / 2)[places] - len(values) / 2)


def _correlation(first: Floats, second: Floats) -> float:
    """The correlation of two centred arrays; 0 where one is constant."""
    spread = math.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread else 0.0
