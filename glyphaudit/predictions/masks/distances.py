"""HD95, ASSD and surface Dice of every mask, measured when a metric first asks for them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from glyphaudit.core import Floats, Index
from glyphaudit.model import UsageError
from glyphaudit.predictions.masks import surfaces
from glyphaudit.predictions.masks.coding import Decoder
from glyphaudit.predictions.masks.conventions import Convention, Library
from glyphaudit.predictions.masks.counting import ConfusionCounts
from glyphaudit.predictions.masks.overlap import Structure
from glyphaudit.predictions.masks.reading import Load
from glyphaudit.predictions.masks.surfaces import Distances
from glyphaudit.storage.executor import Executor


class SurfaceScores(NamedTuple):
    hd95: float
    assd: float
    surface_dice: float
    hd: float
    """The largest distance."""
    asd: float
    """The mean distance from the prediction to the truth, in that direction only."""


class RunMasks(Struct, frozen=True, eq=False):
    """One run's masks as class numbers, by row."""

    truth_rows: Index
    masks: ConfusionCounts
    classes: Decoder
    true_classes: Decoder


class _Sample(Struct, frozen=True):
    """One true mask and each run's prediction of it: all that a worker needs."""

    truth: tuple[Load, Decoder]
    predictions: list[tuple[Load, Decoder]]
    spacing: tuple[float, ...] | None


class Surfaces(Struct, frozen=True, eq=False):
    """The surface scores of all runs, so that each true mask is read once for all of them."""

    runs: Sequence[RunMasks]
    structures: Sequence[Structure]
    tolerance: float | None
    executor: Executor
    _tables: dict[tuple[bool, bool], dict[Library, dict[RunMasks, Floats]]] = field(default_factory=dict)

    def scores(self, run: RunMasks, structure: Structure, name: str, convention: Convention) -> Floats:
        """Each row's surface score.

        Where a mask is empty, a distance is the image's diagonal and surface Dice 0.
        """
        key = (convention.library != "surface-distance", convention.in_voxels)
        if key not in self._tables:
            self._tables[key] = self._measured(*key)
        table = self._tables[key][convention.library][run]
        return table[:, self.structures.index(structure), SurfaceScores._fields.index(name)]

    def _measured(self, border_voxels: bool, in_voxels: bool) -> dict[Library, dict[RunMasks, Floats]]:
        libraries: list[Library] = ["MONAI", "MedPy"] if border_voxels else ["surface-distance"]
        shape = (len(self.structures), len(SurfaceScores._fields))
        tables = {
            library: {run: np.full((len(run.truth_rows), *shape), np.nan) for run in self.runs}
            for library in libraries
        }
        by_truth: dict[int, list[tuple[RunMasks, int]]] = {}
        for run in self.runs:
            for row in np.flatnonzero(run.truth_rows >= 0).tolist():
                by_truth.setdefault(run.truth_rows[row], []).append((run, row))
        samples = [_sample(rows, in_voxels) for rows in by_truth.values()]
        measure = partial(_measure, self.structures, libraries, self.tolerance or 0)
        measured = self.executor.map(measure, samples, "measuring surface distances")
        for rows, of_sample in zip(by_truth.values(), measured, strict=True):
            for (run, row), of_run in zip(rows, of_sample, strict=True):
                for library, scores in zip(libraries, of_run, strict=True):
                    tables[library][run][row] = scores
        return tables


def _sample(rows: list[tuple[RunMasks, int]], in_voxels: bool) -> _Sample:
    first, first_row = rows[0]
    return _Sample(
        (first.masks.truth_loader(first_row), first.true_classes),
        [(run.masks.loader(row), run.classes) for run, row in rows],
        None if in_voxels else first.masks.spacing(first_row),
    )


def _measure(
    structures: Sequence[Structure], libraries: list[Library], tolerance: float, sample: _Sample
) -> Floats:
    """One sample's surface scores, in shape (predictions, libraries, structures, scores)."""
    load, decode = sample.truth
    truth = decode(load())
    sizes = np.ones(truth.ndim) if sample.spacing is None else np.array(sample.spacing)
    if truth.ndim > 3 or len(sizes) != truth.ndim or not (sizes > 0).all():
        raise UsageError(
            "Surface distances need masks of two or three axes, each with a spacing above 0. "
            f"One has the shape {truth.shape} and the spacing {tuple(sizes.tolist())}."
        )
    measure = surfaces.of_surfaces if "surface-distance" in libraries else surfaces.of_border_voxels
    worst = surfaces.diagonal(truth.shape, sizes)
    scores_background = any(0 in structure.labels for structure in structures)
    table = np.empty((len(sample.predictions), len(libraries), len(structures), len(SurfaceScores._fields)))
    for position, (load, decode) in enumerate(sample.predictions):
        pair = truth, decode(load())
        true_classes, predicted = pair if scores_background else surfaces.trimmed(*pair)
        for place, structure in enumerate(structures):
            true, own = structure.within(true_classes), structure.within(predicted) & (true_classes >= 0)
            distances = measure(true, own, sizes) if true.any() and own.any() else None
            table[position, :, place] = [_scores(distances, one, tolerance, worst) for one in libraries]
    return table


def _scores(distances: Distances | None, library: Library, tolerance: float, worst: float) -> SurfaceScores:
    if distances is None:
        return SurfaceScores(worst, worst, 0, worst, worst)
    true, predicted, pooled = distances.true, distances.predicted, distances.pooled
    assd = distances.assd()
    if library == "surface-distance":
        hd95 = distances.hd95()
    elif library == "MONAI":
        hd95 = max(float(np.percentile(side.distances, 95)) for side in (true, predicted))
    else:
        # Since version 0.5 its ASSD is MONAI's.
        hd95, assd = float(np.percentile(pooled.distances, 95)), (true.mean() + predicted.mean()) / 2
    return SurfaceScores(
        hd95, assd, distances.surface_dice(tolerance), pooled.distances.max(), predicted.mean()
    )
