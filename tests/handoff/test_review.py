"""The review record, `glyphaudit review` and `check --review`."""

import json
import shutil
import sys
from subprocess import PIPE, Popen

import pytest
from filelock import FileLock
from msgspec.structs import replace
from packages import Package, Shape

import glyphaudit
from glyphaudit.handoff import review as reviews
from glyphaudit.handoff import review_file
from glyphaudit.model import Finding
from glyphaudit.model.review import Waiver
from glyphaudit.render import rejection

ATTEST = ("--attest", "checkpoint", "--attest", "R1:selection", "--reason", "I watched the run")


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Sound, but with no record of how its checkpoint was chosen or loaded."""
    monkeypatch.setenv("GLYPHAUDIT_REVIEWER", "ada")
    made = Package(tmp_path, Shape(scenes=20))
    shutil.rmtree(made.root / "records")
    (made.root / "source_trace.json").unlink()
    made.relist()
    return made


@pytest.fixture
def record(tmp_path):
    return tmp_path / "review.json"


@pytest.fixture
def review(cli, package, record):
    return lambda *options: cli("review", package.root, "--review", record, *options)


@pytest.fixture
def check(cli, package, record):
    return lambda *options: cli("check", package.root, "--review", record, "--format", "json", *options)


def test_attesting_turns_unproven_into_pass(cli, package, review, check):
    assert review(*ATTEST).out.startswith("PASS")
    outcome = check()
    attested = [one for one in outcome.json["claims"][0]["conditions"] if one["evidence"] == "attested"]
    assert outcome.code == 0
    assert [one["detail"] for one in attested] == ["ada: I watched the run"] * 2
    assert cli("check", "--headless", package.root).code == 3


def test_the_default_record_counts_only_when_it_is_named(cli, package):
    assert cli("review", package.root, *ATTEST).code == 0
    path = review_file.default_path(glyphaudit.audit(package.root), package.root)
    assert cli("check", "--headless", package.root).code == 3
    assert cli("check", "--headless", package.root, "--review", path).code == 0


@pytest.mark.parametrize("path", ["report.md", "models/model.pt", "new.txt", "../data/metadata.csv"])
def test_one_changed_byte_voids_the_review_even_when_sealed_in(package, review, check, path):
    review(*ATTEST, "--accept")
    with (package.root / path).open("ab") as file:
        file.write(b"\n")
    package.relist()
    outcome = check()
    assert outcome.code != 0
    assert outcome.json["review"]["void"]
    assert path.replace("../data/", "data:") in outcome.json["review"]["changed"]


def test_another_plan_voids_the_review(package, review, check, tmp_path):
    review(*ATTEST)
    (tmp_path / "mine.toml").write_text((package.root / "audit.toml").read_text().replace("0.05", "0.01"))
    assert "the plan" in check("--plan", tmp_path / "mine.toml").json["review"]["changed"]


def test_a_void_review_is_kept_beside_the_new_one(package, review, record):
    review("--note", "first")
    (package.root / "new.txt").write_text("new")
    assert "void" in review("--note", "second").err
    (old,) = record.parent.glob("review.void-*.json")
    assert [[note.text for note in review_file.load(path).notes] for path in (old, record)] == [
        ["first"],
        ["second"],
    ]


def test_a_review_inside_the_package_counts_for_nothing(cli, package, review, record, tmp_path):
    review(*ATTEST)
    inside = shutil.copy(record, package.root)
    (tmp_path / "link.json").symlink_to(inside)
    assert cli("check", "--headless", package.root).code == 3
    for path in (inside, tmp_path / "link.json"):
        for command in (("check", "--headless"), ("review", "--accept")):
            outcome = cli(*command, package.root, "--review", path)
            assert (outcome.code, "inside the package" in outcome.err) == (2, True)


def test_a_waived_warning_no_longer_fails_the_strictest_gate(review, check):
    review(*ATTEST)
    assert check("--fail-on", "warning").code == 1
    for rule in {one["rule"] for one in check().json["findings"] if one["severity"] == "warning"}:
        assert review("--waive", rule, "--reason", "agreed").code == 0
    assert check("--fail-on", "warning").code == 0


def test_accepting_changes_no_verdict_and_rejecting_fails(review, check):
    review("--accept")
    assert check().code == 3
    review(*ATTEST, "--reject")
    assert check().code == 1


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--attest", "checkpoint"),
        ("--attest", "R9:checkpoint", "--reason", "x"),
        ("--attest", "weather", "--reason", "x"),
        ("--attest", "pairing", "--reason", "x"),
        ("--waive", "manifest.changed", "--reason", "x"),
        ("--note", " "),
    ],
)
def test_what_cannot_be_entered_is_refused_and_nothing_is_saved(review, record, options):
    assert review(*options).code == 2
    assert not record.exists()


def test_an_error_is_neither_attested_nor_waived_away(package, review):
    (package.root / "artifacts/clean_masks.npy").write_bytes(b"changed")
    assert review("--attest", "pairing", "--reason", "x").code == 2
    assert review("--waive", "manifest.changed", "--reason", "x").code == 2


@pytest.mark.parametrize("content", [b"", b"{cut", b"\xff\xfe", b'{"schema_version": 3}', b"[1]"])
def test_a_file_that_is_no_review_is_named_and_left_alone(review, check, record, content):
    record.write_bytes(content)
    for outcome in (check(), review("--accept")):
        assert (outcome.code, record.name in outcome.err) == (2, True)
    assert record.read_bytes() == content


def test_the_rejection_note_says_what_is_missing_and_keeps_names_as_text(package, tmp_path):
    (package.root / "[1, 2](x) <b>.txt").write_text("unlisted")
    report = glyphaudit.audit(package.root)
    note = rejection.render(report)
    assert all(f"Evidence of {name} is missing" in note for name in ("checkpoint", "selection"))
    assert r"\[1, 2\](x) \<b\>.txt" in note
    assert str(tmp_path) not in note


def test_a_rejection_stands_until_its_author_withdraws_it(review, check, record):
    review(*ATTEST, "--reject")
    assert review("--accept", "--reviewer", "bo").out.startswith("FAIL")
    assert (check().code, check().json["review"]["reviewer"]) == (1, "ada")
    assert review("--withdraw", "--reviewer", "cy").code == 2
    stored = review_file.load(record)
    with pytest.raises(glyphaudit.UsageError, match="Only ada"):
        reviews.withdraw(stored, stored.decisions[0], "bo")
    assert review("--withdraw").code == 0
    assert (check().code, check().json["review"]["reviewer"]) == (0, "bo")


def test_a_reviewer_may_change_their_own_decision(review, check):
    review(*ATTEST, "--reject")
    review("--accept")
    assert check().code == 0


def test_processes_that_write_at_once_lose_no_note(scored, record):
    script = """
import sys, glyphaudit.cli, glyphaudit.engine
print(flush=True)
input()
for n in range(8):
    assert glyphaudit.cli.run(["review", *sys.argv[2:], "--note", f"{sys.argv[1]}{n}"]) == 0
"""
    common = [scored(), "--review", record, "--reviewer", "ada"]
    writers = [
        Popen([sys.executable, "-c", script, name, *common], stdin=PIPE, stdout=PIPE) for name in "abc"
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
    notes = sorted(note.text for note in review_file.load(record).notes)
    assert notes == [f"{name}{n}" for name in "abc" for n in range(8)]


def test_a_record_that_stays_locked_is_named_and_left_alone(review, record, monkeypatch):
    monkeypatch.setattr(review_file, "LOCK_SECONDS", 0.01)
    with FileLock(record.with_name(".review.json.lock")):
        outcome = review("--note", "x")
    assert (outcome.code, "another program" in outcome.err, record.exists()) == (2, True, False)


def test_a_record_of_version_1_counts_and_is_saved_as_version_2(review, check, record):
    review("--note", "kept")
    old, signed = json.loads(record.read_text()), {"reviewer": "bo", "at": "2026-12-01T10:00:00+00:00"}
    waiver = {"rule": "claims.trace", "message": "The package has no source trace", "reason": "agreed"}
    del old["decisions"]
    old |= {"schema_version": 1, "waivers": [signed | waiver], "decision": signed | {"outcome": "rejected"}}
    record.write_text(json.dumps(old))
    for version in (1, 2):
        report = check().json
        assert json.loads(record.read_text())["schema_version"] == version
        assert (report["status"], report["review"]["notes"]) == ("fail", ["ada: kept"])
        assert [one["waived"] for one in report["findings"] if one["waived"]] == ["bo: agreed"]
        review("--accept")


def warning(code, **about):
    rule = code.rpartition(".")[0]
    return Finding(rule=rule, code=code, stage="pairing", severity="warning", message="Reworded", **about)


@pytest.mark.parametrize(
    ("message", "code", "seen", "unseen"),
    [
        ("a.json lacks license", "schema.card.fields", {"path": "a.json"}, {"path": "b.json"}),
        (
            "A has 2 ids missing in qa; dropped, as asked",
            "pairing.rows.missing",
            {"variants": ("A",), "subject": "qa"},
            {"variants": ("A",), "subject": "math"},
        ),
        (
            "A and B have identical predictions",
            "pairing.distinct.identical",
            {"variants": ("A", "B")},
            {"variants": ("A", "C")},
        ),
        (
            "R1 is not met even by the estimate. It is 0.1",
            "claims.verdict.unmet",
            {"subject": "R1"},
            {"subject": "R"},
        ),
    ],
)
def test_a_waiver_survives_rewording_and_covers_only_what_its_author_saw(scored, message, code, seen, unseen):
    first = warning(code, **seen)
    findings = (first, warning(code, **unseen), warning(f"{first.rule}.added-since", **seen))
    report = replace(glyphaudit.audit(scored()), findings=findings)
    old = Waiver(reviewer="ada", at="", rule=first.rule, message=message, reason="fine")
    new = reviews.waive(reviews.begin(report), replace(first, message="As it was"), "ada", "fine")
    for record in (new, replace(new, waivers=(old,))):
        assert [one.waived for one in reviews.apply(report, record).findings] == ["ada: fine", None, None]


def test_a_waived_warning_opens_no_code_scanning_alert(cli, package, review, record):
    def run():
        return cli("check", package.root, "--review", record, "--format", "sarif").json["runs"][0]

    review("--note", "seen")
    assert "claims.trace" in [result["ruleId"] for result in run()["results"]]
    review("--waive", "claims.trace", "--reason", "agreed")
    assert "claims.trace" not in [result["ruleId"] for result in run()["results"]]
    assert [one["justification"] for one in run()["properties"]["waived"]] == ["ada: agreed"]
