"""Rows in time order, whose neighbours resemble each other."""

import math

import numpy as np
from msgspec.structs import replace

from glyphaudit.model import Estimate
from glyphaudit.model.methods import TIME_BLOCKS
from glyphaudit.stats.inputs import Codes, Floats

FEWEST_BLOCKS, _MOST_BLOCKS = 4, 16
_FEWEST_ROWS, _FEWEST_CHANGES, _FAR = 50, 5, 10
_STRETCHES, _STRETCH = 20, 1000
"""A long file is judged by this many stretches, of this many rows each."""


def lag_one(values: Floats) -> float:
    """The correlation of each value with the next; 0 where they do not vary."""
    centred = values - values.mean()
    total = float(centred @ centred)
    return float(centred[1:] @ centred[:-1]) / total if total else 0.0


def looks_serial(values: Floats) -> bool:
    """Whether neighbours are more alike than rows ten apart, beyond chance, a trend or one step."""
    if len(values) > _STRETCHES * _STRETCH:
        starts = np.linspace(0, len(values) - _STRETCH, _STRETCHES).astype(np.intp)
        values = values[(starts[:, None] + np.arange(_STRETCH)).ravel()]
    if len(values) < _FEWEST_ROWS or np.count_nonzero(np.diff(values)) < _FEWEST_CHANGES:
        return False
    # In ranks, a long tail cannot hide the dependence.
    ordered = np.sort(values)
    ranks = _without_step(1.0 * ordered.searchsorted(values) + ordered.searchsorted(values, "right"))
    near, far = (float(np.square(ranks[lag:] - ranks[:-lag]).mean()) for lag in (1, _FAR))
    return far > 0 and 1 - near / far > max(0.15, 3.5 / math.sqrt(len(values)))


def _without_step(values: Floats) -> Floats:
    """The values with their one largest shift in level removed, as where one subset follows another."""
    n = len(values)
    before = np.arange(1, n)
    cut = 1 + int(np.argmax(np.cumsum(values - values.mean())[:-1] ** 2 / (before * (n - before))))
    return np.concatenate([part - part.mean() for part in np.split(values, [cut])])


def number_of_blocks(values: Floats) -> int:
    """How many blocks, from 4 to 16, to cut a time series into: fewer if it is more autocorrelated."""
    r = lag_one(values)
    return min(len(values), int(np.clip(len(values) * (1 - r) / (1 + r) / 8, FEWEST_BLOCKS, _MOST_BLOCKS)))


def time_blocks(values: Floats) -> Codes:
    """Each value's block, for values in time order."""
    return np.arange(len(values)) * number_of_blocks(values) // len(values)


def periods(times: Codes, groups: Codes | None) -> Codes:
    """Each row's time, numbered in order with no gaps. Groups that are spans of time count as one time."""
    times = (np.cumsum(np.bincount(times) > 0) - 1)[times]
    if groups is None:
        return times
    group_at = np.zeros(times.max() + 1, np.intp)
    group_at[times] = groups
    spans = np.cumsum(np.r_[0, np.diff(group_at) != 0])
    are_spans = np.array_equal(group_at[times], groups) and spans[-1] + 1 == len(np.unique(group_at))
    return spans[times] if are_spans else times


def widened_by_blocks(rows: Estimate, blocks: Estimate) -> Estimate:
    """The estimate over `rows`, with its interval widened to that over `blocks` of time if that is wider."""
    value, centre = rows.estimate, blocks.estimate
    if value is None or rows.low is None or rows.high is None:
        return rows
    cautioned = replace(rows, cautions=(*rows.cautions, "The interval does not cover other periods."))
    if centre is None or blocks.low is None or blocks.high is None:
        return cautioned
    low, high = value - (centre - blocks.low), value + (blocks.high - centre)
    if rows.low <= low and high <= rows.high:
        return cautioned
    return replace(
        cautioned,
        low=min(low, rows.low),
        high=max(high, rows.high),
        method=TIME_BLOCKS if blocks.df else blocks.method,
        why=f"Samples that are close in time are not independent, so they are taken in {blocks.n} blocks.",
        se=blocks.se,
        df=blocks.df,
        p=None if rows.p is None or blocks.p is None else max(rows.p, blocks.p),
        variation=blocks.variation,
    )
