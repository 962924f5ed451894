"""A claim's "2 points", "5%" or "95%", on the scale of the files."""

import math
import re
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from glyphaudit.analysis.estimands import Estimand
from glyphaudit.metrics import registry
from glyphaudit.model import Question, Relation, Support, UsageError

_PERCENTAGE = re.compile(r"(?<=\d) ?%")


def full_score(target: Estimand) -> float | None:
    """The score that stands for 100% in these files: 1 or 100. None if the metric is not a proportion."""
    metric = target.metric
    if target.task.suite and target.task.suite.ranges:
        return 1.0
    if metric.bounds:
        return metric.bounds[1] if metric.bounds[1] in (1, 100) else None
    values = [value for value in target.values if value is not None]
    if not values or min(values) < 0:
        return None
    if metric.range == (-math.inf, math.inf):
        # Nothing is known of its range, so only scores that all lie between 0 and 1 show a fraction.
        scores = [side.values[side.usable] for side in target.sides if side.values is not None]
        everything = np.concatenate([values, *scores])
        if everything.min() >= 0 and everything.max() <= 1:
            return 1.0
    elif metric.percent and max(values) <= 1:
        return 1.0
    # An error rate can pass 1, so a value between 1 and 2 fits both scales.
    return 100.0 if metric.percent and 2 < max(values) <= 100 else None


def on_files_scale(relation: Relation, target: Estimand) -> Relation:
    """The relation with a plain number, or with "% relative" where it is a share of the baseline."""
    if relation.scale == "%" and len(target.variants) > 1:
        return replace(relation, scale="% relative")
    if relation.scale in ("%", "points"):
        return replace(relation, value=relation.value * (full_score(target) or 1.0), scale="")
    return relation


def require_clear_amount(
    relation: Relation, target: Estimand, written: str, support: Callable[[Relation], Support]
) -> None:
    """Raise UsageError if an amount such as "5%" means nothing for this metric, or a Question if ambiguous.

    `written` is the claim as the user typed it, and `support` tests the claim under one of its meanings.
    """
    if not relation.scale:
        return
    name, is_difference = target.metric.name, len(target.variants) > 1
    if relation.scale == "% relative":
        if not is_difference:
            raise UsageError(f'"{relation.amount}" is relative to a baseline, and "{written}" names none.')
        if target.task.suite and any(low for low, _ in target.task.suite.ranges or ()):
            raise UsageError(
                f'"{relation.amount}" cannot be tested on normalised tasks. Write the margin in points.'
            )
    elif relation.scale == "%" and is_difference:
        _require_one_reading(relation, target, written, support)
    elif not full_score(target) and target.value is not None:
        raise UsageError(
            f'The claim says "{relation.amount}", but {name} is not known to be a fraction or a percentage. '
            f"Write a plain number on the scale of the files, where {name} is {target.values[-1]:.4g}."
        )


def _require_one_reading(
    relation: Relation, target: Estimand, written: str, support: Callable[[Relation], Support]
) -> None:
    """Raise a Question where "5%" could mean percentage points or a relative change.

    If the metric is not known to be a proportion, it asks only where the two give different verdicts.
    """
    metric, full, unit = target.metric, full_score(target), " points"
    is_unknown = metric.range == (-math.inf, math.inf) and not metric.percent
    if is_unknown and not full and registry.of_column(metric.name) is None:
        may_be_percent = all(value is not None and 1 < value <= 100 for value in target.values)
        full, unit = 100.0 if may_be_percent else None, ""
    if not full:
        return
    if is_unknown and support(relation) == support(replace(relation, value=relation.value * full, scale="")):
        return
    points, relative = (_PERCENTAGE.sub(wording, relation.amount) for wording in (unit, "% relative"))
    raise Question(
        f'{metric.name} {"may be" if is_unknown else "is"} a proportion, so "{relation.amount}" can mean two '
        f'things. Write "{points}" for percentage points, or "{relative}" for a percentage of the baseline.',
        [{"claim": _PERCENTAGE.sub(wording, written, count=1)} for wording in (unit, "% relative")],
    )
