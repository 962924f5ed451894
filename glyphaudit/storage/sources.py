"""Open the URLs and git revisions that the user typed. No other path ever reaches the network."""

import glob
import posixpath
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from glyphaudit.model import UsageError
from glyphaudit.model.locations import as_typed, is_url, is_web, revision_and_path, without_credentials
from glyphaudit.model.plan import Plan
from glyphaudit.storage import remote

Place = Path | remote.Folder
"""A folder on this machine, or on a server."""
_PATH_KEYS = {"path", "metadata", "normalise", "recipe"}


def split_glob(path: str) -> tuple[str, str]:
    """The folder that a path or glob starts in, with its slash, and the rest."""
    fixed = re.split(r"[*?\[]", path.rstrip("/"))[0]
    end = fixed.rfind("/") + 1
    return path[:end], path[end:]


def _split_query(url: str) -> tuple[str, str]:
    if not is_web(url):
        if without_credentials(url) != url:
            raise UsageError(
                f"Give {without_credentials(url)} without the credentials, and set them in the environment."
            )
        return url, ""
    start, mark, query = url.partition("?")
    return start, mark + query


class Sources:
    """The places that one audit reads from. Temporary copies last as long as this object does."""

    def __init__(self) -> None:
        self.mounts: dict[str, Place] = {}
        """By the start of the refs that lie in them."""

    def new_folder(self) -> Path:
        """A new temporary folder, which is deleted with this object."""
        folder = Path(tempfile.mkdtemp(prefix="glyphaudit-")).resolve()
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def mounted(self, plan: Plan) -> Plan:
        """The plan with no credentials in its paths, after opening each of its URLs and git revisions."""
        document = msgspec.to_builtins(plan)
        opened = _with_paths(document, self._mount)
        return plan if opened == document else msgspec.convert(opened, Plan)

    def _mount(self, typed: str) -> str:
        """Open a URL or a git revision, and return the ref by which `Files` then knows it."""
        if in_git := revision_and_path(typed):
            start = f"git:{in_git[0]}:"
            known = self.mounts.get(start)
            self.mounts[start] = self._exported(*in_git, known if isinstance(known, Path) else None)
            return typed
        if not is_url(typed):
            return typed
        url, query = _split_query(typed)
        folder = self._folder_for(url, query)
        start = without_credentials(folder.start)
        while (known := self.mounts.setdefault(start, folder)) is not folder:
            if isinstance(known, remote.Folder) and (known.start, known.query) == (folder.start, query):
                break
            # The two differ only in what is not shown.
            start = start.replace("://", "://other.", 1)
        return (start + url[len(folder.start) :]).rstrip("/")

    def _folder_for(self, url: str, query: str) -> remote.Folder:
        """The remote folder to read a URL from.

        That is where its glob starts, or the URL itself if it is a folder, or a file's own folder in a
        bucket.
        """
        host, _, path = url.partition("://")[2].partition("/")
        if glob.has_magic(path):
            top = url[: url.index(host) + len(host) + 1]
            return remote.Folder(top + split_glob(path)[0], query)
        if not remote.is_file(url + query):
            return remote.Folder(f"{url.rstrip('/')}/", query)
        if is_web(url):
            return remote.Folder(url, query, {"": 0})
        return remote.Folder(f"{posixpath.dirname(url)}/")

    def _exported(self, name: str, path: str, here: Path | None = None) -> Path:
        """Copy a path of a git revision out. Returns the temporary folder that stands for the current one."""
        from glyphaudit.storage import git

        if posixpath.isabs(path):
            raise UsageError(f"In git:{name}:{path}, give the path from the current folder.")
        revision = git.Revision(name, Path())
        here = here or self.new_folder() / revision.prefix
        here.mkdir(parents=True, exist_ok=True)
        git.export(revision, split_glob(path)[0] if glob.has_magic(path) else path, here)
        return here

    def place(self, path: Path) -> Place:
        """Where a folder or file lies. A folder on a server stays there, and a file is fetched."""
        typed = as_typed(path)
        if in_git := revision_and_path(typed):
            return self._exported(*in_git) / in_git[1]
        if not is_url(typed):
            return path
        url, query = _split_query(typed)
        if not remote.is_file(typed):
            return remote.Folder(f"{url}/", query)
        copy = self.new_folder() / posixpath.basename(without_credentials(url))
        remote.download(typed, copy)
        return copy

    def local(self, path: Path) -> Path:
        """The file or folder on this machine, fetched if need be."""
        place = self.place(path)
        if isinstance(place, Path):
            return place
        place.download(copy := self.new_folder())
        return copy

    def mount_as(self, start: str, typed: str) -> str:
        """Open a file, folder or glob under a name that starts with `start`, and return that name."""
        if not is_url(typed):
            in_git = revision_and_path(typed)
            folder, name = split_glob(in_git[1] if in_git else typed)
            if not glob.has_magic(name) and posixpath.basename(name.rstrip("/")) in ("", ".", ".."):
                folder, name = folder + name, "."
            here = self._exported(*in_git) if in_git else Path.cwd()
            if not (here / folder / name).exists() and not any((here / folder).glob(name)):
                raise UsageError(f"{typed} does not exist.")
            self.mounts[start] = here / folder
            return start + name.rstrip("/")
        url, query = _split_query(typed)
        place = self._folder_for(url, query)
        if place.start == url and not url.endswith("/"):
            start += posixpath.basename(url)
        self.mounts[start] = place
        return start + url[len(place.start) :]


def _with_paths(value: Any, change: Callable[[str], str], is_path: bool = False) -> Any:
    """A plan's plain values, with each of its paths changed."""
    if isinstance(value, dict):
        return {
            key: one if key == "where" else _with_paths(one, change, is_path or key in _PATH_KEYS)
            for key, one in value.items()
        }
    if isinstance(value, list | tuple):
        return type(value)(_with_paths(one, change, is_path) for one in value)
    return change(value) if is_path and isinstance(value, str) else value
