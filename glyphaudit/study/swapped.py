"""Files whose label and score columns have traded places."""

from dataclasses import replace

import numpy as np

from glyphaudit.core import Run, Task
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.predictions.answers import Answers, distinct, has_fractions
from glyphaudit.predictions.labels import Classifications
from glyphaudit.readers import cells

_LABELS = {"0", "1"}


def put_back(task: Task, plan: Plan) -> Task:
    """The task with swapped label and prediction columns exchanged again, so that they give one finding.

    Soft labels beside hard predictions look the same. So another file must hold the "predictions" as its
    labels, or the plan must ask for a metric of classes.
    """
    suspects = [run for run in task.runs.values() if _looks_swapped(run)]
    sound = [run for run in (task.truth, *task.runs.values()) if run and run not in suspects]
    asked = any(metric.kind is Classifications for name in plan.metrics for metric in registry.named(name))
    runs = dict(task.runs)
    for run in suspects:
        answers = run.outputs
        assert isinstance(answers, Answers)
        verdicts = [_same_labels(run, other, other is task.truth) for other in sound]
        if True in verdicts or (asked and False not in verdicts):
            exchanged = replace(answers, texts=answers.truth, truth=answers.texts, swapped=True)
            runs[run.name] = replace(run, outputs=exchanged)
    return replace(task, runs=runs)


def _looks_swapped(run: Run) -> bool:
    answers = run.outputs
    if not isinstance(answers, Answers) or answers.truth is None or answers.given != _LABELS:
        return False
    labels = distinct(answers.truth)
    return len(labels) > 2 and has_fractions(labels) and all(map(cells.is_number, labels))


def _same_labels(run: Run, other: Run, is_truth: bool) -> bool | None:
    """Whether the run's predictions are the other file's labels. None if that has none."""
    if not isinstance(other.outputs, Answers) or not isinstance(run.outputs, Answers):
        return None
    labels, predicted = other.outputs.texts if is_truth else other.outputs.truth, run.outputs.texts
    shared = np.flatnonzero((run.first_rows >= 0) & (other.first_rows >= 0))
    if labels is None or predicted is None or not shared.size:
        return None
    return bool((labels[other.first_rows[shared]] == predicted[run.first_rows[shared]]).all())
