"""The open questions, answered together: the audit runs again after the last answer."""

import shlex
from collections.abc import Mapping

from rich.console import RenderableType
from rich.text import Text

from glyphaudit.model.command_line import answered
from glyphaudit.model.reading import Answer
from glyphaudit_tui.drawing.command import command
from glyphaudit_tui.drawing.ink import cut, plain
from glyphaudit_tui.pages import Action, Cell, Column, Item, Page, Place, Rerun, Sheet, View
from glyphaudit_tui.state import State

_LONGEST_VALUES = 40


def _described(state: State, answer: Answer) -> Text:
    """An answer as its command-line options, followed by a few values of the column that it names."""
    named = {str(value).partition("=")[0] for value in answer.values()}
    values = [value for column in state.reading.columns if column.name in named for value in column.values]
    shown = cut(plain(", ".join(values)[:200], "dim"), _LONGEST_VALUES)
    return Text.assemble(plain(shlex.join(answered([], answer))), "  ", shown)


def page(state: State) -> Page:
    return _page(state, {})


def _page(state: State, chosen: Mapping[int, int]) -> Page:
    """`chosen` holds the answers so far, by question."""
    questions = state.questions
    # A question's own row has no answer.
    places = [(q, a) for q, one in enumerate(questions) for a in (None, *range(len(one.answers)))]

    def row(i: int) -> list[Cell]:
        q, a = places[i]
        if a is None:
            return [
                Text("✓", "green") if q in chosen else Text("?", "yellow"),
                plain(questions[q].text, "bold"),
            ]
        mark = ("● ", "cyan") if chosen.get(q) == a else ("○ ", "")
        return ["", Text.assemble(mark, _described(state, questions[q].answers[a]))]

    def with_row(i: int) -> dict[int, int]:
        q, a = places[i]
        return {**chosen} if a is None else {**chosen, q: a}

    def arguments(answers: Mapping[int, int]) -> list[str]:
        words = list(state.arguments)
        for q, a in sorted(answers.items()):
            words = answered(words, questions[q].answers[a])
        return words

    def first_open(answers: Mapping[int, int]) -> int | None:
        return next((i for i, (q, a) in enumerate(places) if a == 0 and q not in answers), None)

    def item(i: int) -> Item:
        answers = with_row(i)
        if not questions[places[i][0]].answers:
            return Action("options")
        if first_open(answers) is None:
            return Rerun(arguments(answers))
        return Place("schema", inner=View("Questions", lambda _: _page(state, answers)))

    def detail(i: int) -> RenderableType:
        return command(state.command_for(arguments(with_row(i))), 4, "dim")

    how = "Choose an answer to each question with enter, or press o to type your own."
    return Page(
        Sheet([Column(kind="fixed"), Column(kind="prose")], len(places), row, wrap=True),
        head=[Text(how, "dim"), Text()],
        detail=detail,
        detail_lines=0,
        broad=True,
        item=item,
        start=first_open(chosen) or 0,
    )
