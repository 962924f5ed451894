"""Boxes: xyxy, zero-based and half-open, with -1 throughout for an empty mask."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[Any]
EMPTY = -1


def from_extents(rows: NDArray[np.bool_], columns: NDArray[np.bool_]) -> Boxes:
    """(n, 4) boxes from (n, height) and (n, width) flags of the rows and columns that hold a pixel."""
    right = columns.shape[1] - columns[:, ::-1].argmax(1)
    bottom = rows.shape[1] - rows[:, ::-1].argmax(1)
    boxes = np.stack([columns.argmax(1), rows.argmax(1), right, bottom], axis=1)
    boxes[~rows.any(1)] = EMPTY
    return boxes


def of_masks(masks: NDArray[Any]) -> Boxes:
    return from_extents(np.any(masks, axis=2), np.any(masks, axis=1))


def of_bits(packed: NDArray[np.uint8], width: int) -> Boxes:
    """The bounding box of each mask, from (n, height, bytes) masks whose rows are packed into bits."""
    words: NDArray[Any] = packed.view(np.uint64) if packed.shape[2] % 8 == 0 else packed
    # NumPy reduces a short last axis slowly, so both reductions are arranged to avoid one.
    used = words != 0
    rows = (used.view(np.uint64) if used.shape[2] % 8 == 0 else used).any(2)
    while words.shape[1] % 2 == 0:
        words = words[:, : words.shape[1] // 2] | words[:, words.shape[1] // 2 :]
    across = np.bitwise_or.reduce(words, axis=1).view(np.uint8)
    return from_extents(np.asarray(rows), np.unpackbits(across, axis=1, count=width).view(bool))


def is_empty(boxes: Boxes) -> NDArray[np.bool_]:
    return np.asarray((boxes == EMPTY).all(1))


def iou(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    """The IoU of each pair of boxes; NaN where both are empty, for the empty-mask rule to fill."""
    sides = np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
    shared = sides.clip(0).prod(1).astype(np.float64)
    union = (a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - shared
    return np.asarray(np.divide(shared, union, out=np.full(len(a), np.nan), where=union > 0))


def conventions(height: int, width: int) -> dict[str, Callable[[Boxes], Boxes]]:
    """Functions that rewrite our boxes as other tools write theirs, by words that follow "the boxes"."""

    def sized(b: Boxes) -> Boxes:
        return np.hstack([b[:, :2], b[:, 2:] - b[:, :2]])

    return {
        "are xywh": sized,
        "include their last pixel": lambda b: b - [0, 0, 1, 1],
        "are yxyx: x and y are swapped": lambda b: b[:, [1, 0, 3, 2]],
        "are xxyy": lambda b: b[:, [0, 2, 1, 3]],
        "count from one": lambda b: b + 1,
        "count from one and include their last pixel": lambda b: b + np.array([1, 1, 0, 0]),
        "are xywh, one pixel too small": lambda b: sized(b) - [0, 0, 1, 1],
        "are centre, width and height": lambda b: np.hstack([(b[:, :2] + b[:, 2:]) / 2, sized(b)[:, 2:]]),
        "are scaled to 0..1": lambda b: b / [width, height, width, height],
    }


def misread(predicted: Boxes, true: Boxes) -> dict[str, tuple[Boxes, Boxes]]:
    """The predicted and the true boxes as each usual mistake in a scoring script would see them."""

    def with_corner(boxes: Boxes, corner: Boxes) -> Boxes:
        return np.where(is_empty(boxes)[:, None], boxes, np.hstack([boxes[:, :2], corner]))

    start, end = predicted[:, :2], predicted[:, 2:]
    return {
        "inclusive boxes": (with_corner(predicted, end + 1), with_corner(true, true[:, 2:] + 1)),
        "inclusive predicted boxes": (with_corner(predicted, end - 1), true),
        "xywh boxes read as xyxy": (with_corner(predicted, np.maximum(end - start, start)), true),
        "xyxy boxes read as xywh": (
            with_corner(predicted, end + start),
            with_corner(true, true[:, 2:] + true[:, :2]),
        ),
    }
