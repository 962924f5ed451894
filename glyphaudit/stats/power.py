"""What a study could have detected, and how much data would settle it.

Both answers assume that further samples resemble those seen. They include the skew guard's allowance for
symmetric differences, so with few samples they exceed the textbook values.
"""

import math
from bisect import bisect_left
from collections.abc import Callable

from glyphaudit.model import Estimate
from glyphaudit.model.methods import FOLDS, MCNEMAR, ORDER_STATISTIC, SKEW
from glyphaudit.stats.distributions import critical, quantile
from glyphaudit.stats.guards import skew_reach
from glyphaudit.stats.inputs import check_fraction
from glyphaudit.stats.medians import fewest_groups
from glyphaudit.stats.range_guard import survives

MOST_GROUPS = 10**9


def detectable_effect(estimate: Estimate, *, power: float = 0.8) -> float | None:
    """The smallest true distance from a threshold that the interval would clear with chance `power`."""
    check_fraction("power", power)
    if not _has_spread(estimate):
        return None
    effect = _detectable(estimate, estimate.n, power)
    if guard := estimate.range_guard:
        effect = max(effect, (guard.high - guard.low) / 2 + quantile(power) * (estimate.se or 0.0))
    return effect


def units_needed(estimate: Estimate, effect: float, *, power: float = 0.8) -> int | None:
    """The total number of samples or groups at which `effect`, of either sign, becomes detectable.

    None without an interval, for an effect of zero, or above a billion. Also None for folds, and where seeds
    vary too, since more samples alone need not narrow those intervals.
    """
    check_fraction("power", power)
    if not _has_spread(estimate) or not math.isfinite(effect) or effect == 0:
        return None
    if estimate.method == FOLDS or estimate.variation is not None:
        return None
    exact = estimate.method == ORDER_STATISTIC or estimate.guard == MCNEMAR
    start = fewest_groups(estimate.level) if exact else 2
    found = fewest(lambda n: _detectable(estimate, n, power) <= abs(effect), start)
    if found is not None and (guard := estimate.range_guard):
        drop = (guard.unseen_high - guard.unseen_low) / 2
        return groups_to_survive(estimate, abs(effect), drop, power, at_least=found)
    return found


def groups_to_survive(
    estimate: Estimate, lead: float, drop: float, power: float = 0.8, at_least: int = 2
) -> int | None:
    """The number of samples or groups at which a true `lead` over a threshold passes the range guard.

    The unseen one lies `drop` below the threshold. None if no number is enough.
    """
    spread = (estimate.se or 0.0) * math.sqrt(estimate.n)

    def enough(n: int) -> bool:
        return survives(lead - quantile(power) * spread / math.sqrt(n), spread, drop, n, estimate.level)

    return fewest(enough, at_least)


def fewest(enough: Callable[[int], bool], start: int, most: int = MOST_GROUPS) -> int | None:
    """The smallest number from `start` to `most` that is `enough`, or None."""
    low, high = start, start
    while not enough(high):
        if high >= most:
            return None
        low, high = high + 1, min(high * 8, most)
    return low + bisect_left(range(low, high), True, key=enough)


def _has_spread(estimate: Estimate) -> bool:
    return estimate.low is not None and bool(estimate.se) and estimate.n > 1


def _detectable(estimate: Estimate, n: int, power: float) -> float:
    assert estimate.se is not None
    # Unequal groups keep the same share of their nominal degrees of freedom as they grow in number.
    df = None if estimate.df is None else max(1.0, estimate.df * (n - 1) / (estimate.n - 1))
    reach = critical(estimate.level, df)
    if df is not None and estimate.guard == SKEW:
        reach = skew_reach(0.0, df, estimate.level)
    errors = max(0.0, reach + quantile(power, df))
    return errors * estimate.se * math.sqrt(estimate.n / n)


def rounded_up(n: int) -> int:
    """`n` rounded up to a multiple of 5 below 100, and to two significant digits above."""
    step = 5 if n < 100 else int(10 ** (len(str(n)) - 2))
    return -(-n // step) * step
