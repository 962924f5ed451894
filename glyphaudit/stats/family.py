"""Corrections for several comparisons."""

from collections.abc import Sequence

from glyphaudit.stats.inputs import check_fraction


def bonferroni(level: float, family: int) -> float:
    """The level for each of `family` intervals that together hold at `level`."""
    check_fraction("level", level)
    if family < 1:
        raise ValueError(f"family must be at least 1, not {family!r}")
    return level if family == 1 else 1 - (1 - level) / family


def holm(p_values: Sequence[float | None], family: int | None = None) -> list[float | None]:
    """Holm-adjusted p-values, in the order given.

    `family` is the number of comparisons tried, by default the number given. Those not given and
    those with a p-value of None stay in the family, as if their p-value were 1.
    """
    size = len(p_values) if family is None else family
    if size < len(p_values):
        raise ValueError(f"a family of {size} cannot hold {len(p_values)} comparisons")
    known = sorted((p, position) for position, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, position) in enumerate(known):
        if not 0 <= p <= 1:
            raise ValueError(f"a p-value must lie between 0 and 1, not {p!r}")
        highest = max(highest, min(1.0, float((size - rank) * p)))
        adjusted[position] = highest
    return adjusted
