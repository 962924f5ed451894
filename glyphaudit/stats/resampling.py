"""Seeded resampling of samples or groups within strata, in bounded memory."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from glyphaudit.stats.formulas import norm
from glyphaudit.stats.inputs import Codes, Floats
from glyphaudit.storage import progress

SEED = 20261020
# Numbers held per batch: 8 MB an array.
BATCH = 2**20
# Up to this many groups, draws are always made one by one, so a published interval reproduces exactly.
_EXACT_GROUPS = 2000
# A multinomial cell costs about as much as this many single draws.
_CELL_COST = 10


def batches(resamples: int, width: int) -> Iterator[int]:
    """Split `resamples` rows of `width` numbers into batch sizes."""
    step = max(1, BATCH // width)
    for start in progress.counted(range(0, resamples, step), "resampling"):
        yield min(step, resamples - start)


def draw_groups(strata: Codes, resamples: int, seed: int, width: int) -> Iterator[Codes]:
    """Batches of resamples, each a row of the numbers of the drawn groups.

    The batches suit a caller that holds `width` numbers for each resample. The random stream is that of
    calling `Generator.choice` on each stratum in turn, for each resample in turn, whatever the batch size.
    """
    rng = np.random.default_rng(seed)
    n, sizes = len(strata), np.bincount(strata)
    members = np.argsort(strata, kind="stable")
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    # NumPy draws the same numbers several times faster from one bound than from an array of them.
    bounds = int(sizes[0]) if sizes.min() == sizes.max() else np.repeat(sizes, sizes)
    for batch in batches(resamples, width):
        picks = rng.integers(0, bounds, size=(batch, n), dtype=np.intp)
        yield picks if len(sizes) == 1 else members[picks + starts]


class Cells(Struct, frozen=True):
    """Samples or groups with the same value, weight and stratum, merged so that they are resampled by count.

    The cells are sorted by value, and each array has shape (cells,).
    """

    values: Floats
    weights: Floats
    strata: Codes
    counts: Codes


def cells_of(values: Floats, weights: Floats, strata: Codes) -> Cells | None:
    """The data merged into cells, if they are large and have few values; otherwise None."""
    n = len(values)
    if n <= _EXACT_GROUPS:
        return None
    distinct = np.unique(values)
    if len(distinct) * _CELL_COST > n:
        return None
    kinds, n_strata = np.unique(weights), int(strata.max()) + 1
    pairs = np.searchsorted(distinct, values) * len(kinds) + np.searchsorted(kinds, weights)
    cells, counts = np.unique(pairs * n_strata + strata, return_counts=True)
    if len(cells) * _CELL_COST > n:
        return None
    value, kind, stratum = np.unravel_index(cells, (len(distinct), len(kinds), n_strata))
    return Cells(distinct[value], kinds[kind], stratum, counts)


def resample_cells(cells: Cells, statistic: str, resamples: int, seed: int) -> Floats:
    """The statistic of each resample, drawing a count for each cell and not each sample on its own."""
    rng = np.random.default_rng(seed)
    n = int(cells.counts.sum())
    pools = np.split(np.argsort(cells.strata, kind="stable"), np.cumsum(np.bincount(cells.strata))[:-1])
    results = []
    for batch in batches(resamples, len(cells.counts)):
        drawn = np.empty((batch, len(cells.counts)))
        for pool in pools:
            size = int(cells.counts[pool].sum())
            drawn[:, pool] = rng.multinomial(size, cells.counts[pool] / size, size=batch)
        if statistic == "median":
            reached = drawn.cumsum(axis=1)
            lower, upper = (cells.values[(reached <= rank).sum(axis=1)] for rank in ((n - 1) // 2, n // 2))
            results.append((lower + upper) / 2)
        else:
            drawn *= cells.weights
            results.append((drawn * cells.values).sum(axis=1) / drawn.sum(axis=1))
    return np.concatenate(results)


def resample_groups(
    values: Floats, weights: Floats, strata: Codes, statistic: str, resamples: int, seed: int
) -> Floats:
    """The statistic of each resample. `values`, `weights` and `strata` have an entry for each group."""
    even, totals = weights.min() == weights.max(), values * weights
    results = []
    for picks in draw_groups(strata, resamples, seed, len(values)):
        if statistic == "median":
            results.append(np.median(values[picks], axis=1, overwrite_input=True))
        elif even:
            results.append(values[picks].mean(axis=1))
        else:
            results.append(totals[picks].sum(axis=1) / weights[picks].sum(axis=1))
    return np.concatenate(results)


def replicate(
    values: Floats, weights: Floats, strata: Codes, statistic: str, resamples: int, seed: int, limit: float
) -> Floats | None:
    """The statistic of each resample, by cells where that is faster. None if it needs over `limit` draws."""
    cells = cells_of(values, weights, strata)
    if cells is not None:
        affordable = len(cells.counts) * _CELL_COST * resamples <= limit
        return resample_cells(cells, statistic, resamples, seed) if affordable else None
    if len(values) * resamples > limit:
        return None
    return resample_groups(values, weights, strata, statistic, resamples, seed)


def standard_error(replicates: Floats) -> float:
    return norm(replicates - replicates.mean()) / math.sqrt(len(replicates) - 1)


def percentiles(replicates: Floats, level: float) -> tuple[float, float]:
    low, high = np.quantile(replicates, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
