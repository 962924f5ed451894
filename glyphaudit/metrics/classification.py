"""Metrics of one predicted class a sample, and of its class scores."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from glyphaudit.core import FRACTION, NON_NEGATIVE, Means, Metric, Statistics
from glyphaudit.core.metric import Definition, always
from glyphaudit.metrics import calibration
from glyphaudit.metrics.class_counts import RATES, ClassCounts, Formula, Rate, matthews, mean_of_ratios
from glyphaudit.metrics.rankings import Auroc, AveragePrecision, Ranking, TrapezoidPrecision
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import listing
from glyphaudit.predictions.class_scores import ranking
from glyphaudit.predictions.labels import Classifications

S = TypeVar("S", bound=Statistics)
_SMALL_CLASS = 4
_NO_SCORES = (
    "needs each class's score. Give --prediction a column of probabilities, or a pattern such as 'p_*'."
)


def _unless_classes_are_small(labels: Classifications, statistics: S) -> S:
    """The statistics, marked as having no interval if most classes are small.

    Leaving out a sample of a small class either drops the class or hardly moves it, so the jackknife misses
    its variation.
    """
    sizes = np.bincount(labels.true[labels.present])
    if sizes.any() and np.median(sizes[sizes > 0]) < _SMALL_CLASS:
        statistics.no_interval = (
            f"Most classes have fewer than {_SMALL_CLASS} samples, too few for an interval."
        )
    return statistics


def _accuracy(labels: Classifications) -> Means | None:
    return (
        Means(np.where(labels.present, labels.true == labels.predicted, np.nan)) if labels.decided else None
    )


def class_counts(formula: Formula, labels: Classifications) -> ClassCounts:
    rows = np.flatnonzero(labels.present)
    hits = rows[labels.true[rows] == labels.predicted[rows]]
    cells = (hits, labels.true[hits]), (rows, labels.true[rows]), (rows, labels.predicted[rows])
    return ClassCounts(cells, len(labels.classes), labels.present, formula)


def _averaged(formula: Formula, labels: Classifications) -> ClassCounts | None:
    return _unless_classes_are_small(labels, class_counts(formula, labels)) if labels.decided else None


def _of_positive(rate: Rate, labels: Classifications) -> ClassCounts | None:
    if not labels.decided or labels.positive is None:
        return None
    statistics = class_counts(partial(rate.of_class, labels.positive), labels)
    statistics.sizes = rate.sizes(labels.true == labels.positive, labels.predicted == labels.positive)
    return statistics


def _ranked(kind: type[Ranking], labels: Classifications) -> Ranking | None:
    if labels.scores is None:
        return None
    classes = list(range(labels.scores.shape[1]))
    if _is_about_one_class(labels):
        if labels.positive is None and kind is not Auroc:
            return None  # only AUROC is the same for either of two classes
        classes = [1 if labels.positive is None else labels.positive]
    statistics = kind(ranking(labels.scores), classes, lambda one: labels.true == one, labels.present)
    return _unless_classes_are_small(labels, statistics)


def _is_about_one_class(labels: Classifications) -> bool:
    return labels.positive_given or calibration.has_two_scores(labels)


def _about(labels: Classifications) -> str:
    return f"class {labels.classes[labels.positive or 0]} against the rest"


def which_class(name: str, classes: list[str], averages: bool) -> Question:
    forms = [f"{way}_{name}" for way in ("macro", "micro", "weighted")] if averages else []
    return Question(
        f"Which class is {name} about? Give --positive with {listing(classes, 10, 'or')}."
        + (f" For all classes together, give --metric with {listing(forms, word='or')}." if forms else ""),
        [*({"metric": form} for form in forms), *({"positive": one} for one in classes)],
    )


def _which_class(name: str, averages: bool, labels: Classifications) -> Question:
    return which_class(
        name, [labels.classes[one] for one in np.unique(labels.true[labels.present])], averages
    )


def no_scores(name: str) -> UsageError:
    return UsageError(f"{name} {_NO_SCORES}")


def _why_no_ranking(name: str, labels: Classifications) -> UsageError:
    return no_scores(name) if labels.scores is None else _which_class(name, False, labels)


def _why_no_probabilities(name: str, labels: Classifications) -> UsageError:
    if labels.scores is None:
        return no_scores(name)
    return UsageError(f"{name} needs logits, or probabilities that sum to 1, and these scores are neither.")


_metric = partial(Metric, higher_is_better=True, range=FRACTION, kind=Classifications)


def _of_rate(rate: Rate) -> list[Metric]:
    own = _metric(
        name=rate.name,
        aliases=rate.aliases,
        is_mean=False,
        statistics=partial(_of_positive, rate),
        shown=lambda labels: labels.positive_given and rate.name != "specificity",
        convention=_about,
        options=("positive",),
        why_not=partial(_which_class, rate.name, True),
    )
    averages = [
        _metric(
            name=name,
            aliases=aliases,
            is_mean=False,
            statistics=partial(_averaged, formula),
            shown=always if name == "macro_f1" else lambda _: False,
            convention=convention,
        )
        for name, aliases, formula, convention in rate.averages()
    ]
    return [own, *averages]


def _of_ranking(name: str, aliases: tuple[str, ...], kind: type[Ranking], detail: str) -> Metric:
    def convention(labels: Classifications) -> str:
        one = labels.positive is not None and (labels.positive_given or kind is not Auroc)
        about = _about(labels) if one and _is_about_one_class(labels) else "each class against the rest"
        return f"{about}; {detail}"

    return _metric(
        name=name,
        aliases=aliases,
        is_mean=False,
        statistics=partial(_ranked, kind),
        shown=lambda _: kind is Auroc,
        convention=convention,
        from_scores=True,
        options=("positive",),
        why_not=partial(_why_no_ranking, name),
    )


def _of_probabilities(name: str) -> Callable[..., Metric]:
    why_not = partial(_why_no_probabilities, name)
    return partial(_metric, name=name, higher_is_better=False, from_scores=True, why_not=why_not)


METRICS = [
    _metric(
        name="accuracy",
        aliases=(
            *("acc", "top1", "top_1", "acc1", "top1_acc", "top1_accuracy", "accuracy_top1"),
            *("binary_accuracy", "categorical_accuracy", "sparse_categorical_accuracy", "correct", "pass"),
            *("passed", "pass_rate", "resolved", "solved", "success", "success_rate"),
        ),
        statistics=_accuracy,
        shown=always,
        primary=True,
    ),
    _metric(
        name="macro_accuracy",
        aliases=("balanced_accuracy", "balanced_acc"),
        is_mean=False,
        statistics=partial(_averaged, lambda counts: mean_of_ratios(counts.hits, counts.true)),
        shown=always,
        convention="mean recall of the classes in the truth",
    ),
    *(
        _metric(name=f"{way}_accuracy", statistics=_accuracy, convention="equal to the accuracy")
        for way in ("micro", "weighted")
    ),
    *(metric for rate in RATES for metric in _of_rate(rate)),
    _metric(
        name="mcc",
        aliases=("matthews_correlation", "matthews_corrcoef"),
        range=(-1.0, 1.0),
        is_mean=False,
        statistics=partial(_averaged, matthews),
        convention="of the whole confusion matrix; 0 where either side is one class",
    ),
    _of_ranking("auroc", ("auc", "roc", "roc_auc", "auc_roc"), Auroc, "a tie counts half"),
    replace(
        _of_ranking("average_precision", ("auprc", "pr_auc", "aupr"), AveragePrecision, "not interpolated"),
        other_definitions=(Definition("the trapezoid rule", partial(_ranked, TrapezoidPrecision)),),
    ),
    _of_probabilities("brier")(
        aliases=("brier_score",),
        statistics=calibration.brier,
        range_for=lambda labels: FRACTION if calibration.has_two_scores(labels) else (0.0, 2.0),
        convention=lambda labels: (
            "squared error of one class's probability"
            if calibration.has_two_scores(labels)
            else "squared errors summed over the classes"
        ),
    ),
    _of_probabilities("log_loss")(
        aliases=("logloss", "cross_entropy", "ce_loss", "bce_loss", "cross_entropy_loss"),
        range=NON_NEGATIVE,
        statistics=calibration.log_loss,
        convention="natural logarithm; probabilities clipped at 2.2e-16",
    ),
    _of_probabilities("ece")(
        aliases=("expected_calibration_error",),
        is_mean=False,
        statistics=calibration.calibration_error,
        other_definitions=tuple(
            Definition(f"{what} in {bins} bins", partial(error, bins=bins))
            for what, error in (
                ("the top class's confidence", calibration.calibration_error),
                ("the positive class's probability", calibration.binary_calibration_error),
            )
            for bins in (15, 10, 20)
        ),
        convention=f"the top class's confidence, in {calibration.BINS} bins of equal width",
    ),
]
