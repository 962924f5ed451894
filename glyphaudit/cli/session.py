"""Run an audit for a command: in the workbench, or printed with its exit code."""

import os
import shlex
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from msgspec import Struct

from glyphaudit.cli.options import OUTPUT, option, switch
from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import Progress, Report, Request, UsageError
from glyphaudit.model.command_line import without
from glyphaudit.model.verdict import FailOn, exit_code
from glyphaudit.model.words import visible
from glyphaudit.render import Format, render
from glyphaudit.storage import atomic, progress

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


class _ProgressLine:
    """A line of progress. Its own thread draws it, so that its clock runs on while a library is busy."""

    def __init__(self) -> None:
        self.latest = Progress("starting", 0, 0)
        self.ended = threading.Event()

    def listen(self, event: Progress) -> None:
        self.latest = event

    def draw(self) -> None:
        started = time.monotonic()
        if self.ended.wait(_QUIET_SECONDS):
            return
        with suppress(OSError):  # the terminal may close
            while not self.ended.is_set():
                share, label = self.latest.share, visible(self.latest.label)
                bar = "" if share is None else f"[{'#' * int(share * 20):<20}] {share:4.0%} "
                start = f"{time.monotonic() - started:3.0f} s {bar}"
                width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 3
                line = start + label[-max(1, width - len(start)) :]
                print(f"\r\x1b[K{line[:width]}", end="", file=sys.stderr, flush=True)
                self.ended.wait(0.1)
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def working(label: str = "") -> Iterator[Callable[[Progress], None]]:
    """Show progress in one line of a terminal's standard error, once the work has taken 0.7 seconds."""
    if outer := progress.watcher.get():
        with progress.step(label):
            yield outer.listener
    elif not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda _: None
    else:
        line = _ProgressLine()
        thread = threading.Thread(target=line.draw, daemon=True)
        thread.start()
        try:
            with progress.told_to(line.listen), progress.step(label):
                yield line.listen
        finally:
            line.ended.set()
            thread.join()


def audited(request: Request) -> "Audit":
    with working():
        from glyphaudit.engine import run

        return run(request)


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


def _as_text(report: Report, verbose: bool) -> str:
    """The report as text, in colour if it goes to a terminal."""
    if not sys.stdout.isatty():
        return render(report, "text", verbose=verbose)
    from rich.console import Console

    from glyphaudit.render import text

    console = Console()
    with console.capture() as captured:
        console.print(text.renderable(report, verbose), width=min(console.width, 120))
    return captured.get()


@dataclass(frozen=True)
class Display:
    """How an audit is shown, and what decides its exit code."""

    format: Annotated[
        Format | None, option("FORMAT", f"One of {', '.join(get_args(Format))}. Default: text.", OUTPUT)
    ] = None
    output: Annotated[
        Path | None, option("FILE", "Write the audit to this file.", OUTPUT, "--output", "-o")
    ] = None
    verbose: Annotated[bool, switch("--verbose", "Print every check, table and note.", OUTPUT, "-v")] = False
    fail_on: Annotated[
        FailOn,
        option(
            "LEVEL", "Exit non-zero on this outcome or a worse one: `warning`, `unproven` or `error`.", OUTPUT
        ),
    ] = "unproven"
    review: Annotated[
        Path | None, option("FILE", "Apply a review that `glyphaudit review` saved.", OUTPUT)
    ] = None

    @property
    def prints(self) -> bool:
        """Whether the audit must be printed, because of an option or because there is no terminal."""
        return bool(self.verbose or self.format or self.output) or not has_terminal()


class Job(Struct, frozen=True):
    """An audit that a command line asks for. The workbench can build one without running it."""

    request: Request
    display: Display
    tui: bool
    folder: Path | None = None
    """Set for a folder of results that was given with no claim or option. The workbench then browses it."""

    def perform(self, arguments: Sequence[str]) -> int:
        if not self.tui:
            return printed(self.request, self.display)
        if self.display.format or self.display.output:
            raise UsageError("--format and --output have no effect with --tui.")
        if self.folder is not None:
            return workbench(self.folder, self.display)
        words = without([word for word in arguments if word != "--tui"], ["review"])
        return workbench(self.request, self.display, words)


def workbench(
    subject: Request | Path,
    display: Display,
    arguments: Sequence[str] = (),
    earlier: tuple[Request, Path | None] | None = None,
) -> int:
    """Open the workbench, and return the exit code.

    `subject` is either a request, whose command line is `arguments`, or a folder with no plan. `earlier` is
    an earlier delivery to compare it with, and the file with the review of that delivery.
    """
    if not has_terminal():
        raise UsageError("The workbench needs a terminal.")
    from glyphaudit_tui import launch

    from glyphaudit.cli import request_of

    report = launch(subject, display.review, arguments, request_of, earlier)
    return 2 if report is None else exit_code(report, display.fail_on)


def _mention_saved_review(report: Report, request: Request) -> None:
    from glyphaudit.handoff import review, review_file

    saved = review_file.saved_for(report, request.path)
    if saved is None:
        return
    path, record = saved
    if review.changes(record, report):
        line = f"The saved review {path} is of an earlier version, and was not applied."
    else:
        decisions = "".join(f" ({one.outcome} by {one.reviewer})" for one in record.decisions)
        line = f"A saved review{decisions} was not applied. To apply it: --review {shlex.quote(str(path))}"
    print(visible(line), file=sys.stderr)


def printed(request: Request, display: Display) -> int:
    """Audit, write the report, and return the exit code."""
    review, output = display.review, display.output
    with working():
        audit = audited(request)
        report = audit.report
        if review is not None:
            from glyphaudit.handoff.review_file import apply_file

            report = apply_file(report, review, request.path)
        if output is not None:
            require_not_input(output, audit.evidence, review)
        with progress.step("writing the report"):
            if output is None and display.format in (None, "text"):
                content = _as_text(report, display.verbose)
            else:
                content = render(report, display.format or "text", audit.evidence, display.verbose)
    emit(content, output)
    if output is not None:
        print(f"{report.status.upper()}: {visible(report.summary)}. Written to {output}.", file=sys.stderr)
    if review is None:
        _mention_saved_review(report, request)
    code = exit_code(report, display.fail_on)
    if code == 1 and report.status != "fail":
        print("Exit code 1, since --fail-on warning counts the open warnings.", file=sys.stderr)
    return code
