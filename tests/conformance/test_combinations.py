"""Metrics in combination with groups, seeds, suites, slices, missing samples and further variants."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from scipy import stats
from sklearn import metrics

import glyphaudit
from glyphaudit import engine
from glyphaudit.api import compare_request

WORDS = ["the", "cat", "sat", "on", "a", "mat", "while", "one", "dog", "ran", "in", "town"]
REFERENCES = {
    "dice": lambda rows: rows.dice.mean(),
    "hd95": lambda rows: rows.hd95.mean(),
    "f1": lambda rows: metrics.f1_score(rows.label, rows.prediction),
    "auroc": lambda rows: metrics.roc_auc_score(rows.label, rows.probability),
    "rmse": lambda rows: metrics.root_mean_squared_error(rows.label, rows.prediction),
    "spearman": lambda rows: stats.spearmanr(rows.label, rows.prediction)[0],
    "wer": lambda rows: np.mean([text.split().count("zz") / 8 for text in rows.hypothesis]),
}
AGGREGATES = {
    "mean": lambda table, _: table.mean(),
    "weighted": lambda table, sizes: np.average(table.mean(0), weights=sizes),
    "median": lambda table, _: np.median(table.mean(0)),
    "iqm": lambda table, _: stats.trim_mean(table, 0.25, axis=None),
}


def results(metric, rng, truth, skill):
    n, label = len(truth), (truth > 0.5).astype(int)
    right, noise = rng.random(n) < skill, rng.normal(0, 1 - skill, n)
    words = np.where(rng.random((n, 8)) < skill, WORDS[:8], "zz")
    return {
        "dice": {"dice": 100 * (0.8 * skill + 0.2 * rng.random(n))},
        "hd95": {"hd95": rng.gamma(4, 1 - skill, n)},
        "f1": {"label": label, "prediction": np.where(right, label, 1 - label)},
        "auroc": {"label": label, "probability": 1 / (1 + np.exp(0.5 - label - 2 * noise))},
        "wer": {"reference": " ".join(WORDS[:8]), "hypothesis": list(map(" ".join, words))},
    }.get(metric, {"label": truth, "prediction": truth + noise / 2})


def study(metric, rng, seeds, has_gaps):
    frames = []
    for task, n in (("t1", 40), ("t2", 48), ("t3", 56)):
        ids, truth = [f"{task}_{i}" for i in range(n)], rng.permutation(n) / n + 0.001
        shared = {"id": ids, "task": task, "ward": [f"{task}_{i % 11}" for i in range(n)]}
        shared |= {"site": np.arange(n) % 2, "age": rng.integers(20, 80, n)}
        for model, skill in (("A", 0.6), ("B", 0.85), ("C", 0.7)):
            kept = (np.arange(n) > 1) | (model != "B") | (not has_gaps)
            for seed in range(seeds):
                own = results(metric, rng, truth, skill)
                frames.append(pd.DataFrame(shared | own | {"model": model, "seed": seed})[kept])
    return pd.concat(frames, ignore_index=True)


def b_less_a(report):
    """The numbers of the suite's pair and of its slices that no level of confidence changes."""
    pairs = [one for one in report.comparisons if one.part == "suite"]
    [pair] = [one for one in pairs if {one.baseline, one.candidate} == {"A", "B"}]
    sign = 1 if pair.baseline == "A" else -1
    slices = [one for one in report.slices if (one.part, one.difference) == ("suite", pair.difference)]
    estimates = [pair.mean, *(one.mean for one in slices)]
    bounds = sorted(sign * end for end in pair.filled or ())
    return [*(sign * one.estimate for one in estimates), *(one.se for one in estimates), *bounds]


@pytest.mark.parametrize("case", range(14))
def test_a_pair_has_the_right_numbers_however_it_is_given(case, tmp_path):
    rng = np.random.default_rng(case)
    metric, how = list(REFERENCES)[case % 7], list(AGGREGATES)[case % 4]
    seeds, has_gaps, is_grouped = rng.choice([1, 3]), *(rng.random(2) < 0.5)
    frame = study(metric, rng, seeds, has_gaps)
    options = {"variant": "model", "baseline": "A", "seed": "seed", "metric": metric, "by": "site"}
    options |= {"task_column": "task", "aggregate": how, "where": {"age>=": 25}, "missing": "drop"}
    options |= {"group": "ward"} if is_grouped else {}
    found = b_less_a(glyphaudit.compare(frame, **options))

    def aggregate(rows):
        table = rows.groupby(["seed", "task"]).apply(REFERENCES[metric]).unstack()
        return AGGREGATES[how](table.to_numpy(), rows.groupby("task").size())

    kept = frame[(frame.age >= 25) & frame.id.isin(frame.id[frame.model == "B"])]
    parts = [kept, kept[kept.site == 0], kept[kept.site == 1]]
    expected = [aggregate(rows[rows.model == "B"]) - aggregate(rows[rows.model == "A"]) for rows in parts]
    assert found[:3] == pytest.approx(expected)
    assert len(found) == (8 if has_gaps else 6)

    frame[frame.model != "C"].sample(frac=1, random_state=case).to_parquet(tmp_path / "pair.parquet")
    shuffled_swapped_and_alone = glyphaudit.compare(tmp_path / "pair.parquet", **options | {"baseline": "B"})
    assert b_less_a(shuffled_swapped_and_alone) == pytest.approx(found)


def table(**columns):
    return pd.DataFrame(columns).rename_axis("id").reset_index()


@pytest.mark.parametrize("metric", ["auroc", "average_precision", "f1", "recall"])
def test_seeds_or_a_suite_do_not_narrow_the_interval_of_five_positives(metric):
    rng, label = np.random.default_rng(0), (np.arange(400) < 5).astype(int)
    runs = [table(label=label, probability=rng.random(400) * 0.52 + lift * label) for lift in (0.25, 0.47)]
    seeded = [pd.concat([run.assign(seed=seed) for seed in range(3)]) for run in runs]
    alone, *pooled = (
        report.comparisons[-1].mean
        for report in (
            glyphaudit.compare(*runs, metric=metric),
            glyphaudit.compare(*seeded, metric=metric, seed="seed"),
            glyphaudit.compare(
                *(run.assign(task="t") for run in runs), metric=metric, task_column="task", aggregate="mean"
            ),
        )
    )
    assert [one.low for one in pooled] == pytest.approx([alone.low] * 2)


def test_a_suites_own_pass_rate_allows_for_an_outright_failure():
    perfect = table(accuracy=np.ones(40, int), task="t")
    report = glyphaudit.compare(perfect, task_column="task", aggregate="mean", claim="mean >= 0.92")
    assert report.claims[0].verdict == "inconclusive"  # at 0.92, all 40 are right 3.6% of the time


@pytest.mark.parametrize(
    ("metric", "scale"),
    [("pearson", 1), ("pearson", 0.2), ("spearman", 0.2), ("rmse", 1), ("mae", 1), ("r2", 1)],
)
def test_leaving_out_the_worst_predictions_earns_no_pass(metric, scale):
    rng = np.random.default_rng(0)
    truth = np.sort(rng.uniform(0, 5, 600))
    a, b = (table(label=truth, prediction=scale * (truth + rng.normal(0, sd, 600))) for sd in (0.5, 0.3))
    b.loc[570:, "prediction"] = 0.01
    whole = glyphaudit.compare(a, b, metric=metric).comparisons[0].mean.estimate
    report = glyphaudit.compare(a, b[:570], metric=metric, missing="drop", claim="mean better")
    low, high = report.comparisons[0].filled
    assert report.claims[0].verdict == "inconclusive"
    assert low <= whole <= high


@pytest.mark.parametrize("metric", ["macro_f1", "macro_precision", "mcc"])
def test_missing_predictions_may_have_been_of_the_rare_classes(metric):
    rng = np.random.default_rng(0)
    truth = np.repeat(range(5), [360, 180, 20, 20, 20])
    a, b = (table(label=truth, prediction=np.where(rng.random(600) < p, truth, 0)) for p in (0.9, 0.99))
    b.loc[:39, "prediction"] = rng.choice([2, 3, 4], 40, p=[0.5, 0.3, 0.2])
    whole = glyphaudit.compare(a, b, metric=metric).comparisons[0].mean.estimate
    low, high = glyphaudit.compare(a, b[40:], metric=metric, missing="drop").comparisons[0].filled
    assert low <= whole <= high


@pytest.mark.parametrize("name", ["dice", "wer"])
def test_tasks_in_percent_and_in_fractions_are_not_averaged(name):
    rng, task = np.random.default_rng(0), np.repeat(["a", "b"], 50)
    scale = np.where(task == "a", 100, 1)
    runs = [table(task=task, **{name: scale * rng.uniform(0.6, 0.8, 100)}) for _ in "AB"]
    with pytest.raises(glyphaudit.UsageError, match='"a" is in percent'):
        glyphaudit.compare(*runs, task_column="task", aggregate="mean")
    scales = pd.DataFrame({"task": ["a", "b"], "low": 0, "high": [100, 1]})
    report = glyphaudit.compare(*runs, task_column="task", aggregate="mean", normalise=scales)
    assert report.scores[-1].mean == pytest.approx(0.7, abs=0.02)


def test_a_task_of_zeros_is_on_the_scale_of_its_file():
    rng, task = np.random.default_rng(0), np.repeat(["hard", "easy"], 100)
    a, b = (table(task=task, accuracy=100 * ((task == "easy") & (rng.random(200) < p))) for p in (0.8, 0.99))
    options = {"task_column": "task", "aggregate": "mean", "missing": "drop", "claim": "mean better"}
    report = glyphaudit.compare(a[40:], b, **options)
    low, high = report.comparisons[-1].filled
    assert (report.claims[0].verdict, high - low) == ("inconclusive", pytest.approx(20))


@pytest.mark.parametrize(("wins", "support"), [(5, "open"), (12, "for")])
def test_the_bootstrap_of_a_metric_that_is_no_mean_is_guarded(wins, support):
    label = np.arange(200) % 2
    a, b = (table(label=label, prediction=label ^ (np.arange(200) < wrong)) for wrong in (3 + wins, 3))
    request = compare_request([("a", a), ("b", b)], {"metric": "macro_f1", "claim": "mean better"})
    claim = replace(request.bare.claims[0], interval="bootstrap")
    plan = replace(request.bare, claims=(claim,))
    [test] = engine.run(replace(request, bare=plan)).report.claims[0].tests
    assert (test.estimate.method, test.estimate.low > 0, test.support) == ("group bootstrap", True, support)


@pytest.mark.parametrize("shared", ["patient", "id"])
def test_a_sample_that_every_task_holds_does_not_count_four_times(shared):
    def run(errors):
        truth = np.random.default_rng(0).normal(5, 2, 800)
        rows = table(task=np.repeat(list("abcd"), 200), label=truth, prediction=truth + np.tile(errors, 4))
        return rows.assign(**{shared: np.tile(np.arange(200), 4)})

    rng = np.random.default_rng(1)
    errors = rng.normal(size=200)
    runs = [run(errors), run(0.9 * rng.permutation(errors))]
    options = {"metric": "rmse", "task_column": "task", "aggregate": "mean", "claim": "mean better"}
    assert glyphaudit.compare(*runs, independent=True, **options).claims[0].verdict == "supported"
    assert glyphaudit.compare(*runs, **options).claims[0].verdict == "inconclusive"
