"""Precision, recall, specificity and F1 under each way to average, as formulas of each class's counts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from glyphaudit.core import Flags, Floats, Index, Statistics
from glyphaudit.stats.aggregates import BLOCKS

_CELLS = 4_000_000
_NONE = 1e-9
"""A weighted count below this is zero."""


class Counts(NamedTuple):
    """The hits, true labels and predicted labels of each class.

    Each is (batch, classes), but `total` is (batch, 1) where all classes have the same samples.
    """

    hits: Floats
    true: Floats
    predicted: Floats
    total: Floats

    @property
    def seen(self) -> Flags:
        """The classes in the truth or the predictions."""
        return self.true + self.predicted > _NONE

    @property
    def true_negatives(self) -> Floats:
        return self.total - self.true - self.predicted + self.hits


Formula = Callable[[Counts], Floats]
Ratio = Callable[[Counts], tuple[Floats, Floats]]
"""Each class's numerator and denominator."""
Cells = tuple[Index, Index]
"""Pairs of a row number and a class number, as two arrays."""


class ClassCounts(Statistics):
    """The statistics of a metric that is a formula of counts by class.

    `cells` says where the hits, the true labels and the predicted labels are.
    """

    discrete = True
    counts_type = Counts

    def __init__(
        self, cells: tuple[Cells, Cells, Cells], classes: int, present: Flags, formula: Formula
    ) -> None:
        self.cells, self.classes, self.present, self.formula = cells, classes, present, formula
        self.most_groups = max(BLOCKS, _CELLS // classes)

    def _counts(self, groups: Index, count: int, weights: Floats) -> list[Floats]:
        by_class = [self._by_class(cells, groups, count, weights) for cells in self.cells]
        return [*by_class, np.bincount(groups, weights, count).astype(np.float64, copy=False)[:, None]]

    def _by_class(self, cells: Cells, groups: Index, count: int, weights: Floats) -> Floats:
        """The weight of these cells in each group and class."""
        rows, classes = cells
        totals = np.bincount(groups[rows] * self.classes + classes, weights[rows], count * self.classes)
        return totals.reshape(count, -1).astype(np.float64, copy=False)

    def aggregate(self, weights: Floats) -> Floats:
        together = np.zeros(weights.shape[1], np.intp)
        counts = (self._counts(together, 1, one) for one in weights)
        return self.formula(self.counts_type(*map(np.concatenate, zip(*counts, strict=True))))

    def without_each(self, groups: Index, count: int, weights: Floats) -> Floats:
        rest = (one.sum(axis=0) - one for one in self._counts(groups, count, weights))
        return self.formula(self.counts_type(*rest))


class _OfLabels(Counts):
    @property
    def seen(self) -> Flags:
        """Every label that was measured counts, even if it is never true or predicted, as in scikit-learn."""
        return np.broadcast_to(self.total > _NONE, self.hits.shape)


class LabelCounts(ClassCounts):
    """Like `ClassCounts`, for several labels a sample. `true`, `predicted` and `unmeasured` are (rows,
    labels).
    """

    counts_type = _OfLabels

    def __init__(
        self, true: Flags, predicted: Flags, unmeasured: Flags | None, present: Flags, formula: Formula
    ) -> None:
        cells = _cells(true & predicted), _cells(true), _cells(predicted)
        super().__init__(cells, true.shape[1], present, formula)
        self.unmeasured = None if unmeasured is None else _cells(unmeasured)

    def _counts(self, groups: Index, count: int, weights: Floats) -> list[Floats]:
        *counts, total = super()._counts(groups, count, weights)
        if self.unmeasured is not None:
            total = total - self._by_class(self.unmeasured, groups, count, weights)
        return [*counts, total]


def _cells(flags: Flags) -> Cells:
    rows, classes = np.nonzero(flags)
    return rows, classes


def mean_of_ratios(top: Floats, bottom: Floats) -> Floats:
    """The mean of top/bottom over the classes for which it exists."""
    return _weighted_mean(_or_zero(top, bottom), bottom > _NONE)


def _or_zero(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom > _NONE))


def _weighted_mean(values: Floats, weights: Floats | Flags) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray((values * weights).sum(axis=1) / weights.sum(axis=1))


class Rate(Struct, frozen=True):
    """A ratio of one class's counts. In an average it is 0 with no denominator, as in scikit-learn."""

    name: str
    aliases: tuple[str, ...]
    ratio: Ratio

    def of_class(self, number: int, counts: Counts) -> Floats:
        """One class's rate; NaN with no denominator, but a precision of 0 for a true class that is never
        predicted.
        """
        top, bottom = self.ratio(counts)
        never_predicted = (counts.true > _NONE) & (counts.predicted <= _NONE) & (self.name == "precision")
        return np.where((bottom > _NONE) | never_predicted, _or_zero(top, bottom), np.nan)[:, number]

    def sizes(self, true: Flags, predicted: Flags) -> Floats:
        """Each row's part of one class's denominator."""
        by_row = (true & predicted, true, predicted, np.ones(len(true)))
        return self.ratio(Counts(*(one.astype(np.float64) for one in by_row)))[1]

    def macro(self, counts: Counts) -> Floats:
        return _weighted_mean(_or_zero(*self.ratio(counts)), counts.seen)

    def micro(self, counts: Counts) -> Floats:
        top, bottom = ((one * counts.seen).sum(axis=1) for one in self.ratio(counts))
        return np.where(counts.seen.any(axis=1), _or_zero(top, bottom), np.nan)

    def weighted(self, counts: Counts) -> Floats:
        return _weighted_mean(_or_zero(*self.ratio(counts)), counts.true)

    def averages(self) -> list[tuple[str, tuple[str, ...], Formula, str]]:
        """For each way to average this rate: its name, aliases, formula and convention."""
        return [
            (f"{way}_{self.name}", self._spellings(way), formula, convention)
            for way, formula, convention in (
                ("macro", self.macro, "mean over the classes in the truth or the predictions"),
                ("micro", self.micro, "the counts of all classes together"),
                ("weighted", self.weighted, "mean over classes, weighted by their true samples"),
            )
        ]

    def _spellings(self, way: str) -> tuple[str, ...]:
        names = (self.name, *self.aliases)
        forms = (form for name in names for form in (f"{way}_{name}", f"{name}_{way}", f"{way}_avg_{name}"))
        return tuple(forms)[1:]


RATES = (
    Rate("precision", ("ppv",), lambda c: (c.hits, c.predicted)),
    Rate("recall", ("sensitivity", "tpr"), lambda c: (c.hits, c.true)),
    Rate("specificity", ("tnr",), lambda c: (c.true_negatives, c.total - c.true)),
    Rate("f1", ("f1score", "f_measure"), lambda c: (2 * c.hits, c.true + c.predicted)),
)


def matthews(counts: Counts) -> Floats:
    """Matthews' correlation of the whole confusion matrix; 0 where either side is one class."""
    hits, true, predicted, total = counts
    covariance = hits.sum(axis=1) * total[:, 0] - (true * predicted).sum(axis=1)
    spreads = [(side * (total - side)).sum(axis=1).clip(0) for side in (true, predicted)]
    return _or_zero(covariance, np.sqrt(spreads[0] * spreads[1]))
