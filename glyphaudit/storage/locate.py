"""Which path is the package. It imports little, since the workbench needs it before its first screen."""

import glob
import os
from pathlib import Path

from glyphaudit.model import UsageError
from glyphaudit.model.locations import is_elsewhere

MARKERS = ("manifest.json", "audit.toml", "SHA256SUMS", "artifacts/clean_predictions.json")


def is_package(path: Path) -> bool:
    return any(os.path.lexists(path / name) for name in MARKERS)


def is_plain_folder(path: Path) -> bool:
    """Whether a path is a readable folder that is not a package.

    A folder with a checksum list, or with a package in ./delivery, is not plain.
    """
    readable = os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)  # noqa: PTH112
    return readable and not is_package(path) and not is_package(path / "delivery") and not _has_list(path)


def is_plain_results(path: Path) -> bool:
    """Whether a path is a plain folder, or a file that is no archive, manifest or plan."""
    from glyphaudit.storage.archive import is_archive

    is_file = os.path.isfile(path)  # noqa: PTH113
    return is_plain_folder(path) or (is_file and not is_archive(path) and path.name not in MARKERS)


def _has_list(folder: Path) -> bool:
    from glyphaudit.storage.executor import Threads
    from glyphaudit.storage.files import Files
    from glyphaudit.storage.lists import find_lists

    files = Files(folder, Threads())
    near_the_top = (*glob.glob("*", root_dir=folder), *glob.glob("*/*", root_dir=folder))  # noqa: PTH207
    lists = find_lists(files, sorted(near_the_top))
    return bool(lists.entries or lists.elsewhere or lists.fault)


def package_path(given: Path | None) -> Path:
    """The path that was given, or else . or ./delivery if that is a package. Raises UsageError otherwise."""
    if given is not None:
        if not os.path.exists(given) and not is_elsewhere(given):  # noqa: PTH110 - Path may raise
            raise UsageError(f"{given} does not exist.")
        return given
    for path in (Path(), Path("delivery")):
        if is_package(path):
            return path
    raise UsageError(
        "There is no package here or in ./delivery. Give a PATH, or try `glyphaudit demo`. "
        "`glyphaudit trace` checks this folder's reports with no plan, and `glyphaudit init .` proposes one. "
        "For bare result files, use `glyphaudit compare A B`."
    )
