"""Stored values that a table does not show, as further columns from which its cells may be derived."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glyphaudit.tracing.labels.lexicon import names_in
from glyphaudit.tracing.sources.statistics import MEAN, MEDIAN
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import Index

_MOST_ROWS, _MOST_IN_ROW = 100, 500


@dataclass(frozen=True)
class Unshown:
    """One value of each row's source, such as the latency of each model."""

    names: frozenset[str]
    """The words of its keys, apart from those that name the row."""
    field: str
    at: Index
    """For each row, its position in the store, or −1."""


def _row_names(store: Store, labels: list[str], traced: list[int | None]) -> list[frozenset[str]]:
    """The words that find each row's values: those that set its traced key apart, or else its label's."""
    keys = [None if at is None else names_in(store.names.text(at)) for at in traced]
    known = [key for key in keys if key]
    shared = frozenset.intersection(*known) if known else frozenset()
    pairs = zip(keys, labels, strict=True)
    return [key - shared if key and key - shared else names_in(label) for key, label in pairs]


def columns(store: Store, labels: list[str], traced: list[int | None]) -> list[Unshown]:
    """The values that at least half of the rows have under like keys, those that files state first.

    `labels` are the rows' labels, and `traced` holds the stored value of one cell of each row, if any.
    """
    if len(labels) > _MOST_ROWS:
        return []
    found: dict[tuple[frozenset[str], str], Index] = defaultdict(lambda: np.full(len(labels), -1))
    for row, names in enumerate(_row_names(store, labels, traced)):
        for at in store.names.values_with(names, _MOST_IN_ROW):
            if store.statistics[at] in ("", MEAN, MEDIAN):
                field = store.fields[store.field[at]]
                # Where the row is named in the field, as in a column of a wide file, each has another field.
                rest = "" if names_in(field.name) & names else field.name
                found[names_in(store.names.text(at)) - names, f"{field.statistic} {rest}".strip()][row] = at
    columns = [Unshown(*key, at) for key, at in found.items() if 2 * np.count_nonzero(at >= 0) >= len(labels)]
    return sorted(columns, key=lambda one: (bool(store.statistics[one.at.max()]), len(one.names)))


def named_subsets(unshown: list[Unshown], label: str) -> Iterator[list[Unshown]]:
    """The groups of columns that a label such as "Mean (ARC, BoolQ)" or "Average, math" may name."""
    telling = frozenset(name for name in names_in(label) if not all(name in one.names for one in unshown))
    groups: dict[object, list[Unshown]] = defaultdict(list)
    for one in (one for one in unshown if one.names & telling):
        groups[one.names - telling].append(one)
        groups[one.field].append(one)
        groups[None].append(one)
    return (group for group in groups.values() if len(group) > 1)
