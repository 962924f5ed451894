"""Closed-form intervals. Callers have checked that the data are finite and hold two groups or more."""

import math

import numpy as np
from msgspec import Struct

from glyphaudit.stats.distributions import critical, two_sided_p
from glyphaudit.stats.inputs import Floats, Groups


class Fit(Struct, frozen=True):
    """A centre and its standard error. `df` is None for a normal reference distribution."""

    centre: float
    se: float
    df: float | None = None
    skew: float = 0.0
    """The skewness of the centre's sampling distribution. For equal weights it is the data's over √n."""

    def interval(self, level: float) -> tuple[float, float]:
        reach = critical(level, self.df) * self.se
        return self.centre - reach, self.centre + reach

    @property
    def p(self) -> float:
        return two_sided_p(self.centre / self.se, self.df) if self.se else float(self.centre == 0)


def norm(values: Floats) -> float:
    """The root of the sum of squares, scaled so that tiny values do not underflow."""
    scale = float(np.abs(values).max())
    return scale * math.sqrt(np.square(values / scale).sum()) if scale else 0.0


def skew_of_sum(terms: Floats) -> float:
    """The skewness of a sum of independent centred terms, estimated from one draw of each."""
    length = norm(terms)
    if not length:
        return 0.0
    scaled = terms / length
    return float((scaled * scaled * scaled).sum())


def cr2(means: Floats, grouped: Groups, weight: str) -> Fit:
    """The mean of the groups' `means`, with its CR2 standard error and Bell–McCaffrey degrees of freedom.

    With equal weights this is Student's t.
    """
    centre = grouped.average(means, weight)
    shares = grouped.weights(weight)
    terms = shares / np.sqrt(1 - shares) * (means - centre)
    df = grouped.n - 1.0 if weight == "group" or grouped.equal else bell_mccaffrey(shares)
    return Fit(centre, norm(terms), df, skew_of_sum(terms))


def bell_mccaffrey(shares: Floats) -> float:
    """The degrees of freedom of groups with these `shares`, which sum to 1: G − 1 where they are equal."""
    loads = shares**2 / (1 - shares)
    # (ΣA)² − ΣA² cancels badly when one group holds nearly every row; its cross terms do not.
    cross = 2 * (loads[1:] * np.cumsum(loads)[:-1]).sum()
    return float(1 / (np.square(shares).sum() + cross))


def plus_two(mean: float, mean_square: float, n: float) -> Fit:
    """The normal interval after adding one −1 and one +1 to `n` differences with these moments."""
    centre = mean * n / (n + 2)
    variance = (mean_square * n + 2) / (n + 2) - centre**2
    return Fit(centre, math.sqrt(variance / (n + 2)))


def wilson(share: float, n: float, level: float) -> tuple[float, float]:
    """Wilson's interval for a `share` of successes in `n` trials."""
    pull = critical(level) ** 2 / n
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - reach), (1.0 if share == 1 else centre + reach)


def effective_rows(grouped: Groups, weight: str) -> float:
    """How many equally weighted independent rows would be as precise as these weighted ones."""
    if weight == "sample":
        return float(grouped.sizes.sum())
    return grouped.n**2 / float((1 / grouped.sizes).sum())
