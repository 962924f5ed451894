"""The marching-cubes surface's area in a cell of 2 × 2 × 2 voxels, or the contour's length in 2 × 2.

A cell's code has a bit for each of its corners, which is set where the voxel is inside the mask.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from glyphaudit.stats.inputs import Floats

Point = tuple[int, ...]
Segment = tuple[Point, Point]
_SQUARE = ((0, 0), (0, 1), (1, 1), (1, 0))


def by_code(spacing: Floats) -> Floats:
    """Each code's area or length, for voxels of this size."""
    pieces = _pieces(len(spacing))
    stretch = spacing if len(spacing) == 2 else spacing.prod() / spacing
    return np.asarray(np.linalg.norm(pieces * stretch, axis=2).sum(axis=1))


@cache
def _pieces(dimensions: int) -> Floats:
    """(codes, 4, dimensions): each code's segments, or the normals of its triangles scaled by their areas."""
    corners = list(product((0, 1), repeat=dimensions))
    pieces = np.zeros((2 ** len(corners), 4, dimensions))
    for code in range(len(pieces)):
        inside = {corner for bit, corner in enumerate(reversed(corners)) if code >> bit & 1}
        if 2 * len(inside) > len(corners):
            inside = set(corners) - inside
        if dimensions == 2:
            vectors = [np.subtract(*segment) / 2 for segment in _segments(list(_SQUARE), inside)]
        else:
            vectors = [normal / 8 for loop in _loops(inside) for normal in np.array(_triangles(loop))]
        pieces[code, : len(vectors)] = np.reshape(vectors, (-1, dimensions))
    return pieces


def _segments(ring: list[Point], inside: set[Point]) -> Iterator[Segment]:
    """The contour's segments in one square, between midpoints of its sides, in half voxels.

    Diagonal corners stay apart.
    """

    def midpoint(side: int) -> Point:
        return tuple(a + b for a, b in zip(ring[side % 4], ring[(side + 1) % 4], strict=True))

    for first in range(4):
        if ring[first] in inside and ring[first - 1] not in inside:
            last = next(side for side in range(first, first + 4) if ring[(side + 1) % 4] not in inside)
            yield midpoint(first - 1), midpoint(last)


def _loops(inside: set[Point]) -> Iterator[tuple[Point, ...]]:
    """The closed polygons that the segments on a cube's six faces form."""
    segments = [
        segment
        for axis, side in product(range(3), (0, 1))
        for segment in _segments([(*point[:axis], side, *point[axis:]) for point in _SQUARE], inside)
    ]
    while segments:
        loop = list(segments.pop())
        while loop[-1] != loop[0]:
            start, end = following = next(segment for segment in segments if loop[-1] in segment)
            segments.remove(following)
            loop.append(end if start == loop[-1] else start)
        yield tuple(loop[:-1])


@cache
def _triangles(loop: tuple[Point, ...]) -> list[Point]:
    """The normals of the triangulation with the largest area, which is the one in the usual tables."""
    if len(loop) < 3:
        return []
    choices = [
        [*_triangles(loop[: apex + 1]), *_triangles(loop[apex:]), _normal(loop[0], loop[apex], loop[-1])]
        for apex in range(1, len(loop) - 1)
    ]
    return max(choices, key=lambda normals: np.linalg.norm(normals, axis=1).sum())


def _normal(a: Point, b: Point, c: Point) -> Point:
    return tuple(np.cross(np.subtract(b, a), np.subtract(c, a)).tolist())
