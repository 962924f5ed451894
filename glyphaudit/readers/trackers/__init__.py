"""Training runs as they lie on disk: find their logs below a path, whichever tool wrote them."""

import glob
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import natural_order
from glyphaudit.readers.registry import InputFile, read_file
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular.delimited import read_delimited
from glyphaudit.readers.trackers import configs, events, mlflow, table_files, tables, trainer_state
from glyphaudit.readers.trackers.log import RunLog, Wanted, without_numbers
from glyphaudit.storage.files import Absent, Files


def files_below(files: Files, path: str) -> list[str]:
    """The files in a folder, or in whatever a glob matches, sorted so that version_10 follows version_9."""
    found = []
    if glob.has_magic(path):
        with suppress(Absent):
            found = files.expand(posixpath.join(path, "**"))
    try:
        found += files.expand(path)
    except Absent:
        if not found:
            raise
    return sorted(dict(found), key=natural_order)


def is_log(ref: str) -> bool:
    """Whether the name alone says that a tracker wrote this file."""
    name = posixpath.basename(ref)
    return name == trainer_state.NAME or events.MARK in name or bool(mlflow.RUN_FILE.fullmatch(ref))


def run_parts(ref: str) -> list[str]:
    """The folders in a log's path that may name its run. Those of checkpoints are left out."""
    return [part for part in ref.split("/")[:-1] if not trainer_state.CHECKPOINT.search(part)]


def holds_training_logs(files: Files, refs: Iterable[str]) -> bool:
    """Whether a tracker wrote any of these files. It reads only the start of one file of each name."""
    examples = {without_numbers(posixpath.basename(ref)): ref for ref in refs}
    for ref in examples.values():
        with suppress(ReadError, UsageError):
            if _is_training_log(files, ref):
                return True
    return False


def _is_training_log(files: Files, ref: str) -> bool:
    if is_log(ref):
        return True
    if ref.endswith(mlflow.DATABASES):
        # MLflow's migrations spread the definitions of its tables over the first megabyte.
        return ref.endswith(mlflow.DATABASE) or b"run_uuid" in table_files.start_of(files, ref, 2**22)
    if (start := _first_rows(files, ref)) is None or (found := tables.with_axis(start, Wanted())) is None:
        return False
    table, step = found
    if not tables.is_training_log(table, step):
        return False
    if posixpath.basename(ref) == tables.LIGHTNING and table.has("epoch+step"):
        return True  # however short: one row may be a checkpoint's evaluation, and no run's result
    # A log gives a step a row for each split. A table of samples or seeds has many, or is out of order.
    gaps = np.diff(tables.logged_values(table, step))
    return bool((gaps >= 0).all() and np.count_nonzero(gaps) * 4 >= len(table))


def _first_rows(files: Files, ref: str) -> Table | None:
    """The start of a file as a table.

    None for a file that holds no table, and for a JSON document that is large or names no loss.
    """
    if not ref.lower().endswith((*table_files.DELIMITED, *table_files.JSON)):
        return None
    start = table_files.start_of(files, ref)
    lines = b"\n".join(start.splitlines()[:50])
    if ref.lower().endswith(table_files.DELIMITED):
        return read_delimited(lines)
    if not re.search(rb"(?i)loss|epoch", start):
        return None
    file = InputFile(files, ref)
    file.data = lines if ref.lower().endswith(".jsonl") else start
    first, *_ = read_file(file, tables_only=True)
    return first if isinstance(first, Table) else None


def readings(files: Files, found: list[str], wanted: Wanted) -> Iterator[list[RunLog]]:
    """For each log format, in order of preference, the runs that were logged in it.

    A format is read only when the caller reaches it.
    """

    def named(*names: str) -> list[str]:
        return [ref for ref in found if posixpath.basename(ref) in names]

    def with_silent_runs(logs: list[RunLog]) -> list[RunLog]:
        return logs and logs + _without_log(files, logs, found)

    stores = named(mlflow.DATABASE) or [r for r in found if len(found) == 1 and r.endswith(mlflow.DATABASES)]
    yield [log for ref in stores for log in mlflow.read_database(files, ref, wanted)]
    yield mlflow.read_folder(files, found, wanted)
    yield with_silent_runs(list(trainer_state.read_all(files, named(trainer_state.NAME))))
    yield with_silent_runs(table_files.read_all(files, named(*tables.NAMES), wanted, any_series=False))
    yield with_silent_runs(events.read_all(files, [r for r in found if events.MARK in posixpath.basename(r)]))
    for suffixes in (table_files.DELIMITED, table_files.JSON):
        refs = [ref for ref in found if ref.lower().endswith(suffixes) and not is_log(ref)]
        yield with_silent_runs(table_files.read_all(files, refs, wanted, any_series=True))


def _folders(path: str) -> list[str]:
    return list(accumulate(path.split("/"), lambda above, name: f"{above}/{name}"))


def _without_log(files: Files, logs: list[RunLog], found: list[str]) -> list[RunLog]:
    """An empty run for each folder that is named like the runs' own, but holds no log."""
    names = {log.name for log in logs}
    known = {folder for name in names for folder in _folders(name)}
    shapes = set(map(without_numbers, known))
    run_folders = names | {posixpath.dirname(log.path) for log in logs}
    empty: dict[str, str] = {}
    for ref in found:
        folder = next((one for one in _folders(posixpath.dirname(ref)) if one not in known), None)
        is_configured = posixpath.basename(ref) in configs.OF_TRACKERS and folder == posixpath.dirname(ref)
        is_inside_run = folder is not None and posixpath.dirname(folder) in run_folders
        if folder and not is_inside_run and (is_configured or without_numbers(folder) in shapes):
            empty.setdefault(folder, ref)
    # Links are not followed, so one that is named as a run folder would hide a run.
    folder_shapes = shapes - {without_numbers(log.path) for log in logs}
    links = [ref for ref in found if without_numbers(ref) in folder_shapes]
    return [
        *(configs.with_config(files, RunLog(ref, folder), folder) for folder, ref in empty.items()),
        *(RunLog(ref, ref, status="a link or a file, not a folder") for ref in links),
    ]
