"""What the application shares with its screens."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from glyphaudit.model import Request
from glyphaudit_tui.look import Depth
from glyphaudit_tui.review_session import ReviewSession
from glyphaudit_tui.threads import AuditRun

Parser = Callable[[Sequence[str]], Request]
"""From the words after `glyphaudit` to the audit that they ask for. It raises UsageError."""


@dataclass
class State:
    audit: AuditRun
    session: ReviewSession
    depth: Depth
    arguments: Sequence[str] = ()
    """The words after `glyphaudit` that ask for this audit. Empty for a package, whose plan has them."""
    folder: Path | None = None
    """The folder with no plan that was opened, as the user gave it. It is now the working folder."""

    def command_for(self, arguments: Sequence[str]) -> str:
        """As it is typed in the shell that the workbench was started from."""
        command = shlex.join(["glyphaudit", *arguments])
        return (
            command if self.folder in (None, Path()) else f"cd {shlex.quote(str(self.folder))} && {command}"
        )

    @property
    def command(self) -> str:
        """What prints the verdict on show, with the review if there is one."""
        command, report, path = self.command_for(self.arguments), self.session.report, self.session.path
        if not (report and report.review and path):
            return command
        if path.is_relative_to(Path.home()):
            return f"{command} --review ~/{shlex.quote(str(path.relative_to(Path.home())))}"
        return f"{command} --review {shlex.quote(str(path))}"
