"""Choose the reader for a file, among the plug-ins and the built-in formats."""

import gzip
import io
import posixpath
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plugins import blamed_on, is_plugin, note_use, plugins
from glyphaudit.model.words import listing
from glyphaudit.readers.table import Table
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

BUILT_IN: dict[str, tuple[str, ...]] = {
    "readers.trec:RUN": (),
    "readers.trec:QRELS": (),
    "readers.conll:READER": (),
    "readers.tabular.delimited:READER": (".csv", ".tsv", ".tab", ".txt"),
    "readers.lmeval:READER": (".jsonl",),
    "readers.tabular.json_lines:READER": (".jsonl", ".ndjson"),
    "readers.tabular.parquet:READER": (".parquet",),
    "readers.tabular.workbook:READER": (".xlsx",),
    "readers.detections.coco:READER": (".json",),
    "delivery_format.artifact:READER": (".json",),
    "readers.inspect_log:READER": (".eval", ".json"),
    "readers.nnunet:READER": (".json",),
    "readers.tabular.outcomes:READER": (".json",),
    "readers.tabular.nested:JSON": (".json",),
    "readers.tabular.delimited:OTHER_SUFFIX": (),
}
"""Each reader as module:name in glyphaudit, with its `suffixes`. It is imported only for such a file.

The first that matches reads the file, so a general format follows the special ones of its suffix.
"""
_GZIPPED = (".csv.gz", ".tsv.gz", ".txt.gz", ".json.gz", ".jsonl.gz")
_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v\d+\s+oid ")
_STARTS_AS_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_TEXT_WITH_TABS = re.compile(rb"[ -~]+\t")
_NEXT_RECORD = re.compile(rb"\s*\{")


class UnknownLayout(UsageError):
    """The file may be sound, but we cannot tell how it is laid out. The message follows the file's name."""


class InputFile(Struct, dict=True):
    """A file that a reader is asked about. It is read, hashed and parsed at most once."""

    files: Files
    """Reads and hashes any file beside this one that the format needs."""
    ref: str
    records: str | None = None
    """What the user gave as --records: a path into JSON, or the sheet of a workbook."""

    @cached_property
    def suffix(self) -> str:
        """The suffix that its content calls for: .jsonl for JSON Lines in a .json, .csv for a .csv.gz."""
        written = posixpath.splitext(self.ref.lower().removesuffix(".gz"))[1]
        if written == ".eval" and _TEXT_WITH_TABS.match(self.data):  # trec_eval's output, not Inspect's zip
            return ".txt"
        if written in (".jsonl", ".ndjson") or not _STARTS_AS_JSON.match(self.data):
            return written
        end = self.data.find(b"\n", self.data.find(b"{"))
        has_next = end > 0 and _NEXT_RECORD.match(self.data, end)
        if has_next and self.data[max(0, end - 80) : end].rstrip().endswith(b"}"):
            return ".jsonl"
        return written if written in (".csv", ".tsv") else ".json"

    @cached_property
    def data(self) -> bytes:
        """Its bytes, unpacked if they are gzipped."""
        data = self.files.read(self.ref)
        refuse_lfs_pointer(self.ref, data)
        return _gunzipped(data) if data.startswith(b"\x1f\x8b") else data

    @cached_property
    def json(self) -> Any:
        return parsing.parse_json(parsing.text(self.data))


def refuse_lfs_pointer(ref: str, data: bytes) -> None:
    """Raise UsageError if the data is a Git LFS pointer, and not the file that it stands for."""
    if _LFS_POINTER.match(data):
        raise UsageError(
            f"{ref} is a Git LFS pointer, and its content was never fetched. "
            "Run `git lfs pull` in its repository to get the file itself."
        )


def _gunzipped(data: bytes) -> bytes:
    parts, size = [], 0
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while part := stream.read(2**24):
                size += len(part)
                limits.expansion(len(data), size)
                parts.append(part)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ReadError(
            f"is cut off or damaged, and cannot be unpacked: {error}",
            remedy="Export or copy it again.",
        ) from error
    return b"".join(parts)


@dataclass(frozen=True)
class Reader:
    """One file format. A plug-in offers one under the entry point group `glyphaudit.readers`."""

    name: str
    suffixes: tuple[str, ...]
    """In lower case, with the dot. With none, `matches` is asked about every file."""
    read: Callable[[InputFile], Sequence[Any]]
    """What the file holds: tables, logs or other content. It raises ReadError for a bad file."""
    matches: Callable[[InputFile], bool] = lambda file: True
    """Whether a file with one of the suffixes is in this format."""
    gives_tables: bool = True
    """False leaves the reader out where only a table will do, as for metadata."""


def _plugin_readers() -> Iterator[Reader]:
    for name, plugin in plugins("glyphaudit.readers").items():
        if not isinstance(plugin, Reader):
            raise UsageError(f"The plug-in {name} is not a glyphaudit.readers.registry.Reader.")
        yield plugin


@cache
def built_in(entry: str) -> Reader:
    """The reader that a key of BUILT_IN names."""
    reader: Reader = resolve_name(f"glyphaudit.{entry}")
    return reader


def suffixes() -> tuple[str, ...]:
    """Every suffix that some reader takes."""
    each = (*(reader.suffixes for reader in _plugin_readers()), *BUILT_IN.values(), _GZIPPED)
    return tuple(dict.fromkeys(chain.from_iterable(each)))


def _readers_for(file: InputFile) -> Iterator[Reader]:
    """The readers that take the file's suffix, plug-ins first."""
    for reader in _plugin_readers():
        # A plug-in's own suffix holds even where the content is JSON.
        if (
            not reader.suffixes
            or file.suffix in reader.suffixes
            or file.ref.lower().endswith(reader.suffixes)
        ):
            yield reader
    yield from (built_in(entry) for entry, taken in BUILT_IN.items() if not taken or file.suffix in taken)


def reader_of(file: InputFile, tables_only: bool = False) -> Reader:
    """The first reader that matches a file."""
    with naming(file.ref):
        for reader in _readers_for(file):
            if (reader.gives_tables or not tables_only) and reader.matches(file):
                return reader
    raise UsageError(
        f"{file.ref} is not in a format that glyphaudit reads. "
        f"Results may be {listing(suffixes(), 20, 'or')}."
    )


def read_file(file: InputFile, tables_only: bool = False) -> list[Any]:
    """The tables, logs or other content of a file. Raises ReadError if it has no rows."""
    reader = reader_of(file, tables_only)
    note_use(reader)
    with naming(file.ref), blamed_on(f"that reads {file.ref}") if is_plugin(reader) else nullcontext():
        try:
            content = reader.read(file)
        except UnknownLayout as error:
            raise UsageError(f"{file.ref} {error}") from error
        if not content or any(isinstance(one, Table) and not len(one) for one in content):
            raise ReadError("has no rows")
    return [replace(one, path=file.ref) if isinstance(one, Table) else one for one in content]


def read_content(files: Files, ref: str, records: str | None = None) -> list[Any]:
    """What a file holds: tables, logs or other content."""
    return read_file(InputFile(files, ref, records))


def read_table(files: Files, ref: str, records: str | None = None) -> Table:
    """The one table that a file holds. Raises ReadError if it holds anything else."""
    content = read_file(InputFile(files, ref, records), tables_only=True)
    if len(content) > 1 or not isinstance(content[0], Table):
        raise ReadError(
            "does not hold exactly one table", ref, "Give a file with a single table, such as a CSV."
        )
    return content[0]
