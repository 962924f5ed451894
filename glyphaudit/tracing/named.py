"""Cells and sentences whose words name one quantity beyond doubt, with no other cell to vouch for them."""

from collections import defaultdict
from dataclasses import dataclass, replace

from glyphaudit.tracing.causes import mismatch, scoring_mistakes
from glyphaudit.tracing.layout import Layout, Number
from glyphaudit.tracing.outcome import UNTRACED, Outcome
from glyphaudit.tracing.sources.store import Source, Store
from glyphaudit.tracing.stated import Stated
from glyphaudit.tracing.vocabulary import (
    DIFFERENCE,
    GAIN,
    GENERIC,
    is_about_other_data,
    key_words,
    name_words,
    telling_words,
)
from glyphaudit.tracing.vote.naming import named_value

_POINTS = frozenset({"points", "point", "percentage", "pp", "pts", "with"})


@dataclass(frozen=True)
class _Quantity:
    value: float
    source: Source
    at: int | None = None


def _words(text: str) -> frozenset[str]:
    return frozenset(telling_words(text, GENERIC))


def _judge(number: Stated, quantity: _Quantity, relative: float | None = None) -> Outcome | None:
    """Nothing where the number is of another size, since a unit that we do not know would explain that."""
    values = [quantity.value * scale for scale in number.scales] + ([100 * relative] if relative else [])
    value = min(values, key=lambda one: abs(one - number.value))
    if abs(value - number.value) <= number.tolerance:
        return Outcome("traced", value, quantity.source, quantity.at)
    if not value or not 0.1 < number.value / value < 10:
        return None
    return mismatch(number, value, quantity.source, quantity.at)


class NamedNumbers:
    """Works on one report, once its tables have voted."""

    def __init__(self, store: Store, traced: dict[Layout, list[Outcome]]) -> None:
        self.store, self.traced = store, traced
        self.cells: dict[frozenset[str], list[tuple[Layout, Number, Outcome]]] = defaultdict(list)
        """Every cell of the report's tables, by the words of its row and column."""
        for layout, outcomes in traced.items():
            for number, outcome in zip(layout.numbers, outcomes, strict=True) if layout.table else ():
                if not layout.columns[number.column].part:
                    self.cells[_words(layout.label(number))].append((layout, number, outcome))

    def judge(self) -> None:
        for layout, outcomes in self.traced.items():
            if any(map(is_about_other_data, layout.titles[1:] or layout.titles)):
                continue
            for position, number in enumerate(layout.numbers):
                if not number.written.whole:
                    voted = outcomes[position]
                    found = (
                        self._cell(layout, number, voted) if layout.table else self._sentence(layout, number)
                    )
                    outcomes[position] = self._explained(number, found) if found else voted

    def _explained(self, number: Number, outcome: Outcome) -> Outcome:
        if outcome.status != "wrong" or outcome.stored_at is None:
            return outcome
        return replace(
            outcome,
            causes=(*outcome.causes, *scoring_mistakes(number.written, self.store, outcome.stored_at)),
        )

    def _stored(self, layout: Layout, label: str) -> _Quantity | None:
        """The titles below the report's own count as part of the label."""
        at = named_value(self.store, " ".join((label, *layout.titles[1:])))
        return None if at is None else _Quantity(float(self.store.values[at]), self.store.source(at), at)

    def _cell(self, layout: Layout, number: Number, voted: Outcome) -> Outcome | None:
        """The vote stands, unless it took another field of the very record that the labels name."""
        column, words = layout.columns[number.column], _words(layout.label(number))
        at = voted.stored_at if voted.status == "traced" and not voted.caution else None
        if voted is not UNTRACED and (at is None or words <= key_words(self.store.names.text(at))):
            return None
        if (
            len(self.cells[words]) > 1
            or column.part
            or not _words(layout.rows[number.row])
            or not _words(column.label)
        ):
            return None
        quantity = self._stored(layout, layout.label(number))
        outcome = _judge(number.written, quantity) if quantity else None
        if outcome is None or at is None or outcome.status != "wrong":
            return outcome
        keys = [(self.store.file[one], self.store.record[one]) for one in (at, outcome.stored_at)]
        cause = f"another metric's value ({self.store.fields[self.store.field[at]]})"
        return replace(outcome, causes=(cause,)) if keys[0] == keys[1] else None

    def _quantity(self, layout: Layout, words: frozenset[str]) -> _Quantity | None:
        """The one traced cell with these words in its labels or, with no such cell, the one stored value."""
        cells = self.cells.get(words)
        if not cells:
            return self._stored(layout, " ".join(words))
        table, number, outcome = cells[0]
        names_both = _words(table.rows[number.row]) and _words(table.columns[number.column].label)
        elsewhere = _words(" ".join(layout.titles[1:])) - _words(" ".join(table.titles))
        if (
            len(cells) > 1
            or not names_both
            or elsewhere
            or outcome.stored_at is None
            or outcome.source is None
        ):
            return None
        return _Quantity(float(self.store.values[outcome.stored_at]), outcome.source, outcome.stored_at)

    def _sentence(self, layout: Layout, number: Number) -> Outcome | None:
        sentence = layout.sentences[number.row]
        if number.row in layout.bounds or is_about_other_data(number.cell.text):
            return None
        if GAIN.intersection(name_words(sentence)):
            return self._gain(layout, number.written, sentence)
        quantity = self._quantity(layout, _words(sentence))
        return _judge(number.written, quantity) if quantity else None

    def _gain(self, layout: Layout, number: Stated, sentence: str) -> Outcome | None:
        """As in "X improves accuracy by 0.2 over Y": two cells of one column, and no other word."""
        words = _words(sentence) - DIFFERENCE - _POINTS
        named = [cell for cell in self.cells if cell and cell < words]
        if len(named) != 2 or named[0] | named[1] != words or "by" not in name_words(sentence):
            return None
        first, second = (self._quantity(layout, cell) for cell in named)
        if first is None or second is None or not first.value or not second.value or not named[0] & named[1]:
            return None
        gap = abs(first.value - second.value)
        relative = min(
            (gap / abs(one.value) for one in (first, second)), key=lambda r: abs(100 * r - number.value)
        )
        source = Source("", f"the gap between {first.source} and {second.source}", None)
        return _judge(number, _Quantity(gap, source), relative if number.percent else None)
