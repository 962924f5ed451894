"""One sample's input, truth and predictions as pictures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Predictions
from glyphaudit.predictions.detections.outcomes import MarkedBox
from glyphaudit.readers.arrays.boxes import of_masks
from glyphaudit.storage.files import Files

BACKGROUND, HIT, FALSE_POSITIVE, MISS, IGNORED = range(5)
"""The values of an overlay's pixels. In the truth's panel the foreground is HIT."""
Box = tuple[int, int, int, int]
Pixels = NDArray[np.uint8]
Piece = tuple[str, str]
"""Some text and its mark: none (""), "extra" or "miss" for words, a stated number's status, or "value"."""


@dataclass(frozen=True)
class Panel:
    title: str
    kind: Literal["input", "truth", "overlay"]
    pixels: Pixels
    """(height, width). Grey levels for an input, else BACKGROUND, HIT, FALSE_POSITIVE, MISS or IGNORED."""
    box: Box | None = None
    """xyxy, half-open, in these pixels."""
    caption: str = ""
    stated: Box | None = None
    """The box that the file gives, where it is not the mask's."""
    under: Pixels | None = None
    """The grey input from which this prediction was made."""
    boxes: Sequence[MarkedBox] = ()
    """For a detector: its boxes in these pixels, each with its class, score and outcome."""

    def fitted(self, window: Box, width: int, height: int) -> "Panel":
        """The window at another size. When an overlay shrinks, a cell is marked wrong if any of its pixels
        is.
        """
        x0, y0, x1, y1 = window
        rows, columns = np.arange(height) * (y1 - y0) // height, np.arange(width) * (x1 - x0) // width

        def mean(image: NDArray[Any]) -> NDArray[np.float64]:
            crop = image[y0:y1, x0:x1].astype(np.float32)
            total = np.add.reduceat(np.add.reduceat(crop, rows, 0), columns, 1)
            tall, broad = np.diff(rows, append=y1 - y0), np.diff(columns, append=x1 - x0)
            return np.asarray(total / np.outer(tall.clip(1), broad.clip(1)))

        def moved(box: Box | None) -> Box | None:
            if box is None:
                return None
            xs = [(x - x0) * width / (x1 - x0) for x in box[::2]]
            ys = [(y - y0) * height / (y1 - y0) for y in box[1::2]]
            return math.floor(xs[0]), math.floor(ys[0]), math.ceil(xs[1]), math.ceil(ys[1])

        if self.kind == "input":
            pixels = mean(self.pixels)
        else:
            hit, extra, lost, ignored = (mean(self.pixels == c) for c in (HIT, FALSE_POSITIVE, MISS, IGNORED))
            where = [extra > lost, lost > 0, hit > 0, ignored > 0.5]
            pixels = np.select(where, [FALSE_POSITIVE, MISS, HIT, IGNORED], BACKGROUND)
        under = None if self.under is None else mean(self.under).astype(np.uint8)
        scale = [width / (x1 - x0), height / (y1 - y0)] * 2
        boxes = [replace(one, box=tuple(np.subtract(one.box, [x0, y0] * 2) * scale)) for one in self.boxes]
        box, stated = moved(self.box), moved(self.stated)
        return replace(self, pixels=pixels.astype(np.uint8), under=under, boxes=boxes, box=box, stated=stated)


@dataclass(frozen=True, eq=False)
class Shown:
    """One variant's part of a sample, for its kind of prediction to draw."""

    name: str
    predictions: Predictions
    row: int
    caption: str
    files: Files
    truth_path: str
    input_ref: str = ""
    image: NDArray[Any] | None = None
    """The model's input, where the plan names it."""


@dataclass(frozen=True)
class Passage:
    """A labelled text of one variant."""

    variant: str
    label: str
    pieces: Sequence[Piece]


@dataclass(frozen=True)
class Drawing:
    panels: Sequence[Panel] = ()
    note: str = ""
    plane: int | None = None
    """Which slice of a volume the panels show."""
    passages: Sequence[Passage] = ()
    replaces: Sequence[str] = ()
    """The fields that the passages already show. Columns with the same values are left out too."""


def input_panels(
    shown: Sequence[Shown], cut: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray
) -> dict[str, Panel]:
    """A panel for each file of inputs, by its path, since variants may share their inputs."""
    images = {one.input_ref: one.image for one in shown if one.image is not None}
    return {
        ref: Panel("input", "input", grey(cut(image)), caption=ref.removeprefix("data:"))
        for ref, image in images.items()
    }


def window(panels: Sequence[Panel], zoom: bool = False) -> Box:
    """The whole of the last panel, or with `zoom` the part that holds every mask."""
    height, width = panels[-1].pixels.shape
    held = [panel.box for panel in panels if panel.box]
    if not zoom or not held:
        return 0, 0, width, height
    x0, y0, x1, y1 = zip(*held, strict=True)
    pad = max(2, (max(x1) - min(x0)) // 16)
    return max(0, min(x0) - pad), max(0, min(y0) - pad), min(width, max(x1) + pad), min(height, max(y1) + pad)


def busiest(truth: NDArray[Any], predictions: Sequence[NDArray[Any]], axis: int) -> int:
    """The slice with the most disagreement, or failing any, with the most foreground."""
    others = tuple(one for one in range(truth.ndim) if one != axis)
    wrong = sum((np.sum((own != truth) & (truth >= 0), others) for own in predictions), np.zeros(1, int))
    return int(np.argmax(wrong if wrong.any() else np.sum(truth > 0, others)))


def sliced(axis: int, index: int, volume: NDArray[Any]) -> NDArray[Any]:
    # np.take would first copy the whole of a Fortran-ordered volume.
    plane = np.moveaxis(volume, axis, 0)[index]
    return np.asarray(plane.max(axis=tuple(range(2, plane.ndim))) if plane.ndim > 2 else plane)


def codes(true: NDArray[Any], where: list[NDArray[Any]], values: list[int]) -> Pixels:
    return np.select([true < 0, *where], [IGNORED, *values], BACKGROUND).astype(np.uint8)


def box_of(mask: NDArray[np.bool_]) -> Box | None:
    x0, y0, x1, y1 = of_masks(mask[None])[0].tolist()
    return (x0, y0, x1, y1) if mask.any() else None


def grey(image: NDArray[Any]) -> Pixels:
    values = np.nan_to_num(image.astype(np.float32), posinf=0, neginf=0)
    while values.ndim > 2:
        values = values.mean(int(np.argmin(values.shape)))
    low, high = min(float(values.min()), 0.0), max(float(values.max()), 1.0)
    return np.asarray((values - low) / (high - low) * 255, np.uint8)
