"""Damage that a run's outputs show, and how to test a claim without it."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from glyphaudit.stats.aggregates import Flags

Counts = NDArray[Any]

UNPREDICTED = "unpredicted-class"
"""The code of the flaw that a class is never predicted. It is excused in a dummy baseline."""
_BY_LUCK = 1e-4
_RARER = 3


class Flaw(Struct, frozen=True):
    """Damage in a variant's predictions, and how to test a claim without it.

    With neither `rows` nor `undo` the claim cannot be tested again, and stays inconclusive.
    """

    code: str
    """The cause in a word or two, which ends the finding's code: "twice"."""
    sign: str
    """What the files show. It follows the variant's name: "lists 600 detections twice"."""
    reading: str
    """The second reading, as a clause: "each detection counts once"."""
    rows: Flags | None = None
    """The damaged rows. Their samples are left out, in every variant."""
    undo: Callable[[Any], Any] | None = None
    """Gives predictions of this kind without the damage. It is applied to every variant, sound or not."""


class ChanceSign(Struct, frozen=True):
    """Evidence that predictions are at or below chance because they are broken, and not merely weak."""

    cause: Literal["constant", "below-chance", "confident", "shuffled", "scale"]
    evidence: str
    """What the files show, as a clause: "its values vary as the truth does"."""
    changed: Any = None
    """For "scale", the predictions on the truth's scale. For "constant", the labels without their scores."""


def never_predicted(true: Counts, predicted: Counts, hits: Counts) -> Flags:
    """For each class, whether the model never predicts it, although it finds the others too often for luck.

    Each argument counts samples or objects by class. The rarest classes are not flagged, since a model may
    honestly ignore them.
    """
    named = (predicted > 0) & (true > 0)
    if not named.any() or not hits[named].any():
        return np.zeros(len(true), bool)
    recall = np.quantile(hits[named] / true[named], 0.25)
    is_unlikely = (1 - recall / 2) ** true < _BY_LUCK / len(true)
    return np.asarray((predicted == 0) & is_unlikely & (_RARER * true >= true[named].min()))
