"""Metrics of how well probabilities match what happens: the Brier score, log loss and calibration error."""

from typing import Literal

import numpy as np

from glyphaudit.core import Flags, Floats, Means, Sums
from glyphaudit.predictions import class_scores
from glyphaudit.predictions.labels import Classifications

BINS = 15
_EPSILON = float(np.finfo(np.float64).eps)


def _chances(labels: Classifications) -> Floats | None:
    """Each row's class probabilities, NaN where it has no result; None if there are no probabilities."""
    if labels.scores is None or labels.order_only:
        return None
    return class_scores.probabilities(np.where(labels.present[:, None], labels.scores, np.nan))


def has_two_scores(labels: Classifications) -> bool:
    return labels.scores is not None and labels.scores.shape[1] == 2


def brier(labels: Classifications) -> Means | None:
    if (chances := _chances(labels)) is None:
        return None
    squares = ((chances - (labels.true[:, None] == np.arange(chances.shape[1]))) ** 2).sum(axis=1)
    return Means(squares / 2 if has_two_scores(labels) else squares)


def surprise(chances: Floats) -> Floats:
    """The negative logarithm of probabilities, which are clipped as scikit-learn clips them."""
    return np.asarray(-np.log(chances.clip(_EPSILON, 1 - _EPSILON)))


def log_loss(labels: Classifications) -> Means | None:
    if (chances := _chances(labels)) is None:
        return None
    return Means(surprise(chances[np.arange(len(chances)), labels.true]))


def calibration_error(labels: Classifications, bins: int = BINS) -> Sums | None:
    """The gap between the top class's confidence and its accuracy, in bins of equal width."""
    if (chances := _chances(labels)) is None:
        return None
    return _binned_gaps(chances.max(axis=1), chances.argmax(axis=1) == labels.true, bins)


def binary_calibration_error(labels: Classifications, bins: int) -> Sums | None:
    """The gap between the second class's probability and its frequency, as torchmetrics measures it."""
    if not has_two_scores(labels) or (chances := _chances(labels)) is None:
        return None
    return _binned_gaps(chances[:, 1], labels.true == 1, bins, side="right")


def _binned_gaps(
    confidence: Floats, happened: Flags, bins: int, side: Literal["left", "right"] = "left"
) -> Sums:
    """The calibration error over `bins` equal bins.

    A confidence on the edge between two bins falls into the one on that `side`.
    """
    gaps = happened - confidence
    own_bin = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], confidence, side)
    counts = np.column_stack([gaps[:, None] * (own_bin[:, None] == np.arange(bins)), np.ones(len(gaps))])
    return Sums(counts, lambda sums: np.abs(sums[:, :-1]).sum(axis=1) / sums[:, -1])
