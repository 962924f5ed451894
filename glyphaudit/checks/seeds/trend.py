"""Does each fold start afresh?"""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Floats
from glyphaudit.model.words import number

_BY_LUCK, _FEWEST = 0.005, 4


@rule(
    "seeds.trend",
    "Scores do not climb from fold to fold",
    remedy="Check that each fold trains a new model. If the folds follow time, nothing is wrong.",
    idle="there are no folds",
    needs=("seeds",),
)
def trend(facts: Facts) -> Steps:
    """A model that is not reset between folds has trained on each later fold's test rows, and so its score
    climbs with the fold's number. That only hints at how the runs were made, so it is a warning.
    """
    for task in facts.study.experiments:
        for name in task.scores if task.seeds and task.seeds.folds else ():
            if (scores := task.main_scores(name)) is None or task.seeds is None:
                continue
            values = np.asarray(scores.values)[scores.usable][: task.seeds.folds]
            yield Outcome(examined=len(values))
            if _climbs(-values if scores.metric.higher_is_better is False else values):
                yield warning(
                    "seeds.trend.climbs",
                    f"The {scores.metric.name} of {name} improves from {number(values[0])} in the first fold "
                    f"to {number(values[-1])} in the last, as if the model were not reset between folds",
                    path=task.runs[name].path,
                    variants=(task.name,),
                    subject=name,
                )


def _climbs(scores: Floats) -> bool:
    """Whether the score rises with the fold's number, by a t test on its logarithm, since the rise levels
    off.
    """
    from scipy.special import stdtr

    if len(scores) < _FEWEST or not np.ptp(scores):
        return False
    correlation = min(float(np.corrcoef(scores, np.log(np.arange(len(scores)) + 1))[0, 1]), 1 - 1e-12)
    freedom = len(scores) - 2
    return (
        correlation > 0 and stdtr(freedom, -correlation * np.sqrt(freedom / (1 - correlation**2))) < _BY_LUCK
    )
