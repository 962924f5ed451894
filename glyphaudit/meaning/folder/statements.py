"""What files state of themselves: whose rows they hold, and which figures those give."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import permutations

from glyphaudit.meaning import names, paths, profile, titles, training
from glyphaudit.meaning.variants import Rows
from glyphaudit.metrics import registry
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table

_MOST_COMPARED = 30


def contradictions(sources: Sequence[Rows]) -> Iterator[tuple[Rows, str, str, Rows]]:
    """Each variant that has a column which names another variant in every row.

    It comes with that column's title, its value and the other variant.
    """
    sources = sources[:_MOST_COMPARED]
    called = {name for one in sources for name in (one.name, *one.aliases)} if len(sources) > 1 else set()
    held = {one: _constants(one.table, called) for one in sources} if called else {}
    for one, other in permutations(held, 2):
        for title, value in held[one].items():
            if not other.table.has(title) or not _names(value, other, one):
                continue
            theirs = other.table.head(1).column(title)[0]
            # A column such as "teacher" may name the rival rightly, unless the rival's names this one.
            is_own = titles.VARIANT.fullmatch(canonical(title)) and not names.matches(value, [theirs])
            if is_own or _names(theirs, one, other):
                yield one, title, value, other


def _constants(table: Table, called: set[str]) -> dict[str, str]:
    """By title, the value of each column that holds one of these names in every row."""
    first = table.row(0) if len(table) else {}
    return {
        title: value
        for title, value in first.items()
        if not value.isdecimal() and names.matches(value, called) and profile.n_values(table, title) == 1
    }


def _names(value: str, one: Rows, other: Rows) -> bool:
    """Whether the value is a name of the one variant, and no part of the other's."""
    is_its_name = any(names.closeness(value, alias) < names.SOME_WORDS for alias in one.aliases)
    return is_its_name and not names.matches(value, other.aliases)


def stated_figures(summary: Table, metric: str, results: str) -> dict[str, str]:
    """By title, what a row of metrics states of this metric, on a split that the results may be of."""
    split = paths.split_in(posixpath.basename(results)) or "test"
    if paths.split_in(posixpath.basename(summary.path)) not in (None, split):
        return {}
    found = {}
    for title in dict.fromkeys(summary.header):
        known = registry.of_column(title)
        if known and registry.same(known.name, metric) and summary.is_numeric(title):
            is_other = paths.split_in(title.replace(".", "_")) not in (None, split)
            if not is_other and not training.is_best_of_steps(title):
                found[title] = f"{summary.numbers(title)[0]:.6g}"
    return found
