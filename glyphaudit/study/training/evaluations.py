"""Values that were logged under a curve's name, but are no steps of the training."""

from dataclasses import replace

import numpy as np

from glyphaudit.meaning import training
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.trackers.log import AFTER_TRAINING, RunLog, Series
from glyphaudit.stats.aggregates import Flags

_MOST_DATA_SETS = 4
"""Up to this many values at one step are taken as scores on different data, not as a curve."""


def named_apart(log: RunLog) -> RunLog:
    """The log with an evaluation after training as final_NAME, and values that share one step as NAME#1."""
    if not log.is_training:
        return log
    series: dict[str, Series] = {}
    for name, (steps, values) in log.series.items():
        end = _end_of_training(log, name)
        series[name] = Series(steps[:end], values[:end])
        if end < len(steps) and not training.is_counter(name):
            series.setdefault(AFTER_TRAINING + name, Series(steps[end:], values[end:]))
    numbered = [part for name, own in series.items() for part in _numbered(name, own).items()]
    return replace(log, series=dict(numbered))


def has_no_steps(series: Series) -> bool:
    """Whether the series holds several values, all at one step."""
    return len(series.steps) > 1 and bool((series.steps == series.steps[0]).all())


def _numbered(name: str, series: Series) -> dict[str, Series]:
    if not has_no_steps(series) or len(series.steps) > _MOST_DATA_SETS or training.is_counter(name):
        return {name: series}
    points = [Series(*np.array([[step], [value]])) for step, value in zip(*series, strict=True)]
    if len(np.unique(series.values)) == 1:
        return {name: points[0]}
    return {f"{name}#{number}": point for number, point in enumerate(points, 1)}


def _end_of_training(log: RunLog, name: str) -> int:
    """How many of a metric's points belong to the training."""
    steps = log.series[name].steps
    end = int(np.argmax(steps)) + 1
    # What follows the furthest step is a resumed training if it moves on from step to step.
    if steps[end - 1] == steps[0] or (steps[end:] != steps[-1]).any():
        return len(steps)
    return end - 1 if _is_second_look(log, name, end - 1) else end


def _is_second_look(log: RunLog, name: str, last: int) -> bool:
    """Whether the point at `last` evaluates a saved checkpoint, though it stands at a later step."""
    steps, values = log.series[name]
    if last < 2:
        return False
    gap, usual_gap = steps[last] - steps[last - 1], steps[last - 1] - steps[last - 2]
    # Lightning, which logs a whole epoch beside each value, numbers it one past the last training step.
    has_whole_epochs = "epoch" in log.series and not (log.series["epoch"].values % 1).any()
    if gap == 1 and has_whole_epochs and np.diff(steps[:last]).min() > 1:
        return True
    repeated = steps[:last][is_same(values[:last], values[last])]
    others = [own for key, own in log.series.items() if not training.is_counter(key)]
    scores = [own for key, own in log.series.items() if len(repeated) and training.is_quality(key)]
    if not any(_repeats(scores, steps[last], step) for step in repeated[-20:]):
        return False
    # A score can repeat by chance, so it must also come out of turn, or without the training's own metrics.
    is_alone = any(own.steps.max() < steps[last] and np.isin(steps[:last], own.steps).all() for own in others)
    return bool(gap != usual_gap or is_alone)


def _repeats(series: list[Series], step: float, earlier: float) -> bool:
    """Whether every metric that was logged at both steps has the same value at both."""
    pairs = ((own.values[own.steps == earlier], own.values[own.steps == step]) for own in series)
    return all(is_same(old[0], new[0]) for old, new in pairs if len(old) and len(new))


def is_same(values: Floats, value: float) -> Flags:
    """Whether two values are equal up to the rounding of single precision."""
    return np.isclose(values, value, rtol=1e-6, atol=0)
