"""The training logs or series at a path: in a tracker's own files, in its export, or in tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.meaning import exports, training
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Seeds, names, where_columns
from glyphaudit.model.words import canonical, listing, natural_order
from glyphaudit.readers import cells, trackers
from glyphaudit.readers.table import Table
from glyphaudit.readers.trackers import mlflow, table_files, tables, trainer_state
from glyphaudit.readers.trackers.log import FINISHED, RunLog, Wanted, as_series
from glyphaudit.storage import limits
from glyphaudit.storage.files import Files
from glyphaudit.study.loading.loader import Loader
from glyphaudit.study.training import configurations


def read_runs(loader: Loader, paths: Sequence[str], spec: Seeds) -> list[RunLog]:
    """The runs in files, folders and globs that are known to hold training logs or other series."""
    files, path = loader.files, listing(paths)
    found = [one for one in paths if one in loader.in_memory]
    found = found or sorted(
        {ref for one in paths for ref in trackers.files_below(files, one)}, key=natural_order
    )
    if len(found) == 1 and not (trackers.is_log(found[0]) or found[0].endswith(mlflow.DATABASES)):
        if logs := _runs_in_table(loader, loader.table(found[0]), spec):
            return _with_final_results(logs, _wanted(spec))
        raise UsageError(f"{path} has no column that counts the steps of a run. Give --step with its title.")
    logs = _with_final_results(_in_best_format(files, found, spec), _wanted(spec))
    if not logs:
        along = f'a column "{spec.step}"' if spec.step else "a row for each step"
        raise UsageError(
            f"{path} holds no run with a logged metric. glyphaudit reads CSV and JSON logs with {along}, "
            "trainer_state.json, TensorBoard's event files and MLflow's stores. "
            "From W&B, export the runs as CSV."
        )
    if spec.step and canonical(spec.step) not in {canonical(log.step_name) for log in logs}:
        raise UsageError(f"--step has no effect on {path}: its tracker records the step of each value.")
    return configurations.with_path_parts(logs)


def _runs_in_table(loader: Loader, table: Table, spec: Seeds) -> list[RunLog]:
    exported = exports.runs_in_table(table, spec) or exports.runs_in_chart(table)
    return exported or _curves(loader, table, spec)


def _in_best_format(files: Files, found: list[str], spec: Seeds) -> list[RunLog]:
    """The runs in the first format that holds the score to the end of training, or else in the nearest."""
    wanted = _wanted(spec)
    usable = []
    for logs in trackers.readings(files, found, wanted):
        limits.within(len(logs), limits.RUNS, "runs")
        if not (logged := {name for log in logs for name in log.series}):
            continue
        has_score = bool(wanted.scores_among(logged))
        # Hugging Face may keep only the best checkpoint, whose state ends early. Its event files go on.
        is_partial = any(log.path.endswith(trainer_state.NAME) and log.status != FINISHED for log in logs)
        if has_score and not is_partial:
            return logs
        usable.append((has_score, logs))
    return max(usable, key=lambda one: one[0])[1] if usable else []


def _curves(loader: Loader, table: Table, spec: Seeds) -> list[RunLog]:
    """A table with a row for each step of each run. Its text columns and its seed tell the runs apart."""
    chosen = {canonical(column) for column in where_columns(spec.where)}
    if spec.step and not table.has(spec.step):
        raise UsageError(f'{table.path} has no column "{spec.step}" that --step names.')
    step = spec.step or tables.step_column(table)
    named = (spec.id, spec.variant, spec.task_column)
    given = {canonical(name) for key in named for name in (key or "").split("+")}
    keys = [
        title
        for title in table.header
        if canonical(title) != canonical(step or "") and training.names_runs(table, title, given | chosen)
    ]
    by_run: dict[tuple[str, ...], list[int]] = {}
    for row, values in enumerate(zip(*map(table.names, keys), range(len(table)), strict=True)):
        by_run.setdefault(values[:-1], []).append(row)
    kept = [place for place, title in enumerate(table.header) if title not in keys]
    header, arrays = tuple(table.header[i] for i in kept), tuple(table.arrays[i] for i in kept)
    rest = replace(table, header=header, arrays=arrays)
    if len(by_run) == 1 and table.path not in loader.in_memory:
        log = table_files.read_series(loader.files, rest, _wanted(spec))
        config = dict(zip(keys, next(iter(by_run)), strict=True))
        return [replace(log, config=log.config | config)] if log else []
    if len(by_run) == len(table) and not step:
        return []
    step = spec.step or tables.step_column(rest)
    logs = []
    for values, rows in by_run.items():
        log = RunLog(table.path, " ".join(values) or table.path, config=dict(zip(keys, values, strict=True)))
        own = rest.take(np.array(rows))
        found = (own, step) if step else tables.with_axis(own, _wanted(spec))
        logs.append(tables.with_curves(log, *found) if found else log)
    return logs


def _wanted(spec: Seeds) -> Wanted:
    given = names(spec.score)
    return Wanted(partial(training.metrics_named, given[0]) if given else list, spec.step)


def _with_final_results(logs: list[RunLog], wanted: Wanted) -> list[RunLog]:
    is_logged = any(wanted.scores_among(log.series) for log in logs)
    return logs if is_logged else [_with_final_result(log, wanted) for log in logs]


def _with_final_result(log: RunLog, wanted: Wanted) -> RunLog:
    """The log with a score that a file beside it states, such as test_metrics.json, at its last step."""
    stated = {key: value for key, value in log.other_keys.items() if cells.is_number(value)}
    end = max((own.steps[-1] for own in log.series.values()), default=0.0)
    results = as_series((key, end, float(stated[key])) for key in wanted.scores_among(stated))
    return replace(log, series=log.series | results)
