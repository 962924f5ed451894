"""Distances between the surfaces of masks: HD95, ASSD and surface Dice."""

from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np

from glyphaudit.core import FRACTION, NON_NEGATIVE, Floats, Means, Metric
from glyphaudit.core.metric import Definition
from glyphaudit.metrics.overlap import mean_of_defined
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.predictions.masks.conventions import Convention, Library
from glyphaudit.predictions.masks.overlap import EMPTY_SCORE, Structure

_VARIANTS = {"hd95": "hd", "assd": "asd"}
_EMPTY_DISTANCE = {"one": "0", "zero": "the image's diagonal", "skip": "left out"}


def _of_structure(name: str, masks: Segmentations, structure: Structure) -> Floats:
    assert masks.surfaces is not None
    convention, counts = masks.surface_convention, masks.counts[structure]
    scores = masks.surfaces(structure, _VARIANTS.get(name, name) if convention.variant else name, convention)
    neither = (counts.true == 0) & (counts.predicted == 0)
    if name == "surface_dice":
        return np.where(neither, EMPTY_SCORE[masks.empty], scores)
    if convention.missed != "worst":
        scores = np.where(counts.one_sided, 0 if convention.missed == "zero" else np.nan, scores)
    # Two empty masks agree as well, or as badly, as the empty rule says.
    return np.where(neither, (1 - EMPTY_SCORE[masks.empty]) * scores, scores)


def _per_sample(name: str, masks: Segmentations) -> Means | None:
    if masks.surfaces is None or (name == "surface_dice" and masks.tolerance is None):
        return None
    by_structure = [_of_structure(name, masks, structure) for structure in masks.counts]
    return Means(mean_of_defined(np.stack(by_structure), 0), masks.present)


def _distance_convention(what: str, masks: Segmentations) -> str:
    return (
        f"{what}, with surfaces weighted by area, in {masks.length_unit}; a structure in only one mask is at "
        f"the image's diagonal, and an empty pair is {_EMPTY_DISTANCE[masks.empty]}"
    )


def _one_direction(library: Library) -> Definition:
    def statistics(masks: Segmentations) -> Means | None:
        return _per_sample("assd", replace(masks, surface_convention=Convention(library, variant=True)))

    return Definition(f"{library}'s ASD, from the prediction to the truth only", statistics, only_as="asd")


def _distance(name: str, aliases: tuple[str, ...], what: str) -> Metric:
    return Metric(
        name=name,
        aliases=aliases,
        higher_is_better=False,
        range=NON_NEGATIVE,
        kind=Segmentations,
        statistics=partial(_per_sample, name),
        slow=True,
        by_class=True,
        convention=partial(_distance_convention, what),
    )


METRICS = [
    _distance(
        "hd95",
        ("hd_95", "hausdorff95", "hausdorff_95", "95hd"),
        "the larger of the two directed 95th percentiles",
    ),
    replace(
        _distance("assd", ("asd", "masd"), "the mean over both surfaces"),
        other_definitions=tuple(map(_one_direction, get_args(Library))),
    ),
    Metric(
        name="surface_dice",
        aliases=("nsd", "surface_dsc"),
        higher_is_better=True,
        range=FRACTION,
        kind=Segmentations,
        statistics=partial(_per_sample, "surface_dice"),
        shown=lambda masks: masks.tolerance is not None,
        slow=True,
        by_class=True,
        convention=lambda masks: (
            "the share of both surfaces, by area, "
            f"within {masks.tolerance:g} {masks.length_unit} of the other"
        ),
    ),
]
