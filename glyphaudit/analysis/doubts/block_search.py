"""Search a run for blocks: consecutive rows with one output or score, as a crash or an outage leaves them.

Rows are taken in the order of the file, and in that of their ids.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow.compute as pc

from glyphaudit.analysis.doubts.blocks import Series, blocks_in
from glyphaudit.core import Flags, Floats, Index, Task
from glyphaudit.core.flaws import Flaw
from glyphaudit.readers import arrow
from glyphaudit.readers.texts import Texts

Describe = Callable[[int], str]
"""Gives the words for what a row holds: "gives a blank"."""

BLOCK = "block"
_RIGHT = "right"
"""The name of the right-or-wrong score that is searched where no metric has a score for each row."""
_NEXT_TO_NOTHING = 0.002
_THINNED = 4000
"""A longer run is searched whole only if this many evenly spread rows show a block."""


def block_flaws(task: Task, name: str, rival: str | None, explained: Flags) -> Iterator[Flaw]:
    """A flaw for each block, unless most of its rows are `explained` by other damage."""
    run = task.runs[name]
    if len(run) > _THINNED:
        spread = np.linspace(0, len(run) - 1, _THINNED).astype(np.intp)
        if next(_blocks(task, name, rival, spread), None) is None:
            return
    for rows, order, describe in _blocks(task, name, rival, np.arange(len(run))):
        if 2 * explained[rows].sum() > len(rows):
            continue
        flags = np.zeros(len(run), bool)
        flags[rows] = explained[rows] = True
        first, last = task.samples.names(run.sample[rows[[0, -1]]])
        sign = (
            f"{describe(rows[0])} in {len(rows):,} consecutive rows{order}, from {first} to {last}, "
            "and far less often elsewhere"
        )
        yield Flaw(BLOCK, sign, "the damaged samples are left out", rows=flags)


def _blocks(task: Task, name: str, rival: str | None, rows: Index) -> Iterator[tuple[Index, str, Describe]]:
    """For each block among these rows: its rows, the order that makes them a block, and what they hold."""
    sample = task.runs[name].sample
    rows = rows[(sample[rows] >= 0) & task.present(name)[sample[rows].clip(0)]]
    if not rows.size:
        return
    by_ids = _orders_of_ids(task.samples.ids[sample[rows]])
    for series, describe in _series(task, name, rival, rows):
        orders = by_ids if _is_sorted(series, bool(by_ids)) else {"": np.arange(len(rows))} | by_ids
        for words, order in orders.items():
            ordered = series.take(order)
            if ordered.quality is not None:
                ordered = ordered.take(np.isfinite(ordered.keys))
            yield from ((block, words, describe) for block in blocks_in(ordered))


def _orders_of_ids(ids: Texts) -> dict[str, Index]:
    """The rows sorted by id, with 9 before 10 and then alphabetically. The file's own order is left out."""
    as_text = ids.argsort()
    as_numbers = as_text[np.argsort(arrow.to_numpy(pc.utf8_length(ids.arrow))[as_text], kind="stable")]
    if any((np.diff(order) > 0).all() for order in (as_text, as_numbers)):
        return {}
    orders = {" in the order of the ids": as_numbers}
    return (
        orders
        if (as_text == as_numbers).all()
        else orders | {" in the alphabetical order of the ids": as_text}
    )


def _is_sorted(series: Series, are_ids_moved: bool) -> bool:
    """Whether the file is sorted by this score, which explains its blocks.

    A single jump in the score, with the ids in order, is no sorting: it is a run that was cut short.
    """
    steps = np.diff(series.keys)
    is_monotonic = series.quality is not None and ((steps >= 0).all() or (steps <= 0).all())
    return bool(is_monotonic and (np.count_nonzero(steps) > 1 or are_ids_moved))


def _series(task: Task, name: str, rival: str | None, rows: Index) -> Iterator[tuple[Series, Describe]]:
    """The series to search in these rows: first their outputs, then their scores."""
    own, samples = task.predictions[name], task.runs[name].sample[rows]
    units = samples if task.samples.groups is None else task.samples.groups[samples]
    classes = None if task.samples.label is None else task.samples.label[samples].factorize()[0]
    scores, theirs = _row_scores(task, name), _row_scores(task, rival) if rival else {}

    def of_rival(metric: str) -> Floats | None:
        if rival is None or metric not in theirs:
            return None
        (values, sign), first_rows = theirs[metric], task.runs[rival].first_rows[samples]
        return np.where(first_rows >= 0, sign * values[first_rows], np.nan)

    keys, wrong = own.output_keys(), own.wrong_rows()
    if keys is not None and wrong is not None:
        series = Series(rows, keys[rows], wrong[rows], units, of_rival(next(iter(scores), "")), classes)
        yield series, lambda row: f"gives {own.describe_output(row)}"
    for metric, (values, sign) in scores.items():
        held = values[rows]
        if np.isfinite(held).any():
            # A smoothing term turns a Dice of 0 into one that is tiny, and differs from row to row.
            held[np.abs(held) < _NEXT_TO_NOTHING * np.nanquantile(np.abs(held), 0.9)] = 0
            # Easy samples come in runs of the best score. Only 0 is also what stands in for no result.
            counts = (held == 0) | (sign * held < np.nanmax(sign * held))
            series = Series(rows, held, counts, units, of_rival(metric), classes, sign * held)
            yield series, partial(_has_score, metric, values)


def _has_score(metric: str, values: Floats, row: int) -> str:
    return "is wrong" if metric == _RIGHT else f"has {metric} = {values[row]:.4g}"


def _row_scores(task: Task, name: str) -> dict[str, tuple[Floats, int]]:
    """By metric: each row's score, and a sign that is -1 where lower is better and otherwise 1.

    Of the metrics that are computed from predictions only the first is given, since they fail together.
    """
    own = task.predictions[name]
    found: dict[str, tuple[Floats, int]] = {}
    for metric, scores in task.scores[name].items():
        if (values := scores.statistics.per_row) is not None and (own.precomputed or not found):
            found[metric] = values, -1 if scores.metric.higher_is_better is False else 1
    if not found and (stand_in := own.stand_in()):
        found[stand_in[0]] = stand_in[1], 1
    if not found and (wrong := own.wrong_rows()) is not None:
        found[_RIGHT] = (~wrong).astype(np.float64), 1
    return found
