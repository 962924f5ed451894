"""The runs in a CSV file that MLflow or W&B exported: a table of runs, or a chart."""

import re

import numpy as np

from glyphaudit.meaning import training
from glyphaudit.metrics import registry
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Seeds, names
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers import mlflow, tables
from glyphaudit.readers.trackers.log import FINISHED, RunLog, Series, Wanted, as_config

_CHART_COLUMN = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")
_PARENT = "tags.mlflow.parentRunId"
_RUN_NAMES = ("tags.mlflow.runName", "name", "run_id")


def runs_in_table(table: Table, spec: Seeds) -> list[RunLog]:
    """A log for each row of an exported list of runs, which holds each metric's last value."""
    if not training.is_list_of_runs(table):
        return []
    state, named_by = "status" if table.has("run_id+status") else "state", next(filter(table.has, _RUN_NAMES))
    asked = {t for score in names(spec.score) for t in training.metrics_named(score, table.header)}
    asked = {t for t in asked if len(asked) == 1 or _is_metric(table, t)}
    metrics = {t: tables.logged_values(table, t) for t in table.header if t in asked or _is_metric(table, t)}
    wanted = Wanted(lambda logged: [title for title in logged if title in asked or not asked])
    logs: dict[str, RunLog] = {}
    parents = {}
    for place, (name, status) in enumerate(zip(table.names(named_by), table.names(state), strict=True)):
        row = table.row(place)
        config = {t: v for t, v in row.items() if v and t not in metrics and canonical(t) != state}
        series = {t: Series(np.zeros(1), v[place : place + 1]) for t, v in metrics.items() if row[t].strip()}
        key = row["run_id"] if row.get("run_id") and row["run_id"] not in logs else f"row {place}"
        logs[key] = RunLog(table.path, name, series, as_config(config), status.lower() or FINISHED)
        parents[key] = row.get(_PARENT, "")
    return mlflow.unnested(logs, parents, wanted)[::-1]  # both list the newest run first


def _is_metric(table: Table, title: str) -> bool:
    """Whether a column without a prefix is a metric: by its name, or as few runs share a value."""
    if title != training.short(title) or title.startswith("tags."):
        return title.startswith(("metrics.", "summary.")) and table.is_numeric(title)
    if not table.is_numeric(title):
        return False
    if registry.of_column(title) or (training.is_counter(title) and not title.endswith("s")):
        return True
    values = tables.logged_values(table, title)
    fractions = values[values % 1 > 0]
    return len(set(fractions)) * 4 > len(table) * 3


def runs_in_chart(table: Table) -> list[RunLog]:
    """A log for each run in an exported W&B chart, whose titles are such as "run - val_acc"."""
    columns = list(filter(None, map(_CHART_COLUMN.fullmatch, table.header[1:])))
    if not any(column[3] for column in columns):
        return []
    if all(": " in column[1] for column in columns):
        raise UsageError(
            f'{table.path} holds averages over groups of runs, such as "{columns[0][1]}". '
            "Export the chart again without grouping."
        )
    by_run: dict[str, dict[str, Texts]] = {}
    step = table.header[0]
    for column in columns:
        if not column[3]:
            by_run.setdefault(column[1], {step: table.column(step)})[column[2]] = table.column(column[0])
    return [
        tables.with_curves(RunLog(table.path, name), Table.of(own, table.path, table.lines), step)
        for name, own in by_run.items()
    ]
