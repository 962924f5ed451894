"""Trace every number of a report to the stored values."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from glyphaudit.model import TracedNumber
from glyphaudit.readers.card import Card
from glyphaudit.storage import progress
from glyphaudit.tracing import confirmation, marks
from glyphaudit.tracing.arithmetic import Arithmetic
from glyphaudit.tracing.diagnosis import unconfirmed
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.labels import sentences
from glyphaudit.tracing.labels.stored import StoredValues
from glyphaudit.tracing.layout import Layout, Number, of_document
from glyphaudit.tracing.outcome import Trace
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.stated import Stated
from glyphaudit.tracing.vote.rounds import vote

if TYPE_CHECKING:
    from glyphaudit.tracing.recomputed.study import Recomputed


Traced = tuple[TracedNumber, Trace]
"""A number as the report stores it, and all that was found out about it."""


class TracedReport(Struct, frozen=True):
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
            r"[\d.].*|.*\d",
            f"{line[start - 1 : start] or ' '}{line[start + len(digits) : start + len(digits) + 1]}",
        ):
            start = line.find(digits, start + 1)
        if start < 0:
            return None, None
        self._reached[cell.line, cell.offset] = end = start + len(digits)
        return start + 1, end + 1 + (line[end : end + 1] == "%")


def _entry(path: str, line: int, written: Stated, outcome: Trace, **place: Any) -> TracedNumber:
    source = outcome.source
    return TracedNumber(
        path=path,
        line=line,
        text=outcome.text or written.text,
        status=outcome.status,
        quantity=source.key if source else None,
        recomputed=outcome.right_text(written),
        source=str(source) if source else None,
        source_path=(source.path or None) if source else None,
        source_line=source.line if source else None,
        source_value=source.value if source else None,
        slips=tuple(map(str, outcome.causes)),
        caution=outcome.caution,
        **place,
    )


def _located(path: str, layout: Layout, number: Number, outcome: Trace, locator: _Locator) -> TracedNumber:
    column, end_column = locator.span(number)
    place: dict[str, Any] = {"column": column, "end_column": end_column}
    if layout.table:
        place |= {"table": layout.table.line, "label": " ".join(layout.label(number).split())}
    return _entry(path, number.cell.line, number.written, outcome, **place)


def _entries(path: str, document: Document, traced: dict[Layout, list[Trace]]) -> Iterator[Traced]:
    locator = _Locator(document)
    for layout, outcomes in traced.items():
        for position in confirmation.stated_results(layout, outcomes):
            outcome = outcomes[position]
            yield _located(path, layout, layout.numbers[position], outcome, locator), outcome


class Tracer:
    """Traces each number to the study's quantity that its words name, or else to a stored value."""

    def __init__(
        self,
        load: Callable[[], Store],
        recomputed: "Recomputed | None" = None,
        *,
        is_audit: bool = False,
        empty: Mapping[str, str] | None = None,
    ) -> None:
        """`load` is called only if some number is left to match by value.

        An audit asks only about the study's metrics. Without one, every cell must be confirmed.
        """
        self._load, self.recomputed, self._is_audit = load, recomputed, is_audit
        self._empty = empty or {}

    @cached_property
    def store(self) -> Store:
        return self._load()

    def _chosen(self, number: Number, named: Trace, stored: Trace) -> Trace:
        """The trace that counts for a number: the one by its labels, or the one by a stored value.

        With no plan, they may disagree honestly, as a summary and the predictions may be of different runs.
        """
        is_guess = self.recomputed is not None and self.recomputed.is_guess
        if is_guess and named.status == "wrong" and stored.status == "traced" and stored.source:
            right = named.right_text(number.written)
            reason = f"only {stored.source} gives it. Recomputed, {named.source} is {right}"
            return unconfirmed(stored, reason)
        if is_guess and named.status == "untraced" and (stored.source or not named.is_unconfirmed):
            return stored
        if named.is_unconfirmed and stored.status == "wrong":
            return stored
        if named.status == stored.status == "traced":
            return replace(named, stored_at=stored.stored_at)
        return named

    def _table(self, layout: Layout, path: str, values: StoredValues) -> list[Trace]:
        named = self.recomputed.table(layout) if self.recomputed else {}
        is_settled = len(named) == len(layout.numbers) and not any(
            one.is_unconfirmed for one in named.values()
        )
        if self._is_audit and is_settled:
            return [named[position] for position in range(len(named))]
        voted = zip(layout.numbers, vote(layout, self.store, path, set()), strict=True)
        stored = [values.cell(layout, *pair) for pair in voted]
        outcomes = [
            self._chosen(layout.numbers[at], named[at], one) if at in named else one
            for at, one in enumerate(stored)
        ]
        values.sources |= {
            number: one.stored_at for number, one in zip(layout.numbers, outcomes, strict=True)
        }
        Arithmetic(layout, outcomes, self.store).check()
        return outcomes

    def _prose(self, layout: Layout, path: str, published: set[int], values: StoredValues) -> list[Trace]:
        voted = zip(layout.numbers, vote(layout, self.store, path, published), strict=True)
        stored = [sentences.among_stored(layout, *pair, values) for pair in voted]
        if self.recomputed is None:
            return stored
        judge = self.recomputed.sentences.outcome
        pairs = zip(layout.numbers, stored, strict=True)
        return [self._chosen(number, judge(layout, number, one), one) for number, one in pairs]

    def _remarks(self, layout: Layout, outcomes: list[Trace], published: set[int]) -> Iterator[marks.Remark]:
        """The remarks on a table or paragraph. It also marks the unconfirmed numbers among `outcomes`."""
        if layout.table:
            yield from marks.misplaced_bold(layout)
            yield from marks.repeated_labels(layout)
            yield from marks.misnumbered_labels(layout, outcomes)
            if self.recomputed and not self.recomputed.is_guess:
                yield from self.recomputed.unmatched_rows(layout, outcomes)
            if not self._is_audit:
                yield from confirmation.confirm_table(layout, outcomes, self.store, published, self._empty)
        yield from confirmation.unconfirmed_remark(layout, outcomes)

    def report(self, path: str, document: Document) -> TracedReport:
        layouts = of_document(document)
        values = StoredValues(lambda: self.store, [layout for layout in layouts if layout.table])
        traced: dict[Layout, list[Trace]] = {}
        published: set[int] = set()
        for layout in progress.counted(layouts, f"tracing {path}"):
            if layout.table:
                traced[layout] = self._table(layout, path, values)
                published.update(one.stored_at for one in traced[layout] if one.stored_at is not None)
            else:
                traced[layout] = self._prose(layout, path, published, values)
        remarks = [one for layout in layouts for one in self._remarks(layout, traced[layout], published)]
        if self.recomputed and not self.recomputed.is_guess:
            remarks += self.recomputed.other_counts(document)
        numbers = sorted(_entries(path, document, traced), key=lambda one: (one[0].line, one[0].column or 0))
        return TracedReport(path, numbers, remarks)

    def card(self, card: Card) -> TracedReport:
        """The traced numbers of a model card. An entry whose label names no quantity is matched by value."""
        numbers, unnamed = [], Document([])
        for entry in card.numbers:
            outcomes = self.recomputed.card_entry(entry) if self.recomputed else []
            numbers += [(_entry(card.path, entry.line, written, one), one) for written, one in outcomes]
            if not outcomes:
                unnamed.prose.append((entry.line, f"{entry.label}, {entry.text}"))
        for layout in of_document(unnamed):
            numbers += _entries(card.path, unnamed, {layout: vote(layout, self.store, card.path, set())})
        return TracedReport(card.path, sorted(numbers, key=lambda one: one[0].line), [])
