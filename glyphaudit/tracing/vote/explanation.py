"""Turn a table's vote into outcomes: the right value of a number that differs, and its likely cause."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from glyphaudit.tracing.causes import mismatch, scoring_mistakes
from glyphaudit.tracing.outcome import UNTRACED, Trace
from glyphaudit.tracing.sources.statistics import MEAN
from glyphaudit.tracing.sources.values import Flags, Floats, Index
from glyphaudit.tracing.vote.candidates import CHANCE_ALONE, CHANCE_IN_FAMILY, Candidates

_INEXACT = re.compile(r"^[~≈]|^[\d.,]+ ?[-–] ?[\d.,]+\D*$")
"""An approximation, or a range over something that the table does not show."""
_WRONG_STATISTICS = {
    "max": "the best run for the mean",
    "min": "the best run for the mean",
    "median": "the median for the mean",
}


class Explanation:
    """Turns a table's matches into traces, with the likely cause of each wrong number.

    The arguments are the fields of a `TableTracer` that has voted.
    """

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

    def _beside(self, number: int) -> list[int]:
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
            options = {*scales[[one for one in self._beside(number) if self.found[one] >= 0]].tolist()} or {
                1.0
            }
            value = self.store.values[self.expected[number]]
            scales[number] = min(sorted(options), key=lambda s: abs(value * s - candidates.values[number]))
        return scales

    def _outcome(self, number: int, scale: float) -> Trace:
        at = int(max(self.found[number], self.expected[number]))
        if at < 0:
            return UNTRACED
        value, source = float(self.store.values[at] * scale), self.store.source(at)
        if self.found[number] >= 0:
            return Trace("traced", value, source, at)
        written = self.layout.numbers[number].written
        causes = [*self._neighbours(number), *scoring_mistakes(written, self.store, at)]
        if number in self._misplaced and not causes:
            causes = [f"another name's value ({self.store.source(self._misplaced[number]).key})"]
        other = None if number in self._misplaced else self._other_source(number, at)
        if other is not None and self._column_may_be(number, at, other):
            return Trace("traced", written.value, self.store.source(other), other)
        if other is not None and not scoring_mistakes(written, self.store, at):
            mistake = self._other_statistic(number, at, other)
            if not mistake and written.digits <= 2:
                return UNTRACED  # so short a number often equals some other field by accident
            if not mistake:
                caution = f"the rest of its row and column point to {source.key} in {source.path}"
                return Trace("traced", written.value, self.store.source(other), other, caution=caution)
            causes.append(mistake)
        elif not causes and self._has_rival(number, at):
            return UNTRACED
        outcome = mismatch(written, value, source, at, causes)
        if _INEXACT.search(self.layout.numbers[number].cell.text):
            return UNTRACED
        if outcome.status == "wrong" and self._has_footnote(number):
            return replace(
                outcome, status="untraced", caution=f"{source} differs, which its footnote may explain"
            )
        return outcome

    def _has_rival(self, number: int, expected: int) -> bool:
        """Whether the number is stated under as fitting a key, where a statistic was expected."""
        one, at = self.layout.numbers[number], self.candidates.at[self.candidates.pairs_of([number])]
        at = np.append(at[~self._is_taken[at]], expected)
        row, column = (
            self.store.names.resemblance(label, at)
            for label in (self.layout.rows[one.row], self.layout.columns[one.column].label)
        )
        is_stated = self.store.statistics[at] == ""
        is_plainer = is_stated & ~is_stated[-1]
        return bool(((row >= row[-1]) & (column >= column[-1]) & (row + column > 0) & is_plainer)[:-1].any())

    def _column_may_be(self, number: int, expected: int, other: int) -> bool:
        """Whether the rest of the column fits the other field too, as where all runs are equal."""
        candidates, codes = self.candidates, self.store.codes
        peers = np.flatnonzero((candidates.columns == candidates.columns[number]) & (self.found >= 0))
        moved = self.store.find(codes[self.found[peers]] + codes[[other]] - codes[[expected]])
        return bool((moved >= 0).any() and candidates.fit(peers, moved)[moved >= 0].all())

    def _other_statistic(self, number: int, expected: int, other: int) -> str | None:
        """The mistake, where the number is another statistic than its column's."""
        own, stated = self.store.statistics[[expected, other]]
        if own == MEAN and stated in _WRONG_STATISTICS:
            return _WRONG_STATISTICS[stated]
        header = self.layout.columns[self.layout.numbers[number].column].label
        named, unnamed = self.store.names.resemblance(header, np.array([expected, other]))
        is_outvoted = (
            own != stated and named > unnamed and self.store.file[expected] == self.store.file[other]
        )
        return f"another statistic ({self.store.source(other).key})" if is_outvoted else None

    def _has_footnote(self, number: int) -> bool:
        """Whether a mark sets the cell apart, or sets apart a row of which no number matches."""
        one = self.layout.numbers[number]
        row_matches = (self.found[self.layout.by_row[one.row]] >= 0).any()
        return bool(re.search(r"[*†‡§]", one.cell.text + ("" if row_matches else self.layout.rows[one.row])))

    def _neighbours(self, number: int) -> Iterator[str]:
        """The other cells of its column and row whose stored value the number is."""
        layout, own = self.layout, self.layout.numbers[number]
        for line, is_column in ((layout.by_column[own.column], True), (layout.by_row[own.row], False)):
            taken = np.maximum(self.found[line], self.expected[line])
            for other in np.compress(self.candidates.fit(np.array([number]), taken), line)[:1]:
                cell = layout.numbers[other]
                label = layout.rows[cell.row] if is_column else layout.columns[cell.column].label
                yield f"another {'row' if is_column else 'column'}'s value ({label[:60]})"

    def _other_source(self, number: int, expected: int) -> int | None:
        """A value that the number does equal: in the expected record, or under as fitting a key."""
        candidates, names, one = self.candidates, self.store.names, self.layout.numbers[number]
        pairs = candidates.pairs_of([number])
        pairs = pairs[~self._is_taken[candidates.at[pairs]]]
        at = np.append(
            candidates.at[pairs[np.argsort(-candidates.preference[pairs], kind="stable")]], expected
        )
        records, sizes = (kinds[0] for kinds in self.store.families(at))
        beside = at[:-1][records[:-1] == records[-1]]
        if len(beside) and sizes[-1] * candidates.chance[number] <= CHANCE_IN_FAMILY:
            return int(beside[0])
        row, column = (
            names.resemblance(label, at)
            for label in (self.layout.rows[one.row], self.layout.columns[one.column].label)
        )
        for other in at[:-1][((row >= row[-1] * 0.9) & (column >= column[-1] * 0.9))[:-1]][:3].tolist():
            if candidates.chance_alone(number, other) <= CHANCE_ALONE:
                return int(other)
        return None
