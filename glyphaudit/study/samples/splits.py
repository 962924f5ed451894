"""Individuals, such as patients, that lie both in the audited rows and in another split."""

from glyphaudit.core import Diagnostics, Flags
from glyphaudit.meaning import titles
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count, fold, listing
from glyphaudit.readers.table import Table


def check_individuals(
    table: Table, audited: Flags, plan: Plan, diagnostics: Diagnostics, known: list[str | None]
) -> None:
    """`known` are the columns that are checked elsewhere, or that only number the rows."""
    column = plan.samples.split or "split"
    found = titles.matching(table, titles.INDIVIDUAL, known)
    if audited.all() or not table.has(column) or not found:
        return
    splits = table.names(column).map(str.casefold)
    elsewhere = ~splits.isin(["", *splits[audited].distinct()])
    for title in found:
        values = table.names(title)
        own = set(values[audited].distinct()) - {""}
        shared = sorted(own.intersection(values[elsewhere].distinct()))
        if not shared or len(own) < 2 or titles.is_school_subject(title, shared):
            continue
        others = listing(sorted(splits[elsewhere & values.isin(shared)].distinct()))
        diagnostics.add(
            "pairing.leakage.individuals",
            f"{len(shared):,} of the {count(len(own), 'value')} of {title} in the audited rows "
            f"{'lies' if len(shared) == 1 else 'lie'} in {others} too: {listing(shared, 4)}",
            "warning",
            subject=fold(title),
            remedy=f"Split by {title} and train again, unless the model is for individuals it has seen.",
        )
