"""The sender's report, with each number marked as traced, wrong or untraced, beside its source."""

from collections import Counter
from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.evidence.reports import Excerpt, lines_of, marked_line
from glyphaudit.model import Finding, TracedNumber
from glyphaudit.render import phrases
from glyphaudit_tui.drawing.ink import Fitted, badge, marked, plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Place, Sheet, View

_ORDER = ("wrong", "untraced", "traced")
_MOST_WRAPPED = 2000


def _paths(case: Case) -> list[str]:
    """The reports' paths: those with a wrong number first, and those with no traced number last."""
    found = [
        one.path for status in ("wrong", "traced") for one in case.report.figures if one.status == status
    ]
    return list(dict.fromkeys([*found, *case.evidence.reports, *(one.path for one in case.report.figures)]))


def _gravity(number: TracedNumber) -> int:
    return _ORDER.index(number.status)


def _excerpt(found: Excerpt, width: int) -> RenderableType:
    margin, at = len(str(max(found.lines, default=0))), found.value[0] if found.value else 0
    return Group(
        *(
            Text.assemble((f"{line:>{margin}}", "dim"), ("▶" if line == at else "│", "dim"), marked(pieces))
            for line, pieces in found.cropped(width - margin - 1)
        )
    )


def _source(case: Case, number: TracedNumber) -> RenderableType:
    told = Text.assemble(badge(number.status, number.text), " ", plain(phrases.traced(number)))
    if (found := case.evidence.source(number)) is None:
        return told
    name = Text.assemble(plain(number.source_path or "", "bold"), " ", plain(found.note, "dim"))
    return Group(told, name, Fitted(partial(_excerpt, found)))


def _numbers(case: Case, numbers: list[TracedNumber], start: int = 0) -> Page:
    """Each number on a row of its own."""

    def row(i: int) -> list[Cell]:
        one = numbers[i]
        right = one.recomputed or "" if one.status == "wrong" else ""
        return [badge(one.status)[:1], str(one.line), one.text, right, one.label or one.quantity or ""]

    wrong = [i for i, one in enumerate(numbers) if one.status == "wrong"]
    columns = [Column(kind="fixed"), Column("line", "number"), Column("stated", "number")]
    columns += [Column("should be" if wrong else "", "number"), Column("for")]
    sheet = Sheet(columns, len(numbers), row, [i for i, one in enumerate(numbers) if one.status != "traced"])
    return Page(
        sheet,
        _title(numbers),
        detail=lambda i: _source(case, numbers[i]),
        detail_lines=6,
        start=start,
        cite=lambda i: f"{numbers[i].path}:{numbers[i].line}: {numbers[i].text} ",
    )


def _title(numbers: list[TracedNumber], path: str = "") -> Text:
    by_status: Counter[str] = Counter(one.status for one in numbers)
    counts = (badge(status, f"{by_status[status]:,} {status}") for status in _ORDER if by_status[status])
    return Text("  ").join([plain(path or numbers[0].path, "bold"), *counts])


def _page(case: Case, path: str) -> Page:
    numbers = [one for one in case.report.figures if one.path == path]
    if path not in case.evidence.reports:
        # A model card is data and not prose, so its numbers are listed.
        return _numbers(case, numbers)
    lines = lines_of(case.evidence.reports[path])
    by_line: dict[int, list[TracedNumber]] = {}
    for one in numbers:
        by_line.setdefault(one.line - 1, []).append(one)
    worst = {i: min(own, key=_gravity) for i, own in sorted(by_line.items()) if 0 <= i < len(lines)}

    def row(i: int) -> list[Cell]:
        text = marked(marked_line(lines[i], by_line.get(i, ())), "bold" if lines[i].startswith("#") else "")
        return [badge(worst[i].status)[:1] if i in worst else "", Text(str(i + 1), "dim"), text]

    def detail(i: int) -> RenderableType:
        if i not in worst:
            return Text("No number on this line. Press f to show only the lines with numbers.", "dim")
        # A number with no source would hide one that has a file to show.
        return _source(case, min(by_line[i], key=lambda one: (one.status == "untraced", _gravity(one))))

    def item(i: int) -> View | None:
        return (
            View("Numbers", lambda _: _numbers(case, numbers, numbers.index(worst[i])))
            if i in worst
            else None
        )

    columns = [Column(kind="fixed"), Column(kind="number"), Column(kind="prose")]
    sheet = Sheet(columns, len(lines), row, list(worst), wrap=len(lines) <= _MOST_WRAPPED)
    start = min(worst, key=lambda i: (worst[i].status != "wrong", worst[i].status == "untraced"), default=0)
    key = Text("enter lists each number")
    return Page(
        sheet,
        _title(numbers, path),
        detail=detail,
        detail_lines=5,
        item=item,
        start=start,
        key=key,
        cite=lambda i: f"{path}:{i + 1}: ",
    )


def view(case: Case) -> View:
    paths = _paths(case)
    return View("Report", lambda page: _page(case, paths[page]), len(paths))


def locate(case: Case, finding: Finding) -> Place | None:
    if finding.path not in (paths := _paths(case)):
        return None
    row = finding.line - 1 if finding.line and finding.path in case.evidence.reports else 0
    return Place("claims", "Report", paths.index(str(finding.path)), row)
