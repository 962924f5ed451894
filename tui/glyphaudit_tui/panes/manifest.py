"""Every file, with the digest that it should have and the one that it has."""

from collections import Counter

from rich.console import RenderableType
from rich.filesize import decimal
from rich.text import Text

from glyphaudit.model import FileEntry, Finding
from glyphaudit_tui.drawing.ink import badge, labelled, plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Place, Sheet, View
from glyphaudit_tui.panes import checks

_COLUMNS = [Column("status", "fixed"), Column("file"), Column("size", "number")]
_QUIET = {"unlisted": 0, "ok": 1, "unchecked": 2}
"""These sort last, after every status that is an error."""
_DIGESTS = [Column("expected", "prose"), Column("actual", "prose")]


def _files(case: Case) -> list[FileEntry]:
    return sorted(case.report.files, key=lambda entry: _QUIET.get(entry.status, -1))


def _status(status: str, word: str) -> Text:
    # A missing condition leaves a claim open, but a missing file is an error.
    return badge("absent" if status == "missing" else status, word)


def _page(case: Case) -> Page:
    files, listed = _files(case), case.report.kind == "package"

    def row(position: int) -> list[Cell]:
        entry = files[position]
        size = "" if entry.size is None else decimal(entry.size).replace("bytes", "B")
        actual = plain(entry.actual or "", "red" if entry.status == "changed" else "dim")
        status = _status(entry.status, entry.status) if listed else badge("read")
        return [status, entry.path, size, plain(entry.expected or "none", "dim"), actual]

    def detail(position: int) -> RenderableType:
        entry = files[position]
        about = [entry.path, entry.role != entry.path and entry.role, entry.size and f"{entry.size:,} bytes"]
        rows = [("file", " · ".join(str(fact) for fact in about if fact))]
        rows += [
            ("expected", entry.expected or "no digest is listed"),
            ("actual", entry.actual or "not read"),
        ]
        rows += [(one.severity, one.message) for one in case.report.findings if one.path == entry.path][:5]
        return labelled(rows)

    by_status = Counter(entry.status for entry in files)
    head = Text("  ").join(_status(status, f"{n:,} {status}") for status, n in by_status.items())
    if not listed:
        head = Text("Loose files have no manifest. A review holds only while these digests do.", "dim")
    marked = range(len(files) - by_status["ok"] - by_status["unchecked"] if listed else 0)
    return Page(
        Sheet([*_COLUMNS, *_DIGESTS], len(files), row, marked),
        head=[head],
        detail=detail,
        detail_lines=3,
        broad=True,
    )


def views(case: Case) -> list[View]:
    return [View("Files", lambda _: _page(case)), checks.view(case, "manifest")]


def locate(case: Case, finding: Finding) -> Place | None:
    named = {finding.path, *finding.samples}
    return next(
        (Place("manifest", "Files", row=i) for i, e in enumerate(_files(case)) if e.path in named), None
    )
