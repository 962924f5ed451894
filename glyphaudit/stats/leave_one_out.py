"""The grouped jackknife: the interval for a metric that is not a mean of sample scores."""

import math

import numpy as np
from msgspec.structs import replace

from glyphaudit.model import Estimate
from glyphaudit.stats.formulas import Fit, skew_of_sum
from glyphaudit.stats.guards import with_skew_guard
from glyphaudit.stats.inputs import Floats, as_scores, check_options, only_one
from glyphaudit.stats.means import fitted
from glyphaudit.stats.range_guard import Bounds, Range, with_range_guard, without_spread
from glyphaudit.stats.runs import Runs

# Rounding in float64 sums over many rows, as a fraction of the value.
_ROUNDING = 1e-12


def jackknife(
    value: float,
    without: Floats,
    shares: Floats,
    *,
    samples: int,
    discrete: bool = False,
    level: float = 0.95,
    unit: str = "sample",
    bounds: Bounds | None = None,
    difference: bool = True,
    max_drop: float | None = None,
    units: int | None = None,
) -> Estimate:
    """The interval around `value`, from its value `without` each group in turn.

    `shares` holds each group's part of the metric's denominator, or of the `samples`. `discrete` marks a
    metric that moves in steps, such as F1. `bounds` is the metric's range, and `difference` says whether
    `value` is a difference of two variants. Where many groups were merged into blocks, `units` is their
    number before merging, so that the range guard allows for one unseen group and not a whole block.
    """
    check_options(level=level)
    allowed = Range(bounds, max_drop, difference)
    without, shares = as_scores(without, "without"), as_scores(shares, "shares")
    if len(without) != len(shares):
        raise ValueError(f"without has {len(without)} entries and shares has {len(shares)}")
    groups = len(without)
    blank = Estimate(
        estimate=float(value) if math.isfinite(value) else None, level=level, unit=unit, n=units or groups
    )
    if reason := _no_interval(blank, without, shares):
        return replace(blank, reason=reason)
    run = Runs.of_jackknife(
        [value], [without], shares, samples=samples, discrete=discrete, bounds=bounds, units=units
    )
    blank = with_range_guard(blank, run.deviations[0], run.shares, allowed, run.unseen_share)
    fit = Fit(float(value), run.se(run.terms[0]), run.df(run.terms[0]), skew_of_sum(without.mean() - without))
    if not discrete and np.abs(without - value).max() <= _ROUNDING * abs(value):
        return without_spread(blank, f"No {unit} changes the value, so there is no spread for an interval.")
    each = f"each of {groups} blocks" if blank.n > groups else f"each {unit} in turn"
    why = f"The metric is not a mean of sample scores, so it is recomputed without {each}."
    return allowed.clip(with_skew_guard(fitted(blank, fit, "jackknife", why), fit))


def _no_interval(blank: Estimate, without: Floats, shares: Floats) -> str | None:
    if not len(without):
        return "There are no samples."
    if blank.estimate is None:
        return "The metric is undefined on these samples."
    if len(without) == 1:
        return only_one(blank.unit)
    if not np.isfinite(without).all() or np.count_nonzero(shares) < 2:
        return f"The metric is undefined once one {blank.unit} is left out, so it rests on that one alone."
    return None
