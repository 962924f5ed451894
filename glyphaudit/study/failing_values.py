"""Values of an unknown column that mark failed measurements, going by the scores beside them."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow.compute as pc

from glyphaudit.core import Flags, Run, Task
from glyphaudit.meaning.failures import is_graders_verdict
from glyphaudit.metrics import registry
from glyphaudit.readers.logs import Failure
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_FEWEST, _MOST_VALUES, _LOOKED_AT = 5, 8, 4000
_ALWAYS = 0.95
_MOSTLY = 3
"""The value is at least this many times as common in one variant as in the other."""
_BY_LUCK = 1e-3


def failing_values(task: Task, name: str) -> Iterator[Failure]:
    """The values that occur mostly in this run, and always go with its worst score."""
    run, columns = task.runs[name], _tested_columns(task.runs[name])
    rivals = [other for other in task.scores if task.runs[other].variant != run.variant] if columns else []
    if not columns or not rivals or not _has_rows(run) or (worst := _worst_rows(task, name)) is None:
        return
    assert run.table is not None
    if worst.sum() < _FEWEST or worst.all():
        return
    some = run.table.take(np.flatnonzero(worst)[:: int(worst.sum()) // _LOOKED_AT + 1])
    others = run.table.take(np.flatnonzero(~worst)[:: int((~worst).sum()) // _LOOKED_AT + 1])
    for title in columns:
        is_free_text = not some.is_numeric(title) and len(some.column(title).distinct()) > _MOST_VALUES
        read = partial(_cells, title, is_free_text)
        codes, values = read(some).factorize()
        times = np.bincount(codes)
        for code in np.argsort(-times)[:_MOST_VALUES]:
            value = values[code]
            # The samples rule out nearly every value, so that few columns are read whole.
            if times[code] < _FEWEST or np.mean(read(others) == value) > times[code] / len(some) / 2:
                continue
            if is_graders_verdict(value):
                continue
            rows = (read(run.table) == value) & (run.sample >= 0)
            is_rare_there = (_is_rare_in(task, other, title, read, value, rows, worst) for other in rivals)
            if _always_fails(rows, worst) and any(is_rare_there):
                told = f'"{value[:40]}"' if value else "a blank"
                yield Failure(f'have {told} in the column "{title}", and the worst score', rows)


def _cells(title: str, without_numbers: bool, table: Table) -> Texts:
    """A column's cells, with words that hold digits masked if `without_numbers`.

    That makes error messages equal whatever their time or request id.
    """
    cells = table.column(title)
    return Texts(pc.replace_substring_regex(cells.arrow, r"\S*\d\S*", "…")) if without_numbers else cells


def _tested_columns(run: Run) -> list[str]:
    """The columns in which a value may mark a failure.

    Costs count, as with 0 tokens. Another measure of quality only restates the score.
    """
    costs = [t for t in run.columns_of("measure") if (metric := registry.of_column(t)) and metric.is_cost]
    return [*run.columns_of("unknown", "status", "output"), *costs]


def _has_rows(run: Run) -> bool:
    return run.table is not None and run.source is None and len(run.table) == len(run)


def _worst_rows(task: Task, name: str) -> Flags | None:
    """The rows with the run's worst score. Where no row has a score of its own, the wrong ones."""
    if (scores := task.main_scores(name)) is None:
        return task.predictions[name].wrong_rows()
    extreme = np.fmax if scores.metric.higher_is_better is False else np.fmin
    values = np.asarray(scores.statistics.per_row)
    return np.asarray((values == extreme.reduce(values)) & (task.runs[name].sample >= 0))


def _always_fails(rows: Flags, worst: Flags) -> bool:
    """Whether these rows have the worst score more often than chance would explain."""
    n, failing, usual = int(rows.sum()), int((rows & worst).sum()), float(worst.mean())
    luck = (
        math.lgamma(n + 1)
        - math.lgamma(failing + 1)
        - math.lgamma(n - failing + 1)
        + failing * math.log(usual)
    )
    return failing >= _ALWAYS * n and (
        luck < math.log(_BY_LUCK) or (failing == n and usual > 0.9 and n >= 30)
    )


def _is_rare_in(
    task: Task, rival: str, title: str, read: Callable[[Table], Texts], value: str, rows: Flags, worst: Flags
) -> bool:
    """Whether the value in these `rows` is rare in the rival, even among the rival's worst rows.

    A value such as "wrong" is not: it only restates the score, in every variant.
    """
    other, their_worst = task.runs[rival], _worst_rows(task, rival)
    if not _has_rows(other) or other.table is None or not other.table.has(title):
        return bool((worst & ~rows).any())
    theirs = (read(other.table) == value) & (other.sample >= 0)
    if rows.sum() < _MOSTLY * theirs.sum():
        return False
    if their_worst is None or not their_worst.any():
        return True
    return bool(rows[worst].mean() >= _MOSTLY * theirs[their_worst].mean())
