"""Class scores as probabilities, percentages or logits, each of shape (rows, classes)."""

import numpy as np

from glyphaudit.core import Floats


def are_probabilities(scores: Floats) -> bool:
    """Whether the scores are probabilities or percentages, and not logits."""
    finite = np.isfinite(scores)
    known = scores if finite.all() else scores[finite.all(1)]
    return bool(
        known.size and known.min() >= 0 and (known.max() <= 1 or np.allclose(known.sum(1), 100, 0.02))
    )


def ranking(scores: Floats) -> Floats:
    """Values that order each class's samples as its probability does. A softmax would tie large logits."""
    if are_probabilities(scores):
        return scores
    with np.errstate(invalid="ignore"):
        below = scores - scores.max(1, keepdims=True)
        rest = np.exp(np.sort(below, 1)[:, :-1]).sum(1, keepdims=True)
        values = scores - scores[:, ::-1] if scores.shape[1] == 2 else below - np.log1p(rest)
    # Rounded, so that float noise does not part 0.3 - 0.1 from 0.4 - 0.2.
    mantissa, exponent = np.frexp(values)
    return np.asarray(np.ldexp(mantissa.round(11), exponent))


def probabilities(scores: Floats) -> Floats | None:
    """The scores as probabilities, by softmax if they are logits.

    None where a row of probabilities does not sum to 1, as far as rounding to two places allows.
    """
    if not are_probabilities(scores):
        with np.errstate(invalid="ignore"):
            odds = np.exp(scores - scores.max(1, keepdims=True))
        return np.asarray(odds / odds.sum(1, keepdims=True))
    chances = scores / (100 if np.nanmax(scores) > 1 else 1)
    return None if (np.abs(chances.sum(1) - 1) > min(0.1, 0.0051 * scores.shape[1])).any() else chances


def second_probability(scores: Floats) -> Floats:
    """The probability of the second of two classes."""
    if are_probabilities(scores):
        return np.asarray(scores[:, 1] / (100 if np.nanmax(scores) > 1 else 1))
    return np.asarray((1 + np.tanh((scores[:, 1] - scores[:, 0]) / 2)) / 2)
