"""What a reader of surface distances must know: their unit, and the structures that have no distance."""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, note
from glyphaudit.checks.rule import rule
from glyphaudit.core import Task
from glyphaudit.model.words import count
from glyphaudit.predictions.masks import Segmentations


@rule(
    "schema.surfaces",
    "Surface distances state their unit, and count missed structures",
    remedy="Look at the median too, or at surface Dice, which gives such a structure 0.",
    idle="no surface is measured",
    needs=("variants",),
)
def surfaces(facts: Facts) -> Steps:
    """A structure that is in only one of the masks has no defined distance. Scoring it 0, or leaving it out,
    would reward a model for missing hard cases, so it is given the image's diagonal. A few such cases can
    decide a mean, and this rule names them. It also says where masks have no spacing.
    """
    for task in facts.study.evaluations:
        for name, masks in task.of_kind(Segmentations).items():
            measured = {
                one.metric.all_classes or one.metric.name for one in task.scores.get(name, {}).values()
            }
            if measured & {"hd95", "assd"}:
                yield from _missed(task, name, masks)
            if measured & {"hd95", "assd", "surface_dice"}:
                yield Outcome(examined=int(masks.present.sum()))
                yield from _unit(task, masks)


def _missed(task: Task, name: str, masks: Segmentations) -> Steps:
    run = task.runs[name]
    rows = masks.present & np.logical_or.reduce([one.one_sided for one in masks.counts.values()])
    if rows.any():
        yield note(
            "schema.surfaces.missed",
            f"In {count(int(rows.sum()), 'sample')}, "
            f"{name} misses a structure or predicts one that is absent. "
            "Its distance there counts as the image's diagonal",
            path=run.path,
            variants=(name,),
            samples=task.samples.names(np.unique(run.sample[rows])),
        )


def _unit(task: Task, masks: Segmentations) -> Steps:
    if task.truth and masks.length_unit != "mm":
        yield note(
            "schema.surfaces.no-spacing",
            "The true masks give no voxel spacing, "
            f"so distances and the tolerance are in {masks.length_unit}",
            path=task.truth.path,
            remedy="For millimetres, save the masks as NIfTI with their spacing.",
        )
