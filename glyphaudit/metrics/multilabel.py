"""The classification metrics for samples that have any number of labels. Each label is a yes or a no."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glyphaudit.core import Flags, Floats, Means, Metric, Sums
from glyphaudit.core.metric import always
from glyphaudit.metrics import calibration, classification
from glyphaudit.metrics.class_counts import RATES, ClassCounts, Formula, LabelCounts, Rate
from glyphaudit.metrics.rankings import Auroc, AveragePrecision, Ranking
from glyphaudit.predictions.multilabel import MultiLabels
from glyphaudit.predictions.scores import pooled_ratio

_OF_ONE_LABEL = {metric.name: metric for metric in classification.METRICS}
_SHOWN = ("accuracy", "micro_f1", "macro_f1", "auroc")
_LABEL_ACCURACY = Rate("accuracy", (), lambda c: (c.hits + c.true_negatives, c.total + np.zeros_like(c.hits)))


def _metric(name: str, **own: Any) -> Metric:
    """The classification metric of this name, adapted to several labels for each sample."""
    shown = always if name in _SHOWN else _OF_ONE_LABEL[name].shown
    own = {"shown": shown, "why_not": None, "range_for": None, "primary": False} | own
    return replace(_OF_ONE_LABEL[name], kind=MultiLabels, **own)


def _all_right(labels: MultiLabels) -> Means:
    right = (labels.true == labels.flagged).all(axis=1)
    return Means(np.where(labels.present & labels.measured.any(axis=1), right, np.nan), labels.present)


def _mean_of_cells(labels: MultiLabels, scores: Floats | Flags) -> Means | Sums:
    """The mean of a score for each row and label, over the measured cells."""
    if labels.unmeasured is None:
        return Means(np.where(labels.present, scores.mean(axis=1), np.nan))
    totals = np.column_stack([np.where(labels.measured, scores, 0).sum(axis=1), labels.measured.sum(axis=1)])
    return pooled_ratio(np.where(labels.present[:, None], totals, np.nan))


def _counts(formula: Formula, labels: MultiLabels) -> ClassCounts:
    return LabelCounts(labels.true, labels.flagged, labels.unmeasured, labels.present, formula)


def _of_positive(rate: Rate, labels: MultiLabels) -> ClassCounts | None:
    if labels.positive is None:
        return None
    statistics = _counts(partial(rate.of_class, labels.positive), labels)
    sizes = rate.sizes(labels.true[:, labels.positive], labels.predicted[:, labels.positive])
    statistics.sizes = sizes * labels.measured[:, labels.positive]
    return statistics


def _ranked(kind: type[Ranking], labels: MultiLabels) -> Ranking | None:
    if labels.scores is None:
        return None
    classes = range(len(labels.classes)) if labels.positive is None else [labels.positive]
    return kind(labels.scores, classes, lambda one: labels.true[:, one], labels.present, labels.unmeasured)


def _about(labels: MultiLabels) -> str:
    return "mean over labels" if labels.positive is None else f"the label {labels.classes[labels.positive]}"


def _brier(labels: MultiLabels) -> Means | Sums | None:
    return None if labels.chances is None else _mean_of_cells(labels, (labels.chances - labels.true) ** 2)


def _log_loss(labels: MultiLabels) -> Means | Sums | None:
    if (chances := labels.chances) is None:
        return None
    return _mean_of_cells(labels, calibration.surprise(np.where(labels.true, chances, 1 - chances)))


def _averaging(name: str, convention: str) -> str:
    return "mean over all labels; one with no denominator counts as 0" if "macro" in name else convention


def _of_rate(rate: Rate) -> Metric:
    return _metric(
        rate.name,
        statistics=partial(_of_positive, rate),
        convention=_about,
        why_not=lambda labels: classification.which_class(rate.name, list(labels.classes), True),
    )


def _of_scores(name: str, **own: Any) -> Metric:
    return _metric(name, why_not=lambda _: classification.no_scores(name), **own)


METRICS = [
    _metric(
        "accuracy",
        statistics=_all_right,
        convention="a sample is right if all its labels are",
    ),
    _metric(
        "micro_accuracy",
        statistics=lambda labels: _mean_of_cells(labels, labels.true == labels.predicted),
        convention="the share of all yes-or-no decisions that are right",
    ),
    *(
        _metric(
            name,
            aliases=(),
            is_mean=False,
            statistics=partial(_counts, formula),
            shown=lambda _: False,
            convention=f"each label's share of right decisions; {_averaging(name, convention)}",
        )
        for name, _, formula, convention in _LABEL_ACCURACY.averages()
        if name != "micro_accuracy"
    ),
    *map(_of_rate, RATES),
    *(
        _metric(
            name,
            statistics=partial(_counts, formula),
            primary=name in _SHOWN,
            convention=_averaging(name, how),
        )
        for rate in RATES
        for name, _, formula, how in rate.averages()
    ),
    _of_scores("auroc", statistics=partial(_ranked, Auroc), convention=_about),
    _of_scores("average_precision", statistics=partial(_ranked, AveragePrecision), convention=_about),
    _of_scores("brier", statistics=_brier, convention="mean over labels"),
    _of_scores("log_loss", statistics=_log_loss, convention="binary cross-entropy, mean over labels"),
]
