"""Rows such as Mean and Total, which are checked and not counted."""

import re

import numpy as np

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import ids, profile, titles
from glyphaudit.model import ReadError
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table

_ROUNDING = 6e-5


def summary_kind(name: str) -> str | None:
    """What a row of this name would hold, such as "mean" or "sum"; None for any other name."""
    plain = canonical(name).strip(":.")
    return next((kind for kind, pattern in titles.SUMMARIES.items() if re.fullmatch(pattern, plain)), None)


def of_samples(table: Table, id_name: str) -> tuple[Table, Table | None]:
    """The samples, and the rows at the head or foot of the table that are named Mean, Total or the like.

    On its own, "max" or "n" may well be a sample's id; it is a summary only beside a mean or a total.
    """
    ids, start, end = table.column(id_name), 0, len(table)
    if len(table) > 2 and all(map(summary_kind, ids)):
        raise ReadError("has only summary rows, and no samples", table.path)
    # scikit-learn's classification report has its accuracy among the averages.
    while end > 1 and (summary_kind(ids[end - 1]) or ids[end - 1] == "accuracy"):
        end -= 1
    while start < end - 1 and summary_kind(ids[start]):
        start += 1
    around = np.r_[:start, end : len(table)]
    if not {"mean", "weighted mean", "sum"} & set(map(summary_kind, ids[around])):
        return table, None
    samples = table.take(np.arange(start, end))
    return samples, _without_subtotals(table.take(around), samples)


def without_totals(table: Table) -> Table:
    """The table less a last row that has blanks, and whose numbers are the sums of those above it."""
    last = table.take(np.array([len(table) - 1]))
    unique = [title for title in table.header if table.header.count(title) == 1]
    blank = [title for title in unique if not last.column(title)[0] and table.column(title)[0]]
    named = ids.by_title(table, set())
    if len(table) < 4 or named not in blank:
        return table
    columns = [own for title in unique if (own := profile.numbers(table, title)) is not None]
    sums = [np.isclose(own[-1], np.nansum(own[:-1]), rtol=1e-3) for own in columns if np.isfinite(own[-1])]
    return table.head(len(table) - 1) if sums and all(sums) else table


def _without_subtotals(summaries: Table, samples: Table) -> Table | None:
    """The summary rows without those that name a category, as they summarise only that category."""
    head = profile.sample_of(samples)
    texts = [t for t in head.header if head.header.count(t) == 1 and not head.is_numeric(t)]
    is_subtotal = np.zeros(len(summaries), bool)
    for title in (title for title in texts if profile.n_values(head, title) > 1):
        is_subtotal |= summaries.names(title).isin([one for one in profile.values(head, title) if one])
    return None if is_subtotal.all() else summaries.take(~is_subtotal)


def of_runs(table: Table, id_name: str) -> tuple[Table, Table | None]:
    """The runs, and the summary rows, which may stand anywhere among them."""
    is_summary = np.array([is_named_as_one(name) for name in table.column(id_name)])
    if is_summary.all():
        raise ReadError("has only summary rows, and no runs", table.path)
    return table.take(~is_summary), table.take(is_summary) if is_summary.any() else None


def is_named_as_one(name: str) -> bool:
    return any(map(summary_kind, name.split("/")))


def check_stated_means(table: Table, diagnostics: Diagnostics) -> None:
    """Add a finding where the file states a column's mean and its rows give another."""
    for title, stated in table.declared.means.items():
        scores = profile.numbers(table, title) if table.has(title) else None
        if scores is None or np.isnan(scores).all():
            continue
        # A tool may count a failed call as zero, or leave it out.
        means = np.nanmean(scores), np.nan_to_num(scores).mean()
        if not np.isclose(means, stated, rtol=1e-3, atol=_ROUNDING).any():
            diagnostics.add(
                "schema.derived.own-summary",
                f"{table.path} states a mean {title} of {stated:.4g}, but its rows give {means[0]:.4g}",
                path=table.path,
                subject=title,
                remedy="Export it again: it was edited or cut short, or the tool averages in another way.",
            )
