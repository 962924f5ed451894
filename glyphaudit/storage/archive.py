"""Unpack a .zip or .tar.gz package, refusing anything that is not a plain file under its root."""

import errno
import gzip
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, cast

from msgspec import Struct

from glyphaudit.model import ReadError, UsageError
from glyphaudit.storage import limits, progress, zips
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.stream import CHUNK, naming

SUFFIXES = (".zip", ".tar.gz", ".tgz", ".tar")
_REPACK = "The sender should pack it again with `glyphaudit pack`."
_ENCRYPTED, _UTF8 = 0x1, 0x800
_LARGE_BYTES = 8 * 2**20
_LINK = "is a link or a device"


class _Entry(Struct, frozen=True):
    name: str
    size: int
    folder: bool
    open: Callable[[], IO[bytes] | None]
    fault: str = ""


class _LimitedStream:
    """A tar stream that refuses to give more bytes than `allow` has granted.

    Without it, tarfile would load a huge name or PAX header whole, before we saw its entry.
    """

    def __init__(self, file: IO[bytes] | gzip.GzipFile) -> None:
        self._file, self._left = file, 0
        self.allow(0)

    def allow(self, size: int) -> None:
        """Grant enough bytes for an entry of this size and the headers of the next."""
        self._left = size + CHUNK

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self._left -= len(data)
        if self._left < 0:
            raise ReadError(
                f"is past a limit: a header or padding of more than {CHUNK:,} bytes", remedy=_REPACK
            )
        return data


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES) and path.is_file()


def by_content(download: Path) -> Path:
    """The path of a downloaded file, after adding .zip or .tar if it is an archive whose URL lacked that."""
    if is_archive(download) or not download.is_file():
        return download
    suffix = ".zip" if zipfile.is_zipfile(download) else ".tar" if tarfile.is_tarfile(download) else ""
    return download.rename(download.with_name(download.name + suffix))


def unpack(archive: Path, target: Path) -> None:
    with naming(archive.name):
        room = min(limits.ARCHIVE_BYTES, limits.ARCHIVE_RATIO * archive.stat().st_size + CHUNK)
        try:
            (_unzip if archive.name.lower().endswith(".zip") else _untar)(archive, target, room)
        except (*zips.DAMAGE, tarfile.TarError, gzip.BadGzipFile) as error:
            raise ReadError(f"is damaged or cut off: {error}", remedy=_REPACK) from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            # A full disk is the recipient's trouble, and must not fail the sender's package.
            raise UsageError(f"There is no room to unpack {archive}. Set TMPDIR to a larger disk.") from error


def _unzip(archive: Path, target: Path, room: int) -> None:
    with zipfile.ZipFile(archive) as zipped:
        # The directory is vetted whole before a byte is written.
        entries = list(_vetted((_zip_entry(zipped, info) for info in zipped.infolist()), room))
        # Threads only slow small entries down.
        _write([pair for pair in entries if pair[1].size <= _LARGE_BYTES], target)
        Threads().map(partial(_write, target=target), [[p] for p in entries if p[1].size > _LARGE_BYTES])


def _zip_entry(zipped: zipfile.ZipFile, info: zipfile.ZipInfo) -> _Entry:
    name, fault = info.filename, ""
    if not info.flag_bits & _UTF8:
        # macOS and Info-ZIP write UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    if stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        fault = _LINK
    elif info.flag_bits & _ENCRYPTED:
        fault = "is encrypted"
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile expands the other methods in memory without a bound.
        fault = "is compressed by another method than deflate"
    return _Entry(name, info.file_size, name.endswith(("/", "\\")), partial(zipped.open, info), fault)


def _untar(archive: Path, target: Path, room: int) -> None:
    with archive.open("rb") as file:
        # By content, since a browser may expand a download and keep its name.
        source = _LimitedStream(gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file)
        with tarfile.open(fileobj=cast(IO[bytes], source), mode="r|") as tarred:
            _write(_vetted(_tar_entries(tarred, source), room), target)
        # gzip compares its checksum only at the very end, which tarfile never reaches.
        while source.read(CHUNK):
            pass


def _tar_entries(tarred: tarfile.TarFile, source: _LimitedStream) -> Iterator[_Entry]:
    for info in tarred:
        source.allow(info.size)
        fault = (
            _LINK if not (info.isdir() or info.isreg()) else "has a negative size" if info.size < 0 else ""
        )
        yield _Entry(info.name, info.size, info.isdir(), partial(tarred.extractfile, info), fault)


def _vetted(entries: Iterable[_Entry], room: int) -> Iterator[tuple[PurePosixPath, _Entry]]:
    """Each file's path and entry. Raises ReadError for an unsafe or repeated path, or past a limit."""
    files: set[PurePosixPath] = set()
    folders = {PurePosixPath()}
    total = 0
    for number, entry in enumerate(entries, 1):
        path = PurePosixPath(entry.name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or PureWindowsPath(entry.name).drive:
            raise ReadError(f'holds "{entry.name}", a path that leads out of the package', remedy=_REPACK)
        if entry.fault:
            raise ReadError(f'holds "{entry.name}", which {entry.fault}', remedy=_REPACK)
        total += entry.size
        limits.within(total, room, "bytes once expanded")
        limits.within(number, limits.ARCHIVE_ENTRIES, "entries")
        limits.within(len(path.parts), limits.NESTING, "levels of folders")
        if entry.folder:
            continue
        if path in files:
            raise ReadError(f'holds "{entry.name}" twice', remedy=_REPACK)
        if both := [path] if path in folders else files.intersection(path.parents):
            raise ReadError(f'holds "{min(both)}" both as a file and as a folder', remedy=_REPACK)
        files.add(path)
        folders.update(path.parents)
        yield path, entry


def _write(entries: Iterable[tuple[PurePosixPath, _Entry]], target: Path) -> None:
    for path, entry in entries:
        if entry.size > CHUNK and entry.size > shutil.disk_usage(target).free:
            raise OSError(errno.ENOSPC, "No space left on device")
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        source = entry.open()
        assert source is not None
        with source, (target / path).open("xb") as file:
            while chunk := source.read(CHUNK):
                file.write(chunk)
                progress.read(f"unpacking {path}", 0)
