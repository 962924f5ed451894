"""The intervals that a report's author might have used, for tracing a published one."""

import math
from statistics import NormalDist

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from glyphaudit.model import Estimate
from glyphaudit.model.methods import NORMAL, PERCENTILE_BOOTSTRAP, WILSON
from glyphaudit.stats.distributions import critical
from glyphaudit.stats.formulas import Fit, cr2, norm, skew_of_sum, wilson
from glyphaudit.stats.inputs import (
    NOISE,
    Codes,
    Floats,
    Groups,
    Labels,
    as_scores,
    check_options,
    is_binary,
    unusable,
)
from glyphaudit.stats.means import fitted
from glyphaudit.stats.resampling import SEED, percentiles, replicate, standard_error

_RESAMPLES = 2000
_AUTHORS_RESAMPLES = 1000
# Above this, the bootstrap's large-sample limit is nearer to it than its own Monte Carlo error.
_MOST_DRAWS = 2e7


def recognised_intervals(
    values: ArrayLike,
    *,
    groups: Labels | None = None,
    strata: Labels | None = None,
    level: float = 0.95,
    weight: str = "sample",
) -> list[Estimate]:
    """Common intervals for the mean of `values`, shape (samples,), sound or not.

    A method appears once for each of its usual forms. With groups, "t", "normal" and "Wilson" appear
    both over groups and over samples, and `unit` says which. An interval may have no width, as the
    author's would. The list is empty where the scores are unusable or hold a single sample.

    For "percentile bootstrap", `se` is the Monte Carlo standard error of an endpoint at 1,000
    resamples, or one step between the values that the mean can take if that is larger.
    """
    check_options(level=level, weight=weight)
    scores = as_scores(values)
    grouped = Groups.of(groups, len(scores))
    group_strata = grouped.strata(strata)
    if len(scores) < 2 or unusable(scores):
        return []
    found = _textbook(scores, level, "sample")
    if grouped.n == 1:
        return found
    means, shares = grouped.means(scores), grouped.weights(weight)
    centre = grouped.average(means, weight)
    blank = Estimate(estimate=centre, level=level, unit="sample" if groups is None else "group", n=grouped.n)
    if groups is not None:
        se = norm(shares * (means - centre)) * math.sqrt(grouped.n / (grouped.n - 1))
        found = [
            *_textbook(means, level, "group"),
            fitted(blank, Fit(centre, se, grouped.n - 1.0), "CR1", "Clustered standard error, t quantile."),
            fitted(blank, Fit(centre, se), "CR1", "Clustered standard error, normal quantile."),
            *found,
        ]
    if group_strata is None:
        group_strata = np.zeros(grouped.n, dtype=np.intp)
    return [*found, _percentile_bootstrap(blank, means, shares, group_strata)]


def _textbook(values: Floats, level: float, unit: str) -> list[Estimate]:
    """The intervals that take `values` as independent and equally weighted."""
    n = len(values)
    fit = cr2(values, Groups.of(None, n), "sample")
    blank = Estimate(estimate=fit.centre, level=level, unit=unit, n=n)
    found = [
        fitted(blank, fit, "t", "Standard error of the mean, t quantile."),
        fitted(blank, Fit(fit.centre, fit.se), NORMAL, "Standard error of the mean, normal quantile."),
    ]
    if is_binary(values):
        wald = Fit(fit.centre, math.sqrt(fit.centre * (1 - fit.centre) / n))
        low, high = wilson(fit.centre, n, level)
        found += [
            fitted(blank, wald, NORMAL, "Wald's interval for a proportion."),
            replace(blank, low=low, high=high, method=WILSON, why="Wilson's interval for a proportion."),
        ]
    return found


def _percentile_bootstrap(blank: Estimate, means: Floats, shares: Floats, strata: Codes) -> Estimate:
    assert blank.estimate is not None
    z, tail = critical(blank.level), (1 - blank.level) / 2
    replicates = replicate(means, shares / shares.min(), strata, "mean", _RESAMPLES, SEED, _MOST_DRAWS)
    if replicates is None:
        terms = shares * (means - blank.estimate)
        terms -= (np.bincount(strata, weights=terms) / np.bincount(strata))[strata]
        spread = norm(terms)
        middle = blank.estimate + spread * skew_of_sum(terms) * (z * z - 1) / 6
        low, high = middle - z * spread, middle + z * spread
        blank = replace(blank, why="The large-sample limit of the percentile bootstrap.")
    else:
        spread = standard_error(replicates)
        low, high = percentiles(replicates, blank.level)
        blank = replace(blank, why=f"Percentiles of {_RESAMPLES:,} resamples.", seed=SEED)
    error = spread * math.sqrt(tail * (1 - tail) / _AUTHORS_RESAMPLES) / NormalDist().pdf(z)
    return replace(
        blank, low=low, high=high, method=PERCENTILE_BOOTSTRAP, se=max(error, _step(means * shares))
    )


def _step(contributions: Floats) -> float:
    """The least that swapping one sample or group for another moves the mean.

    It is tiny for continuous scores.
    """
    gaps = np.diff(np.unique(contributions))
    # Differences of float32 scores scatter around their lattice points by far more than their own rounding.
    gaps = gaps[gaps > 100 * NOISE * np.abs(contributions).max()]
    return float(gaps.min()) if len(gaps) else 0.0
