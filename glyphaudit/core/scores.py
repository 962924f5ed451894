"""One run's scores under one metric, by sample."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core.metric import Metric
from glyphaudit.core.predictions import Predictions
from glyphaudit.core.samples import by_sample
from glyphaudit.stats.aggregates import Flags, Means, Statistics
from glyphaudit.stats.inputs import Codes, Floats


@dataclass(frozen=True, eq=False)
class RunScores:
    """One run's scores under one metric. A sample counts once, since its rows share its weight."""

    metric: Metric
    statistics: Statistics
    sample: Codes
    """Each row's sample number; negative where it has none."""
    n_samples: int
    required: bool = True
    """Whether a blank score makes the sample a missing one. False for a column that nobody asked for."""
    convention: str | None = None
    pooled: "RunScores | None" = None
    seeds: "dict[str, RunScores]" = field(default_factory=dict)
    """Where these are the average over a variant's seeds: each run's own, by its name."""

    @classmethod
    def of_values(cls, metric: Metric, values: Floats, present: Flags | None = None) -> "RunScores":
        return cls(metric, Means(values, present), np.arange(len(values)), len(values))

    def under(self, predictions: Predictions) -> "RunScores | None":
        """This metric computed from other predictions for the same rows; None if they cannot give it."""
        statistics = self.metric.statistics(predictions) if self.metric.statistics else None
        return None if statistics is None else replace(self, statistics=statistics)

    def _total(self, by_row: Floats) -> Floats:
        return by_sample(self.sample, self.n_samples, by_row).astype(np.float64, copy=False)

    @cached_property
    def _copies(self) -> NDArray[np.int32]:
        return by_sample(self.sample, self.n_samples).astype(np.int32)

    @cached_property
    def present(self) -> Flags:
        """The samples that have a row, and no row without a result."""
        present = self._copies > 0
        blank = self.sample[~self.statistics.present]
        present[blank[blank >= 0]] = False
        return present

    @cached_property
    def values(self) -> Floats | None:
        """Each sample's score, NaN where it is missing or skipped. None where the metric is not a mean."""
        if self.statistics.per_row is None:
            return None
        with np.errstate(invalid="ignore"):
            return np.where(self.present, self._total(self.statistics.per_row) / self._copies, np.nan)

    @cached_property
    def usable(self) -> Flags:
        """The samples that count towards the metric."""
        return self.present if self.values is None else np.isfinite(self.values)

    @cached_property
    def sizes(self) -> Floats:
        """Each sample's share of the metric's denominator, on any scale."""
        sizes = self.statistics.sizes
        return self._total(self._shares if sizes is None else np.nan_to_num(sizes) * self._shares)

    @cached_property
    def _shares(self) -> Floats:
        """Each row's share of its sample's weight."""
        place = self.sample.clip(0)
        return np.asarray(((self.sample >= 0) & self.present[place]) / self._copies.clip(1)[place])

    def aggregate(self, weights: Floats) -> Floats:
        """The metric's value for each row of `weights`, which has the shape (batch, samples)."""
        return self.statistics.aggregate(weights[:, self.sample.clip(0)] * self._shares)

    def value(self, keep: Flags) -> float | None:
        if not keep.any():
            return None
        value = self._once("value", [keep], lambda: self.aggregate(keep[None].astype(np.float64)))[0]
        return float(value) if np.isfinite(value) else None

    def without_each(self, groups: Codes, count: int, keep: Flags) -> Floats:
        """The metric over the kept samples, with each of `count` groups left out in turn."""
        return self._once(
            "without each", [np.array(count), groups, keep], lambda: self._without_each(groups, count, keep)
        )

    @cached_property
    def _last(self) -> dict[str, tuple[list[NDArray[Any]], Floats]]:
        return {}

    def _once(self, name: str, given: list[NDArray[Any]], compute: Callable[[], Floats]) -> Floats:
        """The result of `compute`, cached for as long as `given` is the same, since every comparison asks for
        it.
        """
        last = self._last.get(name)
        if last is None or not all(map(np.array_equal, last[0], given)):
            last = self._last[name] = [array.copy() for array in given], compute()
        return last[1]

    def _without_each(self, groups: Codes, count: int, keep: Flags) -> Floats:
        place = self.sample.clip(0)
        return self.statistics.without_each(groups[place], count, keep[place] * self._shares)
