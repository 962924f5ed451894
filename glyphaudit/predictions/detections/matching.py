"""The COCO matching of detections to annotations, for all images, classes and IoU thresholds at once.

Within an image and a class, detections choose in the order of their scores. Each takes the free annotation
that it overlaps most. It falls back on an ignored one (a crowd, or an object of another size) only if no
other reaches the threshold, and is then neither a hit nor a false positive.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glyphaudit.predictions.detections import rle
from glyphaudit.predictions.detections.constants import AREAS, MOST_DETECTIONS, THRESHOLDS
from glyphaudit.predictions.detections.objects import Objects, positions_in_runs, ranges, run_starts
from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.inputs import Codes, Floats
from glyphaudit.storage import progress

_PAIRS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Matches:
    """The outcome for objects of one size. Detections that are not `near` any annotation match none."""

    counted: Flags
    """For each annotation, whether it has to be found."""
    outside: Flags
    """For each detection, whether it is of another size, and so is ignored unless it matches."""
    near: Codes
    """The detections that reach the lowest threshold with some annotation."""
    partner: NDArray[np.int32]
    """(near, thresholds): the annotation that the detection took, or -1."""

    @property
    def hits(self) -> Flags:
        """(near, thresholds): whether the detection found an annotation that counts."""
        return np.asarray((self.partner >= 0) & self.counted[self.partner])


class Overlaps:
    """Every pair of a detection and an annotation, of one image and class, that could be a match.

    `detections` are the ones that are scored, by class, image and falling score. `kept` has their positions
    among those given, and `rank` counts from 0 within each image and class.
    """

    def __init__(self, truth: Objects, detections: Objects, images: int, most: int = MOST_DETECTIONS) -> None:
        self.images, self.given = images, detections
        truth_keys, keys = (one.category * (images + 1) + one.image for one in (truth, detections))
        order = np.lexsort((-detections.scores, keys))
        rank = positions_in_runs(keys[order])
        order, self.rank = order[rank < most], rank[rank < most]
        self.kept = order
        self.truth, self.detections, self._keys = truth, detections.select(order), keys[order]

        by_key = np.argsort(truth_keys, kind="stable")
        first = np.searchsorted(truth_keys[by_key], self._keys, "left")
        counts = np.searchsorted(truth_keys[by_key], self._keys, "right") - first
        pairs = zip(*self._close_pairs(by_key, first, counts), strict=True)
        self._detection, self._annotation, self._iou = (np.concatenate(parts) for parts in pairs)
        self._matches: dict[str, Matches] = {}

    def _close_pairs(
        self, by_key: Codes, first: Codes, counts: Codes
    ) -> Iterator[tuple[Codes, Codes, Floats]]:
        """The pairs that overlap enough to match, made in batches, since crowded images give very many."""
        batch = np.cumsum(counts) // _PAIRS_AT_ONCE
        for rows in progress.counted(
            np.split(np.arange(len(counts)), run_starts(batch)[1:]), "matching detections"
        ):
            detection = np.repeat(rows, counts[rows])
            annotation = by_key[ranges(first[rows], counts[rows])]
            iou = self._pair_ious(detection, annotation)
            close = iou >= THRESHOLDS[0]
            yield detection[close], annotation[close], iou[close]

    def _pair_ious(self, detection: Codes, annotation: Codes) -> Floats:
        truth, found = self.truth, self.detections
        if truth.masks is None or found.masks is None:
            return box_iou(
                found.boxes.take(detection, 0), truth.boxes.take(annotation, 0), truth.crowd[annotation]
            )
        tables = [np.empty(0)]
        starts = run_starts(self._keys[detection])
        for start, end in zip(starts, [*starts[1:], len(detection)], strict=False):
            rows, columns = np.unique(detection[start:end]), np.unique(annotation[start:end])
            tables.append(rle.iou(found.masks[rows], truth.masks[columns], truth.crowd[columns]).ravel())
        return np.concatenate(tables)

    @cached_property
    def by_score(self) -> dict[int, Codes]:
        """Each class's detections by falling score. Equal scores keep the order of the images."""
        found = self.detections
        starts = run_starts(found.category)
        return {
            int(found.category[start]): start + np.argsort(-scores, kind="stable")
            for start, scores in zip(starts, np.split(found.scores, starts[1:]), strict=False)
        }

    def among(self, keep: Callable[[Objects], Flags]) -> "Overlaps":
        return Overlaps(self.truth, self.given.select(keep(self.given)), self.images)

    @cached_property
    def without_crowds_or_cap(self) -> "Overlaps":
        return Overlaps(self.truth.select(~self.truth.crowd), self.given, self.images, len(self.given))

    def hits(self, second_choice: bool) -> Flags:
        """Whether each detection is a hit, in shape (detections, thresholds).

        With no `second_choice`, a detection can find only its closest annotation.
        """
        hits = np.zeros((len(self.detections), len(THRESHOLDS)), bool)
        if second_choice:
            hits[self.matches().near] = self.matches().hits
            return hits
        order = np.lexsort((-self._annotation, -self._iou, self._detection))
        closest = order[run_starts(self._detection[order])]
        for column, threshold in enumerate(THRESHOLDS):
            pairs = closest[self._iou[closest] >= threshold]
            first = np.unique(self._annotation[pairs], return_index=True)[1]
            hits[self._detection[pairs[first]], column] = True
        return hits

    def matches(self, size: str = "all") -> Matches:
        if size not in self._matches:
            low, high = AREAS[size]
            counted = ~self.truth.crowd & (self.truth.areas >= low) & (self.truth.areas <= high)
            outside = (self.detections.areas < low) | (self.detections.areas > high)
            self._matches[size] = Matches(counted, outside, *self._assign(counted))
        return self._matches[size]

    def _assign(self, counted: Flags) -> tuple[Codes, NDArray[np.int32]]:
        """The detections near an annotation, and the one that each is matched with at each threshold.

        In each turn, the next detection of every image and class chooses its annotation.
        """
        near, slot = np.unique(self._detection, return_inverse=True)
        turn = positions_in_runs(self._keys[near])[slot]
        # A detection's favourite comes last. Of two equal overlaps, pycocotools takes the later annotation.
        order = np.lexsort((self._annotation, self._iou, counted[self._annotation], slot, turn))
        partner = np.full((len(near), len(THRESHOLDS)), -1, np.int32)
        taken = np.zeros((len(self.truth), len(THRESHOLDS)), bool)
        for pairs in np.split(order, run_starts(turn[order])[1:]):
            annotation, starts = self._annotation[pairs], run_starts(slot[pairs])
            free = (self._iou[pairs, None] >= THRESHOLDS) & ~taken[annotation]
            choice = np.maximum.reduceat(np.where(free, np.arange(len(pairs))[:, None], -1), starts)
            row, threshold = np.nonzero(choice >= 0)
            chosen = annotation[choice[row, threshold]]
            partner[slot[pairs][starts[row]], threshold] = chosen
            taken[chosen, threshold] = ~self.truth.crowd[chosen]
        return near, partner


def box_iou(found: Floats, true: Floats, crowd: Flags) -> Floats:
    """The IoU of each pair of rows. Against a crowd, the overlap is a share of the detection alone."""
    ends = np.minimum(found[:, :2] + found[:, 2:], true[:, :2] + true[:, 2:])
    sides = (ends - np.maximum(found[:, :2], true[:, :2])).clip(0)
    shared, area = sides[:, 0] * sides[:, 1], found[:, 2] * found[:, 3]
    union = np.where(crowd, area, area + true[:, 2] * true[:, 3] - shared)
    return np.asarray(np.divide(shared, union, out=np.zeros(len(shared)), where=shared > 0))
