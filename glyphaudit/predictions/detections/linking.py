"""Convert a detector's file to the truth's image ids, category ids and units."""

import posixpath
from collections.abc import Iterable
from dataclasses import replace
from itertools import repeat

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.predictions.detections.constants import UNKNOWN
from glyphaudit.predictions.detections.objects import Masks, Objects
from glyphaudit.readers.detections.objects import ObjectList
from glyphaudit.stats.inputs import Codes

LARGEST_FRACTION = 1.5
"""The largest coordinate of a box that is given in fractions of the image, since it may overhang."""


def stem(file_name: str) -> str:
    return posixpath.splitext(posixpath.basename(file_name.replace("\\", "/")))[0]


def rows_of(image_ids: Iterable[str], truth: ObjectList) -> Codes:
    """Each image's position in the truth, or UNKNOWN."""
    return np.fromiter(map(truth.positions.get, image_ids, repeat(UNKNOWN)), np.intp)


def with_backgrounds(truth: ObjectList, detectors: Iterable[ObjectList]) -> ObjectList:
    """YOLO labels, with the images that have detections but no label file: those hold no object."""
    if not truth.yolo:
        return truth
    image_ids = sorted({*truth.image_ids, *(image for one in detectors for image in one.image_ids)})
    wider = replace(truth, image_ids=image_ids, unlabelled=frozenset(image_ids) - set(truth.image_ids))
    return replace(wider, image=rows_of(truth.image_ids, wider)[truth.image])


def in_terms_of(truth: ObjectList, found: ObjectList) -> ObjectList:
    if truth.yolo and not found.yolo:
        raise UsageError(
            "COCO results are in pixels, and YOLO labels do not give the sizes of their images. "
            "Give --truth the COCO annotations, or compare YOLO folders."
        )
    if found.yolo and not truth.yolo:
        return _yolo_as_coco(truth, found)
    if truth.yolo and len(found.boxes) and len(truth.boxes):
        in_pixels = [np.median(one.boxes[:, 2:]) > LARGEST_FRACTION for one in (found, truth)]
        if in_pixels[0] != in_pixels[1]:
            raise ReadError(
                "and the truth differ in their units: "
                f"{'its' if in_pixels[0] else 'the true'} boxes are in pixels",
                remedy="YOLO boxes are fractions of the image's width and height.",
            )
    return found


def _yolo_as_coco(truth: ObjectList, found: ObjectList) -> ObjectList:
    """YOLO detections with the COCO truth's images, categories and pixels.

    Images go by their file's stem, and class k is the k-th of the truth's category ids.
    """
    assert truth.file_names is not None
    assert truth.image_sizes is not None
    by_stem = dict(zip(map(stem, truth.file_names), truth.image_ids, strict=True))
    if len(by_stem) < len(truth.image_ids) or not truth.image_sizes.all():
        raise UsageError(
            'To score YOLO folders, each of the truth\'s images needs a "width", '
            'a "height" and a "file_name" '
            "whose stem is its own."
        )
    image_ids = [by_stem.get(posixpath.basename(name), f"{name}.txt") for name in found.image_ids]
    rows = rows_of(image_ids, truth)[found.image]
    boxes = found.boxes * np.tile(truth.image_sizes[rows], 2)
    return replace(
        found,
        image_ids=image_ids,
        category=look_up(found.category, dict(enumerate(_yolo_classes(truth, found, rows)))),
        boxes=boxes,
        areas=boxes[:, 2] * boxes[:, 3],
    )


def _yolo_classes(truth: ObjectList, found: ObjectList, rows: Codes) -> list[int]:
    """The category of each YOLO class. `rows` is each detection's image in the truth.

    Roboflow lists a heading as the first category, and YOLO does not count it. A real class may be without
    annotations too, so the detections decide: which way do more of them name a class that their image holds?
    """
    listed = sorted(truth.categories)
    if listed[0] in truth.category or found.category.max(initial=0) >= len(listed) - 1:
        return listed
    held = set(zip(truth.image.tolist(), truth.category.tolist(), strict=True))

    def plausible(categories: list[int]) -> int:
        named = look_up(found.category, dict(enumerate(categories)))
        return sum(pair in held for pair in zip(rows.tolist(), named.tolist(), strict=True))

    return max(listed, listed[1:], key=plausible)


def look_up(category: Codes, table: dict[int, int]) -> Codes:
    written, inverse = np.unique(category, return_inverse=True)
    return np.array([table.get(one, UNKNOWN) for one in written.tolist()], np.int64)[inverse]


def objects_of(listed: ObjectList, truth: ObjectList, masks: Masks | None = None) -> Objects:
    """The objects that can be scored: those in the truth's images and categories."""
    image = rows_of(listed.image_ids, truth)[listed.image]
    scores = np.ones(len(image)) if listed.scores is None else listed.scores
    objects = Objects(image, listed.category, listed.boxes, listed.areas, listed.crowd, scores, masks)
    known = (image != UNKNOWN) & np.isin(listed.category, list(truth.categories))
    return objects if known.all() else objects.select(known)
