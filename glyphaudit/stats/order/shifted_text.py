"""The probe for text. One lost or added line sets every later output against the wrong reference."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from glyphaudit.stats.order import reorderings
from glyphaudit.stats.order.matching import Probe

_POOR, _BETTER = 0.35, 0.25
_FEWEST, _TRIED = 5, 40


def _dice(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def probe(outputs: Sequence[str], references: Sequence[str], ids: Sequence[str], spaced: bool) -> Probe:
    """Whether the outputs are in the references' order.

    They are not if, in some stretch of rows, most are far nearer to another reference. `spaced` says that the
    script puts spaces between words.
    """

    def tokens(text: str) -> frozenset[str]:
        return frozenset(text.lower().split() if spaced else text)

    # Only the search for a better order meets a text twice. Remembering every text would double the time.
    remembered = cache(tokens)

    def overlap(row: int, reference: int) -> float:
        return _dice(remembered(outputs[row]), remembered(references[reference]))

    own = np.array(list(map(_dice, map(tokens, outputs), map(tokens, references))))
    poor = np.flatnonzero(own < _POOR)
    if len(poor) < _FEWEST:
        return Probe("ordered", float(own.mean()) if own.size else 0.0)

    def gaining(order: reorderings.Order, rows: reorderings.Order) -> reorderings.Order:
        return np.array([row for row in rows if overlap(row, order[row]) > own[row] + _BETTER], np.intp)

    # A shift often runs to the end of the file, so the last rows are tried beside a spread of all.
    tried = np.union1d(poor[:: len(poor) // _TRIED + 1], poor[-_FEWEST * 2 :])
    way, order = max(reorderings.usual(ids), key=lambda cause: len(gaining(cause[1], tried)))
    moved = gaining(order, poor)
    stretches = np.split(moved, np.flatnonzero(np.diff(moved) > 3) + 1)
    # One-word answers repeat by chance, so only outputs of several words count as evidence.
    telling = [
        rows for rows in stretches if sum(len(tokens(outputs[row])) > 2 for row in rows) >= 2 * _FEWEST
    ]
    if not telling and len(moved) < max(_FEWEST, 0.8 * len(own)):
        return Probe("ordered", float(own.mean()))
    moved = np.concatenate(telling or stretches)
    return Probe("misordered", float(own.mean()), way, moved, order if len(moved) > 0.8 * len(own) else None)
