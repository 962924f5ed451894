"""Individuals, such as patients, that are also in the training or validation split, and results on training
rows.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, warning, without
from glyphaudit.core import Flags, Task
from glyphaudit.model import Finding
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.readers.logs import Log
from glyphaudit.study.load import Study
from glyphaudit.study.samples.splits import own_split_column


def splits_of_rows(task: Task, plan: Plan) -> dict[str, set[str]]:
    """By run, the splits that its own file gives for its audited rows. Empty if --by names that column."""
    held = {}
    for name, run in task.runs.items():
        column = (
            None if run.table is None or isinstance(run.source, Log) else own_split_column(run.table, plan)
        )
        if run.table is not None and column and canonical(plan.samples.by or "") != canonical(column):
            held[name] = {one.casefold() for one in run.table.names(column)[run.sample >= 0].distinct()}
    return held


def training_rows(task: Task, splits: dict[str, set[str]]) -> Finding | None:
    """The warning for the runs whose `splits` include the training set, if there are any."""
    if not (trained := [name for name, own in splits.items() if own & {"train", "training"}]):
        return None
    return warning(
        "pairing.leakage.training-rows",
        f"The audited rows of {listing(trained)} include training rows: "
        f'"split" holds {listing(sorted(set[str]().union(*splits.values())))}',
        "Keep the test rows with --where split=test. If no model was trained on these rows, waive "
        "pairing.leakage in a review.",
        **about(task, *trained),
    )


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations:
        held = splits_of_rows(task, study.plan)
        if (finding := training_rows(task, held)) and len(set[str]().union(*held.values())) == 1:
            yield Doubt(finding, (task.name,), "the models may have been trained on the audited rows")
    for title, splits in study.diagnostics.in_other_splits.items():
        shared, others = sorted(splits), sorted({split for own in splits.values() for split in own})
        finding = warning(
            "pairing.leakage.individuals",
            f"{count(len(shared), 'value')} of {title} in the audited rows "
            f"{'lies' if len(shared) == 1 else 'lie'} in {listing(others)} too: {listing(shared, 4)}",
            f"Split by {title} and train again. If the model is meant for the same individuals, waive "
            "pairing.leakage in a review.",
            subject=canonical(title),
        )
        tasks = tuple(task.name for task in study.evaluations)
        reading = f"each {title} that is also in another split is left out"
        yield Doubt(finding, tasks, reading, partial(_unseen, title, shared))


def _unseen(title: str, individuals: list[str], task: Task) -> Task:
    return without(task, _samples_of(task, title, individuals))


def _samples_of(task: Task, title: str, individuals: list[str]) -> Flags:
    """Which samples belong to these individuals; all, if no table says whose each one is."""
    samples, table = task.samples, task.first.table
    if samples.metadata is not None and samples.metadata_rows is not None and samples.metadata.has(title):
        return samples.metadata.names(title)[samples.metadata_rows].isin(individuals)
    if table is not None and table.has(title) and len(table) == len(task.first):
        return np.asarray(table.names(title).isin(individuals)[task.first.first_rows])
    return np.ones(len(samples), bool)
