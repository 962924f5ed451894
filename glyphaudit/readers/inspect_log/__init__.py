"""Inspect logs: one JSON document, or an .eval zip with header.json and a member per sample and epoch."""

from typing import TypeVar

from glyphaudit.model import ReadError
from glyphaudit.readers.inspect_log.samples import as_log
from glyphaudit.readers.inspect_log.schema import EvalLog, EvalSample, Reduction
from glyphaudit.readers.logs import Log
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.storage import limits, parsing, progress, zips

T = TypeVar("T")


def _is_log(file: InputFile) -> bool:
    if file.suffix == ".eval":
        return True
    return isinstance(file.json, dict) and isinstance(file.json.get("eval"), dict) and "plan" in file.json


def _unzipped(data: bytes) -> EvalLog:
    archive = zips.open_zip(data, limits.ARCHIVE_BYTES)
    # A retried sample is written again under the same name, and the last one counts.
    names = list(dict.fromkeys(archive.namelist()))

    def member(name: str, kind: type[T]) -> T:
        return parsing.typed(parsing.json_value(zips.member(archive, name)), kind, f"Inspect log ({name})")

    header = next((name for name in ("header.json", "_journal/start.json") if name in names), None)
    if header is None:
        raise ReadError("is not an Inspect log: it has no header.json")
    source = member(header, EvalLog)
    samples = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
    source.samples = [member(name, EvalSample) for name in progress.counted(samples, "reading samples")]
    if "reductions.json" in names:
        source.reductions = member("reductions.json", list[Reduction])
    return source


def _read(file: InputFile) -> list[Log]:
    if file.suffix == ".eval":
        return [as_log(file.ref, _unzipped(file.data))]
    return [as_log(file.ref, parsing.typed(file.json, EvalLog, "Inspect log"))]


READER = Reader("Inspect", (".eval", ".json"), _read, _is_log, gives_tables=False)
