"""Which rows of a table are copies of one item, going by its text or by its results."""

import math
from dataclasses import replace

import numpy as np

from glyphaudit.core import Floats, Index, Task
from glyphaudit.meaning import side_columns
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_SHORTEST_TEXT, _SHORTEST_HALF, _FEWEST_CHANGES = 12, 20, 4
_FEWEST_COPIES, _SPARSE = 3, 5


def marked(task: Task) -> Task:
    """The task with each row's content numbered, so that duplicates can be found.

    It is unchanged where groups are declared, which keep copies together, and for logs, whose reader does
    this.
    """
    if not task.scores or task.samples.groups is not None:
        return task
    run = task.runs[next(iter(task.scores))]
    if run.source is not None or run.copies.max(initial=0) > 1:
        return task
    texts = _item_texts(run.table) if run.table is not None and len(run.table) == len(run) else []
    items = _by_text(run.table, texts, run.ids) if texts and run.table is not None else None
    for search in (_by_inputs, _by_halves, _by_results) if not texts else ():
        if items is None and (by_sample := search(task)) is not None:
            items = run.by_row(by_sample, -1)
    if items is None:
        return task
    contents = Texts([*map(str, range(items.max() + 1)), ""])[np.where(items < 0, items.max() + 1, items)]
    return replace(task, runs=task.runs | {run.name: replace(run, contents=contents)})


def _item_texts(table: Table) -> list[str]:
    """The columns that hold the item itself. Short values name a source or a kind of item."""
    found = side_columns.item_texts(table)
    return [t for t in found if np.mean(list(map(len, table.column(t)[:200]))) >= _SHORTEST_TEXT]


def _by_text(table: Table, texts: list[str], ids: Texts | None) -> Index | None:
    """A number for each row that its copies share. Whatever else describes an item must be equal too."""
    others = side_columns.item_details(table)
    items = np.zeros(len(table), np.intp)
    for title in (*texts, *(one for one in others if ids is None or (table.names(one) != ids).any())):
        codes, distinct = table.names(title).factorize()
        items = np.unique(items * len(distinct) + codes, return_inverse=True)[1]
        if items.max() + 1 == len(table):
            return None
    # One text for nearly all rows is a template, or the name of a data set.
    if items.max() < max(len(table) // 10, 5):
        return None
    return np.where(table.names(texts[0]) == "", -1, items)


def _by_results(task: Task) -> Index | None:
    """A number for each sample that its copies share, or -1.

    Copies have the same result to the last digit in each of two variants, although results seldom tie in one
    variant alone.
    """
    sides = [one for name in list(task.scores)[:2] if (one := _results(task, name)) is not None]
    if len(sides) < 2:
        return None
    usable = np.flatnonzero(np.isfinite(sides[0] + sides[1]) & (sides[0] != sides[1]))
    first, second = sides[0][usable], sides[1][usable]
    both = first * np.pi + second
    distinct = len(np.unique(both))
    if len(usable) - distinct < _FEWEST_COPIES:
        return None
    lone_ties = distinct - min(len(np.unique(first)), len(np.unique(second)))
    if len(usable) - distinct < 4 * lone_ties or distinct < max(10, 10 * lone_ties):
        return None
    if _is_coarse(first, distinct) and _is_coarse(second, distinct):
        return None
    _, earliest, numbers = np.unique(both, return_index=True, return_inverse=True)
    # Different items with equal features get equal predictions too, but not always equal labels.
    labels = task.samples.label
    if labels is not None and (labels[usable] != labels[usable[earliest[numbers]]]).any():
        return None
    items = np.full(len(task.samples), -1)
    items[usable] = numbers
    return items


def _by_inputs(task: Task) -> Index | None:
    """A number for each sample that those with the same model input share. A constant input says nothing."""
    stack = next((run.inputs for run in task.runs.values() if run.inputs), None)
    if stack is None or (places := task.samples.rows_in(len(stack))) is None:
        return None
    checksums = stack.checksums[places]
    distinct, numbers = np.unique(checksums, return_inverse=True)
    return np.where(checksums == 0, -1, numbers) if len(distinct) < len(checksums) else None


def _by_halves(task: Task) -> Index | None:
    """A number for each sample, where every file was appended to: its second half repeats its first."""
    half, varies = len(task.samples) // 2, False
    if len(task.samples) != 2 * half or half < _SHORTEST_HALF:
        return None
    for name in task.scores:
        own, rows = task.predictions[name], task.runs[name].first_rows
        if (rows < 0).any():
            return None
        # A few rows rule out nearly every file.
        for chosen in np.r_[rows[:_SHORTEST_HALF], rows[half : half + _SHORTEST_HALF]], rows:
            results = [one for one in own.fingerprint(chosen) if len(one) == len(chosen)]
            if not all(np.array_equal(one[: len(one) // 2], one[len(one) // 2 :]) for one in results):
                return None
        varies = varies or any(_is_irregular(one[:half]) for one in results if one.ndim == 1)
    return np.arange(2 * half) % half if varies else None


def _is_irregular(results: Floats) -> bool:
    """Whether the values change often and in no short cycle, so that they would not repeat by luck."""
    changes = (
        np.count_nonzero(results[lag:] != results[:-lag]) for lag in range(1, min(len(results) // 2, 200))
    )
    return bool(min(changes, default=0) >= _FEWEST_CHANGES)


def _is_coarse(results: Floats, distinct: int) -> bool:
    """Whether the values have so few digits that rounding alone could explain many of their ties."""
    ties = min(len(results) - distinct, distinct)
    decimals = math.floor(math.log10(_SPARSE * distinct**2 / (ties * np.ptp(results) or 1)))
    return bool(np.allclose(results.round(decimals), results, rtol=1e-12, atol=0))


def _results(task: Task, variant: str) -> Floats | None:
    """One number for each sample, of the kinds of result that seldom tie."""
    values, rows = task.predictions[variant].continuous_outputs(), task.runs[variant].first_rows
    return None if values is None else np.where(rows >= 0, values[rows], np.nan)
