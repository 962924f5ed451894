"""IoU and Dice from pixel counts."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Floats = NDArray[np.float64]
EmptyRule = Literal["one", "zero", "skip"]
EMPTY_SCORE: dict[EmptyRule, float] = {"one": 1.0, "zero": 0.0, "skip": np.nan}
EMPTY_WORDS = {"one": "scores one", "zero": "scores zero", "skip": "is left out"}


class Structure(Struct, frozen=True):
    """What is scored: one class, or a region made of several."""

    name: str
    labels: tuple[int, ...]

    @classmethod
    def of(cls, label: int) -> "Structure":
        return cls(str(label), (label,))

    def within(self, classes: NDArray[Any]) -> NDArray[np.bool_]:
        """Which of these class numbers belong to the structure."""
        inside = classes == self.labels[0]
        for label in self.labels[1:]:
            inside |= classes == label
        return np.asarray(inside)


@dataclass(frozen=True)
class PixelCounts:
    """Pixels per row, each (n,): in both masks, in the prediction, and in the truth."""

    shared: Floats
    predicted: Floats
    true: Floats

    @classmethod
    def of(cls, table: NDArray[Any], structure: Structure, rows: int) -> "PixelCounts":
        """One structure's counts, from a table of row, true class, predicted class and pixels."""
        true, predicted = structure.within(table[:, 1]), structure.within(table[:, 2])
        cells = (true & predicted, predicted, true)
        return cls(*(np.bincount(table[f, 0], table[f, 3], rows).astype(float) for f in cells))

    @property
    def one_sided(self) -> NDArray[np.bool_]:
        """The rows in which just one of the two masks is empty."""
        return np.asarray((self.true == 0) != (self.predicted == 0))

    def with_rows(self, true: Floats, pixels: Floats, right: bool) -> "PixelCounts":
        """A copy with further rows that are right in every pixel, or wrong in every pixel."""
        shared, predicted = (true, true) if right else (np.zeros(len(true)), pixels - true)
        return PixelCounts(
            np.r_[self.shared, shared], np.r_[self.predicted, predicted], np.r_[self.true, true]
        )


def ratio(kind: str, shared: Floats, both: Floats) -> Floats:
    """Dice or IoU, from pixel counts. `both` is predicted + true. NaN where both masks are empty."""
    top, bottom = (2 * shared, both) if kind == "dice" else (shared, both - shared)
    return np.asarray(np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0))


def joint(true: NDArray[Any], predicted: NDArray[Any]) -> NDArray[np.int64]:
    """(k, 3) rows of true value, predicted value and pixel count, for two arrays of small whole numbers."""
    base = int(predicted.max()) + 1
    order: Literal["C", "F"] = "F" if true.flags.f_contiguous else "C"  # as NIfTI volumes are stored
    true, predicted = true.ravel(order), predicted.ravel(order)
    # Most pixels are background in both, and counting them needs no table.
    active = np.flatnonzero(np.logical_or(true, predicted))
    codes = true[active].astype(np.int64) * base + predicted[active]
    if (int(true.max()) + 1) * base <= 2**20:
        table = np.bincount(codes)
        found = np.flatnonzero(table)
        sizes = table[found]
    else:
        found, sizes = np.unique(codes, return_counts=True)
    return np.vstack([[0, 0, true.size - active.size], np.column_stack([found // base, found % base, sizes])])
