import numpy as np
import pandas as pd
import pytest

import glyphaudit


def board(levels, metric="dice", n=200):
    rng = np.random.default_rng(0)
    scores = np.array(levels)[:, None] + rng.normal(0, 0.03, n) + rng.normal(0, 0.03, (len(levels), n))
    names = np.repeat([f"m{i:03}" for i in range(len(levels))], n)
    return pd.DataFrame({"model": names, "id": np.arange(scores.size) % n, metric: scores.ravel()})


def ranks(report):
    return [(s.rank_low, s.rank_high, s.behind_leader) for s in report.scores if not s.suite]


def test_ranks_follow_the_direction_and_keep_ties_open():
    levels = [0.3, 0.7, 0.701, 0.5]
    assert ranks(glyphaudit.compare(board(levels), variant="model")) == [
        (4, 4, True),
        (1, 2, False),
        (1, 2, False),
        (3, 3, True),
    ]
    report = glyphaudit.compare(board(levels, "loss"), variant="model")
    assert ranks(report) == [(1, 1, False), (3, 4, True), (3, 4, True), (2, 2, True)]
    assert len(report.comparisons) == 6


def test_beyond_fifty_the_pairs_are_those_with_the_baseline_and_the_leader(tmp_path, cli):
    board(np.linspace(0.2, 0.8, 60), n=40).to_csv(tmp_path / "r.csv", index=False)
    command = ["compare", tmp_path / "r.csv", "--variant", "model", "--baseline", "m030"]
    pairs = cli(*command, "--format", "json").json["comparisons"]
    assert len(pairs) == 2 * 59 - 1
    assert all({c["baseline"], c["candidate"]} & {"m030", "m059"} and c["family"] == 1770 for c in pairs)
    text = cli(*command).out
    assert len(text.splitlines()) < 85
    assert "m059 leads in dice, but is not shown to beat m058" in text
    assert "<h2>Ranks</h2>" in cli(*command, "--format", "html").out


def test_too_many_variants_are_refused(tmp_path, cli):
    board([0.5] * 1001, n=2).to_csv(tmp_path / "r.csv", index=False)
    run = cli("compare", tmp_path / "r.csv", "--variant", "model", "--id", "id")
    assert (run.code, "the most is 1,000" in run.err) == (2, True)


def test_ranks_over_seeds_and_over_a_suite():
    by_seed = [[0.3, 0.5, 0.6], [0.31, 0.7, 0.65], [0.29, 0.6, 0.7], [0.3, 0.65, 0.6]]
    frame = pd.concat([board(levels).assign(seed=i) for i, levels in enumerate(by_seed)], ignore_index=True)
    expected = [(3, 3, True), (1, 2, False), (1, 2, False)]
    assert ranks(glyphaudit.compare(frame, variant="model")) == expected
    assert ranks(glyphaudit.seeds(frame.groupby(["model", "seed"], as_index=False).dice.mean())) == expected
    tasks = frame.rename(columns={"seed": "task"})
    report = glyphaudit.compare(tasks, variant="model", task_column="task", aggregate="mean")
    assert ranks(report) == [(3, 3, True), (2, 2, True), (1, 1, False)]


def test_a_metric_that_is_not_a_mean_is_ranked():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=300)
    wide = pd.DataFrame({"id": range(300), "label": truth})
    wide = wide.assign(
        **{name: truth + rng.normal(0, sd, 300) for name, sd in zip("abc", (2, 1, 1), strict=True)}
    )
    report = glyphaudit.compare(wide, prediction=list("abc"), metric="rmse")
    assert ranks(report) == [(3, 3, True), (1, 2, False), (1, 2, False)]


def test_variants_that_share_no_sample_could_have_any_rank():
    frame = board([0.2, 0.5, 0.8]).assign(id=range(600))
    assert ranks(glyphaudit.compare(frame, variant="model")) == [(1, 3, False)] * 3


def test_swe_bench_pro_ranks_in_one_command(cases, compare):
    models = sorted(path for path in (cases / "pass-swebench-pro").iterdir() if path.is_dir())
    scores = compare(*models, "--missing", "worst")["scores"]
    assert [(s["rank_low"], s["rank_high"]) for s in scores] == [(1, 1), (2, 3), (2, 3), (5, 5), (4, 4)]
    assert scores[0]["mean"] == pytest.approx(319 / 730)
