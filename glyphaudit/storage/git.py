"""Copy files out of a git revision. Only stored objects are read, so no hook or filter runs."""

import os
import posixpath
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from glyphaudit.model import UsageError
from glyphaudit.storage import progress

LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n")
_CHUNK = 2**20
_SMALL_BYTES = 4 * 2**20
_LINK = "120000"


class _Blob(Struct, frozen=True):
    name: str
    """Its path from the top of the repository."""
    size: int
    request: str
    """What `git cat-file` is asked for."""


class Revision:
    """A commit of the repository that holds `folder`."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder = name, folder
        found = self._git("rev-parse", "--show-prefix", "--path-format=absolute", "--git-common-dir")
        if found.returncode:
            said = os.fsdecode(found.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
            raise UsageError(f'The revision "{name}" cannot be read in {folder.resolve()}: {said}.')
        self.prefix, store = os.fsdecode(found.stdout).split("\n")[:2]
        """The way from the top of the repository to `folder`."""
        self._lfs = Path(store) / "lfs" / "objects"
        self._commit = self._resolved()

    def _git(self, *words: str) -> subprocess.CompletedProcess[bytes]:
        if shutil.which("git") is None:
            raise UsageError(f'Reading the revision "{self.name}" needs git, which is not installed.')
        command = ["git", "--literal-pathspecs", "-C", str(self._folder), *words]
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)

    def _resolved(self) -> str:
        # A CI job's clone has origin/main, and no main of its own.
        for name in (self.name, f"origin/{self.name}"):
            found = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
            if not found.returncode:
                return found.stdout.decode().strip()
        raise UsageError(
            f'There is no revision "{self.name}" in this repository. Fetch it first; '
            "in GitHub Actions, give actions/checkout `fetch-depth: 0`."
        )

    def blobs(self, path: str, recursive: bool = True) -> list[_Blob]:
        """The files at or below a path from the top of the repository."""
        options = ["-z", "--long", "--full-tree", *["-r"] * recursive]
        listed = self._git("ls-tree", *options, self._commit, "--", path).stdout
        found = []
        for line in os.fsdecode(listed).split("\0")[:-1]:
            about, name = line.split("\t", 1)
            mode, kind, oid, size = about.split()
            if kind != "blob" or ".." in name.split("/") or "\n" in name:
                continue
            if not size.isdigit():
                raise UsageError(f"This clone lacks {name} of {self.name}. Fetch it first.")
            found.append(_Blob(name, int(size), f"{self._commit}:{name}" if mode == _LINK else oid))
        return found

    def write(self, blobs: Sequence[_Blob], below: str, target: Path) -> None:
        """Copy the files into `target`. Their paths there start from the repository's folder `below`."""
        command = ["git", "-C", str(self._folder), "cat-file", "--batch", "--follow-symlinks"]
        with tempfile.TemporaryFile() as requests:
            requests.write(os.fsencode("".join(f"{blob.request}\n" for blob in blobs)))
            requests.seek(0)
            with subprocess.Popen(command, stdin=requests, stdout=subprocess.PIPE) as git:
                assert git.stdout is not None
                for blob in progress.counted(blobs, f"reading {self.name}"):
                    header = git.stdout.readline().split()
                    if not header or not header[-1].isdigit():
                        raise UsageError(f"This clone lacks {blob.name} of {self.name}. Fetch it first.")
                    copy = target / posixpath.relpath(blob.name, below or ".")
                    self._copy(git.stdout.read, int(header[-1]), copy)
                    if header[1] != b"blob":  # a link to a folder, or one that leaves the repository
                        copy.unlink()
                    git.stdout.read(1)

    def _copy(self, read: Callable[[int], bytes], size: int, copy: Path) -> None:
        """Write a blob to `copy`.

        For a Git LFS pointer it writes the content, if this clone has fetched that.
        """
        copy.parent.mkdir(parents=True, exist_ok=True)
        start = read(min(size, _CHUNK))
        with copy.open("wb") as file:
            file.write(start)
            for done in range(len(start), size, _CHUNK):
                file.write(read(min(size - done, _CHUNK)))
        if pointer := LFS_POINTER.match(start):
            oid = pointer[1].decode()
            if (content := self._lfs / oid[:2] / oid[2:4] / oid).is_file():
                shutil.copyfile(content, copy)


def export(revision: Revision, path: str, target: Path) -> None:
    """Copy a file or folder to `target / path`. A file comes with the small files beside it.

    The path starts at the current folder. One that names nothing there starts at the top, as in `git show`.
    """
    starts = [revision.prefix] if os.path.lexists(path or ".") else [revision.prefix, ""]
    for start in starts:
        wanted = posixpath.normpath(posixpath.join(start, path))
        if blobs := revision.blobs(wanted):
            if blobs[0].name == wanted:
                beside = revision.blobs(f"{posixpath.dirname(wanted) or '.'}/", recursive=False)
                blobs += [one for one in beside if one.size <= _SMALL_BYTES and one.name != wanted]
            revision.write(blobs, start, target)
            return
    raise UsageError(f'The revision "{revision.name}" holds no {path or "file"}. Was it committed?')


@contextmanager
def folder_at(
    revision: str, folder: Path, wanted: Callable[[str, int], bool] = lambda name, size: True
) -> Iterator[Path]:
    """A temporary copy of a folder as it was at a revision.

    It holds the files for which `wanted` is true, given their path below the folder and their size.
    """
    then = Revision(revision, folder)
    blobs = then.blobs(then.prefix or ".")
    with tempfile.TemporaryDirectory(prefix="glyphaudit-") as scratch:
        chosen = [one for one in blobs if wanted(one.name.removeprefix(then.prefix), one.size)]
        then.write(chosen, then.prefix, Path(scratch))
        yield Path(scratch)
