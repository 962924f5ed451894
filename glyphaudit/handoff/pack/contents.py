"""What goes into a sealed package, and how that differs from what was sealed before."""

import os
import posixpath
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NoReturn

from glyphaudit.handoff.pack.zipping import COMMENT
from glyphaudit.model import ReadError, Report, UsageError
from glyphaudit.model.records import Manifest
from glyphaudit.model.words import visible
from glyphaudit.storage import zips
from glyphaudit.storage.files import DATA, LITTER, Absent, Files
from glyphaudit.storage.inventory import MANIFEST_FILES
from glyphaudit.storage.manifest import SUMS
from glyphaudit.storage.package import Package


@dataclass(frozen=True)
class Contents:
    """The digests of the audited files, by path: the package's `files`, and the reference data's `inputs`."""

    files: dict[str, str]
    inputs: dict[str, str]
    carried: dict[str, str]
    """The inputs that lie under the package's own data/, by their path in it."""
    archives: list[str]
    """Earlier archives that lie in the folder, and are left out."""

    @property
    def held(self) -> dict[str, str]:
        return self.files | self.carried


def is_our_archive(path: Path) -> bool:
    """Whether the file is a zip that `glyphaudit pack` wrote."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == COMMENT
    except (*zips.DAMAGE, OSError):
        return False


def _require_portable(name: str) -> None:
    awkward = "\\" in name or visible(name) != name or name.startswith(DATA) or PureWindowsPath(name).drive
    if awkward or posixpath.isabs(name) or ".." in name.split("/"):
        raise UsageError(f'The name "{name}" cannot be stored in an archive or a manifest. Rename the file.')


def _require_listable(root: Path) -> None:
    """Raise UsageError for a folder that cannot be listed, whose files would be left out unseen."""

    def refuse(error: OSError) -> NoReturn:
        raise UsageError(f"{error.filename} cannot be packed: {error.strerror}.")

    for _, folders, _ in os.walk(root, onerror=refuse):
        folders[:] = [name for name in folders if not LITTER.fullmatch(name)]


def _unpackable(error: ReadError) -> UsageError:
    return UsageError(f"{error}, so it cannot be packed. Put a plain copy in its place, or remove it.")


def _inputs(files: Files, before: Mapping[str, str]) -> dict[str, str]:
    """The digests of the reference files that the audit read, or that the earlier manifest listed."""
    # The earlier ones are kept, since the sender's export may have used data that no rule reads.
    if files.data is None:
        return dict(before)
    files.digest(DATA + name for name in before)
    for name in before:
        if (error := files.failures.get(DATA + name)) and not isinstance(error, Absent):
            raise _unpackable(error)
    return {ref.removeprefix(DATA): r.sha256 for ref, r in files.digests.items() if ref.startswith(DATA)}


def gather(report: Report, package: Package) -> Contents:
    """What to seal. Raises UsageError for a file that cannot go into a package."""
    files = package.files
    assert files.root is not None
    _require_listable(files.root)
    for name, entry in files.present.items():
        _require_portable(name)
        if name in MANIFEST_FILES and entry and entry.is_symlink():
            raise UsageError(f"{name} is a link. Put a plain copy in its place, or remove it.")
    inputs = _inputs(files, package.manifest.inputs if package.manifest else {})
    for name in inputs:
        _require_portable(name)
    within = files.data == files.root / "data"
    carried = {f"data/{name}": digest for name, digest in inputs.items()} if within else {}
    listed, archives = {}, []
    for file in report.files:
        path = file.path
        if path in MANIFEST_FILES or path.startswith(DATA) or (path in carried and path not in files.used):
            continue
        if file.actual is None:
            raise _unpackable(files.failures[path])
        if path not in files.used and path not in package.roles and is_our_archive(files.root / path):
            archives.append(path)
        else:
            listed[path] = file.actual
    return Contents(listed, inputs, carried, archives)


def _differences(before: Mapping[str, str], now: Mapping[str, str], prefix: str = "") -> Iterator[str]:
    for name in sorted(before.keys() | now.keys()):
        if before.get(name) != now.get(name):
            word = "added" if name not in before else "removed" if name not in now else "changed"
            yield f"{word:<8} {prefix}{name}"


def _digests(manifest: Manifest) -> dict[str, str]:
    return {entry.path: entry.sha256 for entry in manifest.files.values() if entry.path not in MANIFEST_FILES}


def since_sealed(contents: Contents, package: Package) -> list[str]:
    """A line for each file that was added, removed or changed since the manifest or SHA256SUMS was made."""
    lines: list[str] = []
    manifest, only_sums = package.manifest, package.manifest_path == SUMS
    if manifest:
        before = _digests(manifest)
        carried = {path: digest for path, digest in contents.carried.items() if path in before}
        lines += _differences(before, contents.files | carried)
    if manifest and not only_sums:
        lines += _differences(manifest.inputs, contents.inputs, DATA)
    if package.sums:
        before = _digests(package.sums)
        known = {f"data/{name}": digest for name, digest in contents.inputs.items()} | contents.held
        lines += _differences(before, {path: known[path] for path in before.keys() & known.keys()})
    elif SUMS in package.files.present and not (only_sums and manifest):
        lines.append(f"damaged  {SUMS}")
    return list(dict.fromkeys(lines))
