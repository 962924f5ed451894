"""Dice and IoU of masks, and the IoU of their boxes."""

from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import FRACTION, Flags, Floats, Means, Metric, Statistics, Sums
from glyphaudit.core.metric import Definition
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.predictions.masks.overlap import EMPTY_SCORE, EMPTY_WORDS, PixelCounts, ratio
from glyphaudit.readers.arrays import boxes


def mean_of_defined(scores: Floats, axis: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(scores, axis) / np.isfinite(scores).sum(axis))


def _per_sample(kind: str, masks: Segmentations) -> Means:
    by_class = [
        masks.with_empty_rule(ratio(kind, one.shared, one.predicted + one.true), one.true)
        for one in masks.counts.values()
    ]
    return Means(mean_of_defined(np.stack(by_class), 0), masks.present)


def _pooled(kind: str, masks: Segmentations) -> Sums:
    return _over_all_pixels(kind, list(masks.counts.values()), masks.present)


def _over_all_pixels(kind: str, classes: list[PixelCounts], present: Flags) -> Sums:
    shared = np.column_stack([one.shared for one in classes])
    both = np.column_stack([one.predicted + one.true for one in classes])
    counts = np.where(present[:, None], np.hstack([shared, both]), np.nan)
    return Sums(
        counts, lambda sums: mean_of_defined(ratio(kind, *np.hsplit(sums, 2)), 1), sizes=both.sum(axis=1)
    )


def _miou(background: bool, masks: Segmentations) -> Statistics | None:
    classes = [one for number, one in masks.classes.items() if number or background]
    if not classes:
        return None
    if masks.miou_by_image:
        scores = np.stack([ratio("iou", one.shared, one.predicted + one.true) for one in classes])
        scores[np.isnan(scores)] = EMPTY_SCORE[masks.miou_by_image]
        return Means(mean_of_defined(scores, 0), masks.present)
    statistics = _over_all_pixels("iou", classes, masks.present)
    # Each class counts alike, however few its pixels.
    unions = [one.predicted + one.true - one.shared for one in classes]
    statistics.sizes = np.sum([union / max(union.sum(), 1) for union in unions], axis=0)
    return statistics


def _data_set_iou(name: str, aliases: tuple[str, ...], background: bool) -> Metric:
    def convention(masks: Segmentations) -> str:
        side = "with" if background and 0 in masks.classes else "without"
        return f"one confusion matrix of all pixels, then the mean over classes, {side} the background"

    without_background = Definition("the background left out", partial(_miou, False))
    return Metric(
        name=name,
        aliases=aliases,
        higher_is_better=True,
        range=FRACTION,
        is_mean=False,
        kind=Segmentations,
        statistics=partial(_miou, background),
        other_definitions=(without_background,) if background else (),
        shown=lambda masks: background and len(masks.classes) > 2 and 0 in masks.classes,
        convention=convention,
    )


def _box_iou(masks: Segmentations) -> Means | None:
    if masks.boxes is None or masks.true_boxes is None:
        return None
    return Means(
        masks.with_empty_rule(boxes.iou(masks.boxes, masks.true_boxes), masks.total.true), masks.present
    )


def _states_boxes(masks: Segmentations) -> bool:
    """Whether a run's files state boxes too. The masks' IoU is then named mask_iou, to tell the two apart."""
    return masks.stated_boxes is not None


def _overlap(name: str, kind: str, aliases: tuple[str, ...] = (), with_boxes: bool = False) -> list[Metric]:
    averaged = Metric(
        name=name,
        aliases=aliases,
        higher_is_better=True,
        range=FRACTION,
        kind=Segmentations,
        statistics=partial(_per_sample, kind),
        shown=lambda masks: _states_boxes(masks) == with_boxes,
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
    *_overlap("mask_iou", "iou", with_boxes=True),
    _data_set_iou("miou", ("mean_iou", "mean_io_u"), background=True),
    _data_set_iou("miou_foreground", ("foreground_miou", "fg_miou", "miou_fg"), background=False),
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
