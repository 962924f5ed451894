from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glyphaudit.cli import options, session
from glyphaudit.model import Request


def trace(
    path: Annotated[Path, Argument(help="A folder that holds reports and result files.")] = Path(),
    report: Annotated[
        list[Path] | None,
        Option(
            "--report",
            metavar="FILE",
            help="A Markdown, LaTeX, HTML or CSV report. Repeatable. Left out: all Markdown and LaTeX.",
        ),
    ] = None,
    review: options.ReviewFile = None,
    fail_on: options.Threshold = "unproven",
    form: options.Form = None,
    output: options.Output = None,
    verbose: options.Verbose = False,
    scheduler: options.Scheduler = None,
    tui: options.Tui = False,
) -> session.Job:
    """Check the numbers in a folder's reports against its result files.

    It needs no plan and runs no code. It exits 1 if a number is wrong, and 3 if none could be traced.
    """
    return session.Job(
        Request(path=path, trace=tuple(report or ()), scheduler=scheduler),
        tui,
        form,
        output,
        fail_on,
        review,
        verbose,
    )
