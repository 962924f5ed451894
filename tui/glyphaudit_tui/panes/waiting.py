"""What a pane shows while the engine works, and when it could not finish."""

import traceback

from rich.console import RenderableType
from rich.text import Text

from glyphaudit.model import UsageError
from glyphaudit.model.words import listing
from glyphaudit_tui.drawing.ink import paragraphs, plain
from glyphaudit_tui.pages import Page, PaneName, View
from glyphaudit_tui.panes import checks
from glyphaudit_tui.state import State


def _failure(state: State, error: Exception) -> list[RenderableType]:
    keys = {
        "A shows the answers": state.questions,
        "C changes the claim": state.claims or state.is_editable,
        "m marks the files": state.folder,
        "o edits the options": state.is_editable,
        "z undoes your last change": state.earlier_arguments,
        "r reads the files again": True,
    }
    again = Text(f"Nothing was decided. {listing(words for words, on in keys.items() if on)}.", "dim")
    if isinstance(error, UsageError | OSError):
        return [paragraphs(str(error), "bold"), Text(), again]
    trace = "".join(traceback.format_exception(error))
    return [plain(f"This is a bug of ours: {error!r}", "bold"), again, Text(), paragraphs(trace)]


def views(state: State, pane: PaneName) -> list[View]:
    run = state.audit
    if run.finished and (error := run.error):
        name = "A question" if state.questions else "The audit could not run"
        alone = pane != "schema" or not (state.is_editable or state.questions)
        return [View(name, lambda _: Page(head=_failure(state, error)), alone)]
    ended = [one for one in run.checked if pane in (one.result.stage, "summary")]
    if not ended:
        return [View("Checks", lambda _: Page(head=[Text("Each check shows here as it ends.", "dim")]))]
    sheet = checks.sheet([one.result for one in ended], [f for one in ended for f in one.findings])
    return [View("Checks", lambda _: Page(sheet, start=sheet.size - 1))]
