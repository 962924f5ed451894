"""Metrics of the order in which class scores put the samples: AUROC and average precision."""

from collections.abc import Callable, Iterable

import numpy as np

from glyphaudit.core import Flags, Floats, Index, Statistics
from glyphaudit.metrics.class_counts import mean_of_ratios


class Ranking(Statistics):
    """A metric of each of `classes` against the rest, averaged over the classes for which it exists.

    `scores` is (rows, classes), and `is_true` says which rows belong to a class. `unmeasured`, of the same
    shape, leaves a row out for some classes.
    """

    discrete = True

    def __init__(
        self,
        scores: Floats,
        classes: Iterable[int],
        is_true: Callable[[int], Flags],
        present: Flags,
        unmeasured: Flags | None = None,
    ) -> None:
        self.present, self.is_true, self.unmeasured = present, is_true, unmeasured
        self.ranks = {
            one: np.unique(np.nan_to_num(scores[:, one]), return_inverse=True)[1] for one in classes
        }
        self.sizes = sum(map(self._shares, self.ranks), np.zeros(len(present)))

    def _measured(self, one: int, weights: Floats) -> Floats:
        """The weights, with 0 for the rows whose truth for this class is unknown."""
        return weights if self.unmeasured is None else weights * ~self.unmeasured[:, one]

    def _shares(self, one: int) -> Floats:
        """Each row's share of a class's pairs. The positives carry half, however few they are."""
        positive = self.is_true(one)
        counted = self._measured(one, self.present.astype(np.float64))
        sides = [max(1, counted[side].sum()) for side in (positive, ~positive)]
        return self._measured(one, np.where(positive, 1 / sides[0], 1 / sides[1]))

    def steps(self, sizes: Floats) -> int:
        """Kish's effective number of samples. It is small where there are few positives, each of which weighs
        much.
        """
        return round(float(sizes.sum() ** 2 / (sizes @ sizes)))

    def aggregate(self, weights: Floats) -> Floats:
        return np.array([self._value(one) for one in weights])

    def _value(self, weights: Floats) -> float:
        ratios = [
            self._ratio(ranks, weights * self.is_true(one), self._measured(one, weights))
            for one, ranks in self.ranks.items()
        ]
        return float(mean_of_ratios(*np.transpose(ratios)[:, None])[0])

    def _ratio(self, ranks: Index, positive: Floats, weights: Floats) -> tuple[float, float]:
        """One class's numerator and denominator."""
        raise NotImplementedError


class AveragePrecision(Ranking):
    """The precision at each positive sample's score, averaged. Nothing is interpolated."""

    def _ratio(self, ranks: Index, positive: Floats, weights: Floats) -> tuple[float, float]:
        found, flagged = np.bincount(ranks, positive)[::-1], np.bincount(ranks, weights)[::-1].cumsum()
        steps = found > 0
        return found[steps] @ (found.cumsum()[steps] / flagged[steps]), found.sum()


class TrapezoidPrecision(Ranking):
    """The area under the precision-recall curve, whose points are joined by lines from a precision of 1."""

    def _ratio(self, ranks: Index, positive: Floats, weights: Floats) -> tuple[float, float]:
        found, flagged = np.bincount(ranks, positive)[::-1], np.bincount(ranks, weights)[::-1].cumsum()
        precision = np.divide(found.cumsum(), flagged, out=np.ones(len(found)), where=flagged > 0)
        return found @ (precision + np.append(1, precision[:-1])) / 2, found.sum()


class Auroc(Ranking):
    """The share of pairs in which the positive sample has the higher score. A tie counts half."""

    most_groups = None
    chance = 0.5

    def _ratio(self, ranks: Index, positive: Floats, weights: Floats) -> tuple[float, float]:
        negative = weights - positive
        return float(positive @ weight_below(ranks, negative)), positive.sum() * negative.sum()

    def without_each(self, groups: Index, count: int, weights: Floats) -> Floats:
        """The AUROC with each group left out, in one pass: a group takes away every pair that has a row in
        it.
        """
        total, defined = np.zeros(count), np.zeros(count)
        for one, ranks in self.ranks.items():
            positive = weights * self.is_true(one)
            negative = self._measured(one, weights) - positive
            won = positive * weight_below(ranks, negative)
            lost = negative * (positive.sum() - weight_below(ranks, positive))
            wins = won.sum() - np.bincount(groups, won + lost, count)
            negatives = np.bincount(groups, negative, count)
            if np.bincount(groups[weights > 0]).max(initial=0) > 1:
                # A pair with both sides in the group was taken away twice.
                inner = np.unique(groups * len(ranks) + ranks, return_inverse=True)[1]
                earlier = (negatives.cumsum() - negatives)[groups]
                wins += np.bincount(groups, positive * (weight_below(inner, negative) - earlier), count)
            pairs = (positive.sum() - np.bincount(groups, positive, count)) * (negative.sum() - negatives)
            total += np.divide(wins, pairs, out=np.zeros(count), where=pairs > 1e-9)
            defined += pairs > 1e-9
        with np.errstate(invalid="ignore"):
            return total / defined


def weight_below(ranks: Index, weights: Floats) -> Floats:
    """For each row, the weight of the rows that rank lower, and half that of its ties."""
    at_rank = np.bincount(ranks, weights)
    return np.asarray((at_rank.cumsum() - at_rank / 2)[ranks])
