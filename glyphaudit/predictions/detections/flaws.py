"""Detections that are listed twice, that were not scored, or that lack a class."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.core import Flags, Index
from glyphaudit.core.flaws import UNPREDICTED, Flaw, never_predicted
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.detections.constants import UNKNOWN
from glyphaudit.predictions.detections.linking import objects_of, rows_of
from glyphaudit.predictions.detections.matching import Overlaps
from glyphaudit.predictions.detections.objects import Objects

if TYPE_CHECKING:
    from glyphaudit.predictions.detections.detections import Detections

_MOST_UNLABELLED = 0.25
"""Up to this share of the images may lack a label file, as images of background do."""
_LEAST_SHARE = 0.01
"""A flaw must touch this share of the detections or objects to be worth matching them again."""


def flaws_of(found: "Detections") -> Iterator[Flaw]:
    given = found.boxes.given
    if (twice := int((~_first_copies(given)).sum())) > _LEAST_SHARE * len(given):
        sign = f"lists {count(twice, 'detection')} twice, as if the file was appended to"
        yield Flaw("twice", sign, "each detection counts once", undo=lambda one: one.among(_first_copies))
    unlabelled = found.truth.unlabelled.intersection(found.listed.image_ids)
    if _MOST_UNLABELLED * len(found.listed.image_ids) < len(unlabelled) < len(found.listed.image_ids):
        sign = (
            f"has files for {count(len(unlabelled), 'image')} with no label file, whose labels may be missing"
        )
        rows = np.array([image in found.truth.unlabelled for image in found.truth.image_ids])
        yield Flaw("unlabelled", sign, "the images with no label file are left out", rows=rows)
    classes = _classes_of_strays(found)
    if (unscored := int((classes != found.listed.category).sum())) > _LEAST_SHARE * len(found.boxes.truth):
        sign = f"finds {count(unscored, 'object')} under class ids that the truth lacks, which are not scored"
        yield Flaw(
            "unscored",
            sign,
            "each unknown class id is read as the class of the object found",
            undo=_with_strays,
        )
    elif (missed := _unpredicted_classes(found)).size:
        told = listing([found.truth.categories[one] or str(one) for one in missed.tolist()], 5)
        sign = f"has no detection of the class {told}, although it finds the others"
        yield Flaw(
            UNPREDICTED,
            sign,
            "the undetected class is removed from every variant",
            undo=partial(_without, missed),
        )


def _first_copies(found: Objects) -> Flags:
    """Which detections are the best-scored of their exact copies, or have no copy.

    A second run on a GPU may differ in the last digits, so those are rounded away.
    """
    step = max(float(np.abs(found.boxes).max(initial=0)), 1e-9) / 2000
    columns = (found.image, found.category, *np.round(found.boxes / step).T)
    keys = np.zeros(len(found), np.int64)
    for column in columns:
        keys = keys * 1_000_003 + column.astype(np.int64)
    by_score, first = np.argsort(-found.scores, kind="stable"), np.zeros(len(found), bool)
    first[by_score[np.unique(keys[by_score], return_index=True)[1]]] = True
    return first


def _classes_of_strays(found: "Detections") -> Index:
    """Each listed detection's class. One of an unknown class gets that of a missed object that it covers."""
    listed, truth = found.listed, found.boxes.truth
    classes, image = listed.category.copy(), rows_of(listed.image_ids, found.truth)[listed.image]
    strays = np.flatnonzero(~np.isin(classes, list(found.truth.categories)) & (image != UNKNOWN))
    if not strays.size or listed.scores is None:
        return classes
    missed = ~truth.crowd
    partners = found.boxes.matches().partner[:, 0]
    missed[partners[partners >= 0]] = False
    wanted = truth.select(missed)
    offered = Objects(image, classes, listed.boxes, listed.areas, listed.crowd, listed.scores).select(strays)
    any_class = [replace(one, category=np.zeros(len(one), np.int64)) for one in (wanted, offered)]
    overlaps = Overlaps(any_class[0], any_class[1], len(found.truth))
    matches = overlaps.matches()
    hits = matches.hits[:, 0]
    classes[strays[overlaps.kept[matches.near[hits]]]] = wanted.category[matches.partner[hits, 0]]
    return classes


def _with_strays(found: "Detections") -> "Detections":
    listed = replace(found.listed, category=_classes_of_strays(found))
    boxes = Overlaps(found.boxes.truth, objects_of(listed, found.truth), len(found.truth))
    return replace(found, listed=listed, boxes=boxes, masks=None)


def _unpredicted_classes(found: "Detections") -> Index:
    truth, detections, matches = found.main.truth, found.main.detections, found.main.matches()
    classes = (
        np.unique(truth.category[~truth.crowd]) if found.categories is None else np.unique(found.categories)
    )
    sides = (
        truth.category[~truth.crowd],
        detections.category,
        detections.category[matches.near[matches.hits[:, 0]]],
    )
    counts = [
        np.bincount(np.searchsorted(classes, one[np.isin(one, classes)]), minlength=len(classes))
        for one in sides
    ]
    return np.asarray(classes[never_predicted(*counts)])


def _without(classes: Index, found: "Detections") -> "Detections":
    return found.among(lambda objects: ~np.isin(objects.category, classes))
