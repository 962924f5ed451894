"""The paired difference behind a verdict."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from glyphaudit.model import Estimate, McNemar
from glyphaudit.model.methods import MCNEMAR, SKEW
from glyphaudit.stats.distributions import sign_p
from glyphaudit.stats.formulas import cr2, effective_rows, plus_two
from glyphaudit.stats.guards import rare_extremes, skew_bounds, uneven_groups
from glyphaudit.stats.inputs import (
    NOISE,
    Floats,
    Groups,
    Labels,
    aligned,
    as_pairs,
    check_options,
    only_one,
    pass_score,
    rescaled,
    unit_name,
    unit_noun,
    unusable,
)
from glyphaudit.stats.means import fitted, guarded_mean, t_or_cr2
from glyphaudit.stats.medians import median_interval
from glyphaudit.stats.range_guard import Bounds, Range, without_spread

# Beyond this, a whole group won and a whole group lost are so unlike the data that plus-two is far too wide.
_SMALL_GROUP = 8


def paired_effect(
    baseline: ArrayLike,
    candidate: ArrayLike,
    *,
    groups: Labels | None = None,
    statistic: str = "mean",
    level: float = 0.95,
    weight: str = "sample",
    unit: str | None = None,
    continuous: bool = False,
    bounds: Bounds | None = None,
    max_drop: float | None = None,
) -> Estimate:
    """Estimate candidate − baseline, with the interval that suits the scores and their grouping.

    The scores and `groups` have shape (samples,). pandas Series are aligned by index, and anything else
    by position. Groups, or samples where there are no groups, are assumed independent. The median is
    that of the group-mean differences. The mean weights samples equally, or groups with
    `weight="group"`. `continuous` marks runs, such as seeds: they are never read as pass or fail, and
    have no range guard.

    `bounds` is the range of the scores. It gives a mean the range guard, which allows for one unseen
    group that drops by half the range, or by `max_drop`, or by the largest drop seen if that is larger.
    """
    check_options(level=level, statistic=statistic, weight=weight)
    allowed = Range(bounds, max_drop)
    first, second = as_pairs(baseline, candidate)
    # Only one of the two need be a Series, and the baseline's order wins.
    groups = aligned(baseline, aligned(candidate, groups, "groups"), "groups")
    grouped = Groups.of(groups, len(first))
    blank = Estimate(estimate=None, level=level, unit=unit_name(unit, groups), n=grouped.n)
    if reason := unusable(first, second):
        return replace(blank, reason=reason)
    if bounds and not _within(bounds, first, second):
        return replace(blank, reason=f"Some scores lie outside the bounds {bounds[0]:g} and {bounds[1]:g}.")
    top = None if continuous else pass_score(first, second, bounds=bounds)
    rows = second - first
    rows /= top or 1.0
    means = grouped.means(rows)
    point = float(np.median(means)) if statistic == "median" else grouped.average(means, weight)
    blank = replace(blank, estimate=point)
    if grouped.n == 1:
        return rescaled(replace(blank, reason=only_one(blank.unit)), top or 1.0)
    if top is not None:
        if statistic == "median":
            return rescaled(median_interval(blank, means, binary=True, noise=2 * NOISE), top)
        return rescaled(_pass_or_fail(blank, rows, means, grouped, weight, allowed.divided(top)), top)
    if statistic == "mean" and not continuous:
        blank = guarded_mean(blank, means, grouped, weight, allowed)
    if grouped.all_equal(means, first, second):
        reason = f"Every {blank.unit} has the same difference, so there is no spread to build an interval on."
        return without_spread(blank, reason)
    if statistic == "median":
        # A typical score sets the noise, so that one huge score cannot make all the others look tied.
        noise = 2 * NOISE * _typical_size(first, second)
        return median_interval(blank, means, binary=False, noise=noise)
    result = t_or_cr2(blank, cr2(means, grouped, weight), grouped, weight)
    return replace(result, cautions=result.cautions + rare_extremes(means, blank.unit))


def _within(bounds: Bounds, *columns: Floats) -> bool:
    slack = 1e-5 * (bounds[1] - bounds[0])
    return all(bounds[0] - slack <= one.min() and one.max() <= bounds[1] + slack for one in columns)


def _typical_size(first: Floats, second: Floats) -> float:
    sizes = np.abs(first)
    np.maximum(sizes, np.abs(second), out=sizes)
    return float(np.median(sizes, overwrite_input=True))


def mcnemar(baseline: ArrayLike, candidate: ArrayLike) -> McNemar | None:
    """The exact two-sided test on independent pairs, shape (samples,); None unless all are pass or fail."""
    first, second = as_pairs(baseline, candidate)
    return _discordant(second - first) if pass_score(first, second) else None


def _discordant(differences: Floats) -> McNemar:
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    return McNemar(wins, losses, sign_p(min(wins, losses), wins + losses))


def _pass_or_fail(
    blank: Estimate, rows: Floats, means: Floats, grouped: Groups, weight: str, allowed: Range
) -> Estimate:
    # For single samples, exact McNemar is the range guard.
    if grouped.largest > 1:
        blank = guarded_mean(blank, means, grouped, weight, allowed)
    if grouped.equal and grouped.largest <= _SMALL_GROUP:
        return _small_groups(blank, means, grouped)
    return _binary_groups(blank, rows, means, grouped, weight)


def _small_groups(blank: Estimate, means: Floats, grouped: Groups) -> Estimate:
    mean = float(means.mean())
    fit = plus_two(mean, float(np.square(means).mean()), grouped.n)
    where = "" if grouped.largest == 1 else f", in equal groups of {grouped.largest}"
    why = f"The scores are 0 or 1{where}; plus-two stays reliable when few of them differ."
    low, high = fit.interval(blank.level)
    # Plus-two is centred nearer zero than the estimate, and at a low level would leave it outside.
    result = replace(
        fitted(blank, fit, "plus-two", why), low=max(-1.0, min(low, mean)), high=min(1.0, max(high, mean))
    )
    if grouped.n < 30 and (np.abs(means) == 1).all():
        noun = unit_noun(blank.unit)
        caution = f"Every pair disagrees, and on {grouped.n} such {noun}s the interval may be too narrow."
        result = replace(result, cautions=(caution,))
    return replace(result, guard=MCNEMAR, p=_discordant(means).p) if grouped.largest == 1 else result


def _binary_groups(blank: Estimate, rows: Floats, means: Floats, grouped: Groups, weight: str) -> Estimate:
    robust = cr2(means, grouped, weight)
    # Groups that happen to agree would otherwise look more precise than independent rows.
    discordant = grouped.average(grouped.means(np.abs(rows)), weight)
    floor = plus_two(robust.centre, discordant, effective_rows(grouped, weight))
    (low, high), (floor_low, floor_high) = robust.interval(blank.level), floor.interval(blank.level)
    wider = robust if high - low >= floor_high - floor_low else floor
    why = f"Samples of one {blank.unit} are not independent, and the groups are large or unequal."
    if floor_low < low or floor_high > high:
        why += " The interval is widened to include plus-two on the samples."
    cautions = uneven_groups(grouped, robust, blank.unit)
    if grouped.n < 30 and not discordant:
        cautions += (
            f"No pair disagrees, but {grouped.n} groups cannot rule out a rare one that changes as a whole.",
        )
    # The means of large groups are as good as continuous, and as open to skew.
    guard_low, guard_high = skew_bounds(robust, blank.level)
    return replace(
        blank,
        low=max(-1.0, min(low, floor_low)),
        high=min(1.0, max(high, floor_high)),
        method="CR2",
        why=why,
        se=wider.se,
        df=wider.df,
        p=max(robust.p, floor.p),
        guard=SKEW,
        guard_low=max(-1.0, min(guard_low, floor_low)),
        guard_high=min(1.0, max(guard_high, floor_high)),
        cautions=cautions,
    )
