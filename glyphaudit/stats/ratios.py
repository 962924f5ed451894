"""Fieller's interval for candidate / baseline."""

from collections.abc import Sequence

import numpy as np

from glyphaudit.model import Estimate


def fieller(factors: Sequence[float], differences: Sequence[Estimate]) -> Estimate | None:
    """The factors c for which the interval of candidate − c × baseline holds zero.

    `differences` are those intervals at three `factors`. That is enough, since the estimate is linear in c
    and the squared distance to each bound is quadratic. None where the ratio's interval is unbounded.
    """
    table = np.array([[one.estimate, one.low, one.high] for one in differences], np.float64)
    if not np.isfinite(table).all():
        return None
    centres, *bounds = table.T
    slope, candidate = np.polyfit(factors, centres, 1)
    if slope >= 0:
        return None
    ends = []
    for bound, pick in zip(bounds, (min, max), strict=True):
        excess = np.polyfit(factors, (centres**2 - (bound - centres) ** 2) / slope**2, 2)
        roots = np.roots(excess)
        if excess[0] <= 0 or np.iscomplex(roots).any():
            return None
        ends.append(float(pick(roots.real)))
    first = differences[0]
    return Estimate(
        estimate=float(-candidate / slope),
        low=ends[0],
        high=ends[1],
        level=first.level,
        method="Fieller",
        unit=first.unit,
        n=first.n,
    )
