"""A run's masks beside the true ones, reduced to pixel counts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions
from glyphaudit.order import matching
from glyphaudit.predictions.masks.distances import Convention, other_conventions
from glyphaudit.predictions.masks.overlap import EMPTY_SCORE, EmptyRule, PixelCounts, Structure
from glyphaudit.readers.arrays import boxes
from glyphaudit.readers.arrays.boxes import Boxes
from glyphaudit.readers.texts import Texts

_MOST_RECOUNTED = 2000
_ABSENT_CLASSES: dict[EmptyRule, str] = {"zero": "scored 0", "one": "scored 1", "skip": "left out"}


@dataclass(frozen=True, eq=False)
class Segmentations(Predictions):
    counts: dict[Structure, PixelCounts]
    """By scored class or region."""
    present: Flags
    """The rows that have a true mask."""
    pixels: Floats
    """Each row's pixels that are not ignored."""
    sketches: Callable[[Index], NDArray[Any]]
    truth_sketches: Callable[[Index], NDArray[Any]]
    load: Callable[[int], NDArray[Any]]
    """One row's class numbers, as they were scored."""
    load_truth: Callable[[int], NDArray[Any]]
    """As `load`; ignored pixels are -1."""
    empty: EmptyRule = "one"
    empty_truth: float | None = None
    """A score for every empty truth, whatever was predicted. Only a mistake sets it."""
    spacing: Callable[[int], tuple[float, ...] | None] = lambda row: None
    """The size of one row's voxels in millimetres, along each axis of `load`, where its truth gives one."""
    stated_boxes: Boxes | None = None
    boxes: Boxes | None = None
    true_boxes: Boxes | None = None
    """Derived from the masks, where the files state boxes."""
    classes: dict[int, PixelCounts] = field(default_factory=dict)
    """The classes of the confusion matrix: those that are chosen, or else all, with the background."""
    miou_by_image: EmptyRule | None = None
    """Takes mIoU image by image, with this rule for absent classes. Only a mistake sets it."""
    surfaces: Callable[[Structure, str, Convention], Floats] | None = None
    """Each row's surface score of this name. It reads the masks again the first time that it is called."""
    surface_convention: Convention = field(default_factory=Convention)
    tolerance: float | None = None
    """Of surface Dice."""

    @property
    def length_unit(self) -> str:
        spaced = {self.spacing(row) is not None for row in np.flatnonzero(self.present).tolist()}
        return " or ".join("mm" if one else "pixels" for one in sorted(spaced))

    @property
    def labels(self) -> list[int]:
        """The class numbers that some scored class or region holds."""
        return sorted({label for structure in self.counts for label in structure.labels})

    @property
    def total(self) -> PixelCounts:
        """Of all scored classes together."""
        return PixelCounts(*np.sum([(c.shared, c.predicted, c.true) for c in self.counts.values()], axis=0))

    @property
    def both_empty(self) -> Flags:
        """The rows in which some class is neither true nor predicted."""
        lacking = [one.predicted + one.true == 0 for one in self.counts.values()]
        return np.asarray(self.present & np.logical_or.reduce(lacking))

    def with_empty_rule(self, scores: Floats, true_pixels: Floats) -> Floats:
        """`scores` is NaN where both masks are empty."""
        if self.empty_truth is not None:
            return np.where(true_pixels == 0, self.empty_truth, scores)
        return np.where(np.isnan(scores), EMPTY_SCORE[self.empty], scores)

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        sizes = [side[rows] for one in self.counts.values() for side in (one.predicted, one.shared)]
        return [*sizes, self.sketches(rows[self.present[rows]][:500])]

    def view(self, row: int) -> dict[str, str]:
        if self.stated_boxes is None:
            return {}
        return {"bbox": ", ".join(f"{edge:g}" for edge in self.stated_boxes[row])}

    def recomputed(self, row: int) -> dict[str, str]:
        if self.boxes is None:
            return {}
        pixels = sum(one.predicted[row] for one in self.counts.values())
        box = ", ".join(map(str, self.boxes[row].tolist()))
        return {"box of the mask": box, "pixels in the mask": f"{pixels:.0f}"}

    def by_class(self) -> dict[str, Self]:
        return {key.name: replace(self, counts={key: one}) for key, one in self.counts.items()}

    def conventions(self) -> dict[str, Self]:
        names = {"one": "scored one", "zero": "scored zero", "skip": "skipped"}
        others = [rule for rule in EMPTY_SCORE if rule != self.empty and self.both_empty.any()]
        return {f"both-empty masks {names[rule]}": replace(self, empty=rule) for rule in others}

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        for rule in EMPTY_SCORE:
            yield f"another empty-mask rule ({rule})", replace(self, empty=rule)
        for name, score in (("scored one", 1.0), ("left out", np.nan)):
            yield f"another empty-mask rule (empty truth {name})", replace(self, empty_truth=score)
        yield from self._other_classes()
        yield from self._under(one for one in other_conventions() if not one.is_accepted)
        if self.boxes is not None and self.true_boxes is not None:
            for name, (predicted, true) in boxes.misread(self.boxes, self.true_boxes).items():
                yield name, replace(self, boxes=predicted, true_boxes=true)

    def other_definitions(self) -> Iterator[tuple[str, Self]]:
        return self._under(one for one in other_conventions() if one.is_accepted)

    def _under(self, conventions: Iterator[Convention]) -> Iterator[tuple[str, Self]]:
        for one in conventions:
            yield ", with ".join(one.departures()), replace(self, surface_convention=one)

    def _other_classes(self) -> Iterator[tuple[str, Self]]:
        foreground = {number: one for number, one in self.classes.items() if number}
        if foreground and 0 in self.classes:
            yield (
                "the background included",
                replace(self, counts={Structure.of(0): self.classes[0], **self.counts}, surfaces=None),
            )
            yield "the background left out", replace(self, classes=foreground)
        for rule, absent in _ABSENT_CLASSES.items():
            name = f"a per-image or per-batch average, with absent classes {absent}"
            yield name, replace(self, miou_by_image=rule)

    def imputations(self, truth: Texts, runs: Mapping[Predictions, Index]) -> Iterator[Self]:
        """The true mask, or wrong in every pixel. Its sizes are known where another run holds the sample."""
        holders = [(run, rows) for run, rows in runs.items() if isinstance(run, Segmentations)]
        if not np.any([rows >= 0 for _, rows in holders], axis=0).all():
            return

        def known(sizes: Callable[[Segmentations], Floats]) -> Floats:
            return np.asarray(np.max([np.where(rows >= 0, sizes(run)[rows], 0) for run, rows in holders], 0))

        pixels = known(lambda run: run.pixels)
        counts = {key: known(partial(_true_pixels, key)) for key in self.counts}
        classes = {key: known(partial(_true_pixels, Structure.of(key))) for key in self.classes}
        for right in (True, False):
            yield replace(
                self,
                counts={key: one.with_rows(counts[key], pixels, right) for key, one in self.counts.items()},
                classes={
                    key: one.with_rows(classes[key], pixels, right) for key, one in self.classes.items()
                },
                present=np.r_[self.present, np.ones(len(pixels), bool)],
                boxes=None,
                surfaces=None,
            )

    def probe_order(self, rows: Index, ids: Texts, units: int) -> matching.Probe:
        return matching.probe(
            lambda at: self.sketches(rows[at]), lambda at: self.truth_sketches(rows[at]), ids.tolist()
        )

    def rematched(self, rows: Index, truth_rows: Index) -> Self | None:
        moved = rows != truth_rows
        if moved.sum() > _MOST_RECOUNTED:
            return None
        table = np.array([(c.shared, c.predicted, c.true) for c in self.counts.values()])
        for row, truth_row in zip(rows[moved].tolist(), truth_rows[moved].tolist(), strict=True):
            predicted, true = self.load(row), self.load_truth(truth_row)
            if predicted.shape != true.shape:
                return None
            sides = [(one.within(predicted) & (true >= 0), one.within(true)) for one in self.counts]
            table[:, :, truth_row] = [[(p & t).sum(), p.sum(), t.sum()] for p, t in sides]
        counts = {key: PixelCounts(*one) for key, one in zip(self.counts, table, strict=True)}
        return replace(self, counts=counts, boxes=None, classes={}, surfaces=None)


def _true_pixels(structure: Structure, masks: Segmentations) -> Floats:
    one = masks.counts.get(structure) or masks.classes.get(structure.labels[0])
    return np.zeros(len(masks.present)) if one is None else one.true
