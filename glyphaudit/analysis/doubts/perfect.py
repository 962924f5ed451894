"""Predictions that equal the truth throughout, as a truth that was exported twice does."""

from collections.abc import Iterator

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, warning
from glyphaudit.analysis.doubts.tuned_cutoff import cut_of
from glyphaudit.core import Flags, Task
from glyphaudit.study.load import Study

_MOST_MISTAKES = 25
"""If a rival makes more mistakes than this, even a model ten times as good would seldom make none."""
_USUAL_ERROR_RATE = 0.1
_REMEDY = "Check that the truth was not exported in their place, or waive pairing.distinct in a review."


def find(study: Study) -> Iterator[Doubt]:
    """A doubt for each variant with no mistake. On an easy or small test set it is only a warning."""
    for task in study.evaluations:
        wrong = {name: rows for name in task.predictions if (rows := _mistakes(task, name)) is not None}
        for name, own in wrong.items():
            if own.any() or not own.size or (task.truth and task.truth.paths == task.runs[name].paths):
                continue
            why = _why_unlikely(task, name, wrong)
            message = f"The predictions of {name} equal the truth throughout{why}"
            finding = warning("pairing.distinct.perfect", message, _REMEDY, **about(task, name))
            yield Doubt(finding, (task.name,) if why else (), f"{name} may be a copy of the truth")


def _mistakes(task: Task, variant: str) -> Flags | None:
    """For each row that has a result, whether it differs from the truth. None for a table of scores."""
    own, scores = task.predictions[variant], task.main_scores(variant)
    if (wrong := own.wrong_rows()) is not None:
        return np.asarray(wrong[task.runs[variant].by_row(task.present(variant), False)])
    if own.precomputed or scores is None:
        return None
    return np.asarray(np.asarray(scores.values)[scores.usable] != float(bool(scores.metric.higher_is_better)))


def _why_unlikely(task: Task, variant: str, wrong: dict[str, Flags]) -> str:
    """Why a perfect result is unlikely, as the end of a message; "" where it may be honest."""
    if cut := cut_of(task, variant):
        if len(np.unique(cut.probabilities[:1000])) > 2:
            return ""  # labels that follow from scores with many values are the model's own
    elif (sign := task.predictions[variant].sign_of_copy()) is not None:
        return sign and f", {sign}"
    # The mistakes of a variant that only guesses do not show how hard the samples are.
    rivals = {
        name: int(rows.sum())
        for name, rows in wrong.items()
        if rows.any() and task.predictions[name].beats_chance()
    }
    if not rivals:
        is_large = len(wrong[variant]) * _USUAL_ERROR_RATE > _MOST_MISTAKES
        return f", on all {len(wrong[variant]):,} rows" if is_large else ""
    best = min(rivals, key=lambda name: rivals[name])
    return f", where {best} differs from it on {rivals[best]:,} rows" if rivals[best] > _MOST_MISTAKES else ""
