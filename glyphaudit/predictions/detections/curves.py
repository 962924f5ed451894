"""COCO's average precision and recall under any weighting of the images, from matches that are made once.

Inside this module weights are (images, batch), so that picking images copies whole rows.
"""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.predictions.detections.matching import MOST_DETECTIONS, THRESHOLDS, Matches, Overlaps
from glyphaudit.stats.aggregates import Flags, Statistics
from glyphaudit.stats.units import Codes, Floats

if TYPE_CHECKING:
    from scipy import sparse

COCO_POINTS = 101
"""The evenly spaced recalls at which precision is read."""
_CELLS_AT_ONCE = 2**22
_ROUNDING = 1e-10


class _ClassCurve:
    """One class's precision and recall at each IoU threshold, as sums over images.

    Precision rises along a streak of hits under any weights, so only the last of each, a peak, can matter.
    """

    def __init__(
        self, objects: Codes, image: Codes, steps: Codes, hit: Flags, ignored: Flags, images: int
    ) -> None:
        """`objects` has the image of each annotation, and `image` that of each detection, by falling score.

        `steps` are the detections that match at some threshold; the rest are false positives at all of them.
        `hit` and `ignored` are (thresholds, steps).
        """
        self.objects = objects
        followed = np.zeros_like(hit)
        followed[:, :-1] = hit[:, 1:] & (np.diff(steps) == 1)
        peak = hit & ~followed
        self._bounds = np.append(0, np.cumsum(peak.sum(axis=1)))
        places, self._place = np.unique(np.nonzero(peak)[1], return_inverse=True)
        self._passed = _sums(image, steps[places] + 1, images)
        self._found = _sums(
            image[steps[np.nonzero(hit)[1]]], np.cumsum(hit, dtype=np.intp)[peak.ravel()], images
        )
        self._ignored = image[steps[np.nonzero(ignored)[1]]]
        self._ignored_before = np.cumsum(ignored)[peak.ravel()]
        self._ignored_at_start = np.append(0, np.cumsum(ignored.sum(axis=1)))

    def __len__(self) -> int:
        return max(len(self._place), len(self.objects), len(self._ignored))

    def average_precision(self, weights: Floats, points: int | None) -> Floats:
        """The mean over the thresholds. With no `points`, the whole area under the curve."""
        objects = weights[self.objects].sum(axis=0)
        per_object = np.divide(1, objects, out=np.zeros_like(objects), where=objects > 0)
        passed, streaks = np.cumsum(self._passed @ weights, axis=0), self._found @ weights
        ignored = np.cumsum(np.vstack([np.zeros_like(objects), weights[self._ignored]]), axis=0)
        total = np.zeros_like(objects)
        for threshold, (start, end) in enumerate(pairwise(self._bounds.tolist())):
            if start == end:
                continue
            found, judged = np.cumsum(streaks[start:end], axis=0), passed.take(self._place[start:end], axis=0)
            if len(self._ignored):
                judged -= ignored.take(self._ignored_before[start:end], axis=0)
                judged += ignored[self._ignored_at_start[threshold]]
            # fmax passes over the 0/0 of peaks that no weight has reached yet.
            precision = np.divide(found, judged, out=judged)
            precision[-1] = np.fmax(precision[-1], 0)
            envelope = np.fmax.accumulate(precision[::-1], axis=0)[::-1]
            reached = _points_reached(found * per_object, points)
            total += envelope[0] * reached[0] + np.einsum(
                "ij,ij->j", envelope[1:], reached[1:] - reached[:-1]
            )
        return np.where(objects > 0, total / ((len(self._bounds) - 1) * (points or 1)), np.nan)

    def average_recall(self, weights: Floats) -> Floats:
        found = self._found.sum(axis=0) @ weights / (len(self._bounds) - 1)
        return np.asarray(found / weights[self.objects].sum(axis=0))


def _sums(image: Codes, ends: Codes, images: int) -> "sparse.csr_array":
    """A matrix that adds up the weights of consecutive stretches of `image`, which stop before `ends`."""
    from scipy import sparse

    bounds = np.append(0, ends)
    return sparse.csr_array((np.ones(bounds[-1]), image[: bounds[-1]], bounds), shape=(len(ends), images))


def _points_reached(recall: Floats, points: int | None) -> Floats:
    """How many of the recall points lie at or below each recall. With no `points`, the recall."""
    if points is None:
        return recall
    nearest = np.rint(recall * (points - 1))
    nearest += recall >= _recall_points(points).take(nearest.astype(np.intp), mode="clip")
    return np.asarray(nearest)


@cache
def _recall_points(points: int) -> Floats:
    """Each moved just clear of rounding errors.

    pycocotools takes them from `linspace`, whose 0.35, for one, lies just above a recall of 35/100.
    """
    exact = np.arange(points) / (points - 1)
    return exact + np.where(np.linspace(0, 1, points) > exact, _ROUNDING, -_ROUNDING)


class AveragePrecision(Statistics):
    """The mean, over the classes that have an object, of interpolated precision. The rows are images.

    An image of weight 2 counts as two copies of it whose detections alternate.
    """

    discrete = True

    def __init__(
        self,
        overlaps: Overlaps,
        *,
        thresholds: Sequence[float] | None = None,
        size: str = "all",
        most: int = MOST_DETECTIONS,
        categories: Sequence[int] | None = None,
        points: int | None = COCO_POINTS,
    ) -> None:
        columns = np.isin(THRESHOLDS, THRESHOLDS if thresholds is None else thresholds)
        matches = overlaps.matches(size)
        wanted = np.unique(overlaps.truth.category[matches.counted])
        if categories is not None:
            wanted = np.intersect1d(wanted, categories)
        self._curves = list(_curves(overlaps, matches, wanted, columns, most))
        self._points = points
        self._answers: dict[bytes, Floats] = {}
        self.present = np.ones(overlaps.images, bool)
        self.sizes = np.zeros(overlaps.images)
        for curve in self._curves:
            np.add.at(self.sizes, curve.objects, 1 / len(curve.objects))

    @property
    def has_objects(self) -> bool:
        return bool(self._curves)

    def _of_class(self, curve: _ClassCurve, weights: Floats) -> Floats:
        return curve.average_precision(weights, self._points)

    def aggregate(self, weights: Floats) -> Floats:
        """Answers are kept, since a detector's own interval and each of its comparisons ask the same."""
        key = hashlib.sha256(np.ascontiguousarray(weights.T, float).data).digest()
        if key not in self._answers:
            self._answers[key] = self._mean_over_classes(weights)
        return self._answers[key].copy()

    def _mean_over_classes(self, weights: Floats) -> Floats:
        longest = max(map(len, self._curves), default=1)
        step = max(1, _CELLS_AT_ONCE // longest)
        values = np.empty((len(self._curves), len(weights)))
        with np.errstate(invalid="ignore", divide="ignore"):
            for start in range(0, len(weights), step):
                batch = np.ascontiguousarray(weights[start : start + step].T, float)
                for row, curve in zip(values, self._curves, strict=True):
                    row[start : start + step] = self._of_class(curve, batch)
            return np.asarray(np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0))

    def without_each(self, groups: Codes, count: int, weights: Floats) -> Floats:
        return self.aggregate((weights[:, None] * (groups[:, None] != np.arange(count))).T)


class AverageRecall(AveragePrecision):
    """The share of objects that are found, averaged over thresholds and classes."""

    def _of_class(self, curve: _ClassCurve, weights: Floats) -> Floats:
        return curve.average_recall(weights)


def _curves(
    overlaps: Overlaps, matches: Matches, categories: Codes, columns: Flags, most: int
) -> Iterator[_ClassCurve]:
    truth, found = overlaps.truth, overlaps.detections
    hit, matched = matches.hits[:, columns], matches.partner[:, columns] >= 0
    ignored = ~hit & (matched | matches.outside[matches.near, None])
    slot = np.full(len(found), -1)
    slot[matches.near] = np.where(matched.any(axis=1), np.arange(len(hit)), -1)
    scored = (overlaps.rank < most) & ((slot >= 0) | ~matches.outside)
    for category in categories.tolist():
        order = overlaps.by_score.get(category, np.empty(0, np.intp))
        order = order[scored[order]]
        steps = np.flatnonzero(slot[order] >= 0)
        slots, objects = slot[order[steps]], truth.image[matches.counted & (truth.category == category)]
        yield _ClassCurve(objects, found.image[order], steps, hit[slots].T, ignored[slots].T, overlaps.images)
