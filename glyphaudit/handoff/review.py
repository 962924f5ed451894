"""Keep a review outside the package, bound to the digests of everything audited, and apply it to a report."""

import getpass
import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from glyphaudit.model import Claim, Condition, Finding, Report, ReviewSummary, UsageError
from glyphaudit.model.review import Attestation, Decision, Entry, Note, Review, Waiver
from glyphaudit.model.words import listing, visible
from glyphaudit.storage import atomic
from glyphaudit.verdict import conclude


def default_reviewer() -> str:
    """Empty where the user has no name, as in many containers; an entry then asks for one."""
    try:
        return os.environ.get("GLYPHAUDIT_REVIEWER") or getpass.getuser()
    except (KeyError, OSError):
        return ""


def default_path(report: Report, package: Path | None) -> Path:
    """In the reviewer's own state folder, where no sender can have put anything."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    identity = str(package.resolve()) if package else f"{Path.cwd()}\n{report.plan_sha256}"
    name = re.sub(r"[^\w.-]+", "_", package.resolve().name if package else "files", flags=re.ASCII)[:60]
    return (
        home
        / "glyphaudit"
        / "reviews"
        / f"{name}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]}.json"
    )


def _digests(report: Report) -> dict[str, str | None]:
    return {visible(entry.path): entry.actual for entry in report.files}


def begin(report: Report) -> Review:
    return Review(
        schema_version=1,
        subject=visible(report.subject),
        plan_sha256=report.plan_sha256,
        digests=_digests(report),
    )


def changes(review: Review, report: Report) -> tuple[str, ...]:
    """What differs from the bytes that were reviewed. Anything at all makes the review void."""
    now, then = _digests(report), review.digests
    changed = [path for path in {**then, **now} if now.get(path, "") != then.get(path, "")]
    return (*changed, *(["the plan"] if review.plan_sha256 != report.plan_sha256 else []))


def _signed(reviewer: str, *required: str) -> dict[str, str]:
    if not all(text.strip() for text in (reviewer, *required)):
        raise UsageError("A review entry needs the reviewer's name and some words.")
    return {"reviewer": visible(reviewer.strip()), "at": datetime.now(UTC).isoformat(timespec="seconds")}


def attest(review: Review, claim: Claim, condition: str, reviewer: str, reason: str) -> Review:
    """`claim` is from the report as the engine gave it, before any review."""
    evidence = {one.name: one.evidence for one in claim.conditions}
    if condition not in evidence:
        raise UsageError(f'{claim.id} has no condition "{condition}"; it has {listing(evidence)}.')
    if evidence[condition] not in ("missing", "attested"):
        raise UsageError(
            f"Only a missing condition can be attested; {condition} of {claim.id} is {evidence[condition]}."
        )
    others = (one for one in review.attestations if (one.claim, one.condition) != (claim.id, condition))
    new = Attestation(
        claim=claim.id, condition=condition, reason=visible(reason), **_signed(reviewer, reason)
    )
    return replace(review, attestations=(*others, new))


def waive(review: Review, finding: Finding, reviewer: str, reason: str) -> Review:
    if finding.severity != "warning":
        kind = "an error" if finding.severity == "error" else "a note"
        raise UsageError(f"Only a warning can be waived; {finding.rule} is {kind}.")
    key = (finding.rule, visible(finding.message))
    others = (one for one in review.waivers if (one.rule, one.message) != key)
    return replace(
        review,
        waivers=(
            *others,
            Waiver(rule=key[0], message=key[1], reason=visible(reason), **_signed(reviewer, reason)),
        ),
    )


def add_note(review: Review, reviewer: str, text: str) -> Review:
    return replace(review, notes=(*review.notes, Note(text=visible(text), **_signed(reviewer, text))))


def decide(review: Review, reviewer: str, outcome: Literal["accepted", "rejected"]) -> Review:
    """Rejecting fails the audit. Accepting is recorded, and changes no verdict."""
    return replace(review, decision=Decision(outcome=outcome, **_signed(reviewer)))


def entries(review: Review) -> list[Entry]:
    return [*review.attestations, *review.waivers, *review.notes, *filter(None, [review.decision])]


def withdraw(review: Review, entry: Entry) -> Review:
    return replace(
        review,
        attestations=tuple(one for one in review.attestations if one != entry),
        waivers=tuple(one for one in review.waivers if one != entry),
        notes=tuple(one for one in review.notes if one != entry),
        decision=None if review.decision == entry else review.decision,
    )


def apply(report: Report, review: Review) -> Report:
    if not entries(review):
        return report
    summary = ReviewSummary(
        reviewer=review.decision.reviewer
        if review.decision
        else listing(dict.fromkeys(e.reviewer for e in entries(review))),
        decision=review.decision.outcome if review.decision else None,
        notes=tuple(f"{note.reviewer}: {note.text}" for note in review.notes),
    )
    if changed := changes(review, report):
        return conclude(replace(report, review=replace(summary, void=True, changed=changed)))
    vouched = {(one.claim, one.condition): f"{one.reviewer}: {one.reason}" for one in review.attestations}
    waived = {(one.rule, one.message): f"{one.reviewer}: {one.reason}" for one in review.waivers}

    def condition(claim: Claim, one: Condition) -> Condition:
        reason = vouched.get((claim.id, one.name))
        return Condition(one.name, "attested", reason) if reason and one.evidence == "missing" else one

    claims = (
        replace(claim, conditions=tuple(condition(claim, one) for one in claim.conditions))
        for claim in report.claims
    )
    findings = (
        replace(one, waived=waived.get((one.rule, visible(one.message))))
        if one.severity == "warning"
        else one
        for one in report.findings
    )
    return conclude(replace(report, claims=tuple(claims), findings=tuple(findings), review=summary))


def require_outside(path: Path, package: Path | None) -> None:
    if package is not None and path.resolve().is_relative_to(package.resolve()):
        raise UsageError(
            f"{path} lies inside the package, where a review counts for nothing. Keep it elsewhere."
        )


def load(path: Path) -> Review:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=Review)
    except OSError as error:
        raise UsageError(f"The review {path} cannot be read: {error.strerror}.") from error
    except (ValueError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} is not a review record of version 1: {error}") from error


def save(review: Review, path: Path, package: Path | None) -> None:
    """A void review is kept beside the new one, since its notes are someone's work."""
    require_outside(path, package)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from error
    if (
        path.exists()
        and (old := load(path))
        and (old.digests, old.plan_sha256) != (review.digests, review.plan_sha256)
    ):
        content = path.read_bytes()
        atomic.write(path.with_suffix(f".void-{hashlib.sha256(content).hexdigest()[:8]}.json"), content)
    atomic.write(path, msgspec.json.format(msgspec.json.encode(review)) + b"\n")


def honour(report: Report, path: Path, package: Path | None) -> Report:
    require_outside(path, package)
    return apply(report, load(path))
