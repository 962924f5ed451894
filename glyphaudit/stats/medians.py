"""The distribution-free interval for a median."""

import math
from bisect import bisect_right

import numpy as np
from msgspec.structs import replace

from glyphaudit.model import Estimate
from glyphaudit.model.methods import ORDER_STATISTIC
from glyphaudit.stats.distributions import critical, sign_p
from glyphaudit.stats.inputs import Floats, unit_noun


def fewest_groups(level: float) -> int:
    """The fewest samples or groups with which an exact sign test can reach `level`."""
    return math.ceil(math.log2(2 / (1 - level)))


def median_interval(blank: Estimate, differences: Floats, *, binary: bool, noise: float) -> Estimate:
    """`blank` with the order-statistic interval for the median of the groups' `differences`.

    Differences within `noise` of each other are tied.
    """
    n, level = len(differences), blank.level
    rank = bisect_right(range(n // 2), 1 - level, key=lambda rarer: sign_p(rarer, n))
    if rank == 0:
        return replace(
            blank,
            reason=f"A {100 * level:.6g}% interval for a median needs at least {fewest_groups(level):,} "
            f"{unit_noun(blank.unit)}s, and there are {n}.",
        )
    ordered = np.sort(differences)
    low, high = float(ordered[rank - 1]), float(ordered[n - rank])
    cautions: tuple[str, ...] = ()
    if high - low <= noise:
        below, above = ordered[ordered < low - noise], ordered[ordered > high + noise]
        tied = n - len(below) - len(above)
        tie = f"{tied:,} of the {n:,} differences are tied at the median"
        if binary or tied == n:
            return replace(blank, reason=f"{tie}, so its interval would have no width. Use the mean.")
        # A wider interval keeps its coverage, and does not pass a tie off as perfect precision.
        low, high = float(below[-1]) if len(below) else low, float(above[0]) if len(above) else high
        cautions = (f"{tie}, so the interval is widened to the nearest other values.",)
    # Zeros count against either sign, as they do in the interval.
    rarer = min(int((ordered <= noise).sum()), int((ordered >= -noise).sum()))
    return replace(
        blank,
        low=low,
        high=high,
        method=ORDER_STATISTIC,
        why="Order statistics bound a median whatever the distribution of the differences.",
        se=(high - low) / (2 * critical(level)),
        p=sign_p(rarer, n),
        cautions=cautions,
    )
