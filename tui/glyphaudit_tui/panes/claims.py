"""Each claim: its sentence, its interval and its conditions. The other views hold what it rests on."""

from collections.abc import Iterator
from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Claim, Finding
from glyphaudit.render import phrases
from glyphaudit_tui.drawing import cards
from glyphaudit_tui.drawing.ink import badge, labelled, plain
from glyphaudit_tui.pages import Case, Column, Gap, Item, Page, Place, Sheet, View
from glyphaudit_tui.panes import changed, checks, differences, rankings, scores, seeds, suites, traced_report

_LEVELS = {
    "recomputed": "glyphaudit worked this out from the files.",
    "recorded": "A sealed file in the package says so, and nothing contradicts it.",
    "attested": "A reviewer vouched for this. That counts until a file changes.",
    "missing": "The files hold no record of this. If you know that it holds, press a to attest it.",
    "failed": "An error contradicts this, and no attestation overrides that.",
}


def place(case: Case, claim: Claim, row: int | None = None) -> Place:
    return Place("claims", "Claim", case.report.claims.index(claim), row)


def _limits(claim: Claim) -> Iterator[tuple[str, str]]:
    for test in claim.tests:
        yield from (("caution", caution) for caution in test.estimate.cautions)
        yield "sensitivity", " ".join(phrases.sensitivity(test))
    yield "not covered", "; ".join(claim.not_covered)


def _page(case: Case, position: int) -> Page:
    claim = case.report.claims[position]
    conditions, tests = claim.conditions, claim.tests
    rows = [[badge(one.evidence), plain(one.name), plain(one.detail)] for one in conditions]
    rows += [[Text(), Text(label, "dim"), plain(words)] for label, words in _limits(claim) if words]
    marked = [one.evidence in ("missing", "failed") for one in conditions]
    plots = [differences.claim_plot(case, claim, test, 7) for test in tests[:3]]
    told = [f"Why: {claim.why}." if claim.why else "", *(phrases.measured(test, claim) for test in tests)]

    def detail(row: int) -> RenderableType:
        parts: list[RenderableType] = []
        for test, plot in zip(tests, plots, strict=False):
            summaries = plain(phrases.three_summaries(test.comparison), "dim")
            parts += [plain(cards.comparison_name(test.comparison), "bold"), plot, summaries, Text()]
        levels = [one.evidence for one in conditions[row : row + 1]]
        return Group(*parts, labelled((level, _LEVELS[level]) for level in levels))

    def item(row: int) -> Item | None:
        for one in conditions[row : row + 1]:
            if one.evidence == "missing":
                return Gap(claim.id, one.name)
            for finding in case.report.findings if one.evidence == "failed" else ():
                if finding.key == one.finding:
                    return finding
        return differences.place(case, tests[0].comparison) if tests else None

    verdict = Text.assemble(badge(claim.verdict), (f" ({phrases.observed(claim)})", "dim"))
    head = [plain(claim.sentence, "bold"), *map(plain, filter(None, [*told, claim.unmeasured])), Text()]
    columns = [Column("evidence", "fixed"), Column("condition", "fixed"), Column(kind="prose")]
    return Page(
        Sheet.of(columns, rows, marked, wrap=True),
        Text.assemble(plain(claim.id, "bold"), " ", verdict),
        head,
        detail,
        detail_lines=0,
        item=item,
        start=marked.index(True) if any(marked) else 0,
    )


def views(case: Case) -> list[View]:
    ranking, pair = rankings.view(case), [suites.view(case), differences.view(case), changed.view(case)]
    return [
        View("Claim", partial(_page, case), len(case.report.claims)),
        *([*pair, ranking] if case.report.claims else [ranking, *pair]),
        *scores.views(case),
        *([] if case.report.seeds else [seeds.settings(case)]),
        traced_report.view(case),
        checks.view(case, "claims"),
    ]


def locate(case: Case, finding: Finding) -> Place | None:
    for claim in case.report.claims:
        for row, one in enumerate(claim.conditions):
            if finding.key == one.finding:
                return place(case, claim, row)
    refuted = [
        claim
        for claim in case.report.claims
        if (finding.rule, finding.subject) == ("claims.verdict", claim.id)
    ]
    return traced_report.locate(case, finding) or (place(case, refuted[0]) if refuted else None)
