"""How Inspect turns the scores of a sample's epochs into one."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from glyphaudit.readers.cells import Floats
from glyphaudit.readers.texts import Texts

Reducer = Callable[[list[float]], float]

_PLAIN: dict[str, Reducer] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "mode": statistics.mode,
    "max": max,
}


def reducer(name: str) -> Reducer | None:
    """None for one of the user's own."""
    if not (match := re.fullmatch(r"(at_least|pass_at|pass_k)_(\d{1,6})", name)):
        return _PLAIN.get(name)
    kind, k = match[1], int(match[2])

    def reduce(scores: list[float]) -> float:
        n, right = len(scores), sum(score >= 1 for score in scores)
        if kind == "at_least":
            return float(right >= k)
        if n < k:
            return math.nan
        # Among all draws of k epochs: those that are all right, or those that are not all wrong.
        draws = math.comb(right, k) if kind == "pass_k" else math.comb(n, k) - math.comb(n - right, k)
        return draws / math.comb(n, k)

    return reduce


def by_sample(reduce: Reducer, scores: Floats, ids: Texts) -> dict[str, float]:
    """Over each sample's scored epochs, which must be in their order: the mode breaks ties by it."""
    epochs = defaultdict(list)
    for row in np.flatnonzero(np.isfinite(scores)):
        epochs[ids[row]].append(float(scores[row]))
    return {sample: reduce(own) for sample, own in epochs.items()}
