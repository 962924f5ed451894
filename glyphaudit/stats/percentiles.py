"""Distribution-free intervals for a percentile, and for the difference of two."""

import math
from bisect import bisect_right

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from glyphaudit.model import Estimate
from glyphaudit.model.methods import ORDER_STATISTIC
from glyphaudit.stats.distributions import critical
from glyphaudit.stats.formulas import cr2
from glyphaudit.stats.inputs import (
    Floats,
    Groups,
    Labels,
    as_scores,
    check_fraction,
    check_options,
    only_one,
    unit_name,
    unusable,
)
from glyphaudit.stats.serial import looks_serial, time_blocks
from glyphaudit.stats.unpaired import mover


def percentile_interval(
    values: ArrayLike,
    quantile: float,
    *,
    groups: Labels | None = None,
    level: float = 0.95,
    unit: str | None = None,
) -> Estimate:
    """One variant's percentile, between two exact order statistics. `quantile` is 0.95 for p95.

    Samples that share a group, or that come in bursts, are counted as a smaller number of independent ones.
    """
    check_options(level=level)
    check_fraction("quantile", quantile)
    scores = as_scores(values)
    grouped = Groups.of(groups, len(scores))
    blank = Estimate(estimate=None, level=level, unit=unit_name(unit, groups), n=grouped.n)
    if reason := unusable(scores):
        return replace(blank, reason=reason)
    ordered, n = np.sort(scores), len(scores)
    blank = replace(blank, estimate=float(np.quantile(ordered, quantile)))
    if grouped.n == 1:
        return replace(blank, reason=only_one(blank.unit))
    worth = _independent_samples(scores, quantile, grouped, level)
    below, above = _outer_rank(worth, quantile, level), _outer_rank(worth, 1 - quantile, level)
    if not below or not above:
        return replace(blank, reason=_too_few(quantile, level, n, worth))
    why = "Order statistics bound a percentile whatever the distribution of the scores."
    if worth < n:
        why += f" The {n:,} samples are not independent, and count as {worth:,}."
    low, high = float(ordered[below * n // worth - 1]), float(ordered[n - above * n // worth])
    return replace(blank, low=low, high=high, method=ORDER_STATISTIC, why=why)


def percentile_effect(
    baseline: ArrayLike,
    candidate: ArrayLike,
    quantile: float,
    *,
    paired: bool = True,
    groups: tuple[Labels | None, Labels | None] = (None, None),
    level: float = 0.95,
    unit: str | None = None,
) -> Estimate:
    """The candidate's percentile minus the baseline's, by MOVER on the two variants' own intervals."""
    sides = as_scores(baseline, "baseline"), as_scores(candidate, "candidate")
    if paired and len(sides[0]) != len(sides[1]):
        raise ValueError(f"baseline has {len(sides[0])} scores and candidate has {len(sides[1])}")
    a, b = (
        percentile_interval(side, quantile, groups=own, level=level, unit=unit)
        for side, own in zip(sides, groups, strict=True)
    )
    if not paired:
        return mover(a, b)
    together = 0.0
    if a.estimate is not None and b.estimate is not None:
        together = _correlation(sides[0] > a.estimate, sides[1] > b.estimate, groups[0])
    return replace(mover(a, b, together), n=a.n)


def _correlation(first: ArrayLike, second: ArrayLike, groups: Labels | None) -> float:
    """The correlation between the samples that exceed each variant's percentile.

    It is shrunk, as if one more sample had exceeded in each variant alone.
    """
    flags = as_scores(first), as_scores(second)
    grouped = Groups.of(groups, len(flags[0]))
    a, b = (grouped.sizes * (grouped.means(one) - one.mean()) for one in flags)
    return float(a @ b / math.sqrt((a @ a + 1) * (b @ b + 1)))


def _independent_samples(scores: Floats, quantile: float, grouped: Groups, level: float) -> int:
    """The number of independent samples that would locate the percentile as precisely as these do."""
    n = len(scores)
    if grouped.codes is None and looks_serial(scores):
        grouped = Groups.of(time_blocks(as_scores(scores > np.median(scores))), n)
    if grouped.n == n:
        return n
    effects = [1.0]
    # The tail holds too few samples to show the dependence reliably, so the middle is consulted too.
    for share in (quantile, (quantile + 0.5) / 2):
        exceeds = (scores > np.quantile(scores, share)).astype(np.float64)
        if exceeds.any():
            fit = cr2(grouped.means(exceeds), grouped, "sample")
            effects.append((fit.se * critical(level, fit.df) / critical(level)) ** 2 * n / exceeds.var())
    return max(1, int(n / max(effects)))


def _outer_rank(n: int, share: float, level: float) -> int:
    """The highest rank, from 1, that bounds the quantile `share` of `n` values from below; 0 if none does."""
    from scipy.special import bdtr

    return bisect_right(range(n), (1 - level) / 2, key=lambda rank: float(bdtr(rank, n, share)))


def _too_few(quantile: float, level: float, n: int, worth: int) -> str:
    needed = math.ceil(math.log((1 - level) / 2) / math.log(max(quantile, 1 - quantile)))
    held = f"there are {n:,}" if worth == n else f"these {n:,} are not independent and count as {worth:,}"
    return (
        f"A {100 * level:.6g}% interval for p{100 * quantile:.8g} needs at least {needed:,} samples "
        f"of each variant, and {held}."
    )
