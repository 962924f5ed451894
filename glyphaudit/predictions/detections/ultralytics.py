"""AP as Ultralytics computes it, so that a number which it printed can be checked.

It drops the crowds, keeps every detection, and takes the trapezoid area under 101 points of the curve.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glyphaudit.core import Flags, Floats, Statistics
from glyphaudit.predictions.detections.constants import COCO_POINTS, THRESHOLDS
from glyphaudit.predictions.detections.matching import Overlaps


@dataclass(frozen=True)
class Version:
    second_choice: bool
    """Whether a detection whose closest annotation is taken may take another, as in COCO."""
    slopes_to_one: bool
    """Whether precision falls in a straight line from the last recall to a recall of 1, and not at once."""


VERSIONS = {
    "Ultralytics' definition": Version(second_choice=True, slopes_to_one=False),
    "the definition of earlier Ultralytics 8.4": Version(second_choice=False, slopes_to_one=False),
    "the definition of Ultralytics 8.3": Version(second_choice=False, slopes_to_one=True),
}


class UltralyticsAP(Statistics):
    """The mean over the classes that have an object. The rows are images."""

    def __init__(
        self, version: Version, overlaps: Overlaps, iou: float | None, categories: Sequence[int] | None
    ) -> None:
        self._version, self._overlaps = version, overlaps.without_crowds_or_cap
        self._hits = self._overlaps.hits(version.second_choice)[:, np.isin(THRESHOLDS, iou or THRESHOLDS)]
        self._categories = self._overlaps.truth.category if categories is None else categories
        self.present = np.ones(overlaps.images, bool)

    def aggregate(self, weights: Floats) -> Floats:
        return np.array([self._value(one) for one in weights])

    def _value(self, weights: Floats) -> float:
        truth, found, areas = self._overlaps.truth, self._overlaps.detections, []
        for category in np.intersect1d(self._categories, truth.category[weights[truth.image] > 0]).tolist():
            rows = self._overlaps.by_score.get(category, np.empty(0, np.intp))
            rows = rows[weights[found.image[rows]] > 0]
            objects = weights[truth.image[truth.category == category]].sum()
            areas += [self._area(hit, weights[found.image[rows]], objects) for hit in self._hits[rows].T]
        return float(np.mean(areas)) if areas else np.nan

    def _area(self, hit: Flags, weights: Floats, objects: float) -> float:
        if not hit.size:
            return 0.0
        found = np.cumsum(hit * weights)
        end = 1 if self._version.slopes_to_one else found[-1] / objects
        recall, precision = np.r_[0, found / objects, end], np.r_[1, found / np.cumsum(weights), 0]
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        heights = np.interp(np.linspace(0, 1, COCO_POINTS), recall, envelope)
        return float((heights[1:] + heights[:-1]).mean() / 2)
