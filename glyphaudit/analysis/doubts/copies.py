"""Items that appear more than once under different ids."""

from collections.abc import Iterator

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Flags, Task
from glyphaudit.model.words import count, listing
from glyphaudit.study.load import Study


@doubt_rule(
    "pairing.copies",
    "No verdict rests on counting a copy twice",
    remedy="Remove the duplicates.",
    idle="the files do not say what each sample holds",
)
def examined(study: Study) -> int:
    """An item that appears under several ids adds weight to a result, and no evidence. A claim is tested
    again with each item counted once, and is inconclusive if the verdict differs.
    """
    runs = [run for task in study.evaluations for run in task.runs.values()]
    return sum(len(run) for run in runs if run.contents is not None)


def find(study: Study) -> Iterator[Doubt]:
    """One doubt for all tasks. A task's filters hold the same items, which are counted once."""
    tasks = [task for task in study.evaluations if _copies(task).any()]
    if not tasks:
        return
    by_name = {task.first.task: task for task in tasks}
    copied = sum(int(_copies(task).sum()) for task in by_name.values())
    total = count(sum(len(task.samples) for task in by_name.values()), "sample")
    where = f" of {listing(by_name, 3)}" if tasks[0].first.task else ""
    finding = warning(
        "pairing.copies.items",
        f"{copied:,} of the {total}{where} {'is a duplicate' if copied == 1 else 'are duplicates'} "
        "of an earlier one under another id, and a duplicate is no new evidence",
        "Remove the duplicates. If they are meant, waive pairing.copies in a review.",
        samples=tasks[0].samples.names(_copies(tasks[0])) if len(by_name) == 1 else (),
    )
    parts = tuple(task.name for task in tasks)
    yield Doubt(finding, parts, "each item is counted once", lambda task: task.among(~_copies(task)))


def _copies(task: Task) -> Flags:
    """Which samples have an earlier one's content, going by the first run that holds each sample."""
    copies, known = np.zeros(len(task.samples), bool), np.zeros(len(task.samples), bool)
    for run in task.runs.values():
        if run.contents is None or not (new := (run.first_rows >= 0) & ~known).any():
            continue
        held = np.flatnonzero(run.first_rows >= 0)
        contents = run.contents[run.first_rows[held]]
        later = contents != ""
        later[np.unique(contents.factorize()[0], return_index=True)[1]] = False
        copies[held] |= later & new[held]
        known |= new
    return copies
