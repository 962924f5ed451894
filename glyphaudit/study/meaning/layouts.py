"""Tables that look like a score for each test sample, and are something else."""

import re

import numpy as np

from glyphaudit.metrics import registry
from glyphaudit.model import UsageError
from glyphaudit.model.words import fold
from glyphaudit.readers.table import Table
from glyphaudit.study.meaning import titles
from glyphaudit.study.meaning.titles import matching

_BOXES = (
    *({"bbox"}, {"box"}, {"segmentation"}, {"xmin", "ymax"}, {"x_min", "y_max"}, {"x1", "y2"}),
    *({"left", "top"}, {"x", "y", "w", "h"}, {"x", "y", "width"}, {"x_center"}, {"cx", "cy"}),
)
_RETRIEVED = re.compile(r"(doc|document|passage|p)_?(id|no)")
_TRAINING = frozenset({"train", "training"})
_FEWEST_STEPS = 10
_TREND = 0.7
"""The correlation of the scores' ranks with the order of the rows. Independent rows hardly ever reach it."""


def refuse_model_outputs(table: Table) -> None:
    """A model's own score for each box or document is its confidence, which says nothing of its quality."""
    held = set(map(fold, table.header))
    if not matching(table, titles.CONFIDENCE):
        return
    if any(columns <= held for columns in _BOXES):
        raise UsageError(
            f"{table.path} holds detections, one box a row. Their score is the detector's confidence, which "
            "says nothing of its quality: that takes the annotations (--truth) and average precision. "
            "Export them as COCO results or YOLO folders, or give a table of each image's score."
        )
    if "rank" in held and matching(table, _RETRIEVED):
        raise UsageError(
            f"{table.path} holds a ranking, one retrieved document a row. Its score is the system's own, "
            "which says nothing of its quality. Give a table of each query's score, "
            "as trec_eval -q prints it."
        )


def refuse_training_log(table: Table, id_name: str | None) -> None:
    if not matching(table, titles.LABEL) and (sign := _sign_of_training(table, id_name)):
        raise UsageError(
            f"The rows of {table.path} are steps of one training run, not test samples: {sign}. "
            "Compare several runs with `glyphaudit seeds`. "
            "If they are test samples after all, give them a column named id, and no step counter."
        )


def _sign_of_training(table: Table, id_name: str | None) -> str | None:
    if len(table) < 3:
        return None
    for title in matching(table, titles.STEP):
        if table.is_numeric(title) and (np.diff(table.numbers(title)) > 0).all():
            return f'the column "{title}" counts them'
    if id_name and not titles.ROW_NUMBER.fullmatch(fold(id_name)) and not _is_time(id_name):
        return None
    scores = [title for title in table.header if registry.of_column(title) and table.is_numeric(title)]
    splits = {title: set(registry.words(title)) & registry.SPLITS for title in scores}
    held_out = [title for title, own in splits.items() if own - _TRAINING]
    trained = [title for title, own in splits.items() if own & _TRAINING or fold(title) == "loss"]
    if held_out and trained:
        return f'each row has both "{trained[0]}" and "{held_out[0]}"'
    return next(
        (f'"{title}" moves steadily from row to row' for title in scores if _trends(table, title)), None
    )


def _is_time(title: str) -> bool:
    return bool({"time", "timestamp"} & set(registry.words(title)))


def _trends(table: Table, title: str) -> bool:
    values = table.numbers(title)
    values = values[~np.isnan(values)][:: len(values) // 2000 + 1]
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) < _FEWEST_STEPS:
        return False
    by_chance = 4 / np.sqrt(len(values))
    return bool(abs(np.corrcoef(ranks, np.arange(len(values)))[0, 1]) > min(0.95, max(_TREND, by_chance)))
