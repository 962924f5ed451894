"""A detector whose low scores were cut off, beside one whose low scores were kept."""

from collections.abc import Iterator
from functools import partial

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.core import Task
from glyphaudit.model import Finding
from glyphaudit.model.words import listing
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.detections.cutoff import unequal_cutoff
from glyphaudit.study.load import Study


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations:
        detectors = task.of_kind(Detections)
        for name, own in detectors.items():
            cutoffs = {
                other: unequal_cutoff(own.main, one.main)
                for other, one in detectors.items()
                if one is not own
            }
            if not (lower := {other: score for other, score in cutoffs.items() if score is not None}):
                continue
            score = max(lower.values())
            finding = Finding.of(
                "pairing.cutoff.detections",
                "warning",
                f"The detections of {name} stop at a score of {score:g}, "
                f"and those of {listing(lower)} go lower. "
                "Cutting off low scores lowers AP",
                path=task.runs[name].path,
                variants=(name,),
                remedy="Export every detector down to the same score, such as 0.001, "
                "or waive pairing.cutoff in a review.",
            )
            yield Doubt(finding, (task.name,), f"every detector is cut at {score:g}", partial(_cut, score))


def _cut(score: float, task: Task) -> Task:
    return task.under({name: one.above(score) for name, one in task.of_kind(Detections).items()})
