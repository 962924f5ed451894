"""What goes into the engine, and what it reports while it works."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from glyphaudit.model.errors import Question
from glyphaudit.model.plan import Plan
from glyphaudit.model.report import CheckResult, Finding


class Request(Struct, frozen=True, kw_only=True):
    """What to audit: the package at `path`, or loose result files, which the plan `bare` describes."""

    path: Path | None = None
    bare: Plan | None = None
    trace: tuple[Path, ...] | None = None
    """For `glyphaudit trace`: the reports to check. Empty means all in the folder; None is no trace."""
    since: str | None = None
    """For a trace: the git revision whose results tell which of the reports' numbers are stale."""
    in_memory: dict[str, tuple[Any, str]] = {}
    """Tables and arrays from Python, each with its SHA-256, by the name that stands for its path."""
    data: Path | None = None
    plan: Path | None = None
    """The recipient's plan. It replaces the package's own."""
    terms: Plan | None = None
    """The recipient's --claim and --truth. They are added to the package's plan, if it has one."""
    replay: bool = False
    model: str | None = None
    """`module:Class`, from the person who runs the audit and never from the package."""
    allowed_signers: Path | None = None
    scheduler: str | None = None
    sealed: bool = True
    """False takes the files as they are now, as if the manifest had just been written."""
    parsed: dict[Any, Any] | None = None
    """A cache of parsed files. Audits that share it read each file once, and do not see later changes."""


class Progress(Struct, frozen=True):
    """How far the file or step named `label` has got. The total is unknown unless it is above `done`."""

    label: str
    done: int
    total: int

    @property
    def share(self) -> float | None:
        """The fraction that is done, or None if the total is unknown."""
        return self.done / self.total if self.done < self.total else None


class Checked(Struct, frozen=True):
    """The event that one rule has finished, with its findings."""

    result: CheckResult
    findings: tuple[Finding, ...]


class Cancelled(BaseException):
    """Raise this from the engine's listener to stop an audit."""


class PlanQuestion(Question):
    """A question about a plan file. It is answered by editing that file, not by giving an option."""
