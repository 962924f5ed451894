"""The samples or groups that move an estimate most."""

import numpy as np
from numpy.typing import ArrayLike

from glyphaudit.stats.inputs import Floats, Groups, Labels, as_scores, check_options, unusable


def influence(
    differences: ArrayLike,
    *,
    groups: Labels | None = None,
    statistic: str = "mean",
    weight: str = "sample",
    most: int = 3,
) -> list[tuple[int, float, float]]:
    """The `most` samples or groups whose removal moves the estimate furthest, largest first.

    `differences` and `groups` have shape (samples,). Each entry holds the position of the group's first
    sample, its mean difference, and the estimate without it. The list is empty for fewer than two groups, or
    where a difference is NaN or infinite.
    """
    check_options(statistic=statistic, weight=weight)
    if most < 0:
        raise ValueError(f"most must not be negative, not {most!r}")
    rows = as_scores(differences, "differences")
    grouped = Groups.of(groups, len(rows))
    if grouped.n < 2 or most == 0 or unusable(rows):
        return []
    means = grouped.means(rows)
    if statistic == "median":
        centre, without = float(np.median(means)), _medians_without(means)
    else:
        centre, shares = grouped.average(means, weight), grouped.weights(weight)
        without = centre - (means - centre) * shares / (1 - shares)
    moves = np.abs(without - centre)
    if statistic == "median" and grouped.n % 2 == 0:
        # Both halves move an even median by the same amount; only rounding would tell them apart.
        moves = np.zeros(grouped.n)
    kept = min(most, grouped.n)
    leaders = np.flatnonzero(moves >= np.partition(moves, -kept)[-kept])
    # Many groups move a median equally, and the most extreme of them say the most.
    order = leaders[np.lexsort((-np.abs(means[leaders] - centre), -moves[leaders]))][:kept]
    return [
        (
            int(i if grouped.codes is None else np.argmax(grouped.codes == i)),
            float(means[i]),
            float(without[i]),
        )
        for i in order
    ]


def _medians_without(values: Floats) -> Floats:
    """The median with each value left out in turn: only the value's side of the middle matters."""
    n = len(values)
    lower, upper = (n - 2) // 2, (n - 1) // 2
    ordered = np.sort(values)
    first = np.where(values <= ordered[lower], ordered[lower + 1], ordered[lower])
    second = np.where(values <= ordered[upper], ordered[upper + 1], ordered[upper])
    return np.asarray((first + second) / 2, dtype=np.float64)
