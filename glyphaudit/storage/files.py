"""The files of an audit: confined to their root, read once, and hashed as they are read.

A `ref` is the name by which a report shows a file. It need not be a path on this machine.
"""

import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from glyphaudit.model import ReadError
from glyphaudit.model.plugins import note_used, recording_plugins
from glyphaudit.storage import limits, progress, stream
from glyphaudit.storage.executor import Cluster, Executor, Threads
from glyphaudit.storage.listing import LITTER as LITTER
from glyphaudit.storage.listing import glob_on_disk, glob_on_server, is_litter
from glyphaudit.storage.listing import walk as walk
from glyphaudit.storage.manifest import normal_path
from glyphaudit.storage.remote import Folder
from glyphaudit.storage.sources import Place, Sources, split_glob
from glyphaudit.storage.stream import Digest, Source

T = TypeVar("T")
R = TypeVar("R")

DATA = "data:"
"""Starts the ref of a file in the package's reference data."""
OWN = "recipient:"
"""Starts the name of a file that the recipient gave beside a package."""
_BATCH_BYTES = 16 * 2**20
_ITEMS_AT_ONCE = 1024
_REQUESTS_AT_ONCE = 10


class Outside(ReadError):
    """The path leaves the package, so it is never opened."""


class Absent(ReadError):
    """There is no such file."""


class Blocked(ReadError):
    """The file cannot be used, for a cause that the manifest stage reports."""


def attempt(function: Callable[[T], R], item: T) -> R | ReadError:
    """The function's result, or the ReadError that it raised."""
    try:
        return function(item)
    except ReadError as error:
        return error


def attempt_each(function: Callable[[T], R], items: Sequence[T]) -> list[R | ReadError]:
    return [attempt(function, item) for item in items]


class Files:
    """Reads and hashes the files of one audit.

    With no root these are bare files, named as the user typed them and confined to nothing.
    """

    def __init__(self, root: Path | None, executor: Executor, sources: Sources | None = None) -> None:
        self.root = root.resolve() if root else None
        self.executor = executor
        self.base = self.root or Path.cwd()
        """Where paths start, for a worker in another folder too."""
        self.sources = sources or Sources()
        self.mounts: dict[str, Place] = dict(self.sources.mounts)
        """Where the refs that start with each key lie. The key "" is a package on a server."""
        self.data: Path | None = None
        self.expected: dict[str, str] = {}
        self.digests: dict[str, Digest] = {}
        self.failures: dict[str, ReadError] = {}
        self.used: set[str] = set()
        """The files that results rest on."""

    @cached_property
    def present(self) -> Mapping[str, os.DirEntry[str] | None]:
        """The package's files, each with its directory entry, or with None if it is on a server."""
        if isinstance(folder := self.mounts.get(""), Folder):
            return dict.fromkeys(name for name in folder.below() if not is_litter(name))
        return dict(walk(str(self.root))) if self.root else {}

    def ref(self, path: str) -> str:
        """The ref of a path: in a package, with forward slashes and without "." or ".."."""
        if self.root is None:
            return path
        start = next((start for start in (DATA, OWN) if path.startswith(start)), "")
        return start + normal_path(path.removeprefix(start))

    def source(self, ref: str) -> Source:
        """Where a file can be read. Raises Absent if there is none, and Outside if it leaves the package."""
        entry = self.present.get(ref)
        if entry is not None and not ref.startswith((DATA, OWN)):
            try:
                if entry.is_file(follow_symlinks=False):
                    return Source(ref, entry.path, entry.stat().st_size)
            except OSError:
                pass  # reading it will name the cause
        place, name = self._place(ref)
        if isinstance(place, Folder):
            if place.holds(name):
                return Source(ref, place.url(name), place.sizes[name])
        elif os.path.lexists(path := os.path.join(place, name)):  # noqa: PTH118 - Path is ten times slower
            return Source(ref, path)
        raise Absent("is missing", ref)

    def _place(self, ref: str) -> tuple[Place, str]:
        """The folder that a ref starts from, and the rest of the ref."""
        start = max((key for key in self.mounts if f"{ref}/".startswith(key)), key=len, default=None)
        if self.root and ref.startswith(DATA):
            place, name = self.mounts.get(DATA, self.data), ref.removeprefix(DATA)
        else:
            place, name = (self.base, ref) if start is None else (self.mounts[start], ref[len(start) :])
        confined = self.root is not None or isinstance(place, Folder)
        if confined and (re.match(r"/|[A-Za-z]:/|(.*/)?\.\.(/|$)", name) or "\0" in name):
            raise Outside(f"lies outside the {'package' if self.root else 'folder that was named'}", ref)
        if place is None:
            raise Blocked("is reference data, which was not found (give --data)", ref)
        # Reference data outside the package is the recipient's own, and may well be links into a store.
        is_senders = self.root and isinstance(place, Path) and place.is_relative_to(self.root)
        if is_senders and not Path(os.path.realpath(f"{place}/{name}")).is_relative_to(self.base):
            raise Outside("is a link that leaves the package", ref)
        return place, name

    def size(self, ref: str) -> int:
        """A file's size in bytes, or 0 if it cannot be found."""
        try:
            entry = self.present.get(ref)
            if entry is not None and not entry.is_symlink():
                return entry.stat().st_size
            source = self.source(ref)
            return Path(source.location).stat().st_size if source.size is None else source.size
        except (ReadError, OSError):
            return 0

    def expand(self, path: str) -> list[tuple[str, str]]:
        """The files that a path or glob stands for, each as its ref and its path below the folder."""
        ref = self.ref(path)
        place, name = self._place(ref)
        inside = self._inside(place, name)
        if inside is not None:
            if not inside:
                raise Absent("holds no file", ref)
            return [(self.ref(posixpath.join(ref, one)), one) for one in inside]
        if not glob.has_magic(name) or isinstance(attempt(self.source, ref), Source):
            return [(ref, posixpath.basename(name or ref))]
        if isinstance(place, Folder):
            matches = [one for one in glob_on_server(place, name) if not is_litter(one)]
        else:
            matches = glob_on_disk(place, name)
        if not matches:
            raise Absent("matches no file", ref)
        start, fixed = ref.removesuffix(name), len(split_glob(name)[0])
        return [(start + one, one[fixed:].lstrip("/")) for one in matches]

    @staticmethod
    def _inside(place: Place, name: str) -> list[str] | None:
        """The paths of the files below a folder. None if it is no folder."""
        if isinstance(place, Path):
            is_folder = os.path.isdir(place / name)  # noqa: PTH112 - it answers False where Path raises
            return [one for one, _ in walk(str(place / name), shown_as=name)] if is_folder else None
        if glob.has_magic(name) or place.holds(name):
            return None
        folder = "" if name in ("", ".") else f"{name.rstrip('/')}/"
        return [one.removeprefix(folder) for one in place.below(folder) if not is_litter(one)] or None

    def siblings(self, ref: str) -> list[str]:
        """The refs of everything in a file's folder, the file itself included."""
        place, name = self._place(ref)
        prefix = ref.removesuffix(posixpath.basename(name))
        if isinstance(place, Folder):
            found = [posixpath.basename(one) for one in place.below(posixpath.dirname(name), depth=1)]
        else:
            try:
                found = [entry.name for entry in (place / name).parent.iterdir()]
            except OSError:
                return []
        return [prefix + one for one in found if not LITTER.fullmatch(one)]

    def read(self, ref: str, limit: int = limits.IN_MEMORY_BYTES, *, document: bool = False) -> bytes:
        """A file's bytes.

        Raises Blocked if they differ from the manifest's, unless it is a `document`, on which no result
        rests.
        """
        try:
            data, hashed = stream.whole(self.source(ref), limit)
        except ReadError as error:
            raise self.refusal(ref, error) from error
        self.accept(hashed, document=document)
        return data

    def accept(self, hashed: Digest, *, document: bool = False) -> None:
        """Record the digest of a file that was read. Raises ReadError if it is not the one expected."""
        if self.digests.setdefault(hashed.ref, hashed) != hashed:
            raise ReadError(
                "changed during the audit", hashed.ref, "Run the audit again once nothing writes to it."
            )
        if not document:
            self.used.add(hashed.ref)
            if self.changed(hashed.ref):
                raise Blocked("has changed", hashed.ref)

    def changed(self, ref: str) -> bool:
        """Whether a file was read, and its digest differs from the manifest's."""
        return ref in self.expected and ref in self.digests and self.digests[ref].sha256 != self.expected[ref]

    def refusal(self, ref: str, error: ReadError) -> ReadError:
        """The error to raise for a file that could not be read.

        It is Blocked if the manifest's rules already report the file as missing or changed, and otherwise
        `error`.
        """
        if ref in self.expected and not isinstance(error, Blocked):
            self.digest([ref])
            if self.changed(ref):
                return Blocked("has changed", ref)
            if ref in self.failures:
                return Blocked(self.failures[ref].cause, ref)
        return error

    def digest(self, refs: Iterable[str]) -> None:
        """Hash the files that nothing has read yet."""
        sources = []
        for ref in refs:
            if ref not in self.digests and ref not in self.failures:
                try:
                    sources.append(self.source(ref))
                except ReadError as error:
                    self.failures[ref] = error
        sizes = [source.size or self.size(source.ref) for source in sources]
        for source, result in zip(sources, self.run(stream.digest, sources, sizes), strict=True):
            if isinstance(result, ReadError):
                self.failures[source.ref] = result
            else:
                self.digests[source.ref] = result

    def run(
        self, task: Callable[[T], R], items: Sequence[T], costs: Sequence[int], label: str = ""
    ) -> list[R | ReadError]:
        """Each item's result or ReadError, from running the task on the executor.

        `costs` are roughly sizes in bytes. Small items are batched, since threads only slow them down.
        """
        if any(isinstance(place, Folder) for place in self.mounts.values()):
            # A small file on a server costs a wait, which only more requests at once can hide.
            executor = self.executor if isinstance(self.executor, Cluster) else Threads(_REQUESTS_AT_ONCE)
            return executor.map(partial(attempt, task), items, label)
        batches: list[list[T]] = []
        room = 0
        for item, cost in zip(items, costs, strict=True):
            if cost > room or not batches:
                batches.append([])
                room = _BATCH_BYTES if cost > 2**16 else 16 * _BATCH_BYTES
            batches[-1].append(item)
            room -= cost if cost > 2**16 else cost + 1
        return [
            result
            for batch in self.executor.map(partial(attempt_each, task), batches, label)
            for result in batch
        ]

    def each(
        self, read: Callable[["Files", T], R], items: Sequence[T], label: str, *, threads: bool = False
    ) -> Iterator[Callable[[], R]]:
        """For each item, a function that returns or raises what `read` does for it.

        Call them in order. A cluster reads ahead, and so do threads if `threads` is set, but the outcome is
        that of reading one item after the other.
        """
        if not threads and not isinstance(self.executor, Cluster):
            yield from (partial(read, self, item) for item in progress.counted(items, label))
            return
        task = partial(_read_apart, read, self.unread())
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            for outcome in self.executor.map(task, items[start : start + _ITEMS_AT_ONCE], label):
                yield partial(self._adopt, *outcome)

    def unread(self) -> "Files":
        """A copy that has read nothing yet, and can be sent to a worker."""
        blank = Files(None, Threads())
        blank.root, blank.base, blank.data, blank.expected = self.root, self.base, self.data, self.expected
        blank.mounts, blank.present = self.mounts, {}
        return blank

    def _adopt(self, result: R | Exception, apart: "Files", plugins: list[str]) -> R:
        note_used(plugins)
        self.used |= apart.used
        self.failures |= apart.failures
        for hashed in apart.digests.values():
            self.accept(hashed, document=True)
        if isinstance(result, Exception):
            raise result
        return result


def _read_apart(
    read: Callable[[Files, T], R], files: Files, item: T
) -> tuple[R | Exception, Files, list[str]]:
    """Read one item with a fresh copy of `files`. Returns the outcome, that copy and the plug-ins used."""
    apart = files.unread()
    result: R | Exception
    with recording_plugins() as plugins:
        try:
            result = read(apart, item)
        except Exception as error:  # raised again in its turn
            result = error
    apart.expected, apart.mounts = {}, {}
    return result, apart, plugins
