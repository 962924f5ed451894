"""What goes into the engine, and what it reports while it works."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from glyphaudit.model.errors import Question
from glyphaudit.model.plan import Plan
from glyphaudit.model.report import CheckResult, Finding


class Request(Struct, frozen=True, kw_only=True):
    """One audit: a package at `path`, or bare files described by the `bare` plan."""

    path: Path | None = None
    bare: Plan | None = None
    trace: tuple[Path, ...] | None = None
    """Not None traces the reports of the folder at `path`: these, or with none given all of them."""
    since: str | None = None
    """For a trace: the git revision whose results tell which of the reports' numbers are stale."""
    in_memory: dict[str, tuple[Any, str]] = {}
    """Tables and arrays from Python, each with its SHA-256, by the name that stands for its path."""
    data: Path | None = None
    plan: Path | None = None
    """The recipient's plan. It replaces the package's own."""
    terms: Plan | None = None
    """The recipient's own claims and truth, which join the package's plan. It is the whole plan for a
    package that has none.
    """
    replay: bool = False
    model: str | None = None
    """`module:Class`, from the person who runs the audit and never from the package."""
    allowed_signers: Path | None = None
    scheduler: str | None = None
    sealed: bool = True
    """False takes the files as they are now, as if the manifest had just been written."""
    parsed: dict[Any, Any] | None = None
    """Give the same dict to several audits, and each file is read once. They all see it as it was then."""


class Progress(Struct, frozen=True):
    """`label` is the file or the work in hand. A `total` that is not above `done` is unknown."""

    label: str
    done: int
    total: int

    @property
    def share(self) -> float | None:
        return self.done / self.total if self.done < self.total else None


class Checked(Struct, frozen=True):
    """One rule has ended."""

    result: CheckResult
    findings: tuple[Finding, ...]


class Cancelled(BaseException):
    """Raise this from the engine's listener to stop an audit."""


class PlanQuestion(Question):
    """A question that a stored plan leaves open. Its answer is a key of that plan, and no option."""
