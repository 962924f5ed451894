import sys
from pathlib import Path
from typing import Annotated

from glyphaudit.cli import session
from glyphaudit.cli.options import argument, option, repeatable, switch
from glyphaudit.cli.sending import say
from glyphaudit.cli.terms import Terms
from glyphaudit.handoff import review as reviews
from glyphaudit.handoff import review_file
from glyphaudit.handoff.outputs import require_not_input
from glyphaudit.model import Report, UsageError
from glyphaudit.model.review import Review
from glyphaudit.model.words import listing, visible
from glyphaudit.render import rejection


def _attest(record: Review, report: Report, target: str, reviewer: str, reason: str) -> Review:
    claim_id, _, condition = target.rpartition(":")
    claims = [claim for claim in report.claims if claim_id in ("", claim.id)]
    if not claims:
        ids = listing(claim.id for claim in report.claims) or "none"
        raise UsageError(f'There is no claim to attest for "{target}"; the claims are: {ids}.')
    lacking = [
        c for c in claims if any((one.name, one.evidence) == (condition, "missing") for one in c.conditions)
    ]
    for claim in lacking or claims:
        record = reviews.attest(record, claim, condition, reviewer, reason)
    return record


def _waive(record: Review, report: Report, rule: str, reviewer: str, reason: str) -> Review:
    # An earlier entry may have raised the warning, or answered it.
    both = (*reviews.apply(report, record).findings, *report.findings)
    findings = [finding for finding in both if finding.rule == rule]
    if not findings:
        raise UsageError(f"{rule} raised no warning to waive.")
    for finding in [finding for finding in findings if finding.severity == "warning"] or findings:
        record = reviews.waive(record, finding, reviewer, reason)
    return record


def _withdraw_decision(record: Review, reviewer: str) -> Review:
    for decision in record.decisions:
        if reviews.may_withdraw(decision, reviewer):
            return reviews.withdraw(record, decision, reviewer)
    raise UsageError(f"{reviewer} has made no decision to withdraw.")


def review(
    path: Annotated[Path | None, argument("PATH", "The package, as for check.")] = None,
    attest: Annotated[
        list[str] | None,
        repeatable("[CLAIM:]CONDITION", "Vouch for a claim's condition that the files do not show."),
    ] = None,
    waive: Annotated[list[str] | None, repeatable("RULE", "Waive this rule's warnings.")] = None,
    reason: Annotated[
        str, option("TEXT", "Your reason. --attest and --waive need one.", show_default=False)
    ] = "",
    note: Annotated[list[str] | None, repeatable("TEXT", "Leave a note.")] = None,
    accept: Annotated[bool | None, switch("--accept/--reject", "Record your decision.")] = None,
    withdraw: Annotated[bool, switch("--withdraw", "Take back your own decision.")] = False,
    reviewer: Annotated[
        str | None, option("NAME", "Your name. Default: $GLYPHAUDIT_REVIEWER, else your login.")
    ] = None,
    review: Annotated[
        Path | None, option("FILE", "The review file. Default: the one that the workbench keeps.")
    ] = None,
    output: Annotated[
        Path | None, option("FILE", "Write the note to the sender: what to fix.", None, "--output", "-o")
    ] = None,
    *,
    terms: Terms,
) -> None:
    """Record your review of a package: notes, waived warnings, and whether you accept it.

    The record is saved outside the package. `check --review FILE` applies it until a file changes.
    """
    records = bool(attest or waive or note or withdraw or accept is not None)
    if not (records or output):
        raise UsageError("Give --attest, --waive, --note, --accept, --reject, --withdraw or --output.")
    if (attest or waive) and not reason.strip():
        raise UsageError("Give --reason: say what you saw that the package does not show.")
    request, name = terms.request(path), reviewer or reviews.default_reviewer()
    audit = session.audited(request)
    report, path = audit.report, request.path
    file = review or review_file.default_path(report, path)
    if output is not None:
        require_not_input(output, audit.evidence, file)
    if not records:
        record = review_file.review_of(report, path, review)
        session.emit(rejection.render(reviews.apply(report, record) if record else report), output)
        return

    def edit(record: Review) -> Review:
        if withdraw:
            record = _withdraw_decision(record, name)
        for target in attest or ():
            record = _attest(record, report, target, name, reason)
        for rule in waive or ():
            record = _waive(record, report, rule, name, reason)
        for words in note or ():
            record = reviews.add_note(record, name, words)
        return (
            record if accept is None else reviews.decide(record, name, "accepted" if accept else "rejected")
        )

    record, changed = review_file.update(file, report, path, edit)
    if changed:
        print(
            f"The earlier review is void, since {visible(listing(changed))} changed. A new one begins.",
            file=sys.stderr,
        )
    reviewed = reviews.apply(report, record)
    say([f"{reviewed.status.upper()}: {reviewed.summary}", f"The review is saved in {file}"])
    if output is not None:
        session.emit(rejection.render(reviewed), output)
