"""From evidence to verdict, status and exit code. Pure, so that a review can be applied at once."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from glyphaudit.model import Claim, ClaimTest, Finding, Report, SecondReading, Status, Verdict
from glyphaudit.model.words import count, listing

FailOn = Literal["warning", "unproven", "error"]
RESTATE = "Withdraw the claim, or state what the interval supports."
_IMPROVE = "Improve the result until it meets the claim. If it is acceptable as it is, loosen the claim."

_UNCONFIRMED_NUMBERS = {
    f"claims.figures.{cause}"
    for cause in ("unconfirmed", "unmatched-row", "coverage", "unread", "sample-count", "run-count")
}
"""Warnings that a report's numbers were not confirmed. No audit passes with one of them open."""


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
    verdict = _verdict(claim)
    return replace(claim, verdict=verdict, why=_why_inconclusive(claim) if verdict == "inconclusive" else "")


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


def _why_inconclusive(claim: Claim) -> str:
    """Why the claim is inconclusive: because of its own interval, or else because of the first doubt."""
    if claim.support != "open":
        return _why_doubted(next(doubt for doubt in claim.doubts if doubt.decisive))
    open_tests = [test for test in claim.tests if test.support == "open"]
    if not open_tests:
        return "a part of it could not be measured" if claim.tests else "it could not be measured"
    share = f" in {len(open_tests):,} of {len(claim.tests):,} comparisons" if len(claim.tests) > 1 else ""
    return _why_open(open_tests[0]) + share


def _why_doubted(doubt: SecondReading) -> str:
    if doubt.estimate is None:
        return doubt.reading
    outcome = {"for": "it holds", "against": "it fails", "open": "it is not settled"}[doubt.support]
    return f"{outcome} when {doubt.reading}"


def _why_open(test: ClaimTest) -> str:
    low, high = test.estimate.low, test.estimate.high
    if test.observed is None and test.estimate.estimate is not None:
        return f"nothing says whether a higher or a lower {test.comparison.metric} is better"
    if low is None or high is None:
        return "there is no interval"
    if reached := [f"{bound:g}" for bound in test.bounds if bound is not None and low <= bound <= high]:
        return f"the interval includes {listing(reached)}"
    if test.comparison.filled:
        return "missing samples could change the answer"
    return "there is too little data to rely on the interval"


def verdict_findings(claim: Claim) -> Iterator[Finding]:
    """An error if the claim is refuted; a warning if it is met only when it is tested in another way."""
    about = {
        "expected": claim.sentence.removesuffix("."),
        "variants": claim.variants,
        "subject": claim.id,
        "remedy": _IMPROVE if claim.basis == "observed" else RESTATE,
    }
    for test in claim.tests:
        holds = [other.phrase for other in test.alternatives if other.support == "for"]
        only = f" It holds only with {listing(holds)}." if holds else ""
        if claim.verdict == "refuted" and test.support == "against":
            message = f"{claim.id} is refuted. {test.measured} {test.follows}{only}"
            yield Finding.of("claims.verdict.refuted", "error", message.rstrip("."), **about)
        elif claim.verdict == "inconclusive" and test.observed is False and holds:
            message = (
                f"{claim.id} is inconclusive, and the observed result itself misses it. {test.measured}{only}"
            )
            yield Finding.of("claims.verdict.unmet", "warning", message.rstrip("."), **about)


def missing_conditions(claims: Iterable[Claim]) -> set[str]:
    """The names of the conditions that lack evidence, in claims that have no failed condition."""
    sound = [one for one in claims if one.tests and all(c.evidence != "failed" for c in one.conditions)]
    return {c.name for claim in sound for c in claim.conditions if c.evidence == "missing"}


def unshown_message(path: str | None, conditions: Iterable[str]) -> str:
    return f"{path} calls {listing(conditions)} verified, but nothing in the package shows that"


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
    """0 for a pass, 1 for a failure and 3 for unproven, as --fail-on adjusts them."""
    if report.status == "fail" or (fail_on == "warning" and open_warnings(report)):
        return 1
    return 3 if report.status == "unproven" and fail_on != "error" else 0


def _status(report: Report) -> Status:
    verdicts = {claim.verdict for claim in report.claims}
    rejected = report.review is not None and not report.review.void and report.review.decision == "rejected"
    if errors(report) or "refuted" in verdicts or rejected:
        return "fail"
    if any(finding.code in _UNCONFIRMED_NUMBERS for finding in open_warnings(report)):
        return "unproven"
    if report.kind == "trace":
        return "pass" if any(number.status == "traced" for number in report.figures) else "unproven"
    if report.relaxed or verdicts - {"supported"} or (not verdicts and report.kind == "package"):
        return "unproven"
    return "pass"


def _trace_summary(report: Report) -> str:
    statuses = Counter(number.status for number in report.figures)
    parts = [count(statuses["wrong"], "wrong number")] if statuses["wrong"] else []
    parts.append(f"{statuses['traced']:,} of {count(len(report.figures), 'number')} traced")
    cells = [number.status == "traced" for number in report.figures if number.table]
    if 0 < len(cells) < len(report.figures):
        parts[-1] += f" ({sum(cells):,} of {len(cells):,} in tables)"
    if warnings := open_warnings(report):
        parts.append(count(len(warnings), "warning"))
    return "; ".join(parts)


def _first_reason(claims: list[Claim]) -> str:
    """The reason to append to a verdict in the summary line. If the claims' reasons differ, the first."""
    first = claims[0]
    if not first.why:
        return ""
    return f": {first.why}" if all(one.why == first.why for one in claims) else f" ({first.id}: {first.why})"


def _summary(report: Report) -> str:
    if report.kind == "trace":
        return _trace_summary(report)
    parts = [count(len(errors(report)), "error")] if errors(report) else []
    for verdict in ("refuted", "unverified", "inconclusive", "supported"):
        if claims := [claim for claim in report.claims if claim.verdict == verdict]:
            parts.append(f"{listing(claim.id for claim in claims)} {verdict}{_first_reason(claims)}")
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
