"""Trace the numbers of one table: blocks first, then single rows and columns, then single numbers."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import compress, pairwise

import numpy as np
from msgspec import Struct

from glyphaudit.tracing.labels.keys import LARGEST_FAMILY, Keys
from glyphaudit.tracing.labels.lexicon import names_in
from glyphaudit.tracing.layout import Layout
from glyphaudit.tracing.outcome import Trace
from glyphaudit.tracing.sources.statistics import MAX, MEAN, MEDIAN, MIN, POPULATION_SD, SD, SE
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import Flags, Floats, Index
from glyphaudit.tracing.vocabulary import CUES, key_words, label_words
from glyphaudit.tracing.vote import blocks
from glyphaudit.tracing.vote.analogy import Pointer, fourth_corners, odd_fields, same_field, swapped
from glyphaudit.tracing.vote.candidates import CHANCE_ALONE, CHANCE_IN_FAMILY, CHANCE_UNNAMED, Candidates
from glyphaudit.tracing.vote.families import Family, best_family, confirm
from glyphaudit.tracing.vote.named import Naming, likely_families, read_labels
from glyphaudit.tracing.vote.outcomes import Outcomes

_ESTABLISHED = 4.5
"""The evidence that a lone row or column needs for its family. One of many needs more."""
_NAMED = 3.0
"""The evidence at which labels trace their numbers."""
_FAILED_SEEDS, _WITNESSES, _ROUNDS = 8, 20, 3


class _Line(Struct, frozen=True):
    numbers: list[int]
    is_row: bool


class TableTracer:
    """Matches a table's numbers with stored values.

    `found` and `expected` give, for each number, a position in the store or −1.
    """

    def __init__(self, layout: Layout, store: Store, context: str) -> None:
        self.layout, self.store = layout, store
        self.candidates = Candidates(layout, store, context)
        self.found = np.full(len(layout.numbers), -1)
        self.expected = np.full(len(layout.numbers), -1)
        """Set only for a number that differs from the value that it should be."""
        self.lines = [_Line(numbers, True) for numbers in layout.by_row if len(numbers) > 1]
        columns = zip(layout.columns, layout.by_column, strict=True)
        # The average of one column equals that column, which has the first claim to the source.
        by_claim = sorted(columns, key=lambda column: "mean" in label_words(column[0].label))
        self.lines += [_Line(numbers, False) for _, numbers in by_claim if len(numbers) > 1]
        self._keys = cache(lambda family: Keys(store, store.family_members(family)))
        self._in_block = np.zeros(len(layout.numbers), bool)
        self._by_label: dict[int, int] = {}
        """For a number that differs from the value that its label names, that value."""
        self._misplaced: dict[int, int] = {}
        """For a number under the wrong label, the value that it is."""

    @property
    def _open(self) -> Flags:
        """The numbers for which no value has been found or expected yet."""
        return (self.found < 0) & (self.expected < 0)

    def _names(self, line: _Line) -> tuple[Floats, Floats]:
        """For each candidate, how much its key resembles its cell's own label, and its row's or column's."""
        rows, columns = self.candidates.row_names, self.candidates.column_names
        return (columns, rows) if line.is_row else (rows, columns)

    def trace(self, published: int = 0) -> list[Trace]:
        """The trace of each number.

        `published` holds the values that tables have been traced to, as `Names.bits`.
        """
        if len(self.candidates.at):
            if self.layout.table:
                self._blocks()
                self._labels_first()
                self._means_with_spreads()
            self._families()
            self._drop_lone_extremes()
            self._singles(published)
            if self.layout.table:
                self._drop_unnamed_slices()
                self._means_with_spreads()
                self._by_analogy()
                for is_row in (True, False):
                    self._misnamed(self._best_traced(is_row=is_row), in_family=True)
                self._restatements()
        return Outcomes(self.candidates, self.found, self.expected, self._misplaced).outcomes()

    def _blocks(self) -> None:
        """Match the rectangles of cells whose rows each have one source, and whose columns one field."""
        candidates, failures = self.candidates, 0
        promise = np.minimum(candidates.weights, 9) * (np.diff(candidates.bounds) > 0)
        for line in sorted(self.lines, key=lambda line: -np.sort(promise[line.numbers])[-6:].sum()):
            is_open = self._open
            numbers = [number for number in line.numbers if is_open[number]]
            family = best_family(candidates, numbers, *self._names(line)) if len(numbers) > 1 else None
            if family is None or family.evidence < -2:
                continue
            open_pairs = is_open[candidates.of] & ~np.isin(candidates.at, self.found)
            if block := blocks.grow(candidates, family.pairs, line.is_row, is_open, open_pairs):
                self.found[block.fits] = block.expected[block.fits]
                self._in_block |= block.fits
                differs = block.established & ~block.fits & ~np.isin(block.expected, self.found)
                self.expected[differs] = block.expected[differs]
            elif (failures := failures + 1) == _FAILED_SEEDS:
                return

    def _families(self) -> None:
        """Match each row or column whose numbers come from one family, such as one record or one field."""
        whole = _Line(list(range(len(self.found))), False)
        for line in [*self.lines, whole] if self.layout.table else self.lines:
            if self._open[line.numbers].any():
                own, shared = self._names(line)
                if line is whole:
                    own, shared = np.maximum(own, shared), np.zeros_like(shared)
                family = best_family(self.candidates, line.numbers, own, shared)
                if family and family.evidence >= _ESTABLISHED / 2:
                    self._use_family(line, family, is_whole=line is whole)

    def _drop_lone_extremes(self) -> None:
        """Unmatch a minimum, maximum or median that neither a label nor a neighbouring cell vouches for.

        Among a few values each is one of the three, so such a match does not show whose value the number is.
        """
        kinds = np.where(self.found >= 0, self.store.statistics[self.found], "")
        for number in (
            np.flatnonzero(np.isin(kinds, [MIN, MAX, MEDIAN])).tolist() if self.layout.table else ()
        ):
            cell = self.layout.numbers[number]
            lines = self.layout.by_row[cell.row] + self.layout.by_column[cell.column]
            label = self.layout.label(cell)
            is_named = kinds[number] in label_words(label) or CUES["run"].search(label)
            if not is_named and np.count_nonzero(kinds[lines] == kinds[number]) == 2:  # it is in both lines
                self.found[number] = -1

    def _drop_unnamed_slices(self) -> None:
        """Unmatch a statistic of some rows of a file, unless the labels name those rows.

        A file has so many slices that one fits almost any number. Another cell of the row or column vouches
        for the match, if it is a like slice of the same file or the same slice of another.
        """
        store, layout, found = self.store, self.layout, self.found.copy()
        titles = label_words(" ".join(layout.titles))
        for number in np.flatnonzero((found >= 0) & ~self._in_block).tolist():
            at, cell = found[number], layout.numbers[number]
            if not store.statistics[at]:
                continue
            steps, words = store.steps(at), label_words(layout.label(cell)) | titles
            if all("*" in step or key_words(step) & words or not names_in(step) for step in steps):
                continue
            lines = layout.by_row[cell.row] + layout.by_column[cell.column]
            peers = [found[n] for n in lines if found[n] >= 0 and layout.numbers[n].cell is not cell.cell]
            like = (one for one in peers if len(store.steps(one)) == len(steps))
            if not any(store.file[one] == store.file[at] or store.steps(one) == steps for one in like):
                self.found[number] = -1

    def _labels(self, line: _Line) -> list[str]:
        """The column labels of a row's numbers, or the row labels of a column's."""
        layout, cells = self.layout, [self.layout.numbers[number] for number in line.numbers]
        return [layout.columns[cell.column].label if line.is_row else layout.rows[cell.row] for cell in cells]

    def _use_family(self, line: _Line, family: Family, *, is_whole: bool) -> None:
        labels = list(map(self.layout.label, self.layout.numbers)) if is_whole else self._labels(line)
        owners, of, at = self._owners(), self.candidates.of, self.candidates.at
        wanting = [(int(at[pair]), self._owner(int(of[pair]))) for pair in family.pairs.tolist()]
        family = replace(family, pairs=family.pairs[[owners.get(at, own) == own for at, own in wanting]])
        evidence, chances = confirm(self.candidates, family, dict(zip(line.numbers, labels, strict=True)))
        tried = 1 if is_whole else sum(other.is_row == line.is_row for other in self.lines)
        if evidence >= _ESTABLISHED + math.log(tried):
            self._claim(family.pairs[chances <= CHANCE_IN_FAMILY])

    def _owner(self, number: int) -> object:
        """The cell for which a matched value is reserved; None in prose, which may repeat a value."""
        one = self.layout.numbers[number]
        return (self.layout.rows[one.row], one.column) if self.layout.table else None

    def _owners(self) -> dict[int, object]:
        taken = np.maximum(self.found, self.expected)
        return {int(taken[number]): self._owner(number) for number in np.flatnonzero(taken >= 0).tolist()}

    def _claim(self, pairs: Index) -> None:
        owners = self._owners()
        for pair in pairs.tolist():
            number, at = int(self.candidates.of[pair]), int(self.candidates.at[pair])
            is_open = self.found[number] < 0 and self.expected[number] < 0
            if is_open and owners.setdefault(at, self._owner(number)) == self._owner(number):
                self.found[number] = at

    def _labels_first(self) -> None:
        """Match numbers by their labels: the whole table, then each column and row with an open number."""
        candidates = self.candidates
        names = candidates.row_names, candidates.column_names
        whole = _Line(list(range(len(self.found))), False)
        for line in [whole, *sorted(self.lines, key=lambda line: line.is_row)]:
            is_open = self._open[line.numbers]
            if not is_open.any():
                continue
            # A few traced numbers are enough to vouch for a family.
            numbers = [*np.compress(is_open, line.numbers).tolist()]
            numbers += np.compress(self.found[line.numbers] >= 0, line.numbers)[:_WITNESSES].tolist()
            labels = {number: self.layout.label(self.layout.numbers[number]) for number in numbers}
            own = np.add(*names) if line is whole else names[line.is_row]
            namings = [
                read_labels(candidates, self._keys(family), labels)
                for family in likely_families(candidates, numbers, own)
            ]
            best = max(namings, key=lambda naming: naming.evidence, default=Naming())
            tried = 1 if line is whole else len(self.layout.rows if line.is_row else self.layout.columns)
            if best.evidence >= _NAMED + math.log(tried):
                self._take(best, is_certain=best.evidence >= _ESTABLISHED + math.log(tried))

    def _take(self, naming: Naming, *, is_certain: bool) -> None:
        owners = self._owners()
        for number, at in sorted(naming.fits.items()):
            is_open = self.found[number] < 0 and self.expected[number] < 0
            if is_open and owners.setdefault(at, self._owner(number)) == self._owner(number):
                self.found[number] = at
                self._by_label.pop(number, None)
        for number, at in naming.differs.items() if is_certain else ():
            if self.found[number] < 0:
                self._by_label.setdefault(number, at)

    def _by_analogy(self) -> None:
        """Find each cell's stored value from the traced cells in its row and column, or else by its label."""
        for number, at in self._by_label.items():
            if self.found[number] < 0 or self._is_named_less(number, at):
                self._point(Pointer(number, at, False, True))
        for line in self.lines:
            if (~self._in_block[line.numbers] & (self.found[line.numbers] >= 0)).any():
                self._misnamed(line)
        across_rows = not self._columns_are_sources()
        for line in (line for line in self.lines if line.is_row != across_rows):
            taken = np.maximum(self.found, self.expected)
            for pointer in odd_fields(self.candidates, taken, line.numbers, self._labels(line)):
                self._point(pointer)
        self._same_fields(is_row=False)
        self._same_fields(is_row=True)
        for _ in range(_ROUNDS):
            numbers = np.flatnonzero(self.found < 0).tolist()
            pointers = list(fourth_corners(self.candidates, self.found, numbers))
            fitting = [pointer for pointer in pointers if pointer.fits]
            for pointer in fitting:
                self._point(pointer)
            if not fitting:
                break
        for pointer in self._outnumbered([one for one in pointers if not one.fits]):
            if self.expected[pointer.number] < 0:
                self._point(pointer)
        fits = self.candidates.fit(np.arange(len(self.found)), self.expected)
        self.found[fits] = self.expected[fits]
        meant = {pointer.number: pointer.at for pointer in pointers if self.found[pointer.number] < 0}
        meant |= {n: int(self.expected[n]) for n in np.flatnonzero((self.expected >= 0) & ~fits).tolist()}
        for number, at, held in list(swapped(self.candidates, self.found, self._in_block, meant)):
            self.found[number], self.expected[number], self._misplaced[number] = -1, at, held
        self.expected[np.isin(self.expected, self.found)] = -1

    def _outnumbered(self, misses: list[Pointer]) -> list[Pointer]:
        """The differing numbers whose row and column each have at least as many traced ones.

        Where more differ than match, the matches are probably chance.
        """
        numbers = np.array([pointer.number for pointer in misses], np.intp)
        kept = np.ones(len(numbers), bool)
        for lines in (self.candidates.rows, self.candidates.columns):
            hits = np.bincount(lines, self.found >= 0)
            kept &= (np.bincount(lines[numbers], minlength=len(hits)) <= hits)[lines[numbers]]
        return list(compress(misses, kept))

    def _same_fields(self, *, is_row: bool) -> None:
        """Match each mostly untraced column or row by analogy with the best traced one."""
        lines = [np.array(line.numbers) for line in self.lines if line.is_row == is_row]
        across = self.candidates.columns if is_row else self.candidates.rows
        best = max(lines, key=lambda line: (self.found[line] >= 0).sum(), default=across[:0])
        anchors = np.full(across.max() + 1, -1)
        anchors[across[best]] = self.found[best]
        for line in lines:
            numbers = line[anchors[across[line]] >= 0]
            if len(numbers) > 1 and 2 * (self.found[numbers] >= 0).sum() < len(numbers):
                for pointer in same_field(self.candidates, numbers, anchors[across[numbers]]):
                    self._point(pointer)

    def _columns_are_sources(self) -> bool:
        """Whether each column has a file of its own, as where the models stand side by side."""
        traced = self.found >= 0
        files, columns = (
            self.store.file[self.found[traced]].tolist(),
            self.candidates.columns[traced].tolist(),
        )
        return 1 < len(set(files)) == len(set(columns)) == len(set(zip(files, columns, strict=True)))

    def _is_named_less(self, number: int, at: int) -> bool:
        """Whether the number's label resembles the key that it was found under less than another."""
        label = self.layout.label(self.layout.numbers[number])
        own, other = self.store.names.resemblance(label, np.array([self.found[number], at]))
        return bool(own < other)

    def _point(self, pointer: Pointer) -> None:
        if pointer.fits:
            self.found[pointer.number], self.expected[pointer.number] = pointer.at, -1
        elif pointer.is_certain:
            self.found[pointer.number], self.expected[pointer.number] = -1, pointer.at

    def _means_with_spreads(self) -> None:
        """Match both numbers of a cell where they are the mean and a spread of the same stored values."""
        candidates, store, is_open = self.candidates, self.store, self._open
        parts = np.array([column.part for column in self.layout.columns])[candidates.columns]
        spreads = [n for n in np.flatnonzero(parts == 1).tolist() if is_open[n] or is_open[n - 1]]
        rivals = store.spread_count * len(spreads)
        taken = set(self.found.tolist())
        for spread in spreads:
            cell = np.array([spread - 1, spread])
            # A traced mean vouches even for a spread of zero.
            is_unlikely = self.found[cell[0]] >= 0 or (
                self.found[spread] >= 0 and candidates.chance[cell[0]] <= CHANCE_ALONE
            )
            if (self.expected[cell] >= 0).any() or not (
                is_unlikely or candidates.chance[cell].prod() * rivals <= CHANCE_ALONE
            ):
                continue
            for pair in self._mean_and_spread(cell):
                if taken.isdisjoint(pair[is_open[cell]].tolist()):
                    self.found[cell] = np.where(is_open[cell], pair, self.found[cell])
                    taken.update(pair.tolist())
                    break

    def _mean_and_spread(self, cell: Index) -> Iterator[Index]:
        """Each stored mean, with a spread of its values, that the cell's two numbers may be."""
        candidates, store = self.candidates, self.store
        pairs = candidates.pairs_of(cell[:1])
        means = candidates.at[pairs[np.argsort(-candidates.preference[pairs], kind="stable")]]
        if (mean := self.found[cell[0]]) >= 0:
            means = np.append(mean, means[np.isclose(store.values[means], store.values[mean])])
        for kind in (SD, POPULATION_SD, SE):
            spreads = store.other_statistic(means, MEAN, kind)
            fits = candidates.fit(cell[1:], spreads) & (
                (self.found[cell[1]] < 0) | (spreads == self.found[cell[1]])
            )
            yield from np.column_stack([means, spreads])[fits]

    def _restatements(self) -> None:
        """Match the second number of a cell such as "0.714 (71.4%)", which is the first on another scale."""
        for second, (left, right) in enumerate(pairwise(self.layout.numbers), 1):
            if left.cell is right.cell and left.written.percent != right.written.percent:
                at = np.maximum(self.found[[second - 1]], self.expected[[second - 1]])
                if self.candidates.fit(np.array([second]), at)[0]:
                    self.found[second], self.expected[second] = at[0], -1

    def _singles(self, published: int) -> None:
        """Match each remaining number whose value is too rare to fit by chance."""
        candidates, owners, is_open = self.candidates, self._owners(), self._open
        tried = max(1, int(is_open.sum())) if self.layout.table else 1
        for number in np.flatnonzero(is_open & (candidates.chance * tried <= CHANCE_ALONE)).tolist():
            pairs = candidates.pairs_of([number])
            repeats = np.array(
                [published >> at & 1 for at in candidates.at[pairs[:200]].tolist()] if published else []
            )
            liking = candidates.preference[pairs] + np.pad(repeats, (0, len(pairs) - len(repeats))) * 3
            for pair in pairs[np.argsort(-liking, kind="stable")[:3]].tolist():
                at = int(candidates.at[pair])
                is_named = candidates.row_names[pair] + candidates.column_names[pair] > 0
                limit = CHANCE_ALONE if is_named or published >> at & 1 else CHANCE_UNNAMED
                is_free = owners.get(at, self._owner(number)) == self._owner(number)
                if is_free and candidates.chance_alone(number, at, published) * tried <= limit:
                    self.found[number], owners[at] = at, self._owner(number)
                    break

    def _best_traced(self, *, is_row: bool) -> _Line:
        """The row, or the column, with the most traced numbers."""
        lines = (line for line in self.lines if line.is_row == is_row)
        return max(lines, key=lambda line: (self.found[line.numbers] >= 0).sum(), default=_Line([], is_row))

    def _misnamed(self, line: _Line, *, in_family: bool = False) -> None:
        """Unmatch the numbers that were found under another label's key, which values alone would pass.

        With `in_family`, a label may also name a key that no number of the line was found under. The whole
        row or column that has the label is then taken to be misnamed.
        """
        line = _Line([number for number in line.numbers if self.found[number] >= 0], line.is_row)
        found, codes = self.found[line.numbers], self.store.codes
        if not 1 < len(found) <= LARGEST_FAMILY:
            return
        family = self.store.shared_family(found, LARGEST_FAMILY) if in_family else None
        keys = Keys(self.store, np.unique(found)) if family is None else self._keys(family)
        across = self.candidates.columns if line.is_row else self.candidates.rows
        for position, at in keys.misnamed(found, self._labels(line)):
            cells = np.array([line.numbers[position]])
            if in_family:
                cells = np.flatnonzero((across == across[cells]) & (self.found >= 0))
            right = self.store.find(codes[self.found[cells]] + codes[[at]] - codes[found[[position]]])
            fits = self.candidates.fit(cells, right)
            self.found[cells[fits]] = right[fits]
            cells, right = cells[~fits & (right >= 0)], right[~fits & (right >= 0)]
            self._misplaced.update(zip(cells.tolist(), self.found[cells].tolist(), strict=True))
            self.found[cells], self.expected[cells] = -1, right
