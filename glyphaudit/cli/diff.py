from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from glyphaudit.cli import options, session
from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import Request, UsageError
from glyphaudit.storage.locate import package_path


def diff(
    old: Annotated[Path, Argument(help="A package folder or archive.")],
    new: Annotated[Path, Argument(help="A package folder or archive.")],
    data: options.Data = None,
    plan: options.PlanFile = None,
    form: Annotated[Literal["text", "json", "markdown"], Option("--format", help="The form.")] = "text",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the changes to this file.")
    ] = None,
) -> None:
    """Show what changed between two deliveries: verdicts, findings, numbers and files.

    Exits 0 when nothing differs and 1 otherwise.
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
    session.emit(render(changes, form), output)
    raise typer.Exit(int(changes.differs))
