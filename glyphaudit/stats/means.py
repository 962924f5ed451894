"""Intervals for one mean.

Here and in the other modules, `blank` is an Estimate that has no interval yet.
"""

import math

from msgspec.structs import replace
from numpy.typing import ArrayLike

from glyphaudit.model import Estimate
from glyphaudit.model.methods import WILSON
from glyphaudit.stats.formulas import Fit, cr2, effective_rows, wilson
from glyphaudit.stats.guards import uneven_groups, with_skew_guard
from glyphaudit.stats.inputs import (
    Floats,
    Groups,
    Labels,
    aligned,
    as_scores,
    check_options,
    only_one,
    pass_score,
    rescaled,
    unit_name,
    unusable,
)
from glyphaudit.stats.range_guard import Bounds, Range, with_range_guard, without_spread


def fitted(blank: Estimate, fit: Fit, method: str, why: str) -> Estimate:
    """`blank` with the interval, standard error and p-value of `fit`."""
    low, high = fit.interval(blank.level)
    return replace(blank, low=low, high=high, method=method, why=why, se=fit.se, df=fit.df, p=fit.p)


def t_or_cr2(blank: Estimate, fit: Fit, grouped: Groups, weight: str) -> Estimate:
    """`blank` with the interval for continuous scores and its skew guard.

    The method is called "t" where all groups weigh the same, and otherwise "CR2".
    """
    blank = with_skew_guard(blank, fit)
    if weight == "group" or grouped.equal:
        why = f"The scores are continuous, and each {blank.unit} is independent and weighs the same."
        return fitted(blank, fit, "t", why)
    why = f"Samples of one {blank.unit} are not independent, and the groups differ in size."
    return replace(fitted(blank, fit, "CR2", why), cautions=uneven_groups(grouped, fit, blank.unit))


def guarded_mean(blank: Estimate, means: Floats, grouped: Groups, weight: str, allowed: Range) -> Estimate:
    """`blank`, which holds the average of the groups' `means`, with its range guard added."""
    if blank.estimate is None or math.isinf(allowed.drop):
        return blank
    shares = grouped.weights(weight)
    return with_range_guard(blank, shares * (means - blank.estimate), shares, allowed)


def mean_interval(
    values: ArrayLike,
    *,
    groups: Labels | None = None,
    level: float = 0.95,
    weight: str = "sample",
    unit: str | None = None,
    continuous: bool = False,
    bounds: Bounds | None = None,
    max_drop: float | None = None,
) -> Estimate:
    """One variant's mean: Wilson for ungrouped 0/1 scores, otherwise t or CR2.

    `values` and `groups` have shape (samples,), and the options are those of `paired_effect`; here the
    unseen group drops from the mean. For grouped 0/1 scores, CR2 is widened to include Wilson's
    interval and clipped to [0, 1].
    """
    check_options(level=level, weight=weight)
    allowed = Range(bounds, max_drop, difference=False)
    scores = as_scores(values)
    grouped = Groups.of(aligned(values, groups, "groups"), len(scores))
    blank = Estimate(estimate=None, level=level, unit=unit_name(unit, groups), n=grouped.n)
    if reason := unusable(scores):
        return replace(blank, reason=reason)
    if grouped.n == 1:
        return replace(blank, estimate=float(scores.mean()), reason=only_one(blank.unit))
    if top := None if continuous else pass_score(scores, bounds=bounds):
        return rescaled(
            _pass_rate(blank, grouped.means(scores / top), grouped, weight, allowed.divided(top)), top
        )
    means = grouped.means(scores)
    blank = replace(blank, estimate=grouped.average(means, weight))
    if not continuous:
        blank = guarded_mean(blank, means, grouped, weight, allowed)
    if grouped.all_equal(means, scores):
        reason = f"Every {blank.unit} has the same score, so there is no spread to build an interval on."
        return without_spread(blank, reason)
    return t_or_cr2(blank, cr2(means, grouped, weight), grouped, weight)


def _pass_rate(blank: Estimate, means: Floats, grouped: Groups, weight: str, allowed: Range) -> Estimate:
    mean, level = grouped.average(means, weight), blank.level
    if grouped.largest == 1 and math.isfinite(allowed.drop):
        # A single sample can only fail outright, which makes the guard the Clopper–Pearson interval.
        allowed = Range((0.0, 1.0), 1.0, difference=False)
    blank = guarded_mean(replace(blank, estimate=mean), means, grouped, weight, allowed)
    # Where every score agrees, nothing shows that the rows of a group are separate evidence.
    rows = grouped.n if mean in (0, 1) else effective_rows(grouped, weight)
    low, high = wilson(mean, rows, level)
    if grouped.largest == 1:
        why = "The scores are 0 or 1 and independent."
        return replace(
            blank, low=low, high=high, method=WILSON, why=why, se=math.sqrt(mean * (1 - mean) / rows)
        )
    fit = cr2(means, grouped, weight)
    robust_low, robust_high = fit.interval(level)
    return replace(
        blank,
        low=max(0.0, min(low, robust_low)),
        high=min(1.0, max(high, robust_high)),
        method="CR2",
        why=f"The scores are 0 or 1, and samples of one {blank.unit} are not independent.",
        se=fit.se,
        df=fit.df,
        cautions=uneven_groups(grouped, fit, blank.unit),
    )
