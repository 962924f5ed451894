"""pandas' unnamed index, which may hold the samples' ids or only count the rows."""

from dataclasses import replace

import numpy as np

from glyphaudit.core import Run
from glyphaudit.model import Question
from glyphaudit.model.plan import Plan
from glyphaudit.readers import arrow
from glyphaudit.readers.table import UNNAMED
from glyphaudit.readers.texts import Texts


def beside_truth(runs: list[Run], truth: Run | None, plan: Plan) -> list[Run]:
    """The runs, without ids that only count rows whose truth has other ids."""
    if truth is None or plan.samples.id:
        return runs
    true = _unnamed_index(truth)
    return [_settled(run, truth, true) if len(run) == len(truth) else run for run in runs]


def _settled(run: Run, truth: Run, true: Texts | None) -> Run:
    if (own := _unnamed_index(run)) is None:
        return run
    counted = Texts(arrow.from_numpy(np.arange(len(run))))
    counts_rows = (own == counted).all()
    if true is not None and (own != true).any() and own.isin(true).all():
        if counts_rows or (true == counted).all():
            raise Question(
                f"{run.path} and {truth.path} number their rows in different orders, and one of them just "
                f"counts from 0. If the numbers are ids, give --id '{UNNAMED}'. If the rows are in the same "
                "order, leave the index out, as to_numpy() and to_csv(index=False) do.",
                [{"id": UNNAMED}],
            )
    elif counts_rows and truth.ids is not None and not own.isin(truth.ids).all():
        return replace(run, ids=None)
    return run


def _unnamed_index(run: Run) -> Texts | None:
    """The table's untitled first column; None if there is none, or another column holds the ids."""
    if run.table is None or run.table.header[0] != UNNAMED or len(run.table) != len(run):
        return None
    index = run.table.names(UNNAMED)
    return index if run.ids is None or (run.ids == index).all() else None
