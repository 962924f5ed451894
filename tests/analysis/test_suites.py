import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glyphaudit
from glyphaudit.model import UsageError

GAINS = {"a": 0.2, "b": 0.15, "c": -0.1, "d": 0.25, "e": 0.1, "f": 0.3}


def suite(seeds=(0,)):
    rng = np.random.default_rng(0)
    frames = []
    for place, (task, gain) in enumerate(GAINS.items()):
        luck = rng.random(100 + 40 * place)
        for model, rate in (("baseline", 0.3 + place / 20), ("ours", 0.3 + place / 20 + gain)):
            for seed in seeds:
                right = luck + rng.normal(0, 0.05, len(luck)) < rate
                columns = {"model": model, "task": task, "seed": seed, "id": range(len(luck))}
                frames.append(pd.DataFrame(columns | {"accuracy": right.astype(int)}))
    return pd.concat(frames, ignore_index=True)


def audit(frame, **options):
    usual = {"variant": "model", "task_column": "task", "aggregate": "mean", "claim": "mean better"}
    return glyphaudit.compare(frame, **usual | options)


def overall(report):
    return {score.variant: score.mean for score in report.scores if score.task == "suite"}


def expected(rows, how):
    table = rows.pivot_table("accuracy", "seed", "task").to_numpy()
    if how == "weighted":
        return rows.accuracy.mean()
    return stats.trim_mean(table, 0.25, axis=None) if how == "iqm" else getattr(np, how)(table.mean(0))


@pytest.mark.parametrize("seeds", [(0,), (1, 2, 3)])
@pytest.mark.parametrize("how", ["mean", "weighted", "median", "iqm"])
def test_the_claim_is_about_the_aggregate(how, seeds):
    frame = suite(seeds)
    report = audit(frame, aggregate=how)
    values = {model: expected(rows, how) for model, rows in frame.groupby("model")}
    assert overall(report) == pytest.approx(values)
    [test] = report.claims[0].tests
    assert test.estimate.estimate == pytest.approx(values["ours"] - values["baseline"])
    assert (report.status, test.comparison.task, test.comparison.opposite_tasks) == ("pass", "suite", ("c",))
    assert test.comparison.probability_of_improvement == pytest.approx(5 / 6)
    assert (test.estimate.variation is not None) == (len(seeds) > 1)


def test_without_an_aggregate_the_claim_must_hold_for_each_task():
    assert audit(suite(), aggregate=None).claims[0].verdict == "refuted"
    assert audit(suite(), aggregate=None, task=["d", "f"]).claims[0].verdict == "supported"


@pytest.mark.parametrize("missing", ["error", "drop", "worst"])
def test_a_task_that_one_variant_lacks_never_changes_the_denominator(missing):
    report = audit(suite().query("model == 'baseline' or task != 'c'"), missing=missing)
    assert (list(overall(report)), report.claims[0].support) == (["baseline"], "open")
    assert "no scores for c" in report.claims[0].unmeasured


def test_missing_samples_are_imputed_against_the_claim():
    frame = suite()
    lost = (frame.model == "ours") & (frame.accuracy == 0)
    assert audit(frame[~(lost & (frame.id < 5))], missing="drop").claims[0].support == "for"
    assert (
        audit(frame[~((frame.model == "ours") & (frame.id > 60))], missing="drop").claims[0].support == "open"
    )


def test_normalised_scores():
    frame = suite()
    ranges = pd.DataFrame({"task": list(GAINS), "low": [0.25, 0, 0, 0.5, 0, 0], "high": 1.0})
    means = frame.pivot_table("accuracy", "task", "model")
    low = ranges.set_index("task").low
    assert overall(audit(frame, normalise=ranges)) == pytest.approx(
        dict(means.sub(low, axis=0).div(1 - low, axis=0).mean())
    )
    for wrong in (ranges[1:], ranges.assign(high=0.0)):
        assert audit(frame, normalise=wrong).claims[0].verdict == "unverified"


def test_an_identical_copy_is_a_regression_gate(tmp_path, cli):
    rows = suite().query("model == 'ours'").drop(columns=["model", "seed"])
    for name in ("old.csv", "new.csv"):
        rows.to_csv(tmp_path / name, index=False)
    gate = ["--task-column", "task", "--aggregate", "mean", "--claim", "mean non-inferior 0.001"]
    command = ["compare", tmp_path / "old.csv", tmp_path / "new.csv", *gate]
    assert (cli(*command).code, cli(*command, "--basis", "observed").code) == (3, 0)
    assert cli(*command).out.count("identical scores") == 1


def test_a_group_counts_once_across_tasks():
    one = suite().query("task == 'a'")
    frame = pd.concat([one.assign(task=name) for name in "abcd"], ignore_index=True)
    grouped = audit(frame.assign(patient=frame.id), group="patient").claims[0].tests[0].estimate
    single = audit(one).claims[0].tests[0].estimate
    assert (grouped.n, grouped.low) == (100, pytest.approx(single.low, abs=0.002))


def test_each_task_has_its_own_truth():
    frame = suite().assign(prediction=lambda rows: rows.accuracy).drop(columns="accuracy")
    truth = frame.query("model == 'ours'")[["task", "id"]].assign(label=1)
    assert overall(audit(frame, truth=truth, metric="accuracy")) == pytest.approx(overall(audit(suite())))


@pytest.mark.parametrize("how", ["mean", "median", "iqm"])
def test_a_suite_of_training_runs(how):
    frame = suite((1, 2, 3, 4)).groupby(["model", "task", "seed"], as_index=False).accuracy.mean()
    wide = frame.pivot_table("accuracy", ["task", "seed"], "model").add_suffix("_accuracy").reset_index()
    for table in (frame, wide):
        report = glyphaudit.seeds(table, task_column="task", aggregate=how, claim="mean better")
        assert overall(report) == pytest.approx(
            {m: expected(rows, how) for m, rows in frame.groupby("model")}
        )
        assert (report.status, report.claims[0].tests[0].estimate.n) == ("pass", 4)
    crashed = glyphaudit.seeds(frame[:-1], task_column="task", aggregate=how, claim="mean better")
    assert crashed.claims[0].verdict == "unverified"


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"task_column": None, "where": "task=a"}, "task_column"),
        ({"aggregate": None, "normalise": "ranges.csv"}, "aggregate"),
        ({"claim": "median better"}, "median"),
        ({"claim": "mean non-inferior 2"}, "whole range"),
        ({"task": "z"}, "no task"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, word):
    with pytest.raises(UsageError, match=word):
        audit(suite(), **options)


@pytest.mark.parametrize("form", ["text", "markdown", "html", "junit", "sarif"])
def test_every_format_names_the_task_that_moved_the_other_way(tmp_path, cli, form):
    suite((1, 2)).to_csv(tmp_path / "r.csv", index=False)
    options = [
        "--variant",
        "model",
        "--task-column",
        "task",
        "--aggregate",
        "mean",
        "--claim",
        "mean >= 0.15",
    ]
    out = " ".join(cli("compare", tmp_path / "r.csv", *options, "--format", form).out.split())
    assert "1 of 6 tasks moved the other way" in out
    assert "larger source of variation" in out


def test_the_same_samples_in_every_task_raise_a_doubt():
    rng = np.random.default_rng(1)
    gain = rng.normal(size=60)
    gain = 0.1 * (gain - gain.mean()) + 0.02
    frames = [
        pd.DataFrame({"model": model, "task": f"blur{level}", "id": range(60)}).assign(
            accuracy=0.5 + (model == "ours") * gain + rng.normal(0, 0.02, 60)
        )
        for model in ("baseline", "ours")
        for level in range(12)
    ]
    frame = pd.concat(frames, ignore_index=True)
    [claim] = audit(frame).claims
    assert (claim.support, claim.verdict, claim.doubts[0].estimate.n) == ("for", "inconclusive", 60)
    assert audit(frame, independent=True).claims[0].verdict == "supported"
    assert audit(frame, group_pattern="(.+)").claims[0].tests[0].estimate.low == claim.doubts[0].estimate.low
    assert audit(suite()).findings == ()


def test_a_seed_is_a_copy_only_if_it_is_one_on_every_task():
    frame = suite((1, 2, 3))
    first, last = (frame.query(f"model == 'ours' and seed == {seed}") for seed in (1, 3))
    frame.loc[last.index[:100], "accuracy"] = first.accuracy[:100].to_numpy()
    assert audit(frame).claims[0].doubts == ()
    frame.loc[last.index, "accuracy"] = first.accuracy.to_numpy()
    assert audit(frame).claims[0].doubts[0].estimate.variation.seeds == 2


def test_a_doubt_is_read_into_all_tasks_at_once():
    rng = np.random.default_rng(0)
    rows = [
        (model, task, seed, epoch, 0.6 + 0.2 * (model == "new" and epoch == 1) + rng.normal(0, 0.01))
        for model in ("base", "new")
        for task in "pqr"
        for seed in range(4)
        for epoch in range(4)
    ]
    curves = pd.DataFrame(rows, columns=["model", "task", "seed", "epoch", "val_acc"])
    options = {"variant": "model", "task_column": "task", "aggregate": "mean", "claim": "mean >= 0.05"}
    report = glyphaudit.seeds(curves, score="val_acc", pick="best:val_acc", **options)
    assert report.claims[0].verdict == "inconclusive"


@pytest.mark.parametrize("how", ["mean", "weighted", "median", "iqm"])
def test_the_report_written_for_a_suite_passes_its_own_audit(tmp_path, cli, how):
    suite().to_csv(tmp_path / "results.csv", index=False)
    (tmp_path / "audit.toml").write_text(
        f'version = 1\n[samples]\ntask_column = "task"\n[results]\nvariant = "model"\naggregate = "{how}"\n'
        '[[variants]]\npath = "results.csv"\n[[claims]]\nclaim = "mean better"\n'
    )
    assert cli("report", tmp_path).code == 0
