"""Every file that is listed, present or read, with what became of it."""

from collections.abc import Container

from glyphaudit.model import FileEntry
from glyphaudit.model.report import FileStatus
from glyphaudit.storage.files import DATA, Absent, Blocked, Outside
from glyphaudit.storage.manifest import MANIFEST, SIGNATURE, SUMS
from glyphaudit.storage.package import Package

MANIFEST_FILES = (MANIFEST, SUMS, SIGNATURE)
"""The files that a manifest cannot list."""
_FAILURES: dict[type, FileStatus] = {Blocked: "unchecked", Outside: "outside", Absent: "missing"}


def inventory(package: Package, own: Container[str] = ()) -> list[FileEntry]:
    """An entry with the status of each file that is listed, present or read.

    `own` holds the recipient's files, which no manifest has to list.
    """
    files = package.files
    present = set(files.present)
    if files.root is not None and files.data == files.root / "data":
        known = (*files.expected, *files.digests)
        present -= {f"data/{ref.removeprefix(DATA)}" for ref in known if ref.startswith(DATA)}
    refs = dict.fromkeys([*files.expected, *sorted(present | files.digests.keys())])
    files.digest(refs)
    return [_entry(package, ref, own) for ref in refs]


def _entry(package: Package, ref: str, own: Container[str]) -> FileEntry:
    files, role = package.files, package.roles.get(ref)
    hashed, expected = files.digests.get(ref), files.expected.get(ref)
    if expected is None and ref.startswith("data/"):
        # Included reference data is listed under `inputs`, also when --data names another copy.
        expected = files.expected.get(DATA + ref.removeprefix("data/"))
    status: FileStatus
    if expected is None:
        is_list = ref in MANIFEST_FILES or (package.is_sealed_by_lists and ref in package.lists.entries)
        status = (
            "unlisted" if package.manifest and package.sealed and not (is_list or ref in own) else "unchecked"
        )
    elif hashed is None:
        status = _FAILURES.get(type(files.failures[ref]), "unreadable")
    else:
        status = "ok" if hashed.sha256 == expected else "changed"
    return FileEntry(
        path=ref,
        role=None if role == ref else role,
        size=hashed.size if hashed else None,
        status=status,
        expected=expected,
        actual=hashed.sha256 if hashed else None,
    )
