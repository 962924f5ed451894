"""Trace every number of a report to the stored values."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from glyphaudit.model import TracedNumber
from glyphaudit.readers.card import Card
from glyphaudit.storage import progress
from glyphaudit.tracing import marks
from glyphaudit.tracing.arithmetic import Arithmetic
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.layout import Layout, Number, of_document
from glyphaudit.tracing.named import NamedNumbers
from glyphaudit.tracing.outcome import PART_OF_ANOTHER, Trace
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.vote.rounds import vote

if TYPE_CHECKING:
    from glyphaudit.tracing.recomputed.study import Recomputed


Traced = tuple[TracedNumber, Trace]
"""A number as the report stores it, and all that was found out about it."""


@dataclass(frozen=True)
class TracedReport:
    path: str
    traced: list[Traced]
    remarks: list[marks.Remark]

    @property
    def numbers(self) -> list[TracedNumber]:
        return [number for number, _ in self.traced]


class _Locator:
    """Finds each number in its line of the file, past the markup and past the numbers before it."""

    def __init__(self, document: Document) -> None:
        self.lines = document.lines
        self._reached: dict[tuple[int, int], int] = {}

    def span(self, number: Number) -> tuple[int, int] | tuple[None, None]:
        cell, digits = number.cell, number.written.text.rstrip(" %")
        line = self.lines[cell.line - 1] if cell.line <= len(self.lines) else ""
        start = line.find(digits, self._reached.get((cell.line, cell.offset), cell.offset))
        while start >= 0 and re.match(
            r"[\d.].*|.*\d", f"{line[start - 1 : start] or ' '}{line[start + len(digits) :][:1]}"
        ):
            start = line.find(digits, start + 1)
        if start < 0:
            return None, None
        self._reached[cell.line, cell.offset] = end = start + len(digits)
        return start + 1, end + 1 + (line[end : end + 1] == "%")


def _entry(path: str, line: int, outcome: Trace, **place: Any) -> TracedNumber:
    source = outcome.source
    return TracedNumber(
        path=path,
        line=line,
        text=outcome.text or "",
        status=outcome.status,
        quantity=source.key if source else None,
        recomputed=outcome.recomputed,
        source=str(source) if source else None,
        source_path=(source.path or None) if source else None,
        source_line=source.line if source else None,
        source_value=source.value if source else None,
        slips=tuple(map(str, outcome.causes)),
        caution=outcome.caution,
        **place,
    )


def _located(path: str, layout: Layout, number: Number, outcome: Trace, locator: _Locator) -> TracedNumber:
    if outcome.text is None:
        right = outcome.recomputed if outcome.value is None else number.written.styled(outcome.value)
        outcome = replace(outcome, text=number.written.text, recomputed=right)
    column, end_column = locator.span(number)
    place: dict[str, Any] = {"column": column, "end_column": end_column}
    if layout.table:
        place |= {"table": layout.table.line, "label": " ".join(layout.label(number).split())}
    return _entry(path, number.cell.line, outcome, **place)


def _entries(path: str, document: Document, traced: dict[Layout, list[Trace]]) -> Iterator[Traced]:
    """A whole number is listed only if it, or another of its column, has a source: most are settings."""
    locator = _Locator(document)
    for layout, outcomes in traced.items():
        pairs = [
            (n, one) for n, one in zip(layout.numbers, outcomes, strict=True) if one is not PART_OF_ANOTHER
        ]
        sourced = {number.column for number, one in pairs if one.stored_at is not None and layout.table}
        for number, outcome in pairs:
            if outcome.source or not number.written.whole or number.column in sourced:
                yield _located(path, layout, number, outcome, locator), outcome


class Tracer:
    """Serves `trace`, `check` and `report`. The last two have a study, whose quantities are `recomputed`."""

    def __init__(self, load: Callable[[], Store], recomputed: "Recomputed | None" = None) -> None:
        """`load` is called only if some number is left to match by value."""
        self._load, self.recomputed = load, recomputed

    @cached_property
    def store(self) -> Store:
        return self._load()

    def _outcomes(self, layout: Layout, path: str, published: set[int]) -> list[Trace]:
        named = self.recomputed.table(layout) if self.recomputed and layout.table else {}
        if len(named) == len(layout.numbers):
            return [named[position] for position in range(len(named))]
        voted = vote(layout, self.store, path, published)
        if self.recomputed and not layout.table:
            pairs = zip(layout.numbers, voted, strict=True)
            return [self.recomputed.sentences.outcome(layout, number, outcome) for number, outcome in pairs]
        return [named.get(position, outcome) for position, outcome in enumerate(voted)]

    def report(self, path: str, document: Document) -> TracedReport:
        traced: dict[Layout, list[Trace]] = {}
        remarks: list[marks.Remark] = []
        published: set[int] = set()
        for layout in progress.counted(list(of_document(document)), f"tracing {path}"):
            traced[layout] = outcomes = self._outcomes(layout, path, published)
            if layout.table:
                Arithmetic(layout, outcomes).check()
                published.update(one.stored_at for one in outcomes if one.stored_at is not None)
                remarks += [*marks.misplaced_bold(layout), *marks.repeated_labels(layout)]
        if not self.recomputed:
            NamedNumbers(self.store, traced).judge()
        numbers = sorted(_entries(path, document, traced), key=lambda one: (one[0].line, one[0].column or 0))
        return TracedReport(path, numbers, remarks)

    def card(self, card: Card) -> TracedReport:
        """A card's entry whose label names no quantity is matched by value, as a sentence is."""
        numbers, unnamed = [], Document([])
        for entry in card.numbers:
            outcomes = self.recomputed.card_entry(entry) if self.recomputed else []
            numbers += [(_entry(card.path, entry.line, outcome), outcome) for outcome in outcomes]
            if not outcomes:
                unnamed.prose.append((entry.line, f"{entry.label}, {entry.text}"))
        for layout in of_document(unnamed):
            numbers += _entries(card.path, unnamed, {layout: vote(layout, self.store, card.path, set())})
        return TracedReport(card.path, sorted(numbers, key=lambda one: one[0].line), [])
