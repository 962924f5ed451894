"""Training curves in a table, as Lightning, Ultralytics and Keras write them: a row a step."""

import posixpath
import re
from dataclasses import replace

import numpy as np

from glyphaudit.model.words import canonical
from glyphaudit.readers import cells
from glyphaudit.readers.table import STEP, UNNAMED, Table
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers.log import FINISHED, RunLog, Series, Wanted
from glyphaudit.storage.stream import naming

LIGHTNING, ULTRALYTICS = NAMES = "metrics.csv", "results.csv"
PART = re.compile(r"split|phase|mode|stage|subset|set|metric(_name)?|tag")
"""A column that says what the other cells of its row measure."""
ROW = "row"
_TRAINING_COUNTER = re.compile(r"epoch|global_step|train|update|_seen|checkpoint|ckpt")
_TRAINING_MEASURE = re.compile(
    r"(?<![a-z])(train(ing)?|val(id(ation)?)?|eval|lr|learning_rate)(?![a-z])|loss"
)


def is_training_log(table: Table, step: str) -> bool:
    """Whether the rows are steps of a training. An environment has "steps" too, but no epoch or loss."""
    titles = list(map(canonical, table.header))
    if not STEP.fullmatch(canonical(step)):
        return (step == ROW or canonical(step) == canonical(UNNAMED)) and any(
            _falls(table, title) for title in table.header if "loss" in canonical(title)
        )
    return any((_TRAINING_COUNTER if STEP.fullmatch(t) else _TRAINING_MEASURE).search(t) for t in titles)


def _falls(table: Table, title: str) -> bool:
    """Whether its values fall as steadily as those of seeds or folds hardly ever would."""
    gaps = np.diff(logged_values(table, title)) if table.is_numeric(title) else np.empty(0)
    return len(gaps) > 3 and bool((gaps < 0).mean() > 0.8)


def step_column(table: Table) -> str | None:
    """The title of the column that counts steps, or None. Lightning logs both the epoch and the step."""
    return _finest(table, _step_titles(table))


def with_axis(table: Table, wanted: Wanted) -> tuple[Table, str] | None:
    """One run's table and the column along which its rows go, or None if it is no series.

    A table that holds only numbers, as a history that Keras returns does, may go by its rows.
    """
    if wanted.step:
        return (table, wanted.step) if table.has(wanted.step) else None
    # The "steps" that each episode took are no axis.
    counters = [title for title in _step_titles(table) if _goes_one_way(logged_values(table, title))]
    if step := _finest(table, counters) or _untitled_counter(table, wanted):
        return table, step
    if not all(map(table.is_numeric, table.header)):
        return None
    return table.with_column(ROW, Texts(map(str, range(1, len(table) + 1)))), ROW


def _untitled_counter(table: Table, wanted: Wanted) -> str | None:
    """The title of a column that counts steps although it is not named so, or None.

    It is not the score, it rises, and it either stands first or holds whole numbers.
    """
    scores = wanted.scores_among(table.header)
    for title in table.header if len(table) > 1 else ():
        if table.is_numeric(title) and [title] != scores:
            gaps = np.diff(logged_values(table, title))
            if (gaps > 0).all() and (title == table.header[0] or not (gaps % 1).any()):
                return title
    return None


def _step_titles(table: Table) -> list[str]:
    return [title for title in table.header if STEP.fullmatch(canonical(title)) and table.is_numeric(title)]


def _finest(table: Table, counters: list[str]) -> str | None:
    """The column to take as the step: "step", or else the counter with the most distinct values.

    A tie goes to the largest, so that the choice does not depend on the order of the columns.
    """

    def rank(title: str) -> tuple[bool, int, float]:
        values = np.unique(np.nan_to_num(logged_values(table, title)))
        return canonical(title) == "step", int(np.count_nonzero(values)), values.max(initial=0)

    return max(counters, key=rank, default=None)


def _goes_one_way(values: cells.Floats) -> bool:
    """Whether the values only rise or only fall, apart from a few returns as when a run is resumed."""
    gaps = np.diff(values[np.isfinite(values)])
    return bool(min((gaps < 0).sum(), (gaps > 0).sum()) <= max(1, len(gaps) / 5))


def with_curves(log: RunLog, table: Table, step: str) -> RunLog:
    """The log with a series for each column of the table.

    A blank cell was not logged, and "nan" was. A `split` column gives names such as val/loss.
    """
    table = table.take(np.isfinite(table.numbers(step)))
    if len(table) > 2 and (np.diff(table.numbers(step)) < 0).all():  # the newest row first
        table = table.take(np.arange(len(table))[::-1])
    parts = [
        title for title in table.header if PART.fullmatch(canonical(title)) and not table.is_numeric(title)
    ]
    prefixes = table.names("+".join(parts)) if parts else Texts([""] * len(table))
    series = {}
    for prefix in prefixes.distinct():
        own = table.take(prefixes == prefix)
        steps = own.numbers(step)
        for title in own.header:
            if canonical(title) != canonical(step) and (logged := _logged(own, title, steps)):
                series[_plain(posixpath.join(prefix, title).removesuffix("/value"))] = logged
    is_training = is_training_log(table, step) or any(map(_TRAINING_MEASURE.search, prefixes.distinct()))
    return replace(log, series=series, step_name=_plain(step), is_training=is_training)


def _plain(title: str) -> str:
    """The title, with any spelling of "epoch" as "epoch", so that runs can be compared by it."""
    return "epoch" if canonical(title) == "epoch" else title


def _logged(table: Table, title: str, steps: cells.Floats) -> Series | None:
    column = table.names(title)
    rows = np.flatnonzero(column != "")
    if not len(rows) or not (table.take(rows).is_numeric(title) or column[int(rows[0])].lower() == "nan"):
        return None
    return Series(steps[rows], logged_values(table, title)[rows])


def logged_values(table: Table, title: str) -> cells.Floats:
    """A column's numbers. An infinite one, which MLflow stores as the largest float, is NaN."""
    with naming(table.path):
        values = cells.any_numbers(
            table.names(title),
            lambda row: f'in column "{title}" at {table.place(row)}',
            table.comma_is_decimal,
        )
    return np.where(np.abs(values) < 1e100, values, np.nan)


def with_status(log: RunLog) -> RunLog:
    """The log marked as finished or not, from the planned epochs and the patience that Ultralytics states."""
    planned, patience = log.config.get("epochs", ""), log.config.get("patience", "")
    if not (log.series and planned.isdecimal() and patience.isdecimal() and log.step_name == "epoch"):
        return log
    epochs = max((one.steps for one in log.series.values()), key=len)
    done = epochs[-1] + (epochs[0] == 0)
    if done >= int(planned) or log.config.get("time"):
        return replace(log, status=FINISHED)
    scores = [one.values for name, one in log.series.items() if name.startswith("metrics/")]
    # It stops on a mix of its metrics, whose best epoch can lie a little before each metric's own.
    waited = max((len(one) - 1 - np.argmax(np.nan_to_num(one)) for one in scores), default=0)
    stopped_early = 0 < int(patience) < done and waited * 2 >= int(patience)
    return replace(log, status=FINISHED if stopped_early else "unfinished")
