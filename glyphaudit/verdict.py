"""From evidence to verdict, status and exit code. Pure, so that a review can be applied at once."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from glyphaudit.model import Claim, Finding, Report, Status, Verdict
from glyphaudit.model.words import count, listing

FailOn = Literal["warning", "unproven", "error"]


def judged(claim: Claim, findings: Iterable[Finding]) -> Claim:
    """The claim with its verdict, given its conditions and the doubts whose warnings are open."""
    raised = {finding.key for finding in findings if not finding.waived} if claim.doubts else set()
    doubts = (
        replace(
            one, decisive=one.finding in raised and (one.support != claim.support or one.estimate is None)
        )
        for one in claim.doubts
    )
    claim = replace(claim, doubts=tuple(doubts))
    return replace(claim, verdict=_verdict(claim))


def _verdict(claim: Claim) -> Verdict:
    evidence = {condition.evidence for condition in claim.conditions}
    support = "open" if any(doubt.decisive for doubt in claim.doubts) else claim.support
    if "failed" in evidence:
        return "unverified"
    if support == "against":
        return "refuted"
    if "missing" in evidence:
        return "unverified"
    return "supported" if support == "for" else "inconclusive"


def errors(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.severity == "error"]


def open_warnings(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.severity == "warning" and not finding.waived]


def conclude(report: Report) -> Report:
    """Derive the verdicts, the status and the summary line from the rest of the report."""
    claims = tuple(judged(claim, report.findings) for claim in report.claims)
    report = replace(report, claims=claims)
    return replace(report, status=_status(report), summary=_summary(report))


def exit_code(report: Report, fail_on: FailOn = "unproven") -> int:
    if report.status == "fail" or (fail_on == "warning" and open_warnings(report)):
        return 1
    return 3 if report.status == "unproven" and fail_on != "error" else 0


def _status(report: Report) -> Status:
    verdicts = {claim.verdict for claim in report.claims}
    rejected = report.review is not None and not report.review.void and report.review.decision == "rejected"
    if errors(report) or "refuted" in verdicts or rejected:
        return "fail"
    if report.kind == "trace":
        return "pass" if any(number.status == "traced" for number in report.figures) else "unproven"
    if report.relaxed or verdicts - {"supported"} or (not verdicts and report.kind == "package"):
        return "unproven"
    return "pass"


def _trace_summary(report: Report) -> str:
    statuses = Counter(number.status for number in report.figures)
    parts = [count(statuses["wrong"], "wrong number")] if statuses["wrong"] else []
    parts.append(f"{statuses['traced']:,} of {count(len(report.figures), 'number')} traced")
    if warnings := open_warnings(report):
        parts.append(count(len(warnings), "warning"))
    return "; ".join(parts)


def _summary(report: Report) -> str:
    if report.kind == "trace":
        return _trace_summary(report)
    parts = [count(len(errors(report)), "error")] if errors(report) else []
    for verdict in ("refuted", "unverified", "inconclusive", "supported"):
        if ids := [claim.id for claim in report.claims if claim.verdict == verdict]:
            parts.append(f"{listing(ids)} {verdict}")
    if not report.claims:
        parts.append("nothing claimed")
    if report.relaxed:
        parts.append("the package's own plan relaxes the audit")
    if warnings := open_warnings(report):
        parts.append(count(len(warnings), "warning"))
    if review := report.review:
        if review.void:
            parts.append("the review is void")
        elif review.decision:
            parts.append(f"{review.decision} by {review.reviewer}")
    return "; ".join(parts)
