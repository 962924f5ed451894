"""Rows that look like independent results, but are points of a curve or resamples of one data set."""

import re
from collections.abc import Collection

import numpy as np

from glyphaudit.core import Floats, Index
from glyphaudit.meaning import profile, titles
from glyphaudit.meaning.selection import split_in, split_of
from glyphaudit.meaning.titles import matching
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table

_STEP_NAME = re.compile(rf"(({titles.STEP.pattern})[ _-]?)?(?P<number>\d{{1,18}})", re.IGNORECASE)
_FEWEST_STEPS = 10
_TREND = 0.7
"""The correlation of the scores' ranks with the order of the rows. Independent rows hardly ever reach it."""
_LOOKED_AT = 5000


def refuse_resamples(table: Table, id_name: str | None) -> None:
    """Raise UsageError if the rows are bootstrap resamples. `id_name` is the column of sample ids."""
    for title in matching(table, titles.RESAMPLE):
        is_key = (
            id_name is None or title in id_name.split("+") or titles.ROW_NUMBER.fullmatch(canonical(id_name))
        )
        if is_key and profile.is_counter(table, title):
            raise UsageError(
                f'By the column "{title}", the rows of {table.path} come from resamples of one data set. '
                "They are not independent, and any difference looks certain once there are enough of them. "
                "Give each sample's result, or the results of K-fold cross-validation with --folds."
            )


def ask_if_curve(table: Table, id_name: str | None, given: Collection[str], of_runs: bool = False) -> None:
    """Raise a Question if rows without ids look like the points of a curve.

    `given` are the columns that were named as scores.
    """
    if sign := _sign_of_curve(table, id_name, given, of_runs):
        rising = [
            title
            for title in table.header
            if profile.is_counter(table, title) and not titles.ROW_NUMBER.fullmatch(canonical(title))
        ]
        how = "--step with the column that counts the steps" if rising else "--pick last or --pick mean"
        raise Question(
            f"The rows of {table.path} seem to be steps of one training run or points of a curve, not "
            f"independent results: {sign}. Give {how}. If each row is "
            f"a {'run' if of_runs else 'test sample'} after all, "
            f"give it a column named {'seed' if of_runs else 'id'}.",
            [{key: title} for title in rising[:1] for key in (["step"] if of_runs else ["step", "id"])]
            or [{"pick": "last"}, {"pick": "mean"}],
        )


def _sign_of_curve(table: Table, id_name: str | None, given: Collection[str], of_runs: bool) -> str | None:
    """A clause that says why the rows look like a curve; None if they do not."""
    is_time = {"time", "timestamp"} & set(registry.words(id_name or ""))
    is_counted = (
        id_name is None
        or titles.ROW_NUMBER.fullmatch(canonical(id_name))
        or titles.COUNTER.fullmatch(canonical(id_name))
    )
    if len(table) < 3 or not (is_counted or is_time):
        return None
    for title in matching(table, titles.SWEPT) if len(table) > 4 else ():
        values = profile.numbers(table, title)
        if values is not None and abs(np.sign(np.diff(values)).sum()) == len(table) - 1:
            return f'"{title}" rises or falls throughout'
    is_bare = len(set(table.header) - set(table.path_parts)) == 1
    scores = [
        t
        for t in table.header
        if (of_runs or is_bare or t in given or registry.of_column(t)) and t != id_name
    ]
    scores = [
        title
        for title in scores
        if table.is_numeric(title) and not (of_runs and profile.is_whole(table, title))
    ]
    held_out = [title for title in scores if _names_held_out_split(title)]
    trained = [title for title in scores if split_in(title) == "train" or canonical(title) == "loss"]
    if held_out and trained and not of_runs:
        return f'each row has both "{trained[0]}" and "{held_out[0]}"'
    if id_name and not is_time and scores:
        table = _in_step_order(table, id_name)  # it may since have been sorted by its score
    # A time or a cost drifts in any run, and says nothing of the rows.
    scores = [title for title in scores if title in given] or [t for t in scores if not _is_cost(t)]
    trending = next((title for title in scores if _trends(table, title) or _is_smooth(table, title)), None)
    return trending and f'"{trending}" moves steadily from row to row'


def _names_held_out_split(title: str) -> bool:
    return any(split_of(word) != "train" for word in registry.SPLITS.intersection(registry.words(title)))


def _is_cost(title: str) -> bool:
    return (metric := registry.of_column(title)) is not None and metric.is_cost


def _in_step_order(table: Table, id_name: str) -> Table:
    """Up to about 2,000 of the rows whose ids could be steps, such as "epoch 12", in that order."""
    table = table.take(np.arange(0, len(table), len(table) // 2000 + 1))
    found = enumerate(map(_STEP_NAME.fullmatch, table.names(id_name)))
    steps = {row: int(match["number"]) for row, match in found if match}
    return table.take(np.array(sorted(steps, key=steps.__getitem__), np.intp))


def _is_smooth(table: Table, title: str) -> bool:
    """Whether each score lies close to the one before it, as on a curve."""
    values = table.head(_LOOKED_AT).numbers(title)
    ranks = _ranks(values[~np.isnan(values)])
    return ranks is not None and _beyond_chance(np.corrcoef(ranks[1:], ranks[:-1])[0, 1], len(ranks))


def _trends(table: Table, title: str) -> bool:
    values = table.numbers(title)
    ranks = _ranks(values[~np.isnan(values)][:: len(values) // 2000 + 1])
    return ranks is not None and _beyond_chance(
        abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]), len(ranks)
    )


def _ranks(values: Floats) -> Index | None:
    """Each value's rank; None where too few values differ to show a curve."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks if len(distinct) >= _FEWEST_STEPS else None


def _beyond_chance(correlation: float, rows: int) -> bool:
    by_chance = 4 / np.sqrt(rows)
    return bool(correlation > min(0.95, max(_TREND, by_chance)))
