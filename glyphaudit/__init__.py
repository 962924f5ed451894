"""glyphaudit: do these files support this sentence?"""

from importlib import import_module
from pathlib import Path
from typing import Any

from glyphaudit.model import Report, Request, UsageError

__version__ = "0.1.0"
__all__ = ["Report", "UsageError", "audit"]


def audit(
    path: str | Path = ".",
    *,
    data: str | Path | None = None,
    plan: str | Path | None = None,
    review: str | Path | None = None,
    replay: bool = False,
    model: str | None = None,
    allowed_signers: str | Path | None = None,
    scheduler: str | None = None,
) -> Report:
    """Audit a package folder or archive, as `glyphaudit check --headless` does.

    Raises UsageError where the command would exit 2.
    """
    from glyphaudit.engine import run
    from glyphaudit.handoff.review_file import apply_file

    request = Request(
        path=Path(path),
        data=Path(data) if data else None,
        plan=Path(plan) if plan else None,
        replay=replay,
        model=model,
        allowed_signers=Path(allowed_signers) if allowed_signers else None,
        scheduler=scheduler,
    )
    report = run(request).report
    return apply_file(report, Path(review), Path(path)) if review else report


def __getattr__(name: str) -> Any:
    # `glyphaudit.stats` loads NumPy, which `--help` must not pay for.
    if name == "stats":
        return import_module("glyphaudit.stats")
    raise AttributeError(name)
