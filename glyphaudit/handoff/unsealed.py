"""What `report` and `pack` share: an audit of a folder's files as they are now."""

from collections.abc import Callable, Sequence
from pathlib import Path

from glyphaudit.engine import Audit
from glyphaudit.model import Request, UsageError
from glyphaudit.storage.roles import PLAN

Auditor = Callable[[Request], Audit]


class Refused(Exception):
    """`report` or `pack` found a problem in the files, and wrote nothing. The exit code is 1."""

    def __init__(self, message: str, reasons: Sequence[str], remedy: str) -> None:
        super().__init__(message, reasons, remedy)
        self.message, self.reasons, self.remedy = message, reasons, remedy


def unsealed_request(folder: Path, data: Path | None, plan: Path | None) -> Request:
    """The request to audit a folder's files as they are now, whatever its manifest says of them."""
    if not folder.is_dir():
        raise UsageError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}.")
    # The recipient holds the package's own plan to stricter rules, so the sender must meet those too.
    own = plan is not None and plan.resolve() == (folder / PLAN).resolve()
    return Request(path=folder, data=data, plan=None if own else plan, sealed=False)
