"""The recipient's own terms, and the second round."""

import json
import shutil

import pytest
from two_tables import PLAN

import glyphaudit

LABELS = ["cat" if number * number % 7 < 3 else "dog" for number in range(120)]
OTHER = {"cat": "dog", "dog": "cat"}


def write_predictions(path, wrong_every):
    rows = (
        f"s{number},{OTHER[label] if number % wrong_every == 1 else label}\n"
        for number, label in enumerate(LABELS)
    )
    path.write_text("id,prediction\n" + "".join(rows))


def write_labels(path, labels=LABELS):
    path.write_text("id,label\n" + "".join(f"s{number},{label}\n" for number, label in enumerate(labels)))
    return path


@pytest.fixture
def sent(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "first").mkdir()
    write_predictions(folder / "old.csv", 3)
    write_predictions(folder / "new.csv", 10)
    write_labels(folder / "labels.csv")
    write_labels(tmp_path / "mine.csv")
    (folder / "audit.toml").write_text(PLAN + '[truth]\npath = "labels.csv"\n')
    assert cli("pack", folder).code == 0
    return folder


OWN = ("--claim", "mean >= 0.3", "--basis", "observed", "--truth", "mine.csv")


def test_own_claims_stand_beside_the_senders(sent, cli):
    report = cli("check", sent, *OWN, "--format", "json").json
    claims = [(one["id"], one["stated_by"], one["verdict"]) for one in report["claims"]]
    assert claims == [("C1", "sender", "supported"), ("C2", "recipient", "refuted")]
    assert (report["relaxed"], report["plan_sha256"]) == ([], glyphaudit.audit(sent).plan_sha256)
    mine = [one for one in report["files"] if one["path"] == "recipient:mine.csv"]
    assert [(one["status"], len(one["actual"])) for one in mine] == [("unchecked", 64)]
    assert "--plan" in cli("check", sent, "--missing", "drop").err
    assert "absent.csv does not exist" in cli("check", sent, "--truth", "absent.csv").err


def test_own_labels_decide_the_scores(sent):
    import pandas as pd

    mine = write_labels(sent.parent / "mine.csv", [OTHER[label] for label in LABELS[:12]] + LABELS[12:])
    for truth in (mine, pd.read_csv(mine)):
        scores = glyphaudit.audit(sent, truth=truth).scores
        accuracy = {one.variant: one.mean for one in scores if one.metric == "accuracy"}
        assert accuracy["new"] == pytest.approx((120 - 10 - 10) / 120)


def test_a_package_cannot_give_the_recipients_labels_as_its_results(sent, cli):
    (sent / "manifest.json").unlink()
    (sent / "SHA256SUMS").unlink()
    (sent.parent / "mine.csv").write_text(
        "id,label,prediction\n" + "".join(f"s{n},{x},{x}\n" for n, x in enumerate(LABELS))
    )
    (sent / "audit.toml").write_text(
        PLAN.replace('path = "new.csv"', 'name = "new"\npath = "recipient:mine.csv"')
    )
    report = cli("check", sent, "--truth", "mine.csv", "--format", "json").json
    assert "manifest.unlisted.yours" in {one["code"] for one in report["findings"]}
    assert report["claims"][0]["verdict"] == "unverified"


def test_a_rejection_on_own_terms_is_mentioned_and_holds_without_them(sent, cli):
    assert cli("review", sent, *OWN, "--reject", "--reviewer", "reviewer", "-o", "note.md").code == 0
    assert "C2 is refuted" in (sent.parent / "note.md").read_text()
    plain = cli("check", sent)
    assert (plain.code, "(rejected by reviewer) was not applied" in plain.err) == (0, True)
    assert cli("check", sent, "--review", plain.err.split()[-1]).code == 1


def states(cli, *arguments):
    changes = cli("diff", *arguments, "--review", "review.json", "--format", "json").json
    return sorted((one["kind"], one["state"]) for one in changes["requests"]), changes


def test_the_second_round(sent, cli):
    table = "# Results\n\nThe best model ever.\n\n| Model | Accuracy |\n|-|-|\n| old | 66.7 |\n| new | {} |\n"
    (sent / "report.md").write_text(table.format("99.0"))
    cli("pack", sent, "--reseal", "--allow-failing")
    notes = ("--note", "report.md:3: overstated", "--note", "Say where the data came from.")
    assert cli("review", sent, *OWN, "--reject", *notes, "--review", "review.json").code == 0
    second = shutil.copytree(sent, sent.with_name("second"))
    assert {state for _, state in states(cli, sent, second, *OWN)[0]} == {"open"}

    (second / "report.md").write_text(table.format("98.0"))
    cli("pack", second, "--reseal", "--allow-failing")
    assert ("error", "open") in states(cli, sent, second, *OWN)[0]

    write_predictions(second / "new.csv", 60)
    (second / "report.md").write_text(table.format("98.3"))
    assert cli("pack", second, "--reseal").code == 0
    found, changes = states(cli, sent, second, *OWN)
    expected = [("claim", "fixed"), ("error", "fixed"), ("note", "open"), ("note", "unchecked")]
    assert [one for one in found if one[0] != "warning"] == expected
    assert [one["text"] for one in changes["text"]] == ["| new | 99.0 |", "| new | 98.3 |"]
    assert "- | new | 99.0 |" in cli("diff", sent, second).out

    assert ("claim", "unchecked") in states(cli, sent, second, "--truth", "mine.csv")[0]
    assert "same --truth" in cli("diff", sent, second, "--review", "review.json").err
    assert "not apply" in cli("diff", second, sent, *OWN, "--review", "review.json").err


def test_a_weakened_claim_is_withdrawn_and_not_fixed(sent, cli):
    plan = (sent / "audit.toml").read_text()
    second = shutil.copytree(sent, sent.with_name("second"))
    (sent / "audit.toml").write_text(plan.replace("mean better", "mean >= 0.6"))
    cli("pack", sent, "--reseal", "--allow-failing")
    cli("review", sent, "--reject", "--review", "review.json")
    found, changes = states(cli, sent, second)
    assert ("claim", "withdrawn") in found
    assert "C1, wording" in [one["name"] for one in changes["verdicts"]]


def test_own_labels_that_differ_or_cover_a_part_accuse_no_honest_report(sent, cli):
    def audit():
        report = cli("check", sent, "--truth", "mine.csv", "--format", "json").json
        return report["status"], {one["code"]: len(one["samples"]) for one in report["findings"]}

    (sent / "report.md").write_text("| Model | Accuracy |\n|-|-|\n| old | 66.7 |\n| new | 90.0 |\n")
    (sent / "split.json").write_text(json.dumps({"test": [f"s{number}" for number in range(120)]}))
    cli("pack", sent, "--reseal")
    mine = sent.parent / "mine.csv"
    _, usual = audit()
    write_labels(mine, [OTHER[LABELS[0]], *LABELS[1:]])
    assert audit() == ("pass", usual | {"claims.truth.differs": 1})
    write_labels(mine, LABELS[:90])
    assert audit() == ("pass", usual | {"claims.truth.part": 0})
    write_labels(mine, LABELS + LABELS[:9])
    assert audit()[0] == "fail"


def test_own_masks_are_no_relaxation_of_the_senders(example, cli):
    report = cli("check", example, "--truth", example.parent / "data/masks.npy", "--format", "json").json
    assert (report["status"], report["relaxed"]) == ("pass", [])
