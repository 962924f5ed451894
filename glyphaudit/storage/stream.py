"""Read a file once, hashing exactly the bytes that are handed on."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.model.locations import is_url
from glyphaudit.storage import limits, progress, remote

CHUNK = 2**20
# Not blocking, or a named pipe would be waited for.
_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Source(Struct, frozen=True, gc=False):
    """A file: `ref` is its name in findings, `location` its path or its URL."""

    ref: str
    location: str
    size: int | None = None
    """Where it was a regular file when its folder was listed."""


class Digest(Struct, frozen=True, gc=False):
    ref: str
    sha256: str
    size: int


class HashedFile:
    def __init__(self, ref: str, file: BinaryIO, size: int) -> None:
        self.ref = ref
        self.size = size
        self.position = 0
        self._file = file
        self._hash = hashlib.sha256()

    def read(self, size: int) -> bytes:
        data = self._file.read(min(size, self.size - self.position))
        self._take(data)
        return data

    def fill(self, buffer: memoryview) -> None:
        """Read exactly enough bytes to fill the buffer."""
        if self._file.readinto(buffer) != len(buffer):  # type: ignore[attr-defined]
            raise ReadError("changed while it was being read")
        self._take(buffer)

    def digest(self) -> Digest:
        """The whole file's digest, after reading whatever is left of it."""
        while self.position < self.size and self.read(CHUNK):
            pass
        return Digest(self.ref, self._hash.hexdigest(), self.position)

    def _take(self, data: bytes | memoryview) -> None:
        self._hash.update(data)
        self.position += len(data)
        progress.read(self.ref, len(data))


@contextmanager
def naming(ref: str) -> Iterator[None]:
    """Give a file's name to the errors that are raised while it is read."""
    try:
        yield
    except OSError as error:
        raise ReadError(f"cannot be read: {error.strerror or error}", ref) from error
    except OverflowError as error:
        raise ReadError("holds a number that is too large to compute with", ref) from error
    except ReadError as error:
        raise type(error)(error.cause, error.path or ref, error.remedy) from error


@contextmanager
def opened(source: Source) -> Iterator[HashedFile]:
    with naming(source.ref):
        if is_url(source.location):
            with remote.opened(source.location) as (fetched, size):
                yield HashedFile(source.ref, fetched, size)
            return
        status = os.stat(source.location)  # noqa: PTH116 - Path costs more than reading a small mask
        if not stat.S_ISREG(status.st_mode):
            raise ReadError("is not a regular file")
        with open(source.location, "rb") as file:  # noqa: PTH123
            yield HashedFile(source.ref, file, status.st_size)


def digest(source: Source) -> Digest:
    """A file's SHA-256 and size."""
    is_small = source.size is not None and source.size < CHUNK and not is_url(source.location)
    if is_small and (hashed := _small(source, source.size or 0)):
        return hashed
    with opened(source) as file:
        return file.digest()


def _small(source: Source, size: int) -> Digest | None:
    """A small file's digest, in one read, which is faster than `opened`; None if anything is amiss."""
    try:
        descriptor = os.open(source.location, _READ)
        try:
            data = os.read(descriptor, size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    progress.read(source.ref, len(data))
    return Digest(source.ref, hashlib.sha256(data).hexdigest(), size) if len(data) == size else None


def whole(source: Source, limit: int = limits.IN_MEMORY_BYTES) -> tuple[bytes, Digest]:
    """A file's bytes and their digest. Raises ReadError if it has more than `limit` bytes."""
    with opened(source) as file:
        limits.within(file.size, limit, "bytes")
        return file.read(file.size), file.digest()
