"""What keeps an audit from passing, in plain text, for the formats that a CI server reads."""

from glyphaudit.model import Claim, Finding, Report
from glyphaudit.render import phrases


def of_finding(finding: Finding) -> list[str]:
    return [finding.message, *(f"{label}: {text}" for label, text in phrases.details(finding))]


def of_claim(claim: Claim) -> list[str]:
    lines = phrases.verdict_lines(claim)
    lines += [f"{phrases.measured(test, claim)} {test.pooling}".rstrip() for test in claim.tests]
    lines += [f"not measured: {claim.unmeasured}"] if claim.unmeasured else []
    unmet = [c for c in claim.conditions if c.evidence in ("missing", "failed")]
    return lines + [f"{c.name} {c.evidence}: {c.detail}" for c in unmet]


def of_status(report: Report) -> list[tuple[str, str]]:
    """(status, reason) for each obstacle to a pass that is neither an error nor a claim's verdict."""
    causes = []
    if report.kind == "package" and not report.claims:
        causes.append(("unproven", "Nothing is claimed, so nothing is proven."))
    if report.kind == "trace" and report.status == "unproven":
        some = any(number.status == "traced" for number in report.figures)
        cause = (
            "The files do not confirm the reports." if some else "No number could be traced to a result file."
        )
        causes.append(("unproven", cause))
    if report.relaxed:
        causes.append(("unproven", f"The package's own plan relaxes the audit: {'; '.join(report.relaxed)}."))
    if (review := report.review) and not review.void and review.decision == "rejected":
        causes.append(("fail", f"{review.reviewer} rejected the package."))
    return causes
