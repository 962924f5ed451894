"""Dice and IoU of masks, and the IoU of their boxes."""

from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import FRACTION, Floats, Means, Metric, Sums
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.predictions.masks.overlap import EMPTY_WORDS, ratio
from glyphaudit.readers import boxes


def _mean_of_defined(scores: Floats, axis: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(scores, axis) / np.isfinite(scores).sum(axis))


def _per_sample(kind: str, masks: Segmentations) -> Means:
    by_class = [
        masks.with_empty_rule(ratio(kind, one.shared, one.predicted + one.true), one.true)
        for one in masks.counts.values()
    ]
    return Means(_mean_of_defined(np.stack(by_class), 0), masks.present)


def _pooled(kind: str, masks: Segmentations) -> Sums:
    shared = np.column_stack([one.shared for one in masks.counts.values()])
    both = np.column_stack([one.predicted + one.true for one in masks.counts.values()])
    counts = np.where(masks.present[:, None], np.hstack([shared, both]), np.nan)
    return Sums(
        counts, lambda sums: _mean_of_defined(ratio(kind, *np.hsplit(sums, 2)), 1), sizes=both.sum(axis=1)
    )


def _box_iou(masks: Segmentations) -> Means | None:
    if masks.boxes is None or masks.true_boxes is None:
        return None
    return Means(
        masks.with_empty_rule(boxes.iou(masks.boxes, masks.true_boxes), masks.total.true), masks.present
    )


def _states_boxes(masks: Segmentations) -> bool:
    """Where it does, the IoU of a mask and that of a box are named apart."""
    return masks.stated_boxes is not None


def _overlap(name: str, kind: str, aliases: tuple[str, ...] = (), beside_boxes: bool = False) -> list[Metric]:
    averaged = Metric(
        name=name,
        aliases=aliases,
        higher_is_better=True,
        range=FRACTION,
        kind=Segmentations,
        statistics=partial(_per_sample, kind),
        shown=lambda masks: _states_boxes(masks) == beside_boxes,
        primary=True,
        by_class=True,
        pooled=f"pooled_{name}",
        convention=lambda masks: f"mean over samples and classes; an empty pair {EMPTY_WORDS[masks.empty]}",
    )
    pooled = replace(
        averaged,
        name=f"pooled_{name}",
        aliases=(),
        is_mean=False,
        statistics=partial(_pooled, kind),
        shown=lambda _: False,
        pooled=None,
        convention="all pixels together, then the mean over classes",
    )
    return [averaged, pooled]


METRICS = [
    *_overlap("dice", "dice", ("dsc", "dice_coefficient", "dice_coef", "dice_coeff", "dicecoefficient")),
    *_overlap("iou", "iou", ("jaccard", "jaccard_index")),
    *_overlap("mask_iou", "iou", beside_boxes=True),
    Metric(
        name="bbox_iou",
        aliases=("box_iou",),
        higher_is_better=True,
        range=FRACTION,
        kind=Segmentations,
        statistics=_box_iou,
        shown=_states_boxes,
        primary=True,
        convention="xyxy, half-open, derived from the masks",
    ),
]
