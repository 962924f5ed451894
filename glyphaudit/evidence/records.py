"""What the workbench and the HTML page are given to draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphaudit.evidence.panels import Drawing


@dataclass(frozen=True)
class Listing:
    """A table of text whose rows are made on demand."""

    columns: tuple[str, ...]
    size: int
    row: Callable[[int], Sequence[str]]
    marked: NDArray[np.bool_]
    """The rows that something is wrong with."""
    sample: NDArray[np.intp]
    """Each row's sample number, for `Evidence.sample`; negative where it has none."""
    part: str = ""
    faulty: Callable[[int], Sequence[str]] = lambda _: ()
    """The columns in which a marked row is wrong, where that is known."""
    texts: Callable[[slice], Sequence[Sequence[str]]] | None = None
    """Many rows at once, by column."""
    scores: tuple[str, ...] = ()
    """The columns that hold a variant's scores."""
    row_numbers: bool = False
    """Whether a score follows its row's number in the file, since the variants' rows differ in order."""


@dataclass(frozen=True)
class UnitDifferences:
    """A comparison's difference for each sample or group, the worst for the candidate first."""

    names: Sequence[str]
    baseline: NDArray[np.float64]
    candidate: NDArray[np.float64]
    difference: NDArray[np.float64]
    samples: Callable[[int], list[int]]
    """Gives the sample numbers behind the difference at a position."""
    stand_in: str = ""
    """What the scores are, if the metric has none for one sample: "F1 at IoU 0.5"."""

    @property
    def score_range(self) -> tuple[float, float]:
        both = np.r_[self.baseline, self.candidate]
        return float(both.min()), float(both.max())

    def counts(self, low: float, high: float, bins: int) -> list[int]:
        """Differences per bin. The first bin is centred on `low` and the last on `high`."""
        places = np.rint((self.difference - low) / (high - low) * (bins - 1)).clip(0, bins - 1)
        return list(np.bincount(places.astype(np.intp), minlength=bins).tolist())


@dataclass(frozen=True, kw_only=True)
class SampleView(Drawing):
    id: str
    shared: dict[str, str]
    """The fields on which the variants agree: group, label, question."""
    variants: dict[str, dict[str, str]]
    """Each variant's scores and answers."""
