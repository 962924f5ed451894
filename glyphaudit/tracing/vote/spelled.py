"""Labels and sentences that spell out one stored key, with no other cell to vouch for them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from glyphaudit.tracing.causes import mismatch, scoring_mistakes
from glyphaudit.tracing.layout import Layout, Number
from glyphaudit.tracing.outcome import UNTRACED, Trace
from glyphaudit.tracing.sources.store import Origin, Store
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


def _words(text: str) -> frozenset[str]:
    return frozenset(telling_words(text, GENERIC))


def _judge(number: Stated, values: list[float], source: Origin, at: int | None = None) -> Trace | None:
    """The trace of a number against the nearest of the values; None if they differ tenfold or more."""
    value = min(values, key=lambda one: abs(one - number.value))
    if number.equals(value):
        return Trace("traced", value, source, at)
    if not value or not 0.1 < number.value / value < 10:
        return None
    return mismatch(number, value, source, at)


def _names_both(layout: Layout, number: Number) -> bool:
    """Whether the label of the cell's row and that of its column each say something."""
    return bool(_words(layout.rows[number.row]) and _words(layout.columns[number.column].label))


class SpelledKeys:
    """Works on one report. Its tables come first, since its sentences may name their cells."""

    def __init__(self, store: Callable[[], Store], tables: list[Layout]) -> None:
        self._store = store
        self._cells: dict[frozenset[str], list[tuple[Layout, Number]]] = defaultdict(list)
        """Every cell of the report's tables, by the words of its row and column."""
        self.sources: dict[Number, int | None] = {}
        """The stored value that each cell was traced to."""
        for layout in tables:
            for number in layout.numbers:
                if not layout.columns[number.column].part:
                    self._cells[_words(layout.label(number))].append((layout, number))

    def outcome(self, layout: Layout, number: Number, voted: Trace) -> Trace:
        """A number's trace by the words that name it, or else `voted`, which matching by value found."""
        if number.written.whole or any(map(is_about_other_data, layout.titles[1:] or layout.titles)):
            return voted
        return (
            self._cell(layout, number, voted) if layout.table else self._sentence(layout, number)
        ) or voted

    def _against(self, number: Stated, at: int | None) -> Trace | None:
        """The number beside the stored value that its words name."""
        if at is None:
            return None
        values = [float(self._store().values[at]) * scale for scale in number.scales]
        outcome = _judge(number, values, self._store().source(at), at)
        if outcome and outcome.status == "wrong":
            return replace(outcome, causes=(*outcome.causes, *scoring_mistakes(number, self._store(), at)))
        return outcome

    def _stored(self, layout: Layout, label: str) -> int | None:
        """The position of the stored value that a label names, with the headings above it; otherwise None."""
        return named_value(self._store(), " ".join((label, *layout.titles[1:])))

    def _cell(self, layout: Layout, number: Number, voted: Trace) -> Trace | None:
        """The trace of a cell by its labels, or None to keep `voted`, the match by value.

        It replaces that match only if it took another field of the very record that the labels name.
        """
        words = _words(layout.label(number))
        at = voted.stored_at if voted.status == "traced" and not voted.caution else None
        if voted is not UNTRACED and (at is None or words <= key_words(self._store().names.text(at))):
            return None
        if (
            len(self._cells[words]) > 1
            or layout.columns[number.column].part
            or not _names_both(layout, number)
        ):
            return None
        outcome = self._against(number.written, self._stored(layout, layout.label(number)))
        if outcome is None or at is None or outcome.status != "wrong":
            return outcome
        keys = [(self._store().file[one], self._store().record[one]) for one in (at, outcome.stored_at)]
        cause = f"another metric's value ({self._store().fields[self._store().field[at]]})"
        return replace(outcome, causes=(cause, *outcome.causes)) if keys[0] == keys[1] else None

    def _named(self, layout: Layout, words: frozenset[str]) -> int | None:
        """The source of the one cell with these words in its labels, or else the one such stored value."""
        cells = self._cells.get(words)
        if not cells:
            return self._stored(layout, " ".join(words))
        table, number = cells[0]
        elsewhere = _words(" ".join(layout.titles[1:])) - _words(" ".join(table.titles))
        is_plain = len(cells) == 1 and _names_both(table, number) and not elsewhere
        return self.sources.get(number) if is_plain else None

    def _sentence(self, layout: Layout, number: Number) -> Trace | None:
        sentence = layout.sentences[number.row]
        if number.row in layout.bounds or is_about_other_data(number.cell.text):
            return None
        if GAIN.intersection(name_words(sentence)):
            return self._gain(layout, number.written, sentence)
        return self._against(number.written, self._named(layout, _words(sentence)))

    def _gain(self, layout: Layout, number: Stated, sentence: str) -> Trace | None:
        """The trace of a gain as in "X improves accuracy by 0.2 over Y", or None.

        The sentence must name two cells of one column, and have no other word.
        """
        words = _words(sentence) - DIFFERENCE - _POINTS
        named = [cell for cell in self._cells if cell and cell < words]
        if len(named) != 2 or named[0] | named[1] != words or "by" not in name_words(sentence):
            return None
        sides = [at for cell in named if (at := self._named(layout, cell)) is not None]
        if len(sides) < 2 or not self._store().values[sides].all() or not named[0] & named[1]:
            return None
        first, second = self._store().values[sides].tolist()
        gap = abs(first - second)
        values = [gap * scale for scale in number.scales]
        if number.percent:
            values += [100 * gap / abs(first), 100 * gap / abs(second)]
        source = Origin("", "the gap between " + " and ".join(str(self._store().source(at)) for at in sides))
        return _judge(number, values, source)
