"""MLflow's folder and SQLite stores. MLflow itself is not used, since it writes to a store that it opens."""

import math
import posixpath
import re
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from msgspec import Struct, field

from glyphaudit.model import ReadError
from glyphaudit.readers.trackers.configs import read_yaml
from glyphaudit.readers.trackers.log import FINISHED, Point, RunLog, Wanted, as_config, as_series
from glyphaudit.storage import limits, parsing, progress
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

DATABASE = "mlflow.db"
DATABASES = (".db", ".sqlite", ".sqlite3")
RUN_FILE = re.compile(r"((?:.*?/)??[0-9a-f]{32})/(?:meta\.yaml|(metrics|params|tags)/(.+))")
_STATUSES = {"1": "running", "2": "scheduled", "3": "finished", "4": "failed", "5": "killed"}
_TABLES = {"experiments", "runs", "params", "tags", "metrics"}


class _Run(Struct):
    path: str
    experiment: str
    status: str
    started: str
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    points: list[tuple[int, Point]] = field(default_factory=list)
    """Each with the time at which it was logged."""


def _logs(runs: dict[str, _Run], wanted: Wanted) -> list[RunLog]:
    """The runs as logs, in the order of their start."""
    logs = {}
    for key in sorted(runs, key=lambda key: (runs[key].started.zfill(20), key)):
        run = runs[key]
        tags = {f"tags.{tag}": text for tag, text in run.tags.items() if not tag.startswith("mlflow.")}
        config = as_config({"experiment": run.experiment} | tags | run.params)
        # log_model writes the metrics of one step again, with their first time.
        points = [point for _, point in sorted(dict.fromkeys(run.points), key=lambda timed: timed[0])]
        logs[key] = RunLog(
            run.path, run.tags.get("mlflow.runName", key), as_series(points), config, run.status
        )
    return unnested(logs, {key: run.tags.get("mlflow.parentRunId", "") for key, run in runs.items()}, wanted)


def unnested(logs: dict[str, RunLog], parents: dict[str, str], wanted: Wanted) -> list[RunLog]:
    """The runs to audit among nested ones, each with the parameters of the runs around it.

    They are the innermost runs that hold the score. Runs inside those are their trials, and are left out. Any
    other innermost run is kept, as one that failed to log the score.
    """
    scores = set(wanted.scores_among(dict.fromkeys(name for log in logs.values() for name in log.series)))
    above = {key: _ancestors(key, parents) for key in logs}
    scored = {key for key, log in logs.items() if scores & log.series.keys()}
    scored -= {outer for key in scored for outer in above[key]}
    outer_runs = {outer for line in above.values() for outer in line}
    found = []
    for key, log in logs.items():
        if key in scored or (key not in outer_runs and scored.isdisjoint(above[key])):
            line = [logs[outer] for outer in above[key]]
            config = {name: value for one in (*line, log) for name, value in one.config.items()}
            broken = next((one.status for one in line if one.status not in ("", FINISHED)), "")
            found.append(replace(log, config=config, parent_status=broken))
    return found


def _ancestors(key: str, parents: dict[str, str]) -> list[str]:
    """The ids of the runs in which this one is nested, the outermost first."""
    line = [key]
    while (parent := parents[line[0]]) in parents and parent not in line:
        line.insert(0, parent)
    return line[:-1]


def read_folder(files: Files, found: list[str], wanted: Wanted) -> list[RunLog]:
    """The runs in an mlruns folder, whose files are `found`."""
    parts = defaultdict(list)
    for match in filter(None, map(RUN_FILE.fullmatch, found)):
        parts[match[1]].append(match)
    refs, runs, experiments = set(found), {}, {}
    for folder, own in progress.counted(parts.items(), "reading runs"):
        ref, parent = f"{folder}/meta.yaml", posixpath.dirname(folder)
        if ref not in refs or "lifecycle_stage" not in (meta := read_yaml(files, ref)):
            continue  # a data set or an input
        if parent not in experiments:
            described = posixpath.join(parent, "meta.yaml")
            experiments[parent] = read_yaml(files, described).get("name") if described in refs else None
        is_deleted = meta["lifecycle_stage"] == "deleted" or ".trash" in folder.split("/")
        status = "deleted" if is_deleted else _STATUSES.get(meta.get("status", ""), "")
        run = _Run(ref, experiments[parent] or parent, status, meta.get("start_time", ""))
        for match in own:
            if match[2]:
                with naming(match[0]):
                    _add(run, match[2], match[3], parsing.text(files.read(match[0])))
        runs[posixpath.basename(folder)] = run
    return _logs(runs, wanted)


def _add(run: _Run, kind: str, key: str, text: str) -> None:
    if kind != "metrics":
        (run.params if kind == "params" else run.tags)[key] = text
        return
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        try:
            time, value, step, *_ = [*line.split(), "0"]  # the oldest stores have no step
            run.points.append((int(time), (key, float(int(step)), float(value))))
        except ValueError as error:
            raise ReadError(
                f"does not hold a time, a value and a step at line {number}, as MLflow writes them"
            ) from error


def read_database(files: Files, ref: str, wanted: Wanted) -> list[RunLog]:
    """The runs in an SQLite store. It reads a copy, journal included, so that the store is never locked."""
    with naming(ref), tempfile.TemporaryDirectory() as folder:
        for ending in ("", "-wal", "-journal"):
            if not ending or ref + ending in files.siblings(ref):
                Path(folder, f"copy{ending}").write_bytes(files.read(ref + ending))
        try:
            with closing(sqlite3.connect(Path(folder, "copy"))) as store:
                return _logs(_stored_runs(store, ref), wanted)
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise ReadError(f"cannot be read as an MLflow store: {error}") from error


def _stored_runs(store: sqlite3.Connection, ref: str) -> dict[str, _Run]:
    """The runs in an SQLite store, by id. It needs only columns that every schema since MLflow 1.0 has."""
    held = {name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if lacking := _TABLES - held:
        raise ReadError(f'is not an MLflow store: it has no table "{min(lacking)}"')
    limits.within(store.execute("SELECT count(*) FROM metrics").fetchone()[0], limits.ROWS, "logged values")
    runs = {
        key: _Run(ref, str(experiment), "deleted" if "deleted" in stages else str(status).lower(), str(start))
        for key, experiment, status, start, *stages in store.execute(
            "SELECT run_uuid, e.name, status, start_time, r.lifecycle_stage, e.lifecycle_stage "
            "FROM runs r LEFT JOIN experiments e USING (experiment_id)"
        )
    }
    for kind in ("params", "tags"):
        query = f"SELECT run_uuid, key, value FROM {kind} JOIN runs USING (run_uuid)"
        for key, name, text in store.execute(query):
            _add(runs[key], kind, str(name), str(text))
    has_nan = any(column[1] == "is_nan" for column in store.execute("PRAGMA table_info(metrics)"))
    for key, time, name, step, value, is_nan in store.execute(
        f"SELECT run_uuid, timestamp, key, step, value, {'is_nan' if has_nan else 0} "
        "FROM metrics JOIN runs USING (run_uuid) ORDER BY metrics.rowid"
    ):
        runs[key].points.append((int(time), (str(name), int(step), math.nan if is_nan else float(value))))
    return runs
