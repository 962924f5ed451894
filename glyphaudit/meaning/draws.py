"""Rows that have no key within their run: unpaired draws such as timings, or the values of a curve."""

from dataclasses import replace

import numpy as np

from glyphaudit.meaning import profile, titles
from glyphaudit.meaning.ids import is_row_number
from glyphaudit.meaning.measured import NAMELESS
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts


def run_columns(table: Table) -> list[str]:
    """The columns that tell one variant's runs apart: its seeds, or else the files that the rows are from."""
    declared = [title for title, role in table.declared.roles.items() if role == "seed" and table.has(title)]
    named = titles.matching(table, titles.any_of(titles.SEED, titles.REPETITION))
    found = [t for t in (*declared, *named) if 1 < profile.n_values(table, t) <= len(table) / 2]
    return found[:1] or [title for title in table.path_parts if profile.n_values(table, title) > 1]


def mean_of_each_run(table: Table, columns: list[str]) -> Table:
    """A table with a row for each run and the mean of each column of numbers.

    The rows of one run are not independent of each other.
    """
    runs = profile.rows_by(table, "+".join(columns)) if columns else {"1": np.arange(len(table))}
    means: dict[str, Texts | np.ndarray] = {"run": Texts(runs)}
    for title in table.header:
        if title not in (*columns, "run") and (values := profile.numbers(table, title)) is not None:
            means[title] = np.array([values[rows].mean() for rows in runs.values()])
    roles = {title: role for title, role in table.declared.roles.items() if title in means}
    roles["run"] = "seed"
    declared = replace(table.declared, roles=roles, unpaired=False, means={})
    return replace(Table.of(means, table.path, line_word="run"), declared=declared)


def as_series(table: Table, metric: str | None) -> Table:
    """The table with a column "run" for each row's file, and "step" for its place in that file."""
    runs = table.names("+".join(table.path_parts)) if table.path_parts else Texts(["1"] * len(table))
    steps = np.zeros(len(table), np.int64)
    for run in runs.distinct():
        steps[runs == run] = np.arange(np.count_nonzero(runs == run))
    own = [title for title in table.header if title not in table.path_parts and not is_row_number(title)]
    columns = {metric if metric and title == NAMELESS else title: table.column(title) for title in own}
    return Table.of({"run": runs, "step": steps, **columns}, table.path)
