"""Scores of an unknown kind that look like percentages in one variant and fractions in another."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.core import RunScores, Task
from glyphaudit.metrics import registry
from glyphaudit.model import Finding
from glyphaudit.model.words import listing
from glyphaudit.study.load import Study
from glyphaudit.study.meaning.direction import columns_of, in_percent


def find(study: Study) -> Iterator[Doubt]:
    """For a registered name this is an error, or else nothing: a reward may well grow a hundredfold."""
    for task in study.tasks:
        for metric in task.metrics:
            if registry.of_column(metric) or not (percents := in_percent(columns_of(task, metric), False)):
                continue
            finding = Finding.of(
                "schema.values.scale",
                "warning",
                f"{listing(percents)} gives {metric} about a hundred times as large as the others do, "
                "as a percentage beside fractions would be",
                variants=task.scope(*percents),
                subject=f"{metric} {task.name}".strip(),
                remedy="Write every variant on one scale. If they are, waive schema.values in a review.",
            )
            yield Doubt(
                finding, (task.name,), "they are read as percentages", partial(_rescaled, metric, percents)
            )


def _rescaled(metric: str, percents: list[str], task: Task) -> Task:
    scores = {name: dict(own) for name, own in task.scores.items()}
    for name in percents:
        own = scores[name][metric]
        scores[name][metric] = RunScores.of_values(own.metric, np.asarray(own.values) / 100)
    return replace(task, scores=scores)
