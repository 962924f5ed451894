"""The corpus metrics of evaluation logs, from the items that a log keeps for each document."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from glyphaudit.core import FRACTION, NON_NEGATIVE, Floats, Means, Statistics, Sums
from glyphaudit.metrics.class_counts import Counts, matthews
from glyphaudit.predictions.scores import pooled_ratio
from glyphaudit.readers.logs import BY_LABEL
from glyphaudit.stats import corpus

Items = Sequence[Any]
"""What a log keeps of each row for a corpus metric; None where the row has no result."""


class Aggregation(NamedTuple):
    statistics: Callable[[Items], Statistics]
    """Computes the statistics from the items. It raises ValueError or TypeError for items of another shape.
    """
    higher_is_better: bool
    range: tuple[float, float]
    convention: str


def _counts(items: Items, width: int, count: Callable[[Any], Sequence[float]] = tuple) -> Floats:
    """Each item's `count`, in shape (rows, width), with NaN where a row has no item."""
    rows = [[math.nan] * width if item is None else count(item) for item in items]
    return np.array(rows, float).reshape(len(items), width)


def _likelihood(items: Items, formula: Callable[[Floats], Floats]) -> Sums:
    """A metric of items that are (log-likelihood, length). `formula` takes the nats per length."""
    counts = _counts(items, 2)

    def value(sums: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return formula(-sums[:, 0] / sums[:, 1])

    return Sums(np.where(np.abs(counts) < 1e100, counts, math.nan), value, sizes=counts[:, 1])


def _perplexity(items: Items) -> Sums:
    return _likelihood([None if item is None else (item, 1) for item in items], np.exp)


def _sequence_perplexity(items: Items) -> Sums:
    return _perplexity([item[0] / item[1] if item and item[1] else None for item in items])


def _f1(items: Items) -> Sums:
    """The binary F1 of items that are (true class, predicted class)."""

    def count(item: Any) -> tuple[float, float]:
        true, predicted = item
        if not {true, predicted} <= {0, 1}:
            raise ValueError(item)
        return 2 * true * predicted, true + predicted

    counts = _counts(items, 2, count)
    return Sums(
        counts, lambda s: np.nan_to_num(s[:, 0] / s[:, 1]), sizes=np.nan_to_num(counts[:, 1]), discrete=True
    )


def _mcc(items: Items) -> Sums:
    classes = list(dict.fromkeys(label for item in items if item is not None for label in item))

    def count(item: Any) -> list[float]:
        true, predicted = item
        return [true == predicted, *(true == one for one in classes), *(predicted == one for one in classes)]

    def value(sums: Floats) -> Floats:
        hits, true, predicted = np.split(sums, [1, 1 + len(classes)], axis=1)
        return matthews(Counts(hits, true, predicted, true.sum(axis=1, keepdims=True)))

    return Sums(_counts(items, 1 + 2 * len(classes), count), value, discrete=True)


def _brier(items: Items) -> Means:
    """The Brier score of items that are (true class, probabilities), which may be NumPy's printed form."""

    def score(item: Any) -> list[float]:
        true, shown = item
        errors = np.array(shown.strip("[]").split() if isinstance(shown, str) else shown, float)
        return [float(((errors - (np.arange(len(errors)) == true)) ** 2).sum())]

    return Means(_counts(items, 1, score)[:, 0])


def _instruction_accuracy(items: Items) -> Sums:
    """IFEval's share of instructions followed. Each item has a flag for each instruction of a prompt."""
    return pooled_ratio(_counts(items, 2, lambda item: (sum(item), len(item))))


def _of_texts(items: Items, metric: Callable[[corpus.Hypotheses, corpus.References], Sums]) -> Sums:
    """A text metric of items that are (references, output).

    Like the harness, it uses as many references as all items have.
    """
    pairs = [([], [None]) if item is None else tuple(map(_strings, item)) for item in items]
    shared = min((len(references) for references, _ in pairs if references), default=0)
    return metric([output for _, (output,) in pairs], [references[:shared] for references, _ in pairs])


def _strings(value: Any) -> list[Any]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(value)
    return texts


def _mean_of_label_means(items: Items) -> Statistics:
    """The mean over labels of each label's mean score, from items that map labels to scores.

    A score is NaN where the label is neither true nor predicted. Variants skip different cases, so pairing
    only the scores that remain would hide false positives.
    """
    scores = np.array([list(item.values()) for item in items], float)
    if not np.isnan(scores).any():
        return Means(scores.mean(axis=1))

    def value(sums: Floats) -> Floats:
        totals, cases = np.hsplit(sums, 2)
        scored = cases > 1e-9
        return np.asarray(np.where(scored, totals / cases, 0).sum(axis=1) / scored.sum(axis=1))

    return Sums(np.hstack([np.nan_to_num(scores), ~np.isnan(scores)]), value)


AGGREGATIONS = {
    "perplexity": Aggregation(
        _perplexity, False, NON_NEGATIVE, "exp of the mean negative log-likelihood of a document"
    ),
    "weighted_perplexity": Aggregation(
        partial(_likelihood, formula=np.exp),
        False,
        NON_NEGATIVE,
        "exp of all negative log-likelihoods over all lengths",
    ),
    "sequence_perplexity": Aggregation(
        _sequence_perplexity, False, NON_NEGATIVE, "geometric mean of the samples' perplexities"
    ),
    "bits_per_byte": Aggregation(
        partial(_likelihood, formula=lambda nats: nats / math.log(2)),
        False,
        NON_NEGATIVE,
        "all bits over all bytes",
    ),
    "f1": Aggregation(_f1, True, FRACTION, "of the second choice, as the positive class"),
    "matthews_corrcoef": Aggregation(_mcc, True, (-1.0, 1.0), "0 where either side is one class"),
    "brier_score": Aggregation(_brier, False, (0.0, 2.0), "squared errors summed over the choices"),
    "bleu": Aggregation(
        partial(_of_texts, metric=corpus.bleu), True, (0.0, 100.0), "sacrebleu's, with 13a tokens"
    ),
    "chrf": Aggregation(partial(_of_texts, metric=corpus.chrf), True, (0.0, 100.0), "sacrebleu's chrF2"),
    "agg_inst_level_acc()": Aggregation(_instruction_accuracy, True, FRACTION, "all instructions together"),
    BY_LABEL: Aggregation(_mean_of_label_means, True, FRACTION, "mean over cases, then over labels"),
}
"""The corpus metrics, by lm-evaluation-harness's name for them. That of a task's own function ends in ()."""
