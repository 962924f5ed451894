"""The first page: whether to accept, and every reason."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import STAGES, Claim, Finding, Report
from glyphaudit.model.words import count, interval, listing
from glyphaudit.render import phrases, selection
from glyphaudit.verdict import errors, open_warnings
from glyphaudit_tui.drawing import cards, plots
from glyphaudit_tui.drawing.ink import Fitted, badge, colour, labelled, plain
from glyphaudit_tui.drawing.readings import side_by_side
from glyphaudit_tui.pages import Case, Column, Item, Page, Pick, Place, Sheet, View
from glyphaudit_tui.panes import claims, doubts, record, units

_MOST_RESULTS = 12


@dataclass(frozen=True)
class _Row:
    state: str
    about: str
    text: str
    detail: RenderableType
    item: Item | None = None


def _ids(report: Report, verdict: str) -> str:
    return listing(claim.id for claim in report.claims if claim.verdict == verdict)


def _why_open(report: Report) -> str:
    if doubts.decisive(report):
        ids = listing(claim.id for claim in report.claims if any(one.decisive for one in claim.doubts))
        return f"The files allow two readings of {ids}. Press s to settle which holds."
    return f"The data cannot settle {ids}." if (ids := _ids(report, "inconclusive")) else ""


def _trace_advice(report: Report) -> tuple[str, str]:
    """Where no number is wrong."""
    if report.status == "unproven":
        cause = (
            "No result file here gives any of the reports' numbers"
            if report.figures
            else "No report states a number"
        )
        return "Nothing was checked.", f"{cause}."
    untraced = sum(one.status == "untraced" for one in report.figures)
    return (
        "No wrong number was found.",
        f"{untraced:,} could not be traced." if untraced else "All are traced.",
    )


def advice(report: Report) -> tuple[str, str]:
    """The answer, and the reason with the key that takes the review further."""
    if report.status == "fail":
        send = "Press e to write to the sender."
        if found := errors(report):
            if report.review and not report.review.void and report.review.decision == "rejected":
                return "Rejected.", f"{count(len(found), 'error')} to fix. {send}"
            return "Do not accept.", f"{count(len(found), 'error')} to fix. Press n to see the evidence."
        if refuted := _ids(report, "refuted"):
            return "Do not accept.", f"The files contradict {refuted}. {send}"
        return "Rejected.", f"The audit found no error, but the reviewer turned it down. {send}"
    if report.kind == "trace":
        return _trace_advice(report)
    if report.status == "unproven":
        gaps = dict.fromkeys(
            c.name for claim in report.claims for c in claim.conditions if c.evidence == "missing"
        )
        reasons = [
            (
                f"Nothing shows {listing(gaps)}: ask the sender (e), or attest what you know (a)."
                if gaps
                else ""
            ),
            _why_open(report),
            "The package's own plan relaxes the audit; --plan adopts it." if report.relaxed else "",
            "The package claims nothing." if not report.claims else "",
        ]
        if blocked := [check for check in report.checks if check.outcome == "blocked"]:
            # What a blocked check would have shown is to be supplied, and not vouched for.
            reasons[0] = f"{count(len(blocked), 'check')} could not run: {blocked[0].reason}."
        return "Not proven, though no error was found.", " ".join(filter(None, reasons))
    warned = (
        f" Read the {count(len(open_warnings(report)), 'warning')} first." if open_warnings(report) else ""
    )
    if not report.claims:
        return "No error was found.", f"Nothing is claimed, so the scores are only reported.{warned}"
    attested = any(c.evidence == "attested" for claim in report.claims for c in claim.conditions)
    source = "The files and the attestations" if attested else "The files"
    decide = "" if report.review and report.review.decision else " Press d to decide."
    return "Fit to accept.", f"{source} support every claim.{warned}{decide}"


def _claim_detail(case: Case, claim: Claim) -> RenderableType:
    def draw(_: int) -> RenderableType:
        drawn = [units.claim_plot(case, claim, test, 6) for test in claim.tests[:1]]
        both = [Group(side_by_side(claim, one), Text()) for one in claim.doubts if one.decisive]
        return Group(*both, cards.claim_facts(claim), *(part for plot in drawn for part in (Text(), plot)))

    return Fitted(draw)


def _results(case: Case) -> Iterator[_Row]:
    """With no claim, the scores are the result."""
    report = case.report
    rankings, shown = selection.rankings(report), selection.comparisons(report, list(report.comparisons))
    for page, ranking in enumerate(rankings[:_MOST_RESULTS]):
        ranks = labelled((f"rank {phrases.ranks(s)}", f"{s.variant} {phrases.mean(s)}") for s in ranking[:30])
        yield _Row("result", "", phrases.leader(ranking, 3), ranks, Place("claims", "Ranking", page))
    means = [c for c in shown if c.median is not None] or shown
    for c in means[:_MOST_RESULTS]:
        detail = Group(plots.effect(c.mean, "mean"), cards.comparison_facts(c))
        text = f"{cards.comparison_name(c)}: {interval(c.mean)}"
        yield _Row("result", "", text, detail, units.place(case, c))
    for score in () if means or rankings else [s for s in report.scores if s.interval][:_MOST_RESULTS]:
        text = f"{score.variant} in {phrases.metric_name(score)}: {phrases.mean(score)}"
        place = Place("seeds") if report.is_seeded(score.part) else Place("claims", "Scores")
        yield _Row("result", "", text, labelled([("samples", phrases.sizes(score))]), place)


def _rows(case: Case) -> Iterator[_Row]:
    report = case.report
    findings = [
        _Row(
            cards.state_of(one),
            "",
            one.message,
            Group(
                *doubts.drawn(report, one),
                cards.finding_facts(one),
                Text(),
                plain(f"{one.rule}: {case.reasons.get(one.rule, '')}", "dim"),
            ),
            one,
        )
        for one in case.findings("summary")
    ]
    yield from (row for row in findings if row.state == "error")
    for claim in report.claims:
        yield _Row(
            claim.verdict, claim.id, claim.sentence, _claim_detail(case, claim), claims.place(case, claim)
        )
    for relaxed in report.relaxed:
        yield _Row("relaxed", "", relaxed, plain("The status stays unproven until --plan adopts this plan."))
    if not report.claims:
        yield from _results(case)
    yield from (row for row in findings if row.state != "error")
    for stage in () if report.kind == "trace" else STAGES:
        state, words = phrases.stage_summary(report, stage)
        if state not in ("failed", "warned"):
            own = [check for check in report.checks if check.stage == stage]
            lines = Group(*(badge(check.outcome, check.title) for check in own))
            yield _Row(state, stage.capitalize(), words, lines, Place(stage))
    if report.inferred:
        lines = Group(*map(plain, report.inferred))
        yield _Row("inferred", "", f"{count(len(report.inferred), 'choice')} that the files left open", lines)


def _example(case: Case, item: Item | None) -> Pick | None:
    """The first sample that a finding names."""
    if not isinstance(item, Finding) or not item.samples or item.stage not in ("schema", "pairing"):
        return None
    found = case.evidence.find(item.samples[0])
    return Pick(found[0], [found[1]], item.variants) if found else None


def _verdict(case: Case) -> Page:
    rows = list(_rows(case))
    answer, reason = advice(case.report)
    cells = [
        [badge(row.state), Text.assemble(plain(row.about and f"{row.about} ", "bold"), plain(row.text))]
        for row in rows
    ]
    marked = [colour(row.state) in ("red", "yellow") for row in rows]
    head = Text.assemble((answer, f"bold {colour(case.report.status)}"), " ", plain(reason))
    return Page(
        Sheet.of([Column(kind="fixed"), Column(kind="prose")], cells, marked, wrap=True),
        head=[head, *record.alerts(case), Text()],
        detail=lambda row: rows[row].detail,
        detail_lines=6 if doubts.decisive(case.report) else 4,
        item=lambda row: rows[row].item,
        preview=lambda row: _example(case, rows[row].item),
    )


def views(case: Case) -> list[View]:
    return [View("Verdict", lambda _: _verdict(case)), record.view(case)]
