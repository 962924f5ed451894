"""Join each detector's objects with the annotations, and match them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from glyphaudit.core import Run, Task
from glyphaudit.model import Question, ReadError
from glyphaudit.model.words import listing
from glyphaudit.predictions.detections import linking, rle
from glyphaudit.predictions.detections.constants import UNKNOWN
from glyphaudit.predictions.detections.detections import Detections
from glyphaudit.predictions.detections.images import Detected
from glyphaudit.predictions.detections.matching import Overlaps
from glyphaudit.predictions.detections.objects import Masks, Objects
from glyphaudit.predictions.kind import Joined, Setup
from glyphaudit.readers.detections.objects import ObjectList
from glyphaudit.storage.files import attempt
from glyphaudit.storage.stream import naming


def join(task: Task, setup: Setup, runs: list[Run]) -> Joined:
    assert task.truth is not None
    assert isinstance(task.truth.outputs, ObjectList)
    setup.diagnostics.use("truth", "class")
    truth = _Truth(task.truth.outputs, task.truth.path)
    if truth.objects.crowd.all():
        return dict.fromkeys((run.name for run in runs), ReadError("annotates no object", truth.path))
    categories = _scored_categories(truth, setup)
    return {run.name: attempt(partial(_matched, truth, categories, setup), run) for run in runs}


@dataclass
class _Truth:
    listed: ObjectList
    path: str

    @cached_property
    def objects(self) -> Objects:
        return linking.objects_of(self.listed, self.listed)

    @cached_property
    def with_masks(self) -> Objects:
        with naming(self.path):
            return linking.objects_of(self.listed, self.listed, _masks(self.listed, self.listed))


def _scored_categories(truth: _Truth, setup: Setup) -> tuple[int, ...] | None:
    chosen, held = setup.plan.masks.classes, np.unique(truth.objects.category).tolist()
    if unknown := [one for one in chosen if one not in held]:
        raise Question(
            f"No annotation has the category id {unknown[0]}. Give --class with {listing(held, 40, 'or')}.",
            [{"class": str(one)} for one in held],
        )
    if chosen and chosen != held:
        setup.diagnostics.relax(f"only class {listing(chosen)} is scored")
    return tuple(chosen) or None


def _matched(truth: _Truth, categories: tuple[int, ...] | None, setup: Setup, run: Run) -> Detections:
    assert isinstance(run.outputs, Detected)
    with naming(run.path):
        if run.outputs.listed.scores is None:
            raise ReadError('has objects with no "score"', remedy="AP ranks detections by their scores.")
        listed = linking.in_terms_of(truth.listed, run.outputs.listed)
        scores_masks = _scores_masks(truth.listed, listed, setup)
        masks = _masks(listed, truth.listed) if scores_masks or not listed.has_boxes else None
    if listed.yolo and not truth.listed.yolo:
        setup.diagnostics.infer(
            "YOLO's classes count the truth's categories from 0, by id, and skip one that is a heading"
        )
    boxes, areas = listed.boxes, listed.boxes[:, 2] * listed.boxes[:, 3]
    if masks is not None and not listed.has_boxes:
        boxes, areas = rle.extents(masks)
    listed = replace(listed, boxes=boxes, areas=areas)
    found, images = linking.objects_of(listed, truth.listed, masks), len(truth.listed)
    return Detections(
        truth.listed,
        listed,
        Overlaps(truth.objects, replace(found, masks=None), images),
        Overlaps(truth.with_masks, found, images) if scores_masks else None,
        categories,
    )


def _scores_masks(truth: ObjectList, listed: ObjectList, setup: Setup) -> bool:
    """Whether masks are scored: both sides must have them, and the plan must not name only other metrics."""
    named = setup.plan.results.metrics
    asked = not named or any("mask" in name or "segm" in name for name in named)
    return asked and truth.segmentations is not None and listed.segmentations is not None


def _masks(listed: ObjectList, truth: ObjectList) -> Masks:
    assert listed.segmentations is not None
    assert truth.image_sizes is not None
    rows = linking.rows_of(listed.image_ids, truth)[listed.image]
    if (rows == UNKNOWN).any():
        unknown = listed.image_ids[listed.image[rows.argmin()]]
        raise ReadError(f"has masks in the image {unknown}, which the truth does not have")
    return rle.encode(listed.segmentations, truth.image_sizes[rows])
