"""Objects whose images and classes are numbered as the truth's are."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.inputs import Codes, Floats

Masks = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Objects:
    """Annotations or detections, with one entry an object in each array."""

    image: Codes
    category: NDArray[np.int64]
    """The category's id in the truth."""
    boxes: Floats
    """Left, top, width and height."""
    areas: Floats
    crowd: Flags
    scores: Floats
    masks: Masks | None = None
    """Run-length encodings as pycocotools takes them, where masks are what is matched."""

    def __len__(self) -> int:
        return len(self.image)

    def select(self, which: Flags | Codes) -> Self:
        rows = np.flatnonzero(which) if which.dtype == bool else np.asarray(which, np.intp)
        return replace(
            self,
            image=self.image[rows],
            category=self.category[rows],
            boxes=self.boxes.take(rows, axis=0),
            areas=self.areas[rows],
            crowd=self.crowd[rows],
            scores=self.scores[rows],
            masks=None if self.masks is None else self.masks[rows],
        )


def ranges(starts: Codes, lengths: Codes) -> Codes:
    """The concatenation of `range(start, start + length)` for each pair."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - (ends - lengths), lengths) + np.arange(lengths.sum()))


def run_starts(keys: NDArray[Any]) -> Codes:
    """Where each run of equal keys starts."""
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    return np.flatnonzero(first)


def positions_in_runs(keys: NDArray[Any]) -> Codes:
    """0, 1, 2… along each run of equal keys."""
    starts = run_starts(keys)
    return np.asarray(np.arange(len(keys)) - np.repeat(starts, np.diff(starts, append=len(keys))))
