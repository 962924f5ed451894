"""Distances between the surfaces of a true and a predicted mask, in the units of the voxel spacing.

The convention is that of DeepMind's surface-distance library: the surface lies between the voxels, and each
piece counts by its area. MONAI and MedPy count the outermost voxels alike, as `of_border_voxels` does.
"""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from glyphaudit.predictions.masks import surface_areas
from glyphaudit.stats.inputs import Floats

Mask = NDArray[np.bool_]


class Surface(Struct, frozen=True, eq=False):
    """The pieces of one surface: how far each is from the other surface, and how much it counts."""

    distances: Floats
    areas: Floats

    def percentile(self, share: float) -> float:
        """The distance within which this share of the area lies."""
        order = np.argsort(self.distances)
        covered = np.cumsum(self.areas[order]) / self.areas.sum()
        return float(self.distances[order[min(int(np.searchsorted(covered, share)), len(order) - 1)]])

    def mean(self) -> float:
        return float(np.average(self.distances, weights=self.areas))


class Distances(Struct, frozen=True, eq=False):
    true: Surface
    predicted: Surface

    @property
    def pooled(self) -> Surface:
        sides = (self.true, self.predicted)
        return Surface(np.concatenate([s.distances for s in sides]), np.concatenate([s.areas for s in sides]))

    def hd95(self) -> float:
        """The larger of the two directed 95th percentiles."""
        return max(self.true.percentile(0.95), self.predicted.percentile(0.95))

    def assd(self) -> float:
        """The mean distance over both surfaces together."""
        return self.pooled.mean()

    def surface_dice(self, tolerance: float) -> float:
        """The share of both surfaces that lies within the tolerance of the other."""
        pooled = self.pooled
        return float(np.average(pooled.distances <= tolerance, weights=pooled.areas))


def diagonal(shape: tuple[int, ...], spacing: Floats) -> float:
    """The distance given to a structure that only one of the masks has: no real one can be larger."""
    return float(np.linalg.norm(np.multiply(shape, spacing)))


def of_surfaces(true: Mask, predicted: Mask, spacing: Floats) -> Distances:
    """The distances from each mask's surface to the other's.

    Both masks have two or three axes, and at least one voxel set.
    """
    true, predicted, spacing = _cropped(true, predicted, spacing)
    areas = surface_areas.by_code(spacing)
    codes = [_cell_codes(mask) for mask in (true, predicted)]
    borders = [(one != 0) & (one != len(areas) - 1) for one in codes]
    sides = zip(_nearest(borders, spacing), codes, borders, strict=True)
    return Distances(*(Surface(distances, areas[one[border]]) for distances, one, border in sides))


def of_border_voxels(true: Mask, predicted: Mask, spacing: Floats) -> Distances:
    """The surface distances, measured between the centres of voxels that have a face to the outside."""
    from scipy import ndimage

    true, predicted, spacing = _cropped(true, predicted, spacing)
    borders = [mask & ~ndimage.binary_erosion(mask) for mask in (true, predicted)]
    return Distances(*(Surface(one, np.ones(len(one))) for one in _nearest(borders, spacing)))


def trimmed(true: NDArray[Any], predicted: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Both masks cropped to the smallest box that holds every voxel above 0 in either.

    If there is no such voxel, the box holds one voxel.
    """
    for axis in np.argsort(true.strides)[::-1].tolist():
        others = tuple(other for other in range(true.ndim) if other != axis)
        used = np.flatnonzero((true.max(axis=others) > 0) | (predicted.max(axis=others) > 0))
        box = (*[slice(None)] * axis, slice(used[0], used[-1] + 1) if used.size else slice(1))
        true, predicted = true[box], predicted[box]
    return true, predicted


def _cropped(true: Mask, predicted: Mask, spacing: Floats) -> tuple[Mask, Mask, Floats]:
    """Both masks trimmed and then padded by one empty voxel, and the spacing, with axes in memory order."""
    if true.flags.f_contiguous:
        true, predicted, spacing = true.T, predicted.T, spacing[::-1]
    true, predicted = trimmed(true, predicted)
    return np.pad(true, 1), np.pad(predicted, 1), spacing


def _cell_codes(mask: Mask) -> NDArray[np.uint8]:
    """For each point where voxels meet, which of them are inside, as the bits of a number."""
    codes = mask.view(np.uint8)
    for step, axis in enumerate(reversed(range(mask.ndim))):
        before = [slice(None)] * axis
        codes = codes[*before, :-1] * np.uint8(2**2**step) + codes[*before, 1:]
    return codes


def _nearest(borders: list[Mask], spacing: Floats) -> list[Floats]:
    """For each of the two borders, the distance from each of its points to the other border."""
    from scipy.spatial import KDTree

    places = [np.flatnonzero(border) for border in borders]
    points = [np.column_stack(np.unravel_index(one, borders[0].shape)) for one in places]
    distances = []
    for own, other in ((0, 1), (1, 0)):
        apart = ~borders[other].ravel()[places[own]]
        tree = KDTree(points[other] * spacing, leafsize=64, balanced_tree=False, compact_nodes=False)
        nearest = tree.query(points[own][apart] * spacing)[1]
        # From whole steps, so that a distance equal to the tolerance is not rounded past it.
        found = np.zeros(len(apart))
        found[apart] = np.linalg.norm((points[own][apart] - points[other][nearest]) * spacing, axis=1)
        distances.append(found)
    return distances
