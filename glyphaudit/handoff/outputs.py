"""Make sure that an output file does not overwrite an input."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from glyphaudit.model import UsageError

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence


def require_not_input(
    output: Path, evidence: "Evidence", review: Path | None = None, replaceable: Iterable[Path] = ()
) -> None:
    """Raises UsageError if `output` is the review record, or any file that the audit read."""
    request = evidence.study.request
    named = filter(None, (request.path, request.plan, request.allowed_signers, review))
    inputs = {*evidence.locations(), *map(Path.resolve, named)} - set(map(Path.resolve, replaceable))
    if Path(os.path.realpath(output)) in inputs:
        raise UsageError(f"{output} is one of the audited files. Choose another name.")
