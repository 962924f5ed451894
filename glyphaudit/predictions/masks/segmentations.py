"""A run's masks and the true ones, reduced to pixel counts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions
from glyphaudit.core.flaws import UNPREDICTED, Flaw, never_predicted
from glyphaudit.core.repairs import Candidate, Repair, Skill, Trial, confirmed
from glyphaudit.model.words import listing
from glyphaudit.predictions.masks.conventions import Convention, other_conventions
from glyphaudit.predictions.masks.overlap import EMPTY_SCORE, EmptyRule, PixelCounts, Structure
from glyphaudit.readers.arrays import boxes
from glyphaudit.readers.arrays.boxes import Boxes
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.order import matching

_MOST_RECOUNTED, _MOST_COMPARED = 2000, 50_000
_FEWEST_MASKS = 5
_MISCODED, _FOUND = 0.1, 0.3
"""The most Dice that miscoded masks have, and the least that they must have once repaired."""
_ABSENT_CLASSES: dict[EmptyRule, str] = {"zero": "scored 0", "one": "scored 1", "skip": "left out"}


@dataclass(frozen=True, eq=False)
class Segmentations(Predictions):
    counts: dict[Structure, PixelCounts]
    """The pixel counts of each class or region that is scored."""
    present: Flags
    """The rows that have a true mask."""
    pixels: Floats
    """Each row's pixels that are not ignored."""
    sketches: Callable[[Index], NDArray[Any]]
    truth_sketches: Callable[[Index], NDArray[Any]]
    load: Callable[[int], NDArray[Any]]
    """One row's class numbers, as they were scored."""
    load_truth: Callable[[int], NDArray[Any]]
    """Gives one row's true class numbers, with -1 for ignored pixels."""
    empty: EmptyRule = "one"
    empty_truth: float | None = None
    """The score of any row whose truth is empty. It is set only to explain a wrong reported number."""
    spacing: Callable[[int], tuple[float, ...] | None] = lambda row: None
    """The size of one row's voxels in millimetres, along each axis of `load`, where its truth gives one."""
    stated_boxes: Boxes | None = None
    boxes: Boxes | None = None
    true_boxes: Boxes | None = None
    """Derived from the masks, where the files state boxes."""
    classes: dict[int, PixelCounts] = field(default_factory=dict)
    """The classes of the confusion matrix: those that are chosen, or else all, with the background."""
    miou_by_image: EmptyRule | None = None
    """The rule for absent classes if mIoU is averaged by image, to explain a wrong reported number."""
    surfaces: Callable[[Structure, str, Convention], Floats] | None = None
    """Each row's surface score of this name. It reads the masks again the first time that it is called."""
    surface_convention: Convention = field(default_factory=Convention)
    tolerance: float | None = None
    """How far apart two surfaces may be and still agree, for surface Dice."""
    confusion: NDArray[Any] | None = None
    """(k, 4): row, true class, predicted class and pixels. None where a miscoding is already known."""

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
        """Each mask's numbers of shared, predicted and true pixels, summed over the scored classes."""
        return PixelCounts(*np.sum([(c.shared, c.predicted, c.true) for c in self.counts.values()], axis=0))

    @property
    def both_empty(self) -> Flags:
        """The rows in which some class is neither true nor predicted."""
        lacking = [one.predicted + one.true == 0 for one in self.counts.values()]
        return np.asarray(self.present & np.logical_or.reduce(lacking))

    def with_empty_rule(self, scores: Floats, true_pixels: Floats) -> Floats:
        """The scores with the rule for empty masks applied. `scores` is NaN where both masks are empty."""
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

    def wrong_rows(self) -> Flags:
        total = self.total
        return np.asarray(self.present & (2 * total.shared != total.predicted + total.true))

    def output_keys(self) -> Floats:
        """A number for each row that is equal for equal masks; NaN where the mask was not compared.

        Masks are compared by their sketches, and only with neighbours of the same size.
        """
        sizes = self.total.predicted
        keys = np.where(sizes == 0, 0.0, np.nan)
        as_next = np.r_[sizes[1:] == sizes[:-1], False]
        rows = np.flatnonzero((as_next | np.roll(as_next, 1)) & (sizes > 0) & self.present)
        if 0 < len(rows) <= _MOST_COMPARED:
            keys[rows] = [hash(one.tobytes()) for one in self.sketches(rows)]
        return keys

    def describe_output(self, row: int) -> str:
        return "the same mask" if self.total.predicted[row] else "an empty mask"

    def sign_of_copy(self) -> str:
        """The words "in every pixel" if the first few masks equal their truth, otherwise "".

        All classes are compared, since a copy also has the unscored ones right.
        """
        drawn = np.flatnonzero(self.total.true)[:_FEWEST_MASKS].tolist()
        masks = ((self.load(row), self.load_truth(row)) for row in drawn)
        is_copy = len(drawn) == _FEWEST_MASKS and all((one == true)[true >= 0].all() for one, true in masks)
        return "in every pixel" if is_copy else ""

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        images = np.array(
            [(one.true, one.predicted, one.shared > one.true / 4) for one in self.counts.values()]
        )
        missed = never_predicted(*(images > 0).sum(axis=2).T)
        if structures := [one for one, is_missed in zip(self.counts, missed, strict=True) if is_missed]:
            told = listing([one.name for one in structures], 5)
            sign = f"never predicts class {told}, although it finds the others"
            undo = partial(Segmentations._never_predicting, structures=structures)
            yield Flaw(UNPREDICTED, sign, "no variant predicts that class", undo=undo)

    def _never_predicting(self, structures: list[Structure]) -> Self:
        def emptied(structure: Structure, one: PixelCounts) -> PixelCounts:
            return PixelCounts(0 * one.true, 0 * one.true, one.true) if structure in structures else one

        counts = {structure: emptied(structure, one) for structure, one in self.counts.items()}
        classes = {number: emptied(Structure.of(number), one) for number, one in self.classes.items()}
        return replace(self, counts=counts, classes=classes, surfaces=None)

    def repair(self, trial: Trial) -> "Repair[Segmentations] | None":
        """The masks with class numbers that were off by one put right, or None.

        The background may have moved with the classes, or have stayed 0.
        """
        if self.confusion is None or _skill(self, trial.rows).value > _MISCODED:
            return None
        written = self.confusion[:, 2].clip(0)  # where 0 is ignored, it has become -1
        shifts = [
            Repair("off-by-one", f"the classes are one too {word}", self._recounted(shifted))
            for step, word in ((1, "low"), (-1, "high"))
            for shifted in (written + step * (written > 0), written + step)
        ]
        return confirmed(self, (Candidate(one, _skill, _FOUND, _MISCODED) for one in shifts), trial)

    def _recounted(self, predicted: NDArray[Any]) -> Self:
        """A copy with these predicted classes in the cells of `confusion`."""
        assert self.confusion is not None
        table, rows = self.confusion.copy(), len(self.present)
        table[:, 2] = predicted
        counts = {one: PixelCounts.of(table, one, rows) for one in self.counts}
        classes = {number: PixelCounts.of(table, Structure.of(number), rows) for number in self.classes}
        return replace(self, counts=counts, classes=classes, surfaces=None, confusion=table)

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


def _skill(masks: Segmentations, rows: Index) -> Skill:
    """The mean Dice over classes in these rows, and how strong that evidence is.

    A mask that fits counts as much as three right labels.
    """
    held = [one for one in masks.counts.values() if one.true[rows].any()]
    dice = [2 * one.shared[rows].sum() / (one.predicted[rows].sum() + one.true[rows].sum()) for one in held]
    value = float(np.mean(dice)) if held else 0.0
    return Skill(value, 3 * value * np.count_nonzero(masks.total.shared[rows]))


def _true_pixels(structure: Structure, masks: Segmentations) -> Floats:
    one = masks.counts.get(structure) or masks.classes.get(structure.labels[0])
    return np.zeros(len(masks.present)) if one is None else one.true
