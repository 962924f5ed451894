"""Masks that are empty in both truth and prediction, whose score is a convention."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.core import Task
from glyphaudit.model import Finding
from glyphaudit.model.words import count
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.study.load import Study


def find(study: Study) -> Iterator[Doubt]:
    chosen = study.plan.masks.empty
    for task in study.evaluations:
        empty = np.zeros(len(task.samples), bool)
        for name, masks in task.of_kind(Segmentations).items():
            empty[task.runs[name].sample[masks.both_empty]] = True
        if not empty.any() or not any(map(task.main_scores, task.runs)):
            continue
        finding = Finding.of(
            "schema.empty.both",
            "warning",
            f"In {count(int(empty.sum()), 'sample')} a mask is empty in both truth and "
            "prediction and scores 1, "
            "which rewards predicting nothing",
            samples=task.samples.names(empty),
            subject=task.name,
            remedy="Give --empty one, zero or skip.",
        )
        settled_by = chosen and f'it sets empty = "{chosen}" for masks that are empty in truth and prediction'
        yield Doubt(
            finding, (task.name,), "those masks are left out", _skipped, settled_by, {"empty": "skip"}
        )


def _skipped(task: Task) -> Task:
    return task.under({name: replace(one, empty="skip") for name, one in task.of_kind(Segmentations).items()})
