"""Individuals, such as patients, that are in the test set and in another split too."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning, without
from glyphaudit.core import Flags, Task
from glyphaudit.model.words import count, fold, listing
from glyphaudit.study.load import Study


def find(study: Study) -> Iterator[Doubt]:
    for title, splits in study.diagnostics.in_other_splits.items():
        shared, others = sorted(splits), sorted({split for own in splits.values() for split in own})
        finding = warning(
            "pairing.leakage.individuals",
            f"{count(len(shared), 'value')} of {title} in the audited rows "
            f"{'lies' if len(shared) == 1 else 'lie'} in {listing(others)} too: {listing(shared, 4)}",
            f"Split by {title} and train again. If the model is for individuals that it has seen, waive "
            "pairing.leakage in a review.",
            subject=fold(title),
        )
        tasks = tuple(task.name for task in study.evaluations)
        yield Doubt(finding, tasks, "their samples are left out", partial(_unseen, title, shared))


def _unseen(title: str, individuals: list[str], task: Task) -> Task:
    return without(task, _samples_of(task, title, individuals))


def _samples_of(task: Task, title: str, individuals: list[str]) -> Flags:
    """Every sample, where nothing says whose each one is."""
    samples, table = task.samples, task.first.table
    if samples.metadata is not None and samples.metadata_rows is not None and samples.metadata.has(title):
        return samples.metadata.names(title)[samples.metadata_rows].isin(individuals)
    if table is not None and table.has(title) and len(table) == len(task.first):
        return np.asarray(table.names(title).isin(individuals)[task.first.first_rows])
    return np.ones(len(samples), bool)
