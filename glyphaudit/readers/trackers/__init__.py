"""Training runs as they lie on disk: find their logs below a path, whichever tool wrote them."""

import glob
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from glyphaudit.model.words import natural_order
from glyphaudit.readers.trackers import events, mlflow, tables, trainer_state
from glyphaudit.readers.trackers.log import CONFIG_FILES, TrainingLog, config_in
from glyphaudit.storage import limits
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


def readings(files: Files, found: list[str]) -> Iterator[list[TrainingLog]]:
    """The runs once in each format that they were logged in. A format is read only when it is reached."""
    for store, logs in _by_format(files, found):
        if logs:
            limits.within(len(logs), limits.RUNS, "runs")
            yield logs if store else logs + _without_log(files, logs, found)


def _by_format(files: Files, found: list[str]) -> Iterator[tuple[bool, list[TrainingLog]]]:
    """Each with whether it is a store, which lists its own runs."""

    def named(*names: str) -> list[str]:
        return [ref for ref in found if posixpath.basename(ref) in names]

    def read_each(read: Callable[[Files, str], Iterable[TrainingLog]], refs: list[str]) -> list[TrainingLog]:
        results = files.each(lambda own, ref: list(read(own, ref)), refs, "reading runs")
        return [log for result in results for log in result()]

    stores = named(mlflow.DATABASE) or [r for r in found if len(found) == 1 and r.endswith(mlflow.DATABASES)]
    yield True, [log for ref in stores for log in mlflow.read_database(files, ref)]
    yield True, list(mlflow.read_folder(files, found))
    yield False, list(trainer_state.read_all(files, named(trainer_state.NAME)))
    usual = dict.fromkeys(named(*tables.NAMES))
    yield False, read_each(tables.read, list(usual))
    written = [ref for ref in found if events.MARK in posixpath.basename(ref)]
    yield False, read_each(events.read, written)
    others = [ref for ref in found if ref.endswith((".csv", ".tsv")) and ref not in usual]
    yield False, read_each(tables.read, others)


def _folders(path: str) -> list[str]:
    return list(accumulate(path.split("/"), lambda above, name: f"{above}/{name}"))


def _without_log(files: Files, logs: list[TrainingLog], found: list[str]) -> list[TrainingLog]:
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
    return [TrainingLog(ref, folder, config=config_in(files, folder)) for folder, ref in empty.items()]
