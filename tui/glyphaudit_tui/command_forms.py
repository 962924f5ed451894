"""The dialogs that edit the command's options, and that keep the command as a plan."""

import shlex
from collections.abc import Callable

from glyphaudit.model import UsageError
from glyphaudit.storage import atomic
from glyphaudit_tui import command_line, export
from glyphaudit_tui.dialog import Field, Form
from glyphaudit_tui.drawing.command import command
from glyphaudit_tui.forms import replacing
from glyphaudit_tui.pages import Case
from glyphaudit_tui.state import State


def options(state: State, audit: Callable[[list[str]], None]) -> Form:
    """The dialog that edits the command's options, apart from --claim, which has its own."""
    name = state.arguments[0]
    paths, given = command_line.split(command_line.with_values(state.arguments, "claim", []))

    def submit(_: int, values: list[str]) -> str:
        try:
            words = [name, *paths, *shlex.split(values[0])]
        except ValueError as error:
            raise UsageError(f"{error}.") from error
        audit(command_line.with_values(words, "claim", [*state.claims, *command_line.values(words, "claim")]))
        return ""

    about = f"Any option of `glyphaudit {name}`. Your answers and the roles that you gave are here too."
    hint = "--missing drop --group patient_id" if state.is_editable else "--truth my-labels.csv"
    return Form("Options", about, submit, [Field("Options", f"{shlex.join(given)} ".lstrip(), hint)])


def save_plan(state: State, case: Case) -> Form:
    content, allowed = state.plan_text(), replacing(case)

    def submit(chosen: int, values: list[str]) -> str:
        path = allowed(chosen, values[0])
        atomic.write(path, content.encode())
        return f"Saved. `{state.command_for(['check', '.', '--plan', str(path)])}` audits with it."

    return Form(
        "Save the plan",
        "It holds the files, the options and the claim of this command.",
        submit,
        [Field("File", str(export.folder(case) / "audit.toml"))],
        shown=lambda _: command(state.command, 10),
    )
