"""The review so far, entry by entry."""

from rich.text import Text

from glyphaudit.handoff.review import entries
from glyphaudit.model.review import Attestation, Decision, Entry, Note, Waiver
from glyphaudit.model.words import listing
from glyphaudit_tui.drawing.ink import badge, labelled, plain
from glyphaudit_tui.pages import Case, Column, Page, Sheet, View


def describe(entry: Entry) -> tuple[str, str]:
    match entry:
        case Attestation():
            return "attested", f"{entry.condition} of {entry.claim}: {entry.reason}"
        case Waiver():
            return "waived", f"{entry.rule}: {entry.reason}"
        case Decision():
            return entry.outcome, "the delivery"
        case Note():
            return "note", entry.text
    raise TypeError(entry)


def alerts(case: Case) -> list[Text]:
    review, lines = case.report.review, []
    if review and review.void:
        lines.append(f"The earlier review is void, since {listing(review.changed)} changed after it.")
    if case.session.trouble:
        lines.append(
            case.session.trouble + (" Press S to save the review elsewhere." if case.session.unsaved else "")
        )
    return [plain(line, "yellow") for line in lines]


def _page(case: Case) -> Page:
    session = case.session
    made = entries(session.record) if session.record else []
    rows = [
        [badge("void" if session.void else state, state), plain(entry.reviewer, "dim"), plain(words)]
        for entry in made
        for state, words in [describe(entry)]
    ]
    keys = "Press a to attest a missing condition, w to waive a warning, c to leave a note, or d to decide."
    about = (
        "These entries count until an audited file changes. Press u to withdraw one."
        if made
        else f"No entry yet. {keys}"
    )
    return Page(
        Sheet.of([Column("entry", "fixed"), Column("by"), Column("what", "prose")], rows, wrap=True),
        head=[*(alerts(case) or [Text(about)]), Text()],
        detail=lambda row: labelled(
            [("made", made[row].at), ("kept in", "" if session.unsaved else str(session.path))]
        ),
        item=lambda row: made[row],
    )


def view(case: Case) -> View:
    return View("Review", lambda _: _page(case))
