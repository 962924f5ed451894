"""What a tracker recorded about one training run."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from glyphaudit.readers import cells
from glyphaudit.readers.cells import Floats

FINISHED = "finished"
AFTER_TRAINING = "final_"
"""Put before the name of a metric that was logged once more when training was over."""
Point = tuple[str, float, float]
"""A metric, a step and a value."""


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
    """The keys of the small files in its folder that are not named as configurations. They may be results."""
    unread_configs: tuple[str, ...] = ()
    """For each configuration beside it that cannot be read, its path and why."""
    parent_status: str = ""
    """What went wrong with a run that this one is nested in, such as "failed"."""


class Wanted(Struct, frozen=True):
    """What the user has said about the score and the step, which guides the search through the logs."""

    scores_among: Callable[[Iterable[str]], list[str]] = list
    """Given some names, returns those that could be the score."""
    step: str | None = None
    """The column along which each run is a series."""


def as_series(points: Iterable[Point]) -> dict[str, Series]:
    """Each metric's series, from points in the order in which they were logged.

    Hugging Face ends a training by logging train_runtime. An evaluation after that may be of the best
    checkpoint or of other data, so its name gets the prefix AFTER_TRAINING.
    """
    found: dict[str, list[tuple[float, float]]] = {}
    ended_at, during = None, set[str]()
    for metric, step, value in points:
        if metric.endswith("train_runtime"):
            ended_at, during = step, {name for name in found if name.startswith("eval")}
        is_after = step == ended_at and metric in during
        found.setdefault(AFTER_TRAINING + metric if is_after else metric, []).append((step, value))
    return {metric: Series(*np.array(own, np.float64).T) for metric, own in found.items()}


def as_config(settings: dict[str, Any]) -> dict[str, str]:
    return {key: cells.label(cells.cell(value)) for key, value in settings.items()}


def without_numbers(path: str) -> str:
    """What the paths of repeated runs have in common: seed_1 and seed_12 both give seed_."""
    return re.sub(r"\d+", "", path)
