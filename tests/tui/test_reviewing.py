"""Attesting, waiving, deciding and exporting from the workbench."""

import json
import shutil
from pathlib import Path

from filelock import FileLock

from glyphaudit.handoff import review as reviews
from glyphaudit.handoff import review_file
from glyphaudit.model import Request

RECORD = Path("review.json")


def missing(report):
    return [one for claim in report.claims for one in claim.conditions if one.evidence == "missing"]


async def attest_everything(user):
    assert user.report.status == "unproven"
    for _ in missing(user.report):
        await user.press("a")
        await user.fill("I watched the run")
    assert "PASS" in user.screen
    assert "Fit to accept" in user.screen


async def test_attesting_the_textbook_package_makes_it_pass(bench, cases, cli):
    package = cases / "glyphlab-1.1/delivery"
    async with bench(package, RECORD) as user:
        await attest_everything(user)
    assert cli("check", "--headless", package, "--review", RECORD).code == 0


async def test_a_review_resumes_and_is_void_once_a_byte_changes(bench, unproven):
    (unproven / "notes.txt").write_text("one")
    async with bench(unproven) as user:
        await attest_everything(user)
    async with bench(unproven) as user:
        assert user.report.status == "pass"
        (unproven / "notes.txt").write_text("two")
        await user.press("r")
        assert user.report.status == "unproven"
        assert "void, since notes.txt changed" in user.words
        await user.press("c")
        await user.fill("again")
        assert (user.report.status, user.report.review.void) == ("unproven", False)
        assert len(list(user.app.session.path.parent.glob("*.void-*.json"))) == 1


async def test_enter_attests_the_condition_under_the_cursor_and_needs_a_reason(bench, unproven):
    async with bench(unproven, RECORD) as user:
        await user.press("5", "f", "down")
        gap = user.app.main.body.item
        await user.press("enter", "enter")
        assert user.app.screen.refusal
        assert not RECORD.exists()
        await user.press("q", "a", "enter")
        (entry,) = review_file.load(RECORD).attestations
        assert (entry.claim, entry.condition, entry.reason) == (gap.claim, gap.condition, "qa")
        await user.press("u", "enter")
        assert review_file.load(RECORD).attestations == ()


async def test_waive_reject_and_write_to_the_sender(bench, broken):
    (broken / "stray.txt").write_text("unlisted")
    async with bench(broken, RECORD) as user:
        await user.press("a")
        assert "only a missing one" in user.screen
        await user.press("w")
        await user.fill("harmless")
        assert [f.rule for f in user.report.findings if f.waived] == ["manifest.unlisted"]
        await user.press("d")
        await user.fill("Please export again.")
        assert "rejected by ada" in user.words
        await user.press("e", "enter")
        note = Path("rejection.md").read_text()
        assert note.startswith("# Rejected: broken-delivery")
        assert "Please export again." in note
        assert "manifest.unlisted" not in note
        assert all(f.rule in note for f in user.report.findings if f.severity == "error")


async def test_tab_never_sends_a_reason_into_the_reviewers_name(bench, sound):
    async with bench(sound, RECORD) as user:
        await user.press("d", "down", "tab", *"late", "enter")
        await user.press("c", *"ok", "ctrl+n", *"bo", "tab", "!", "enter")
    assert [(note.reviewer, note.text) for note in review_file.load(RECORD).notes] == [
        ("ada", "late"),
        ("bo", "ok!"),
    ]


async def test_a_note_on_a_reports_number_keeps_its_line(bench, broken):
    async with bench(broken, RECORD) as user:
        wrong = next(one for one in user.report.figures if one.status == "wrong")
        await user.press("5")
        await user.view("Report")
        await user.press("c", *"why", "enter")
    assert review_file.load(RECORD).notes[0].text == f"{wrong.path}:{wrong.line}: why"


async def test_the_second_round_says_what_is_fixed_and_opens_what_is_not(bench, broken, sound):
    async with bench(broken) as user:
        errors = [one for one in user.report.findings if one.severity == "error"]
        await user.press("d", "enter")
    shutil.copytree(broken, "unchanged")
    earlier = (Request(path=broken), None)
    async with bench(["check", "unchanged"], earlier=earlier) as user:
        await user.press("enter")
        assert user.app.main.item in errors
    async with bench(["check", str(sound)], earlier=earlier) as user:
        states = [ask.state for ask in user.app.main.case.changes.requests]
        assert (user.place.view, states.count("fixed") >= len(errors), "open" in states) == (
            "Requests",
            True,
            False,
        )
        await user.press("right")
        assert "status: fail → pass" in user.words
        await user.press("right")
        assert (user.place.view, "report.md:" in user.words) == ("Text", True)
        await user.press("d", "enter")
        assert (user.report.status, user.report.review.decision) == ("pass", "accepted")


async def test_export_replaces_nothing_silently_and_nothing_audited(bench, sound):
    Path("audit.html").write_text("mine")
    async with bench(sound, RECORD) as user:
        await user.press("e")
        for path in (
            sound / "audit.html",
            Path("data/metadata.csv"),
            RECORD,
            Path("data"),
            Path("no/a.html"),
        ):
            before = path.is_file() and path.read_bytes()
            await user.fill(str(path))
            await user.press("enter")
            assert user.app.screen.refusal
            assert (path.is_file() and path.read_bytes()) == before
        await user.fill("audit.html")
        assert Path("audit.html").read_text() == "mine"
        await user.press("enter")
        assert "<html" in Path("audit.html").read_text("utf-8")
        await user.press("e", "up", "up", "enter")
        assert json.loads(Path("audit.json").read_text())["status"] == "pass"


async def test_a_failed_save_keeps_the_review_on_screen(bench, sound):
    Path("blocker").write_text("a file where the folder should be")
    async with bench(sound, Path("blocker/review.json")) as user:
        await user.press("c")
        await user.fill("worth keeping")
        assert "NOT SAVED" in user.screen
        await user.press("r", "q")
        assert user.app.is_running
        assert user.report.review.notes == ("ada: worth keeping",)
        await user.press("S", "enter")
        assert "NOT SAVED" not in user.screen
        assert review_file.load(RECORD).notes[0].text == "worth keeping"


async def test_a_damaged_record_is_reported_and_left_alone(bench, sound):
    RECORD.write_text("{cut off")
    async with bench(sound, RECORD) as user:
        assert "not a review record" in user.words
        await user.press("c")
        await user.fill("a note")
        assert "NOT SAVED" in user.screen
    assert RECORD.read_text() == "{cut off"


async def test_an_entry_made_elsewhere_meanwhile_is_kept(bench, sound):
    async with bench(sound, RECORD) as user:
        review_file.update(RECORD, user.report, sound, lambda record: reviews.add_note(record, "bo", "first"))
        await user.press("c")
        await user.fill("second")
    assert [note.text for note in review_file.load(RECORD).notes] == ["first", "second"]


async def test_another_reviewers_rejection_can_be_neither_withdrawn_nor_overruled(bench, sound, cli):
    cli("review", sound, "--review", RECORD, "--reject", "--reviewer", "bo")
    async with bench(sound, RECORD) as user:
        await user.press("u")
        assert "no entry that ada can withdraw" in user.words
        await user.press("d", "up", "enter")
        assert user.report.status == "fail"
    decisions = [(one.reviewer, one.outcome) for one in review_file.load(RECORD).decisions]
    assert decisions == [("bo", "rejected"), ("ada", "accepted")]


async def test_an_entry_that_had_to_wait_joins_what_was_saved_meanwhile(bench, sound, monkeypatch):
    monkeypatch.setattr(review_file, "LOCK_SECONDS", 0.01)
    async with bench(sound, RECORD) as user:
        await user.press("c")
        with FileLock(".review.json.lock"):
            await user.fill("first")
        assert "NOT SAVED" in user.screen
        review_file.update(RECORD, user.report, sound, lambda old: reviews.add_note(old, "bo", "elsewhere"))
        await user.press("c")
        await user.fill("second")
    assert [note.text for note in review_file.load(RECORD).notes] == ["elsewhere", "first", "second"]
