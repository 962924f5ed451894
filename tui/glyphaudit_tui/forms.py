"""The review's dialogs. Each function raises UsageError where there is nothing to act on."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from glyphaudit.handoff import review as reviews
from glyphaudit.handoff.review_file import Edit
from glyphaudit.model import UsageError
from glyphaudit.model.command_line import answered
from glyphaudit.model.review import Review
from glyphaudit.model.verdict import open_warnings
from glyphaudit_tui import export as exports
from glyphaudit_tui.dialog import Choice, Field, Form
from glyphaudit_tui.drawing.ink import cut, plain
from glyphaudit_tui.drawing.readings import side_by_side
from glyphaudit_tui.pages import Case, Gap, Item
from glyphaudit_tui.panes import doubts
from glyphaudit_tui.panes.record import describe
from glyphaudit_tui.panes.summary import advice
from glyphaudit_tui.review_session import ReviewSession


def _fields(session: ReviewSession, label: str, hint: str, value: str = "") -> list[Field]:
    return [Field(label, value, hint), Field("Reviewer", session.reviewer, "your name", is_name=True)]


def _enter(session: ReviewSession, reviewer: str, edit: Edit, done: str) -> str:
    session.change(edit)
    session.reviewer = reviewer
    return done


def attest(case: Case, item: Item | None) -> Form:
    gaps = [
        (claim, one) for claim in case.report.claims for one in claim.conditions if one.evidence == "missing"
    ]
    if not gaps:
        raise UsageError("No condition is missing, and only a missing one can be attested.")

    def submit(chosen: int, values: list[str]) -> str:
        (claim, one), (reason, name) = gaps[chosen], values
        done = f"{one.name} of {claim.id} is attested."
        return _enter(
            case.session, name, lambda record: reviews.attest(record, claim, one.name, name, reason), done
        )

    return Form(
        "Attest a condition",
        "You vouch for what the files do not show, in your own name. It counts until a file changes.",
        submit,
        _fields(case.session, "Reason", "what you saw, and where"),
        [Choice(f"{claim.id}: {one.name}", one.detail) for claim, one in gaps],
        next((i for i, (claim, one) in enumerate(gaps) if Gap(claim.id, one.name) == item), 0),
    )


def waive(case: Case, item: Item | None) -> Form:
    warnings = open_warnings(case.report)
    if not warnings:
        raise UsageError("No warning is open, and only a warning can be waived.")

    def submit(chosen: int, values: list[str]) -> str:
        finding, (reason, name) = warnings[chosen], values
        done = f"{finding.rule} is waived."
        return _enter(case.session, name, lambda record: reviews.waive(record, finding, name, reason), done)

    return Form(
        "Waive a warning",
        "It stays in the report, beside your reason. An error cannot be waived.",
        submit,
        _fields(case.session, "Reason", "why it does not matter here"),
        [Choice(one.message, f"{one.rule}: {one.message}") for one in warnings],
        next((i for i, one in enumerate(warnings) if one == item), 0),
    )


def settle(case: Case, item: Item | None, adopt: Callable[[dict[str, str], Edit], None] | None) -> Form:
    """The dialog that settles a doubt. `adopt` audits again with more options, and adds a review entry."""
    if not (pending := doubts.decisive(case.report)):
        raise UsageError("There is nothing to settle: no warning keeps a claim inconclusive.")
    finding = next((one for one in pending if one == item), pending[0])
    claim, second = doubts.readings(case.report, finding)[0]
    choices = [
        Choice(
            "The first reading holds", "The warning is waived, and stays in the report beside your reason."
        )
    ]
    if adopt and second.options:
        options = shlex.join(answered([], second.options))
        again = f"Audits again with {options}, in a new review that keeps your reason."
        choices.append(Choice("The second reading holds", again))

    def submit(chosen: int, values: list[str]) -> str:
        reason, name = values
        if not (adopt and chosen):
            done = f"{finding.rule} is waived. Press u to withdraw that."
            return _enter(
                case.session, name, lambda record: reviews.waive(record, finding, name, reason), done
            )
        reviews.add_note(reviews.begin(case.report), name, reason)  # refuses an empty reason or name
        case.session.reviewer, text = name, f"Settled that {second.reading}: {reason}"
        adopt(second.options, lambda record: reviews.add_note(record, name, text))
        return ""

    return Form(
        "Settle a doubt",
        cut(plain(finding.message), 210).plain,
        submit,
        _fields(case.session, "Reason", "how you know"),
        choices,
        shown=lambda _: side_by_side(claim, second),
    )


def note(case: Case, start: str = "") -> Form:
    def submit(_: int, values: list[str]) -> str:
        text, name = values
        return _enter(
            case.session, name, lambda record: reviews.add_note(record, name, text), "The note is kept."
        )

    about = "It goes into the exported report, and into the note to the sender."
    return Form("Leave a note", about, submit, _fields(case.session, "Note", "", start))


def decide(case: Case) -> Form:
    outcomes: tuple[Literal["accepted", "rejected"], ...] = ("accepted", "rejected")

    def submit(chosen: int, values: list[str]) -> str:
        text, name = values

        def edit(record: Review) -> Review:
            return reviews.decide(
                reviews.add_note(record, name, text) if text else record, name, outcomes[chosen]
            )

        done = ("Accepted. Press e to export the report.", "Rejected. Press e to write to the sender.")[
            chosen
        ]
        return _enter(case.session, name, edit, done)

    return Form(
        "Accept or reject",
        f"{case.report.status.upper()}: {case.report.summary}. {advice(case.report)[0]}",
        submit,
        _fields(case.session, "Note", "optional"),
        [
            Choice("Accept", "This is recorded, and changes no verdict and no exit code."),
            Choice("Reject", "The audit then fails, whatever it found, until you withdraw this."),
        ],
        int(case.report.status != "pass"),
    )


def withdraw(case: Case, item: Item | None) -> Form:
    session = case.session
    made = reviews.entries(session.record) if session.record and not session.void else []
    made = [entry for entry in made if reviews.may_withdraw(entry, session.reviewer)]
    if not made:
        raise UsageError(f"The review has no entry that {session.reviewer} can withdraw.")

    def submit(chosen: int, _: list[str]) -> str:
        reviewer = session.reviewer
        session.change(lambda record: reviews.withdraw(record, made[chosen], reviewer))
        return "The entry is withdrawn."

    choices = [Choice(" ".join(describe(entry)), f"By {entry.reviewer}, {entry.at}.") for entry in made]
    chosen = next((i for i, entry in enumerate(made) if entry == item), len(made) - 1)
    return Form("Withdraw an entry", "It is removed from the review.", submit, (), choices, chosen)


def _path(text: str) -> Path:
    if not text:
        raise UsageError("Give a file name.")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - it leaves an unknown ~name alone, where Path raises


def save(case: Case) -> Form:
    if case.session.record is None:
        raise UsageError("The review has no entry to save.")

    def submit(_: int, values: list[str]) -> str:
        path = _path(values[0])
        if os.path.lexists(path) and path != case.session.path:
            raise UsageError(f"{path} exists. Choose another name.")
        case.session.save_as(path)
        return f"The review is now kept in {path}. Give it to --review to use it again."

    about = "Later entries go there too. `glyphaudit check --review FILE` applies it."
    return Form(
        "Save the review as", about, submit, [Field("File", str(exports.folder(case) / "review.json"))]
    )


def replacing(case: Case) -> Callable[[int, str], Path]:
    """A function that turns a dialog's file name into a writable path. It warns once before overwriting."""
    warned: list[tuple[int, Path]] = []

    def allowed(chosen: int, name: str) -> Path:
        path = _path(name)
        exports.require_free(case, path)
        if os.path.lexists(path) and warned[-1:] != [(chosen, path)]:
            warned.append((chosen, path))
            raise UsageError(f"{path} exists. Press enter again to replace it.")
        return path

    return allowed


def export(case: Case) -> Form:
    kinds = [kind for kind in exports.KINDS if kind.form or case.report.status != "pass"]
    allowed = replacing(case)

    def submit(chosen: int, values: list[str]) -> str:
        path = allowed(chosen, values[0])
        exports.write(case, kinds[chosen], path)
        return f"Written to {path}."

    choices = [Choice(kind.label, kind.about, str(exports.folder(case) / kind.name)) for kind in kinds]
    return Form("Export", "Your review is included.", submit, [Field("File")], choices)


def form_for(name: str, case: Case, item: Item | None, cited: str) -> Form:
    """The dialog with this name. A note starts with `cited`: the sample or report line under the cursor."""
    forms: dict[str, Callable[[], Form]] = {
        "attest": lambda: attest(case, item),
        "waive": lambda: waive(case, item),
        "note": lambda: note(case, cited),
        "decide": lambda: decide(case),
        "withdraw": lambda: withdraw(case, item),
        "save": lambda: save(case),
        "export": lambda: export(case),
    }
    return forms[name]()
