"""Rows in time order, whose neighbours resemble each other."""

import math

import numpy as np

from glyphaudit.stats.units import Codes, Floats

FEWEST_BLOCKS, _MOST_BLOCKS = 4, 16
_FEWEST_ROWS, _FAR = 50, 10


def lag_one(values: Floats) -> float:
    """The correlation of each value with the next; 0 where they do not vary."""
    centred = values - values.mean()
    total = float(centred @ centred)
    return float(centred[1:] @ centred[:-1]) / total if total else 0.0


def looks_serial(values: Floats) -> bool:
    """Whether neighbours are more alike than rows ten apart, beyond chance. A mere step or trend is not."""
    if len(values) < _FEWEST_ROWS:
        return False
    near, far = (float(np.square(values[lag:] - values[:-lag]).mean()) for lag in (1, _FAR))
    return far > 0 and 1 - near / far > max(0.15, 3.5 / math.sqrt(len(values)))


def time_blocks(values: Floats, times: Codes | None = None) -> Codes:
    """Each value's block, of 4 to 16 contiguous ones: the stronger the autocorrelation, the fewer.

    `times` numbers the values' times in order, from 0 and with no gaps; one time's values stay together.
    Without it, the values are in time order.
    """
    if times is None:
        times = np.arange(len(values))
    sizes = np.bincount(times)
    r = lag_one(np.bincount(times, values) / sizes)
    blocks = int(np.clip(len(sizes) * (1 - r) / (1 + r) / 8, FEWEST_BLOCKS, _MOST_BLOCKS))
    return times * min(blocks, len(sizes)) // len(sizes)
