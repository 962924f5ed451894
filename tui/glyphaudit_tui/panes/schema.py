"""The Schema pane: what each file must hold, what it does hold, and the rows that are wrong."""

from collections import Counter

from rich.console import RenderableType

from glyphaudit.model import Contract, Finding
from glyphaudit_tui.drawing.ink import badge, labelled, plain
from glyphaudit_tui.pages import Case, Column, Page, Place, Sheet, View
from glyphaudit_tui.panes import checks, rows


def _contracts(case: Case) -> list[Contract]:
    """The requirements, sorted by file. Files that fail one come first."""
    broken = {term.path for term in case.report.contracts if not term.ok}
    return sorted(case.report.contracts, key=lambda term: (term.path not in broken, term.path, term.ok))


def _with_rows(case: Case) -> list[Finding]:
    return [finding for finding in case.findings("schema") if finding.samples]


def _short(path: str, names: Counter[str]) -> str:
    """The file's name alone, where no other file has it. The detail gives the path."""
    name = path.rpartition("/")[2]
    return name if names[name] == 1 else path


def _contract_page(case: Case) -> Page:
    terms, named = _contracts(case), _with_rows(case)
    names = Counter(path.rpartition("/")[2] for path in {term.path for term in terms})
    cells = [
        [
            badge("ok" if term.ok else "wrong")[:1],
            plain(_short(term.path, names), "dim" if i > 0 and terms[i - 1].path == term.path else ""),
            plain(term.term),
            plain(term.expected),
            plain(term.found, "" if term.ok else "bold red"),
        ]
        for i, term in enumerate(terms)
    ]

    def detail(row: int) -> RenderableType:
        term = terms[row]
        return labelled([(term.term, term.path), ("expected", term.expected), ("found", term.found)])

    def item(row: int) -> Place | None:
        pages = (i for i, finding in enumerate(named) if finding.path == terms[row].path)
        return next((Place("schema", "Offending rows", page) for page in pages), None)

    columns = [
        Column(kind="fixed"),
        Column("file"),
        Column("what", "fixed"),
        Column("expected", "prose"),
        Column("found", "prose"),
    ]
    return Page(
        Sheet.of(columns, cells, [not t.ok for t in terms]),
        detail=detail,
        detail_lines=3,
        broad=True,
        item=item,
    )


def _offending(case: Case, finding: Finding) -> Page:
    title = f"Rows of {finding.path}" if finding.path else finding.rule
    if listing := case.evidence.offending(finding):
        return rows.page(listing, title, [], finding.variants)
    return Page(Sheet([Column("affects")], len(finding.samples), lambda row: [finding.samples[row]]), title)


def views(case: Case) -> list[View]:
    named = _with_rows(case)
    return [
        View("Requirements", lambda _: _contract_page(case), bool(case.report.contracts)),
        View("Offending rows", lambda page: _offending(case, named[page]), len(named)),
        checks.view(case, "schema"),
    ]


def locate(case: Case, finding: Finding) -> Place | None:
    if finding.samples:
        return Place("schema", "Offending rows", _with_rows(case).index(finding))
    own = (i for i, term in enumerate(_contracts(case)) if term.path == finding.path and not term.ok)
    return next((Place("schema", "Requirements", row=row) for row in own), None)
