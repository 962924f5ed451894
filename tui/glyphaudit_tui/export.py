"""Write the report or the rejection note, anywhere but over what was audited."""

import os
from dataclasses import dataclass
from pathlib import Path

from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import UsageError
from glyphaudit.render import Format, rejection, render
from glyphaudit.storage import atomic
from glyphaudit_tui.pages import Case


@dataclass(frozen=True)
class Kind:
    form: Format | None
    """None is the rejection note."""
    name: str
    label: str
    about: str


KINDS = (
    Kind(None, "rejection.md", "Note to the sender", "What is wrong and what to do, to paste into a reply."),
    Kind("html", "audit.html", "Report as a web page", "One file, with the plots and the worst samples."),
    Kind("markdown", "audit.md", "Report as Markdown", "For a pull request or a ticket."),
    Kind("text", "audit.txt", "Report as text", "What `check --verbose` prints."),
    Kind("json", "audit.json", "Report as JSON", "Every number, unrounded."),
    Kind("csv", "samples.csv", "Samples as CSV", "Each sample's results, the variants side by side."),
)


def _inside(path: Path, package: Path | None) -> bool:
    return package is not None and Path(os.path.realpath(path)).is_relative_to(package.resolve())


def folder(case: Case) -> Path:
    """The working folder, unless that is in the package."""
    package = case.session.package
    if package is not None and _inside(Path(), package):
        return Path(os.path.relpath(package.resolve().parent))
    return Path()


def require_free(case: Case, path: Path) -> None:
    if _inside(path, case.session.package):
        raise UsageError(f"{path} lies inside the package, which an audit never changes.")
    require_not_input(path, case.evidence, case.session.path)
    if os.path.lexists(path) and not os.path.isfile(path):  # noqa: PTH113 - it answers False where Path raises
        raise UsageError(f"{path} is not a file. Choose another name.")


def write(case: Case, kind: Kind, path: Path) -> None:
    text = (
        render(case.report, kind.form, case.evidence, verbose=True)
        if kind.form
        else rejection.render(case.report)
    )
    atomic.write(path, text.encode(errors="backslashreplace"))
