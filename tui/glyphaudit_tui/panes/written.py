"""The sender's report, with each figure marked as traced, wrong or untraced."""

import re
from collections import Counter
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Finding
from glyphaudit.model.figures import TracedFigure
from glyphaudit.model.words import visible
from glyphaudit_tui.drawing.ink import badge, colour, labelled, plain, sign
from glyphaudit_tui.pages import Case, Cell, Column, Page, Place, Sheet, View

_ORDER = ("wrong", "untraced", "traced")
_MOST_WRAPPED = 2000


def _paths(case: Case) -> list[str]:
    return list(dict.fromkeys([*case.evidence.reports, *(figure.path for figure in case.report.figures)]))


def _marked(line: str, figures: Sequence[TracedFigure]) -> Text:
    source = visible(line.expandtabs(4))
    text, done = Text(style=("bold" if source.startswith("#") else "")), 0
    for figure in figures:
        alone = re.compile(rf"(?<![\d.]){re.escape(visible(figure.text))}(?!\.?\d)")
        if found := alone.search(source, done):
            text.append(source[done : found.start()])
            look = f"bold {'underline' if figure.status == 'traced' else 'reverse'} {colour(figure.status)}"
            text.append(found[0] + sign(figure.status), look)
            done = found.end()
    return text.append(source[done:])


def _told(figure: TracedFigure) -> Text:
    words = [
        figure.quantity or "It matches nothing that was recomputed.",
        f"is {figure.recomputed}." if figure.recomputed else "",
        f"This would give it: {'; '.join(figure.slips)}." if figure.slips else "",
        figure.caution or "",
    ]
    return Text.assemble(badge(figure.status), " ", plain(" ".join(filter(None, words))))


def _page(case: Case, path: str) -> Page:
    figures = [figure for figure in case.report.figures if figure.path == path]
    tally: Counter[str] = Counter(figure.status for figure in figures)
    title = Text("  ").join([plain(path, "bold"), *(badge(s, f"{tally[s]} {s}") for s in _ORDER if tally[s])])
    if path not in case.evidence.reports:
        # A model card is data and not prose, so its figures are listed.
        rows = [[plain(figure.text), _told(figure)] for figure in figures]
        columns = [Column("stated", "figure"), Column(kind="prose")]
        return Page(Sheet.of(columns, rows, [f.status != "traced" for f in figures], wrap=True), title)
    lines = re.split(r"\r\n|\r|\n", case.evidence.reports[path].rstrip())
    by_line: dict[int, list[TracedFigure]] = {}
    for figure in figures:
        by_line.setdefault(figure.line - 1, []).append(figure)

    def row(i: int) -> list[Cell]:
        own = by_line.get(i, [])
        worst = min((figure.status for figure in own), key=_ORDER.index, default=None)
        return [badge(worst)[:1] if worst else "", Text(str(i + 1), "dim"), _marked(lines[i], own)]

    def detail(i: int) -> RenderableType:
        if i not in by_line:
            return Group(Text("No figure on this line. f keeps only the lines with figures.", "dim"))
        return labelled((f.text, _told(f)) for f in sorted(by_line[i], key=lambda f: _ORDER.index(f.status)))

    stated = sorted(i for i in by_line if 0 <= i < len(lines))
    wrong = [i for i in stated if any(figure.status == "wrong" for figure in by_line[i])]
    columns = [Column(kind="fixed"), Column(kind="figure"), Column(kind="prose")]
    sheet = Sheet(columns, len(lines), row, stated, wrap=len(lines) <= _MOST_WRAPPED)
    return Page(sheet, title, detail=detail, detail_lines=3, start=next(iter(wrong), 0))


def view(case: Case) -> View:
    paths = _paths(case)
    return View("Report", lambda page: _page(case, paths[page]), len(paths))


def locate(case: Case, finding: Finding) -> Place | None:
    if finding.path not in (paths := _paths(case)):
        return None
    row = finding.line - 1 if finding.line and finding.path in case.evidence.reports else 0
    return Place("claims", "Report", paths.index(str(finding.path)), row)
