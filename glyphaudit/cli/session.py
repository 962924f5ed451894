"""Run an audit for a command: in the workbench, or printed with its exit code."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import Checked, Progress, Report, Request, UsageError
from glyphaudit.model.options import without
from glyphaudit.model.words import visible
from glyphaudit.render import Format, render
from glyphaudit.storage import atomic
from glyphaudit.verdict import FailOn, exit_code

if TYPE_CHECKING:
    from glyphaudit.engine import Audit

_QUIET_SECONDS = 0.7


def has_terminal() -> bool:
    return (
        sys.stdin is not None
        and sys.stdin.isatty()
        and sys.stdout.isatty()
        and os.environ.get("TERM") != "dumb"
    )


@contextmanager
def progress_line() -> Iterator[Callable[[str, int, int], None]]:
    """One line on a terminal's standard error, once the work has proved long."""
    due, shown = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else math.inf, False

    def show(label: str, done: int, total: int) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + 0.1, True
            share = done / total if total else 0
            print(
                f"\r\x1b[K[{'#' * int(share * 20):<20}] {share:4.0%} {visible(label)[-48:]}",
                end="",
                file=sys.stderr,
                flush=True,
            )

    try:
        yield show
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def audited(request: Request) -> "Audit":
    from glyphaudit.engine import run

    with progress_line() as show:

        def listen(event: Progress | Checked) -> None:
            if isinstance(event, Progress):
                show(event.path, event.done, event.total)

        return run(request, listen)


def emit(content: str, output: Path | None = None) -> None:
    data = content.encode(errors="backslashreplace")
    if output is not None and output.exists() and not output.is_file():
        output.write_bytes(data)  # such as /dev/stdout, which must not be replaced
    elif output is not None:
        atomic.write(output.resolve(), data)
    else:
        try:
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            # The reader has what it wanted. Stop Python flushing again, which would change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_report(report: Report, verbose: bool = False) -> None:
    if sys.stdout.isatty():
        from rich.console import Console

        from glyphaudit.render import text

        console = Console()
        console.print(text.renderable(report, verbose), width=min(console.width, 120))
    else:
        emit(render(report, "text", verbose=verbose))


def workbench(
    subject: Request | Path, review: Path | None, fail_on: FailOn, arguments: Sequence[str] = ()
) -> NoReturn:
    """The subject is a request, which `arguments` may spell, or a folder with no plan."""
    if not has_terminal():
        raise UsageError("The workbench needs a terminal.")
    from glyphaudit_tui import launch

    from glyphaudit.cli import request_of

    report = launch(subject, review, arguments, request_of)
    raise typer.Exit(2 if report is None else exit_code(report, fail_on))


def audit_options(arguments: dict[str, Any], *positional: str) -> dict[str, Any]:
    """Of a command's arguments, those that Python takes as keywords: all but the input and the output's."""
    others = {"tui", "review", "fail_on", "form", "output", "verbose", *positional}
    return {name: value for name, value in arguments.items() if name not in others}


@dataclass(frozen=True)
class Job:
    """An audit that a command line asks for, and how it is to be shown."""

    request: Request
    tui: bool
    form: Format | None
    output: Path | None
    fail_on: FailOn
    review: Path | None
    verbose: bool

    def perform(self, arguments: Sequence[str]) -> NoReturn:
        if self.tui and (self.form or self.output):
            raise UsageError("--format and --output have no effect with --tui.")
        if self.tui:
            words = without([word for word in arguments if word != "--tui"], ["review"])
            workbench(self.request, self.review, self.fail_on, words)
        printed(self.request, self.form, self.output, self.fail_on, self.review, self.verbose)


def printed(
    request: Request,
    form: Format | None,
    output: Path | None,
    fail_on: FailOn,
    review: Path | None,
    verbose: bool,
) -> NoReturn:
    audit = audited(request)
    report = audit.report
    if review is not None:
        from glyphaudit.handoff.review_file import apply_file

        report = apply_file(report, review, request.path)
    if output is not None:
        require_not_input(output, audit.evidence, review)
    if output is None and form in (None, "text"):
        show_report(report, verbose)
    else:
        emit(render(report, form or "text", audit.evidence, verbose), output)
        if output is not None:
            print(
                f"{report.status.upper()}: {visible(report.summary)}. Written to {output}.", file=sys.stderr
            )
    code = exit_code(report, fail_on)
    if code == 1 and report.status != "fail":
        print("Exit code 1, since --fail-on warning counts the open warnings.", file=sys.stderr)
    raise typer.Exit(code)
