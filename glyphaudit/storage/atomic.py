"""Write files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from glyphaudit.model import UsageError

Content = bytes | Callable[[BinaryIO], None]
"""Bytes, or a function that writes them."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which replaces `path` only once it is complete on disk."""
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


def write_all(contents: Mapping[Path, Content], remove: Iterable[Path] = ()) -> None:
    """Replace several files, none before all are complete on disk. Unchanged ones are left alone."""
    with ExitStack() as staged:
        for path, content in contents.items():
            if isinstance(content, bytes) and path.is_file() and path.read_bytes() == content:
                continue
            file = staged.enter_context(replacing(path))
            if isinstance(content, bytes):
                file.write(content)
            else:
                content(file)
            # A full disk may show only now, and it must show before the first file is replaced.
            file.flush()
            os.fsync(file.fileno())
        for path in remove:
            path.unlink(missing_ok=True)


def backup_path(path: Path) -> Path:
    """The first of NAME~, NAME.1~, NAME.2~ and so on that does not exist. Audits ignore such names."""
    names = (path.with_name(f"{path.name}.{n}~" if n else f"{path.name}~") for n in count())
    return next(name for name in names if not os.path.lexists(name))
