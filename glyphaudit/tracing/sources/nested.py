"""A JSON document as keyed values. A list of records is a table; a list of numbers gets its statistics."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular import nested
from glyphaudit.storage import limits
from glyphaudit.tracing import stated
from glyphaudit.tracing.sources import statistics
from glyphaudit.tracing.sources.values import LARGEST, Field, Values, joined, numbered

_LISTED, _MOST_RECORDS, _MOST_KEYS = 30, 300, 5000
"""Past these sizes a list of numbers, a list of records and a map hold samples, not results."""
_NUMERIC_TEXT = re.compile(r"[-+]?\d{1,15}(?:\.\d*)?(?:[eE][-+]?\d\d?)?%?|[-+\d.]+%? ?(?:±|\+/-) ?[\d.]+%?")
_field = lru_cache(4096)(Field)


def _record_names(records: list[dict[str, Any]]) -> list[str]:
    """The first text fields and whole numbers that tell the records apart, or else their positions."""
    names = [""] * len(records)
    scalars = [(key, value) for key, value in records[0].items() if type(value) in (str, int)]
    for key, value in sorted(scalars, key=lambda item: type(item[1]) is int)[:6]:
        title = "" if type(value) is str else f"{key}="
        longer = [
            joined(name, f"{title}{r.get(key, '')}"[:120]) for name, r in zip(names, records, strict=True)
        ]
        names = longer if len(set(longer)) > len(set(names)) else names
        if len(set(names)) == len(records) > 1:
            return names
    return [joined(name, str(position)) for position, name in enumerate(names)]


class Flattened:
    """The numbers and the tables in one JSON or YAML document."""

    def __init__(self, document: Any) -> None:
        self._records: list[str] = []
        self._sizes: list[int] = []
        """How many of the values, in their order, each of the records has."""
        self._fields: list[Field | str] = []
        """A plain name stands for a field with no statistic, since it is quicker to look up."""
        self._numbers: list[float] = []
        self._tables: dict[int, list[tuple[str, Any, bool]]] = defaultdict(list)
        """By depth."""
        self._titles: list[str] = []
        self._spans: list[tuple[str, int, int]] = []
        self._walk(document, "", "", 0)

    def tables(self) -> Iterator[tuple[str, Table, bool]]:
        """Each list of records as a table, after its key, and whether its cells are among the values.

        Where one level holds very many, they belong to single samples and are left out.
        """
        for level in self._tables.values():
            for key, records, has_cells in level if len(level) <= _MOST_RECORDS else ():
                yield key, nested.read_json(records, ""), has_cells

    def values(self, path: str) -> Values:
        """The collected values, and the mean of each map, such as one from tasks to scores."""
        means = [sum(self._numbers[start:end]) / (end - start) for _, start, end in self._spans]
        records, record = numbered(self._records + [record for record, _, _ in self._spans])
        record = record.repeat(self._sizes + [1] * len(means))
        names, field = numbered([*self._fields, Field("values", statistics.MEAN)])
        field = np.append(field[:-1], field[-1:].repeat(len(means)))
        fields = [_field(name) if isinstance(name, str) else name for name in names]
        numbers = np.array(self._numbers + means, np.float64)
        title = " ".join(self._titles[:20])
        return Values(
            [path], 0 * record, records, record, fields, field, numbers, 0 * record, title
        ).reportable()

    def _add(self, record: str, field: Field | str, number: float) -> None:
        self._records.append(record)
        self._sizes.append(1)
        self._fields.append(field)
        self._numbers.append(number)

    def _walk(self, value: Any, record: str, name: str, depth: int) -> None:
        limits.within(depth, limits.NESTING, "levels of nesting")
        if isinstance(value, dict):
            self._map(value, joined(record, name), depth)
        elif isinstance(value, list):
            self._list(value, record, name, depth)
        elif type(value) in (int, float):
            if abs(value) < LARGEST:
                self._add(record, name, value)
        elif type(value) is str and _NUMERIC_TEXT.fullmatch(value):
            for title, (_, number) in zip((name, f"{name} sd"), stated.in_cell(value), strict=False):
                self._add(record, title, number.value)
        elif type(value) is str and depth <= 2 and len(value) < 80 and value[:1].isalpha():
            self._titles.append(value)

    def _map(self, value: dict[str, Any], record: str, depth: int) -> None:
        if len(value) > _MOST_KEYS:
            self._tables[depth].append((record, value, False))
            return
        start = len(self._numbers)
        if set(map(type, value.values())) == {float}:  # most maps are so, and this is much quicker
            self._records.append(record)
            self._sizes.append(len(value))
            self._fields += value
            self._numbers += value.values()
        else:
            for key, item in value.items():
                self._walk(item, record, key, depth + 1)
        # A map that holds a mean holds its spread or its interval too, and those must not be averaged.
        if 1 < len(self._numbers) - start <= _MOST_RECORDS and "mean" not in value:
            self._spans.append((record, start, len(self._numbers)))

    def _list(self, value: list[Any], record: str, name: str, depth: int) -> None:
        key = joined(record, name)
        if value and all(isinstance(item, dict) for item in value):
            is_short = len(value) <= _MOST_RECORDS
            if len(value) > 1:
                self._tables[depth].append((key, value, is_short))
            for label, item in zip(_record_names(value), value, strict=True) if is_short else ():
                self._walk(item, key, label, depth + 1)
            return
        numbers = [item for item in value if type(item) in (int, float, bool) and abs(item) < LARGEST]
        if len(numbers) > 2:
            groups = np.zeros(len(numbers), np.intp)
            found = statistics.summarise(groups, np.array(numbers, np.float64), 1, statistics.OF_REPEATS)[0]
            named = [*zip(statistics.OF_REPEATS, found.tolist(), strict=True), (statistics.LAST, numbers[-1])]
            for statistic, number in named:
                self._add(record, Field(name, statistic), number)
        if len(value) <= _LISTED:
            for position, item in enumerate(value):
                self._walk(item, record, f"{name}[{position}]", depth + 1)
