"""The numbers that the files should give and do not. A report with one of them does not pass."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import islice

import numpy as np

from glyphaudit.model.words import cause_hint, count, listing
from glyphaudit.tracing.diagnosis import unconfirmed
from glyphaudit.tracing.layout import Layout
from glyphaudit.tracing.marks import Remark
from glyphaudit.tracing.outcome import PART_OF_ANOTHER, Trace
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import Index
from glyphaudit.tracing.vocabulary import plain_name

_MOST_LIKE = 1000
REST_OF_ROW = "the files give the rest of its row, and not this number"
_PROSE_REMEDY = (
    "Correct the number, or add the result file that it comes from. "
    'If it is about other data, say so in its sentence or heading: "validation", "subset" or "external".'
)
_CELL_REMEDY = (
    "Correct the numbers, or add the result files that they come from. "
    "Numbers that are quoted from elsewhere belong in a table of their own."
)


def stated_results(layout: Layout, outcomes: list[Trace]) -> list[int]:
    """The positions of the numbers that count as results.

    Whole numbers and those in a row's label are mostly settings. They count if their column has a source.
    """
    pairs = list(zip(layout.numbers, outcomes, strict=True))
    sourced = {number.column for number, one in pairs if one.stored_at is not None and layout.table}
    return [
        position
        for position, (number, outcome) in enumerate(pairs)
        if outcome is not PART_OF_ANOTHER
        if outcome.source or number.column in sourced or not (number.written.whole or layout.is_label(number))
    ]


def _like_sources(layout: Layout, outcomes: list[Trace], store: Store, published: set[int]) -> Index:
    """The stored values that are like those of the table's best traced column, and that no table states."""
    columns = (
        [at for position in column if (at := outcomes[position].stored_at) is not None]
        for column in layout.by_column
    )
    ids, sizes = (one.ravel().tolist() for one in store.families(np.array(max(columns, key=len), np.intp)))
    shared = Counter(family for family, size in zip(ids, sizes, strict=True) if size > 1)
    if not shared:
        return np.empty(0, np.intp)
    size_of = dict(zip(ids, sizes, strict=True))
    family = max(shared, key=lambda one: (shared[one], -size_of[one]))
    members = store.family_members(family).tolist()
    return np.array([*islice((at for at in members if at not in published), _MOST_LIKE)], np.intp)


def _question(label: str, like: Index, store: Store) -> str:
    resemblance = store.names.resemblance(label, like)
    source = store.source(int(like[resemblance.argmax()]))
    if len(like) == 1 or resemblance.max() > np.median(resemblance):
        return f'its row has no source, and {source} has no row. Is "{label[:60]}" that result?'
    return f'its row "{label[:60]}" has no source, while results such as {source} have no row'


def confirm_table(
    layout: Layout, outcomes: list[Trace], store: Store, published: set[int], empty: Mapping[str, str]
) -> Iterator[Remark]:
    """Marks the unconfirmed cells among `outcomes`, and yields a remark on the rows that have no source.

    `published` holds the stored values that the report's tables state. `empty` is `Sources.empty_by_name`.
    """
    results = stated_results(layout, outcomes)
    sourced = [layout.numbers[at] for at in results if outcomes[at].has_source]
    if not sourced or len(sourced) == len(results):
        return
    rows, columns = {number.row for number in sourced}, {number.column for number in sourced}
    is_backed = 2 * len(sourced) >= len(results)
    like = _like_sources(layout, outcomes, store, published)
    question = cache(partial(_question, like=like, store=store))
    quoted: dict[int, int] = {}
    for position in (at for at in results if outcomes[at].status == "untraced"):
        number, outcome = layout.numbers[position], outcomes[position]
        if outcome.is_unconfirmed or (layout.is_label(number) and number.written.whole):
            continue
        if number.row in rows:
            if is_backed or number.column in columns:
                outcomes[position] = unconfirmed(outcome, REST_OF_ROW)
        elif path := empty.get(plain_name(layout.rows[number.row])):
            outcomes[position] = unconfirmed(outcome, f"{path}, named like its row, holds no number")
        elif is_backed and len(like) and not outcome.caution:
            outcomes[position] = unconfirmed(outcome, question(layout.rows[number.row]))
        else:
            quoted.setdefault(number.row, number.cell.line)
    if quoted:
        labels = listing([f'"{layout.rows[row][:60]}"' for row in quoted])
        message = (
            f"has {count(len(quoted), 'row')} that no file gives, taken as quoted from elsewhere: {labels}"
        )
        yield Remark("quoted", min(quoted.values()), labels, message, "Check them at their source.", "note")


def unconfirmed_remark(layout: Layout, outcomes: list[Trace]) -> Iterator[Remark]:
    """One remark for all the unconfirmed numbers of a table, or of a section's prose."""
    cells = [
        (number, one) for number, one in zip(layout.numbers, outcomes, strict=True) if one.is_unconfirmed
    ]
    if cells:
        first, outcome = cells[0]
        message = f"states {first.written.text}, but {outcome.caution}{cause_hint(map(str, outcome.causes))}"
        if others := [f"{number.written.text} (line {number.cell.line})" for number, _ in cells[1:]]:
            stop, place = "" if message.endswith("?") else ".", "table" if layout.table else "section"
            message += f"{stop} Also unconfirmed in its {place}: {listing(others)}"
        remedy = _CELL_REMEDY if layout.table else _PROSE_REMEDY
        subject = " ".join(f"{number.written.text} for {layout.label(number)}" for number, _ in cells[:20])
        yield Remark("unconfirmed", first.cell.line, subject, message, remedy)
