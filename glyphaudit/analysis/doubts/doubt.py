"""A doubt: a warning that carries a second honest reading of the files."""

from collections.abc import Callable
from dataclasses import dataclass

from glyphaudit.analysis.targets import Target
from glyphaudit.core import Task
from glyphaudit.model import Finding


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

    def concerns(self, target: Target) -> bool:
        named = set(self.finding.variants)
        return target.task.name in self.tasks and (
            not named or bool(named & {*target.variants, target.task.name})
        )
