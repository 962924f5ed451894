"""Tests of whether a column of unknown meaning divides the samples into groups that are not independent."""

import numpy as np
from msgspec import Struct

from glyphaudit.stats.formulas import Fit, cr2
from glyphaudit.stats.inputs import Codes, Floats, Groups

FEWEST_LEVELS, MOST_LEVELS_PER_SAMPLE = 6, 0.8
_LEAST_RATIO, _ALPHA, _LEAST_AGAINST = 1.25, 0.05, 0.25


class Levels(Struct, frozen=True):
    """For each value of a column, such as each site: its lead over a claim's threshold, and its samples."""

    leads: Floats
    sizes: Codes

    @property
    def fit(self) -> Fit:
        return cr2(self.leads, Groups(None, self.sizes), "sample")

    def undo_the_lead(self, level: float, noise: float = 0.0) -> bool:
        """Whether the lead vanishes when each value of the column, such as each site, counts once.

        That is so if a quarter of the untied values favour the other side, and the interval over them holds
        the threshold.
        """
        fit, untied = self.fit, self.leads[np.abs(self.leads) > noise]
        against = int(np.count_nonzero(untied * fit.centre < 0))
        low, high = fit.interval(level)
        return bool(against) and against >= _LEAST_AGAINST * len(untied) and low <= 0 <= high

    def move_together(self, plain: Fit, tried: int) -> bool:
        """Whether samples that share a value resemble each other by more than chance.

        The variance by value is compared with the `plain` one, allowing for `tried` columns having been
        tested.
        """
        from scipy.special import fdtrc

        fit, n, df = self.fit, int(self.sizes.sum()), plain.df or 0.0
        if fit.se**2 <= _LEAST_RATIO * plain.se**2:
            return False
        within = n * plain.se**2
        # Only a variance over single samples can be split into the parts between and within the levels.
        if df == n - 1:
            between = float(self.sizes @ np.square(self.leads - fit.centre))
            df = n - len(self.sizes)
            within = (within * (n - 1) - between) / df
        return within <= 0 or bool(fdtrc(fit.df or 1.0, df, n * fit.se**2 / within) < _ALPHA / tried)
