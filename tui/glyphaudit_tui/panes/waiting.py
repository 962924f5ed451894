"""What a pane shows while the engine works, and when it could not finish."""

import traceback

from rich.console import RenderableType
from rich.text import Text

from glyphaudit.model import UsageError
from glyphaudit_tui.drawing.ink import paragraphs, plain
from glyphaudit_tui.pages import Page, PaneName, View
from glyphaudit_tui.panes import checks
from glyphaudit_tui.threads import AuditRun


def _failure(error: Exception) -> list[RenderableType]:
    again = Text("Nothing was decided. r runs the audit again, and q quits.", "dim")
    if isinstance(error, UsageError | OSError):
        return [plain(str(error), "bold"), Text(), again]
    trace = "".join(traceback.format_exception(error))
    return [plain(f"This is a bug of ours: {error!r}", "bold"), again, Text(), paragraphs(trace)]


def views(run: AuditRun, pane: PaneName) -> list[View]:
    if run.previews:
        again = Text("r asks again, and q quits.", "dim")
        return [View("A question", lambda _: Page(head=[plain(str(run.error), "bold"), Text(), again]))]
    if error := run.error:
        return [View("The audit could not run", lambda _: Page(head=_failure(error)))]
    ended = [one for one in run.checked if pane in (one.result.stage, "summary")]
    if not ended:
        return [View("Checks", lambda _: Page(head=[Text("Each check shows here as it ends.", "dim")]))]
    sheet = checks.sheet([one.result for one in ended], [f for one in ended for f in one.findings])
    return [View("Checks", lambda _: Page(sheet, start=sheet.size - 1))]
