"""Scores that are one column over another, such as errors over words, and their pooled value."""

from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
from msgspec import structs

from glyphaudit.core import Floats, Run
from glyphaudit.metrics.registry import POOLED
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import fold
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt

MEAN = "mean_"
"""Before the name of a column of ratios, it asks for their mean and not the pooled ratio."""
_LOOKED_AT, _MOST_COLUMNS = 200, 30
_ROUNDING = 0.0051
"""Scores are written with two decimals at least."""


@dataclass(frozen=True)
class Ratio:
    numerator: str
    denominator: str
    scale: int
    """100 for a percentage."""
    complement: bool
    """Whether the score is 1 minus the ratio, as an accuracy is of errors over items."""

    def __str__(self) -> str:
        return f'{"1 minus " if self.complement else ""}"{self.numerator}" over "{self.denominator}"'

    def counts(self, top: Floats, bottom: Floats) -> Floats:
        """(rows, 2): what the score divides, and what it divides by."""
        return np.column_stack([self.scale * (bottom - top if self.complement else top), bottom])


def ratio_of(table: Table | None, scores: Floats) -> tuple[Ratio, Floats] | None:
    """The columns that give these scores, and each row's counts. The denominator must vary."""
    rows = np.flatnonzero(np.isfinite(scores))
    rows = rows[:: len(rows) // _LOOKED_AT + 1]
    if table is None or len(table.header) < 3 or len(np.unique(scores[rows])) < 3:
        return None
    columns = _other_numbers(table.take(rows), scores[rows])
    for (top, bottom), scale, complement in product(permutations(columns, 2), (1, 100), (False, True)):
        ratio = Ratio(top, bottom, scale, complement)
        if not _gives(ratio.counts(columns[top], columns[bottom]), scores[rows], scale):
            continue
        whole = [attempt(table.numbers, title) for title in (top, bottom)]
        if not isinstance(whole[0], ReadError) and not isinstance(whole[1], ReadError):
            counts = np.where(np.isnan(scores)[:, None], np.nan, ratio.counts(whole[0], whole[1]))
            if _gives(counts, scores, scale):
                return ratio, counts
    return None


def _other_numbers(table: Table, scores: Floats) -> dict[str, Floats]:
    found = {}
    for title in table.header:
        values = attempt(table.numbers, title) if table.header.count(title) == 1 else None
        if isinstance(values, np.ndarray) and not (values < 0).any() and not np.array_equal(values, scores):
            found[title] = values
    return dict(list(found.items())[:_MOST_COLUMNS])


def _gives(counts: Floats, scores: Floats, scale: int) -> bool:
    defined = (counts[:, 1] > 0) & np.isfinite(scores)
    top, bottom = counts[defined].T
    if defined.sum() * 2 <= np.isfinite(scores).sum() or np.ptp(bottom) == 0:
        return False
    tolerance = min(_ROUNDING * scale, scores[defined].std() / 10)
    return bool((np.abs(top / bottom - scores[defined]) <= tolerance).all())


def of_columns(plan: Plan, table: Table) -> Plan:
    """The plan with pooled_wer or mean_wer pointing to the column wer."""
    wanted = names(plan.results.metric)
    if len(wanted) == 1 and not table.has(wanted[0]) and not plan.results.score:
        column = fold(wanted[0]).removeprefix(MEAN)
        if table.has(column):
            return structs.replace(plan, results=structs.replace(plan.results, score=column))
    if not (pooled := [name for name in wanted if _is_pooled(name) and not table.has(name)]):
        return plan
    plain = dict.fromkeys(fold(name).removeprefix(POOLED) if name in pooled else name for name in wanted)
    return structs.replace(plan, results=structs.replace(plan.results, metric=tuple(plain)))


def _is_pooled(name: str) -> bool:
    return fold(name).startswith(POOLED)


def with_pooled(run: Run, plan: Plan) -> Run:
    """With the counts behind each pooled metric that the plan names."""
    outputs, pooled = run.outputs, {}
    if not isinstance(outputs, Precomputed):
        return run
    for name in map(fold, filter(_is_pooled, plan.metrics)):
        if (scores := outputs.columns.get(name.removeprefix(POOLED))) is None or name in outputs.columns:
            continue
        if (found := ratio_of(run.table, scores)) is None:
            raise UsageError(
                f"{name} needs the two columns of which {name.removeprefix(POOLED)} is the ratio, "
                f"such as errors and words, and {run.path} has none."
            )
        pooled[name] = found[1]
    return replace(run, outputs=replace(outputs, pooled=pooled)) if pooled else run
