"""From a sender's run folders to the recipient's acceptance, with no plan written by hand."""

import random

from buckets import upload

REPORT = """# Cats and dogs

We trained each model with three seeds, and scored it on 400 test images.

| Model | Accuracy |
|---|---|
| sgd | {sgd:.1f} |
| rf | {rf:.1f} |
"""
LABELS = random.Random(0).choices(["cat", "dog"], k=400)
OTHER = {"cat": "dog", "dog": "cat"}


def write_runs(folder, model, accuracy):
    """Returns the mean accuracy in percent."""
    noise, right = random.Random(model), 0
    for seed in range(3):
        predicted = [label if noise.random() < accuracy else OTHER[label] for label in LABELS]
        right += sum(map(str.__eq__, predicted, LABELS))
        rows = "".join(f"img{n},{LABELS[n]},{one}\n" for n, one in enumerate(predicted))
        (run := folder / model / f"seed_{seed}").mkdir(parents=True, exist_ok=True)
        (run / "test.csv").write_text("id,y_true,y_pred\n" + rows)
    return right / 12


def test_a_delivery_is_rejected_sent_again_and_accepted(tmp_path, bucket, cli, monkeypatch):
    def run(*words, code=0):
        outcome = cli(*words)
        assert outcome.code == code, outcome.out + outcome.err
        return outcome

    def train(rf):
        scores = {"sgd": write_runs(work, "sgd", 0.8), "rf": write_runs(work, "rf", rf)}
        (work / "report.md").write_text(REPORT.format(**scores))

    monkeypatch.chdir(tmp_path)
    work = tmp_path / "work"
    train(rf=0.9)
    run("init", work, "--claim", "rf beats sgd")
    plan = (work / "audit.toml").read_text()
    run("report", work)
    run("pack", work, "-o", "first.zip")
    run("check", "--headless", "first.zip")

    (tmp_path / "mine.csv").write_text("id,label\n" + "".join(f"img{n},{x}\n" for n, x in enumerate(LABELS)))
    terms = ("--claim", "rf has accuracy >= 0.95", "--truth", "mine.csv")
    report = run("check", "first.zip", *terms, "--format", "json", code=1).json
    verdicts = [(claim["stated_by"], claim["verdict"]) for claim in report["claims"]]
    assert verdicts == [("sender", "supported"), ("recipient", "refuted")]
    run("review", "first.zip", *terms, "--reject", "--review", "first.json", "-o", "note.md")
    assert "0.95" in (tmp_path / "note.md").read_text()

    train(rf=0.985)
    run("report", work)
    run("pack", work, "--reseal", "-o", "second.zip")
    assert (work / "audit.toml").read_text() == plan
    second = upload("second.zip", f"{bucket}/second.zip")

    changes = run(
        "diff", "first.zip", second, *terms, "--review", "first.json", "--format", "json", code=1
    ).json
    assert [(ask["kind"], ask["state"]) for ask in changes["requests"]] == [("claim", "fixed")]
    assert any(one["text"].startswith("| rf | 98.") for one in changes["text"])
    run("review", second, *terms, "--accept", "--reviewer", "lead", "--review", "second.json")
    assert (
        "accepted by lead"
        in run("check", second, *terms, "--review", "second.json", "--fail-on", "warning").out
    )
