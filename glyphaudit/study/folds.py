"""A table whose rows are the results of cross-validation."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from glyphaudit.core import Task
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Seeds
from glyphaudit.model.words import count, fold
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.readers.texts import Texts
from glyphaudit.study.meaning import titles
from glyphaudit.study.meaning.titles import any_of, choose, matching, varying


def with_column(table: Table) -> Table:
    """With a column that names the folds, where only the table's layout shows them."""
    if matching(table, titles.FOLD) or not titles.are_folds(table):
        return table
    models = [table.column(title) for title in matching(table, titles.CONFIGURATION)]
    if titles.names_folds(table) or (table.header[0] == UNNAMED and not models):
        return replace(table, header=("fold", *table.header[1:]), index=None)
    # The tables of several models may have been stacked, so each model's rows are counted apart.
    counters: dict[tuple[str, ...], Iterator[int]] = defaultdict(itertools.count)
    numbers = (next(counters[tuple(own)]) for _, *own in zip(table.lines, *models, strict=True))
    return replace(
        table, header=(*table.header, "fold"), arrays=(*table.arrays, Texts(map(str, numbers)).arrow)
    )


def id_column(table: Table, spec: Seeds) -> str:
    """What tells one result from another: the fold, and the repetition where the split was repeated."""
    found = matching(table, titles.FOLD) or matching(table, re.compile("split"))
    given = spec.id or (table.index if not found else None)
    if given and (not found or "+" in given):
        return given
    folds = given if given and fold(given) in map(fold, found) else choose("fold", "id", table, found)
    repeats = varying(table, any_of(titles.SEED, titles.REPETITION))
    held = _named(table, folds)
    # A seed that differs from fold to fold repeats no split.
    if not repeats or _named(table, f"{repeats[0]}+{folds}") in (held, _named(table, repeats[0])):
        return folds
    if held != spec.folds:
        raise UsageError(f'--folds is {spec.folds}, but the column "{folds}" names {count(held, "fold")}.')
    return f"{repeats[0]}+{folds}"


def _named(table: Table, column: str) -> int:
    """The number of distinct values, leaving out rows such as Mean."""
    return sum(not any(map(titles.summary_kind, name.split("+"))) for name in table.column(column).distinct())


def require_whole_splits(task: Task, folds: int) -> None:
    if len(task.samples) % folds:
        raise UsageError(
            f"{task.first.path} holds {count(len(task.samples), 'result')} a configuration, which is no "
            f"whole number of splits into {folds} folds. Add the missing folds, or correct --folds."
        )
