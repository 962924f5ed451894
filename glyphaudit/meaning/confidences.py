"""Scores that say how sure a model is, and must not be taken for how good it is."""

import re
from os.path import commonprefix

import numpy as np

from glyphaudit.core import Floats, Metric
from glyphaudit.meaning import profile, prose, titles
from glyphaudit.meaning.titles import matching
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt

_BOXES = (
    *({"bbox"}, {"box"}, {"segmentation"}, {"xmin", "ymax"}, {"x_min", "y_max"}, {"x1", "y2"}),
    *({"left", "top"}, {"x", "y", "w", "h"}, {"x", "y", "width"}, {"x_center"}, {"cx", "cy"}),
)
_LOOKED_AT, _MOST_COLUMNS = 5000, 100
_FOLLOWS = 0.4
"""The correlation above which a score may be a prediction of another column."""


def refuse_model_outputs(table: Table) -> None:
    """Raise UsageError for a table of boxes or retrieved documents with the model's own scores."""
    held = set(map(canonical, table.header))
    if not matching(table, titles.CONFIDENCE):
        return
    if any(columns <= held for columns in _BOXES):
        raise UsageError(
            f"{table.path} holds detections, one box a row. Their score is the detector's confidence, which "
            "says nothing of its quality: that takes the annotations (--truth) and average precision. "
            "Export them as COCO results or YOLO folders, or give a table of each image's score."
        )
    if "rank" in held and matching(table, titles.RETRIEVED):
        raise UsageError(
            f"{table.path} holds a ranking, one retrieved document a row. Its score is the system's own, "
            "which says nothing of its quality. Give a table of each query's score, "
            "as trec_eval -q prints it."
        )


def ask_if_confidence(table: Table, numeric: list[str], known: dict[str, Metric]) -> None:
    """Raise a Question if the numbers beside a class may be the model's confidence, not its score.

    `known` gives the registered metric of each column that has one.
    """
    classes = [*matching(table, titles.LABEL), *matching(table, titles.PREDICTED)]
    followed: list[str] = []
    if any(metric.name == "score" and is_soft(table, title) for title, metric in known.items()):
        classes += matching(table, titles.CHOSEN_CLASS)
        followed = [] if classes else _predicted_by_score(table, known)
        classes += followed
    classes = [title for title in classes if not prose.is_free_text(table, title)]
    results = [title for title in titles.of_quality(known) if title not in classes]
    if classes and [known[title].name for title in results] == ["score"]:
        truth = {"label": followed[0]} if followed else {}
        raise Question(
            f'{table.path} has a "{classes[0]}" and a "{results[0]}". Give --score {results[0]} if that '
            f"is each sample's result, or --prediction {results[0]} if it is the model's output.",
            [{"score": results[0]}, {"prediction": results[0]} | truth],
        )
    outputs = [title for title in numeric if title not in classes]
    shared = re.match(r".*[_ .]", commonprefix(outputs))  # noqa: RUF071 - by character, as is meant
    if matching(table, titles.LABEL) and len(outputs) > 1 and shared:
        raise Question(
            f"{table.path} has a label and the columns {listing(outputs)}. If they are class scores, "
            f"give --prediction '{shared[0]}*'; otherwise give --score or --prediction with one of them.",
            [{"prediction": f"{shared[0]}*"}],
        )


def is_soft(table: Table, title: str) -> bool:
    """Whether the column has more different values than a grade from 0 to 10 can have."""
    return profile.n_values(table.head(_LOOKED_AT), title) > 11


def _predicted_by_score(table: Table, known: dict[str, Metric]) -> list[str]:
    """The columns, such as is_fraud, that the "score" follows as a model's output follows its truth."""
    table = table.take(np.arange(0, len(table), len(table) // _LOOKED_AT + 1))
    score = attempt(table.numbers, next(title for title, metric in known.items() if metric.name == "score"))
    found = []
    for title in table.header[:_MOST_COLUMNS]:
        truth = _as_truth(table, title, title in known)
        if truth is None or not isinstance(score, np.ndarray):
            continue
        follows = profile.correlation(score, truth)
        if (follows if table.is_numeric(title) else abs(follows)) > _FOLLOWS:
            found.append(title)
    return found


def _as_truth(table: Table, title: str, is_metric: bool) -> Floats | None:
    """A column that could be a truth, as numbers."""
    name, values = canonical(title), attempt(table.numbers, title) if table.is_numeric(title) else None
    if isinstance(values, np.ndarray):
        is_flag = set(np.unique(values[np.isfinite(values)])) in ({0, 1}, {-1, 1})
        is_class = is_flag and not is_metric and not titles.SAMPLE_PROPERTY.fullmatch(name)
        return values if is_class or titles.GRADED_TRUTH.fullmatch(name) else None
    if not titles.TWO_CLASSES.fullmatch(name):
        return None
    codes, classes = table.labels(title).factorize()
    return codes.astype(np.float64) if len(classes) == 2 else None
