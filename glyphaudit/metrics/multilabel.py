"""The classification metrics for samples that have any number of labels. Each label is a yes or a no."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glyphaudit.core import Flags, Floats, Means, Metric
from glyphaudit.core.metric import always
from glyphaudit.metrics import calibration, classification
from glyphaudit.metrics.class_counts import RATES, Cells, ClassCounts, Formula, Rate
from glyphaudit.metrics.rankings import Auroc, AveragePrecision, Ranking
from glyphaudit.predictions.multilabel import MultiLabels

_OF_ONE_LABEL = {metric.name: metric for metric in classification.METRICS}
_SHOWN = ("accuracy", "micro_f1", "macro_f1", "auroc")
_LABEL_ACCURACY = Rate("accuracy", (), lambda c: (c.hits + c.true_negatives, c.total + np.zeros_like(c.hits)))


def _metric(name: str, **own: Any) -> Metric:
    """With the aliases, direction and range that the name has for one label a sample."""
    shown = always if name in _SHOWN else _OF_ONE_LABEL[name].shown
    own = {"shown": shown, "why_not": None, "range_for": None, "primary": False} | own
    return replace(_OF_ONE_LABEL[name], kind=MultiLabels, **own)


def _mean(labels: MultiLabels, scores: Floats | Flags) -> Means:
    return Means(np.where(labels.present, scores, np.nan))


def _cells(flags: Flags) -> Cells:
    rows, classes = np.nonzero(flags)
    return rows, classes


def _counts(formula: Formula, labels: MultiLabels) -> ClassCounts:
    cells = _cells(labels.true & labels.predicted), _cells(labels.true), _cells(labels.predicted)
    return ClassCounts(cells, len(labels.classes), labels.present, formula)


def _of_positive(rate: Rate, labels: MultiLabels) -> ClassCounts | None:
    if labels.positive is None:
        return None
    statistics = _counts(partial(rate.of_class, labels.positive), labels)
    statistics.sizes = rate.sizes(labels.true[:, labels.positive], labels.predicted[:, labels.positive])
    return statistics


def _ranked(kind: type[Ranking], labels: MultiLabels) -> Ranking | None:
    if labels.scores is None:
        return None
    classes = range(len(labels.classes)) if labels.positive is None else [labels.positive]
    return kind(labels.scores, classes, lambda one: labels.true[:, one], labels.present)


def _about(labels: MultiLabels) -> str:
    return "mean over labels" if labels.positive is None else f"the label {labels.classes[labels.positive]}"


def _brier(labels: MultiLabels) -> Means | None:
    return (
        None if labels.chances is None else _mean(labels, ((labels.chances - labels.true) ** 2).mean(axis=1))
    )


def _log_loss(labels: MultiLabels) -> Means | None:
    if (chances := labels.chances) is None:
        return None
    return _mean(labels, calibration.surprise(np.where(labels.true, chances, 1 - chances)).mean(axis=1))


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
        statistics=lambda labels: _mean(labels, (labels.true == labels.predicted).all(axis=1)),
        convention="a sample is right if all its labels are",
    ),
    _metric(
        "micro_accuracy",
        statistics=lambda labels: _mean(labels, (labels.true == labels.predicted).mean(axis=1)),
        convention="the share of all yes-or-no decisions that are right",
    ),
    *(
        _metric(
            name,
            aliases=(),
            is_mean=False,
            statistics=partial(_counts, formula),
            shown=lambda _: False,
            convention=f"each label's share of right decisions; {convention}",
        )
        for name, _, formula, convention in _LABEL_ACCURACY.averages()
        if name != "micro_accuracy"
    ),
    *map(_of_rate, RATES),
    *(
        _metric(name, statistics=partial(_counts, formula), primary=name in _SHOWN)
        for rate in RATES
        for name, _, formula, _ in rate.averages()
    ),
    _of_scores("auroc", statistics=partial(_ranked, Auroc), convention=_about),
    _of_scores("average_precision", statistics=partial(_ranked, AveragePrecision), convention=_about),
    _of_scores("brier", statistics=_brier, convention="mean over labels"),
    _of_scores("log_loss", statistics=_log_loss, convention="binary cross-entropy, mean over labels"),
]
