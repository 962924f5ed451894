"""Rows such as Mean and Total, which are checked and not counted."""

import numpy as np

from glyphaudit.meaning import titles
from glyphaudit.model import ReadError
from glyphaudit.readers.table import Table


def of_samples(table: Table, id_name: str) -> tuple[Table, Table | None]:
    """Set aside the rows at the head or foot of a table that are named Mean, Total and the like.

    On its own, "max" or "n" may well be a sample's id; it is a summary only beside a mean or a total.
    """
    ids, start, end = table.column(id_name), 0, len(table)
    if len(table) > 2 and all(map(titles.summary_kind, ids)):
        raise ReadError("has only summary rows, and no samples", table.path)
    # scikit-learn's classification report has its accuracy among the averages.
    while end > 1 and (titles.summary_kind(ids[end - 1]) or ids[end - 1] == "accuracy"):
        end -= 1
    while start < end - 1 and titles.summary_kind(ids[start]):
        start += 1
    around = np.r_[:start, end : len(table)]
    if not {"mean", "weighted mean", "sum"} & set(map(titles.summary_kind, ids[around])):
        return table, None
    return table.take(np.arange(start, end)), table.take(around)


def of_runs(table: Table, id_name: str) -> tuple[Table, Table | None]:
    """The runs, and the summary rows, which may stand anywhere among them."""
    is_summary = np.array([is_named_as_one(name) for name in table.column(id_name)])
    if is_summary.all():
        raise ReadError("has only summary rows, and no runs", table.path)
    return table.take(~is_summary), table.take(is_summary) if is_summary.any() else None


def is_named_as_one(name: str) -> bool:
    return any(map(titles.summary_kind, name.split("/")))
