"""Metrics of predicted classes and class scores."""

from collections.abc import Callable
from functools import partial

import numpy as np

from glyphaudit.core import FRACTION, Floats, Index, Means, Metric, Statistics
from glyphaudit.core.metric import always
from glyphaudit.predictions.class_scores import ranking
from glyphaudit.predictions.labels import Classifications
from glyphaudit.stats.aggregates import BLOCKS

Formula = Callable[[Floats, Floats, Floats], Floats]
"""From the hits, true and predicted counts, each (batch, classes), to (batch,)."""
_CELLS = 4_000_000
_SMALL_CLASS = 4


def mean_of_ratios(top: Floats, bottom: Floats) -> Floats:
    """The mean of top/bottom over the classes for which it exists."""
    exists = bottom > 1e-9
    with np.errstate(invalid="ignore"):
        return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=exists).sum(1) / exists.sum(1))


class _ByClass(Statistics):
    discrete = True

    def __init__(self, labels: Classifications) -> None:
        self.present, self.true = labels.present, labels.true.clip(0)
        sizes = np.bincount(self.true[self.present])
        # Leaving a sample out drops a small class or hardly moves it, so its spread does not show.
        if sizes.any() and np.median(sizes[sizes > 0]) < _SMALL_CLASS:
            self.no_interval = (
                f"Most classes have fewer than {_SMALL_CLASS} samples, too few for an interval."
            )


class ClassCounts(_ByClass):
    """A formula of each class's counts."""

    def __init__(self, labels: Classifications, formula: Formula) -> None:
        super().__init__(labels)
        self.predicted, self.classes, self.formula = labels.predicted.clip(0), len(labels.classes), formula
        self.most_groups = max(BLOCKS, _CELLS // self.classes)

    def _counts(self, groups: Index | int, count: int, weights: Floats) -> Floats:
        """(3, count, classes)."""
        start, cells = groups * self.classes, count * self.classes
        sides = [(self.true, weights * (self.true == self.predicted)), (self.true, weights)]
        totals = [np.bincount(start + codes, w, cells) for codes, w in [*sides, (self.predicted, weights)]]
        return np.reshape(totals, (3, count, self.classes)).astype(np.float64, copy=False)

    def aggregate(self, weights: Floats) -> Floats:
        return self.formula(*np.concatenate([self._counts(0, 1, one) for one in weights], axis=1))

    def without_each(self, groups: Index, count: int, weights: Floats) -> Floats:
        counts = self._counts(groups, count, weights)
        return self.formula(*(counts.sum(axis=1, keepdims=True) - counts))


class Auroc(_ByClass):
    """Each class against the rest, averaged over the classes. A tie counts half."""

    most_groups = None

    def __init__(self, labels: Classifications, scores: Floats) -> None:
        super().__init__(labels)
        scores = np.nan_to_num(ranking(scores))
        classes = [1] if scores.shape[1] == 2 else range(scores.shape[1])
        self.ranks = {one: np.unique(scores[:, one], return_inverse=True)[1] for one in classes}

    def aggregate(self, weights: Floats) -> Floats:
        return np.array([self._value(one) for one in weights])

    def _value(self, weights: Floats) -> float:
        wins, pairs = [], []
        for one, ranks in self.ranks.items():
            positive = weights * (self.true == one)
            negative = weights - positive
            wins.append(positive @ _weight_below(ranks, negative))
            pairs.append(positive.sum() * negative.sum())
        return float(mean_of_ratios(np.array([wins]), np.array([pairs]))[0])

    def without_each(self, groups: Index, count: int, weights: Floats) -> Floats:
        """Exact, in one pass: a group takes away the pairs that have either side in it."""
        total, defined = np.zeros(count), np.zeros(count)
        for one, ranks in self.ranks.items():
            positive = weights * (self.true == one)
            negative = weights - positive
            won = positive * _weight_below(ranks, negative)
            lost = negative * (positive.sum() - _weight_below(ranks, positive))
            wins = won.sum() - np.bincount(groups, won + lost, count)
            negatives = np.bincount(groups, negative, count)
            if np.bincount(groups[weights > 0]).max(initial=0) > 1:
                # A pair with both sides in the group was taken away twice.
                inner = np.unique(groups * len(ranks) + ranks, return_inverse=True)[1]
                earlier = (negatives.cumsum() - negatives)[groups]
                wins += np.bincount(groups, positive * (_weight_below(inner, negative) - earlier), count)
            pairs = (positive.sum() - np.bincount(groups, positive, count)) * (negative.sum() - negatives)
            total += np.divide(wins, pairs, out=np.zeros(count), where=pairs > 1e-9)
            defined += pairs > 1e-9
        with np.errstate(invalid="ignore"):
            return total / defined


def _weight_below(ranks: Index, weights: Floats) -> Floats:
    """For each row, the weight of the rows that rank lower, and half that of its ties."""
    at_rank = np.bincount(ranks, weights)
    return np.asarray((at_rank.cumsum() - at_rank / 2)[ranks])


def _accuracy(labels: Classifications) -> Means | None:
    return (
        Means(np.where(labels.present, labels.true == labels.predicted, np.nan)) if labels.decided else None
    )


def _of_counts(formula: Formula, labels: Classifications) -> ClassCounts | None:
    return ClassCounts(labels, formula) if labels.decided else None


_metric = partial(Metric, higher_is_better=True, range=FRACTION, kind=Classifications, shown=always)
METRICS = [
    _metric(
        name="accuracy",
        aliases=(
            *(
                "acc",
                "top1",
                "top_1",
                "acc1",
                "top1_acc",
                "top1_accuracy",
                "accuracy_top1",
                "binary_accuracy",
            ),
            *("categorical_accuracy", "sparse_categorical_accuracy", "correct", "pass", "passed"),
            *("pass_rate", "resolved", "solved", "success", "success_rate"),
        ),
        statistics=_accuracy,
        primary=True,
    ),
    _metric(
        name="macro_accuracy",
        aliases=("balanced_accuracy", "balanced_acc"),
        is_mean=False,
        statistics=partial(_of_counts, lambda hits, true, _: mean_of_ratios(hits, true)),
        convention="mean recall of the classes in the truth",
    ),
    _metric(
        name="macro_f1",
        aliases=("f1_macro",),
        is_mean=False,
        statistics=partial(_of_counts, lambda hits, true, guessed: mean_of_ratios(2 * hits, true + guessed)),
        convention="mean over the classes in the truth or the predictions",
    ),
    _metric(
        name="auroc",
        aliases=("auc", "roc_auc", "auc_roc"),
        is_mean=False,
        statistics=lambda labels: None if labels.scores is None else Auroc(labels, labels.scores),
        convention="each class against the rest; a tie counts half",
    ),
]
