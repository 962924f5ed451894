"""The dialogs that say what the files mean, and the one that keeps the answers as a plan."""

import shlex
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.handoff.init.saved_plan import plan_bytes
from glyphaudit.model import Question, UsageError, parse_relation
from glyphaudit.model.options import answered
from glyphaudit.storage import atomic
from glyphaudit_tui import export
from glyphaudit_tui.dialog import Choice, Field, Form
from glyphaudit_tui.drawing import previews
from glyphaudit_tui.drawing.ink import one_line, plain
from glyphaudit_tui.forms import replacing
from glyphaudit_tui.pages import Case
from glyphaudit_tui.state import State

if TYPE_CHECKING:
    from glyphaudit.handoff.init.marks import Marks
    from glyphaudit.handoff.init.previews import Preview

_ROWS = 3
_CLAIMS = (
    Choice("Better than the baseline", "The whole interval of the difference must favour it.", "mean better"),
    Choice(
        "Higher by at least D",
        "Write D on the scores' scale: 0.02 for two points of accuracy.",
        "mean >= 0.02",
    ),
    Choice(
        "At most D worse",
        "For a smaller or cheaper model. Write D on the scores' scale.",
        "mean non-inferior 0.01",
    ),
    Choice("The same, within D", "Write D on the scores' scale.", "mean equivalent 0.01"),
    Choice("No claim", "The scores, differences and ranks are only reported.", ""),
)


def _rows(preview: "Preview | None", chosen: set[str]) -> list[RenderableType]:
    if preview is None:
        return []
    return [one_line(plain(preview.path, "dim")), previews.first_rows(preview, _ROWS, chosen), Text()]


def answer(state: State, question: Question, take: Callable[[Mapping[str, str | bool]], None]) -> Form:
    choices = question.choices

    def shown(chosen: int) -> RenderableType:
        columns = {str(value).partition("=")[0] for value in choices[chosen].values()}
        command = state.command_for(answered(state.arguments, choices[chosen]))
        return Group(*_rows(state.audit.previews[chosen], columns), previews.command(command, 2, "dim"))

    def submit(chosen: int, _: list[str]) -> str:
        take(choices[chosen])
        return ""

    labels = [Choice(shlex.join(answered([], choice))) for choice in choices]
    return Form("The files leave a choice", str(question), submit, choices=labels, shown=shown)


def baseline(marks: "Marks") -> Form:
    paths = marks.variants

    def submit(chosen: int, _: list[str]) -> str:
        marks.mark(paths[chosen], "baseline")
        return ""

    return Form(
        "Which is the baseline?",
        f'The claim "{marks.claim}" is measured against it, and the names do not say.',
        submit,
        choices=[Choice(path) for path in paths],
        shown=lambda chosen: Group(*_rows(marks.preview(paths[chosen]), set())[:2]),
    )


def claim(marks: "Marks") -> Form:
    def submit(_: int, values: list[str]) -> str:
        marks.chosen_claim = values[0] and str(parse_relation(values[0]))
        return ""

    about = "What should the files support? It is about each variant's difference from the baseline."
    choices = [*_CLAIMS]
    if marks.claim not in (one.fills for one in choices):
        choices.append(
            Choice(
                "Your own", "Mean or median, then >=, <=, better, non-inferior or equivalent.", marks.claim
            )
        )
    chosen = [one.fills for one in choices].index(marks.claim)
    return Form("The claim", about, submit, [Field("Claim", marks.claim)], choices, chosen)


def options(marks: "Marks") -> Form:
    def submit(_: int, values: list[str]) -> str:
        try:
            marks.options = shlex.split(values[0])
        except ValueError as error:
            raise UsageError(f"{error}.") from error
        return ""

    about = "Any option of `glyphaudit compare` or `seeds`. Your answers to questions are kept here too."
    line = Field("Options", shlex.join(marks.options), "--metric auroc --group patient_id")
    return Form("More options", about, submit, [line])


def save_plan(state: State, case: Case) -> Form:
    if (plan := state.audit.request.bare) is None:
        raise UsageError("Only a comparison of plain files has a plan to save.")
    content, allowed = plan_bytes(plan, case.report), replacing(case)

    def submit(chosen: int, values: list[str]) -> str:
        path = allowed(chosen, values[0])
        atomic.write(path, content)
        return f"Saved. `{state.command_for(['check', '.', '--plan', str(path)])}` audits with it."

    return Form(
        "Save the plan",
        "It holds the files, the options and the claim of this command.",
        submit,
        [Field("File", str(export.folder(case) / "audit.toml"))],
        shown=lambda _: previews.command(state.command, 10),
    )
