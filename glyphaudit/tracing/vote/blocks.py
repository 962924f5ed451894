"""Settle each row on one source and each column on one field.

A key's code is a sum over its tokens. So in a table that was filled from the files, the code behind a cell is
a code for its row plus a code for its column, wherever in a path or a key the names stand. Given the
columns' codes, every candidate of a row votes for a code for that row, and the other way round.
"""

import math

import numpy as np
from msgspec import Struct, field

from glyphaudit.tracing.sources.store import Codes
from glyphaudit.tracing.sources.values import Flags, Floats, Index
from glyphaudit.tracing.vote.candidates import Candidates

_SETTLED, _ESTABLISHED, _BLOCK = 1.5, 4.0, 6.0
"""The evidence that a line needs to trace its numbers, to call one wrong, and that a whole block needs."""
_MISS, _ABSENT = 2.0, 0.5
"""What a line loses for a stored value that differs, and for a key that no file has."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Axis(Struct):
    """All rows or all columns of a table. Each of them is called a line."""

    line: Index
    """Each number's row or column."""
    names: Floats
    """For each candidate, how much its key resembles that line's label."""
    codes: Codes
    settled: Flags
    named: Floats
    """How much each line's label resembles the source that it settled on."""
    evidence: Floats
    rivals: list[tuple[int, int]] = field(default_factory=list)
    """The other sources that have as many votes as a line's own, each as a line and a code."""


class Block(Struct, frozen=True):
    expected: Index
    """For each number, the stored value that its row and column point to, or −1."""
    fits: Flags
    established: Flags
    """Whether other numbers establish both its row and its column."""


def _axis(line: Index, names: Floats) -> _Axis:
    size = int(line.max()) + 1
    return _Axis(line, names, np.zeros(size, np.uint64), np.zeros(size, bool), np.zeros(size), np.zeros(size))


class _Vote:
    def __init__(self, candidates: Candidates, open_numbers: Flags, open_pairs: Flags) -> None:
        self.candidates, self.store = candidates, candidates.store
        self.open_numbers, self.open_pairs = open_numbers, open_pairs
        self.rows = _axis(candidates.rows, candidates.row_names)
        self.columns = _axis(candidates.columns, candidates.column_names)

    def seed(self, axis: _Axis, pairs: Index) -> None:
        """Give each line the code of its most preferred candidate that no other line has."""
        taken = set()
        for pair in pairs.tolist():
            line, at = axis.line[self.candidates.of[pair]], self.candidates.at[pair]
            if not axis.settled[line] and at not in taken:
                taken.add(at)
                axis.codes[line], axis.settled[line] = self.store.codes[at], True
                axis.named[line] = axis.names[pair]

    def vote(self, axis: _Axis, other: _Axis) -> None:
        of = self.candidates.of
        pairs = np.flatnonzero(self.open_pairs & other.settled[other.line[of]])
        lines = axis.line[of[pairs]]
        codes = self.store.codes[self.candidates.at[pairs]] - other.codes[other.line[of[pairs]]]
        _, first, ballot = np.unique(
            codes + lines.astype(np.uint64) * _MIXER, return_index=True, return_inverse=True
        )
        voters = np.bincount(ballot)
        named = np.bincount(ballot, axis.names[pairs]) / voters
        scores = np.bincount(ballot, self.candidates.weights[of[pairs]] + _MISS) + named
        ties = np.bincount(ballot, self.candidates.tie_break[pairs]) / voters
        lines, codes, best = lines[first], codes[first], np.zeros(len(axis.codes))
        np.maximum.at(best, lines, scores)
        leading = np.flatnonzero(scores > 0.6 * best[lines])
        # Between equal votes, prefer the source that has the block's keys at all.
        for code in other.codes[other.settled][:3]:
            scores[leading] += (self.store.find(codes[leading] + code) >= 0) / 2
        order = leading[np.argsort(-(scores + ties)[leading], kind="stable")]
        self._settle(axis, lines, codes, scores, named, order)

    def _settle(
        self, axis: _Axis, lines: Index, codes: Codes, scores: Floats, named: Floats, order: Index
    ) -> None:
        """Give each row or column its source, the best-scored first, since a source serves only one."""
        axis.settled[:], axis.rivals = False, []
        won: dict[int, float] = {}
        taken = set()
        claims = (column[order].tolist() for column in (lines, codes, scores, named))
        for line, code, score, resemblance in zip(*claims, strict=True):
            if line in won:
                if score > won[line] - 0.01 and code not in taken:
                    axis.rivals.append((line, code))
            elif code not in taken:
                won[line] = score
                taken.add(code)
                axis.codes[line], axis.settled[line], axis.named[line] = code, True, resemblance

    def expected(self) -> tuple[Index, Flags, Flags]:
        """For each number: the value that it should be, whether it is, and whether it is in the block."""
        rows, columns = self.rows, self.columns
        inside = self.open_numbers & rows.settled[rows.line] & columns.settled[columns.line]
        at = np.where(inside, self.store.find(rows.codes[rows.line] + columns.codes[columns.line]), -1)
        return at, self.candidates.fit(np.arange(len(at)), at), inside

    def _cost(self, axis: _Axis, other: _Axis, at: Index, fits: Flags) -> Floats:
        """The evidence that each row or column uses up by choosing its source: the log of how many it had.

        A source that lacks the keys of the block's two best lines might have been any value at all.
        """
        busiest = np.argsort(-np.bincount(other.line, fits, len(other.codes)), kind="stable")[:2]
        paired = len(busiest) == 2 and other.settled[busiest].all()
        choices = self.store.count_steps(int(np.diff(other.codes[busiest])[0])) if paired else len(self.store)
        has_both = np.bincount(axis.line, (at >= 0) & np.isin(other.line, busiest), len(axis.codes)) == 2
        return np.maximum(0, np.log(np.where(has_both, max(choices, 2), len(self.store))) - axis.named)

    def weigh(self, axis: _Axis, other: _Axis) -> float:
        """Drop the rows and columns whose matches chance would explain, and return the cost of the rest."""
        at, fits, inside = self.expected()
        gains = np.where(fits, self.candidates.weights, np.where(at >= 0, -_MISS, -_ABSENT)) * inside
        # Many keys that no file has say no more than a few do.
        misses = np.bincount(axis.line, inside & (at < 0), len(axis.codes))
        costs = self._cost(axis, other, at, fits)
        axis.evidence = (
            np.bincount(axis.line, gains, len(axis.codes)) + _ABSENT * np.maximum(0, misses - 4) - costs
        )
        # One match alone is no vote, unless the label agrees or the match is past all doubt.
        is_seconded = (np.bincount(axis.line, fits, len(axis.codes)) >= 2) | (axis.named > 0.3)
        axis.settled &= axis.evidence >= np.where(is_seconded, _SETTLED, _BLOCK)
        return float(np.sort(costs[axis.settled])[1:].sum())

    def _contested(self, axis: _Axis, other: _Axis, at: Index, fits: Flags) -> Flags:
        """The differing numbers for which another source, with as many votes, gives yet another value."""
        contested, differs = np.zeros(len(at), bool), (at >= 0) & ~fits
        lines = set(axis.line[differs].tolist())
        for line, code in (rival for rival in axis.rivals if rival[0] in lines):
            cells = np.flatnonzero(differs & (axis.line == line))
            rival = self.store.find(other.codes[other.line[cells]] + np.uint64(code))
            contested[cells] |= (rival >= 0) & ~np.isclose(
                self.store.values[rival], self.store.values[at[cells]], rtol=1e-3
            )
        return contested

    def established(self, axis: _Axis, other: _Axis, at: Index, fits: Flags) -> Flags:
        hits, misses = (np.bincount(axis.line, one, len(axis.codes)) for one in (fits, (at >= 0) & ~fits))
        cells = np.bincount(axis.line, self.expected()[2], len(axis.codes))
        # A line whose keys exist for only a few of its cells has settled on a look-alike.
        supported = ((hits >= 2) | (axis.named > 0.3)) & (2 * (hits + misses) > cells)
        established: Flags = (axis.evidence >= _ESTABLISHED) & supported & (hits >= misses)
        return established[axis.line] & ~self._contested(axis, other, at, fits)


def grow(
    candidates: Candidates, seed: Index, along_row: bool, open_numbers: Flags, open_pairs: Flags
) -> Block | None:
    """The rectangle of cells that match together with these candidates; None if chance explains it."""
    vote = _Vote(candidates, open_numbers, open_pairs)
    first, second = (vote.columns, vote.rows) if along_row else (vote.rows, vote.columns)
    vote.seed(first, seed[open_pairs[seed]])
    for axis, other in ((second, first), (first, second), (second, first)):
        if other.settled.sum() < 2:
            return None
        vote.vote(axis, other)
        vote.weigh(axis, other)
    cost = vote.weigh(first, second) + vote.weigh(second, first)
    at, fits, _ = vote.expected()
    evidence = candidates.weights[fits].sum() - cost - math.log(len(candidates.store))
    if min(first.settled.sum(), second.settled.sum()) < 2 or fits.sum() < 3 or evidence < _BLOCK:
        return None
    return Block(
        at, fits, vote.established(first, second, at, fits) & vote.established(second, first, at, fits)
    )
