"""The difference of two variants that each have samples of their own."""

import math

from msgspec.structs import replace
from numpy.typing import ArrayLike

from glyphaudit.model import Estimate, RangeGuard
from glyphaudit.model.methods import MOVER, SKEW
from glyphaudit.stats.formulas import Fit, cr2
from glyphaudit.stats.guards import with_skew_guard
from glyphaudit.stats.inputs import Groups, Labels, as_scores, check_options, unusable
from glyphaudit.stats.means import fitted
from glyphaudit.stats.range_guard import Bounds


def unpaired_interval(
    baseline: ArrayLike,
    candidate: ArrayLike,
    *,
    level: float = 0.95,
    groups: tuple[Labels | None, Labels | None] = (None, None),
    weight: str = "sample",
) -> Estimate:
    """Welch's interval for mean(candidate) − mean(baseline). Lengths may differ; `n` is their sum."""
    check_options(level=level, weight=weight)
    sides = as_scores(baseline, "baseline"), as_scores(candidate, "candidate")
    grouped = [Groups.of(own, len(side)) for side, own in zip(sides, groups, strict=True)]
    blank = Estimate(estimate=None, level=level, n=grouped[0].n + grouped[1].n)
    if reason := unusable(*sides):
        return replace(blank, reason=reason)
    means = [own.means(side) for side, own in zip(sides, grouped, strict=True)]
    difference = grouped[1].average(means[1], weight) - grouped[0].average(means[0], weight)
    blank = replace(blank, estimate=difference)
    if min(own.n for own in grouped) == 1:
        return replace(blank, reason="An unpaired interval needs at least two scores on each side.")
    if all(grouped[side].all_equal(means[side], sides[side]) for side in (0, 1)):
        return replace(blank, reason="Neither side varies, so there is no spread to build an interval on.")
    a, b = (cr2(means[side], grouped[side], weight) for side in (0, 1))
    se = math.hypot(a.se, b.se)
    df = 1 / sum((one.se / se) ** 4 / (one.df or math.inf) for one in (a, b))
    fit = Fit(difference, se, df, b.skew * (b.se / se) ** 3 - a.skew * (a.se / se) ** 3)
    why = "The two sides are treated as independent, each with its own variance."
    return with_skew_guard(fitted(blank, fit, "Welch", why), fit)


def mover(baseline: Estimate, candidate: Estimate, correlation: float = 0.0) -> Estimate:
    """The interval for candidate − baseline by MOVER, which combines the variants' own intervals.

    Their guards are combined too, and `n` is the sum of theirs.
    """
    a, b = baseline, candidate
    blank = Estimate(estimate=None, level=a.level, unit=a.unit, n=a.n + b.n)
    if a.estimate is None or b.estimate is None:
        return replace(blank, reason=a.reason or b.reason)
    first, second = a.estimate, b.estimate
    blank = replace(blank, estimate=second - first)
    if a.low is None or b.low is None:
        return replace(blank, reason=a.reason or b.reason)

    def joined(own: Bounds, theirs: Bounds) -> Bounds:
        below = _reach(second - own[0], theirs[1] - first, correlation)
        above = _reach(own[1] - second, first - theirs[0], correlation)
        return second - first - below, second - first + above

    low, high = joined(_ends(b.low, b.high), _ends(a.low, a.high))
    result = replace(
        blank,
        low=low,
        high=high,
        method=MOVER,
        why=f"It combines the two variants' own intervals. {max(a.why, b.why, key=len)}",
        se=_reach(a.se, b.se, correlation) if a.se and b.se else None,
        cautions=tuple(dict.fromkeys(a.cautions + b.cautions)),
    )
    if a.guard or b.guard:
        low, high = joined(_guarded(b), _guarded(a))
        result = replace(result, guard=SKEW, guard_low=low, guard_high=high)
    if (own := b.range_guard) and (theirs := a.range_guard):
        low, high = joined((own.low, own.high), (theirs.low, theirs.high))
        worst = min(own.unseen_low - first, second - theirs.unseen_high)
        best = max(own.unseen_high - first, second - theirs.unseen_low)
        result = replace(
            result, range_guard=RangeGuard(low=low, high=high, unseen_low=worst, unseen_high=best)
        )
    return result


def _reach(one: float, other: float, correlation: float) -> float:
    return math.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))


def _ends(low: float | None, high: float | None) -> Bounds:
    assert low is not None
    assert high is not None
    return low, high


def _guarded(one: Estimate) -> Bounds:
    return _ends(one.guard_low, one.guard_high) if one.guard else _ends(one.low, one.high)
