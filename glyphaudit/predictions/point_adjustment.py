"""Point adjustment: a series' alarms, widened to the whole true segment wherever one of them lies in it."""

import numpy as np

from glyphaudit.core import Flags, Index

_SHORTEST, _FEWEST_SEGMENTS, _FEWEST_ALARMS = 5, 4, 5


def filled_segments(true: Index, predicted: Index) -> int:
    """The number of segments of the rarer of two classes, if the predictions were adjusted to them; or 0.

    A model that decides once for a whole clip fills segments too, but its false alarms are as long.
    """
    rare = int(2 * true.sum() < len(true))
    inside, alarms = true == rare, predicted == rare
    starts, ends = _segments(inside)
    long = ends - starts >= _SHORTEST
    if long.sum() < _FEWEST_SEGMENTS or 2 * long.sum() < len(long):
        return 0
    counted = np.r_[0, np.cumsum(alarms)]
    found = counted[ends] - counted[starts]
    filled = found == ends - starts
    if ((found > 0) & ~filled).any() or (filled & long).sum() < _FEWEST_SEGMENTS:
        return 0
    false_starts, false_ends = _segments(alarms & ~inside)
    are_scattered = len(false_starts) >= _FEWEST_ALARMS and np.median(false_ends - false_starts) <= 2
    overshoots = np.isin(starts[filled], false_ends) | np.isin(ends[filled], false_starts)
    return len(starts) if are_scattered and overshoots.mean() < 0.5 else 0


def _segments(flags: Flags) -> tuple[Index, Index]:
    """The first index of each run of true flags, and the index just after its last."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]
