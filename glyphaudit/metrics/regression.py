"""Errors of predicted values."""

import numpy as np

from glyphaudit.core import NON_NEGATIVE, Means, Metric, Sums
from glyphaudit.core.metric import always
from glyphaudit.predictions.values import Regressions


def _rmse(predictions: Regressions) -> Sums:
    squares = predictions.errors**2
    return Sums(np.column_stack([squares, np.ones(len(squares))]), lambda s: np.sqrt(s[:, 0] / s[:, 1]))


METRICS = [
    Metric(
        name="mae",
        aliases=("abs_error", "abs_err", "absolute_error", "mean_absolute_error"),
        higher_is_better=False,
        range=NON_NEGATIVE,
        kind=Regressions,
        statistics=lambda predictions: Means(np.abs(predictions.errors)),
        shown=always,
        primary=True,
    ),
    Metric(
        name="rmse",
        aliases=("root_mean_squared_error",),
        higher_is_better=False,
        range=NON_NEGATIVE,
        is_mean=False,
        kind=Regressions,
        statistics=_rmse,
        shown=always,
        primary=True,
    ),
]
