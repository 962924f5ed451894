"""The trainings behind the runs of a seed experiment."""

from msgspec import Struct

from glyphaudit.core import Task
from glyphaudit.study.training.curves import Attempt


class Trainings(Struct, frozen=True):
    """The training runs behind one variant's scores."""

    attempts: list[Attempt]
    """The attempt behind each of the variant's scores."""
    retried: list[Attempt]
    """The attempts that gave no score, and whose seed was run again."""
    states_seeds: bool = True
    """False where no run states its seed, so that the runs are numbered in the order of their paths."""


def trainings_of(task: Task) -> dict[str, Trainings]:
    """Each variant's trainings; empty if the task comes from a table with one result a run."""
    return {name: run.source for name, run in task.runs.items() if isinstance(run.source, Trainings)}
