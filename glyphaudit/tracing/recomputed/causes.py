"""The usual mistakes, and the number that each would give."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core import Predictions
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.tracing.outcome import Cause
from glyphaudit.tracing.recomputed.quantities import Quantity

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


def likely_causes(quantity: Quantity) -> Iterator[tuple[Cause | str, float | None]]:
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
    yield "a flipped sign", -value
    yield Cause.PERCENT, value * 100
    yield "fraction for percent", value / 100
    if quantity.only is None and quantity.series is not None:
        yield from _other_scores(quantity)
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


def _other_scores(quantity: Quantity) -> Iterator[tuple[Cause | str, float | None]]:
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


def rescored(
    quantity: Quantity, ways: Callable[[Predictions], Iterator[tuple[str, Predictions]]]
) -> Iterator[tuple[str, float | None]]:
    """The quantity's value under each named way of scoring."""
    task, metric = quantity.task, quantity.metric
    if task.is_pooled:
        return
    task = replace(
        task, scores={name: {metric: own[metric]} for name, own in task.scores.items() if metric in own}
    )
    for changed in zip(*(ways(task.predictions[name]) for name in quantity.variants), strict=False):
        other = task.under({name: one for name, (_, one) in zip(quantity.variants, changed, strict=True)})
        yield changed[0][0], replace(quantity, task=other).value


def other_definitions(quantity: Quantity, label: Collection[str] = ()) -> Iterator[tuple[str, float | None]]:
    """The quantity as other libraries define its metric. `label` holds the words that name it."""
    task, metric = quantity.task, quantity.metric
    yield from rescored(quantity, lambda predictions: predictions.other_definitions())
    for definition in () if task.is_pooled else quantity.definition.other_definitions:
        if definition.only_as is None or definition.only_as in label:
            scores = {
                name: {metric: replace(task.scores[name][metric], statistics=statistics)}
                for name in quantity.variants
                if (statistics := definition.statistics(task.predictions[name])) is not None
            }
            if len(scores) == len(quantity.variants):
                yield definition.name, replace(quantity, task=replace(task, scores=scores)).value
