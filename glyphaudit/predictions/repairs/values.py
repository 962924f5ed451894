"""Values that were left standardised or on a log scale, or are in another unit than the truth."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.core import Floats, Index
from glyphaudit.core.repairs import Candidate, Repair, Skill, Trial, confirmed
from glyphaudit.predictions.repairs import skill

if TYPE_CHECKING:
    from glyphaudit.predictions.values import Regressions

Undo = tuple[str, str, Callable[[Floats], Floats]]
"""A code, a cause, and the function that undoes it."""

_FAR_ABOVE = 0.1
_LARGE_FACTOR, _STRONG = 5, 0.5
_LEAST_FACTOR, _FAR_OFF = 2.1, 3
"""Values are in another unit if they are off by this factor, or by this many standard deviations."""


def repair(written: "Regressions", trial: Trial) -> "Repair[Regressions] | None":
    if not _is_displaced(written, trial.rows):
        return None
    true, predicted = written.true[trial.fit], written.predicted[trial.fit]
    undone = [*_log_scales(), *_other_factors(true, predicted), *_normalised(true, predicted)]
    undone += _other_origins(true, predicted)
    with np.errstate(all="ignore"):
        repairs = (
            Repair(code, cause, replace(written, predicted=undo(written.predicted)))
            for code, cause, undo in undone
        )
        return confirmed(
            written, (Candidate(one, skill_of, _FAR_ABOVE, at_chance=0.0) for one in repairs), trial
        )


def skill_of(values: "Regressions", rows: Index) -> Skill:
    return skill.of_values(values.true[rows], values.predicted[rows])


def best_line(true: Floats, predicted: Floats) -> Callable[[Floats], Floats]:
    """The least-squares line from predicted to true values."""
    centre = predicted.mean()
    slope = (predicted - centre) @ true / (((predicted - centre) ** 2).sum() or 1.0)
    return lambda values: true.mean() + slope * (values - centre)


def _is_displaced(written: "Regressions", rows: Index) -> bool:
    """Whether the predictions are worse than a constant, and off the truth's centre or far more spread out.

    This rules out a heavily regularised model, which rescaling would improve too.
    """
    true, predicted = written.true[rows], written.predicted[rows]
    low, high = sorted((true.mean(), float(np.median(true))))
    margin = 0.4 * np.abs(true - np.median(true)).mean()
    is_centred = low - margin <= predicted.mean() <= high + margin
    is_off = not is_centred or predicted.std() > 2 * true.std()
    return bool(is_off and predicted.std() > 0 and skill_of(written, rows).value < 0)


def _other_factors(true: Floats, predicted: Floats) -> Iterator[Undo]:
    """The repair for values that are off by a factor, as between inches and centimetres, if one fits."""
    if (slope := float(predicted @ true / (predicted @ predicted or 1.0))) > 0:
        size = max(slope, 1 / slope)
        # A weak model can be off by a small factor honestly.
        is_clear = size >= _LARGE_FACTOR or skill.of_values(true, predicted * slope).value >= _STRONG
        if is_clear and size >= _LEAST_FACTOR:
            power = 10.0 ** round(math.log10(size))
            is_power = abs(math.log(power / size)) < 0.2
            told = f"{power:,g}" if is_power else f"about {float(f'{size:.2g}'):,g}"
            scale = (power if is_power else size) ** (1 if slope > 1 else -1)
            cause = f"the values are in another unit, {told} times too {'small' if slope > 1 else 'large'}"
            yield "unit", cause, lambda values: values * scale


def _other_origins(true: Floats, predicted: Floats) -> Iterator[Undo]:
    """The repair for values that are off by an offset and a factor, as between °F and °C, if one fits."""
    line = best_line(true, predicted)
    is_far_off = abs(predicted.mean() - true.mean()) > _FAR_OFF * true.std()
    is_like_scale = 1 / _LEAST_FACTOR < np.diff(line(np.arange(2.0)))[0] < _LEAST_FACTOR
    if is_far_off and is_like_scale and skill.of_values(true, line(predicted)).value >= _STRONG:
        yield "unit", f"the values are in another unit: {described(line)}", line


def described(line: Callable[[Floats], Floats]) -> str:
    offset, slope = line(np.zeros(1))[0], np.diff(line(np.arange(2.0)))[0]
    return f"the truth is about {slope:.3g} × the prediction {'+' if offset >= 0 else '-'} {abs(offset):.3g}"


def _log_scales() -> Iterator[Undo]:
    yield "log-scale", "the values are on a log scale", np.exp
    yield "log-scale", "the values are on a log scale, log(1 + y)", np.expm1
    yield "log-scale", "the values are on a log scale, to base 10", lambda values: 10**values
    yield "log-scale", "the values are on a log scale, to base 2", np.exp2
    yield "square-root", "the values are square roots", np.square
    yield "log-scale", "the truth is on a log scale, and the values are not", lambda v: np.log(v.clip(1e-9))


def _normalised(true: Floats, predicted: Floats) -> Iterator[Undo]:
    if abs(true.mean()) < 1.5 and 0.1 < true.std() < 2.5:
        return  # The truth is almost standard itself, so these could be the predictions of a biased model.
    centre, spread, line = predicted.mean(), predicted.std(), best_line(true, predicted)
    slope = float(np.diff(line(np.arange(2.0)))[0])
    is_standard = abs(centre) < 0.7 and (predicted.min() < -0.25 or abs(centre) < 0.8 * spread)
    is_fraction = predicted.min() > -0.25 and predicted.max() < 1.25 and not 0.2 < np.ptp(true) < 4
    if is_standard and 0.1 < spread < 1.6 and 1 / 3 < slope / true.std() < 3:
        yield "standardised", "the values are standardised, to mean 0 and variance 1", line
    elif is_fraction and 1 / 3 < slope / np.ptp(true) < 3:
        yield "standardised", "the values are scaled to lie between 0 and 1", line
