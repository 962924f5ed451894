"""Tables that lie beside the results without being a variant: a training log, a summary, patient data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import rows, titles
from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count, fold
from glyphaudit.readers.table import Table

FEW_ROWS = 20


@dataclass(frozen=True)
class _Traits:
    table: Table
    ids: frozenset[str]
    results: frozenset[str]
    """The registered metrics among its columns, and "prediction" if it holds any."""


def _id_column(table: Table) -> str | None:
    try:
        return rows.id_column(table, Plan(version=1), None, "id", Diagnostics())
    except (UsageError, ReadError):
        return None


def holds_samples(table: Table) -> bool:
    """As against training steps, folds or runs."""
    try:
        rows.require_samples(table, _id_column(table))
    except UsageError as error:
        return isinstance(error, Question)
    return True


def _traits(table: Table) -> _Traits:
    results = {one.name for one in map(registry.of_column, table.header) if one and not one.is_cost}
    if titles.matching(table, titles.PREDICTED) or titles.matching(table, titles.PROBABILITY):
        results.add("prediction")
    id_name = _id_column(table)
    return _Traits(table, frozenset(table.names(id_name).distinct() if id_name else ()), frozenset(results))


def _alike(one: _Traits, other: _Traits) -> bool:
    """Equal columns are enough, so that a variant with the wrong ids is audited and not passed over."""
    if set(map(fold, one.table.header)) == set(map(fold, other.table.header)):
        return True
    same_samples = one.ids & other.ids if one.ids and other.ids else len(one.table) == len(other.table)
    return bool(same_samples and one.results & other.results)


def strays(tables: Mapping[str, Table], other_variants: bool) -> Iterator[tuple[str, str]]:
    """Each table that is no variant, with the reason. `other_variants` says that there are masks or logs."""
    of_samples = {path: table for path, table in tables.items() if holds_samples(table)}
    if other_variants or of_samples:
        yield from ((path, "its rows are not test samples") for path in tables if path not in of_samples)
        tables = of_samples
    traits = {path: _traits(table) for path, table in tables.items()}
    paired = {p for p in traits if any(_alike(traits[p], traits[q]) for q in traits if q != p)}
    scored = {path for path, one in traits.items() if one.results}
    labelled = {path for path in traits if titles.matching(tables[path], titles.LABEL)}
    # Tables with labels and no results resemble each other too: they are the splits of a data set.
    likely = (paired & scored) or (paired - labelled) | scored
    largest = max((len(tables[path]) for path in likely or traits), default=0)
    for path, one in traits.items():
        size, fewest = len(one.table), largest / (20 if path in paired else 2)
        if size < fewest or (other_variants and size < FEW_ROWS):
            yield path, f"it has only {count(size, 'row')}"
        elif (likely and path not in likely) or (other_variants and path not in scored | paired):
            yield path, "its columns or samples are not those of the results"
