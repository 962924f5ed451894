"""Repairs, which undo the usual mistakes in exporting predictions.

A repair is fitted on half of the rows. It is confirmed only if it lifts the other half from chance, or worse,
to far above it.
"""

import math
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct

from glyphaudit.readers.texts import Texts
from glyphaudit.stats.inputs import Codes

P_co = TypeVar("P_co", covariant=True)
P = TypeVar("P")

BEYOND_LUCK = math.log(1e4)
AT_CHANCE = 0.1
_CLEARLY_BETTER = 0.05


class Repair(Struct, Generic[P_co], frozen=True):
    code: str
    """The cause in a word or two, which ends the finding's code: "inverted"."""
    cause: str
    """What is wrong, as a clause: "the labels are inverted"."""
    predictions: P_co
    """The corrected predictions."""


class Trial(Struct, frozen=True):
    """A sample of a run's rows, in two halves that share no group."""

    fit: Codes
    confirm: Codes
    independent: float
    """The number of groups divided by the number of rows; 1 where the rows are not grouped."""
    stated_labels: Callable[[], Texts | None]
    """The predicted labels that the run's file holds beside its scores, if any."""

    @property
    def rows(self) -> Codes:
        return np.concatenate([self.fit, self.confirm])


class Skill(Struct, frozen=True):
    value: float
    """0 at chance and 1 for perfect predictions."""
    surprise: float
    """Predictions unrelated to the truth do this well with a probability of about exp(-surprise), or less."""


class Candidate(Struct, Generic[P], frozen=True):
    repair: Repair[P]
    skill: Callable[[P, Codes], Skill]
    far_above: float
    """The skill that the repaired predictions must reach."""
    at_chance: float = AT_CHANCE
    """The most skill that the predictions may have before the repair."""
    log_choices: float = 0.0
    """The logarithm of the number of repairs from which the first half picked this one."""


def confirmed(written: P, candidates: Iterable[Candidate[P]], trial: Trial) -> Repair[P] | None:
    """The repair of the first candidate that is confirmed, or of a later one that does clearly better; or
    None.
    """
    best, best_value = None, -math.inf
    for candidate in candidates:
        repaired = candidate.repair.predictions
        held_out = candidate.skill(repaired, trial.confirm)
        if held_out.value < max(candidate.far_above, best_value + _CLEARLY_BETTER):
            continue
        if candidate.skill(written, trial.confirm).value > candidate.at_chance:
            continue
        fitted = candidate.skill(repaired, trial.fit)
        # The first half counts as evidence too, less what picking the best of many repairs would give.
        surprise = held_out.surprise * trial.independent
        surprise += max(0, fitted.surprise * trial.independent - candidate.log_choices)
        if surprise > BEYOND_LUCK and fitted.value > candidate.skill(written, trial.fit).value:
            best, best_value = candidate.repair, held_out.value
    return best
