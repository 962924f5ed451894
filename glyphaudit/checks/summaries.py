"""Mean, SD and Total rows at the foot of a table: checked against the rows above, and never counted."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from glyphaudit.checks.outcome import Outcome, Steps, finding, note
from glyphaudit.core import Run
from glyphaudit.meaning.summaries import summary_kind
from glyphaudit.model.words import cause_hint, listing
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.table import Table

if TYPE_CHECKING:
    from glyphaudit.tracing.stated import Stated

_RECOMPUTE: dict[str | None, Callable[[Floats, int], float]] = {
    "mean": lambda values, _: float(values.mean()),
    "median": lambda values, _: float(np.median(values)),
    "sd": lambda values, ddof: float(values.std(ddof=ddof)),
    "se": lambda values, ddof: float(values.std(ddof=ddof) / np.sqrt(len(values))),
    "variance": lambda values, ddof: float(values.var(ddof=ddof)),
    "minimum": lambda values, _: float(values.min()),
    "maximum": lambda values, _: float(values.max()),
    "sum": lambda values, _: float(values.sum()),
    "count": lambda values, _: len(values),
}


def rounding(table: Table, column: str) -> float:
    """Half the last digit that a column shows: how far a written value may be from the real one."""
    from glyphaudit.tracing.stated import parse_cell

    cells = (parse_cell(text) for text in table.column(column)[:1000])
    digits = [cell.point.decimals + 2 * cell.point.percent for cell in cells if cell and cell.point]
    return 0.5 * 10.0 ** -max(digits) if digits and max(digits) > 0 else 0.0


def check_summaries(rule_id: str, run: Run, scope: tuple[str, ...], config: str | None = None) -> Steps:
    """Check a table's summary rows, such as Mean, against its other rows.

    `config` is the column that says which configuration a summary row of a long table is about.
    """
    summaries, table = run.summaries, run.table
    if summaries is None or table is None:
        return
    from glyphaudit.tracing.stated import parse_cell

    rows = [list(summaries.row(row).values()) for row in range(len(summaries))]
    names = [next(filter(summary_kind, cells), cells[0]) for cells in rows]
    for metric, scores in score_columns(run).items():
        column = next(
            (title for title in (None if config else run.column, metric) if title and table.has(title)), None
        )
        held = scores[np.isfinite(scores)]
        if column is None or len(held) < 2:
            continue
        for row, name in enumerate(names):
            cell = parse_cell(summaries.column(column)[row])
            own = config is None or summaries.column(config)[row].strip() == run.column
            if own and cell and cell.point and summary_kind(name) in _RECOMPUTE:
                place = {"path": run.path, "line": int(summaries.lines[row]), "variants": scope}
                yield from _check(rule_id, name, column, cell.point, held, rounding(table, column), place)
    yield note(
        f"{rule_id}.summary-rows",
        f"{run.path} has summary rows, which are checked and not counted: {listing(dict.fromkeys(names))}",
        path=run.path,
        remedy="Nothing to do.",
    )


def _check(
    rule_id: str,
    name: str,
    column: str,
    stated: Stated,
    held: Floats,
    step: float,
    place: dict[str, Any],
) -> Steps:
    """A finding if a stated summary, such as a mean, does not follow from the `held` values.

    A summary of unrounded scores may differ from that of the written ones by their rounding.
    """
    yield Outcome(examined=1)
    kind = summary_kind(name)
    right = _RECOMPUTE[kind](held, 1)
    likely_causes = {"ddof 0": _RECOMPUTE[kind](held, 0), "the best run": float(held.max())}
    causes = [cause for cause, value in likely_causes.items() if stated.fits(value)]
    within_rounding = stated.fits(right, slack=step * (len(held) if kind == "sum" else kind != "count"))
    total_is_mean = kind == "sum" and stated.fits(float(held.mean()), slack=step)
    if stated.fits(right) or total_is_mean or (within_rounding and not causes):
        return
    yield finding(
        "warning" if within_rounding else "error",
        f"{rule_id}.wrong-summary",
        f'The "{name}" row of {place["path"]} gives {stated.text} for {column}, '
        f"but its rows give {stated.like(right)}{cause_hint(causes)}",
        expected=stated.like(right),
        found=stated.text,
        remedy="Compute the summary rows again from the rows above them.",
        **place,
        subject=f"{name} of {column}",
    )
