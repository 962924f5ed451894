"""One image's boxes as panels: the annotations, and each detector's hits, false positives and misses."""

from collections.abc import Sequence

import numpy as np

from glyphaudit.core import Floats
from glyphaudit.evidence.panels import FALSE_POSITIVE, HIT, IGNORED, MISS, Drawing, Panel, Pixels, Shown
from glyphaudit.model.words import count, number
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.detections.outcomes import MarkedBox

_SIDE, _LINE = 256, 2
"""In the panel's pixels: the image's longer side, and a box's outline."""
_CODES = {"crowd": IGNORED, "object": HIT, "hit": HIT, "false positive": FALSE_POSITIVE, "miss": MISS}


def draw(shown: list[Shown], _plane: int | None) -> Drawing:
    detectors = {one: one.predictions for one in shown if isinstance(one.predictions, Detections)}
    first, detections = next(iter(detectors.items()))
    annotations = detections.outcomes.annotations(first.row)
    marked = {one: own.outcomes.boxes(one.row) for one, own in detectors.items()}
    size = _image_size(detections, first.row, [box for own in (annotations, *marked.values()) for box in own])
    caption = count(sum(box.status == "object" for box in annotations), "object")
    panels = [Panel("truth", "truth", _outlines(annotations, size), caption=caption, boxes=annotations)]
    for one, boxes in marked.items():
        caption = detectors[one].view(one.row)["outcome"]
        panels.append(Panel(one.name, "overlay", _outlines(boxes, size), caption=caption, boxes=boxes))
    cutoffs = ", ".join(f"{number(own.outcomes.cutoff)} for {one.name}" for one, own in detectors.items())
    return Drawing(panels, f"Matched at IoU 0.5, down to the score of the best F1: {cutoffs}")


def _image_size(detections: Detections, row: int, boxes: Sequence[MarkedBox]) -> Floats:
    """Width and height. Where the truth gives none, what holds every box."""
    sizes = detections.truth.image_sizes
    if sizes is not None and (sizes[row] > 0).all():
        return np.asarray(sizes[row])
    return np.asarray(np.max([(1, 1), *(one.box[2:] for one in boxes)], axis=0), float)


def _outlines(boxes: Sequence[MarkedBox], size: Floats) -> Pixels:
    scale = _SIDE / size.max()
    width, height = np.ceil(size * scale).astype(int).tolist()
    pixels = np.zeros((height, width), np.uint8)
    for one in boxes:
        edges = np.multiply(one.box, scale).clip(0, [width - 1, height - 1] * 2)
        left, top, right, bottom = edges.astype(int).tolist()
        inside = pixels[top : bottom + 1, left : right + 1]
        inside[:_LINE] = inside[-_LINE:] = inside[:, :_LINE] = inside[:, -_LINE:] = _CODES[one.status]
    return pixels
