"""The first page: whether to accept, and every reason."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from glyphaudit.model import STAGES, Claim, Finding, Report, Score
from glyphaudit.model.verdict import errors, open_warnings
from glyphaudit.model.words import count, interval, listing, number, visible
from glyphaudit.render import phrases, selection
from glyphaudit_tui.drawing import cards, glance, plots
from glyphaudit_tui.drawing.ink import Fitted, badge, colour, labelled, one_line, plain
from glyphaudit_tui.drawing.readings import side_by_side
from glyphaudit_tui.pages import Case, Cell, Column, Item, Page, Pick, Place, Sheet, View
from glyphaudit_tui.panes import changed, checks, claims, differences, doubts, record, scores, second_round

_MOST_RESULTS, _MOST_SCORES, _MOST_VARIANTS = 6, 10, 5
_LABEL = 14
_TWO_COLUMNS = 130


@dataclass(frozen=True)
class _Row:
    state: str
    text: Cell
    detail: RenderableType
    item: Item | None = None
    label: str | None = None
    """Stands in place of the state, for a row that only informs."""
    copied: str | None = None


def _ids(report: Report, verdict: str) -> str:
    return listing(claim.id for claim in report.claims if claim.verdict == verdict)


def _why_open(report: Report) -> str:
    if doubts.decisive(report):
        ids = listing(claim.id for claim in report.claims if any(one.decisive for one in claim.doubts))
        return f"The files allow two readings of {ids}. Press s to settle which holds."
    return f"The data cannot settle {ids}." if (ids := _ids(report, "inconclusive")) else ""


def _trace_advice(report: Report) -> tuple[str, str]:
    """The answer and its reason, for a trace that found no wrong number."""
    if report.status == "unproven" and any(one.status == "traced" for one in report.figures):
        return "Not proven, though no wrong number was found.", "Some could not be confirmed: press n to see."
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
    """The summary's first lines: whether to accept, and then why, with the key to press next."""
    if report.status == "fail":
        send = "Press e to write to the sender."
        if any(error.rule != "claims.verdict" for error in errors(report)):
            cause = f"{count(len(errors(report)), 'error')} to fix."
        elif refuted := _ids(report, "refuted"):
            cause = f"The files contradict {refuted}."
        else:
            cause = "The audit found no error, but the reviewer turned it down."
        if report.review and not report.review.void and report.review.decision == "rejected":
            return "Rejected.", f"{cause} {send}"
        misread = " If the files were misread, press M or o." * (report.kind == "files")
        return "Do not accept.", f"{cause} Press n for the evidence.{misread}"
    if report.kind == "trace":
        return _trace_advice(report)
    if report.status == "unproven":
        gaps = dict.fromkeys(
            c.name for claim in report.claims for c in claim.conditions if c.evidence == "missing"
        )
        reasons = [
            (
                f"There is no evidence of {listing(gaps)}: ask the sender (e), or attest what you know (a)."
                if gaps
                else ""
            ),
            _why_open(report),
            "The sender's plan relaxes the audit. To accept that, give it to --plan."
            if report.relaxed
            else "",
            "The package claims nothing." if not report.claims else "",
        ]
        if blocked := [check for check in report.checks if check.outcome == "blocked"]:
            # A blocked check needs its file, so attesting is not offered.
            reasons[0] = f"{count(len(blocked), 'check')} could not run: {blocked[0].reason}."
        return "Not proven, though no error was found.", " ".join(filter(None, reasons))
    warned = (
        f" Read the {count(len(open_warnings(report)), 'warning')} first." if open_warnings(report) else ""
    )
    if not report.claims:
        return "No error was found.", f"Nothing is claimed yet: press C to type a claim.{warned}"
    attested = any(c.evidence == "attested" for claim in report.claims for c in claim.conditions)
    source = "The files and the attestations" if attested else "The files"
    decide = "" if report.review and report.review.decision else " Press d to decide."
    return "Fit to accept.", f"{source} support every claim.{warned}{decide}"


def _claim_detail(case: Case, claim: Claim) -> RenderableType:
    def draw(width: int) -> RenderableType:
        has_two_columns = width >= _TWO_COLUMNS
        drawn = Group(
            *(
                differences.claim_plot(case, claim, test, 10 if has_two_columns else 6)
                for test in claim.tests[:1]
            )
        )
        both = [Group(side_by_side(claim, one), Text()) for one in claim.doubts if one.decisive]
        if not has_two_columns:
            return Group(*both, cards.claim_facts(claim), Text(), drawn)
        grid = Grid.grid(padding=(0, 4), expand=True)
        grid.add_column(ratio=1)
        grid.add_column(ratio=1)
        grid.add_row(drawn, cards.claim_facts(claim, every_condition=True))
        return Group(*both, grid)

    return Fitted(draw)


def _claims(case: Case) -> Iterator[_Row]:
    for claim in sorted(case.report.claims, key=lambda claim: claim.stated_by != "recipient"):
        told = "\n".join(map(visible, [*phrases.verdict_lines(claim), *(t.measured for t in claim.tests)]))
        drawing, place = partial(glance.claim, claim), claims.place(case, claim)
        yield _Row(claim.verdict, drawing, _claim_detail(case, claim), place, copied=told)
    for relaxed in case.report.relaxed:
        yield _Row(
            "relaxed",
            relaxed,
            plain("The audit cannot pass until you adopt this plan, by giving it to --plan."),
        )


def _score_groups(report: Report) -> list[list[Score]]:
    """The scores that the claims rest on, or all scores if there is no claim, grouped by task and metric."""
    compared = [test.comparison for claim in report.claims for test in claim.tests]
    claimed = {(c.part, c.metric, name) for c in compared for name in (c.baseline, c.candidate)}
    shown = [s for s in report.scores if (s.part, s.metric, s.variant) in claimed]
    groups: dict[tuple[str, str], list[Score]] = {}
    for score in selection.in_order(shown or [s for s in report.scores if not s.suite]):
        if score.mean is not None:
            groups.setdefault((score.part, score.metric), []).append(score)
    return list(groups.values())


def _headed(title: str, draw: Callable[[int], Text], width: int) -> Text:
    return Text.assemble(plain(title, "dim"), "\n", draw(width))


def _scores(case: Case) -> Iterator[_Row]:
    shown, groups = 0, _score_groups(case.report)
    for group in groups:
        own, name = group[:_MOST_VARIANTS], phrases.within(group[0].part, group[0].metric)
        if shown + len(own) > _MOST_SCORES:
            break
        shown += len(own)
        for i, score in enumerate(own):
            drawing: Callable[[int], Text] = partial(glance.score, own, i)
            if i == 0 and len(name) > _LABEL:
                drawing = partial(_headed, name, drawing)
            label = "" if i else name if len(name) <= _LABEL else "scores"
            facts = Group(plain(f"{name}, n = {phrases.sizes(score)}"), scores.score_facts(score))
            copied = visible(f"{score.variant} in {name}: {phrases.mean(score)}")
            yield _Row("score", drawing, facts, scores.place(case, score), label, copied)
    if left := sum(map(len, groups)) - shown:
        more = Text(f"and {count(left, 'further score')}", "dim")
        yield _Row("score", more, Group(), Place("claims", "Scores"), "")


def _results(case: Case) -> Iterator[_Row]:
    """The rows for the leaders and the differences, which are shown when there is no claim."""
    report = case.report
    rankings, shown = selection.rankings(report), selection.comparisons(report, list(report.comparisons))
    for page, ranking in enumerate(rankings[:_MOST_RESULTS]):
        ranks = labelled((f"rank {phrases.ranks(s)}", f"{s.variant} {phrases.mean(s)}") for s in ranking[:30])
        yield _Row("result", phrases.leader(ranking, 3), ranks, Place("claims", "Ranking", page), "leader")
    means = [c for c in shown if c.median is not None] or shown
    for c in means[:_MOST_RESULTS]:
        detail = Group(plots.effect(c.mean, "mean"), cards.comparison_facts(c))
        text = f"{cards.comparison_name(c)}: {interval(c.mean)}"
        yield _Row("result", text, detail, differences.place(case, c), "difference")


def _changed(case: Case) -> Iterator[_Row]:
    claimed = {test.comparison.metric for claim in case.report.claims for test in claim.tests}
    for one in case.report.changes:
        stands_in = claimed and not any(metric in one.metric for metric in claimed)
        why = Text(" (the claim's metric has no value per sample)" if stands_in else "", "dim")
        worst = labelled((s.id, f"{number(s.baseline)} → {number(s.candidate)}") for s in one.worst)
        yield _Row("result", plain(phrases.changed(one)) + why, worst, changed.place(case, one), "changed")


def _reading(report: Report) -> Iterator[_Row]:
    inferred = Group(*map(plain, report.inferred))
    if lines := report.reading.summary:
        place = Place("schema", "Columns" if report.reading.columns else "Files")
        yield _Row("reading", Text("\n").join(map(plain, lines)), inferred, place, "read as")
    elif report.inferred:
        text = f"{count(len(report.inferred), 'choice')} that the files left open"
        yield _Row("reading", text, inferred, label="inferred")


def _findings(case: Case) -> Iterator[_Row]:
    for one in case.findings("summary"):
        why = plain(f"{one.rule}: {case.reasons.get(one.rule, '')}", "dim")
        detail = Group(*doubts.drawn(case.report, one), cards.finding_facts(one), Text(), why)
        yield _Row(cards.state_of(one), one.message, detail, one)


def _stages(report: Report) -> Iterator[_Row]:
    """A row for each stage that passed, was skipped or was blocked. The others have rows for findings."""
    for stage in () if report.kind == "trace" else STAGES:
        own = [check for check in report.checks if check.stage == stage]
        state = checks.state_of(own, [one for one in report.findings if one.stage == stage], report.claims)
        if state in ("passed", "skipped", "blocked"):
            words = plain(phrases.stage_summary(report, stage)[1])
            lines = Group(*(badge(check.outcome, check.title) for check in own))
            yield _Row(state, Text.assemble((f"{stage.capitalize()}: ", "bold"), words), lines, Place(stage))


def _rows(case: Case) -> list[_Row]:
    report = case.report
    results = [*_claims(case), *_scores(case), *(() if report.claims else _results(case))]
    # Errors in plain files may come from how they were read, so that must be in sight.
    is_suspect = report.kind == "files" and bool(errors(report))
    told = [*_reading(report), *results] if is_suspect else [*results, *_reading(report)]
    return [*told, *_findings(case), *_changed(case), *_stages(report)]


def _example(case: Case, item: Item | None) -> Pick | None:
    """The first sample that a finding names."""
    if not isinstance(item, Finding) or not item.samples or item.stage not in ("schema", "pairing"):
        return None
    found = case.evidence.find(item.samples[0])
    return Pick(found[0], [found[1]], item.variants) if found else None


def _verdict(case: Case) -> Page:
    rows = _rows(case)
    answer, reason = advice(case.report)
    cells = [[badge(row.state) if row.label is None else plain(row.label, "dim"), row.text] for row in rows]
    marked = [colour(row.state) in ("red", "yellow") for row in rows]
    head = Text.assemble((answer, f"bold {colour(case.report.status)}"), " ", plain(reason))
    # The findings come last, and may be out of sight.
    first_error = [one_line(plain(f"✗ {one.message}", "red")) for one in errors(case.report)[:1]]
    return Page(
        Sheet.of([Column(kind="fixed"), Column(kind="prose")], cells, marked, wrap=True),
        head=[head, *first_error, *record.alerts(case), Text()],
        detail=lambda row: rows[row].detail,
        detail_lines=0,
        broad=True,
        copy=lambda row: rows[row].copied,
        item=lambda row: rows[row].item,
        preview=lambda row: _example(case, rows[row].item),
    )


def views(case: Case) -> list[View]:
    return [View("Verdict", lambda _: _verdict(case)), *second_round.views(case), record.view(case)]
