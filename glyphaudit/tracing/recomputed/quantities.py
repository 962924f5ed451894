"""A statistic of a study's scores, such as the median Dice of one variant, and its value."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.missing import estimand
from glyphaudit.analysis.pooled import OverSeeds
from glyphaudit.core import Flags, Metric, Predictions, RunScores, Task
from glyphaudit.model.plan import Plan
from glyphaudit.readers.cells import Floats

_NAMES = {
    "medians": "difference of medians",
    "pooled": "pooled score",
    "sd": "standard deviation",
    "se": "standard error",
}


@dataclass(frozen=True)
class Quantity:
    """A statistic of one variant's scores, or of `variant` − `minus`."""

    task: Task
    plan: Plan
    metric: str
    variant: str
    minus: str | None = None
    statistic: str = "mean"
    per_group: bool = True
    only: str | None = None
    """The id of the one sample or group that is meant."""

    @property
    def variants(self) -> list[str]:
        return [self.variant, *filter(None, [self.minus])]

    @property
    def scores(self) -> list[RunScores]:
        return [self.task.scores[name][self.metric] for name in self.variants]

    @property
    def definition(self) -> Metric:
        return self.scores[0].metric

    @property
    def is_fraction(self) -> bool:
        return self.definition.bounds == (0, 1)

    @cached_property
    def target(self) -> Estimand:
        return estimand(self.task, self.plan, self.metric, *reversed(self.variants))

    @property
    def held(self) -> tuple[list[Floats | None], Flags]:
        """Each side's scores, and the samples that count."""
        sides = reversed(self.target.sides)
        return [None if self.task.suite else side.values for side in sides], self.target.keep

    @property
    def series(self) -> Floats | None:
        """The scores or differences of the samples that count."""
        sides, keep = self.held
        first, last = sides[0], sides[-1]
        if first is None or last is None:
            return None
        return (first - last)[keep] if self.minus else first[keep]

    @cached_property
    def by_seed(self) -> Floats | None:
        """Each seed's own value or difference, where there are several."""
        if not isinstance(self.target, OverSeeds) or self.target.value is None:
            return None
        *first, last = self.target.run_values
        if len(last) < 2 or (first and len(first[0]) != len(last)):
            return None
        return last - first[0] if first else last

    @cached_property
    def value(self) -> float | None:
        sides, keep = self.held
        if self.only is not None:
            samples = self.task.samples
            units = samples.unit_names(np.arange(len(samples)))
            keep = keep & ((units == self.only) | (samples.ids == self.only))
        if not keep.any():
            return None
        if self.statistic == "count":
            return self.task.samples.units(keep) if self.per_group else int(keep.sum())
        if self.statistic in ("sd", "se") and self.per_group and (runs := self.by_seed) is not None:
            return float(runs.std(ddof=1) / (np.sqrt(len(runs)) if self.statistic == "se" else 1))
        if self.task.suite:
            return self.target.value if self.statistic == "mean" and self.only is None else None
        if self.statistic == "pooled" or sides[0] is None:
            scores = [one.pooled if self.statistic == "pooled" else one for one in self.scores]
            values = [value for one in scores if one and (value := one.value(keep)) is not None]
            if self.statistic not in ("pooled", "mean") or len(values) < len(scores):
                return None
            return values[0] - sum(values[1:])
        return self.of([side for side in sides if side is not None], keep)

    @property
    def relative(self) -> float | None:
        """A mean difference as a share of the number that it is measured against."""
        if self.minus is None or self.statistic != "mean" or self.value is None:
            return None
        base = replace(self, variant=self.minus, minus=None).value
        return self.value / abs(base) if base else None

    def of(self, sides: list[Floats], keep: Flags, ddof: int = 1) -> float | None:
        """The same statistic of other scores."""
        keep = np.logical_and.reduce([keep, *map(np.isfinite, sides)])
        if keep.sum() <= (self.statistic in ("sd", "se")) or self.statistic in ("count", "pooled"):
            return None
        groups = self.task.samples.groups
        groups = groups[keep] if self.per_group and groups is not None else None
        units = [stats.group_means(side[keep], groups) for side in sides]
        if self.statistic == "medians":
            return float(np.median(units[0]) - np.median(units[-1]))
        series = units[0] - units[1] if self.minus else units[0]
        if self.statistic in ("sd", "se"):
            scale = np.sqrt(len(series)) if self.statistic == "se" else 1
            return float(series.std(ddof=ddof) / scale) if len(series) > 1 else None
        return float(getattr(np, self.statistic)(series))

    def __str__(self) -> str:
        samples = self.task.samples
        unit = samples.unit if self.per_group else "sample"
        where = f" in {self.task.name}" if self.task.name else ""
        if self.statistic == "count":
            counted = f"{unit}s" if unit in ("sample", "seed", "group") else f"groups by {unit}"
            return f"the number of {counted}{where}"
        who = f"{self.variant} - {self.minus}" if self.minus else self.variant
        if self.only is not None:
            return f"{self.metric} of {who} for {self.only}{where}"
        if self.statistic == "mean" and self.scores[0].values is None:
            return f"the {self.metric} of {who}{where}"
        is_paired = self.minus and self.statistic == "median"
        name = "paired median" if is_paired else _NAMES.get(self.statistic, self.statistic)
        per = f" per {unit}" if samples.groups is not None and self.statistic != "pooled" else ""
        return f"the {name}{per} of {who} in {self.metric}{where}"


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
    """The quantity's value as other libraries define its metric. `label` holds the words that name it."""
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
