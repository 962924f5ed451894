"""What a kind of prediction must offer, and what it is given."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from glyphaudit.core import Diagnostics, Metric, Predictions, Run, Task
from glyphaudit.model import ReadError
from glyphaudit.model.plan import Plan
from glyphaudit.storage import progress
from glyphaudit.storage.files import Files, attempt

Joined = dict[str, Predictions | ReadError]


class Setup(Struct, frozen=True):
    plan: Plan
    files: Files
    diagnostics: Diagnostics
    wanted: tuple[Metric, ...]
    """The registered metrics that the plan names."""

    def wants(self, kind: type[Predictions]) -> list[str]:
        return [metric.name for metric in self.wanted if metric.kind is kind]

    @property
    def wants_scores(self) -> bool:
        return any(metric.from_scores for metric in self.wanted)


class Kind(Struct, frozen=True):
    accepts: Callable[[Task, Setup, Run], bool]
    join: Callable[[Task, Setup, list[Run]], Joined]
    """Joins all the runs of this kind with the truth, which is so read only once. A blocked run is left out.
    """


def one_by_one(join: Callable[[Task, Setup, Run], Predictions]) -> Callable[[Task, Setup, list[Run]], Joined]:
    return lambda task, setup, runs: {
        run.name: attempt(partial(join, task, setup), run)
        for run in progress.counted(runs, "joining results with the truth")
    }
