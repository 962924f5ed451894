"""Training curves in a table, as Lightning, Ultralytics and Keras write them: a row a step."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.model.words import fold
from glyphaudit.readers import cells, registry
from glyphaudit.readers.table import STEP, Table
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers.log import FINISHED, RunLog, Series, config_in
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

NAMES = ("metrics.csv", "results.csv")
"""Lightning's and Ultralytics'."""
PART = re.compile(r"split|phase|mode|stage|subset|set|metric(_name)?|tag")
"""A column that says what the other cells of its row measure."""


def read(files: Files, ref: str) -> Iterator[RunLog]:
    folder = posixpath.dirname(ref)
    name = folder if posixpath.basename(ref) in NAMES else ref
    log = RunLog(ref, name, config=config_in(files, folder))
    header, _, rows = files.read(ref).lstrip().partition(b"\n")
    if not rows.strip():  # it crashed before its first row
        yield log
    elif step := step_column(table := registry.read_table(files, ref)):
        log, last = _with_status(with_curves(log, table, step)), rows.rpartition(b"\n")[2]
        is_cut_off = len(last) > 0 and last.count(b",") < header.count(b",")
        yield replace(log, status="cut off in its last row") if is_cut_off else log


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
            if title != step and (logged := _logged(own, title, steps)):
                series[posixpath.join(prefix, title).removesuffix("/value")] = logged
    return replace(log, series=series, step_name=step)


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


def _with_status(log: RunLog) -> RunLog:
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
