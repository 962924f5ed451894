"""Cohen's kappa: how far a judge agrees with the labels, beyond what chance would give."""

from functools import partial

import numpy as np

from glyphaudit.core import Floats, Metric, Sums
from glyphaudit.metrics.class_counts import ClassCounts, Counts
from glyphaudit.metrics.classification import class_counts
from glyphaudit.model import UsageError
from glyphaudit.predictions.labels import Classifications
from glyphaudit.readers import cells
from glyphaudit.readers.texts import Texts


def _of_counts(counts: Counts) -> Floats:
    """Cohen's kappa; NaN where both sides give one and the same class throughout."""
    total = counts.total[:, 0]
    by_chance = (counts.true * counts.predicted).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray((counts.hits.sum(axis=1) * total - by_chance) / (total**2 - by_chance))


def _kappa(labels: Classifications) -> ClassCounts | None:
    return class_counts(_of_counts, labels) if labels.decided else None


def _of_moments(sums: Floats) -> Floats:
    count, true, predicted, squares, squared_errors = sums.T
    return np.asarray(1 - squared_errors / (squares - 2 * true * predicted / count))


def _quadratic_kappa(labels: Classifications) -> Sums | None:
    """Kappa with squared distances between grades as its weights; None unless the classes are numbers."""
    if not labels.decided or not all(map(cells.is_number, labels.classes)):
        return None
    grades = cells.numbers(Texts(labels.classes), str)
    true, predicted = np.where(labels.present, [grades[labels.true], grades[labels.predicted]], np.nan)
    columns = [np.ones(len(true)), true, predicted, true**2 + predicted**2, (true - predicted) ** 2]
    return Sums(np.column_stack(columns), _of_moments, discrete=True)


_metric = partial(Metric, higher_is_better=True, range=(-1.0, 1.0), is_mean=False, kind=Classifications)
METRICS = [
    _metric(
        name="kappa", aliases=("cohen_kappa", "cohens_kappa"), statistics=_kappa, convention="unweighted"
    ),
    _metric(
        name="qwk",
        aliases=("quadratic_kappa", "quadratic_weighted_kappa"),
        statistics=_quadratic_kappa,
        convention="Cohen's kappa, weighted by the squared difference of the grades",
        why_not=lambda _: UsageError("qwk needs grades that are numbers. For other labels, use kappa."),
    ),
]
