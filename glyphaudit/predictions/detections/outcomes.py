"""What became of each object in each image, for a reviewer to look at.

AP has no value for one image, and counts detections of any score. These are the matches at an IoU of 0.5,
down to the score that gives the detector its best F1.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from glyphaudit.core import Flags, Floats
from glyphaudit.predictions.detections.matching import Overlaps
from glyphaudit.predictions.detections.objects import Objects, run_starts

Status = Literal["object", "crowd", "hit", "false positive", "miss"]


@dataclass(frozen=True)
class MarkedBox:
    status: Status
    """Among the annotations, "object" or "crowd". A detector's "miss" is the annotation's box."""
    label: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom: in pixels, or with YOLO labels in fractions of the image."""
    score: float | None = None


class Outcomes:
    """What became of each image's objects and detections.

    `counts` is (images, 3): hits, false positives and misses.
    """

    def __init__(
        self, overlaps: Overlaps, names: Mapping[int, str], categories: Sequence[int] | None
    ) -> None:
        self._truth, self._found, self._names = overlaps.truth, overlaps.detections, names
        matches, scored = overlaps.matches(), list(names if categories is None else categories)
        partner = np.full(len(self._found), -1)
        partner[matches.near] = matches.partner[:, 0]
        self._wanted = np.isin(self._truth.category, scored)
        counted = matches.counted & self._wanted
        hit = np.append(counted, False)[partner]
        false = (partner < 0) & np.isin(self._found.category, scored)
        self.cutoff = _best_cutoff(self._found.scores, hit, false, int(counted.sum()))
        self._hit, self._false = (one & (self._found.scores >= self.cutoff) for one in (hit, false))
        self._missed = counted.copy()
        self._missed[partner[self._hit]] = False
        images = (
            self._found.image[self._hit],
            self._found.image[self._false],
            self._truth.image[self._missed],
        )
        self.counts = np.column_stack([np.bincount(one, minlength=overlaps.images) for one in images])

    @property
    def f1(self) -> Floats:
        """Each image's F1; 1 where there is nothing to find and nothing was found."""
        right, wrong = 2 * self.counts[:, 0], self.counts[:, 1:].sum(axis=1)
        return np.where(wrong == 0, 1.0, right / (right + wrong).clip(1))

    def annotations(self, image: int) -> list[MarkedBox]:
        return [
            *self._marked("crowd", self._truth, self._wanted & self._truth.crowd, image),
            *self._marked("object", self._truth, self._wanted & ~self._truth.crowd, image),
        ]

    def boxes(self, image: int) -> list[MarkedBox]:
        return [
            *self._marked("hit", self._found, self._hit, image),
            *self._marked("false positive", self._found, self._false, image),
            *self._marked("miss", self._truth, self._missed, image),
        ]

    def _marked(self, status: Status, objects: Objects, chosen: Flags, image: int) -> Iterator[MarkedBox]:
        for one in np.flatnonzero(chosen & (objects.image == image)):
            left, top, width, height = objects.boxes[one].tolist()
            category = int(objects.category[one])
            score = float(objects.scores[one]) if objects is self._found else None
            label = self._names[category] or f"class {category}"
            yield MarkedBox(status, label, (left, top, left + width, top + height), score)


def _best_cutoff(scores: Floats, hit: Flags, false: Flags, objects: int) -> float:
    if not hit.any():
        return 0.0
    order = np.argsort(-scores)
    ends = np.append(run_starts(scores[order])[1:], len(order)) - 1
    f1 = np.cumsum(hit[order])[ends] / (np.cumsum((hit | false)[order])[ends] + objects)
    return float(scores[order[ends[f1.argmax()]]])
