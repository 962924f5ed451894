"""Masks that are mirrored or turned against their truth."""

from collections.abc import Callable
from dataclasses import astuple

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule, scored_variants
from glyphaudit.predictions.masks import Segmentations, overlap
from glyphaudit.readers.arrays.npy import Array

_AFTER = ("pairing.rows", "pairing.repeats", "pairing.order")
_TRIED, _FEWEST = 16, 6
_FITS = 0.4
"""A mask with at least this IoU is taken to be oriented as its truth is."""
_TURNS: dict[str, Callable[[Array], Array]] = {
    "flipped along their first axis": lambda mask: mask[::-1],
    "flipped along their last axis": lambda mask: mask[..., ::-1],
    "flipped along their second axis": lambda mask: mask[:, ::-1],
    "flipped along their first two axes": lambda mask: mask[::-1, ::-1],
    "transposed": np.transpose,
    "turned by a quarter": np.rot90,
    "turned back by a quarter": lambda mask: np.rot90(mask, -1),
}


def _iou(predicted: Array, true: Array) -> float:
    return np.sum(predicted & true) / np.sum(predicted | true) if predicted.shape == true.shape else 0.0


def _turn(pair: Segmentations, samples: list[int]) -> tuple[str, float, float] | None:
    """The turn under which nearly every mask fits far better, with the mean overlap before and after."""
    masks = ((pair.load(sample) > 0, pair.load_truth(sample) > 0) for sample in samples)
    fits = np.array([[_iou(p, t), *(_iou(turn(p), t) for turn in _TURNS.values())] for p, t in masks])
    own, best = fits[:, 0], int(fits[:, 1:].mean(0).argmax())
    turned = fits[:, 1 + best]
    if np.mean((turned > _FITS) & (turned > own + 0.1)) < 0.75 or turned.mean() < own.mean() + 0.3:
        return None
    return list(_TURNS)[best], float(own.mean()), float(turned.mean())


@rule(
    "pairing.orientation",
    "Masks are oriented as their truth is",
    remedy="Save the masks with the truth's axes, and undo any flip made at test time.",
    idle="there are too few masks",
    needs=("variants",),
    after=_AFTER,
    contradicts="pairing",
)
def orientation(facts: Facts) -> Steps:
    """A mirrored or transposed baseline loses to anything. Where a variant overlaps its truth poorly, a few
    of its masks are flipped, turned and transposed; it is an error if one such change fixes nearly all.
    """
    variants, waiting = scored_variants(facts, _AFTER)
    yield waiting
    for task, run in variants:
        if (pair := task.of_kind(Segmentations).get(run.name)) is None:
            continue
        shared, predicted, true = astuple(pair.total)
        drawn = np.flatnonzero((predicted > 0) & (true > 0))
        # Views of one scene would repeat one piece of evidence.
        if (groups := task.samples.groups) is not None:
            drawn = drawn[np.unique(groups[run.sample[drawn]], return_index=True)[1]]
        if len(drawn) < _FEWEST:
            continue
        yield Outcome(examined=len(drawn))
        if np.mean(overlap.ratio("iou", shared, predicted + true)[drawn]) > _FITS + 0.1:
            continue
        if found := _turn(pair, drawn[:: -(-len(drawn) // _TRIED)].tolist()):
            yield error(
                "pairing.orientation.turned",
                f"The masks of {run.name} are {found[0]}",
                path=run.content_path,
                expected=f"an IoU of {found[2]:.2f}, which some of them reach when this is undone",
                found=f"{found[1]:.2f}",
                variants=(run.name,),
            )
