"""The metrics that a report may state. Those that the audit has not computed are computed when it does."""

from collections.abc import Iterable
from dataclasses import replace

from glyphaudit.core import Metric, Task
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.study.scoring import compute
from glyphaudit.tracing.recomputed.labels import Meaning
from glyphaudit.tracing.recomputed.quantities import Quantity, resolve


class Catalogue:
    """Finds the recomputed quantities that a label may mean.

    `tasks` are copies, so that a metric computed here does not enter the audit's results.

    A suite comes first, since a label that names no task most likely means it.
    """

    def __init__(self, plan: Plan, tasks: Iterable[Task]) -> None:
        self.plan = plan
        self.tasks = [
            replace(task, scores={name: dict(own) for name, own in task.scores.items()})
            for task in sorted(tasks, key=lambda task: not task.suite)
        ]
        self.computable: dict[str, Metric] = {
            metric.name: metric
            for task in self.tasks
            for predictions in task.predictions.values()
            for metric in registry.for_kind(predictions)
            if not metric.pattern
        }
        self._tried: set[str] = set()

    def add(self, name: str) -> None:
        if name in self.computable and name not in self._tried:
            self._tried.add(name)
            for task in self.tasks:
                _add_to(task, name)

    def add_all(self) -> None:
        for name, metric in self.computable.items():
            if not metric.slow:
                self.add(name)

    def resolve(self, meaning: Meaning, only: str | None = None) -> list[Quantity]:
        if meaning.understood and meaning.metric:
            self.add(meaning.metric)
        return resolve(meaning, self.tasks, self.plan, only)


def _add_to(task: Task, name: str) -> None:
    if task.is_pooled:
        return
    for variant, own in task.scores.items():
        predictions = task.predictions[variant]
        metric = None if name in own else registry.computed(name, predictions)
        if metric and (scores := compute(replace(metric, primary=False), predictions, task.runs[variant])):
            own[name] = replace(scores, required=False)
