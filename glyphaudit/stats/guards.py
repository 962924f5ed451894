"""Stricter bounds that a verdict must also clear, and cautions about what the data show."""

import numpy as np
from msgspec.structs import replace

from glyphaudit.model import Estimate
from glyphaudit.model.methods import SKEW
from glyphaudit.stats.distributions import critical
from glyphaudit.stats.formulas import Fit, norm
from glyphaudit.stats.inputs import Floats, Groups, unit_noun

# The samples on which t fails are those that missed the long tail, so they understate the skew: taken
# at face value, it still lets 7% of false claims through on ten exponential differences. These two
# constants bring that under 3.5% in simulation. The second is an allowance for skew not yet seen.
_GAIN = 3.0
_DOUBT = 3.0


def skew_reach(skew: float, df: float, level: float) -> float:
    """How many standard errors the guard's upper bound lies above the centre.

    This is the t quantile plus the Cornish–Fisher skew term of the t statistic. The term never
    shortens the reach, and at most doubles it, since the expansion runs away on very few grouped.
    """
    t = critical(level, df)
    term = (_GAIN * skew + _DOUBT / (df + 1)) * (2 * t * t + 1) / 6
    return t + min(t, max(0.0, term))


def skew_bounds(fit: Fit, level: float) -> tuple[float, float]:
    """The t interval, lengthened most on the side of the longer tail."""
    assert fit.df is not None
    below, above = skew_reach(-fit.skew, fit.df, level), skew_reach(fit.skew, fit.df, level)
    return fit.centre - below * fit.se, fit.centre + above * fit.se


def with_skew_guard(estimate: Estimate, fit: Fit) -> Estimate:
    low, high = skew_bounds(fit, estimate.level)
    return replace(estimate, guard=SKEW, guard_low=low, guard_high=high)


def rare_extremes(means: Floats, unit: str) -> tuple[str, ...]:
    """A caution if a handful of samples or groups hold nearly all the variation; otherwise none."""
    n = len(means)
    if n < 5:
        return ()
    # Chance alone often gives one of five groups most of the variation, so the bar is higher for few.
    most, remainder = (1, 0.005) if n < 10 else (min(5, n // 10), 0.1)
    centred = means - means.mean()
    total = norm(centred)
    # Even `most` values as extreme as the furthest would leave too much, so the search for them is spared.
    if not total or 1 - most * (np.abs(centred).max() / total) ** 2 * n / (n - most) > 2 * remainder:
        return ()
    order = np.argpartition(np.abs(means - np.median(means)), n - most)
    rest = means[order[: n - most]]
    if (norm(rest - rest.mean()) / total) ** 2 > remainder:
        return ()
    several = f"No more than {most} of the {n:,} {unit_noun(unit)}s hold"
    who = f"One {unit} of {n:,} holds" if most == 1 else several
    return (
        f"{who} nearly all the variation. So few extreme values say little about how often they "
        "occur, and the interval may be too narrow.",
    )


def uneven_groups(grouped: Groups, fit: Fit, unit: str) -> tuple[str, ...]:
    """A caution where a few large groups carry a mean that weights samples equally."""
    share = grouped.largest / int(grouped.sizes.sum())
    if fit.df is None or fit.df >= min(10, 0.75 * (grouped.n - 1)) or share < 0.25:
        return ()
    return (
        f"One {unit} holds {share:.0%} of the samples, which leaves {fit.df:.1f} degrees of freedom. "
        "The interval may be too narrow if large groups succeed or fail as a whole.",
    )
