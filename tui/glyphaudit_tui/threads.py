"""Work off the screen's thread. The threads are daemons, since Textual's own workers would delay quitting."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec.structs import replace
from textual.message_pump import MessagePump

from glyphaudit.model import Cancelled, Checked, Progress, Request

if TYPE_CHECKING:
    from glyphaudit.engine import Audit
    from glyphaudit.render.changes import Changes

T = TypeVar("T")


@dataclass
class Earlier:
    """The earlier delivery that `diff` compares with, and its review file if --review named one."""

    request: Request
    review: Path | None
    audit: "Audit | None" = None


class AuditRun:
    """One run of the engine. The screen polls it, so no number of events can flood the screen."""

    def __init__(
        self, request: Request, parsed: dict[Any, Any] | None = None, earlier: Earlier | None = None
    ) -> None:
        self.request, self.earlier = request, earlier
        self.parsed = {} if parsed is None else parsed
        """The files as they were read. A run that is given these reads none of them again."""
        self.progress: Progress | None = None
        self.checked: list[Checked] = []
        self.result: Audit | None = None
        self.changes: Changes | None = None
        """What changed since the earlier delivery, if there is one."""
        self.error: Exception | None = None
        self.reasons: dict[str, str] = {}
        """Why each rule matters, by its id."""
        self.finished = False
        """Set by the screen's thread, once it has taken the result or the error."""
        self._cancelled = False

    def start(self, ended: Callable[["AuditRun"], object]) -> None:
        threading.Thread(target=self._work, args=(ended,), name="audit", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True

    def _work(self, ended: Callable[["AuditRun"], object]) -> None:
        try:
            from glyphaudit import engine
            from glyphaudit.checks import RULES

            self.reasons = {rule.id: rule.why for rule in RULES}
            result = engine.run(replace(self.request, parsed=self.parsed), self._listen)
            self.changes = self._since(self.earlier, result) if self.earlier else None
            self.result = result
        except Cancelled:
            return
        except Exception as error:
            self.error = None if self._cancelled else error
        if not self._cancelled:
            ended(self)

    def _since(self, earlier: Earlier, later: "Audit") -> "Changes":
        from glyphaudit import engine
        from glyphaudit.handoff.diff import second_round
        from glyphaudit.handoff.review_file import review_of

        audit = earlier.audit = earlier.audit or engine.run(earlier.request, self._follow)
        return second_round(audit, later, review_of(audit.report, earlier.request.path, earlier.review))

    def _follow(self, event: Progress | Checked) -> None:
        if self._cancelled:
            raise Cancelled
        if isinstance(event, Progress):
            self.progress = event

    def _listen(self, event: Progress | Checked) -> None:
        self._follow(event)
        if isinstance(event, Checked):
            self.checked.append(event)


class Newest(Generic[T]):
    """Runs one job at a time and shows only the newest, so that a held key queues up no work."""

    def __init__(self, owner: MessagePump, show: Callable[[T], None]) -> None:
        self._owner, self._show = owner, show
        self._wanted: Callable[[], T] | None = None
        self.busy = False

    def ask(self, job: Callable[[], T] | None) -> None:
        """Run this job next, in place of any that is waiting. With None, the running one is just ignored."""
        self._wanted = job
        if job is not None and not self.busy:
            self.busy = True
            threading.Thread(target=self._work, args=(job,), name="sample", daemon=True).start()

    def _work(self, job: Callable[[], T]) -> None:
        outcome: T | Exception
        try:
            outcome = job()
        except Exception as error:
            outcome = error
        self._owner.call_later(self._arrive, job, outcome)

    def _arrive(self, job: Callable[[], T], outcome: T | Exception) -> None:
        self.busy = False
        if job is not self._wanted:
            self.ask(self._wanted)
        elif isinstance(outcome, Exception):
            raise outcome
        else:
            self._show(outcome)
