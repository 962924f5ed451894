"""Every column and part of a path, with its role, the basis for that, and a few of its values."""

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model.reading import Column as ReadColumn
from glyphaudit.render.tables import BASES
from glyphaudit_tui.command_line import COLUMN_OPTIONS, with_role
from glyphaudit_tui.drawing.ink import Fitted, cut, hints, labelled, one_line, plain
from glyphaudit_tui.pages import Cell, Column, Menu, Offer, Page, Rerun, Sheet
from glyphaudit_tui.panes.reading import head
from glyphaudit_tui.state import State

_KEYS = {
    "variant": "v",
    "sample": "i",
    "score": "s",
    "label": "t",
    "prediction": "p",
    "group": "g",
    "ignored": "x",
}
_SHORT = {"sample": "id", "label": "truth", "ignored": "ignore"}
_MEANINGS = {
    "variant": "names the models that are compared",
    "sample": "is the id that pairs the variants' rows",
    "score": "holds a result that is already computed",
    "label": "holds the truth",
    "prediction": "holds what a model predicted",
    "group": "joins samples that are not independent, as a patient does",
    "ignored": "has no bearing on the claims",
    "task": "names the data set or task",
    "seed": "tells a variant's runs apart",
    "step": "counts a run's epochs or steps",
    "setting": "says how a run was made, and is meant to differ",
    "fold": "names the fold of a cross-validation",
    "attempt": "counts the tries at one sample",
    "time": "orders the samples in time",
    "metric": "names the metric of each row",
    "selection": "chooses the rows that are audited",
    "individual": "names a patient or the like, whose samples may be alike",
    "description": "says what the sample is, so the variants must agree on it",
    "output": "holds what a model wrote",
    "status": "says whether a measurement worked",
    "measure": "holds another measured result",
    "unknown": "has no known role, so it is tried as a group, a setting and a second measure",
}
_LOOKS = {"ignored": "dim", "unknown": "yellow"}
_LONGEST_VALUE = 24
_WIDTH_FOR_SUMMARY = 120


def _role(column: ReadColumn) -> Text:
    return Text(column.role, _LOOKS.get(column.role, "cyan" if column.role in COLUMN_OPTIONS else ""))


def _values(column: ReadColumn) -> Text:
    return Text(", ").join(cut(plain(value[:200]), _LONGEST_VALUE) for value in column.values)


def overview(state: State) -> RenderableType:
    """Each column with its role, for a box."""
    columns = state.reading.columns[:40]
    return labelled((one.name, one_line(_role(one), "  ", _values(one))) for one in columns)


def _menu(state: State, column: ReadColumn) -> Menu:
    def changed(role: str | None) -> Rerun:
        return Rerun(with_role(state.arguments, column.name, role), stays=True)

    offers = [
        Offer(f"{role}: {_MEANINGS[role]}", changed(role), _KEYS.get(role, "")) for role in COLUMN_OPTIONS
    ]
    return Menu(f"The role of {column.name}", [*offers, Offer("let glyphaudit decide", changed(None), "X")])


def page(state: State) -> Page:
    columns = state.reading.columns

    def row(i: int) -> list[Cell]:
        one = columns[i]
        name = plain(one.name) + Text(" (path)" if one.in_path else "", "dim")
        return [name, _role(one), Text(BASES[one.basis], "dim"), _values(one)]

    def detail(i: int) -> RenderableType:
        one = columns[i]
        meaning = f"{one.name} {_MEANINGS.get(one.role, '')}."
        return labelled([(one.role, meaning), ("values", " · ".join(value[:200] for value in one.values))])

    keys = hints([(key, _SHORT.get(role, role)) for role, key in _KEYS.items()])
    titles = [Column("column"), Column("read as", "fixed"), Column("known from", "fixed")]
    unknown = [i for i, one in enumerate(columns) if one.role == "unknown"]
    return Page(
        Sheet([*titles, Column("values", "prose")], len(columns), row, unknown),
        head=[
            Fitted(lambda width: head.summary(state) if width >= _WIDTH_FOR_SUMMARY else Group()),
            *head.lines(state),
            *([keys] if state.is_editable else []),
        ],
        detail=detail,
        detail_lines=0,
        broad=True,
        item=lambda i: _menu(state, columns[i]) if state.is_editable else None,
    )
