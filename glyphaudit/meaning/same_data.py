"""Errors where a column shows that the variants were scored on different splits or data sets."""

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import (
    profile,
    selection,
    titles,
)
from glyphaudit.meaning.sheet import Sheet
from glyphaudit.model import plan as planned
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import canonical, listing


def _allowed_to_differ(plan: Plan) -> set[str]:
    """The canonical titles of the columns that the plan ignores, or says are meant to differ."""
    return set(map(canonical, (*planned.names(plan.samples.ignore), *planned.names(plan.results.differs))))


def _values_by_variant(sheets: list[Sheet], title: str) -> dict[str, list[str]]:
    return {s.rows.name: profile.values(s.rows.table, title) for s in sheets if s.rows.table.has(title)}


def require_one_split(sheets: list[Sheet], plan: Plan, notes: Diagnostics) -> None:
    """Add an error if a column shows that the variants were scored on different splits."""
    meant = _allowed_to_differ(plan)
    for title in selection.split_columns(sheets[0].rows.table):
        held = _values_by_variant(sheets, title)
        splits = {name: {selection.split_of(value) for value in own} for name, own in held.items()}
        # A column that describes the samples is compared sample by sample.
        is_compared = sheets[0].key.id and sheets[0].roles[title].role == "description"
        is_meant = sheets[0].roles[title].role == "variant" or canonical(title) in meant
        if len(set(map(frozenset, splits.values()))) > 1 and not is_compared and not is_meant:
            notes.add(
                "pairing.agreement.splits",
                f'By the column "{title}", the variants were scored on different splits: '
                + listing(f"{name} on {listing(own)}" for name, own in held.items()),
                path=sheets[0].rows.table.path,
                remedy="Compare them on one split.",
            )


def require_one_data_set(sheets: list[Sheet], plan: Plan, notes: Diagnostics) -> None:
    """Add an error if the variants' training runs were scored on different data sets.

    Runs are paired by their seeds, so the pairing would not show this.
    """
    meant = _allowed_to_differ(plan)
    first = sheets[0]
    for title in () if first.key.id else titles.matching(first.rows.table, titles.TASK, meant):
        held = _values_by_variant(sheets, title)
        if first.roles[title].role != "variant" and not set.intersection(*map(set, held.values())):
            notes.add(
                "pairing.agreement.splits",
                f'By the column "{title}", the variants were scored on different data: '
                + listing(f"{name} on {listing(own)}" for name, own in held.items()),
                path=first.rows.table.path,
                remedy=f"Compare them on one data set, or give --differs {title} if they trained on it.",
            )
