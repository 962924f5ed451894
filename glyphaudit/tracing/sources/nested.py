"""A JSON document as keyed values. A list of records is a table; a list of numbers gets its statistics."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular import nested
from glyphaudit.storage import limits
from glyphaudit.tracing import stated
from glyphaudit.tracing.sources import statistics
from glyphaudit.tracing.sources.values import LARGEST, Field, Values, from_lists, joined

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
    def __init__(self, document: Any) -> None:
        self._records: list[str] = []
        self._fields: list[Field] = []
        self._numbers: list[float] = []
        """These three lists have an entry for each value."""
        self._tables: dict[int, list[tuple[str, Any, bool]]] = defaultdict(list)
        """By depth."""
        self._titles: list[str] = []
        self._spans: list[tuple[str, int, int]] = []
        self._walk(document, "", "", 0)

    def tables(self) -> Iterator[tuple[str, Table, bool]]:
        """Each with its key, and whether its cells are among the values already.

        Where one level holds very many, they belong to single samples and are left out.
        """
        for level in self._tables.values():
            for key, records, has_cells in level if len(level) <= _MOST_RECORDS else ():
                yield key, nested.read_json(records, ""), has_cells

    def values(self, path: str) -> Values:
        """The collected values, and the mean of each map, such as one from tasks to scores."""
        means = [sum(self._numbers[start:end]) / (end - start) for _, start, end in self._spans]
        records = self._records + [record for record, _, _ in self._spans]
        fields = self._fields + [Field("values", statistics.MEAN)] * len(means)
        values = from_lists(path, records, fields, self._numbers + means)
        return replace(values, title=" ".join(self._titles[:20]))

    def _add(self, record: str, field: Field, number: float) -> None:
        self._records.append(record)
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
                self._add(record, _field(name), value)
        elif type(value) is str and _NUMERIC_TEXT.fullmatch(value):
            for title, (_, number) in zip((name, f"{name} sd"), stated.in_cell(value), strict=False):
                self._add(record, Field(title), number.value)
        elif type(value) is str and depth <= 2 and len(value) < 80 and value[:1].isalpha():
            self._titles.append(value)

    def _map(self, value: dict[str, Any], record: str, depth: int) -> None:
        if len(value) > _MOST_KEYS:
            self._tables[depth].append((record, value, False))
            return
        start = len(self._numbers)
        if set(map(type, value.values())) == {float}:  # most maps are so, and this is much quicker
            self._records += [record] * len(value)
            self._fields += map(_field, value)
            self._numbers += value.values()
        else:
            for key, item in value.items():
                self._walk(item, record, key, depth + 1)
        if 1 < len(self._numbers) - start <= _MOST_RECORDS:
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
