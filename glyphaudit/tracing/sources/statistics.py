"""The usual statistics of groups of values."""

from collections.abc import Sequence

import numpy as np

from glyphaudit.tracing.sources.values import Floats, Index

MEAN, SD, POPULATION_SD, SE = "mean", "sd", "population sd", "se"
MEDIAN, MIN, MAX, SUM, COUNT, LAST = "median", "min", "max", "sum", "count", "last"
OF_REPEATS = (MEAN, SD, POPULATION_SD, SE, MEDIAN, MIN, MAX)
ALL = (*OF_REPEATS, SUM)
_FEW_ROWS = 500


def weighted_means(groups: Index, values: Floats, weights: Floats, size: int) -> Floats:
    """One for each group. NaN values are left out."""
    held = np.isfinite(values)
    sums, totals = (np.bincount(groups[held], one[held], size) for one in (values * weights, weights))
    with np.errstate(all="ignore"):
        return np.asarray(sums / totals)


def summarise(groups: Index, values: Floats, size: int, statistics: Sequence[str]) -> Floats:
    """A row for each group and a column for each statistic. NaN values are left out."""
    held = np.isfinite(values)
    groups, values = groups[held], values[held]
    counts = np.bincount(groups, minlength=size)
    with np.errstate(all="ignore"):
        sums = np.where(counts > 0, np.bincount(groups, values, size), np.nan)
        means = sums / counts
        squares = np.where(counts > 1, np.bincount(groups, (values - means[groups]) ** 2, size), np.nan)
        found = {MEAN: means, SUM: sums, SD: np.sqrt(squares / (counts - 1))}
        found |= {POPULATION_SD: np.sqrt(squares / counts), SE: found[SD] / np.sqrt(counts)}
        if MEDIAN in statistics:
            ordered = np.append(
                np.sort(values) if size == 1 else values[np.lexsort((values, groups))], np.nan
            )
            first = np.where(counts > 1, counts.cumsum() - counts, -1)
            span = np.where(counts > 1, counts - 1, 0)
            found[MEDIAN] = (ordered[first + span // 2] + ordered[first + (span + 1) // 2]) / 2
            found |= {MIN: ordered[first], MAX: ordered[first + span]}
    return np.stack([found[name] for name in statistics], axis=1)


def summarise_columns(groups: Index, columns: Floats, size: int, statistics: Sequence[str]) -> Floats:
    """As `summarise`, for each column of a matrix: its statistics stand side by side, column after column."""
    rows, width = columns.shape
    if rows > _FEW_ROWS or not width:
        parts = [summarise(groups, column, size, statistics) for column in columns.T]
        return np.hstack([np.empty((size, 0)), *parts])
    # For a short table, one call is much quicker than one for each column.
    cells = groups[:, None] * width + np.arange(width)
    return summarise(cells.ravel(), columns.ravel(), size * width, statistics).reshape(size, -1)
