"""Add entries to a review, which is bound to the digests of everything audited, and apply it to a report."""

import getpass
import os
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from glyphaudit.handoff import old_waivers
from glyphaudit.model import Claim, Condition, Finding, Report, ReviewSummary, UsageError
from glyphaudit.model.report import with_distinct_keys
from glyphaudit.model.review import Attestation, Decision, Entry, Note, Review, Waiver
from glyphaudit.model.verdict import conclude, judged, missing_conditions, unshown_message, verdict_findings
from glyphaudit.model.words import listing, visible
from glyphaudit.storage.files import OWN

_VERDICT_RULE = "claims.verdict"


def default_reviewer() -> str:
    """$GLYPHAUDIT_REVIEWER or else the login name; "" where there is none, as in many containers."""
    try:
        return os.environ.get("GLYPHAUDIT_REVIEWER") or getpass.getuser()
    except (KeyError, OSError):
        return ""


def _digests(report: Report) -> dict[str, str | None]:
    return {visible(entry.path): entry.actual for entry in report.files}


def begin(report: Report) -> Review:
    """An empty review, bound to the report's files and plan."""
    return Review(
        schema_version=2,
        subject=visible(report.subject),
        plan_sha256=report.plan_sha256,
        digests=_digests(report),
    )


def with_terms(review: Review, report: Report) -> Review:
    """The review, with the --claim sentences and --truth files that the reviewer gave this audit added."""
    own = (claim.sentence for claim in report.claims if claim.stated_by == "recipient")
    claims = tuple(dict.fromkeys([*review.recipient_claims, *own]))
    return replace(review, digests=review.digests | _digests(report), recipient_claims=claims)


def changes(review: Review, report: Report) -> tuple[str, ...]:
    """The files (and "the plan") that have changed since the review. Any change makes the review void."""
    now, then = _digests(report), review.digests
    # The review is of the package, so it still holds if the recipient adds or omits a --truth of their own.
    one_sided = {path: None for path in now.keys() ^ then.keys() if path.startswith(OWN)}
    now, then = now | one_sided, then | one_sided
    changed = [path for path in {**then, **now} if now.get(path, "") != then.get(path, "")]
    return (*changed, *(["the plan"] if review.plan_sha256 != report.plan_sha256 else []))


def _signed(reviewer: str, *required: str) -> dict[str, str]:
    """The reviewer and the time for a new entry. Raises UsageError if the name or a text is blank."""
    if not all(text.strip() for text in (reviewer, *required)):
        raise UsageError("A review entry needs the reviewer's name and a reason or note that is not blank.")
    return {"reviewer": visible(reviewer.strip()), "at": datetime.now(UTC).isoformat(timespec="seconds")}


def attest(review: Review, claim: Claim, condition: str, reviewer: str, reason: str) -> Review:
    """The review with an attestation added.

    `claim` is from the report as the engine gave it, before any review.
    """
    evidence = {one.name: one.evidence for one in claim.conditions}
    if condition not in evidence:
        raise UsageError(f'{claim.id} has no condition "{condition}"; it has {listing(evidence)}.')
    if evidence[condition] not in ("missing", "attested"):
        raise UsageError(
            f"Only a missing condition can be attested; {condition} of {claim.id} is {evidence[condition]}."
        )
    signed = _signed(reviewer, reason)
    sentence = claim.sentence if claim.stated_by == "recipient" else None
    new = Attestation(
        claim=claim.id, condition=condition, reason=visible(reason), sentence=sentence, **signed
    )
    own = (new.reviewer, claim.id, condition)
    others = (one for one in review.attestations if (one.reviewer, one.claim, one.condition) != own)
    return replace(review, attestations=(*others, new))


def _covers(waiver: Waiver, finding: Finding) -> bool:
    if finding.severity != "warning" or waiver.rule != finding.rule:
        return False
    return waiver.key == finding.key if waiver.key else old_waivers.describes(waiver.message, finding)


def waive(review: Review, finding: Finding, reviewer: str, reason: str) -> Review:
    if finding.severity != "warning":
        kind = "an error" if finding.severity == "error" else "a note"
        raise UsageError(f"Only a warning can be waived; {finding.rule} is {kind}.")
    signed, message = _signed(reviewer, reason), visible(finding.message)
    new = Waiver(rule=finding.rule, key=finding.key, message=message, reason=visible(reason), **signed)
    others = (one for one in review.waivers if (one.reviewer, one.key) != (new.reviewer, new.key))
    return replace(review, waivers=(*others, new))


def add_note(review: Review, reviewer: str, text: str) -> Review:
    return replace(review, notes=(*review.notes, Note(text=visible(text), **_signed(reviewer, text))))


def decide(review: Review, reviewer: str, outcome: Literal["accepted", "rejected"]) -> Review:
    """The review with this decision in place of the reviewer's earlier one.

    Any rejection fails the audit. Accepting changes no verdict.
    """
    new = Decision(outcome=outcome, **_signed(reviewer))
    return replace(review, decisions=(*(d for d in review.decisions if d.reviewer != new.reviewer), new))


def entries(review: Review) -> list[Entry]:
    return [*review.attestations, *review.waivers, *review.notes, *review.decisions]


def may_withdraw(entry: Entry, reviewer: str) -> bool:
    """Whether this reviewer may withdraw the entry: any attestation or waiver, or one of their own."""
    return isinstance(entry, Attestation | Waiver) or entry.reviewer == visible(reviewer.strip())


def withdraw(review: Review, entry: Entry, reviewer: str) -> Review:
    if not may_withdraw(entry, reviewer):
        raise UsageError(f"Only {entry.reviewer} can withdraw this entry.")
    return replace(
        review,
        attestations=tuple(one for one in review.attestations if one != entry),
        waivers=tuple(one for one in review.waivers if one != entry),
        notes=tuple(one for one in review.notes if one != entry),
        decisions=tuple(one for one in review.decisions if one != entry),
    )


def _summary(review: Review) -> ReviewSummary:
    """The review in short. It names those who rejected, or else those who accepted, or else everyone."""
    deciding = [one for one in review.decisions if one.outcome == "rejected"] or review.decisions
    return ReviewSummary(
        reviewer=listing(dict.fromkeys(one.reviewer for one in deciding or entries(review))),
        decision=deciding[0].outcome if deciding else None,
        notes=tuple(f"{note.reviewer}: {note.text}" for note in review.notes),
    )


def apply(report: Report, review: Review) -> Report:
    """The report with the review's waivers and attestations applied, and its verdicts derived again."""
    if not entries(review):
        return report
    summary = _summary(review)
    if changed := changes(review, report):
        return conclude(replace(report, review=replace(summary, void=True, changed=changed)))
    sentences = {claim.id: claim.sentence for claim in report.claims}
    vouched = {
        (one.claim, one.condition): f"{one.reviewer}: {one.reason}"
        for one in review.attestations
        if one.sentence in (None, sentences.get(one.claim))
    }

    def waived(finding: Finding) -> Finding:
        reasons = [f"{one.reviewer}: {one.reason}" for one in review.waivers if _covers(one, finding)]
        return replace(finding, waived="; ".join(reasons)) if reasons else finding

    def condition(claim: Claim, one: Condition) -> Condition:
        reason = vouched.get((claim.id, one.name))
        return Condition(one.name, "attested", reason) if reason and one.evidence == "missing" else one

    # Waivers settle doubts, and so change verdicts, whose own warnings may be waived in turn.
    findings = tuple(map(waived, report.findings))
    claims = tuple(
        judged(replace(claim, conditions=tuple(condition(claim, one) for one in claim.conditions)), findings)
        for claim in report.claims
    )
    report = _with_findings_of(claims, replace(report, findings=findings))
    return conclude(replace(report, findings=tuple(map(waived, report.findings)), review=summary))


def _with_findings_of(claims: tuple[Claim, ...], report: Report) -> Report:
    """The report with these claims, and with the findings that the engine would have drawn from them."""
    missing = missing_conditions(claims)
    runs = any(check.rule == _VERDICT_RULE and check.outcome != "skipped" for check in report.checks)
    changed = [new for new, old in zip(claims, report.claims, strict=True) if new.verdict != old.verdict]
    outdated = {(_VERDICT_RULE, claim.id) for claim in changed}
    findings = []
    for one in report.findings:
        # A waiver stays on record, whatever has been attested since.
        if one.lacks and (one.waived or missing.issuperset(one.lacks)):
            findings.append(one)
        elif lacks := tuple(name for name in one.lacks if name in missing):
            findings.append(replace(one, lacks=lacks, message=unshown_message(one.path, lacks)))
        elif not one.lacks and (one.rule, one.subject.partition(" #")[0]) not in outdated:
            findings.append(one)
    added = [*with_distinct_keys(one for claim in changed if runs for one in verdict_findings(claim))]
    failed = {one.rule for one in added if one.severity == "error"}
    checks = (replace(one, outcome="failed") if one.rule in failed else one for one in report.checks)
    return replace(report, claims=claims, findings=(*findings, *added), checks=tuple(checks))
