"""A detector's boxes or masks, matched with the annotations."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions
from glyphaudit.core.flaws import Flaw
from glyphaudit.core.repairs import Repair, Trial
from glyphaudit.model.words import listing
from glyphaudit.predictions.detections.constants import AREAS, COCO_POINTS
from glyphaudit.readers.detections.objects import ObjectList

if TYPE_CHECKING:
    from glyphaudit.predictions.detections.matching import Overlaps
    from glyphaudit.predictions.detections.objects import Objects
    from glyphaudit.predictions.detections.outcomes import Outcomes
    from glyphaudit.predictions.detections.ultralytics import Version


@dataclass(frozen=True, eq=False)
class Detections(Predictions):
    """A detector's predictions, joined with the truth.

    The rows are the truth's images. One with no detection has missed its objects, and is not missing.
    """

    truth: ObjectList
    listed: ObjectList
    """The detector's file, converted to the truth's image ids, category ids and units."""
    boxes: Overlaps
    masks: Overlaps | None = None
    categories: tuple[int, ...] | None = None
    """The classes that are scored; None for all."""
    points: int | None = COCO_POINTS
    """The number of recalls at which precision is interpolated; None for every recall."""
    ultralytics: Version | None = None
    """Set where AP is to be computed as this version of Ultralytics does."""

    @property
    def main(self) -> Overlaps:
        """The overlaps of the boxes, or of the masks where the file gives no boxes."""
        return self.boxes if self.listed.has_boxes or self.masks is None else self.masks

    @cached_property
    def outcomes(self) -> Outcomes:
        from glyphaudit.predictions.detections.outcomes import Outcomes

        return Outcomes(self.main, self.truth.categories, self.categories)

    def above(self, score: float) -> Self:
        """A copy without the detections below this score."""
        return self.among(lambda found: found.scores >= score)

    def among(self, keep: Callable[[Objects], Flags]) -> Self:
        """A copy with only the detections that `keep` chooses."""
        return replace(self, boxes=self.boxes.among(keep), masks=self.masks and self.masks.among(keep))

    def wrong_rows(self) -> Flags:
        return np.asarray(self.outcomes.f1 < 1)

    def output_keys(self) -> Floats:
        return np.asarray(np.sum(self.fingerprint(np.arange(len(self.truth))), axis=0), np.float64)

    def describe_output(self, row: int) -> str:
        return "the same detections" if (self.boxes.detections.image == row).any() else "no detection"

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        from glyphaudit.predictions.detections.flaws import flaws_of

        return flaws_of(self)

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        found = self.boxes.detections
        columns = (None, found.category, found.scores, *found.boxes.T)
        return [np.bincount(found.image, column, len(self.truth))[rows] for column in columns]

    def view(self, row: int) -> dict[str, str]:
        hits, false, misses = self.outcomes.counts[row].tolist()
        file_names = self.truth.file_names
        named = {"file name": file_names[row]} if file_names and file_names[row] else {}
        return named | {"outcome": f"{hits} hit, {false} false, {misses} missed"}

    def repair(self, trial: Trial) -> Repair[Detections] | None:
        """The detections with a usual mistake undone, or None if no repair is confirmed.

        It ignores `trial`, and draws its own two halves from the images that the detector's file names.
        """
        from glyphaudit.predictions.detections.linking import objects_of
        from glyphaudit.predictions.detections.matching import Overlaps
        from glyphaudit.predictions.detections.repairs import find_repair

        if (found := find_repair(self.truth, self.listed)) is None:
            return None
        causes, listed = found
        boxes = Overlaps(self.boxes.truth, objects_of(listed, self.truth), len(self.truth))
        return Repair("detections", listing(causes), replace(self, listed=listed, boxes=boxes, masks=None))

    def stand_in(self) -> tuple[str, Floats]:
        return "F1 at IoU 0.5", self.outcomes.f1

    def by_class(self) -> dict[str, Self]:
        return {suffix: replace(self, categories=(one,)) for suffix, one in self._classes.items()}

    @cached_property
    def _classes(self) -> dict[str, int]:
        """The id of each class that has an object, by its name, or as class_ID if the name is ambiguous."""
        annotated = np.unique(self.boxes.truth.category[~self.boxes.truth.crowd]).tolist()
        names = {
            one: "_".join(re.findall(r"[^\W_]+", self.truth.categories[one].casefold())) for one in annotated
        }
        uses = Counter([*names.values(), *AREAS])
        return {
            name if uses[name] == 1 and name[:1].isalpha() else f"class_{one}": one
            for one, name in names.items()
            if self.categories is None or one in self.categories
        }

    def other_definitions(self) -> Iterator[tuple[str, Self]]:
        from glyphaudit.predictions.detections.ultralytics import VERSIONS

        yield (
            "precision interpolated at every recall, as in Pascal VOC since 2010",
            replace(self, points=None),
        )
        yield "precision interpolated at 11 recalls, as in Pascal VOC 2007", replace(self, points=11)
        for name, version in VERSIONS.items():
            yield name, replace(self, ultralytics=version)
