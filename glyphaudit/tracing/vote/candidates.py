"""The stored values that each number could be, and how likely each number is to match by chance."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from glyphaudit.tracing.layout import Layout
from glyphaudit.tracing.sources.statistics import MAX, MEDIAN, MIN
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import Flags, Floats, Index
from glyphaudit.tracing.stated import Stated
from glyphaudit.tracing.vocabulary import key_words, label_words

CHANCE_IN_FAMILY, CHANCE_ALONE, CHANCE_UNNAMED = 0.2, 0.05, 0.001
"""The highest chance of an accidental match at which a number is traced."""
_MOST_CANDIDATES = 3000
"""A number that fits more values than this casts no vote. Its row and column can still trace it."""
_COMMON_IN_PROSE = 0.04
"""Prose has no rows and columns that could vouch for a number that matches as easily as this."""
_TITLE_WEIGHT = 0.3

Numbers = list[int] | slice
_ALL = slice(None)


def _chance_from_digits(number: Stated) -> float:
    """How often an unrelated value of the same size would fit. Round values turn up everywhere."""
    digits = round(abs(number.value) * 10.0**number.decimals)
    if not digits:
        return 0.3
    zeros = len(str(digits)) - len(str(digits).rstrip("0"))
    chance = 2 * (3 if number.decimals > zeros == 1 else 7) ** zeros / digits
    if number.whole and (digits & (digits - 1) == 0 or 1900 < digits < 2100):
        chance = max(chance, 0.05)  # a power of two or a year
    return float(min(0.5, chance))


class Candidates:
    """Each pair of a number and a stored value that fits it, in the arrays `of` and `at`."""

    def __init__(self, layout: Layout, store: Store, context: str) -> None:
        self.layout, self.store, self._context = layout, store, context
        written = [number.written for number in layout.numbers]
        self.rows = np.array([number.row for number in layout.numbers])
        self.columns = np.array([number.column for number in layout.numbers])
        self.values = np.array([number.value for number in written])
        self.tolerances = np.array([number.tolerance for number in written])
        self.scales = np.array([(*number.scales, np.nan, np.nan)[:3] for number in written])
        starts, counts = self._ranges(store.by_value[1])
        self.chance = self._chances(written)
        self.weights: Floats = -np.log(self.chance)
        counts[counts.sum(axis=1) > _MOST_CANDIDATES] = 0
        if not layout.table:
            counts[self.chance > _COMMON_IN_PROSE] = 0
        self.bounds = np.concatenate([[0], counts.sum(axis=1).cumsum()])
        self.of = np.repeat(np.arange(len(written)), counts.sum(axis=1))
        self.at = store.by_value[0][_spread(starts.ravel(), counts.ravel())]

    def _ranges(self, ordered: Floats, widen: int = 1, numbers: Numbers = _ALL) -> tuple[Index, Index]:
        values, reach, scales = self.values[numbers], widen * self.tolerances[numbers], self.scales[numbers]
        starts = np.searchsorted(ordered, (values - reach)[:, None] / scales)
        ends = np.searchsorted(ordered, (values + reach)[:, None] / scales, "right")
        return starts, ends - starts

    def density(self, ordered: Floats, numbers: Numbers = _ALL) -> Floats:
        """The share of these sorted values that fits each number by accident, judged by those near it."""
        fitting, *wider = (self._ranges(ordered, widen, numbers)[1].sum(axis=1) for widen in (1, 11, 101))
        around = [(wider[0] - fitting) / 10, (wider[1] - fitting) / 100]
        shares: Floats = np.max([around[0] / 2, around[1]], axis=0) / (len(ordered) + 10)
        return np.asarray(np.maximum(shares, (fitting - 1) / (len(ordered) + 1000)))

    def _chances(self, written: list[Stated]) -> Floats:
        """Each number's chance of matching by accident: the highest of three estimates.

        They go by its digits, by the stored values near it and by its column.
        """
        crowding = np.zeros(len(written))
        for column in self.layout.by_column:
            values, reach = self.values[column], self.tolerances[column]
            ordered = np.sort(values)
            equal, near = (
                np.searchsorted(ordered, values + width) - np.searchsorted(ordered, values - width) - 1
                for width in (reach, 20 * reach)
            )
            crowding[column] = np.maximum(equal, near / 20) / (len(column) + 30)
        estimates = [
            np.array(list(map(_chance_from_digits, written))),
            self.density(self.store.by_value[1]),
            crowding,
        ]
        chances: Floats = np.max(estimates, axis=0)
        return chances

    def pairs_of(self, numbers: Sequence[int] | Index) -> Index:
        """The positions in `of` and `at` that belong to these numbers."""
        chosen = np.asarray(numbers, np.intp)
        return _spread(self.bounds[chosen], self.bounds[chosen + 1] - self.bounds[chosen])

    def fitting_scales(self, numbers: Index, at: Index) -> Flags:
        gaps = np.abs(self.store.values[at][:, None] * self.scales[numbers] - self.values[numbers, None])
        return np.asarray((gaps <= self.tolerances[numbers, None]) & (at >= 0)[:, None])

    def fit(self, numbers: Index, at: Index) -> Flags:
        """Whether each number equals the stored value given for it. −1 stands for no value."""
        return np.asarray(self.fitting_scales(numbers, at).any(axis=1))

    def chance_alone(self, number: int, at: int, published: int = 0) -> float:
        """How many accidental matches to expect among the values whose keys fit the label as well."""
        names = self.store.names
        words = label_words(self.layout.label(self.layout.numbers[number]))
        pool = names.with_words(words & key_words(names.text(at)))
        size = (pool & published if published >> at & 1 else pool).bit_count()
        return float(self.chance[number] * size * (1 + len(words) / 10))

    def _resemblance(self, labels: list[str], lines: list[list[int]]) -> Floats:
        scores = np.zeros(len(self.at))
        for label, numbers in zip(labels, lines, strict=True):
            if len(pairs := self.pairs_of(numbers)):
                scores[pairs] = self.store.names.resemblance(label, self.at[pairs])
        return scores

    @cached_property
    def row_names(self) -> Floats:
        """For each pair, how much the row's label resembles the value's key."""
        return self._resemblance(self.layout.rows, self.layout.by_row)

    @cached_property
    def column_names(self) -> Floats:
        return self._resemblance([column.label for column in self.layout.columns], self.layout.by_column)

    @cached_property
    def title_names(self) -> Floats:
        """For each pair, how much the headings, the caption and the report's path resemble the value's key.

        It is capped, since long titles resemble many keys.
        """
        titles = self.store.names.resemblance(" ".join((*self.layout.titles, self._context)), self.at)
        return np.minimum(titles, 3 + titles / 20)

    @cached_property
    def tie_break(self) -> Floats:
        """A small score for each pair that breaks ties between candidates.

        It prefers keys that the titles resemble, then a value to an equal minimum or maximum, then short
        keys.
        """
        is_extreme = np.array([field.statistic in (MIN, MAX, MEDIAN) for field in self.store.fields], bool)
        lengths = self.store.names.length(self.at) + 10 * is_extreme[self.store.field[self.at]]
        return np.asarray(_TITLE_WEIGHT * self.title_names - lengths / 200)

    @cached_property
    def preference(self) -> Floats:
        return self.row_names + self.column_names + self.tie_break


def _spread(starts: Index, counts: Index) -> Index:
    """The ranges that begin at `starts` and have these lengths, one after another."""
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts))
