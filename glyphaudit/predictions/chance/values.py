"""Predicted values that are no better than a constant in a way that a merely weak model's are not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core.flaws import ChanceSign
from glyphaudit.core.repairs import AT_CHANCE, BEYOND_LUCK, Trial
from glyphaudit.predictions.repairs import skill, values
from glyphaudit.predictions.values import Regressions

_CLEAR_SKILL = 0.3
_FEWEST_VALUES = 100


def signs(written: Regressions, trial: Trial, rivals: Iterable[Regressions]) -> Iterator[ChanceSign]:
    if _is_shuffled(written, trial, rivals):
        yield ChanceSign("shuffled", "its values vary as the truth does")
    elif values.skill_of(written, trial.rows).value <= AT_CHANCE:
        yield from _other_scale(written, trial)


def _is_shuffled(written: Regressions, trial: Trial, rivals: Iterable[Regressions]) -> bool:
    """Whether predicted values look shuffled, and not like those of a model that learnt nothing.

    Such a model stays near a constant. Another variant must also show that the truth can be predicted.
    """
    true, predicted = written.true[trial.rows], written.predicted[trial.rows]
    if len(true) < _FEWEST_VALUES or abs(predicted.mean() - true.mean()) >= true.std() / 4:
        return False
    if not 0.6 < predicted.std() / true.std() < 1.2 or skill.of_values(true, predicted).surprise > skill.SOME:
        return False
    return any(np.nanmean(one.errors**2) < (1 - _CLEAR_SKILL) * true.var() for one in rivals)


def _other_scale(written: Regressions, trial: Trial) -> Iterator[ChanceSign]:
    """A sign if a straight line turns the values into good predictions.

    It is not repaired, since a biased model, or one regularised almost to a constant, looks just the same.
    """
    line = values.best_line(written.true[trial.fit], written.predicted[trial.fit])
    rescaled = replace(written, predicted=line(written.predicted))
    evidence = values.skill_of(rescaled, trial.rows).surprise * trial.independent
    if values.skill_of(rescaled, trial.confirm).value >= _CLEAR_SKILL and evidence >= BEYOND_LUCK:
        yield ChanceSign("scale", values.described(line), rescaled)
