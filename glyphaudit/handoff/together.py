"""Replace several files, none of them before all are complete on disk."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from glyphaudit.storage import atomic

Content = bytes | Callable[[BinaryIO], None]


def replace_all(contents: Mapping[Path, Content], remove: Iterable[Path] = ()) -> None:
    """Content is bytes, or a function that writes them. A file that already holds its bytes is left alone."""
    with ExitStack() as staged:
        for path, content in contents.items():
            if isinstance(content, bytes) and path.is_file() and path.read_bytes() == content:
                continue
            file = staged.enter_context(atomic.replacing(path))
            if isinstance(content, bytes):
                file.write(content)
            else:
                content(file)
            # A full disk may show only now, and it must show before the first file is replaced.
            file.flush()
            os.fsync(file.fileno())
        for path in remove:
            path.unlink(missing_ok=True)
