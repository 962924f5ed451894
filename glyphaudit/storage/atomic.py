"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from glyphaudit.model import UsageError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The old file stays as it is until the new one is complete on disk."""
    # The trailing ~ makes the leftover of a killed run desktop litter, which no audit or manifest sees.
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}~")
    try:
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror or error}.") from error


def write(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)
