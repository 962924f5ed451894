from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from glyphaudit.cli import session
from glyphaudit.cli.options import Tui, argument, option
from glyphaudit.cli.terms import Terms
from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import Request, UsageError
from glyphaudit.model.locations import as_typed

if TYPE_CHECKING:
    from glyphaudit.engine import Audit


def diff(
    old: Annotated[Path, argument("OLD", "The earlier package.")],
    new: Annotated[Path, argument("NEW", "The later package.")],
    terms: Terms,
    review: Annotated[
        Path | None, option("FILE", "Your review of OLD. Default: the one that the workbench keeps.")
    ] = None,
    format: Annotated[
        Literal["text", "json", "markdown"], option("FORMAT", "`text`, `json` or `markdown`.")
    ] = "text",
    output: Annotated[
        Path | None, option("FILE", "Write the changes to this file.", None, "--output", "-o")
    ] = None,
    tui: Tui = False,
) -> int:
    """Show what changed between two deliveries, and which of your requests are fixed.

    It lists the verdicts, findings, numbers, text and files that differ. It exits 0 when nothing differs and
    1 otherwise. With --tui you go on to review NEW, and the exit code is that of its audit.
    """
    requests = [terms.request(old), terms.request(new)]
    if tui:
        if format != "text" or output:
            raise UsageError("--format and --output have no effect with --tui.")
        words = ["check", as_typed(new), *terms.words()]
        return session.workbench(requests[1], session.Display(), words, (requests[0], review))
    from glyphaudit.handoff import review_file
    from glyphaudit.handoff.diff import second_round
    from glyphaudit.render.changes import render

    earlier, later = map(_audited, requests)
    if output is not None:
        require_not_input(output, earlier.evidence, review)
        require_not_input(output, later.evidence)
    record = review_file.review_of(earlier.report, requests[0].path, review)
    changes = second_round(earlier, later, record)
    session.emit(render(changes, format), output)
    return int(changes.differs)


def _audited(request: Request) -> "Audit":
    audit = session.audited(request)
    package = audit.evidence.study.package
    if package.fault and not package.files.present:
        raise UsageError(f"{package.fault}, so there is nothing to compare.")
    return audit
