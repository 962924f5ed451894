"""What differs between two deliveries, as text, JSON or Markdown."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec import Struct

from glyphaudit.model import Status
from glyphaudit.model.rounds import Ask, TextChange
from glyphaudit.model.words import count, listing, number, visible
from glyphaudit.render import markdown
from glyphaudit.render.tables import TextTable

Format = Literal["text", "json", "markdown"]
_ABSENT = "none"


class Side(Struct, frozen=True):
    subject: str
    status: Status
    summary: str


class Change(Struct, frozen=True):
    name: str
    change: Literal["added", "removed", "changed"]
    old: str | None
    new: str | None


class Value(Struct, frozen=True):
    estimate: float | None
    low: float | None = None
    high: float | None = None


class ValueChange(Struct, frozen=True):
    name: str
    old: Value | None
    new: Value | None


class Changes(Struct, frozen=True, kw_only=True):
    schema_version: int = 1
    old: Side
    new: Side
    verdicts: tuple[Change, ...]
    findings: tuple[Change, ...]
    figures: tuple[ValueChange, ...]
    files: tuple[Change, ...]
    requests: tuple[Ask, ...] = ()
    text: tuple[TextChange, ...] = ()

    @property
    def differs(self) -> bool:
        return bool(self.verdicts or self.findings or self.figures or self.files)


def _value(value: Value | None, full: bool = False) -> str:
    if value is None:
        return _ABSENT
    values = (value.estimate, value.low, value.high)
    point, low, high = (str(v) if full or isinstance(v, int) else number(v) for v in values)
    return point if value.low is None else f"{point} [{low}, {high}]"


def value_cells(change: ValueChange) -> list[str]:
    """The name, the old value and the new one, with as many digits as show the difference."""
    hidden_by_rounding = _value(change.old) == _value(change.new)
    return [change.name, _value(change.old, hidden_by_rounding), _value(change.new, hidden_by_rounding)]


def _tables(changes: Changes) -> list[TextTable]:
    verdicts = [[c.name, c.old or _ABSENT, c.new or _ABSENT] for c in changes.verdicts]
    findings = [[c.change, c.new or c.old or "", c.name] for c in changes.findings]
    lines = [[f"{c.path}:{c.line}", f"{'+' if c.change == 'added' else '-'} {c.text}"] for c in changes.text]
    tables = [
        TextTable("Verdicts", ["what", "old", "new"], verdicts, 3),
        TextTable("Findings", ["change", "severity", "finding"], findings, 3),
        TextTable("Values", ["value", "old", "new"], [value_cells(c) for c in changes.figures], 1),
        TextTable("Lines", ["where", "text"], lines, 2),
        TextTable("Files", ["change", "path"], [[c.change, c.name] for c in changes.files], 2),
    ]
    return [table for table in tables if table.rows]


def _requests(changes: Changes) -> list[TextTable]:
    """The table of the reviewer's requests, if there are any."""
    states = Counter(ask.state for ask in changes.requests)
    title = "Requests: " + ", ".join(f"{times} {state}" for state, times in states.items())
    rows = [[a.state, a.kind, a.text + (f" → {a.now}" if a.now else "")] for a in changes.requests]
    return [TextTable(title, ["state", "kind", "request"], rows, 3)] if rows else []


def _headline(changes: Changes) -> str:
    counts = [count(len(table.rows), table.title.lower().removesuffix("s")) for table in _tables(changes)]
    return f"Changes in {listing(counts)}" if counts else "Nothing differs"


def _sides(changes: Changes) -> list[str]:
    sides = (("old", changes.old), ("new", changes.new))
    return [f"{name}: {side.subject} · {side.status.upper()}: {side.summary}" for name, side in sides]


def _text(changes: Changes) -> Iterator[str]:
    yield _headline(changes)
    yield from map(visible, _sides(changes))
    for table in (*_requests(changes), *_tables(changes)):
        rows = [[visible(cell) for cell in row] for row in (table.header, *table.rows)]
        widths = [min(60, max(map(len, column))) for column in zip(*rows, strict=True)]
        yield f"\n{table.title}"
        yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _markdown(changes: Changes) -> Iterator[str]:
    yield f"## {_headline(changes)}"
    yield "\n".join(f"- {markdown.clipped(line)}" for line in _sides(changes))
    for table in (*_requests(changes), *_tables(changes)):
        yield from (f"### {table.title}", *markdown.table_blocks(table))


def render(changes: Changes, form: Format) -> str:
    if form == "json":
        return json.dumps(msgspec.to_builtins(changes), indent=2) + "\n"
    return markdown.fitted(_markdown(changes)) if form == "markdown" else "\n".join(_text(changes)) + "\n"
