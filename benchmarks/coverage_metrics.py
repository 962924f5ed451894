"""Scenarios for coverage_study.py: metrics that are not means of sample scores."""

import numpy as np
from coverage_means import UNIT_RANGE
from scipy import stats


def macro_f1(right_before, right_after):
    """Two equal classes and errors at the same rate in each, so macro F1 tends to accuracy."""

    def draw(rng, n):
        truth = np.arange(n) % 2
        guesses = [np.where(rng.random(n) < right, truth, 1 - truth) for right in (right_before, right_after)]

        def score(weights, guess):
            hits = [weights @ ((guess == k) & (truth == k)) for k in (0, 1)]
            return sum(hits[k] / (weights @ (1.0 * (guess == k) + (truth == k))) for k in (0, 1))

        return lambda weights: score(weights, guesses[1]) - score(weights, guesses[0]), np.ones(n)

    return right_after - right_before, draw, {"discrete": True, "bounds": UNIT_RANGE}


def auroc(gap_before, gap_after):
    """Two equal classes with normal scores, correlated between the variants."""

    def draw(rng, n):
        truth, common = np.arange(n) % 2, rng.normal(size=n)
        scores = [(common + rng.normal(size=n)) / 2**0.5 + gap * truth for gap in (gap_before, gap_after)]
        before, after = (1.0 * (score[1::2, None] > score[None, ::2]) for score in scores)

        def metric(weights):
            positive, negative = weights[:, 1::2], weights[:, ::2]
            return ((positive @ (after - before)) * negative).sum(1) / (positive.sum(1) * negative.sum(1))

        return metric, np.ones(n)

    truth = float(stats.norm.cdf(gap_after / 2**0.5) - stats.norm.cdf(gap_before / 2**0.5))
    return truth, draw, {"discrete": True, "bounds": UNIT_RANGE}


def pooled_dice():
    """Lognormal object sizes, so a few objects carry the value."""

    def draw(rng, n):
        size = rng.lognormal(size=n)
        gain = size * (rng.beta(9, 1, n) - rng.beta(8, 2, n))
        return lambda weights: (weights @ gain) / (weights @ size), size

    return 0.1, draw, {"bounds": UNIT_RANGE}


def rmse():
    """Normal errors with standard deviations of 1 and 0.8, correlated between the variants."""

    def draw(rng, n):
        before, after = np.square((rng.normal(size=n) + rng.normal(size=(2, n))) / 2**0.5 * [[1.0], [0.8]])
        return lambda w: (np.sqrt(w @ after) - np.sqrt(w @ before)) / np.sqrt(w.sum(1)), np.ones(n)

    return -0.2, draw, {}


METRICS = {
    "Macro F1, 0.70 to 0.80": macro_f1(0.7, 0.8),
    "Macro F1, 0.90 to 0.99": macro_f1(0.9, 0.99),
    "AUROC, 0.76 to 0.86": auroc(1.0, 1.5),
    "AUROC, 0.92 to 0.98": auroc(2.0, 3.0),
    "Pooled Dice, uneven objects": pooled_dice(),
    "RMSE, 1.0 to 0.8": rmse(),
}
