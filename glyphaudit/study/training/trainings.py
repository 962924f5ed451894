"""The trainings behind the runs of a seed experiment."""

from dataclasses import dataclass

from glyphaudit.core import Task
from glyphaudit.study.training.curves import Attempt


@dataclass(frozen=True)
class Trainings:
    """The source of a variant's run."""

    attempts: list[Attempt]
    """One for each row."""
    retried: list[Attempt]
    """Those that gave no score, and whose seed was run again."""


def trainings_of(task: Task) -> dict[str, Trainings]:
    """By variant. It is empty for a table that holds one result a run."""
    return {name: run.source for name, run in task.runs.items() if isinstance(run.source, Trainings)}
