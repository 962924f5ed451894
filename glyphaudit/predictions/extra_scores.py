"""Score columns in a file that also names each predicted class.

They are used only where those predictions show which class each column is for.
"""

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


def matched_to_classes(
    run: Run,
    answers: Answers,
    classes: tuple[str, ...],
    true: set[str],
    pair: tuple[str, str] | None,
    setup: Setup,
) -> ClassScores | None:
    """A run's extra scores with the class of each column, or None where the classes cannot be told.

    `classes` are all those that occur, in order, and `true` those of the truth.
    """
    extra, predicted = answers.extra_scores, answers.texts
    if extra is None or predicted is None:
        return None
    found = None
    if extra.class_scores is not None:
        found = _of_each_class(extra, predicted, classes, true, setup)
    elif pair or len(true) == 2:
        first, second = pair or sorted(true)
        found = _of_one_class(run, extra, predicted, (first, second), bool(pair), setup)
    # A blank score makes a sample a missing one only for whoever asks for a metric of the scores.
    if found and not setup.wants_scores and (np.isnan(found.scores).any(axis=1) & (predicted != "")).any():
        return None
    return found


def _of_each_class(
    extra: Answers, predicted: Texts, classes: tuple[str, ...], true: set[str], setup: Setup
) -> ClassScores | None:
    scores = extra.class_scores
    assert scores is not None
    own = extra.classes or tuple(map(str, range(scores.shape[1])))
    columns = own if true <= set(own) else classes
    if len(columns) != scores.shape[1]:
        return None
    largest = Texts(columns)[scores.argmax(axis=1)]
    agrees = (largest == predicted).sum() >= _AGREEMENT * (predicted != "").sum()
    return ClassScores(scores, columns) if agrees or (columns is own and setup.wants_scores) else None


def _of_one_class(
    run: Run, extra: Answers, predicted: Texts, pair: tuple[str, str], usual: bool, setup: Setup
) -> ClassScores | None:
    """Both classes' scores from a column that scores one of them, or None.

    `usual` says that the second of `pair` is the class that such a score is usually for.
    """
    assert extra.texts is not None
    values = attempt(lambda texts: as_numbers(run, texts, "score"), extra.texts)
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
    elif usual and setup.wants_scores and extra.is_probability:
        whose = f"class {pair[1]}"
    else:
        return None
    setup.diagnostics.infer(f"the scores beside the predicted classes are taken to be those of {whose}")
    return ClassScores(scores, pair, order_only=scale == "ranks")


def _above(values: Floats, high: Flags, low: Flags) -> bool:
    return bool(high.any() and low.any() and values[high].min() >= values[low].max())
