"""Training curves in a table, as Lightning, Ultralytics and Keras write them: a row a step."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from glyphaudit.model.words import fold
from glyphaudit.readers import cells
from glyphaudit.readers.table import STEP, Table
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers.log import FINISHED, RunLog, Series
from glyphaudit.storage.stream import naming

NAMES = ("metrics.csv", "results.csv")
"""Lightning's and Ultralytics'."""
PART = re.compile(r"split|phase|mode|stage|subset|set|metric(_name)?|tag")
"""A column that says what the other cells of its row measure."""
_TRAINING_COUNTER = re.compile(r"epoch|global_step|train|update|_seen|checkpoint|ckpt")
_TRAINING_MEASURE = re.compile(
    r"(?<![a-z])(train(ing)?|val(id(ation)?)?|eval|lr|learning_rate)(?![a-z])|loss"
)


def is_training_log(step: str, titles: Iterable[str]) -> bool:
    """Whether the steps are a training's. An environment has "steps" too, but no epoch or loss."""
    if not STEP.fullmatch(fold(step)):
        return False
    return any(
        (_TRAINING_COUNTER if STEP.fullmatch(title) else _TRAINING_MEASURE).search(title)
        for title in map(fold, (step, *titles))
    )


def rising_column(table: Table, titles: Iterable[str]) -> str | None:
    """The first of these columns whose numbers rise from each row to the next."""
    rising = (t for t in titles if table.is_numeric(t) and (np.diff(logged_values(table, t)) > 0).all())
    return next(rising, None)


def step_column(table: Table) -> str | None:
    """The column `step`, or else the finest counter: Lightning logs both the epoch and the step."""
    found = [title for title in table.header if STEP.fullmatch(fold(title)) and table.is_numeric(title)]
    return max(found, key=lambda t: (fold(t) == "step", len(table.column(t).distinct())), default=None)


def with_curves(log: RunLog, table: Table, step: str) -> RunLog:
    """A blank cell was not logged, and "nan" was. A `split` column gives names such as val/loss."""
    table = table.take(np.isfinite(table.numbers(step)))
    parts = [title for title in table.header if PART.fullmatch(fold(title)) and not table.is_numeric(title)]
    prefixes = table.names("+".join(parts)) if parts else Texts([""] * len(table))
    series = {}
    for prefix in prefixes.distinct():
        own = table.take(prefixes == prefix)
        steps = own.numbers(step)
        for title in own.header:
            if fold(title) != fold(step) and (logged := _logged(own, title, steps)):
                series[_plain(posixpath.join(prefix, title).removesuffix("/value"))] = logged
    return replace(log, series=series, step_name=_plain(step), is_training=is_training_log(step, series))


def _plain(title: str) -> str:
    """Runs are measured against each other by their "epoch", however a header spells it."""
    return "epoch" if fold(title) == "epoch" else title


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
    """Ultralytics states how many epochs were planned, and how many without a gain stop a run early."""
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
