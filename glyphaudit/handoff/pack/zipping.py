"""Write a reproducible zip: the same names and contents always give the same bytes."""

import stat
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import BinaryIO

from glyphaudit.model import ReadError, UsageError
from glyphaudit.storage import progress, stream
from glyphaudit.storage.stream import Source

COMMENT = b"glyphaudit package"
_UNIX = 3


@dataclass(frozen=True)
class Audited:
    source: Source
    sha256: str


def _header(name: str, size: int) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
    info.create_system, info.external_attr = _UNIX, (stat.S_IFREG | 0o644) << 16
    info.compress_type = zipfile.ZIP_DEFLATED
    info.file_size = size  # decides whether the entry needs ZIP64
    return info


def _copy(archive: zipfile.ZipFile, name: str, member: Audited) -> None:
    unwritten = None
    with stream.opened(member.source) as file:
        # Caught here, or a full disk would be reported as a file that cannot be read.
        try:
            with (
                archive.open(_header(name, file.size), "w") as entry,
                progress.step(f"compressing {name}", file.size) as advance,
            ):
                while chunk := file.read(stream.CHUNK):
                    entry.write(chunk)
                    advance(len(chunk))
        except OSError as error:
            unwritten = error
        else:
            if file.digest().sha256 != member.sha256:
                raise ReadError("has changed since it was audited")
    if unwritten:
        raise unwritten


def write_zip(members: Mapping[str, Audited | bytes], target: BinaryIO) -> None:
    """Write the members to a zip archive.

    Each file is hashed again as it is compressed, so the archive holds the bytes that were audited.
    """
    with zipfile.ZipFile(target, "w") as archive:
        archive.comment = COMMENT
        for name, member in progress.counted(sorted(members.items()), "compressing"):
            if isinstance(member, bytes):
                archive.writestr(_header(name, len(member)), member)
                continue
            try:
                _copy(archive, name, member)
            except ReadError as error:
                raise UsageError(f"{error}. Nothing was written; pack it again.") from error
