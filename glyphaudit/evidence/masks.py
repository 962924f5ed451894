"""One sample's masks as panels: the truth, and each prediction laid over it."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.evidence.panels import (
    FALSE_POSITIVE,
    HIT,
    MISS,
    Box,
    Drawing,
    Panel,
    Shown,
    box_of,
    busiest,
    codes,
    input_panels,
    sliced,
)
from glyphaudit.predictions.masks import Segmentations

Volume = NDArray[np.int32]


@lru_cache(1)
def _load(rows: tuple[tuple[Segmentations, int], ...]) -> tuple[Volume, list[Volume]]:
    """One row's mask. It is cached, so that stepping through a volume's slices does not read it again."""
    first, row = rows[0]
    return first.load_truth(row).astype(np.int32), [masks.load(row).astype(np.int32) for masks, row in rows]


def draw(shown: list[Shown], plane: int | None) -> Drawing:
    """The panels of one sample's masks. With no `plane`, a volume shows the slice with the most errors."""
    drawn = {
        one: one.predictions
        for one in shown
        if isinstance(one.predictions, Segmentations) and one.predictions.present[one.row]
    }
    if not drawn:
        return Drawing(list(input_panels(shown).values()))
    truth, predicted = _load(tuple((masks, one.row) for one, masks in drawn.items()))
    cut: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray
    note = ""
    if truth.ndim > 2:
        # Scans are coarsest across their slices, and NIfTI puts that axis last.
        axis = truth.ndim - 1 - int(np.argmin(truth.shape[::-1]))
        depth = truth.shape[axis]
        plane = busiest(truth, predicted, axis) if plane is None else plane % depth
        cut, note = partial(sliced, axis, plane), f"slice {plane + 1} of {depth} on axis {axis}"
    inputs = input_panels(shown, lambda image: cut(image) if image.shape == truth.shape else image)
    true, classes = cut(truth), next(iter(drawn.values())).labels
    inside = np.isin(true, classes)
    panels = [Panel("truth", "truth", codes(true, [inside], [HIT]), box_of(inside), f"{inside.sum()} px")]
    for (one, masks), whole in zip(drawn.items(), predicted, strict=True):
        own = cut(whole)
        marked = np.isin(own, classes)
        pixels = codes(true, [marked & (own == true), marked, inside], [HIT, FALSE_POSITIVE, MISS])
        source = inputs.get(one.input_ref)
        under = source.pixels if source and source.pixels.shape == pixels.shape else None
        box, stated = box_of(marked), _stated_box(masks, one.row)
        panels.append(
            Panel(one.name, "overlay", pixels, box, one.caption, None if stated == box else stated, under)
        )
    return Drawing([*inputs.values(), *panels], note, plane if note else None)


def _stated_box(masks: Segmentations, row: int) -> Box | None:
    if masks.stated_boxes is None or not all(0 <= edge < 1e6 for edge in masks.stated_boxes[row]):
        return None
    x0, y0, x1, y1 = map(round, masks.stated_boxes[row].tolist())
    return x0, y0, x1, y1
