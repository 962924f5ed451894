"""The range guard: a claim about a bounded metric must survive one unseen sample or group that goes badly.

This is Gaffke's test. Each group, and one more at the worst plausible value, gets an independent Exp(1)
weight, and p is the chance that the weighted mean fails the claim. A saddlepoint approximation gives p.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from glyphaudit.model import Estimate, RangeGuard
from glyphaudit.stats.distributions import critical
from glyphaudit.stats.inputs import Floats

Bounds = tuple[float, float]
GAFFKE = "Gaffke"

# Above this many groups, those that nearly agree are merged, so that solving costs the same at any size.
_CELLS = 4096
_SHARE_STEPS_PER_DOUBLING = 4


@dataclass(frozen=True)
class Range:
    """How far an unseen group may lie from the rest: by the metric's `bounds`, or the user's `max_drop`."""

    bounds: Bounds | None = None
    max_drop: float | None = None
    difference: bool = True
    """Whether the estimate is a difference of two variants, or one variant's score."""

    def __post_init__(self) -> None:
        if self.bounds is not None and not self.bounds[0] < self.bounds[1]:
            raise ValueError(f"bounds must be (low, high), in order, not {self.bounds!r}")
        if self.max_drop is not None and not 0 <= self.max_drop < math.inf:
            raise ValueError(f"max_drop must be a number of at least 0, not {self.max_drop!r}")

    @property
    def width(self) -> float:
        return math.inf if self.bounds is None else self.bounds[1] - self.bounds[0]

    @property
    def drop(self) -> float:
        """How far an unseen sample may fall; infinite where nothing limits it, which turns the guard off."""
        return self.width / 2 if self.max_drop is None else self.max_drop

    @property
    def limits(self) -> Bounds:
        """The values that the estimate can take."""
        if self.difference or self.bounds is None:
            return -self.width, self.width
        return self.bounds

    def clip(self, estimate: Estimate) -> Estimate:
        """Cut the interval back to the values that are possible."""
        value, low, high = estimate.estimate, estimate.low, estimate.high
        if value is None or low is None or high is None:
            return estimate
        floor, ceiling = self.limits
        return replace(estimate, low=max(low, min(floor, value)), high=min(high, max(ceiling, value)))

    def divided(self, scale: float) -> "Range":
        bounds = None if self.bounds is None else (self.bounds[0] / scale, self.bounds[1] / scale)
        return Range(bounds, None if self.max_drop is None else self.max_drop / scale, self.difference)

    def unseen(self, value: float, lowest: float, highest: float) -> Bounds:
        """The lowest and highest value of an unseen group, given the estimate and the extremes seen."""
        centre = 0.0 if self.difference else value
        floor, ceiling = self.limits
        low = max(floor, min(lowest, centre - self.drop))
        high = min(ceiling, max(highest, centre + self.drop))
        return min(low, value), max(high, value)


class _Terms(Struct, frozen=True):
    """The groups in Gaffke's test. At a threshold m, each of `counts` groups adds totals − shares·m."""

    totals: Floats
    shares: Floats
    counts: Floats

    def with_group(self, value: float, share: float) -> "_Terms":
        return _Terms(
            np.append(self.totals, value * share), np.append(self.shares, share), np.append(self.counts, 1.0)
        )

    def z(self, threshold: float) -> tuple[float, float]:
        """The normal score of P(weighted mean ≤ threshold), and roughly its slope in the threshold."""
        y = self.totals - self.shares * threshold
        lowest, highest = float(y.min()), float(y.max())
        if lowest >= 0 or highest <= 0:
            return (math.inf if highest <= 0 else -math.inf), 0.0

        def gradient(s: float) -> tuple[float, float]:
            tilted = y / (1 - s * y)
            weighted = self.counts * tilted
            return float(weighted.sum()), float(weighted.dot(tilted))

        s = _root(gradient, 1 / lowest, 1 / highest, 0.0)
        w = math.copysign(math.sqrt(max(0.0, 2 * float(self.counts @ np.log1p(-s * y)))), s)
        if abs(w) < 1e-3:
            return w, 0.0
        u = s * math.sqrt(gradient(s)[1])
        return w + math.log(u / w) / w, s * float(self.counts @ (self.shares / (1 - s * y))) / w


def _root(function: Callable[[float], tuple[float, float]], low: float, high: float, start: float) -> float:
    """Newton's method on a rising function that returns its value and slope, kept inside (low, high)."""
    x = start
    for _ in range(100):
        value, slope = function(x)
        low, high = (x, high) if value < 0 else (low, x)
        following = x - value / slope if slope > 0 else math.nan
        if halved := following != x and not low < following < high:
            following = (low + high) / 2
        if abs(following - x) <= (1e-10 if halved else 1e-7) * abs(x):  # Newton's last step gains the rest
            return following
        x = following
    return x


def _merged(totals: Floats, shares: Floats) -> _Terms:
    if len(totals) <= _CELLS:
        return _Terms(totals, shares, np.ones(len(totals)))
    lowest, spread = totals.min(), np.ptp(totals)
    cells = ((totals - lowest) * (_CELLS - 1) / (spread or 1.0)).astype(np.intp)
    if shares.min() < shares.max():
        halvings = -np.log2(np.maximum(shares / shares.max(), 2.0**-30))
        cells += _CELLS * (_SHARE_STEPS_PER_DOUBLING * halvings).astype(np.intp)
    counts = np.bincount(cells).astype(np.float64)
    used = counts > 0
    mean_totals, mean_shares = (
        np.bincount(cells, column)[used] / counts[used] for column in (totals, shares)
    )
    return _Terms(mean_totals, mean_shares, counts[used])


def _reach(terms: _Terms, distance: float, share: float, level: float) -> float:
    """How far the guard's bound lies from the estimate, if the unseen group lies at the signed `distance`."""
    if distance == 0:
        return 0.0
    # On this scale the estimate is 0 and the unseen group −1, whatever the unit of measurement.
    scaled = _Terms(terms.totals / -distance, terms.shares, terms.counts).with_group(-1.0, share)
    target = critical(level)

    tried: list[tuple[float, float]] = []

    def excess(threshold: float) -> tuple[float, float]:
        z, slope = scaled.z(threshold)
        if tried and math.isfinite(rise := z - tried[-1][1]):  # the secant is better than the rough slope
            slope = rise / (threshold - tried[-1][0])
        tried.append((threshold, z))
        return z + target, slope

    start = -min(0.5, share + target * math.sqrt(scaled.counts @ np.square(scaled.totals)))
    return -distance * _root(excess, -1.0, 0.0, start)


def with_range_guard(
    estimate: Estimate, deviations: Floats, shares: Floats, allowed: Range, unseen_share: float | None = None
) -> Estimate:
    """`estimate` with bounds that allow for one unseen group. It is unchanged if no range is known.

    `shares` sum to 1, and `deviations` are each group's share times its distance from the estimate.
    """
    value = estimate.estimate
    if value is None or math.isinf(allowed.drop):
        return estimate
    distances = np.divide(deviations, shares, out=np.zeros(len(shares)), where=shares > 0)
    worst, best = allowed.unseen(value, value + float(distances.min()), value + float(distances.max()))
    share = typical_share(shares) if unseen_share is None else unseen_share
    terms = _merged(deviations, shares)
    low, high = (value + _reach(terms, end - value, share, estimate.level) for end in (worst, best))
    guard = RangeGuard(low=low, high=high, unseen_low=worst, unseen_high=best, difference=allowed.difference)
    return replace(estimate, range_guard=guard)


def typical_share(shares: Floats) -> float:
    """The weight of an unseen group: the root mean square of the weights seen."""
    return math.sqrt(float(shares @ shares) / len(shares))


def without_spread(estimate: Estimate, reason: str) -> Estimate:
    """The estimate for values that all agree.

    Its interval is the range guard's. If there is no such guard, it has no interval, for this `reason`.
    """
    guard = estimate.range_guard
    if guard is None or guard.low == guard.high:
        return replace(estimate, range_guard=None, reason=reason)
    why = f"No {estimate.unit} differs from the rest, so the interval allows only for one that was not seen."
    return replace(estimate, low=guard.low, high=guard.high, method=GAFFKE, why=why)


def survives(lead: float, spread: float, drop: float, n: int, level: float) -> bool:
    """Whether `n` groups with this mean `lead` and `spread` outweigh one `drop` below the threshold."""
    if lead <= 0 or drop <= 0:
        return lead > 0
    values = np.array([lead - spread, lead + spread, -drop]) / drop
    return _Terms(values, np.ones(3), np.array([n / 2, n / 2, 1.0])).z(0.0)[0] <= -critical(level)


def unseen_failure_rate(runs: int, level: float = 0.95) -> float:
    """The highest failure rate that `runs` without a failure cannot exclude: 52% for five."""
    if runs < 1:
        raise ValueError(f"runs must be at least 1, not {runs!r}")
    return float(1 - ((1 - level) / 2) ** (1 / runs))
