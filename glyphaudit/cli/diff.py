from pathlib import Path
from typing import Annotated, Literal

from glyphaudit.cli import options, session
from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import Request, UsageError
from glyphaudit.storage.locate import package_path


def diff(
    old: Annotated[Path, options.argument("OLD", "The earlier package.")],
    new: Annotated[Path, options.argument("NEW", "The later package.")],
    data: options.Data = None,
    plan: options.PlanFile = None,
    format: Annotated[
        Literal["text", "json", "markdown"], options.option("FORMAT", "`text`, `json` or `markdown`.")
    ] = "text",
    output: Annotated[
        Path | None, options.option("FILE", "Write the changes to this file.", None, "--output", "-o")
    ] = None,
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
    session.emit(render(changes, format), output)
    return int(changes.differs)
