"""Scores of two classes that belong to the other class, or to whichever class was predicted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.core import Flags, Index
from glyphaudit.core.repairs import Candidate, Repair, Skill, Trial, confirmed
from glyphaudit.predictions import class_scores
from glyphaudit.predictions.repairs import skill

if TYPE_CHECKING:
    from glyphaudit.predictions.labels import Classifications

_FAR_ABOVE, _BRIER_SHARE = 0.25, 0.85


def repair(written: "Classifications", trial: Trial) -> "Repair[Classifications] | None":
    found = confirmed(written, _candidates(written, trial), trial)
    return found if found and _fits_the_truth(found.predictions, trial.rows) else None


def _fits_the_truth(labels: "Classifications", rows: Index) -> bool:
    """Whether the Brier score is clearly better than a constant's, with or without balancing the classes.

    An untrained network can rank the samples backwards too, but its probabilities are useless either way.
    """
    assert labels.scores is not None
    if labels.order_only or not class_scores.are_probabilities(labels.scores[rows]):
        return True
    positive = labels.true[rows] == 1
    errors = (class_scores.second_probability(labels.scores[rows]) - positive) ** 2
    balanced = (errors[positive].mean() + errors[~positive].mean()) / 2
    return bool(min(errors.mean() / positive.var(), 4 * balanced) < _BRIER_SHARE)


def ranking_skill(labels: "Classifications", rows: Index) -> Skill:
    assert labels.scores is not None
    return skill.of_scores(labels.true[rows] == 1, class_scores.ranking(labels.scores[rows])[:, 1])


def never_below_half(labels: "Classifications", rows: Index) -> bool:
    """Whether the second class's probability is never below 0.5, as the winning class's would be."""
    assert labels.scores is not None
    scores = labels.scores[rows]
    return class_scores.are_probabilities(scores) and bool((scores[:, 1] >= scores[:, 0]).all())


def _candidates(written: "Classifications", trial: Trial) -> "Iterator[Candidate[Classifications]]":
    first, second = written.classes[:2]
    if never_below_half(written, trial.rows) and (stated := trial.stated_labels()) is not None:
        other_won = stated == first
        if other_won.any() and (stated == second).any():
            cause = (
                f"the scores are the confidence in the predicted class, not the probability of class {second}"
            )
            repaired = Repair("winning-class", cause, _exchanged(written, other_won))
            # Where most samples are of the second class, confidence alone ranks them better than chance.
            if ranking_skill(repaired.predictions, trial.fit).value > ranking_skill(written, trial.fit).value:
                yield Candidate(repaired, ranking_skill, _FAR_ABOVE, at_chance=1.0)
    if ranking_skill(written, trial.fit).value < 0:
        cause = f"the predictions are inverted: the scores are those of the other class, {first} for {second}"
        repaired = Repair("other-class", cause, _exchanged(written, np.ones(len(written.true), bool)))
        yield Candidate(repaired, ranking_skill, _FAR_ABOVE)


def _exchanged(written: "Classifications", rows: Flags) -> "Classifications":
    assert written.scores is not None
    scores = np.where(rows[:, None], written.scores[:, ::-1], written.scores)
    predicted = np.where(rows & np.isin(written.predicted, (0, 1)), 1 - written.predicted, written.predicted)
    return replace(written, scores=scores, predicted=predicted)
