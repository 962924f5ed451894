"""The command and the plan that give this audit."""

from rich.text import Text

from glyphaudit.model import UsageError
from glyphaudit_tui.drawing.ink import hints, paragraphs, plain
from glyphaudit_tui.pages import Action, Cell, Column, Page, Sheet
from glyphaudit_tui.panes.reading import head
from glyphaudit_tui.state import State


def page(state: State) -> Page:
    try:
        plan, lines = state.plan_text(), []
    except UsageError as error:
        plan, lines = "", [plain(f"There is no plan to save. {error}", "dim")]
    rows: list[list[Cell]] = [[Text("command", "dim"), plain(state.command, "bold")]]
    rows += [[Text("" if i else "plan", "dim"), paragraphs(line)] for i, line in enumerate(plan.splitlines())]
    keys = hints([("y", "copy the command or the plan"), ("o", "edit the options"), ("P", "save the plan")])
    return Page(
        Sheet.of([Column(kind="fixed"), Column(kind="prose")], rows, wrap=True),
        head=[*(head.lines(state) if state.audit.error else ()), keys, *lines, Text()],
        item=lambda row: Action("review('plan')" if row else "options"),
        copy=lambda row: plan if row else state.command,
    )
