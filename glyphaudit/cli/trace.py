from pathlib import Path
from typing import Annotated

from glyphaudit.cli import options
from glyphaudit.cli.session import Display, Job
from glyphaudit.model import Request

Reports = Annotated[
    list[Path] | None,
    options.repeatable(
        "FILE", "A Markdown, LaTeX, HTML, CSV, PDF or Word report. Default: all Markdown and LaTeX."
    ),
]
Since = Annotated[
    str | None, options.option("REV", "Fail if a number was traced at this git revision and no longer is.")
]


def trace(
    *,
    folder: options.Folder = Path(),
    report: Reports = None,
    since: Since = None,
    display: Display,
    tui: options.Tui = False,
    scheduler: options.Scheduler = None,
) -> Job:
    """Check the numbers in a folder's reports against its result files.

    It needs no plan and runs no code. It exits 1 if a number is wrong, and 3 if the files do not confirm
    the tables.
    """
    return Job(
        Request(path=folder, trace=tuple(report or ()), since=since, scheduler=scheduler), display, tui
    )
