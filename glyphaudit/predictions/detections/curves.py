"""COCO's average precision and recall under any weighting of the images, from matches that are made once.

Inside this module weights are (images, batch), so that picking images copies whole rows.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from glyphaudit.predictions.detections.constants import COCO_POINTS, MOST_DETECTIONS, THRESHOLDS
from glyphaudit.predictions.detections.matching import Matches, Overlaps
from glyphaudit.stats.aggregates import Flags, Statistics
from glyphaudit.stats.inputs import Codes, Floats

if TYPE_CHECKING:
    from scipy import sparse

_CELLS_AT_ONCE = 2**22
_ANSWERS_KEPT = 8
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
        """AP, in shape (thresholds, batch). With no `points`, it is the whole area under the curve."""
        objects = weights[self.objects].sum(axis=0)
        per_object = np.divide(1, objects, out=np.zeros_like(objects), where=objects > 0)
        passed, streaks = np.cumsum(self._passed @ weights, axis=0), self._found @ weights
        ignored = np.cumsum(np.vstack([np.zeros_like(objects), weights[self._ignored]]), axis=0)
        area = np.zeros((len(THRESHOLDS), len(objects)))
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
            area[threshold] = envelope[0] * reached[0]
            area[threshold] += np.einsum("ij,ij->j", envelope[1:], reached[1:] - reached[:-1])
        return np.where(objects > 0, area / (points or 1), np.nan)

    def recall(self, weights: Floats) -> Floats:
        """The share of objects that are found, in shape (thresholds, batch)."""
        streaks = self._found @ weights
        found = [streaks[start:end].sum(axis=0) for start, end in pairwise(self._bounds.tolist())]
        return np.asarray(found / weights[self.objects].sum(axis=0))


Measure = Callable[[_ClassCurve, Floats], Floats]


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
    """Evenly spaced recall levels, each moved just clear of rounding errors.

    pycocotools takes them from `linspace`, whose 0.35, for one, lies just above a recall of 35/100.
    """
    exact = np.arange(points) / (points - 1)
    return exact + np.where(np.linspace(0, 1, points) > exact, _ROUNDING, -_ROUNDING)


class _Curves:
    """Every class's curves, for objects of one size.

    The latest results are cached, since AP, AP50, each class's AP and every comparison need the same ones.
    """

    def __init__(self, overlaps: Overlaps, size: str, most: int) -> None:
        matches = overlaps.matches(size)
        self.categories = np.unique(overlaps.truth.category[matches.counted])
        self.by_class = list(_class_curves(overlaps, matches, self.categories, most))
        self._answers: dict[tuple[Hashable, ...], Floats] = {}

    def table(self, measure: Measure, key: tuple[Hashable, ...], weights: Callable[[], Floats]) -> Floats:
        """The `measure` in shape (classes, thresholds, batch), cached by `key`.

        `key` stands for the measure and the (batch, images) weights.
        """
        if key not in self._answers:
            self._answers = dict(list(self._answers.items())[-_ANSWERS_KEPT:])
            self._answers[key] = self._computed(measure, weights())
        return self._answers[key]

    def _computed(self, measure: Measure, weights: Floats) -> Floats:
        step = max(1, _CELLS_AT_ONCE // max(map(len, self.by_class), default=1))
        values = np.empty((len(self.by_class), len(THRESHOLDS), len(weights)))
        with np.errstate(invalid="ignore", divide="ignore"):
            for start in range(0, len(weights), step):
                batch = np.ascontiguousarray(weights[start : start + step].T, float)
                for own, curve in zip(values, self.by_class, strict=True):
                    own[:, start : start + step] = measure(curve, batch)
        return values


_CURVES: WeakKeyDictionary[Overlaps, dict[tuple[str, int], _Curves]] = WeakKeyDictionary()


class InterpolatedAP(Statistics):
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
        known = _CURVES.setdefault(overlaps, {})
        if (size, most) not in known:
            known[size, most] = _Curves(overlaps, size, most)
        self._curves, self._points = known[size, most], points
        held = self._curves.categories
        self._classes = np.flatnonzero(np.isin(held, held if categories is None else categories))
        self._thresholds = np.isin(THRESHOLDS, THRESHOLDS if thresholds is None else thresholds)
        self.present = np.ones(overlaps.images, bool)
        self.sizes = np.zeros(overlaps.images)
        for objects in (self._curves.by_class[one].objects for one in self._classes):
            np.add.at(self.sizes, objects, 1 / len(objects))

    @property
    def has_objects(self) -> bool:
        return bool(len(self._classes))

    def aggregate(self, weights: Floats) -> Floats:
        return self._mean(_digest(weights), lambda: weights)

    def without_each(self, groups: Codes, count: int, weights: Floats) -> Floats:
        key = (count, _digest(groups), _digest(weights))
        return self._mean(key, lambda: (weights[:, None] * (groups[:, None] != np.arange(count))).T)

    def _of_class(self, curve: _ClassCurve, weights: Floats) -> Floats:
        return curve.average_precision(weights, self._points)

    def _mean(self, key: Hashable, weights: Callable[[], Floats]) -> Floats:
        table = self._curves.table(self._of_class, (type(self), self._points, key), weights)
        by_class = table[self._classes][:, self._thresholds].mean(axis=1)
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(by_class, axis=0) / np.isfinite(by_class).sum(axis=0))


class AverageRecall(InterpolatedAP):
    """The share of objects that are found, averaged over thresholds and classes."""

    def _of_class(self, curve: _ClassCurve, weights: Floats) -> Floats:
        return curve.recall(weights)


def _digest(values: Floats | Codes) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(values, float).data).digest()


def _class_curves(
    overlaps: Overlaps, matches: Matches, categories: Codes, most: int
) -> Iterator[_ClassCurve]:
    truth, found = overlaps.truth, overlaps.detections
    hit, matched = matches.hits, matches.partner >= 0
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
