from pathlib import Path
from typing import Any

import click

from glyphaudit.cli import options
from glyphaudit.cli.session import Display, Job
from glyphaudit.model import Request

_REPORT = options.repeatable(
    "--report",
    "FILE",
    "A Markdown, LaTeX, HTML or CSV report. Left out: all Markdown and LaTeX.",
    options.PATH,
)


@click.command(params=[options.folder(), _REPORT, options.TUI, *options.DISPLAY, options.SCHEDULER])
def trace(folder: Path, report: tuple[Path, ...], scheduler: str | None, tui: bool, **display: Any) -> Job:
    """Check the numbers in a folder's reports against its result files.

    It needs no plan and runs no code. It exits 1 if a number is wrong, and 3 if none could be traced.
    """
    return Job(Request(path=folder, trace=report, scheduler=scheduler), Display(**display), tui)
