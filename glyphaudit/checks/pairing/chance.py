"""Do the predictions depend on the samples at all?"""

from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import about
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Task
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.values import Regressions

_FEWEST = 10


@rule(
    "pairing.chance",
    "Predictions depend on the samples",
    remedy="Check that the model was trained and loaded, and that its rows are in the truth's order.",
    idle="there are no labels or values",
    needs=("variants",),
)
def chance(facts: Facts) -> Steps:
    """A constant prediction is a warning: on imbalanced data it can have the best accuracy.

    A baseline at chance whose outputs are confident is more often shuffled than poor, and anything beats it.
    So is one whose labels or values are distributed as no guesses are. A claim against it is inconclusive
    until a reviewer waives the warning. Where a baseline's values follow the truth on another scale, a claim
    is tested again with them rescaled.
    """
    doubted = {
        (one.subject, *one.variants) for one in facts.analysis.findings if one.rule == "pairing.chance"
    }
    for task in facts.study.evaluations:
        for name in task.scores:
            if not isinstance(task.predictions[name], Classifications | Regressions):
                continue
            yield Outcome(examined=len(task.runs[name]))
            is_explained = name in task.repairs or (task.name, name) in doubted
            if not is_explained and (constant := _constant(task, name)):
                yield warning(
                    "pairing.chance.constant",
                    f"{name} makes a constant prediction: it always predicts {constant}",
                    remedy="Check that it is meant to. On imbalanced data, compare by --metric macro_f1.",
                    **about(task, name),
                )


def _constant(task: Task, variant: str) -> str | None:
    own = task.predictions[variant]
    assert isinstance(own, Classifications | Regressions)
    rows = task.runs[variant].first_rows[task.present(variant)]
    if len(rows) < _FEWEST or np.ptp(own.predicted[rows]) > 0 or np.ptp(own.true[rows]) == 0:
        return None
    if isinstance(own, Regressions):
        return f"{own.predicted[rows[0]]:g}"
    if own.scores is not None and np.ptp(own.scores[rows], axis=0).any():
        labels_alone = replace(own, scores=None)
        if not any(scores.under(labels_alone) for scores in task.scores[variant].values()):
            return None  # Only the scores are measured, and those vary.
    return own.classes[own.predicted[rows[0]]] if own.decided else "the same score"
