"""A claim about one variant alone is about its own score."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from tables import scores, write

import glyphaudit

RIGHT = (np.arange(200) < 180).astype(int)


@pytest.mark.parametrize(
    ("claim", "verdict", "code"),
    [("mean >= 0.8", "supported", 0), ("mean >= 0.88", "inconclusive", 3), ("mean <= 0.8", "refuted", 1)],
)
def test_a_threshold_is_set_against_the_scores_interval(tmp_path, cli, claim, verdict, code):
    outcome = cli(
        "compare", scores(tmp_path / "m.csv", RIGHT, "correct"), "--claim", claim, "--format", "json"
    )
    [tested] = outcome.json["claims"]
    estimate, own = tested["tests"][0]["estimate"], tested["tests"][0]["comparison"]
    assert (outcome.code, tested["verdict"], outcome.json["comparisons"]) == (code, verdict, [])
    wilson = stats.binomtest(180, 200).proportion_ci(method="wilson")
    assert (estimate["low"], estimate["high"]) == pytest.approx(tuple(wilson))
    assert (own["baseline"], own["candidate"], own["candidate_mean"]) == ("", "m", 0.9)


@pytest.mark.parametrize("form", ["text", "markdown", "html", "junit", "sarif"])
def test_every_output_speaks_of_a_score(tmp_path, cli, form):
    path = scores(tmp_path / "m.csv", np.linspace(0.6, 0.9, 60), "dice")
    shown = " ".join(cli("compare", path, "--claim", "mean >= 0.85", "--format", form).out.split())
    assert "The mean dice of m is 0.7500" in shown
    assert "+0.75" not in shown
    assert "mean difference" not in shown


@pytest.mark.parametrize(
    ("name", "values", "claim", "words"),
    [
        ("accuracy", RIGHT, "mean >= 80", "write 0.8"),
        ("accuracy", RIGHT * 100, "mean >= 0.95", "Write 95"),
        ("wer", np.linspace(0.2, 0.6, 200), "mean <= 5", "write 0.05"),
        ("accuracy", RIGHT, "mean better", "needs two variants"),
        ("accuracy", RIGHT, "mean non-inferior 0.1", "needs two variants"),
    ],
)
def test_a_claim_that_would_pass_anything_is_refused(tmp_path, cli, name, values, claim, words):
    refused = cli("compare", scores(tmp_path / "m.csv", values, name), "--claim", claim)
    assert (refused.code, words in refused.err) == (2, True)


def test_dropped_samples_count_against_the_claim(tmp_path, compare):
    path = scores(tmp_path / "m.csv", np.where(RIGHT, 1, np.nan), "correct")
    [claim] = compare(path, "--claim", "mean >= 0.95", "--missing", "drop")["claims"]
    assert (claim["verdict"], claim["tests"][0]["comparison"]["filled"]) == ("inconclusive", [0.9, 1])


def test_the_kept_scores_do_not_bound_the_dropped_ones(tmp_path, compare):
    losses = np.linspace(0, 3, 120)
    path = scores(tmp_path / "m.csv", np.where(losses < 1, losses, np.nan), "loss")
    [claim] = compare(path, "--claim", "mean <= 1.1", "--missing", "drop")["claims"]
    assert claim["verdict"] == "inconclusive"


def test_a_missing_baseline_never_turns_a_difference_into_a_score(tmp_path, compare):
    (tmp_path / "a.csv").write_text("id,correct\n1,maybe\n")
    report = compare(
        tmp_path / "a.csv",
        scores(tmp_path / "b.csv", RIGHT, "correct"),
        "--score",
        "correct",
        "--claim",
        "mean >= 0.05",
    )
    assert (report["claims"][0]["verdict"], report["claims"][0]["tests"]) == ("unverified", [])


def test_a_metric_that_is_no_mean():
    true = np.arange(200) % 2
    predicted = np.where(RIGHT, true, 1 - true)
    [claim] = glyphaudit.compare(predicted, truth=true, metric="f1", claim="mean >= 0.75").claims
    assert (claim.verdict, claim.sentence) == ("supported", "The f1 of results is at least 0.75.")
    assert claim.tests[0].estimate.estimate == pytest.approx(metrics.f1_score(true, predicted))


def test_seeds_suites_and_repeating_patients(tmp_path, cli, compare):
    runs = write(tmp_path / "runs.csv", seed=range(5), accuracy=[0.91, 0.92, 0.9, 0.93, 0.91])
    assert cli("seeds", runs, "--claim", "mean >= 0.85").code == 0
    suite = write(tmp_path / "s.csv", task=np.arange(200) % 4, id=np.arange(200) // 4, correct=RIGHT)
    report = compare(suite, "--task-column", "task", "--aggregate", "mean", "--claim", "mean >= 0.7")
    assert report["claims"][0]["verdict"] == "supported"
    slices = write(tmp_path / "p.csv", id=range(200), patient=np.arange(200) // 20, correct=RIGHT)
    assert compare(slices, "--claim", "mean >= 0.8")["claims"][0]["verdict"] == "inconclusive"
