"""What a metric keeps about each row, so that any weighting of the rows gives its value without rescoring.

A subset is a weight of 0, a repeated row a weight of 2, and a bootstrap resample a vector of counts. One
routine can therefore give every metric its interval, its slices and its sensitivity.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from glyphaudit.stats.inputs import Codes, Floats

Flags = NDArray[np.bool_]
BLOCKS = 100
"""Where leaving out one group costs a pass over all rows, many groups are merged into this many blocks."""


class Statistics(ABC):
    """What a metric keeps about each of one run's rows."""

    present: Flags
    """The rows that have a result. The others are always given a weight of 0."""
    per_row: Floats | None = None
    """Each row's own score, where the metric is their mean. NaN leaves a row out, as `--empty skip` does."""
    sizes: Floats | None = None
    """Each row's share of the metric's denominator (words, volume), where rows do not count alike."""
    discrete: bool = False
    """Whether the value moves in steps, as F1, AUROC and AP do. The jackknife then adds 2/N²."""
    chance: float | None = None
    """The score of guessing, for a metric such as AUROC whose classes do not change that."""
    no_interval: str | None = None
    """Why these rows allow no interval, if so."""
    most_groups: int | None = BLOCKS
    """The most groups that `without_each` can afford; None for any number."""

    @abstractmethod
    def aggregate(self, weights: Floats) -> Floats:
        """The metric under each row of (batch, rows) weights; NaN where it is undefined."""

    def steps(self, sizes: Floats) -> int:
        """The number of samples in a discrete metric's denominator, given each sample's size."""
        return int(np.count_nonzero(sizes))

    def without_each(self, groups: Codes, count: int, weights: Floats) -> Floats:
        """The metric with each of `count` groups left out in turn. Both arrays have shape (rows,)."""
        return np.array([self.aggregate((weights * (groups != one))[None])[0] for one in range(count)])


class Sums(Statistics):
    """A metric that is a formula of column sums, as BLEU, WER, RMSE and pooled Dice are.

    `counts` is (rows, k), and a row with a NaN has no result. `formula` takes (batch, k) to (batch,).
    """

    most_groups = None

    def __init__(
        self,
        counts: Floats,
        formula: Callable[[Floats], Floats],
        *,
        sizes: Floats | None = None,
        discrete: bool = False,
    ) -> None:
        self.present = np.asarray(~np.isnan(counts).any(axis=1))
        self.counts = np.nan_to_num(counts)
        self.formula, self.sizes, self.discrete = formula, sizes, discrete

    def aggregate(self, weights: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.formula(weights @ self.counts)

    def without_each(self, groups: Codes, count: int, weights: Floats) -> Floats:
        by_group = np.column_stack([np.bincount(groups, column * weights, count) for column in self.counts.T])
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.formula(by_group.sum(axis=0) - by_group)


class Means(Statistics):
    """A metric that is the mean of a score per row. NaN is a missing result, unless `present` says not."""

    most_groups = None

    def __init__(self, scores: Floats, present: Flags | None = None) -> None:
        self.per_row = self.scores = scores
        self.present = ~np.isnan(scores) if present is None else present

    def aggregate(self, weights: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(weights @ np.nan_to_num(self.scores) / (weights @ ~np.isnan(self.scores)))

    def without_each(self, groups: Codes, count: int, weights: Floats) -> Floats:
        totals = np.bincount(groups, weights * np.nan_to_num(self.scores), count)
        sizes = np.bincount(groups, weights * ~np.isnan(self.scores), count)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray((totals.sum() - totals) / (sizes.sum() - sizes))
