"""A doubt: a warning that carries a second honest reading of the files."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from glyphaudit.analysis.targets import Target
from glyphaudit.core import RunScores, Task
from glyphaudit.model import Finding
from glyphaudit.study.suites import remade


@dataclass(frozen=True)
class Doubt:
    finding: Finding
    """A warning whose key is its own, and whose remedy says what settles the doubt."""
    tasks: tuple[str, ...]
    """The names of the tasks that it is about. The finding's `variants`, if any, narrow it further."""
    reading: str
    """The second reading, as a clause: "the samples are grouped by patient_id"."""
    reread: Callable[[Task], Task] | None = None
    """Gives a task under that reading. None where none can be computed, which leaves a claim open."""
    settled_by: str | None = None
    """How the plan has settled it. It is then not raised, but a sender's plan is relaxed."""
    options: dict[str, str] = field(default_factory=dict)
    """The options, by key, that adopt the second reading."""
    configuration: str | None = None
    """The one that it is about, in a seed experiment."""

    def concerns(self, target: Target) -> bool:
        if self.configuration and self.configuration not in target.variants:
            return False
        named, sources = set(self.finding.variants), target.task.sources
        runs = {run.name for task in sources for run in task.runs.values() if run.variant in target.variants}
        tasks = {task.name for task in sources}
        return not tasks.isdisjoint(self.tasks) and (not named or bool(named & (runs | tasks)))

    def applied(self, task: Task) -> Task:
        """A task under the second reading, even one that pools seeds or tasks."""
        return remade(task, lambda one: self.reread(one) if self.reread and one.name in self.tasks else one)


def warning_about(task: Task, variants: list[str], code: str, message: str, remedy: str) -> Finding:
    """A warning about these variants on one task, filed under the first one's file."""
    about = {"path": task.runs[variants[0]].path, "variants": tuple(variants), "subject": task.name}
    return Finding.of(code, "warning", message, remedy=remedy, **about)


def with_scores(metric: str, changed: dict[str, RunScores], task: Task) -> Task:
    """With other scores under this metric for some variants."""
    scores = {name: task.scores[name] | {metric: own} for name, own in changed.items()}
    return replace(task, scores=task.scores | scores)
