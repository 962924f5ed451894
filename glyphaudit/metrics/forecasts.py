"""Errors of forecasts over all steps, and at each step ahead: mse_h3 is the MSE at the third."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import Floats, Means, Metric, Sums
from glyphaudit.metrics import regression
from glyphaudit.predictions.forecasts import Forecasts
from glyphaudit.predictions.scores import pooled_ratio

_OF_ONE_VALUE = {metric.name: metric for metric in regression.METRICS}


def _totals(loss: Callable[[Floats], Floats], forecasts: Forecasts) -> Floats:
    """For each row, the sum of its losses and their number; NaN for a missing result."""
    losses, known = loss(forecasts.predicted - forecasts.true), ~np.isnan(forecasts.true)
    totals = np.column_stack([losses.sum(axis=(1, 2), where=known), known.sum(axis=(1, 2))])
    return np.where(forecasts.present[:, None], totals, np.nan)


def _mean(loss: Callable[[Floats], Floats], forecasts: Forecasts) -> Means | Sums:
    """The mean loss over all values. A row whose truth has gaps weighs less in proportion."""
    totals = _totals(loss, forecasts)
    sizes = totals[totals[:, 1] > 0, 1]
    if sizes.size and np.ptp(sizes):
        return pooled_ratio(totals)
    with np.errstate(invalid="ignore"):
        return Means(totals[:, 0] / totals[:, 1], forecasts.present)


def _rmse(forecasts: Forecasts) -> Sums:
    return Sums(_totals(np.square, forecasts), lambda sums: np.sqrt(sums[:, 0] / sums[:, 1]))


def _metric(name: str, statistics: Callable[[Forecasts], Means | Sums]) -> Metric:
    """The regression metric of this name, adapted to forecasts."""
    return replace(
        _OF_ONE_VALUE[name],
        kind=Forecasts,
        statistics=statistics,
        by_class=True,
        classes_shown=lambda _: name == "mae",
        convention="over all steps and series",
    )


METRICS = [
    _metric("mae", partial(_mean, np.abs)),
    _metric("rmse", _rmse),
    _metric("mse", partial(_mean, np.square)),
]
