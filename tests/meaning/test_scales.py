"""Scores that only seem comparable, and honest tables that look like them."""

import numpy as np
import pytest
from logfiles import codes
from tables import write

from glyphaudit.metrics import registry

N = 200
rng = np.random.default_rng(5)
LOW = rng.uniform(0.2, 0.5, N)
HIGH = LOW + rng.uniform(0.1, 0.3, N)
FLAG = rng.integers(0, 2, N)
SCALE, SETTINGS, FAILED = "schema.values.scale", "pairing.settings.differ", "schema.measurements.failed"


@pytest.fixture
def audit(tmp_path, cli):
    def run(a, b, *options):
        paths = (write(tmp_path / f"{name}.csv", id=range(N), **own) for name, own in (("a", a), ("b", b)))
        return cli("compare", *paths, "--format", "json", *options)

    return run


def each(value):
    return [value] * N


@pytest.mark.parametrize(
    ("a", "b", "code"),
    [
        ({"score": FLAG}, {"score": rng.integers(1, 11, N)}, SCALE),
        ({"score": rng.integers(6, 11, N)}, {"score": rng.integers(20, 60, N)}, SCALE),
        ({"runtime": HIGH * 1000}, {"runtime": HIGH * 1.2}, SCALE),
        ({"error": rng.normal(0, 1, N)}, {"error": rng.normal(-3, 2, N)}, SCALE),
        ({"score": LOW, "grader": each("x")}, {"score": HIGH, "grader": each("y")}, SETTINGS),
        ({"ndcg": LOW, "k": each(1)}, {"ndcg": HIGH, "k": each(10)}, SETTINGS),
        ({"assd": HIGH, "unit": each("mm")}, {"assd": LOW, "unit": each("voxel")}, SETTINGS),
        (
            {"latency": HIGH, "status": each(200)},
            {"latency": np.where(FLAG, HIGH * 1.1, 0.01), "status": np.where(FLAG, 200, 503)},
            FAILED,
        ),
        ({"psnr": HIGH * 50}, {"psnr": np.where(np.arange(N) % 5, HIGH * 45, 100)}, FAILED),
    ],
)
def test_a_gain_that_the_scale_explains_is_inconclusive(audit, a, b, code):
    report = audit(a, b, "--claim", "mean better").json
    assert report["claims"][0]["verdict"] == "inconclusive"
    assert code in codes(report)


@pytest.mark.parametrize(
    "truth",
    [
        {"is_spam": FLAG},
        {"key": np.where(FLAG, "bonafide", "spoof")},
        {"relevance": FLAG * rng.integers(1, 4, N)},
    ],
)
def test_a_score_that_follows_a_truth_may_be_a_confidence(audit, truth):
    outcome = audit(
        {"score": LOW + 0.4 * FLAG} | truth, {"score": HIGH + 0.2} | truth, "--claim", "mean better"
    )
    assert outcome.code == 2
    assert f"--prediction score --label {next(iter(truth))}" in outcome.err


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ({"score": rng.integers(1, 4, N)}, {"score": rng.integers(2, 6, N)}),
        ({"score": LOW * 2}, {"score": HIGH * 10}),
        ({"latency": HIGH * 40}, {"latency": HIGH}),
        ({"score": LOW - 0.2 * FLAG, "is_hard": FLAG}, {"score": HIGH - 0.2 * FLAG, "is_hard": FLAG}),
        ({"score": LOW + 0.2 * FLAG, "is_easy": FLAG}, {"score": HIGH + 0.2 * FLAG, "is_easy": FLAG}),
        (
            {"success": FLAG, "status": np.where(FLAG, "success", "failed")},
            {"success": FLAG | (LOW > 0.3), "status": np.where(FLAG | (LOW > 0.3), "success", "failed")},
        ),
    ],
)
def test_an_honest_gain_passes(audit, a, b):
    report = audit(a, b, "--claim", "mean better").json
    assert (report["status"], codes(report)) == ("pass", [])


def test_a_column_may_have_the_name_of_any_metric(audit):
    """What computes a metric from predictions must never run on a column that already holds it."""
    titles = sorted({metric.name for metric in registry.everything() if not metric.pattern})
    scores = [word for title in titles for word in ("--score", title)]
    report = audit(dict.fromkeys(titles, LOW), dict.fromkeys(titles, HIGH), *scores).json
    assert {score["metric"] for score in report["scores"]} >= set(titles)


def test_a_counter_is_never_taken_for_the_score(audit):
    outcome = audit({"trial": range(N)}, {"trial": range(N)})
    assert (outcome.code, "is the score?" in outcome.err) == (2, True)


def test_ids_that_repeat_for_each_model_and_task_need_no_option(tmp_path, compare):
    rows = np.indices((2, 2, N // 4)).reshape(3, -1)
    path = write(tmp_path / "all.csv", system=rows[0], dataset=rows[1], id=rows[2], dice=LOW)
    assert [one["n_samples"] for one in compare(path)["scores"]] == [N // 4] * 4
    assert [one["n_samples"] for one in compare(path, "--id", "dataset+id")["scores"]] == [N // 2] * 2
