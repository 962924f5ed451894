"""Find a package, its manifest and its reference data."""

import os
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from msgspec import Struct, field

from glyphaudit.model import ReadError, Request, UsageError
from glyphaudit.model.locations import as_typed, is_elsewhere, is_url, shown
from glyphaudit.model.records import Listed, Manifest
from glyphaudit.storage import archive, limits, stream
from glyphaudit.storage.checksums import BAG
from glyphaudit.storage.executor import Executor, Threads
from glyphaudit.storage.files import DATA, Files, walk
from glyphaudit.storage.lists import Lists, as_expected, find_lists, verify
from glyphaudit.storage.locate import MARKERS, is_package, package_path
from glyphaudit.storage.manifest import MANIFEST, SUMS, read_manifest, read_sums
from glyphaudit.storage.remote import Folder
from glyphaudit.storage.roles import PLAN, Kind, kind_of
from glyphaudit.storage.sources import Place, Sources

PAYLOAD = "data"
"""The folder that holds a bag's content."""


class Package(Struct, dict=True):
    """The files under audit. For bare files there is no root and no manifest."""

    subject: str
    files: Files
    sealed: bool = True
    manifest: Manifest | None = None
    manifest_path: str | None = None
    manifest_bytes: bytes = b""
    sums: Manifest | None = None
    """A SHA256SUMS that lies beside manifest.json."""
    lists: Lists = field(default_factory=Lists)
    """Other tools' checksum lists. Where there is no manifest, they stand for it."""
    fault: ReadError | None = None
    """Why the archive or its manifest cannot be read."""
    unpacked: Path | None = None
    """Where an archive was unpacked."""
    data_label: str | None = None
    data_rejected: list[str] = field(default_factory=list)

    @cached_property
    def roles(self) -> dict[str, str]:
        """Each file's role in the manifest, by path."""
        return {entry.path: role for role, entry in self.manifest.files.items()} if self.manifest else {}

    @cached_property
    def kinds(self) -> dict[Kind, list[str]]:
        """The paths of the package's checkpoints, logs, cards and so on, by kind."""
        found: dict[Kind, list[str]] = defaultdict(list)
        for path in dict.fromkeys([*self.roles, *self.files.present]):
            if kind := kind_of(path, self.roles.get(path)):
                found[kind].append(path)
        return found

    @property
    def is_marked(self) -> bool:
        """Whether it has a manifest or a plan in our own formats."""
        return any(name in self.files.present for name in MARKERS)

    @property
    def is_sealed_by_lists(self) -> bool:
        """Whether other tools' checksum lists stand for the manifest."""
        return self.manifest_path in self.lists.entries

    def path_of(self, role: str) -> str | None:
        entry = self.manifest.files.get(role) if self.manifest else None
        return entry.path if entry else None

    def is_hashed(self, ref: str) -> bool:
        """Whether a file was read, and in a sealed package also matches the manifest."""
        files = self.files
        return ref in files.digests and (
            not self.sealed or files.expected.get(ref) == files.digests[ref].sha256
        )


def open_package(request: Request, executor: Executor, sources: Sources | None = None) -> Package:
    """The package that a request names, with its manifest read and its reference data found.

    `sources` holds the URLs and revisions that the request's plan and truth name.
    """
    sources = sources or Sources()
    if request.bare is not None:
        return Package("", Files(None, executor, sources))
    path = package_path(request.path)
    place = sources.place(path)
    if isinstance(place, Path) and is_url(as_typed(path)):
        # Only this machine holds what was fetched.
        place, executor = archive.by_content(place), Threads()
    if isinstance(place, Folder):
        package = Package(shown(path), _files_at(place, executor, sources))
    elif archive.is_archive(place):
        package = _unpacked(shown(path), place, executor, sources)
    elif not place.is_dir():
        raise UsageError(f"{shown(path)} is not a package folder or archive. Give the folder that holds it.")
    elif not os.access(place, os.R_OK | os.X_OK):
        raise UsageError(f"{path} cannot be read: permission denied.")
    else:
        package = Package(shown(path), Files(place, executor, sources))
    package.sealed = request.sealed
    _verify_lists(package)
    if not package.is_marked and request.plan is None:
        if is_package(path / "delivery"):
            raise UsageError(f"{path} is not a package. Did you mean {path / 'delivery'}?")
        if not package.sealed:
            raise UsageError(f"{path} has no {PLAN}. `glyphaudit init {path}` proposes one.")
    _read_manifest(package)
    _find_data(package, path, request.data)
    return package


def _files_at(place: Place, executor: Executor, sources: Sources) -> Files:
    if isinstance(place, Path):
        return Files(place, executor, sources)
    files = Files(sources.new_folder(), executor, sources)
    files.mounts[""] = place
    return files


def _unpacked(subject: str, path: Path, executor: Executor, sources: Sources) -> Package:
    # A Dask worker must see the unpacked files, so TMPDIR has to be on the shared file system.
    root, fault = sources.new_folder() / "unpacked", None
    root.mkdir()
    try:
        archive.unpack(path, root)
    except ReadError as error:
        root, fault = root.with_name("refused"), error
        root.mkdir()
    return Package(subject, Files(_top_of(root), executor, sources), fault=fault, unpacked=root)


def _top_of(unpacked: Path) -> Path:
    """The folder of an unpacked archive that is the package.

    That is the one that holds bagit.txt, or else a manifest or plan, or else the archive's only folder.
    """
    if is_package(unpacked):
        return unpacked
    names = [name for name, _ in walk(str(unpacked))]
    for markers in ((BAG,), MARKERS[:3]):
        near = (name for name in names if name.count("/") <= 2 and name.endswith(markers))
        if len(folders := {(unpacked / name).parent for name in near}) == 1:
            return folders.pop()
    tops = {name.partition("/")[0] for name in names}
    return unpacked / min(tops) if len(tops) == 1 and (unpacked / min(tops)).is_dir() else unpacked


def _verify_lists(package: Package) -> None:
    files = package.files
    package.lists = find_lists(files, files.present)
    verify(files, package.lists)
    if (
        package.lists.is_bag
        and package.sealed
        and not package.is_marked
        and any(f"{PAYLOAD}/{m}" in files.present for m in MARKERS)
    ):
        _enter_bag(package)
    package.fault = package.fault or package.lists.fault


def _enter_bag(package: Package) -> None:
    """Make the package that a bag holds the one under audit, with the bag's manifests as its lists."""
    bag, lists, start = package.files, package.lists, f"{PAYLOAD}/"
    for one in lists.checksums:
        if not one.path.startswith(start) and (one in lists.wrong or one.path not in bag.present):
            lists.fault = lists.fault or ReadError("does not match the bag's tag manifest", one.path)
    inner = {
        one: replace(one, path=one.path[len(start) :])
        for one in lists.checksums
        if one.path.startswith(start)
    }
    lists.entries = {
        f"../{path}": [inner[one] for one in listed if one in inner] for path, listed in lists.entries.items()
    }
    lists.wrong = {inner[one] for one in lists.wrong if one in inner}
    package.files = _files_at(bag.mounts.get("", bag.base) / PAYLOAD, bag.executor, bag.sources)
    for one in inner.values():
        if hashed := bag.digests.get(start + one.path):
            package.files.accept(stream.Digest(one.path, hashed.sha256, hashed.size), document=True)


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
    if package.manifest_path is None and package.lists.entries and package.sealed:
        expected = as_expected(files, package.lists)
        package.manifest = Manifest(files={path: Listed(path, digest) for path, digest in expected.items()})
        package.manifest_path = next(iter(package.lists.entries))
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
        place = files.sources.place(given)
        if isinstance(place, Path) and not place.is_dir():
            raise UsageError(f"--data {shown(given)} is not a folder.")
        _use_data(package, place.resolve() if isinstance(place, Path) else place, shown(given))
        return
    inputs = package.manifest.inputs if package.manifest else {}
    home = path.resolve()
    places: list[tuple[Place, str]] = [(files.mounts.get("", files.root) / "data", shown(path / "data"))]
    if package.unpacked and files.root != package.unpacked:
        places.append((files.root.parent / "data", f"data in {shown(path)}"))
    for folder in () if is_elsewhere(path) else (home.parent / "data", home.parent.parent / "data"):
        places.append((folder, str(folder) if path.is_absolute() else os.path.relpath(folder)))
    places = [(place, label) for place, label in places if _is_folder(place)]
    matching = (place for place in places if _holds_an_input(files, place[0], inputs))
    # A sender who has not sealed yet has no digests to go by.
    unsealed = places[0] if places and not package.sealed else None
    if found := next(matching, unsealed):
        _use_data(package, *found)
    else:
        package.data_rejected = list(dict.fromkeys(label for _, label in places))


def _is_folder(place: Place) -> bool:
    return bool(place.below()) if isinstance(place, Folder) else os.path.isdir(place)  # noqa: PTH112


def _use_data(package: Package, place: Place, label: str) -> None:
    files = package.files
    package.data_label = label
    if isinstance(place, Path):
        files.data = place
        return
    own = files.mounts.get("")
    is_included = isinstance(own, Folder) and (own / "data").start == place.start
    files.mounts[DATA], files.data = place, files.base / "data" if is_included else Path(label)


def _holds_an_input(files: Files, place: Place, inputs: dict[str, str]) -> bool:
    """Whether `place` holds one of the `inputs` with the right hash.

    The smallest file is tried first, so that a large one is seldom read twice.
    """
    trial = Files(files.root, files.executor)
    trial.mounts[DATA] = place
    for name in sorted(inputs, key=lambda name: trial.size(DATA + name)):
        trial.digest([DATA + name])
        hashed = trial.digests.get(DATA + name)
        if hashed and hashed.sha256 == inputs[name]:
            return True
    return False
