"""A table whose rows are the results of cross-validation."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from glyphaudit.core import Task
from glyphaudit.meaning import resampling, titles
from glyphaudit.meaning.titles import any_of, choose, matching, varying
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Seeds
from glyphaudit.model.words import count, fold
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.readers.texts import Texts


def numbered(table: Table, spec: Seeds) -> Table:
    """With a column that numbers the folds, where the rows are folds and no other column could name them."""
    is_known = resampling.is_of_cross_validate(table)
    if resampling.fold_columns(table) or not (is_known or (spec.folds and table.header[0] == UNNAMED)):
        return table
    named_by = [spec.variant] if spec.variant else matching(table, titles.CONFIGURATION)
    models = [title for title in named_by if titles.n_values(table, title) > 1]
    others = [title for title in table.header if fold(title) not in map(fold, (UNNAMED, *models))]
    if spec.folds and (spec.id or any(_could_name_rows(table, title) for title in others)):
        return table
    if table.header[0] == UNNAMED and not models:
        return replace(table, header=("fold", *table.header[1:]), index=None)
    if table.header[0] == UNNAMED and table.is_numeric(UNNAMED):
        table = table.take(table.numbers(UNNAMED).argsort(kind="stable"))
    # The tables of several models may have been stacked, so each model's rows are counted apart.
    counters: dict[tuple[str, ...], Iterator[int]] = defaultdict(itertools.count)
    rows = zip(table.lines, *map(table.column, models), strict=True)
    numbers = Texts(str(next(counters[tuple(own)])) for _, *own in rows)
    return replace(table.with_column("fold", numbers), index=None)


def _could_name_rows(table: Table, title: str) -> bool:
    values = table.names(title).distinct()
    return len(values) > 1 and (not table.is_numeric(title) or all(map(str.isdecimal, values)))


def id_column(table: Table, spec: Seeds) -> str:
    """What tells one result from another: the fold, and the repetition where the split was repeated."""
    found = resampling.fold_columns(table) or matching(table, re.compile("split"))
    given = spec.id or (table.index if not found else None)
    if given and (not found or "+" in given):
        return given
    folds = given if given and fold(given) in map(fold, found) else choose("fold", "id", table, found)
    if stated := _stated_count(table, folds):
        _require_count(folds, stated, spec)
    repeats = varying(table, any_of(titles.SEED, titles.REPETITION)) or resampling.repeat_columns(table)
    held = _named(table, folds)
    # A seed that differs from fold to fold repeats no split.
    if not repeats or _named(table, f"{repeats[0]}+{folds}") in (held, _named(table, repeats[0])):
        return folds
    _require_count(folds, held, spec)
    return f"{repeats[0]}+{folds}"


def _require_count(column: str, held: int, spec: Seeds) -> None:
    if held != spec.folds:
        raise UsageError(f'--folds is {spec.folds}, but the column "{column}" names {count(held, "fold")}.')


def ask_if_folds(table: Table) -> None:
    """For a table that was given without --folds."""
    splits = [title for title in matching(table, re.compile("split|cv")) if table.is_numeric(title)]
    counting = [
        title for title in resampling.fold_columns(table) if titles.n_values(table, title) > 1
    ] + splits
    if not counting:
        return
    held, stated = _named(table, counting[0]), _stated_count(table, counting[0])
    offered = [stated] if stated else [k for k in (held, 10, 5) if 1 < k <= 20 and held % k == 0]
    raise Question(
        f'By the column "{counting[0]}", the rows of {table.path} are cross-validation folds, which '
        "share their training data. Give --folds K, the number of folds in one split.",
        [{"folds": str(k)} for k in dict.fromkeys(offered or [held])],
    )


def _stated_count(table: Table, column: str) -> int | None:
    """The number of folds in one split, where names such as caret's Fold1.Rep2 give it."""
    parts = [name.partition(".Rep") for name in table.names(column).distinct()]
    return len({name for name, mark, _ in parts if mark}) or None


def _named(table: Table, column: str) -> int:
    """The number of distinct values, leaving out rows such as Mean."""
    return sum(not any(map(titles.summary_kind, name.split("+"))) for name in table.column(column).distinct())


def require_whole_splits(task: Task, folds: int) -> None:
    if len(task.samples) % folds:
        raise UsageError(
            f"{task.first.path} holds {count(len(task.samples), 'result')} a configuration, which is no "
            f"whole number of splits into {folds} folds. Add the missing folds, or correct --folds."
        )
