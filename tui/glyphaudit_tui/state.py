"""What the application shares with its screens."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from glyphaudit.model import Question, Request, UsageError
from glyphaudit.model.locations import without_credentials
from glyphaudit.model.reading import FileReading, OpenQuestion, Reading
from glyphaudit_tui import command_line
from glyphaudit_tui.look import Depth
from glyphaudit_tui.review_session import ReviewSession
from glyphaudit_tui.threads import AuditRun

Parser = Callable[[Sequence[str]], Request]
"""Turns the words after `glyphaudit` into a request, or raises UsageError."""


@dataclass
class State:
    audit: AuditRun
    session: ReviewSession
    depth: Depth
    arguments: Sequence[str] = ()
    """The words after `glyphaudit` that ask for this audit."""
    folder: Path | None = None
    """The folder with no plan that was opened, as the user gave it. It is now the working folder."""
    reading: Reading = field(default_factory=Reading)
    """How the files were read, in the latest audit that got that far."""
    earlier_arguments: list[Sequence[str]] = field(default_factory=list)
    _folder_paths: dict[str, None] = field(default_factory=dict)

    def take_reading(self) -> None:
        """Update `reading` from the audit that has just ended."""
        error, result = self.audit.error, self.audit.result
        if result:
            scores, reading = result.report.scores, result.report.reading
            self.reading = replace(
                reading,
                variants=reading.variants or tuple(dict.fromkeys(score.variant for score in scores)),
                metrics=reading.metrics or tuple(dict.fromkeys(score.metric for score in scores)),
            )
        elif isinstance(error, Question) and error.reading:
            self.reading = error.reading
        if self.folder and self.reading.files and command_line.split(self.arguments)[0] == ["."]:
            self._folder_paths.clear()  # this reading lists the whole folder anew
        if self.folder:
            self._folder_paths |= dict.fromkeys(file.path for file in self.files)

    @property
    def files(self) -> list[FileReading]:
        """The files to list. For a folder this includes those left out, so that they can be marked again."""
        plain = (replace(file, path=file.path.removeprefix("./")) for file in self.reading.files)
        read = {file.path: file for file in plain}
        left_out = (
            FileReading(path=path, role="not used") for path in self._folder_paths if path not in read
        )
        return [*read.values(), *left_out]

    @property
    def is_editable(self) -> bool:
        """Whether options can change how the files are read. For a package they cannot: its plan decides."""
        return bool(self.arguments) and self.audit.request.bare is not None

    @property
    def is_package(self) -> bool:
        return self.audit.request.bare is None and self.audit.request.trace is None

    @property
    def claims(self) -> list[str]:
        """The values of --claim in the command."""
        return command_line.values(self.arguments, "claim")

    @property
    def questions(self) -> Sequence[OpenQuestion]:
        """The questions that stopped the audit, if options can answer them."""
        error = self.audit.error
        if not (self.audit.finished and self.arguments and isinstance(error, Question)):
            return ()
        if not self.is_editable and any(choice.keys() != {"claim"} for choice in error.choices):
            return ()
        asked = error.reading.questions if error.reading else ()
        asked = asked or (OpenQuestion(text=str(error), answers=tuple(map(dict, error.choices))),)
        return asked if any(one.answers for one in asked) else ()

    def plan_text(self) -> str:
        """The audit.toml that asks for this audit. Raises UsageError where there can be none."""
        plan, result = self.audit.request.bare, self.audit.result
        if plan is None:
            raise UsageError("Only a comparison of plain files has a plan to save.")
        if result is None or not self.audit.finished:
            raise UsageError("The audit has not finished.")
        from glyphaudit.handoff.init.plan_text import plan_text

        return plan_text(result)

    def command_for(self, arguments: Sequence[str]) -> str:
        """The whole command for these arguments, as it is typed where the workbench was started."""
        command = shlex.join(["glyphaudit", *map(without_credentials, arguments)])
        return (
            command if self.folder in (None, Path()) else f"cd {shlex.quote(str(self.folder))} && {command}"
        )

    @property
    def command(self) -> str:
        """The shell command that prints the audit on screen, with --review if there is a review."""
        command, report, path = self.command_for(self.arguments), self.session.report, self.session.path
        if not (report and report.review and path):
            return command
        if path.is_relative_to(Path.home()):
            return f"{command} --review ~/{shlex.quote(str(path.relative_to(Path.home())))}"
        return f"{command} --review {shlex.quote(str(path))}"
