"""A metric: its names, direction and range, and how it is computed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from glyphaudit.model import UsageError
from glyphaudit.stats.aggregates import Statistics

FRACTION = (0.0, 1.0)
NON_NEGATIVE = (0.0, math.inf)


class Definition(NamedTuple):
    """Another usual meaning of a metric's name. It only serves to recognise a reported number."""

    name: str
    statistics: Callable[[Any], Statistics | None]
    only_as: str | None = None
    """If set, a report can mean this definition only under that alias, such as "asd" for ASSD."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A metric's name, direction and range, and how to compute it.

    With no `statistics` it only gives meaning to a column of that name.
    """

    name: str
    higher_is_better: bool | None
    """None where nothing has established the direction."""
    range: tuple[float, float] = (-math.inf, math.inf)
    aliases: tuple[str, ...] = ()
    pattern: str | None = None
    """The names of a family, such as pass@(\\d+). `statistics` is also given the captures.

    A capture named K replaces the K in `name`, so that all spellings of a member share one name.
    """
    is_mean: bool = True
    """Whether a data set's value is the mean of its samples' values."""
    percent: bool = False
    """Whether it may be written as a percentage although it can pass 1, as an error rate can."""
    is_cost: bool = False
    """Whether it measures time, memory or money. Such a column is the result only if no other is."""

    kind: type | None = None
    """The class of Predictions that `statistics` takes."""
    statistics: Callable[..., Statistics | None] | None = None
    """Computes the metric's statistics from one run's predictions, or gives None if they cannot give it."""
    shown: Callable[[Any], bool] = lambda _: False
    """Whether it is computed for these predictions without being asked for."""
    slow: bool = False
    """Whether it reads the files again, and so is computed only where it is named."""
    primary: bool = False
    """Whether a claim that names no metric may mean this one."""
    by_class: bool = False
    """Whether each class gets its own value too, as dice_1 and dice_2."""
    classes_shown: Callable[[Any], bool] = lambda _: True
    """Whether the values for each class are computed even where the metric was not asked for by name."""
    all_classes: str | None = None
    """For one class's metric, such as dice_2, the metric of all classes."""
    pooled: str | None = None
    """The name of the metric that sums this one's numerator and denominator over all samples, then divides.
    """
    convention: str | Callable[[Any], str] | None = None
    """What a reader must know to reproduce it: the averaging, the empty rule, the tokeniser."""
    other_definitions: tuple[Definition, ...] = ()
    """The definitions of other libraries. A report's table may follow any one, if it does so throughout."""
    library_gap: float = 0.0
    """How far another library's value may lie from ours, where its definition cannot be recomputed."""
    over_attempts: bool = False
    """Whether a sample's repeated rows are attempts at one problem. `statistics` then takes `Attempts`."""
    from_scores: bool = False
    """Whether it needs each class's score, and not only the predicted class."""
    options: tuple[str, ...] = ()
    """The plan's keys that change it, such as `positive`. A key that changes nothing is refused."""
    why_not: Callable[..., UsageError] | None = None
    """Gives the error for a user who asks for the metric on predictions that cannot give it."""
    range_for: Callable[[Any], tuple[float, float]] | None = None
    """Its range for these predictions, where that depends on them."""

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The range, where both of its ends are finite."""
        return self.range if math.isfinite(self.range[1] - self.range[0]) else None

    @property
    def is_negated(self) -> bool:
        """Whether it is a loss with its sign turned, which is never above zero."""
        return self.range[1] <= 0

    @property
    def worst(self) -> float:
        return self.range[0 if self.higher_is_better else 1]


def always(_: object) -> bool:
    return True
