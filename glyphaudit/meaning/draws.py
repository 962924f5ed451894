"""Unpaired draws, such as timings or episodes, that come from several runs."""

from dataclasses import replace

import numpy as np

from glyphaudit.meaning import profile, titles
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts


def run_columns(table: Table) -> list[str]:
    """The columns that tell one variant's runs apart: its seeds, or else the files that the rows are from."""
    declared = [title for title, role in table.declared.roles.items() if role == "seed" and table.has(title)]
    named = titles.matching(table, titles.any_of(titles.SEED, titles.REPETITION))
    found = [t for t in (*declared, *named) if 1 < profile.n_values(table, t) <= len(table) / 2]
    return found[:1] or [title for title in table.path_parts if profile.n_values(table, title) > 1]


def mean_of_each_run(table: Table, columns: list[str]) -> Table:
    """A row for each run, with the mean of each column of numbers. One run's draws share its luck."""
    runs = profile.rows_by(table, "+".join(columns)) if columns else {"1": np.arange(len(table))}
    means: dict[str, Texts | np.ndarray] = {"run": Texts(runs)}
    for title in table.header:
        if title not in (*columns, "run") and (values := profile.numbers(table, title)) is not None:
            means[title] = np.array([values[rows].mean() for rows in runs.values()])
    roles = {title: role for title, role in table.declared.roles.items() if title in means} | {"run": "seed"}
    declared = replace(table.declared, roles=roles, unpaired=False, means={})
    return replace(Table.of(means, table.path, line_word="run"), declared=declared)
