"""The usual mistakes, and the number that each would give."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.predictions.masks import Segmentations
from glyphaudit.tracing.diagnosis import Alternatives, Expected
from glyphaudit.tracing.outcome import Cause
from glyphaudit.tracing.recomputed.quantities import Quantity, rescored
from glyphaudit.tracing.sources.statistics import MAX, MEAN, MIN
from glyphaudit.tracing.sources.store import Store

_BEST_RUN = "the best run for the mean"
_SWAPS = {
    "median": {"medians": "the difference of medians", "mean": "the mean for the median"},
    "medians": {
        "median": "the median of differences for the difference of medians",
        "mean": "the mean for the median",
    },
    "mean": {
        "median": "the median for the mean",
        "medians": "the difference of medians",
        "pooled": "pooled for averaged",
    },
    "pooled": {"mean": "averaged for pooled"},
    "sd": {"se": "the standard error for the standard deviation"},
    "se": {"sd": "the standard deviation for the standard error"},
}


def of_quantity(quantity: Quantity) -> Alternatives:
    """What each usual mistake would give in place of a recomputed quantity."""
    value, task = quantity.value, quantity.task
    assert value is not None
    for statistic, name in _SWAPS.get(quantity.statistic, {}).items():
        if statistic != "medians" or quantity.minus:
            yield name, replace(quantity, statistic=statistic).value
    if task.samples.groups is not None:
        name = "per image for per group" if quantity.per_group else "per group for per image"
        yield name, replace(quantity, per_group=not quantity.per_group).value
    if quantity.statistic == "count":
        summaries = task.runs[quantity.variant].summaries
        yield "summary rows counted as runs", value + len(summaries) if summaries is not None else None
        return
    for metric in task.scores[quantity.variant]:
        if metric != quantity.metric and all(metric in task.scores[name] for name in quantity.variants):
            yield f"another metric's value ({metric})", replace(quantity, metric=metric).value
    for variant, own in task.scores.items():
        if variant not in quantity.variants and quantity.metric in own and not quantity.minus:
            yield f"another variant's value ({variant})", replace(quantity, variant=variant).value
    yield from ((Cause.BEST_SEED, best) for best in _best_seed_values(quantity))
    if (runs := quantity.by_seed) is not None and quantity.statistic == "sd":
        yield Cause.DDOF_0, float(runs.std())
    yield Cause.PERCENT, value * 100
    yield "fraction for percent", value / 100
    if quantity.only is None and quantity.series is not None:
        yield from _other_denominators(quantity)
    if quantity.only is None:
        yield from rescored(quantity, lambda predictions: predictions.mistakes())
    if isinstance(task.predictions.get(quantity.variant), Segmentations):
        yield "0/255 masks multiplied as they are", value * 255
        yield "an 8-bit overflow in 0/255 masks", value / 255 if value > 0.1 else None


def _best_seed_values(quantity: Quantity) -> Iterator[float]:
    """What someone would write who reports the best run in place of the mean or the median."""
    is_lower_better = quantity.definition.higher_is_better is False
    if (runs := quantity.by_seed) is not None and quantity.statistic == "mean":
        yield float(runs.min() if is_lower_better else runs.max())
    is_over_seeds = quantity.task.seeds and quantity.only is None and quantity.series is not None
    if is_over_seeds and quantity.statistic in ("mean", "median"):
        best = np.nanmin if is_lower_better else np.nanmax
        sides = [side for side in quantity.held[0] if side is not None]
        yield float(best(sides[0] - sides[1] if quantity.minus else sides[0]))
        if quantity.minus:
            yield float(best(sides[0]) - best(sides[1]))


def _other_denominators(quantity: Quantity) -> Alternatives:
    """What the quantity would be with missing samples dropped, or counted as zeros."""
    task, scores, (held, keep) = quantity.task, quantity.scores, quantity.held
    sides = [side for side in held if side is not None]
    own = [one.values for one in scores if one.values is not None]
    everyone = np.ones_like(keep)
    yield Cause.DDOF_0, quantity.of(sides, keep, ddof=0) if quantity.statistic in ("sd", "se") else None
    if not keep.all() or not all(
        one.present.all() for one in (*scores, *task.scores[quantity.variant].values())
    ):
        as_zeros = [np.nan_to_num(side) for side in own]
        yield f"another denominator (all {len(keep):,} samples)", quantity.of(as_zeros, everyone)
        alone = [replace(quantity, minus=None).of([side], everyone) for side in own]
        if None not in alone:
            first, *rest = (number for number in alone if number is not None)
            yield "dropped NaN or missing rows", first - sum(rest)
    shared = np.logical_and.reduce(
        [m[quantity.metric].present for m in task.scores.values() if quantity.metric in m]
    )
    if not shared.all():
        yield f"another denominator (the {shared.sum():,} shared samples)", quantity.of(own, shared)


def _of_stored(store: Store, at: int, others: Iterable[tuple[str, int]]) -> Alternatives:
    yield from ((cause, float(store.values[other])) for cause, other in others)
    yield from store.scoring_mistakes(at)
    own = store.statistics[at]
    swaps = _SWAPS.get(own, {}) | ({MAX: _BEST_RUN, MIN: _BEST_RUN} if own == MEAN else {})
    for statistic, cause in swaps.items():
        [other] = store.other_statistic(np.array([at]), own, statistic)
        yield cause, float(store.values[other]) if other >= 0 else None


def other_field(store: Store, at: int) -> str:
    """The words that name the cause, where a number is the field at `at` and not the expected one."""
    kind = "statistic" if store.statistics[at] else "metric's value"
    return f"another {kind} ({store.fields[store.field[at]]})"


def stored_value(store: Store, at: int, scale: float, others: Iterable[tuple[str, int]] = ()) -> Expected:
    """The `Expected` for a stored value, with the numbers that the usual mistakes would give.

    `others` are further stored values that the number may have been taken from, each with its cause first.
    """
    mistakes = partial(_of_stored, store, at, others)
    return Expected(float(store.values[at]), store.source(at), scale, at, mistakes)
