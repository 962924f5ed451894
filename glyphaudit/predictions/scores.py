"""Scores that the sender computed: a column for each metric."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Floats, Index, Means, Metric, Predictions, Run, Statistics
from glyphaudit.predictions.kind import Kind, one_by_one


@dataclass(frozen=True, eq=False)
class Precomputed(Predictions):
    """They need no truth, so they serve as a run's outputs and as its predictions."""

    precomputed = True
    size: int
    columns: dict[str, Floats]
    """By metric."""
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    """Where the format states the direction."""
    named: bool = True
    """False where the files give the scores no name, as a JSON map from id to value does."""
    described: dict[str, Metric] = field(default_factory=dict)
    """The metrics that the format says more about than their names do."""

    def __len__(self) -> int:
        return self.size

    def describe(self) -> str:
        return "scores"

    def take(self, rows: Index) -> Self:
        return replace(self, size=len(rows), columns={name: v[rows] for name, v in self.columns.items()})

    def statistics(self) -> dict[str, Statistics]:
        return {name: Means(values) for name, values in self.columns.items()}

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        return [np.nan_to_num(self.columns[name][rows], nan=np.inf) for name in sorted(self.columns)]


def score_columns(run: Run) -> dict[str, Floats]:
    """A run's precomputed scores by metric; none where it holds predictions."""
    return run.outputs.columns if isinstance(run.outputs, Precomputed) else {}


def _join(_task: object, _setup: object, run: Run) -> Precomputed:
    assert isinstance(run.outputs, Precomputed)
    return run.outputs


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Precomputed), one_by_one(_join))
