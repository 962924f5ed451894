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
        "A to answer": state.questions,
        "C to change the claim": state.claims or state.is_editable,
        "m to say what each file is": state.folder,
        "o to edit the options": state.is_editable,
        "z to undo your last change": state.earlier_arguments,
        "r to read the files again": True,
    }
    offered = listing((words for words, applies in keys.items() if applies), word="or")
    again = Text(f"Nothing was decided. Press {offered}.", "dim")
    if isinstance(error, UsageError | OSError):
        return [paragraphs(str(error), "bold"), Text(), again]
    trace = "".join(traceback.format_exception(error))
    return [plain(f"This is a bug of ours: {error!r}", "bold"), again, Text(), paragraphs(trace)]


def views(state: State, pane: PaneName) -> list[View]:
    run = state.audit
    if run.finished and (error := run.error):
        name = "A question" if state.questions else "The audit could not run"
        is_shown = pane != "schema" or not (state.is_editable or state.questions)
        return [View(name, lambda _: Page(head=_failure(state, error)), is_shown)]
    ended = [one for one in run.checked if pane in (one.result.stage, "summary")]
    if not ended:
        return [View("Checks", lambda _: Page(head=[Text("Each check shows here as it ends.", "dim")]))]
    sheet = checks.sheet([one.result for one in ended], [f for one in ended for f in one.findings])
    return [View("Checks", lambda _: Page(sheet, start=sheet.size - 1))]
