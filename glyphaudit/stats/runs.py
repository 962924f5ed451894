"""Many runs on the same samples, reduced once to what every interval between them needs."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from glyphaudit.stats.formulas import bell_mccaffrey, norm
from glyphaudit.stats.inputs import Codes, Floats, Groups, Labels, check_options, pass_score
from glyphaudit.stats.range_guard import Bounds, Range


@dataclass(frozen=True)
class Runs:
    """Each run's value, and each independent sample's or group's part in it.

    Everything is linear in the runs: the difference of two rows describes the difference of two runs.
    """

    values: Floats
    """Shape (runs,)."""
    terms: Floats
    """Shape (runs, terms). The squares of a row sum to the variance of its value over samples."""
    deviations: Floats
    """Shape (runs, groups): each group's share times its distance from the value, for the range guard."""
    shares: Floats
    """Each group's weight. They sum to 1."""
    units: int
    """The number of independent groups. It exceeds `len(shares)` where they were merged into blocks."""
    task_of_term: Codes
    task_df: Floats
    """The degrees of freedom of each task's terms."""
    bounds: Bounds | None = None
    step: float = 0.0
    """How far one sample moves a value that moves in steps, such as accuracy; otherwise 0."""

    @classmethod
    def of_means(
        cls,
        scores: ArrayLike,
        *,
        groups: Labels | None = None,
        weight: str = "sample",
        bounds: Bounds | None = None,
    ) -> "Runs":
        """The runs, from finite scores of shape (runs, samples) in two or more samples or groups."""
        check_options(weight=weight)
        table = np.asarray(scores, dtype=np.float64)
        if table.ndim != 2 or not np.isfinite(table).all():
            raise ValueError("scores must be finite, and of shape (runs, samples)")
        grouped = Groups.of(groups, table.shape[1])
        if grouped.n < 2:
            raise ValueError("scores must hold at least two samples or groups")
        means = table if groups is None else np.array([grouped.means(row) for row in table])
        shares = grouped.weights(weight)
        values = means @ shares
        deviations = shares * (means - values[:, None])
        step = (pass_score(table.ravel(), bounds=bounds) or 0.0) / table.shape[1]
        terms = deviations / np.sqrt(1 - shares)
        return cls(values, terms, deviations, shares, grouped.n, *_one_task(shares), bounds, step)

    @classmethod
    def of_jackknife(
        cls,
        values: ArrayLike,
        without: ArrayLike,
        shares: ArrayLike,
        *,
        samples: int,
        discrete: bool = False,
        bounds: Bounds | None = None,
        units: int | None = None,
    ) -> "Runs":
        """The runs, from their `values` and from those `without` each group, shape (runs, groups).

        The other arguments are those of `jackknife`.
        """
        whole, parts = np.asarray(values, dtype=np.float64), np.asarray(shares, dtype=np.float64)
        moves = whole[:, None] - np.asarray(without, dtype=np.float64)
        if not np.isfinite(moves).all() or np.count_nonzero(parts) < 2:
            raise ValueError("the values must be finite, and at least two groups must have a share")
        parts, groups = parts / parts.sum(), len(parts)
        terms = math.sqrt((groups - 1) / groups) * moves
        width = Range(bounds).width  # a stepped metric lies between 0 and 1, unless its bounds say not
        step = (width if math.isfinite(width) else 1.0) / samples if discrete else 0.0
        return cls(whole, terms, (1 - parts) * moves, parts, units or groups, *_one_task(parts), bounds, step)

    def normalised(self, low: float, high: float) -> "Runs":
        """A copy on the scale where `low` is 0 and `high`, which is larger, is 1."""
        span, bounds = high - low, self.bounds
        bounds = bounds and ((bounds[0] - low) / span, (bounds[1] - low) / span)
        return replace(
            self,
            values=(self.values - low) / span,
            terms=self.terms / span,
            deviations=self.deviations / span,
            bounds=bounds,
            step=self.step / span,
        )

    def se(self, terms: Floats) -> float:
        """The standard error of one row of `terms`, as if one more sample had moved a step each way."""
        return math.hypot(norm(terms), math.sqrt(2) * self.step)

    def df(self, terms: Floats) -> float:
        """The degrees of freedom of one row of `terms`, or of a combination of rows."""
        largest = np.abs(terms).max()
        if len(self.task_df) == 1 or not largest:
            return float(self.task_df.sum())
        by_task = np.bincount(self.task_of_term, np.square(terms / largest))
        return satterthwaite(by_task.astype(np.float64), self.task_df)

    @property
    def unseen_share(self) -> float:
        """The weight of one more group."""
        return math.sqrt(float(self.shares @ self.shares) * len(self.shares)) / self.units


def satterthwaite(variances: Floats, dfs: Floats) -> float:
    """The degrees of freedom of a sum of independent variance estimates."""
    if not variances.any():
        return float(dfs.sum())
    return float(1 / (np.square(variances / variances.sum()) / dfs).sum())


def _one_task(shares: Floats) -> tuple[Codes, Floats]:
    return np.zeros(len(shares), dtype=np.intp), np.array([bell_mccaffrey(shares)])
