from pathlib import Path
from typing import Literal

import click

from glyphaudit.cli import options, session
from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import Request, UsageError
from glyphaudit.storage.locate import package_path

_PARAMETERS = [
    click.Argument(["old"], type=options.PATH),
    click.Argument(["new"], type=options.PATH),
    options.DATA,
    options.PLAN,
    options.choice("--format", ("text", "json", "markdown"), "The form of the changes.  [default: text]"),
    options.output("FILE", "Write the changes to this file."),
]


@click.command(params=_PARAMETERS)
def diff(
    old: Path,
    new: Path,
    data: Path | None,
    plan: Path | None,
    format: Literal["text", "json", "markdown"] | None,
    output: Path | None,
) -> int:
    """Show what changed between two deliveries: verdicts, findings, numbers and files.

    OLD and NEW are package folders or archives. It exits 0 when nothing differs and 1 otherwise.
    """
    from glyphaudit.handoff.diff import between
    from glyphaudit.render.changes import render

    reports = []
    for path in [package_path(old), package_path(new)]:
        audit = session.audited(Request(path=path, data=data, plan=plan))
        package = audit.evidence.study.package
        if package.fault and not package.files.present:
            raise UsageError(f"{package.fault}, so there is nothing to compare.")
        if output is not None:
            require_not_input(output, audit.evidence)
        reports.append(audit.report)
    changes = between(*reports)
    session.emit(render(changes, format or "text"), output)
    return int(changes.differs)
