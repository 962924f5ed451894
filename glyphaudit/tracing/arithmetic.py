"""Cells that follow from other cells, or from stored values: averages, sums, differences and ratios."""

import math
import re
from collections.abc import Iterator
from itertools import chain, islice, permutations

import numpy as np
from msgspec import Struct

from glyphaudit.tracing import unshown
from glyphaudit.tracing.diagnosis import Expected, diagnose
from glyphaudit.tracing.labels.lexicon import names_in
from glyphaudit.tracing.layout import Layout
from glyphaudit.tracing.outcome import UNTRACED, Origin, Trace
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import Flags, Floats, Index
from glyphaudit.tracing.vocabulary import AVERAGE, DIFFERENCE, RATIO

_MOST_OPERANDS, _LONGEST_RUN, _MOST_GUESSES = 12, 100, 6
_LONG_COLUMN = 20
_CERTAIN = 5.0
"""The evidence that a formula needs, to call a number wrong."""
_GUESS = 2.0
"""The evidence that a formula loses where no label suggests it."""
_CHANGE = DIFFERENCE - {"d"}
"""In a table of unknown subject, a lone d is part of a name."""


class _Formula(Struct, frozen=True):
    name: str
    values: Floats
    """For each row; NaN where an operand is missing."""
    slack: Floats
    """How far the rounding of the operands can move each value."""
    operands: Index
    """For each row, the numbers that it is computed from."""


class _Grid(Struct, frozen=True):
    """A table turned, if need be, so that its derived cells form columns and not rows."""

    numbers: Index
    """−1 for a blank."""
    labels: list[str]
    parts: list[int]
    row_labels: list[str]
    across: str


def _averaged_columns(grid: _Grid, column: int) -> list[list[int]]:
    """The sets of columns that this one may average.

    They are all the others, each run of columns beside it, and every second or third column.
    """
    peers = [c for c, part in enumerate(grid.parts) if part == grid.parts[column] and c != column]
    peers = [c for c in peers if not AVERAGE & _words(grid.labels[c])]
    left, right = [c for c in peers if c < column], [c for c in peers if c > column]
    before = [left[-size:] for size in range(min(len(left), _LONGEST_RUN), 0, -1)]
    after = [right[:size] for size in range(min(len(right), _LONGEST_RUN), 0, -1)]
    choices = [peers, *([left] if len(left) > _LONGEST_RUN else []), *before, *after]
    choices += [peers[start::step] for step in (2, 3) for start in range(step)]
    return [chosen for chosen in choices if len(chosen) > 1 or len(chosen) == len(peers) == 1]


def _words(label: str) -> set[str]:
    """A label's words; none for a long label, in which a word such as "effect" is part of a title."""
    words = re.findall(r"δ|[^\W\dδ]+", label.casefold().replace("∆", "δ").replace("\\delta", "δ"))
    return set(words) if len(words) <= 7 else set()


class Arithmetic:
    """Traces a table's derived cells. An operand is a position in `values`, and −1 stands for a blank."""

    def __init__(self, layout: Layout, outcomes: list[Trace], store: Store) -> None:
        self.layout, self.outcomes, self.store = layout, outcomes, store
        written = [number.written for number in layout.numbers]
        self.written = np.array([*(number.value for number in written), np.nan])
        self.rounding = np.array([*(number.tolerance for number in written), np.nan])
        self.values = self.written.copy()
        self._is_sourced = any(outcome.source for outcome in outcomes)
        for position, outcome in enumerate(outcomes):
            # A wrong operand gives way to the file's value, so that one mistake is reported once.
            if outcome.status != "traced" and outcome.has_source:
                self.values[position] = np.nan if outcome.value is None else outcome.value

    def _grids(self) -> Iterator[_Grid]:
        layout = self.layout
        numbers = np.full((len(layout.rows), len(layout.columns)), -1)
        for position, number in enumerate(layout.numbers):
            numbers[number.row, number.column] = position
        order = np.lexsort(([c.part for c in layout.columns], [c.position for c in layout.columns]))
        labels, parts = [layout.columns[c].label for c in order], [layout.columns[c].part for c in order]
        numbers, filled = numbers[:, order], np.asarray((numbers >= 0).any(axis=1))
        rows = [label for label, has_numbers in zip(layout.rows, filled, strict=True) if has_numbers]
        yield _Grid(numbers[filled], labels, parts, rows, "row")
        first = [c for c, part in enumerate(parts) if not part]
        columns = [labels[c] for c in first]
        yield _Grid(numbers[filled][:, first].T, rows, [0] * len(rows), columns, "column")

    def check(self) -> None:
        """Trace the derived cells, such as averages, that no stored value has explained."""
        for grid in self._grids():
            guesses = 0
            for column, label in enumerate(grid.labels):
                cells = [number for number in grid.numbers[:, column].tolist() if number >= 0]
                if not any(self.outcomes[number] is UNTRACED for number in cells):
                    continue
                signed = all(self.layout.numbers[n].written.signed or not self.values[n] for n in cells)
                own, is_ratio = grid.numbers[:, column], self._is_ratio(label, cells)
                if _CHANGE & _words(label) or (signed and any(self.values[cells] > 0)):
                    self._apply(own, self._differences(grid, column), self._unshown_changes(grid, column))
                elif AVERAGE & _words(label) and not grid.parts[column]:
                    self._apply(own, self._averages(grid, column), self._unshown_averages(grid, column))
                elif self._is_unexplained(cells) and (guesses := guesses + 1) <= _MOST_GUESSES:
                    formulas = chain(self._differences(grid, column), self._sums(grid, column))
                    stored = self._unshown_changes(grid, column) if is_ratio else iter(())
                    self._apply(own, formulas, stored, is_guess=not is_ratio)
                elif is_ratio and not self._is_sourced:
                    # With no traced cell, a row named "Sum" may be anything. Only files can explain it.
                    self._apply(own, iter(()), self._unshown_changes(grid, column))

    def _unshown(self, grid: _Grid) -> list[unshown.Unshown]:
        """The stored values of each row of the grid, as columns."""
        sources = [[self.outcomes[n].stored_at if n >= 0 else None for n in row] for row in grid.numbers]
        best = max(zip(*sources, strict=True), key=lambda column: sum(at is not None for at in column))
        return unshown.columns(self.store, grid.row_labels, list(best))

    def _operands(self, columns: list[unshown.Unshown]) -> Index:
        """Adds stored values to the operands, and returns their positions: a row for each of the grid's."""
        at, start = np.stack([one.at for one in columns], axis=1), len(self.values) - 1
        values = np.where(at >= 0, self.store.values[at], np.nan).ravel()
        self.values = np.insert(self.values, start, values)
        self.rounding = np.insert(self.rounding, start, 0 * values)
        return start + np.arange(at.size).reshape(at.shape)

    def _unshown_changes(self, grid: _Grid, column: int) -> Iterator[_Formula]:
        """The differences and ratios of stored values that the table does not show."""
        words = names_in(" ".join((grid.labels[column], *self.layout.titles[-2:])))
        found = sorted(self._unshown(grid), key=lambda one: -len(one.names & words))
        if found := found[:_MOST_OPERANDS]:
            numbers = np.column_stack([grid.numbers[:, column], self._operands(found)])
            labels = ["", *(f"the stored {' '.join(sorted(one.names))}" for one in found)]
            wider = _Grid(numbers, labels, [0] * len(labels), grid.row_labels, grid.across)
            yield from self._differences(wider, 0)

    def _unshown_averages(self, grid: _Grid, column: int) -> Iterator[_Formula]:
        """The means of the stored values that the column's label names."""
        for subset in islice(unshown.named_subsets(self._unshown(grid), grid.labels[column]), _MOST_OPERANDS):
            operands = self._operands(subset)
            means, name = (
                self.values[operands].mean(1),
                f"the mean of the {len(subset)} stored values that it names",
            )
            yield from (_Formula(name, scale * means, 0 * means, operands) for scale in (1, 100))

    def _is_unexplained(self, cells: list[int]) -> bool:
        """Whether files give other numbers of the table, and under half of these."""
        return self._is_sourced and 2 * sum(self.outcomes[n] is UNTRACED for n in cells) > len(cells)

    def _is_ratio(self, label: str, cells: list[int]) -> bool:
        texts = [self.layout.numbers[number].cell.text for number in cells]
        return bool(RATIO & _words(label)) or all(re.search(r"\d ?[x×]", text) for text in texts)

    def _sums(self, grid: _Grid, column: int) -> Iterator[_Formula]:
        for chosen in _averaged_columns(grid, column):
            operands = grid.numbers[:, chosen]
            name = f"the sum of {len(chosen)} other cells of its {grid.across}"
            if len(chosen) > 1:
                yield _Formula(name, self.values[operands].sum(1), self.rounding[operands].sum(1), operands)

    def _averages(self, grid: _Grid, column: int) -> Iterator[_Formula]:
        for chosen in _averaged_columns(grid, column):
            operands = grid.numbers[:, chosen]
            name = f"the mean of {len(chosen)} other cells of its {grid.across}"
            yield _Formula(name, self.values[operands].mean(1), self.rounding[operands].mean(1), operands)

    def _differences(self, grid: _Grid, column: int) -> Iterator[_Formula]:
        """The formulas that make a column the difference of two columns, or of its row and a base row."""
        others = [c for c, part in enumerate(grid.parts) if c != column and not part]
        others = sorted(others, key=lambda c: abs(c - column))[:_MOST_OPERANDS]
        for first, second in permutations(others, 2):
            yield from self._changes(
                grid.numbers[:, [first, second]], grid.labels[first], grid.labels[second]
            )
        own = self.values[grid.numbers[:, column]]
        bases = np.flatnonzero(np.isnan(own) | (own == 0) | (own == 1) | (own == 100))[:4]
        for other in others:
            cells = grid.numbers[:, other]
            against = {grid.row_labels[base]: np.full_like(cells, cells[base]) for base in bases}
            for label, base in (against | {"the one before": np.append(-1, cells[:-1])}).items():
                names = grid.labels[other], f"that of {label}"
                yield from self._changes(np.stack([cells, base], axis=1), *names)
                yield from self._changes(np.stack([base, cells], axis=1), *reversed(names))

    def _changes(self, operands: Index, first: str, second: str) -> Iterator[_Formula]:
        """The difference, the relative change and the ratio of the first operand against the second."""
        values, rounding, name = self.values[operands], self.rounding[operands], f"{first} minus {second}"
        gap, slack, base = values[:, 0] - values[:, 1], rounding.sum(axis=1), np.abs(values[:, 1])
        yield _Formula(name, gap, slack, operands)
        yield _Formula(name, 100 * gap, 100 * slack, operands)
        with np.errstate(all="ignore"):
            ratio = values[:, 0] / values[:, 1]
            change = 100 * gap / base
            reach = (rounding[:, 0] + rounding[:, 1] * np.abs(ratio)) / np.maximum(base - rounding[:, 1], 0)
        yield _Formula(f"the relative change, {name}", change, 100 * reach, operands)
        yield _Formula(f"the relative drop from {second} to {first}", -change, 100 * reach, operands)
        yield _Formula(f"{first} divided by {second}", ratio, reach, operands)
        yield _Formula(f"{first} in percent of {second}", 100 * ratio, 100 * reach, operands)

    def _compare(self, cells: Index, formula: _Formula) -> tuple[Flags, Flags]:
        """The cells that fit the formula, and those that miss it. One with a blank operand does neither."""
        gaps = np.where(np.isfinite(formula.slack), abs(formula.values - self.written[cells]), np.nan)
        reach = formula.slack + self.rounding[cells]
        fits = gaps <= reach
        is_cut_off = (abs(formula.values) > abs(self.written[cells])) & (gaps <= reach + self.rounding[cells])
        if np.count_nonzero(is_cut_off & ~fits) > 1 or len(cells) > _LONG_COLUMN:
            fits |= is_cut_off  # a program that writes int(x) cuts off every number
        return fits, np.isfinite(gaps) & ~fits

    def _evidence(self, cells: Index, formula: _Formula) -> float:
        """The log of the odds against so many fits by chance, less a penalty for each miss."""
        fits, misses = self._compare(cells, formula)
        telling = fits & (self.written[cells] != 0)
        reach = (formula.slack + self.rounding[cells])[telling]
        spread = np.nanmax(np.abs(self.written[cells]))
        return float(np.log(np.maximum(1, spread / (3 * reach))).sum() - misses.sum())

    def _best(self, cells: Index, formulas: Iterator[_Formula]) -> tuple[float, _Formula | None]:
        """The formula that fits the cells best, with the evidence for it first."""
        # The likeliest formulas come first. A later one had more chances to fit by accident.
        scored = (
            (self._evidence(cells, one) - math.log(tried), one) for tried, one in enumerate(formulas, 1)
        )
        return max(scored, key=lambda pair: pair[0], default=(0.0, None))

    def _apply(
        self, cells: Index, shown: Iterator[_Formula], stored: Iterator[_Formula], *, is_guess: bool = False
    ) -> None:
        """Trace the cells by the best formula over `shown` cells or else `stored` values, if one fits.

        With `is_guess`, the column's label does not suggest the formula, and no number is called wrong.
        """
        evidence, formula = self._best(cells, shown)
        if formula is None or evidence < _CERTAIN or self._compare(cells, formula)[1].any():
            other = self._best(cells, stored)
            evidence, formula = other if other[0] > max(evidence, _GUESS + 2) else (evidence, formula)
        evidence -= _GUESS * is_guess
        if formula is None or evidence < 2:
            return
        fits, misses = self._compare(cells, formula)
        is_certain = not is_guess and evidence >= _CERTAIN and fits.sum() >= max(2, 2 * misses.sum())
        source = Origin("", formula.name)
        for row in np.flatnonzero(fits | (misses & is_certain)).tolist():
            number, value = int(cells[row]), float(formula.values[row])
            if self.outcomes[number] is not UNTRACED:
                continue
            if misses[row]:
                self.outcomes[number] = diagnose(self.layout.numbers[number].written, Expected(value, source))
            elif all(n >= len(self.outcomes) or self.outcomes[n].has_source for n in formula.operands[row]):
                self.outcomes[number] = Trace("traced", float(self.written[number]), source)
