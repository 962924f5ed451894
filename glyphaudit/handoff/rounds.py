"""Which of a reviewer's requests a second version meets."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import get_args

from glyphaudit.handoff import review as reviews
from glyphaudit.model import Claim, Finding, Report, UsageError
from glyphaudit.model.review import Note, Review
from glyphaudit.model.rounds import Ask, State, TextChange
from glyphaudit.model.verdict import errors, open_warnings
from glyphaudit.model.words import listing
from glyphaudit.storage.files import OWN

_AT_A_LINE = re.compile(r"(.+?):(\d{1,9}): ")
_BLOCK_MARK = "<!-- glyphaudit:"


def text_changes(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[TextChange]:
    """The lines that differ between two versions of some documents, which are given by path."""
    for path in {**old, **new}:
        before, after = (texts.get(path, "").splitlines() for texts in (old, new))
        for kind, *ends in difflib.SequenceMatcher(None, before, after).get_opcodes():
            if kind != "equal":
                lines = [TextChange(path, "removed", n + 1, before[n]) for n in range(*ends[:2])]
                lines += [TextChange(path, "added", n + 1, after[n]) for n in range(*ends[2:])]
                yield from (one for one in lines if one.text.strip() and not one.text.startswith(_BLOCK_MARK))


def _of_finding(finding: Finding, old: Report, new: Report) -> Ask:
    """The request to fix a finding of `old`, with its state in `new`."""

    def ask(state: State, now: str = "", key: str | None = None) -> Ask:
        return Ask(kind=finding.severity, text=finding.message, state=state, now=now, finding=key)

    alike = [one for one in new.findings if one.code == finding.code and one.severity != "note"]
    known = {one.key for one in old.findings}
    # A renamed file, or another wrong number in the same place, gives the same fault a new key.
    remaining = [one for one in alike if one.key == finding.key] or [
        one for one in alike if one.key not in known
    ]
    if remaining:
        return ask(
            "open", "" if remaining[0].message == finding.message else remaining[0].message, remaining[0].key
        )
    check = next((one for one in new.checks if one.rule == finding.rule), None)
    if check and check.outcome in ("blocked", "skipped"):
        return ask("unchecked", f"{check.rule} did not run: {check.reason}")
    return ask("fixed")


def _of_claim(claim: Claim, new: Report) -> Ask:
    """The request to support a claim of the old version, with its state in `new`."""
    text = f"{claim.id} is {claim.verdict}: {claim.sentence}"
    for one in new.claims:
        if (one.sentence, one.basis) == (claim.sentence, claim.basis):
            supported = one.verdict == "supported" and not (new.relaxed and one.stated_by == "sender")
            now = f"it is now {one.verdict}" + (", under a relaxed plan" if new.relaxed else "")
            return Ask(kind="claim", text=text, state="fixed" if supported else "open", now=now, claim=one.id)
    for one in new.claims:
        if (one.id, one.stated_by) == (claim.id, claim.stated_by):
            state: State = "open" if one.unmeasured or one.stated_by == "recipient" else "withdrawn"
            now = f"{one.id} is {one.verdict}, and now reads: {one.sentence}"
            return Ask(kind="claim", text=text, state=state, now=now, claim=one.id)
    if claim.stated_by == "recipient":
        return Ask(kind="claim", text=text, state="open", now="it could not be tested")
    return Ask(kind="claim", text=text, state="withdrawn", now="it is no longer claimed")


def _of_note(note: Note, old: Report, new: Report, text: list[TextChange]) -> Ask:
    """A reviewer's note as a request. It is open if its line, or every file, is unchanged; else unchecked."""
    words = f"{note.reviewer}: {note.text}"
    place = _AT_A_LINE.match(note.text)
    if place and any(entry.path == place[1] for entry in old.files):
        changed = any(
            (one.path, one.line, one.change) == (place[1], int(place[2]), "removed") for one in text
        )
        now = "its line has changed" if changed else "its line is as it was"
        return Ask(kind="note", text=words, state="unchecked" if changed else "open", now=now)
    if {(one.path, one.actual) for one in old.files} == {(one.path, one.actual) for one in new.files}:
        return Ask(kind="note", text=words, state="open", now="no file has changed")
    return Ask(kind="note", text=words, state="unchecked", now="only you can judge this, from the changes")


def _terms_not_given(review: Review, old: Report) -> Iterator[Ask]:
    tested = {claim.sentence for claim in old.claims}
    for sentence in review.recipient_claims:
        if sentence not in tested:
            yield Ask(
                kind="claim", text=sentence, state="unchecked", now="give this --claim again to test it"
            )


def asks(review: Review, old: Report, new: Report, text: list[TextChange]) -> tuple[Ask, ...]:
    """What the review of `old` asked for, each with its state in `new`. The open ones come first."""
    if changed := reviews.changes(review, old):
        raise UsageError(
            f"The review does not apply to {old.subject}: {listing(changed)} changed after it was written."
        )
    given = {entry.path for entry in old.files}
    if absent := [path for path in review.digests if path.startswith(OWN) and path not in given]:
        raise UsageError(f"The review was made with {listing(absent, 3)}. Give the same --truth again.")
    reviewed = reviews.apply(old, review)
    findings = [one for one in (*errors(reviewed), *open_warnings(reviewed)) if one.rule != "claims.verdict"]
    found = [_of_finding(finding, old, new) for finding in findings]
    found += [_of_claim(claim, new) for claim in reviewed.claims if claim.verdict != "supported"]
    found += [*_terms_not_given(review, old), *(_of_note(note, old, new, text) for note in review.notes)]
    return tuple(sorted(found, key=lambda ask: get_args(State).index(ask.state)))
