"""Scores that may not be on the scale that they seem: percentages, other units or ratings, signed errors."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning, with_scores
from glyphaudit.core import Floats, RunScores, Task
from glyphaudit.meaning.direction import columns_of, in_percent
from glyphaudit.metrics import registry
from glyphaudit.model.words import listing
from glyphaudit.study.load import Study

_ONE_SCALE = "Write every variant on one scale. If they are, waive schema.values in a review."
_RATING_SCALES = (1, 5, 10, 100)
_FEWEST_RATINGS = 10
_THOUSANDFOLD = (300, 3000)
_FACTORS = {
    100: ("a hundred", "a percentage beside fractions would be", "the larger scores are read as percentages"),
    1000: ("a thousand", "milliseconds beside seconds would be", "the scores are put in one unit"),
}


def find(study: Study) -> Iterator[Doubt]:
    for task in study.tasks:
        for metric in task.metrics:
            columns = {name: own[np.isfinite(own)] for name, own in columns_of(task, metric).items()}
            if not columns or not all(map(len, columns.values())):
                continue
            # Percentages under a registered name are an error, or nothing: a reward may grow a hundredfold.
            if (known := registry.of_column(metric)) is None:
                if large := in_percent(columns, False):
                    yield _other_scale(task, metric, large, 100)
            elif known.name == "score" and not in_percent(columns, False):
                yield from _ratings(task, metric, columns)
            elif known.is_cost:
                yield from _other_unit(task, metric, columns)
            elif known.name == "error":
                yield from _signed(task, metric, columns)


def _other_scale(task: Task, metric: str, large: list[str], factor: int) -> Doubt:
    times, cause, reading = _FACTORS[factor]
    message = f"{listing(large)} gives {metric} about {times} times as large as the others do, as {cause}"
    return _doubt(task, metric, large, message, reading, lambda values: values / factor)


def _other_unit(task: Task, metric: str, columns: dict[str, Floats]) -> Iterator[Doubt]:
    usual = {name: float(np.median(values)) for name, values in columns.items()}
    low, high = (min(usual.values()) * factor for factor in _THOUSANDFOLD)
    large = [name for name, value in usual.items() if 0 < low <= value <= high]
    # Among many variants, some may well cost that much more. Two units leave a gap.
    if large and all(name in large or value * 10 < low for name, value in usual.items()):
        yield _other_scale(task, metric, large, 1000)


def _ratings(task: Task, metric: str, columns: dict[str, Floats]) -> Iterator[Doubt]:
    """A doubt where variants seem to be rated on different scales, such as 1 to 5 and 1 to 10."""
    if any(len(own) < _FEWEST_RATINGS or own.min() < 0 or own.max() > 100 for own in columns.values()):
        return
    lowest = min(columns, key=lambda name: columns[name].max())
    top = next(top for top in _RATING_SCALES if columns[lowest].max() <= top)
    above = {name: own for name, own in columns.items() if 2 * np.count_nonzero(own > top) > len(own)}
    large = [name for name, own in above.items() if not (2 * own % 1).any()]
    # Scores that fall on either side of 5 or 10 are no sign of two scales, unless one stops right there.
    if large and (top == 1 or columns[lowest].max() == top) and (len(columns) == 2 or len(large) == 1):
        highest = max(columns[name].max() for name in large)
        if highest >= 2.5 * top or (top == 5 and highest == 10):
            message = (
                f"{lowest} gives {metric} no higher than {top}, and {listing(large)} up to {highest:g}, "
                "as ratings on two scales would be"
            )
            yield _doubt(task, metric, [lowest, *large], message, "the scores may be on different scales")


def _signed(task: Task, metric: str, columns: dict[str, Floats]) -> Iterator[Doubt]:
    """A doubt where an error column has negative values, since a lower mean is then no smaller error.

    A single negative value is taken as an error code instead.
    """
    if signed := [name for name, own in columns.items() if len(np.unique(own[own < 0][:1000])) > 1]:
        message = f"{listing(signed)} gives {metric} with a sign, so a lower mean need not be a smaller error"
        remedy = "Save the absolute errors. If the sign is meant, waive schema.values in a review."
        yield _doubt(task, metric, signed, message, "the absolute errors are compared", np.abs, remedy)


def _doubt(
    task: Task,
    metric: str,
    variants: list[str],
    message: str,
    reading: str,
    change: Callable[[Floats], Floats] | None = None,
    remedy: str = _ONE_SCALE,
) -> Doubt:
    """A doubt about these variants' scale, whose second reading applies `change` to their scores."""
    subject = f"{metric} {task.name}".strip()
    finding = warning("schema.values.scale", message, remedy, variants=task.scope(*variants), subject=subject)
    if change is None:
        return Doubt(finding, (task.name,), reading)
    own = {name: task.scores[name][metric] for name in variants}
    changed = {name: RunScores.of_values(s.metric, change(np.asarray(s.values))) for name, s in own.items()}
    return Doubt(finding, (task.name,), reading, partial(with_scores, metric, changed))
