"""Turn a table's vote into traces. A number that differs is diagnosed, unless another value may be meant."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from glyphaudit.tracing import mistakes
from glyphaudit.tracing.diagnosis import diagnose, excused, unconfirmed
from glyphaudit.tracing.labels.lexicon import names_in
from glyphaudit.tracing.outcome import UNTRACED, Trace
from glyphaudit.tracing.sources.values import Flags, Floats, Index
from glyphaudit.tracing.vote.candidates import CHANCE_ALONE, CHANCE_IN_FAMILY, Candidates

_INEXACT = re.compile(r"^[~≈]|^[\d.,]+ ?[-–] ?[\d.,]+\D*$")
"""An approximation, or a range over something that the table does not show."""


class Outcomes:
    """Turns the matches that a `TableTracer` has found into a trace for each number."""

    def __init__(
        self, candidates: Candidates, found: Index, expected: Index, misplaced: dict[int, int]
    ) -> None:
        self.candidates, self.layout, self.store = candidates, candidates.layout, candidates.store
        self.found, self.expected, self._misplaced = found, expected, misplaced

    @cached_property
    def _is_taken(self) -> Flags:
        """For each stored value, whether some cell of the table is it or should be."""
        taken, at = np.zeros(len(self.store), bool), np.maximum(self.found, self.expected)
        taken[at[at >= 0]] = True
        return taken

    def outcomes(self) -> list[Trace]:
        return [self._outcome(number, scale) for number, scale in enumerate(self._scales().tolist())]

    def _row_and_column(self, number: int) -> list[int]:
        """The numbers of its column and of its row."""
        one = self.layout.numbers[number]
        return self.layout.by_column[one.column] + self.layout.by_row[one.row]

    def _scales(self) -> Floats:
        """Each number's own scale, or for one that differs the scale of its column or else of its row."""
        candidates, everyone = self.candidates, np.arange(len(self.found))
        if not len(self.store):
            return np.ones(len(everyone))
        fitting = candidates.fitting_scales(everyone, self.found).argmax(axis=1)
        scales: Floats = candidates.scales[everyone, fitting]
        for number in np.flatnonzero(self.expected >= 0).tolist():
            options = {
                *scales[[one for one in self._row_and_column(number) if self.found[one] >= 0]].tolist()
            } or {1.0}
            value = self.store.values[self.expected[number]]
            scales[number] = min(sorted(options), key=lambda s: abs(value * s - candidates.values[number]))
        return scales

    def _outcome(self, number: int, scale: float) -> Trace:
        if (at := int(self.found[number])) >= 0:
            return Trace("traced", float(self.store.values[at] * scale), self.store.source(at), at)
        at, cell = int(self.expected[number]), self.layout.numbers[number]
        if at < 0 or _INEXACT.search(cell.cell.text):
            return UNTRACED
        other = None if number in self._misplaced else self._other_source(number, at)
        peers_fit = np.empty(0, bool) if other is None else self._rest_of_column(number, at, other)
        if other is not None and len(peers_fit) and peers_fit.all():  # as where all runs are equal
            return Trace("traced", cell.written.value, self.store.source(other), other)
        expected = mistakes.stored_value(self.store, at, scale, list(self._taken_from(number, at, other)))
        outcome = diagnose(cell.written, expected)
        if not expected.mistakes_giving(cell.written):
            if other is not None:
                return self._from_other_source(number, outcome, other, is_alone=not len(peers_fit))
            if self._has_rival(number, at):
                return UNTRACED
        if self._has_footnote(number):
            return excused(outcome, cell.written, "its footnote may explain the difference")
        return outcome

    def _taken_from(self, number: int, expected: int, other: int | None) -> Iterator[tuple[str, int]]:
        """The stored values that the number may have been taken from by mistake, each after the cause."""
        if other is not None:
            if self._is_outvoted(number, expected, other):
                yield mistakes.other_field(self.store, other), other
        elif neighbours := list(self._neighbours(number)):
            yield from neighbours
        elif (at := self._misplaced.get(number)) is not None:
            yield f"another name's value ({self.store.source(at).key})", at

    def _from_other_source(self, number: int, outcome: Trace, other: int, *, is_alone: bool) -> Trace:
        """The trace of a number that equals the stored value `other`, not the one that it should be.

        `is_alone` says that no other row has such a value, as where a corrected score is kept beside a score.
        """
        written, source = self.layout.numbers[number].written, self.store.source(other)
        assert outcome.stored_at is not None
        pointer = f"the rest of its row and column point to {outcome.source}, {outcome.right_text(written)}"
        # A short number often equals some other value by accident.
        if written.digits > 2 and is_alone and self.store.same_record(other, outcome.stored_at):
            return Trace("traced", written.value, source, other, caution=pointer)
        if outcome.status == "traced":  # careless rounding explains it
            return outcome
        return unconfirmed(outcome, f"that is {source.key}, and {pointer}")

    def _has_rival(self, number: int, expected: int) -> bool:
        """Whether a file states this number under a key that fits as well as the expected statistic's."""
        one, at = self.layout.numbers[number], self.candidates.at[self.candidates.pairs_of([number])]
        at = np.append(at[~self._is_taken[at]], expected)
        row, column = (
            self.store.names.resemblance(label, at)
            for label in (self.layout.rows[one.row], self.layout.columns[one.column].label)
        )
        is_stated = self.store.statistics[at] == ""
        is_plainer = is_stated & ~is_stated[-1]
        return bool(((row >= row[-1]) & (column >= column[-1]) & (row + column > 0) & is_plainer)[:-1].any())

    def _rest_of_column(self, number: int, expected: int, other: int) -> Flags:
        """For each traced cell of the column that has the field `other` too, whether it equals that."""
        candidates, codes = self.candidates, self.store.codes
        peers = np.flatnonzero((candidates.columns == candidates.columns[number]) & (self.found >= 0))
        moved = self.store.find(codes[self.found[peers]] + codes[[other]] - codes[[expected]])
        return candidates.fit(peers, moved)[moved >= 0]

    def _is_outvoted(self, number: int, expected: int, other: int) -> bool:
        """Whether its labels or its column show that the expected field is meant, not the `other`."""
        store, cell, both = self.store, self.layout.numbers[number], np.array([expected, other])
        if store.statistics[expected] != store.statistics[other]:
            named, unnamed = store.names.resemblance(self.layout.columns[cell.column].label, both)
            return bool(named > unnamed and store.file[expected] == store.file[other])
        if not store.same_record(expected, other):
            return False
        # Where each row is a file, as each model is, the column's other rows show which field it holds.
        peers = self.found[self.layout.by_column[cell.column]]
        fits = self._rest_of_column(number, expected, other)
        if (
            (~fits).sum() >= 2
            and cell.written.digits > 2
            and store.file[expected] not in store.file[peers[peers >= 0]]
        ):
            return True
        label = names_in(self.layout.label(cell))
        named, unnamed = (names_in(store.fields[field].name) for field in store.field[both])
        return bool(named) and named <= label and not unnamed & label

    def _has_footnote(self, number: int) -> bool:
        """Whether a mark sets the cell apart, or sets apart a row of which no number matches."""
        one = self.layout.numbers[number]
        row_matches = (self.found[self.layout.by_row[one.row]] >= 0).any()
        return bool(re.search(r"[*†‡§]", one.cell.text + ("" if row_matches else self.layout.rows[one.row])))

    def _neighbours(self, number: int) -> Iterator[tuple[str, int]]:
        """The stored values of other cells in its column and row that the number is, each after the cause."""
        layout, own = self.layout, self.layout.numbers[number]
        for line, is_column in ((layout.by_column[own.column], True), (layout.by_row[own.row], False)):
            taken = np.maximum(self.found[line], self.expected[line])
            for other in np.flatnonzero(self.candidates.fit(np.array([number]), taken))[:1]:
                cell = layout.numbers[line[other]]
                label = layout.rows[cell.row] if is_column else layout.columns[cell.column].label
                yield f"another {'row' if is_column else 'column'}'s value ({label[:60]})", int(taken[other])

    def _other_source(self, number: int, expected: int) -> int | None:
        """Another stored value that the number equals: in the expected record, or under a key as fitting."""
        candidates, names, one = self.candidates, self.store.names, self.layout.numbers[number]
        pairs = candidates.pairs_of([number])
        pairs = pairs[~self._is_taken[candidates.at[pairs]]]
        at = np.append(
            candidates.at[pairs[np.argsort(-candidates.preference[pairs], kind="stable")]], expected
        )
        records, sizes = (kinds[0] for kinds in self.store.families(at))
        beside = at[:-1][records[:-1] == records[-1]]
        if len(beside) and sizes[-1] * candidates.chance[number] <= CHANCE_IN_FAMILY:
            misses = {int(one): (~self._rest_of_column(number, expected, one)).sum() for one in beside[:5]}
            return min(misses, key=misses.__getitem__)
        row, column = (
            names.resemblance(label, at)
            for label in (self.layout.rows[one.row], self.layout.columns[one.column].label)
        )
        for other in at[:-1][((row >= row[-1] * 0.9) & (column >= column[-1] * 0.9))[:-1]][:3].tolist():
            if candidates.chance_alone(number, other) <= CHANCE_ALONE:
                return int(other)
        return None
