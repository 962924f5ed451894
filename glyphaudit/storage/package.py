"""Find a package, its manifest and its reference data."""

import os
import tempfile
import weakref
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from glyphaudit.model import ReadError, Request, UsageError
from glyphaudit.model.records import Manifest
from glyphaudit.storage import archive, limits, stream
from glyphaudit.storage.executor import Executor
from glyphaudit.storage.files import DATA, Files, walk
from glyphaudit.storage.locate import MARKERS, is_package, package_path
from glyphaudit.storage.manifest import MANIFEST, SUMS, read_manifest, read_sums
from glyphaudit.storage.roles import PLAN, Kind, kind_of


@dataclass
class Package:
    """The files under audit. For bare files there is no root and no manifest."""

    subject: str
    files: Files
    sealed: bool = True
    manifest: Manifest | None = None
    manifest_path: str | None = None
    manifest_bytes: bytes = b""
    sums: Manifest | None = None
    """A SHA256SUMS that lies beside manifest.json."""
    fault: ReadError | None = None
    """Why the archive or its manifest cannot be read."""
    unpacked: Path | None = None
    """Where an archive was unpacked."""
    data_label: str | None = None
    data_rejected: list[str] = field(default_factory=list)

    @cached_property
    def roles(self) -> dict[str, str]:
        """By path."""
        return {entry.path: role for role, entry in self.manifest.files.items()} if self.manifest else {}

    @cached_property
    def kinds(self) -> dict[Kind, list[str]]:
        found: dict[Kind, list[str]] = defaultdict(list)
        for path in dict.fromkeys([*self.roles, *self.files.present]):
            if kind := kind_of(path, self.roles.get(path)):
                found[kind].append(path)
        return found

    def path_of(self, role: str) -> str | None:
        entry = self.manifest.files.get(role) if self.manifest else None
        return entry.path if entry else None

    def is_hashed(self, ref: str) -> bool:
        """Whether the manifest vouches for the bytes that were read."""
        files = self.files
        return ref in files.digests and (
            not self.sealed or files.expected.get(ref) == files.digests[ref].sha256
        )


def open_package(request: Request, executor: Executor) -> Package:
    if request.bare is not None:
        return Package("", Files(None, executor))
    path = package_path(request.path)
    if archive.is_archive(path):
        package = _unpacked(path, executor)
    elif not path.is_dir():
        raise UsageError(
            f"{path} is not a package folder or archive. For result files, use `glyphaudit compare`."
        )
    elif not os.access(path, os.R_OK | os.X_OK):
        raise UsageError(f"{path} cannot be read: permission denied.")
    else:
        package = Package(str(path), Files(path, executor))
    assert package.files.root is not None
    if not package.fault and not is_package(package.files.root) and request.plan is None:
        inner = path / "delivery"
        hint = (
            f"Did you mean {inner}?"
            if is_package(inner)
            else f"`glyphaudit trace {path}` checks its reports with no plan, "
            f"and `glyphaudit init {path}` proposes one."
        )
        raise UsageError(f"{path} is not a package: it has no {MANIFEST}, {SUMS} or {PLAN}. {hint}")
    package.sealed = request.sealed
    _read_manifest(package)
    _find_data(package, path, request.data)
    return package


def _unpacked(path: Path, executor: Executor) -> Package:
    # A Dask worker must see the unpacked files, so TMPDIR has to be on the shared file system.
    scratch = tempfile.TemporaryDirectory(prefix="glyphaudit-")
    root, fault = Path(scratch.name) / "unpacked", None
    root.mkdir()
    try:
        archive.unpack(path, root)
    except ReadError as error:
        root, fault = Path(scratch.name) / "refused", error
        root.mkdir()
    top = root
    if not is_package(root):
        markers = [name for name, _ in walk(str(root)) if name.count("/") <= 2 and name.endswith(MARKERS[:3])]
        folders = {(root / name).parent for name in markers}
        root = folders.pop() if len(folders) == 1 else root
    package = Package(str(path), Files(root, executor), fault=fault, unpacked=top.resolve())
    weakref.finalize(package.files, scratch.cleanup)
    return package


def _read_manifest(package: Package) -> None:
    files = package.files
    for name, reader in ((MANIFEST, read_manifest), (SUMS, partial(read_sums, present=files.present))):
        if name not in files.present:
            continue
        try:
            data = files.read(name, limits.IN_MEMORY_BYTES // 8, document=True)
            with stream.naming(name):
                manifest = reader(data)
        except ReadError as error:
            if package.sealed or name == MANIFEST:
                package.fault = package.fault or error
            package.manifest_path = package.manifest_path or name
            continue
        if package.manifest_path is None:
            package.manifest, package.manifest_path, package.manifest_bytes = manifest, name, data
        else:
            package.sums = manifest
    if package.manifest and not package.sealed:
        # A file that has gone since the last seal is no part of the package as it is now.
        package.roles = {path: role for path, role in package.roles.items() if path in files.present}
    if package.manifest and package.sealed:
        files.expected = {entry.path: entry.sha256 for entry in package.manifest.files.values()}
        files.expected |= {DATA + name: digest for name, digest in package.manifest.inputs.items()}


def _find_data(package: Package, path: Path, given: Path | None) -> None:
    files = package.files
    assert files.root is not None
    if given is not None:
        if not given.is_dir():
            raise UsageError(f"--data {given} is not a folder.")
        files.data, package.data_label = given.resolve(), str(given)
        return
    inputs = package.manifest.inputs if package.manifest else {}
    home = path.resolve()
    places = [(files.root / "data", str(path / "data"))]
    if package.unpacked and files.root != package.unpacked:
        places.append((files.root.parent / "data", f"data in {path}"))
    for folder in (home.parent / "data", home.parent.parent / "data"):
        places.append((folder, str(folder) if path.is_absolute() else os.path.relpath(folder)))
    places = [(folder, label) for folder, label in places if os.path.isdir(folder)]  # noqa: PTH112
    matching = (place for place in places if _holds_an_input(files, place[0], inputs))
    # A sender who has not sealed yet has no digests to go by.
    unsealed = places[0] if places and not package.sealed else None
    if found := next(matching, unsealed):
        files.data, package.data_label = found
    else:
        package.data_rejected = list(dict.fromkeys(label for _, label in places))


def _holds_an_input(files: Files, folder: Path, inputs: dict[str, str]) -> bool:
    """The smallest file is tried first, so that a large one is seldom read twice."""
    trial = Files(files.root, files.executor)
    trial.data = folder
    for name in sorted(inputs, key=lambda name: trial.size(DATA + name)):
        trial.digest([DATA + name])
        hashed = trial.digests.get(DATA + name)
        if hashed and hashed.sha256 == inputs[name]:
            return True
    return False
