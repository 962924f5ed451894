"""What became of the reviewer's requests, and what else changed since the earlier delivery."""

from collections import Counter
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from glyphaudit.model.rounds import Ask
from glyphaudit_tui.drawing.ink import badge, colour, labelled, plain
from glyphaudit_tui.pages import Case, Cell, Column, Item, Page, Place, Sheet, View

if TYPE_CHECKING:
    from glyphaudit.render.changes import Changes

_STATES = {"open": "error", "withdrawn": "warning", "unchecked": "unproven", "fixed": "ok"}
_MOST_WRAPPED = 2000


def _head(changes: "Changes") -> list[RenderableType]:
    sides = [
        (
            name,
            Text.assemble(
                plain(f"{side.subject} "),
                (side.status.upper(), colour(side.status)),
                plain(f" {side.summary}"),
            ),
        )
        for name, side in (("old", changes.old), ("new", changes.new))
    ]
    return [labelled(sides), Text()]


def _requests(case: Case, changes: "Changes") -> Page:
    asks = sorted(changes.requests, key=lambda ask: list(_STATES).index(ask.state))

    def row(ask: Ask) -> list[Cell]:
        now = plain(f" Now: {ask.now}" if ask.now else "", "dim")
        return [badge(_STATES[ask.state], ask.state), Text(ask.kind, "dim"), plain(ask.text) + now]

    def item(i: int) -> Item | None:
        findings = (one for one in case.report.findings if asks[i].finding == one.key)
        claims = (n for n, one in enumerate(case.report.claims) if asks[i].claim == one.id)
        return next(findings, None) or next((Place("claims", "Claim", n) for n in claims), None)

    states = Counter(ask.state for ask in asks)
    counts = Text("  ").join(badge(_STATES[state], f"{n:,} {state}") for state, n in states.items())
    columns = [Column("state", "fixed"), Column("kind", "fixed"), Column("request", "prose")]
    sheet = Sheet.of(columns, list(map(row, asks)), [ask.state != "fixed" for ask in asks], wrap=True)
    return Page(sheet, counts, _head(changes), item=item)


def _old_and_new(name: str, old: str | None, new: str | None) -> Text:
    return Text.assemble(plain(f"{name}: "), plain(old or "none", "dim"), " → ", plain(new or "none", "bold"))


def _changes(changes: "Changes") -> Page:
    from glyphaudit.render.changes import value_cells

    found = [("verdict", _old_and_new(one.name, one.old, one.new)) for one in changes.verdicts]
    found += [(one.new or one.old or "", plain(f"{one.change}: {one.name}")) for one in changes.findings]
    found += [("number", _old_and_new(*value_cells(one))) for one in changes.figures]
    found += [("file", plain(f"{one.change}: {one.name}")) for one in changes.files]
    rows = [[Text(kind, "dim"), text] for kind, text in found]
    sheet = Sheet.of(
        [Column("what", "fixed"), Column("change", "prose")], rows, wrap=len(rows) <= _MOST_WRAPPED
    )
    return Page(sheet, "" if rows else "Nothing differs", _head(changes))


def _text(changes: "Changes") -> Page:
    lines = changes.text
    rows: list[list[Cell]] = [
        [
            f"{one.path}:{one.line}",
            Text("+", "green") if one.change == "added" else Text("-", "red"),
            plain(" ".join(one.text.split()), "" if one.change == "added" else "dim"),
        ]
        for one in lines
    ]
    columns = [Column("where"), Column(kind="fixed"), Column("text", "prose")]
    return Page(
        Sheet.of(columns, rows, wrap=len(rows) <= _MOST_WRAPPED),
        key=Text("- only in the old  + only in the new"),
        cite=lambda i: f"{lines[i].path}:{lines[i].line}: " if lines[i].change == "added" else "",
    )


def views(case: Case) -> list[View]:
    if (changes := case.changes) is None:
        return []
    return [
        View("Requests", lambda _: _requests(case, changes), bool(changes.requests)),
        View("Changes", lambda _: _changes(changes)),
        View("Text", lambda _: _text(changes), bool(changes.text)),
    ]
