"""List the files below a folder, or those that a glob matches."""

import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from operator import attrgetter
from pathlib import Path

from glyphaudit.model import ReadError, UsageError
from glyphaudit.storage import limits
from glyphaudit.storage.remote import Folder
from glyphaudit.storage.sources import split_glob

LITTER = re.compile(
    r"\.DS_Store|Thumbs\.db|ehthumbs\.db|desktop\.ini|__MACOSX|\._.*|~\$.*|.*~|\.~lock\..*|\..*\.sw[po]|\.directory"
    r"|.*:Zone\.Identifier|\.git|__pycache__|\.ipynb_checkpoints|\.Spotlight-V100|\.Trashes|\.fseventsd",
    re.IGNORECASE,
)


def walk(
    folder: str,
    prefix: str = "",
    skip: Callable[[os.DirEntry[str]], bool] = lambda _: False,
    shown_as: str | None = None,
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Every file and link below a folder, without desktop litter and without following links.

    With `shown_as`, the folder's name in messages, a folder that cannot be listed is an error.
    """
    if prefix.count("/") > limits.NESTING:
        raise UsageError(
            f"{prefix[:60]}… is past a limit: folders nest more than {limits.NESTING} levels deep."
        )
    for entry in _entries(folder, None if shown_as is None else posixpath.join(shown_as, prefix)):
        if LITTER.fullmatch(entry.name):
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield prefix + entry.name, entry
        elif not skip(entry):
            yield from walk(entry.path, f"{prefix}{entry.name}/", skip, shown_as)


def _entries(folder: str | Path, shown_as: str | None) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=attrgetter("name"))
    except OSError as error:
        if shown_as is None:
            return []
        raise ReadError(f"cannot be listed: {error.strerror}", shown_as.rstrip("/") or ".") from error


def is_litter(name: str) -> bool:
    """Whether a path is, or lies in, something that a desktop or a tool left behind, such as .DS_Store."""
    return any(map(LITTER.fullmatch, name.split("/")))


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether a path fits a glob, in which ** stands for any number of folders."""
    if not pattern or not parts:
        return not parts and set(pattern) <= {"**"}
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def glob_on_server(folder: Folder, pattern: str) -> list[str]:
    """The files that match, or else the files in the folders that match."""
    wanted = pattern.rstrip("/").split("/")
    names = folder.below(split_glob(pattern)[0])
    found = [name for name in names if _matches(name.split("/"), wanted)]
    return found or [name for name in names if _matches(name.split("/"), [*wanted, "**"])]


def glob_on_disk(base: Path, pattern: str) -> list[str]:
    """The files that match, or else the files in the folders that match."""
    names = [pattern[: len(pattern) - len(pattern.lstrip("/"))]]
    parts = list(filter(None, pattern.split("/")))
    for place, part in enumerate(parts, 1):
        is_last = place == len(parts) and not pattern.endswith("/")
        names = [found for name in names for found in _glob_step(base, name, part, is_last)]
    names = sorted(set(names))
    if files := [name for name in names if not (base / name).is_dir()]:
        return [name for name in files if not LITTER.fullmatch(Path(name).name)]
    below = ((name, inner) for name in names for inner, _ in walk(str(base / name), shown_as=name))
    return list(dict.fromkeys(posixpath.join(name, inner) for name, inner in below))


def _glob_step(base: Path, folder: str, part: str, is_last: bool) -> Iterator[str]:
    """The paths in a folder that one part of a glob matches. Only the last part matches files."""
    if not glob.has_magic(part):
        path = posixpath.join(folder, part)
        if os.path.lexists(base / path) and (is_last or (base / path).is_dir()):
            yield path
        elif not os.access(base / folder, os.X_OK):
            raise ReadError("cannot be listed: Permission denied", folder)
        return
    entries = [e for e in _entries(base / folder, folder) if part[0] == "." or e.name[0] != "."]
    if part == "**":
        yield folder
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                limits.within(folder.count("/"), limits.NESTING, "levels of folders")
                yield from _glob_step(base, posixpath.join(folder, entry.name), part, is_last)
            elif is_last and not entry.is_dir():
                yield posixpath.join(folder, entry.name)
        return
    entries = [entry for entry in entries if fnmatchcase(entry.name, part) and (is_last or entry.is_dir())]
    yield from (posixpath.join(folder, e.name) for e in entries if not _is_redundant_link(e, entries))


def _is_redundant_link(entry: os.DirEntry[str], matched: list[os.DirEntry[str]]) -> bool:
    """Whether an entry links to a folder above it, or into another match, as latest -> seed3 does."""
    if not (entry.is_symlink() and entry.is_dir()):
        return False
    target, here = Path(entry.path).resolve(), Path(entry.path).parent.resolve()
    if here.is_relative_to(target):
        return True
    inside = target.relative_to(here).parts[0] if target.is_relative_to(here) else None
    return any(one.name == inside for one in matched)
