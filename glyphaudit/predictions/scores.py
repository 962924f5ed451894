"""Scores that the sender computed: a column for each metric."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Floats, Index, Means, Metric, Predictions, Run, Statistics, Sums
from glyphaudit.predictions.kind import Kind, one_by_one


@dataclass(frozen=True, eq=False)
class Precomputed(Predictions):
    """Scores that the files already hold.

    They need no truth, so they serve as a run's outputs and as its predictions.
    """

    precomputed = True
    size: int
    columns: dict[str, Floats]
    """Each row's score, by metric."""
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    """By metric, the direction that the file's format states."""
    named: bool = True
    """False where the files give the scores no name, as a JSON map from id to value does."""
    described: dict[str, Metric] = field(default_factory=dict)
    """The metrics that the format says more about than their names do."""
    pooled: dict[str, Floats] = field(default_factory=dict)
    """By metric: (rows, 2) counts, whose totals are divided."""
    whole: "Precomputed | None" = None
    """The table that these rows were taken from, such as the one that holds every task."""

    def __len__(self) -> int:
        return self.size

    def describe(self) -> str:
        return "scores"

    def take(self, rows: Index) -> Self:
        columns, pooled = (
            {name: v[rows] for name, v in held.items()} for held in (self.columns, self.pooled)
        )
        return replace(self, size=len(rows), columns=columns, pooled=pooled, whole=self.whole or self)

    def statistics(self) -> dict[str, Statistics]:
        means: dict[str, Statistics] = {name: Means(values) for name, values in self.columns.items()}
        return means | {name: pooled_ratio(counts) for name, counts in self.pooled.items()}

    def continuous_outputs(self) -> Floats | None:
        return next(iter(self.columns.values()), None)

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        return [np.nan_to_num(self.columns[name][rows], nan=np.inf) for name in sorted(self.columns)]


def pooled_ratio(counts: Floats) -> Sums:
    return Sums(counts, lambda totals: totals[:, 0] / totals[:, 1], sizes=counts[:, 1])


def score_columns(run: Run) -> dict[str, Floats]:
    """A run's precomputed scores by metric; none where it holds predictions."""
    return run.outputs.columns if isinstance(run.outputs, Precomputed) else {}


def _join(_task: object, _setup: object, run: Run) -> Precomputed:
    assert isinstance(run.outputs, Precomputed)
    return run.outputs


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Precomputed), one_by_one(_join))
