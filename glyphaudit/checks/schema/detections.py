"""Whether a detector's file speaks of the truth's images and classes."""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Run
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.detections.constants import UNKNOWN


@rule(
    "schema.detections",
    "Detections are about the truth's images and classes",
    remedy="Export the detections again, with the truth's ids.",
    idle="there are no detections",
    needs=("variants",),
    contradicts="pairing",
)
def detections(facts: Facts) -> Steps:
    """Detections in images that the truth does not have are an error. Classes that it does not have
    and images with no label file are reported too, since each lowers AP unseen.
    """
    for task in facts.study.evaluations:
        detectors = task.of_kind(Detections)
        for name, found in detectors.items():
            run = task.runs[name]
            yield Outcome(examined=len(found.listed.image))
            if name in task.repairs:
                continue  # pairing.coding names the cause
            if mistakes := list(_unknown_images(run, found)):
                yield from mistakes
            else:
                yield from _unknown_classes(run, found)
                yield from _unlabelled_images(run, found)
        if task.truth and any(found.truth.has_id_zero for found in detectors.values()):
            yield note(
                "schema.detections.id-zero",
                "An annotation has the id 0. pycocotools counts a detection of it as a false positive, "
                "so its values can be slightly lower than these",
                path=task.truth.path,
                remedy="Number the annotations from 1.",
            )


def _unknown_images(run: Run, found: Detections) -> Steps:
    from glyphaudit.predictions.detections.linking import rows_of

    listed = found.listed
    strays = np.unique(listed.image[rows_of(listed.image_ids, found.truth)[listed.image] == UNKNOWN])
    if strays.size:
        yield error(
            "schema.detections.unknown-image",
            f"{run.name} has detections in {count(len(strays), 'image')} that the truth does not have: "
            f"{listing([listed.image_ids[one] for one in strays], 3)}",
            path=run.path,
            variants=(run.name,),
            remedy="Give --truth the annotations of the images that the detector was run on.",
        )


def _unknown_classes(run: Run, found: Detections) -> Steps:
    category = found.listed.category
    strays = category[~np.isin(category, list(found.truth.categories))]
    if strays.size:
        ids = listing(np.unique(strays[strays != UNKNOWN]).tolist())
        yield (warning if len(strays) == len(category) else note)(
            "schema.detections.unknown-class",
            f"{len(strays):,} of the {count(len(category), 'detection')} of {run.name} are not scored: "
            f"the truth does not have their class {ids}".strip(),
            path=run.path,
            variants=(run.name,),
            remedy="Check that the detector numbers its classes as the truth does.",
        )


def _unlabelled_images(run: Run, found: Detections) -> Steps:
    """A note on detections in images with no YOLO label file, or an error if no image has one.

    An image without objects needs no YOLO label file, so another split looks just like background.
    """
    if unlabelled := found.truth.unlabelled.intersection(found.listed.image_ids):
        share = len(unlabelled) / len(found.listed.image_ids)
        yield (error if share == 1 else note)(
            "schema.detections.unlabelled",
            f"{len(unlabelled):,} of the {count(len(found.listed.image_ids), 'file')} of {run.name} have no "
            f"label file, and count as images without objects: {listing(sorted(unlabelled), 3)}",
            path=run.path,
            variants=(run.name,),
            remedy="Check that these labels are of the same images. Give a background an empty file.",
        )
