"""Runs that each wrote their curves to a CSV or JSON file, among the other tables of their folders."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import canonical
from glyphaudit.readers import registry
from glyphaudit.readers.table import STEP, Table
from glyphaudit.readers.trackers import tables
from glyphaudit.readers.trackers.configs import with_config
from glyphaudit.readers.trackers.log import RunLog, Wanted, without_numbers
from glyphaudit.storage import stream
from glyphaudit.storage.files import Files

DELIMITED = (".csv", ".tsv")
JSON = (".json", ".jsonl")
_START_BYTES = 2**16


def start_of(files: Files, ref: str, size: int = _START_BYTES) -> bytes:
    """A file's first bytes. They only decide whether it is read, so they are not hashed."""
    with stream.opened(files.source(ref)) as file:
        return file.read(size)


def read_all(files: Files, refs: list[str], wanted: Wanted, *, any_series: bool) -> list[RunLog]:
    """The runs in these table files. With `any_series`, a table also counts if no title names a step."""
    titles = {ref: _first_cells(files, ref) for ref in refs}
    with_steps = [ref for ref in refs if any(_is_step(title, wanted) for title in titles[ref])]
    logs = _read_each(files, with_steps, wanted)
    if any_series and not wanted.step and not any(wanted.scores_among(log.series) for log in logs):
        others = [ref for ref in refs if ref not in with_steps and wanted.scores_among(titles[ref])]
        logs = _read_each(files, others, wanted) or logs
    logs = _with_side_tables(logs, wanted)
    # A file that is named as the logs are, but holds no curve, is of a run that crashed at its start.
    read, usual = {log.path: log for log in logs}, {_kind(log.path) for log in logs}
    return [read.get(ref) or _empty_log(files, ref) for ref in refs if _kind(ref) in usual]


def _kind(ref: str) -> str:
    return without_numbers(posixpath.basename(ref))


def _first_cells(files: Files, ref: str) -> list[str]:
    """The cells of the first lines, or the first keys of JSON, among which the titles are."""
    start = start_of(files, ref).decode(errors="ignore").replace("\0", "")
    if ref.lower().endswith(JSON):
        return list(dict.fromkeys(re.findall(r'"([^"\n]{1,200})"\s*:', start)))
    return [
        cell.strip('" \ufeff')
        for line in start.strip().splitlines()[:8]
        for cell in re.split("[,;\t|]", line)
    ]


def _is_step(title: str, wanted: Wanted) -> bool:
    return (
        canonical(title) == canonical(wanted.step) if wanted.step else bool(STEP.fullmatch(canonical(title)))
    )


def _read_each(files: Files, refs: list[str], wanted: Wanted) -> list[RunLog]:
    results = files.each(partial(_read, wanted), refs, "reading runs")
    return [log for result in results if (log := result())]


def _empty_log(files: Files, ref: str) -> RunLog:
    folder = posixpath.dirname(ref)
    return with_config(files, RunLog(ref, folder if posixpath.basename(ref) in tables.NAMES else ref), folder)


def _read(wanted: Wanted, files: Files, ref: str) -> RunLog | None:
    """The training log in a table file, or None if the table is not a series of steps."""
    if ref.lower().endswith(".json"):
        try:
            table = registry.read_table(files, ref)
        except (ReadError, UsageError):  # most JSON beside a log is a configuration or a summary
            return None
        if len(table) < 2:
            return None
    elif len(files.read(ref).strip().splitlines()) < (1 if ref.lower().endswith(JSON) else 2):
        return _empty_log(files, ref)
    else:
        table = registry.read_table(files, ref)
    return read_series(files, table, wanted)


def read_series(files: Files, table: Table, wanted: Wanted) -> RunLog | None:
    """The one run that a file holds, with the configuration beside it. None for a table that is no series."""
    if (found := tables.with_axis(table, wanted)) is None:
        return None
    log = tables.with_status(tables.with_curves(_empty_log(files, table.path), *found))
    if table.path.lower().endswith(".csv") and _is_cut_off(files.read(table.path)):
        return replace(log, status="cut off in its last row")
    return log


def _is_cut_off(data: bytes) -> bool:
    """Whether the last line has no end, and fewer cells than the header."""
    if data.rstrip(b" ").endswith((b"\n", b"\r")):
        return False
    header, *_, last = data.strip().splitlines()
    return any(last.count(mark) < header.count(mark) for mark in b",;")


def _with_side_tables(logs: list[RunLog], wanted: Wanted) -> list[RunLog]:
    """The logs, after merging each that lacks the score into the only log of its folder that has it.

    For example, train.csv is merged into val.csv.
    """
    scored = defaultdict(list)
    for log in logs:
        if wanted.scores_among(log.series):
            scored[posixpath.dirname(log.path)].append(log.path)
    kinds = {_kind(path) for paths in scored.values() for path in paths}
    runs = {log.path: log for log in logs}
    for log in logs:
        beside = scored[posixpath.dirname(log.path)]
        if len(beside) == 1 and _kind(log.path) not in kinds:
            run = runs[beside[0]]
            more = runs.pop(log.path).series
            if log.step_name == run.step_name:
                runs[run.path] = replace(run, series=more | run.series)
    return list(runs.values())
