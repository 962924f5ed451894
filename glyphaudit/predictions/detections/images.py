"""Make the truth's images the rows of every detector's run."""

from dataclasses import replace

from msgspec import Struct

from glyphaudit.core import Run
from glyphaudit.model import UsageError
from glyphaudit.readers.detections.objects import ObjectList
from glyphaudit.readers.texts import Texts


class Detected(Struct, frozen=True):
    """A detector's file, as a run with a row for each of the truth's images."""

    listed: ObjectList
    images: int

    def __len__(self) -> int:
        return self.images

    def describe(self) -> str:
        return self.listed.describe()


def over_images(runs: list[Run], truth: Run | None) -> tuple[list[Run], Run | None]:
    """Give detectors and their truth the same rows, before they are aligned. Other runs pass unchanged."""
    detectors = {run: run.outputs for run in runs if isinstance(run.outputs, ObjectList)}
    annotations = truth.outputs if truth else None
    if isinstance(annotations, ObjectList) and (others := [run for run in runs if run not in detectors]):
        raise UsageError(
            f"The truth annotates objects, and {others[0].path} holds no detections. "
            "Give COCO results, or a folder of YOLO text files."
        )
    if not detectors:
        return runs, truth
    if truth is None or not isinstance(annotations, ObjectList) or not annotations.categories:
        raise UsageError(
            f"{next(iter(detectors)).name} holds detections, "
            "and a detector's confidence is no measure of its "
            "quality. Give --truth the annotations: a COCO data set, or a folder of YOLO labels."
        )
    from glyphaudit.predictions.detections import linking

    widened = linking.with_backgrounds(annotations, (one for one in detectors.values() if one.yolo))
    ids = Texts(widened.image_ids)
    rows = {run: replace(run, outputs=Detected(one, len(ids)), ids=ids) for run, one in detectors.items()}
    return [rows.get(run, run) for run in runs], replace(
        truth, outputs=widened, ids=ids, table=widened.images
    )
