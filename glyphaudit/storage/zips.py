"""Formats that are zip files inside: .npz, .xlsx and Inspect's .eval."""

import io
import struct
import zipfile
import zlib

from glyphaudit.model import ReadError
from glyphaudit.storage import limits
from glyphaudit.storage.extras import need

_ZSTD = 93
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, struct.error)


def open_zip(
    data: bytes, most: int = limits.IN_MEMORY_BYTES, ratio: int = limits.ARCHIVE_RATIO
) -> zipfile.ZipFile:
    """The bytes as a zip archive. Raises ReadError if it is damaged, or would expand past the limits."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except DAMAGE as error:
        raise ReadError(f"is damaged or cut off: {error}") from error
    limits.expansion(len(data), sum(entry.file_size for entry in archive.infolist()), most, ratio)
    return archive


def member(archive: zipfile.ZipFile, name: str) -> bytes:
    """The bytes of one file in the archive."""
    entry = archive.getinfo(name)
    limits.within(entry.file_size, limits.IN_MEMORY_BYTES, "bytes once expanded")
    try:
        return _zstd_member(archive, entry) if entry.compress_type == _ZSTD else archive.read(entry)
    except DAMAGE as error:
        raise ReadError(f"is damaged at {name}: {error}") from error


def _zstd_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """The bytes of a zip member in zstd, which zipfile reads only from Python 3.14.

    Inspect splits a large member into several frames.
    """
    zstandard = need("zstandard", "zstd", "Reading a zstd-compressed log")
    assert archive.fp is not None
    archive.fp.seek(entry.header_offset + 26)
    archive.fp.seek(sum(struct.unpack("<HH", archive.fp.read(4))), io.SEEK_CUR)
    packed = io.BytesIO(archive.fp.read(entry.compress_size))
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        data: bytes = reader.read(entry.file_size + 1)
    except zstandard.ZstdError as error:
        raise ValueError(error) from error
    if zlib.crc32(data) != entry.CRC:
        raise ValueError("its checksum does not match")
    return data
