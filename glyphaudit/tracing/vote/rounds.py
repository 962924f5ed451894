"""Vote among the summaries first and, if that leaves numbers open, among all the stored values."""

from dataclasses import replace

import numpy as np

from glyphaudit.tracing.layout import Layout
from glyphaudit.tracing.outcome import Trace
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.vote.table import TableTracer


def _round(layout: Layout, store: Store, path: str, published: set[int]) -> list[Trace]:
    """The traces from one vote. `store` may be a part, but positions count in the whole store."""
    is_repeat = not layout.table and published
    repeats = store.names.bits(np.isin(store.in_whole, list(published), kind="table")) if is_repeat else 0
    return [
        one if one.stored_at is None else replace(one, stored_at=int(store.in_whole[one.stored_at]))
        for one in TableTracer(layout, store, path).trace(repeats)
    ]


def vote(layout: Layout, store: Store, path: str, published: set[int]) -> list[Trace]:
    """The trace of each number in a table or passage, by matching values.

    `published` holds the values that the report's tables were traced to, which its prose may repeat.
    """
    if store.summaries is None:
        return _round(layout, store, path, published)
    first = _round(layout, store.summaries, path, published)
    if all(outcome.status == "traced" for outcome in first):
        return first
    second = _round(layout, store, path, published)
    if sum(bool(one.source) for one in second) > sum(bool(one.source) for one in first):
        return [a if a.source or b.status != "traced" else b for a, b in zip(second, first, strict=True)]
    # A number that differs from a summary, for no known cause, may have its source among the statistics.
    is_new = ~np.isin([one.stored_at or 0 for one in second], store.summaries.in_whole)
    return [
        b if b.status == "traced" and (not a.source or (a.status != "traced" and new and not a.causes)) else a
        for a, b, new in zip(first, second, is_new, strict=True)
    ]
