"""The review record on disk: outside the package, and changed by one process at a time."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from glyphaudit.handoff import review as reviews
from glyphaudit.model import Report, UsageError
from glyphaudit.model.locations import as_typed, is_url, shown
from glyphaudit.model.review import Review
from glyphaudit.storage import atomic

Edit = Callable[[Review], Review]
LOCK_SECONDS = 10


def default_path(report: Report, package: Path | None) -> Path:
    """Where a package's review is kept: in the reviewer's own state folder, which no sender can write to."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    if package is None:
        identity, name = f"{Path.cwd()}\n{report.plan_sha256}", "files"
    else:
        identity = shown(package) if is_url(as_typed(package)) else str(package.resolve())
        name = re.sub(r"[^\w.-]+", "_", Path(identity).name, flags=re.ASCII)[:60]
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]
    return home / "glyphaudit" / "reviews" / f"{name}-{digest}.json"


def require_outside(path: Path, package: Path | None) -> None:
    if package is not None and path.resolve().is_relative_to(package.resolve()):
        raise UsageError(
            f"{path} lies inside the package, where a review counts for nothing. Keep it elsewhere."
        )


def _migrated(record: dict[str, Any]) -> dict[str, Any]:
    """A review record as version 2.

    Version 1 held a single decision. Its waivers stay without a key: see `old_waivers`.
    """
    if record.get("schema_version") != 1:
        return record
    decision = record.get("decision")
    return record | {"schema_version": 2, "decisions": [] if decision is None else [decision]}


def load(path: Path) -> Review:
    try:
        record = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
        return msgspec.convert(_migrated(record), Review)
    except OSError as error:
        raise UsageError(f"The review {path} cannot be read: {error.strerror}.") from error
    except (ValueError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} is not a review record of version 1 or 2: {error}") from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_name(f".{path.name}.lock"), LOCK_SECONDS))
        except Timeout as error:
            raise UsageError(f"{path} is being changed by another program. Try again.") from error
        except OSError as error:
            raise UsageError(f"{path} cannot be written: {error.strerror}.") from error
        yield


def update(path: Path, report: Report, package: Path | None, edit: Edit) -> tuple[Review, tuple[str, ...]]:
    """Apply `edit` to the stored record, under a lock. Returns the new record, and the changed files.

    If any file has changed, the stored record is void. It is then saved under another name, to keep its
    notes, and a new one is begun.
    """
    require_outside(path, package)
    path = path.resolve()  # every link to one record must share its lock
    with _locked(path):
        stored = load(path) if path.exists() else reviews.begin(report)
        changed = reviews.changes(stored, report)
        record = edit(reviews.with_terms(reviews.begin(report) if changed else stored, report))
        if changed:
            old = path.read_bytes()
            atomic.write(path.with_suffix(f".void-{hashlib.sha256(old).hexdigest()[:8]}.json"), old)
        atomic.write(path, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    return record, changed


def apply_file(report: Report, path: Path, package: Path | None) -> Report:
    require_outside(path, package)
    return reviews.apply(report, load(path))


def saved_for(report: Report, package: Path | None) -> tuple[Path, Review] | None:
    """The record that the workbench and `review` keep for these files, if it holds any entry."""
    path = default_path(report, package)
    try:
        record = load(path)
    except UsageError:
        return None
    return (path, record) if reviews.entries(record) else None


def review_of(report: Report, package: Path | None, path: Path | None) -> Review | None:
    """The record at `path`; with no path, the saved one if it still holds."""
    if path is not None:
        require_outside(path, package)
        return load(path)
    saved = saved_for(report, package)
    return saved[1] if saved and not reviews.changes(saved[1], report) else None
