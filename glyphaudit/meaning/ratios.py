"""Scores that are ratios, as errors over words or a batch's accuracy are, and their pooled value."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np
from msgspec import Struct, structs

from glyphaudit.core import Floats, Run
from glyphaudit.meaning.titles import matching
from glyphaudit.metrics.registry import POOLED, words
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import canonical
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt

MEAN = "mean_"
"""The prefix that asks for the mean of a column of ratios, as mean_wer does, not the pooled ratio."""
_LOOKED_AT, _MOST_COLUMNS = 200, 30
_ROUNDING = 0.0051
"""Scores are written with two decimals at least."""
_SAMPLES = re.compile(
    r"n|count|support|total|freq(uency)?|impressions|sample_weight|(batch|group|sample|test)_size"
    r"|(n|num|total)_?(samples|examples|cases|images|questions|instances|rows|obs|test)|(sample|example)_count"
)
_LENGTH = re.compile(
    r"((n|num|total)_)?((ref|reference|target)_)?(tokens|words|chars|characters|frames|bytes|len|length|duration)"
    r"|(token|word|char)_count|seq_len(gth)?"
)
_PER_LENGTH = {"loss", "nll", "bpb", "ppl", "perplexity", "wer", "cer", "ter", "der", "acc", "accuracy"}
"""Words of the metrics that are means over tokens, words or time."""


class Ratio(Struct, frozen=True):
    description: str
    """What the ratio is, in words that can follow "wer is"."""
    counts: Floats
    """(rows, 2): what the score divides, and what it divides by."""
    by_title: bool = False
    """Whether only its title says that a column is the denominator."""


def ratio_of(table: Table | None, metric: str, scores: Floats) -> Ratio | None:
    """The numerator and the varying denominator whose ratio these scores are; None if no columns fit."""
    return None if table is None else _quotient(table, scores) or _over_sizes(table, metric, scores)


def _quotient(table: Table, scores: Floats) -> Ratio | None:
    """The ratio of two columns that gives the scores, perhaps in percent or as 1 minus it; else None."""
    rows = np.flatnonzero(np.isfinite(scores))
    rows = rows[:: len(rows) // _LOOKED_AT + 1]
    if len(table.header) < 3 or len(np.unique(scores[rows])) < 3:
        return None
    columns = _other_numbers(table.take(rows), scores[rows], table.header)
    for (top, bottom), scale, complement in product(permutations(columns, 2), (1, 100), (False, True)):
        if not _gives(_counts(columns[top], columns[bottom], scale, complement), scores[rows], scale):
            continue
        if len(whole := _other_numbers(table, scores, [top, bottom])) == 2:
            counts = _counts(whole[top], whole[bottom], scale, complement)
            counts[np.isnan(scores)] = np.nan
            if _gives(counts, scores, scale):
                return Ratio(f'{"1 minus " if complement else ""}"{top}" over "{bottom}"', counts)
    return None


def _counts(top: Floats, bottom: Floats, scale: int, complement: bool) -> Floats:
    return np.column_stack([scale * (bottom - top if complement else top), bottom])


def _over_sizes(table: Table, metric: str, scores: Floats) -> Ratio | None:
    """The ratio where each score is a mean over the row's own samples or tokens; else None."""
    found, lengths = matching(table, _SAMPLES), matching(table, _LENGTH)
    if lengths and _PER_LENGTH & set(words(metric)) and not np.isin(np.nan_to_num(scores), (0, 1, 100)).all():
        found += lengths
    for title, sizes in _other_numbers(table, scores, found).items():
        if len(np.unique(sizes[sizes > 0])) > 1:
            counts = np.column_stack([scores * sizes, sizes])
            return Ratio(f'a ratio over "{title}", which differs from row to row', counts, by_title=True)
    return None


def _other_numbers(table: Table, scores: Floats, titles: Sequence[str]) -> dict[str, Floats]:
    found = {}
    for title in titles:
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
        column = canonical(wanted[0]).removeprefix(MEAN)
        if table.has(column):
            return structs.replace(plan, results=structs.replace(plan.results, score=column))
    if not (
        pooled := [name for name in wanted if canonical(name).startswith(POOLED) and not table.has(name)]
    ):
        return plan
    plain = dict.fromkeys(canonical(name).removeprefix(POOLED) if name in pooled else name for name in wanted)
    return structs.replace(plan, results=structs.replace(plan.results, metric=tuple(plain)))


def with_pooled(run: Run, plan: Plan) -> Run:
    """The run with the numerators and denominators of each pooled metric that the plan names."""
    outputs, pooled = run.outputs, {}
    if not isinstance(outputs, Precomputed):
        return run
    for name in (name for name in map(canonical, plan.metrics) if name.startswith(POOLED)):
        if (scores := outputs.columns.get(name.removeprefix(POOLED))) is None or name in outputs.columns:
            continue
        if (found := ratio_of(run.table, name, scores)) is None:
            raise UsageError(
                f"{name} needs the two columns of which {name.removeprefix(POOLED)} is the ratio, "
                f"such as errors and words, or a column of sizes such as n, and {run.path} has none."
            )
        pooled[name] = found.counts
    return replace(run, outputs=replace(outputs, pooled=pooled)) if pooled else run
