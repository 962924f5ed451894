"""Errors and correlations of predicted values."""

import math
from functools import partial

import numpy as np

from glyphaudit.core import NON_NEGATIVE, Floats, Means, Metric, Statistics, Sums
from glyphaudit.core.metric import always
from glyphaudit.metrics.rankings import weight_below
from glyphaudit.predictions.values import Regressions

_NO_SPREAD = 1e-10
"""A variance below this share of the whole data set's is rounding."""


def _rmse(predictions: Regressions) -> Sums:
    squares = predictions.errors**2
    return Sums(np.column_stack([squares, np.ones(len(squares))]), lambda s: np.sqrt(s[:, 0] / s[:, 1]))


def _standardised(values: Floats) -> tuple[Floats, float]:
    """The values centred and scaled, so that sums of squares lose no digits, and the scale that was used."""
    known = values[np.isfinite(values)]
    if not known.size or known.min() == known.max():
        return values * 0, 1.0
    return (values - known.mean()) / known.std(), float(known.std())


def _spread(count: Floats, total: Floats, squares: Floats) -> Floats:
    """The sum of squares about the mean; NaN where the values are constant."""
    spread = squares - total**2 / count
    return np.where(spread > _NO_SPREAD * count, spread, np.nan)


def _r2(predictions: Regressions) -> Sums:
    true, scale = _standardised(predictions.true)
    counts = np.column_stack([np.ones(len(true)), true, true**2, (predictions.errors / scale) ** 2])
    return Sums(counts, lambda sums: 1 - sums[:, 3] / _spread(*sums.T[:3]))


def _correlation(sums: Floats) -> Floats:
    count, x, y, xx, yy, xy = sums.T
    return np.asarray(
        ((xy - x * y / count) / np.sqrt(_spread(count, x, xx) * _spread(count, y, yy))).clip(-1, 1)
    )


def _pearson(predictions: Regressions) -> Sums:
    x, y = (_standardised(side)[0] for side in (predictions.true, predictions.predicted))
    return Sums(np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y]), _correlation)


class Spearman(Statistics):
    """Spearman's correlation. The ranks depend on the weights, so they are worked out for each weighting."""

    discrete = True

    def __init__(self, predictions: Regressions) -> None:
        self.present = ~np.isnan(predictions.errors)
        self.places = [
            np.unique(side, return_inverse=True)[1] for side in (predictions.true, predictions.predicted)
        ]

    def aggregate(self, weights: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return _correlation(np.array([self._sums(one) for one in weights]))

    def _sums(self, weights: Floats) -> Floats:
        x, y = (weight_below(places, weights) / weights.sum() - 0.5 for places in self.places)
        return np.array([weights.sum(), *(weights @ term for term in (x, y, x * x, y * y, x * y))])


_error = partial(Metric, higher_is_better=False, range=NON_NEGATIVE, kind=Regressions)
_fit = partial(Metric, higher_is_better=True, range=(-1.0, 1.0), kind=Regressions, is_mean=False)
METRICS = [
    _error(
        name="mae",
        aliases=("abs_error", "abs_err", "absolute_error", "mean_absolute_error"),
        statistics=lambda predictions: Means(np.abs(predictions.errors)),
        shown=always,
        primary=True,
    ),
    _error(
        name="rmse",
        aliases=("root_mean_squared_error",),
        is_mean=False,
        statistics=_rmse,
        shown=always,
        primary=True,
    ),
    _error(
        name="mse",
        aliases=("squared_error", "sq_error", "mean_squared_error"),
        statistics=lambda predictions: Means(predictions.errors**2),
    ),
    _fit(
        name="r2",
        aliases=("rsq", "rsquared", "r_squared"),
        range=(-math.inf, 1.0),
        statistics=_r2,
        convention="against the mean of these true values",
    ),
    _fit(name="pearson", aliases=("pearsonr", "pearson_r"), statistics=_pearson),
    _fit(
        name="spearman",
        aliases=("spearmanr", "spearman_rho"),
        statistics=Spearman,
        convention="ties share their mean rank",
    ),
]
