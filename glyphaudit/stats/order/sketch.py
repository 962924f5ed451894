"""Sketches, which the order probe compares: images and volumes shrunk to a coarse grid of sums."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
WIDTH = 1024
_BYTE_ALIGNED = 256
# Classes have no order, so each gets an arbitrary weight. The usual foreground values weigh the same.
_CLASS_WEIGHTS = np.r_[0, 1, (np.arange(2, 255) * 0.618) % 1 * 3 - 1, 1].astype(np.float32)


def _cells(dimensions: int) -> int:
    return int(WIDTH ** (1 / dimensions) + 1e-9)


def _starts(length: int, cells: int) -> Array:
    return np.arange(min(cells, length)) * length // min(cells, length)


def _pool(rows: Array, last_axis_step: int, dtype: type[np.generic]) -> Array:
    cells = _cells(rows.ndim - 1)
    for axis in range(1, rows.ndim):
        length, step = rows.shape[axis], last_axis_step if axis == rows.ndim - 1 else 1
        if length > cells and length % cells == 0 and axis < rows.ndim - 1:
            bands = rows.reshape(*rows.shape[:axis], cells, -1, *rows.shape[axis + 1 :])
            # Bit counts of up to 31 rows fit a byte, and summing without a cast is several times faster.
            rows = bands.sum(
                axis + 1,
                dtype=np.uint8 if dtype == np.uint16 and axis == 1 and length < 32 * cells else dtype,
            )
        elif length == 2 * cells and step == 1 and axis == rows.ndim - 1:
            rows = np.add(rows[..., ::2], rows[..., 1::2], dtype=dtype)
        elif length > cells:
            rows = np.add.reduceat(rows, _starts(-(-length // step), cells) * step, axis, dtype=dtype)
    return rows.reshape(len(rows), -1).astype(np.float32)


def of_values(rows: Array) -> Array:
    """(n, ...) values summed over a grid of at most WIDTH cells, as (n, cells) float32."""
    return _pool(rows, 8 if rows.shape[-1] >= _BYTE_ALIGNED else 1, np.float32)


def of_labels(rows: Array) -> Array:
    """The sketches of masks of several classes."""
    return of_values(_CLASS_WEIGHTS[rows.astype(np.uint8, copy=False)])


def of_bits(rows: Array, packed: Array) -> Array:
    """The sketch that `of_values` gives, for 0/1 rows.

    Wide rows are counted in packed form, which is faster.
    """
    if rows.shape[-1] < _BYTE_ALIGNED:
        return of_values(rows)
    counts = np.bitwise_count(packed)
    small = packed[0].size * 8 // _cells(rows.ndim - 1) < 2**16
    return _pool(counts, 1, np.uint16 if small else np.float32)
