"""Training runs as they lie on disk: find their logs below a path, whichever tool wrote them."""

import glob
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from glyphaudit.model.words import natural_order
from glyphaudit.readers.trackers import events, mlflow, tables, trainer_state
from glyphaudit.readers.trackers.log import CONFIG_FILES, RunLog, config_in
from glyphaudit.storage.files import Absent, Files


def files_below(files: Files, path: str) -> list[str]:
    """Those of a folder, or of whatever a glob matches. In number order: version_10 follows version_9."""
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


def readings(files: Files, found: list[str]) -> Iterator[list[RunLog]]:
    """The runs once in each format that they were logged in. A format is read only when it is reached."""

    def named(*names: str) -> list[str]:
        return [ref for ref in found if posixpath.basename(ref) in names]

    def with_silent_runs(logs: list[RunLog]) -> list[RunLog]:
        return logs and logs + _without_log(files, logs, found)

    def read_each(read: Callable[[Files, str], Iterable[RunLog]], refs: list[str]) -> list[RunLog]:
        results = files.each(lambda own, ref: list(read(own, ref)), refs, "reading runs")
        return with_silent_runs([log for result in results for log in result()])

    stores = named(mlflow.DATABASE) or [r for r in found if len(found) == 1 and r.endswith(mlflow.DATABASES)]
    yield [log for ref in stores for log in mlflow.read_database(files, ref)]
    yield list(mlflow.read_folder(files, found))
    yield with_silent_runs(list(trainer_state.read_all(files, named(trainer_state.NAME))))
    yield read_each(tables.read, named(*tables.NAMES))
    yield read_each(events.read, [ref for ref in found if events.MARK in posixpath.basename(ref)])
    others = [ref for ref in found if posixpath.basename(ref) not in tables.NAMES]
    yield read_each(tables.read, [ref for ref in others if ref.endswith((".csv", ".tsv"))])


def _folders(path: str) -> list[str]:
    return list(accumulate(path.split("/"), lambda above, name: f"{above}/{name}"))


def _without_log(files: Files, logs: list[RunLog], found: list[str]) -> list[RunLog]:
    """A folder that is named as the runs' own are, but for its numbers, holds a run that logged nothing."""
    names = {log.name for log in logs}
    known = {folder for name in names for folder in _folders(name)}
    shapes = {re.sub(r"\d+", "", folder) for folder in known}
    empty: dict[str, str] = {}
    for ref in found:
        folder = next((one for one in _folders(posixpath.dirname(ref)) if one not in known), None)
        is_configured = posixpath.basename(ref) in CONFIG_FILES and folder == posixpath.dirname(ref)
        is_inside_run = folder is not None and posixpath.dirname(folder) in names
        if folder and not is_inside_run and (is_configured or re.sub(r"\d+", "", folder) in shapes):
            empty.setdefault(folder, ref)
    return [RunLog(ref, folder, config=config_in(files, folder)) for folder, ref in empty.items()]
