"""Individuals, such as patients, that lie both in the audited rows and in another split."""

from glyphaudit.core import Diagnostics, Flags
from glyphaudit.meaning import side_columns
from glyphaudit.model.plan import Plan
from glyphaudit.readers.table import Table


def own_split_column(table: Table, plan: Plan) -> str | None:
    """The column that the plan's key `split` names, which is "split" by default, if the table has it."""
    column = plan.samples.split or "split"
    return column if table.has(column) else None


def check_individuals(
    table: Table, audited: Flags, plan: Plan, diagnostics: Diagnostics, known: list[str | None]
) -> None:
    """Record the individuals that lie both in the audited rows and in another split.

    `known` are columns that are checked elsewhere, or are ids.
    """
    if audited.all() or not (column := own_split_column(table, plan)):
        return
    splits = table.names(column).map(str.casefold)
    elsewhere = ~splits.isin(["", *splits[audited].distinct()])
    for title in side_columns.individuals(table, known):
        values = table.names(title)
        own = set(values[audited].distinct()) - {""}
        leaked = elsewhere & values.isin(own)
        if len(own) > 1 and leaked.any():
            found = diagnostics.in_other_splits.setdefault(title, {})
            for individual, split in sorted(set(zip(values[leaked], splits[leaked], strict=True))):
                found.setdefault(individual, []).append(split)
