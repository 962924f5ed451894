"""The training logs at a path: in a tracker's own files, in its CSV export, or in a table of curves."""

import re
from dataclasses import replace

import numpy as np

from glyphaudit.meaning import titles
from glyphaudit.metrics import registry
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Seeds, names, where_columns
from glyphaudit.model.words import fold
from glyphaudit.readers import trackers
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers import mlflow, tables, trainer_state
from glyphaudit.readers.trackers.log import FINISHED, RunLog, Series, as_config
from glyphaudit.storage import limits
from glyphaudit.study import seeds
from glyphaudit.study.loading.loader import Loader
from glyphaudit.study.training.configurations import lookup, short

_CHART_COLUMN = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")
_PARENT = "tags.mlflow.parentRunId"
_RUN_NAMES = ("tags.mlflow.runName", "name", "run_id")


def read(loader: Loader, path: str, spec: Seeds) -> Table | list[RunLog]:
    """A table comes back as it is if it already holds one result a run."""
    files = loader.files
    found = [path] if path in loader.in_memory else trackers.files_below(files, path)
    if found == [files.ref(path)] and not (trackers.is_log(path) or path.endswith(mlflow.DATABASES)):
        table = loader.table(path)
        return _exported(table, spec) or _charted(table) or _curves(table, spec) or table
    usable = []
    for logs in trackers.readings(files, found):
        limits.within(len(logs), limits.RUNS, "runs")
        if not (logged := {name for log in logs for name in log.series}):
            continue
        has_score = all(lookup(score, logged) for score in names(spec.score))
        # Hugging Face may keep only the best checkpoint, whose state ends early. Its event files go on.
        is_partial = any(log.path.endswith(trainer_state.NAME) and log.status != FINISHED for log in logs)
        if has_score and not is_partial:
            return logs
        usable.append((has_score, logs))
    if not usable:
        raise UsageError(
            f"{path} holds no run with a logged metric. "
            "glyphaudit reads CSV logs with an epoch or step column, trainer_state.json, "
            "TensorBoard's event files and MLflow's stores. From W&B, export the runs as CSV."
        )
    return max(usable, key=lambda one: one[0])[1]


def is_export(table: Table) -> bool:
    """MLflow's, from its page or from search_runs, or a table of runs from W&B."""
    of_mlflow = table.has("run_id+status") and (table.has("experiment_id") or table.has("source_type"))
    return of_mlflow or (table.has("name+state") and "finished" in table.names("state"))


def _exported(table: Table, spec: Seeds) -> list[RunLog]:
    """An export holds each metric's last value."""
    if not is_export(table):
        return []
    state, named_by = "status" if table.has("run_id+status") else "state", next(filter(table.has, _RUN_NAMES))
    asked = {lookup(score, table.header) for score in names(spec.score)}
    metrics = {t: tables.logged_values(table, t) for t in table.header if t in asked or _is_metric(table, t)}
    rows = list(map(table.row, range(len(table))))
    by_id, parents = {row.get("run_id"): row for row in rows}, {row.get(_PARENT, "") for row in rows}
    logs = []
    run_names, statuses = table.names(named_by), table.names(state)
    for place, (row, name, status) in enumerate(zip(rows, run_names, statuses, strict=True)):
        if row.get("run_id") in parents:
            continue
        parent = by_id.get(row.get(_PARENT, ""), {})
        inherited = [(title, value) for title, value in parent.items() if title.startswith("params.")]
        config = {t: v for t, v in (*inherited, *row.items()) if v and t not in metrics and fold(t) != state}
        series = {t: Series(np.zeros(1), v[place : place + 1]) for t, v in metrics.items() if row[t].strip()}
        logs.append(RunLog(table.path, name, series, as_config(config), status.lower() or FINISHED))
    return logs[::-1]  # both list the newest run first


def _is_metric(table: Table, title: str) -> bool:
    """Where no prefix says so: a known metric, a counter, or numbers that hardly any two runs share."""
    if title != short(title) or title.startswith("tags."):
        return title.startswith(("metrics.", "summary.")) and table.is_numeric(title)
    if not table.is_numeric(title):
        return False
    if registry.of_column(title) or (titles.STEP.fullmatch(fold(title)) and not title.endswith("s")):
        return True
    values = tables.logged_values(table, title)
    fractions = values[values % 1 > 0]
    return len(set(fractions)) * 4 > len(table) * 3


def _charted(table: Table) -> list[RunLog]:
    """The export of a W&B chart, with columns such as "run - val_acc" beside their __MIN and __MAX."""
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


def _curves(table: Table, spec: Seeds) -> list[RunLog]:
    """A table with a row for each step of each run. Its text columns and its seed tell the runs apart."""
    chosen = {fold(column) for column in where_columns(spec.where)}
    step = tables.step_column(table) if spec.pick else seeds.step_column(table, spec)
    if not step or (fold(step) in chosen and not spec.pick):
        return []
    named = (spec.id, spec.variant, spec.task_column)
    given = {fold(name) for key in named for name in (key or "").split("+")}
    keys = [title for title in table.header if title != step and _names_runs(table, title, given | chosen)]
    by_run: dict[tuple[str, ...], list[int]] = {}
    for row, values in enumerate(zip(*map(table.names, keys), range(len(table)), strict=True)):
        by_run.setdefault(values[:-1], []).append(row)
    kept = [place for place, title in enumerate(table.header) if title not in keys]
    header, arrays = tuple(table.header[i] for i in kept), tuple(table.arrays[i] for i in kept)
    rest = replace(table, header=header, arrays=arrays)
    step = tables.step_column(rest) or step
    logs = []
    for values, rows in by_run.items():
        log = RunLog(table.path, " ".join(values) or table.path, config=dict(zip(keys, values, strict=True)))
        logs.append(tables.with_curves(log, rest.take(np.array(rows)), step))
    return logs


def _names_runs(table: Table, title: str, given: set[str]) -> bool:
    if tables.PART.fullmatch(fold(title)):
        return fold(title) in given
    if fold(title) in given or any(p.fullmatch(fold(title)) for p in (titles.SEED, titles.FOLD, titles.RUN)):
        return fold(title) != "column_1"
    return not table.is_numeric(title) and 0 < len(table.column(title).distinct()) * 2 <= len(table)
