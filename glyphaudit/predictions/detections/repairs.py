"""The usual mistakes in exporting detections, each of which makes a sound detector look broken.

A repair is chosen on half of the images. It stands only if, on the other half, it at least doubles the hits
of the detections that it changes, by more than luck allows, and far above what the wrong images would give.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glyphaudit.predictions.detections.constants import UNKNOWN
from glyphaudit.predictions.detections.linking import (
    LARGEST_FRACTION,
    look_up,
    objects_of,
    rows_of,
    stem,
)
from glyphaudit.predictions.detections.matching import Overlaps
from glyphaudit.predictions.detections.objects import Objects, positions_in_runs
from glyphaudit.readers.detections.objects import ObjectList
from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.inputs import Codes, Floats

_SAMPLED, _DETECTIONS_AN_IMAGE = 4000, 20
"""The size of the sample on which repairs are tried."""
_LIFT, _OVER_CHANCE, _SIGMAS = 2, 3, 3.5
_LEAST_SHARE = 0.1
"""Repaired boxes must find this share of the objects, averaged over the IoU thresholds."""

_INPUT_SIDES = (224, 256, 300, 320, 384, 416, 448, 512, 560, 608, 640, 768, 800, 1024, 1280, 1536)

_LAYOUTS: dict[str, Callable[[Floats], Floats]] = {
    "left, top, width, height (xywh)": lambda b: b,
    "corners (xyxy)": lambda b: np.hstack([b[:, :2], b[:, 2:] - b[:, :2]]),
    "corners with y first (yxyx)": lambda b: np.hstack([b[:, :2], b[:, 2:] - b[:, :2]])[:, [1, 0, 3, 2]],
    "centre, width, height (cxcywh)": lambda b: np.hstack([b[:, :2] - b[:, 2:] / 2, b[:, 2:]]),
}
"""The ways to write a box. Each converts the four numbers as written to left, top, width and height."""
_COCO_LAYOUT, *_, _YOLO_LAYOUT = _LAYOUTS


@dataclass(frozen=True)
class _Fix:
    cause: str
    apply: Callable[[ObjectList], ObjectList]


_AS_WRITTEN = _Fix("", lambda found: found)


def find_repair(truth: ObjectList, found: ObjectList) -> tuple[list[str], ObjectList] | None:
    """What is wrong with the file ("its boxes are corners (xyxy)"), and the corrected detections."""
    if not len(found.image) or not len(truth.image):
        return None
    trial = _Trial(truth, _sample(found))
    placements = [
        [images, boxes]
        for images in (_AS_WRITTEN, *_image_fixes(truth, found))
        for boxes in (_AS_WRITTEN, *_box_fixes(truth, trial.sample))
    ]
    fixes = trial.best([], placements, any_class=True)
    classes = trial.best(fixes, [[fix] for fix in _category_fixes(truth, found)], any_class=False)
    # A fitted order always does a little better than a named one, so it must do clearly better.
    order = _permutation(trial, fixes, found)
    if order and trial.total([*fixes, *order]) > 1.1 * trial.total([*fixes, *classes]):
        classes = order
    fixes = [fix for fix in (*fixes, *classes) if fix is not _AS_WRITTEN]
    return ([fix.cause for fix in fixes], _applied(fixes, found)) if fixes else None


def _applied(fixes: list[_Fix], found: ObjectList) -> ObjectList:
    for fix in fixes:
        found = fix.apply(found)
    return found


def _sample(found: ObjectList) -> ObjectList:
    """The most confident detections of evenly spread images."""
    assert found.scores is not None
    available = np.bincount(found.image).clip(max=_DETECTIONS_AN_IMAGE).sum()
    rows = np.flatnonzero(found.image % max(1, available // _SAMPLED) == 0)
    rows = rows[np.lexsort((-found.scores[rows], found.image[rows]))]
    return found.select(rows[positions_in_runs(found.image[rows]) < _DETECTIONS_AN_IMAGE])


class _Trial:
    """Counts the hits of a sample of detections under one repair after another."""

    def __init__(self, truth: ObjectList, sample: ObjectList) -> None:
        self.truth, self.sample = truth, sample
        self._annotations = objects_of(truth, truth)
        self._turn = np.unique(sample.image, return_inverse=True)[1]
        self.fitted: Flags = self._turn % 2 == 0
        """The half on which a repair is chosen."""

    def partners(self, found: ObjectList, *, any_class: bool) -> Codes:
        """(detections, thresholds): the annotation that each detection finds, or -1."""
        assert found.scores is not None
        image = rows_of(found.image_ids, self.truth)[found.image]
        detections = Objects(image, found.category, found.boxes, found.areas, found.crowd, found.scores)
        rows = np.flatnonzero(np.isin(self._annotations.image, image, kind="table"))
        annotations = self._annotations.select(rows)
        if any_class:
            detections, annotations = (
                replace(one, category=np.zeros(len(one), np.int64)) for one in (detections, annotations)
            )
        overlaps = Overlaps(annotations, detections, len(self.truth.image_ids))
        matches = overlaps.matches()
        partners = np.full((len(image), matches.partner.shape[1]), -1)
        partners[overlaps.kept[matches.near]] = np.where(matches.hits, rows[matches.partner], -1)
        return partners

    def true_classes(self, found: ObjectList) -> Codes:
        """The class of the annotation that each detection's box finds, or UNKNOWN."""
        partner = self.partners(found, any_class=True)[:, 0]
        return np.append(self._annotations.category, UNKNOWN)[partner]

    def _hits(self, found: ObjectList, any_class: bool) -> Floats:
        return np.asarray((self.partners(found, any_class=any_class) >= 0).mean(axis=1))

    def total(self, fixes: list[_Fix]) -> float:
        return float(self._hits(_applied(fixes, self.sample), any_class=False).sum())

    def best(
        self, settled: list[_Fix], candidates: list[list[_Fix]], *, any_class: bool, whole: bool = False
    ) -> list[_Fix]:
        """The best candidate that is confirmed, or None. With `whole`, the detections that it leaves alone
        count too.
        """
        start = _applied(settled, self.sample)
        if not candidates:
            return []
        before = self._hits(start, any_class)
        if any_class and _LIFT * before.sum() > self._findable(start, np.ones(len(before), bool)):
            return []  # No repair could double so many hits.
        hits = [self._hits(_applied(fixes, start), any_class) for fixes in candidates]
        choice = int(np.argmax([one[self.fitted].sum() for one in hits]))
        repaired = _applied(candidates[choice], start)
        judged = ~self.fitted & (any_class or whole or repaired.category != start.category)
        before, after = before[judged], hits[choice][judged]
        least = _LEAST_SHARE * self._findable(repaired, judged) if any_class else 0
        if after.sum() < max(_LIFT * before.sum(), least) or not _beyond_luck(before, after):
            return []
        wrong_images = replace(start, image=np.roll(np.unique(start.image), 1)[self._turn])
        chance = self._hits(_applied(candidates[choice], wrong_images), any_class)[judged]
        return candidates[choice] if after.sum() >= _OVER_CHANCE * chance.sum() else []

    def _findable(self, found: ObjectList, judged: Flags) -> int:
        """The most hits that these detections could have."""
        images = rows_of(found.image_ids, self.truth)[found.image[judged]]
        return min(len(images), int(np.isin(self._annotations.image, images).sum()))


def _beyond_luck(before: Floats, after: Floats) -> bool:
    """Whether the repair gains more hits than luck would, by a sign test on the detections."""
    gains, losses = (after > before).sum(), (after < before).sum()
    return bool(gains - losses > _SIGMAS * np.sqrt(gains + losses))


def _image_fixes(truth: ObjectList, found: ObjectList) -> Iterator[_Fix]:
    if found.yolo:
        return
    ids, names = truth.image_ids, truth.file_names or []
    by_name = {
        key: image
        for name, image in zip(names, ids, strict=False)
        for key in (name, stem(name), stem(name).lstrip("0") or "0")
    }
    tables = {"its image ids are the images' file names": by_name}
    numbers = [image for image in ids if image.isdecimal()]
    for step, word in ((1, "high"), (-1, "low")):
        tables[f"its image ids are one too {word}"] = {str(int(image) + step): image for image in numbers}
    for first in (0, 1):
        cause = f"its image ids count the images from {first}"
        tables[cause] = {str(position): image for position, image in enumerate(ids, first)}
    if found.file_names:
        own = {
            image: by_name.get(stem(name), "")
            for image, name in zip(found.image_ids, found.file_names, strict=True)
        }
        tables["its images have other ids than the truth's images of the same file names"] = own
    tried = [found.image_ids]
    for cause, table in tables.items():
        image_ids = [table.get(image, "") for image in found.image_ids]
        if all(image_ids) and image_ids not in tried:
            tried.append(image_ids)
            yield _Fix(cause, partial(replace, image_ids=image_ids))


def _box_fixes(truth: ObjectList, found: ObjectList) -> Iterator[_Fix]:
    if not found.has_boxes:
        return
    expected = _YOLO_LAYOUT if found.yolo else _COCO_LAYOUT
    if truth.yolo:
        yield _Fix("its confidence comes before the box, not after it", _confidence_first)
    written = _written(found)
    for unit, scales in _units(truth, found.yolo, written).items():
        for layout, convert in _LAYOUTS.items():
            possible = (convert(written)[:, 2:] >= 0).all(axis=1).mean() > 0.95
            if possible and (unit or layout != expected):
                faults = [layout if layout != expected else "", unit]
                cause = f"its boxes are {', '.join(filter(None, faults))}"
                yield _Fix(cause, partial(_converted, truth, convert, scales))


def _units(truth: ObjectList, yolo: bool, written: Floats) -> dict[str, Floats]:
    """For each unit that the numbers could be in, its width and height in pixels, image by image."""
    sizes = truth.image_sizes
    units = {"": np.ones((len(truth.image_ids), 2))}
    if sizes is None or not sizes.all():
        return units
    largest = np.quantile(written.max(axis=1), 0.99)
    if yolo:
        return units | {"in pixels": 1 / sizes}
    if largest <= LARGEST_FRACTION:
        return units | {"normalised to 0..1": sizes}
    sides = [side for side in _INPUT_SIDES if 0.95 * largest <= side <= 2 * largest]
    resized = {f"in an image that was resized to {side} × {side}": sizes / side for side in sides}
    return units | {"normalised to 0..1000": sizes / 1000} | resized


def _written(found: ObjectList) -> Floats:
    boxes = found.boxes
    return np.hstack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]]) if found.yolo else boxes


def _converted(
    truth: ObjectList, convert: Callable[[Floats], Floats], scales: Floats, found: ObjectList
) -> ObjectList:
    boxes = convert(_written(found)) * np.tile(scales[rows_of(found.image_ids, truth)[found.image]], 2)
    return replace(found, boxes=boxes, areas=boxes[:, 2] * boxes[:, 3])


def _confidence_first(found: ObjectList) -> ObjectList:
    assert found.scores is not None
    written = np.column_stack([_written(found), found.scores])
    boxes = _LAYOUTS[_YOLO_LAYOUT](written[:, 1:])
    return replace(found, boxes=boxes, areas=boxes[:, 2] * boxes[:, 3], scores=written[:, 0])


def _category_fixes(truth: ObjectList, found: ObjectList) -> Iterator[_Fix]:
    ids, written = sorted(truth.categories), np.unique(found.category)
    if len(written) == 1 and written[0] in truth.category:
        return  # Any commoner class would lift a detector that always names the same one.
    tables = {
        "its category ids are one too high": {one + 1: one for one in ids},
        "its category ids are one too low": {one - 1: one for one in ids},
    }
    for first in (0, 1):
        cause = f"its category ids are contiguous from {first}, and the truth's are not"
        tables[cause] = dict(enumerate(ids, first))
    for cause, table in tables.items():
        yield _Fix(cause, partial(_relabelled, table))


def _relabelled(table: dict[int, int], found: ObjectList) -> ObjectList:
    return replace(found, category=look_up(found.category, table))


def _permutation(trial: _Trial, settled: list[_Fix], found: ObjectList) -> list[_Fix]:
    """The repair for classes in any other order, such as by name. Once confirmed, it is fitted on every
    image.
    """
    cause = "its classes are numbered in another order than the truth's"
    sample = _applied(settled, trial.sample)
    table = _class_table(sample.category[trial.fitted], trial.true_classes(sample)[trial.fitted])
    candidate = [_Fix(cause, partial(_relabelled, table))]
    if len(table) < 2 or not trial.best(settled, [candidate], any_class=False, whole=True):
        return []
    placed = _applied(settled, found)
    return [_Fix(cause, partial(_relabelled, _class_table(placed.category, trial.true_classes(placed))))]


def _class_table(written: Codes, true: Codes) -> dict[int, int]:
    """A one-to-one pairing of written with true classes, the commonest pairs first."""
    pairs, counts = np.unique(np.column_stack([written, true])[true != UNKNOWN], axis=0, return_counts=True)
    table: dict[int, int] = {}
    for one, other in pairs[np.argsort(-counts, kind="stable")].tolist():
        if one not in table and other not in table.values():
            table[one] = other
    return table
