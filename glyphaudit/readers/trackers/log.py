"""What a tracker recorded about one training run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from glyphaudit.readers import cells
from glyphaudit.readers.cells import Floats

FINISHED = "finished"
AFTER_TRAINING = "final_"
"""Put before the name of a metric that was logged once more when training was over."""


class Series(NamedTuple):
    """One metric, in the order in which it was logged. Steps may repeat, and values may be NaN."""

    steps: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class RunLog:
    path: str
    """The file that it was read from."""
    name: str
    """The run's folder, or its name in the tracker."""
    series: dict[str, Series] = field(default_factory=dict)
    config: dict[str, str] = field(default_factory=dict)
    status: str = ""
    """FINISHED, a word for what went wrong such as "failed" or "deleted", or blank where nothing says."""
    step_name: str = "step"
    is_training: bool = True
    """False for a series that does not show itself to be a training log, such as an episode's time steps."""
    other_keys: dict[str, str] = field(default_factory=dict)
    """From the small files beside it that are not named as a configuration. They may hold results."""


def as_series(points: Iterable[tuple[str, float, float]]) -> dict[str, Series]:
    """From the metric, step and value of each point."""
    found: dict[str, list[tuple[float, float]]] = {}
    for metric, step, value in points:
        found.setdefault(metric, []).append((step, value))
    return {metric: Series(*np.array(own, np.float64).T) for metric, own in found.items()}


def as_config(settings: dict[str, Any]) -> dict[str, str]:
    return {key: cells.label(cells.cell(value)) for key, value in settings.items()}


def without_numbers(path: str) -> str:
    """What the paths of repeated runs have in common: seed_1 and seed_12 both give seed_."""
    return re.sub(r"\d+", "", path)
