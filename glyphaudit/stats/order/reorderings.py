"""The usual ways in which rows fall out of order, and the probe for label vectors.

An order is an (n,) array: row i of the file holds what belongs to sample order[i].
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Order = NDArray[np.intp]
_SHIFTS = 8


def shifted(n: int, by: int) -> tuple[str, Order]:
    way = f"shifted by {abs(by)} (each row holds the sample {abs(by)} {'later' if by > 0 else 'earlier'})"
    return way, (np.arange(n) + by) % n


def usual(ids: Sequence[str]) -> Iterator[tuple[str, Order]]:
    """Each usual mistake in the order of rows: words that follow "the rows are", and the order."""
    n = len(ids)
    for by in range(1, min(_SHIFTS, n // 2) + 1):
        yield shifted(n, by)
        yield shifted(n, -by)
    yield "reversed", np.arange(n)[::-1]
    for keys in (ids, np.arange(n).astype(str), np.arange(1, n + 1).astype(str)):
        order = np.argsort(np.asarray(keys, dtype=str), kind="stable")
        if (order != np.arange(n)).any():
            yield "text-sorted (1, 10, 2)", order
            yield "in number order, while the reference is text-sorted (1, 10, 2)", np.argsort(order)


def chance_accuracy(true: Order, predicted: Order) -> tuple[float, float]:
    """The accuracy of these predictions in a random order, and its standard deviation."""
    n, classes = len(true), int(max(true.max(), predicted.max())) + 1
    chance = float(np.bincount(true, minlength=classes) @ np.bincount(predicted, minlength=classes)) / n**2
    return chance, math.sqrt(max(chance * (1 - chance), 0) / n)


def probe_labels(
    true: Order, predicted: Order, ids: Iterable[str], n_groups: int
) -> tuple[str, Order] | None:
    """The usual reordering that lifts accuracy from about chance to far above it, or None.

    Labels are too few for other orders to be found. `n_groups` is the number of independent groups among the
    rows.
    """
    n, classes = len(true), int(max(true.max(), predicted.max())) + 1
    chance, spread = chance_accuracy(true, predicted)
    own = float(np.mean(true == predicted))
    if chance >= 1 or own > chance + max(3 * spread, 0.15 * (1 - chance)):
        return None
    way, order = max(usual(list(ids)), key=lambda cause: np.mean(true[cause[1]] == predicted))
    lifted = float(np.mean(true[order] == predicted))
    if lifted < max(chance + 0.5 * (1 - chance), own + 0.25):
        return None
    # Where labels run in a pattern, a move only renames the classes, as a confused model also does.
    pairs, sizes = np.unique(true * classes + true[order], return_counts=True)
    commonest = np.zeros(classes)
    np.maximum.at(commonest, pairs // classes, sizes)
    renames = commonest.sum() >= 0.9 * n and commonest.max() > 2
    if renames and (lifted < 0.8 or own < chance / 2):
        return None
    # Chernoff's bound on a lift by luck. Neighbouring rows may be views of one scene, so a run of
    # equal rows counts once. A table sorted by class has few runs: then groups count, or one row in four.
    runs = 1 + int(np.count_nonzero((np.diff(true[order]) != 0) | (np.diff(predicted) != 0)))
    runs = max(runs, n_groups if n_groups < n else n // 4)
    surprise = lifted * math.log(lifted / chance)
    if lifted < 1:
        surprise += (1 - lifted) * math.log((1 - lifted) / (1 - chance))
    return (way, order) if runs * surprise > math.log(1e5) else None
