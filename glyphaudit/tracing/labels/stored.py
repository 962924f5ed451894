"""The stored value that a cell's labels or a sentence name, with no other cell to vouch for it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product

from glyphaudit.tracing import mistakes, stated
from glyphaudit.tracing.diagnosis import Expected, diagnose, unconfirmed
from glyphaudit.tracing.labels.keys import field_named, value_named
from glyphaudit.tracing.labels.lexicon import Meaning, names_in
from glyphaudit.tracing.layout import Layout, Number
from glyphaudit.tracing.outcome import UNTRACED, Origin, Trace
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.stated import Stated
from glyphaudit.tracing.vocabulary import DIFFERENCE, is_about_other_data

Names = frozenset[str]
_POINTS = frozenset({"points", "point", "percentage", "pp", "pts", "with"})


def _against_nearest(number: Stated, readings: list[Expected], reach: float = 10) -> Trace | None:
    """The trace of a number against the nearest of these values; None if `reach` times off or more."""
    nearest = min(readings, key=lambda one: abs(one.value * one.scale - number.value), default=None)
    if nearest is None:
        return None
    value = nearest.value * nearest.scale
    is_near = number.equals(value) or (value and 1 / reach < number.value / value < reach)
    return diagnose(number, nearest) if is_near else None


def _row_and_column(layout: Layout, number: Number) -> tuple[Names, Names]:
    return names_in(layout.rows[number.row]), names_in(layout.columns[number.column].label)


def _headings(layout: Layout) -> Names:
    """The names in the headings and the caption. The first heading titles the whole report."""
    return names_in(" ".join(layout.titles[1:]))


class StoredValues:
    """Traces one report's numbers to the stored values that their labels name.

    Its tables come first, since its sentences may name their cells.
    """

    def __init__(self, store: Callable[[], Store], tables: list[Layout]) -> None:
        self._store = store
        self._cells: dict[Names, list[tuple[Layout, Number]]] = defaultdict(list)
        """Every cell of the report's tables, by the names in its row's and its column's labels."""
        self._labels: dict[str, set[Names]] = defaultdict(set)
        """The names in each row's and each column's label, by the first of them."""
        self.sources: dict[Number, int | None] = {}
        """The stored value that each cell was traced to."""
        self._written = {number.written.value for layout in tables for number in layout.numbers}
        for layout in tables:
            for label in filter(None, map(names_in, (*layout.rows, *(one.label for one in layout.columns)))):
                self._labels[min(label)].add(label)
            for number in (one for one in layout.numbers if not layout.columns[one.column].part):
                row, column = _row_and_column(layout, number)
                self._cells[row | column].append((layout, number))

    def _readings(self, number: Stated, at: int | None, instead: int | None = None) -> list[Expected]:
        """What the number should be if it is the stored value at `at`, on each scale that it may have."""
        if at is None:
            return []
        others = [] if instead is None else [(mistakes.other_field(self._store(), instead), instead)]
        return [mistakes.stored_value(self._store(), at, scale, others) for scale in number.scales]

    def _keyed(self, layout: Layout, names: Names) -> int | None:
        """The stored value that has these names, with those of the headings above them."""
        names |= _headings(layout)
        return value_named(self._store(), names) if len(names) > 1 else None

    def _named(self, layout: Layout, names: Names) -> int | None:
        """The source of the one cell that has these names, or else the one such stored value."""
        cells = self._cells.get(names)
        if not cells:
            return self._keyed(layout, names)
        table, number = cells[0]
        is_same_subject = _headings(layout) <= names_in(" ".join(table.titles))
        is_plain = len(cells) == 1 and all(_row_and_column(table, number)) and is_same_subject
        return self.sources.get(number) if is_plain else None

    def cell(self, layout: Layout, number: Number, voted: Trace) -> Trace:
        """The trace of a cell by its labels, or else `voted`, which matching by value found.

        Labels overrule a match only if it took another field of the very record that they name.
        """
        store, (row, column) = self._store(), _row_and_column(layout, number)
        found = voted.stored_at if voted.status == "traced" and not voted.caution else None
        if voted is not UNTRACED and (found is None or row | column <= store.names.words(found)):
            return voted
        if not column or number.written.whole or layout.columns[number.column].part:
            return voted
        if len(self._cells[row | column]) > 1 or any(
            map(is_about_other_data, layout.titles[1:] or layout.titles)
        ):
            return voted
        at = self._keyed(layout, row | column) if row else None
        if at is None:
            return (
                self._in_lone_row(number.written, row, column)
                if len(layout.rows) == 1 and found is None
                else voted
            )
        outcome = _against_nearest(number.written, self._readings(number.written, at, found))
        if outcome and outcome.status != "traced" and found is not None and not store.same_record(at, found):
            return voted
        return outcome or voted

    def _in_lone_row(self, number: Stated, row: Names, column: Names) -> Trace:
        """The trace of a cell in a table of one row, by the one stored value whose field is its header.

        Nothing else shows that the row is about that value, so a number that differs is only unconfirmed.
        """
        store, named = self._store(), field_named(self._store(), column, row)
        at = field_named(store, column, frozenset()) if named is None else named
        outcome = _against_nearest(number, self._readings(number, at))
        if outcome is None or outcome.status != "wrong":
            return outcome or UNTRACED
        if named is None:  # the row may be quoted from elsewhere
            return UNTRACED
        return unconfirmed(
            outcome, f"its header names {outcome.source}, which is {outcome.right_text(number)}"
        )

    def point(self, layout: Layout, number: Stated, meaning: Meaning) -> Trace | None:
        """The trace of a number whose words name one stored value, or the gap between two; or None."""
        if meaning.difference == "gain":
            return _against_nearest(number, list(self._gaps(layout, number, meaning)))
        return _against_nearest(number, self._readings(number, self._named(layout, meaning.names)))

    def _gaps(self, layout: Layout, number: Stated, meaning: Meaning) -> Iterator[Expected]:
        """The readings of "X improves accuracy by 0.2 over Y", which must name two cells and nothing else."""
        names = meaning.names - DIFFERENCE - _POINTS
        cells = self._mentioned(names)
        if len(cells) != 2 or cells[0] | cells[1] != names or "by" not in meaning.words:
            return
        sides = [at for cell in cells if (at := self._named(layout, cell)) is not None]
        if len(sides) < 2 or not self._store().values[sides].all() or not cells[0] & cells[1]:
            return
        values = self._store().values[sides].tolist()
        gap = abs(values[0] - values[1])
        source = Origin("", "the gap between " + " and ".join(str(self._store().source(at)) for at in sides))
        yield from (Expected(gap, source, scale) for scale in number.scales)
        yield from (Expected(gap / abs(base), source, 100) for base in values if number.percent)

    def _mentioned(self, names: Names) -> list[Names]:
        """The cells whose row and column are both among these names."""
        labels = [label for name in names for label in self._labels.get(name, ()) if label <= names]
        cells = {row | column for row, column in product(labels, repeat=2) if row != column}
        return sorted(cells & self._cells.keys(), key=sorted)

    def repeated(self, layout: Layout, number: Number) -> Trace | None:
        """The trace of a number whose sentence mentions a cell's row and column among other words; or None.

        Those words may make it another number, so one that differs is only unconfirmed.
        """
        sentence = layout.sentences[number.row]
        names, written = names_in(stated.DECIMAL.sub(" ", sentence)), number.written
        cells = [] if names & DIFFERENCE else self._mentioned(names)
        readings = [
            reading
            for cell in cells
            for _, stated_in_table in self._cells[cell]
            for reading in self._readings(written, self.sources.get(stated_in_table))
            # "69%" is not a number of milliseconds.
            if not written.percent or reading.scale == 100 or stated_in_table.written.percent
        ]
        if same := next((one for one in readings if one.is_written_as(written, one.value)), None):
            return diagnose(written, same)
        if written.value in self._written:
            return None  # it repeats some other cell
        others = [other for _, other in stated.in_prose(sentence) if not other.whole] if readings else []
        quoted = [
            {one.stored_at for one in readings if any(other.equals(one.value * s) for s in other.scales)}
            for other in others
        ]
        if not all(quoted):
            return None  # its other numbers show that the sentence is not quoting the table
        unstated = [one for one in readings if not any(one.stored_at in own for own in quoted)]
        if len({one.stored_at for one in unstated}) != 1:
            return None
        outcome = _against_nearest(written, unstated, reach=1.5)
        if outcome is None or outcome.status != "wrong":
            return outcome
        return unconfirmed(
            outcome, f"its words name {outcome.source}, which is {outcome.right_text(written)}"
        )
