"""Scores beside predicted classes. They are used where the predictions show which classes they are for."""

from typing import NamedTuple

import numpy as np

from glyphaudit.core import Flags, Floats, Run
from glyphaudit.model import ReadError
from glyphaudit.predictions import binary
from glyphaudit.predictions.answers import Answers, as_numbers
from glyphaudit.predictions.kind import Setup
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt

_AGREEMENT = 0.95


class ClassScores(NamedTuple):
    scores: Floats
    columns: tuple[str, ...]
    order_only: bool = False


def scores_beside(
    run: Run,
    answers: Answers,
    classes: tuple[str, ...],
    true: set[str],
    pair: tuple[str, str] | None,
    setup: Setup,
) -> ClassScores | None:
    """The class scores in the columns beside a run's predicted labels, or None.

    `classes` are all those that occur, in order, and `true` those of the truth.
    """
    beside, predicted = answers.beside, answers.texts
    if beside is None or predicted is None:
        return None
    found = None
    if beside.class_scores is not None:
        found = _of_each_class(beside, predicted, classes, true, setup)
    elif pair or len(true) == 2:
        first, second = pair or sorted(true)
        found = _of_one_class(run, beside, predicted, (first, second), bool(pair), setup)
    # A blank score makes a sample a missing one only for whoever asks for a metric of the scores.
    if found and not setup.wants_scores and (np.isnan(found.scores).any(axis=1) & (predicted != "")).any():
        return None
    return found


def _of_each_class(
    beside: Answers, predicted: Texts, classes: tuple[str, ...], true: set[str], setup: Setup
) -> ClassScores | None:
    scores = beside.class_scores
    assert scores is not None
    own = beside.classes or tuple(map(str, range(scores.shape[1])))
    columns = own if true <= set(own) else classes
    if len(columns) != scores.shape[1]:
        return None
    largest = Texts(columns)[scores.argmax(axis=1)]
    agrees = (largest == predicted).sum() >= _AGREEMENT * (predicted != "").sum()
    return ClassScores(scores, columns) if agrees or (columns is own and setup.wants_scores) else None


def _of_one_class(
    run: Run, beside: Answers, predicted: Texts, pair: tuple[str, str], usual: bool, setup: Setup
) -> ClassScores | None:
    """Both classes' scores from a column that scores one of them, or None.

    `usual` says that the second of `pair` is the class that such a score is usually for.
    """
    assert beside.texts is not None
    values = attempt(lambda texts: as_numbers(run, texts, "score"), beside.texts)
    if isinstance(values, ReadError) and setup.wants_scores:
        raise values
    if isinstance(values, ReadError) or len(np.unique(values[np.isfinite(values)])) < 3:
        return None
    scores, scale = binary.as_two_columns(values)
    first, second = ((predicted == name) & np.isfinite(values) for name in pair)
    if _above(values, second, first):
        whose = f"class {pair[1]}"
    elif _above(values, first, second):
        scores, whose = scores[:, ::-1], f"class {pair[0]}"
    elif scale in ("probabilities", "percentages") and not (scores[:, 0] > scores[:, 1]).any():
        scores, whose = np.where(first[:, None], scores[:, ::-1], scores), "the predicted class"
    elif usual and setup.wants_scores and beside.is_probability:
        whose = f"class {pair[1]}"
    else:
        return None
    setup.diagnostics.infer(f"the scores beside the predictions of {run.name} are for {whose}")
    return ClassScores(scores, pair, order_only=scale == "ranks")


def _above(values: Floats, high: Flags, low: Flags) -> bool:
    return bool(high.any() and low.any() and values[high].min() >= values[low].max())
