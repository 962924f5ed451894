"""Rows that are a time series, although no column gives their time."""

from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.analysis.leads import Lead
from glyphaudit.core import Floats, Task
from glyphaudit.model.plan import Plan
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.serial import looks_serial, time_blocks


def file_order_doubt(lead: Lead, plan: Plan) -> Doubt | None:
    """A doubt where neighbouring rows move together, although no column gives a time."""
    target, task = lead.estimand, lead.estimand.task
    if target.groups is not None or any(one.samples.time is not None for one in task.sources):
        return None
    rows = lead.by_sample
    if rows is None and (scores := _sample_scores(lead)):
        rows = np.nan_to_num(scores[-1] - sum(scores[:-1]))
    if rows is None or not looks_serial(_centred_by_label(rows, lead)) or _is_sorted_by_a_result(lead):
        return None
    levels = lead.by_level(time_blocks(rows))
    if not levels or not levels.undo_the_lead(lead.level, target.noise):
        return None
    finding = warning(
        "pairing.independence.file-order",
        f"Neighbouring rows{f' of {task.name}' if task.name else ''} have similar results, "
        "as in a time series, so they may not be independent",
        "Give --id with the column that holds the time, --group with what neighbours share, "
        "or --independent if the rows were drawn independently and then sorted.",
        subject=task.name,
    )
    settled_by = "it declares the samples independent, although neighbouring rows move together"
    return Doubt(
        finding,
        tuple(one.name for one in task.sources),
        "the rows are taken in blocks, in the order of the file",
        _in_file_order,
        settled_by if plan.samples.independent else None,
    )


def _sample_scores(lead: Lead) -> list[Floats]:
    """Each side's score on each sample: under the claim's metric, or else another, such as accuracy."""
    target = lead.estimand
    if target.has_sample_scores:
        return target.scores
    sides = [target.task.main_scores(name) for name in target.variants]
    scores = [side.values[target.keep] for side in sides if side and side.values is not None]
    return scores if len(scores) == len(sides) else []


def _centred_by_label(rows: Floats, lead: Lead) -> Floats:
    """The rows minus their class's mean, so that a file sorted by class does not look like a time series.

    They are unchanged where the labels are continuous values.
    """
    labels = lead.estimand.task.samples.label
    if labels is None:
        return rows
    codes, classes = labels[lead.estimand.keep].factorize()
    if 2 * len(classes) > len(rows):
        return rows
    return np.asarray(rows - (np.bincount(codes, rows) / np.bincount(codes))[codes])


def _is_sorted_by_a_result(lead: Lead) -> bool:
    scores = _sample_scores(lead)
    if len(scores) == 2:
        scores = [*scores, scores[1] - scores[0], np.abs(scores[1] - scores[0])]
    steps = (np.diff(one[np.isfinite(one)]) for one in scores)
    return any(one.any() and ((one >= 0).all() or (one <= 0).all()) for one in steps)


def _in_file_order(task: Task) -> Task:
    return replace(task, samples=replace(task.samples, time=Texts(map(str, range(len(task.samples))))))
