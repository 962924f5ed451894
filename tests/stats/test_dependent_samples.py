"""Samples that are not independent or not paired: unknown groups, time series and timings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import glyphaudit
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.core import Metric, RunScores, Samples, Task
from glyphaudit.core.times import time_order
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.clusters import Levels
from glyphaudit.stats.formulas import cr2
from glyphaudit.stats.inputs import Groups

UNDECLARED, FILE_ORDER = "pairing.independence.undeclared", "pairing.independence.file-order"


def audit(a, b, shared=None, claim="mean better", metric="reward", **options):
    """The verdict, and the codes of the findings about independence that are not mere notes."""
    columns = {"id": range(len(a))} | (shared or {})
    runs = {name: pd.DataFrame(columns | {metric: scores}) for name, scores in (("a", a), ("b", b))}
    report = glyphaudit.compare(runs, claim=claim, baseline="a", **options)
    return report.claims[0].verdict, [one.code for one in report.findings if one.severity != "note"]


def clustered(rng, groups, n=480):
    """A gain that holds over the rows, although three of eight groups lose."""
    of_row = rng.permutation(n) % groups
    a = rng.uniform(40, 60, n)
    return a, a + np.linspace(-3, 5, groups)[of_row] + rng.normal(0, 1, n), of_row


def test_six_sites_of_ten_rows():
    means, sizes = np.array([3.0, 2, 2, 1, -1, -1]), np.full(6, 10)
    plain = cr2(np.repeat(means, 10) + np.tile([1, -1], 30), Groups.of(None, 60), "sample")
    levels = Levels(means, sizes)
    assert (levels.fit.se / plain.se) ** 2 == pytest.approx(8.26, abs=0.005)
    assert levels.fit.interval(0.95)[0] == pytest.approx(-0.756, abs=0.0005)
    assert levels.move_together(plain, tried=20)
    assert levels.undo_the_lead(0.95)


def test_honest_tables_with_many_other_columns_pass():
    rng, needless = np.random.default_rng(11), 0
    for _ in range(30):
        n = int(rng.integers(150, 600))
        levels = rng.choice([2, 3, 6, 8, 12, 20, 50], 15)
        shared = {
            f"col_{letter}": rng.integers(0, k, n)
            for letter, k in zip("abcdefghijklmno", levels, strict=True)
        }
        # The gain is five standard errors, and some columns are strata whose gains differ by half of it.
        gain = 5 / n**0.5 * (1 + sum(rng.uniform(-0.5, 0.5, 50)[shared[f"col_{c}"]] for c in "abc"))
        a = rng.normal(50, 10, n)
        noise = rng.normal(0, 1, n)
        b = a + gain - gain.mean() + 5 / n**0.5 + noise - noise.mean()
        shared = {name: [f"v{value}" for value in own] for name, own in shared.items()}
        needless += audit(a, b, shared) != ("supported", [])
    assert needless <= 1


@pytest.mark.parametrize("title", ["donor", "zq7", "Herkunft", "well plate"])
@pytest.mark.parametrize("as_text", [True, False])
def test_clusters_are_doubted_under_any_title(title, as_text):
    a, b, groups = clustered(np.random.default_rng(1), 8)
    shared = {title: [f"x{one}" for one in groups] if as_text else groups}
    assert audit(a, b, shared, score="reward") == ("inconclusive", [UNDECLARED])


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"group": "zq"}, "inconclusive"),
        ({"independent": True}, "supported"),
        ({"ignore": "zq"}, "supported"),
    ],
)
def test_an_option_settles_an_unknown_column(options, verdict):
    a, b, groups = clustered(np.random.default_rng(1), 8)
    assert audit(a, b, {"zq": [f"x{one}" for one in groups]}, **options) == (verdict, [])


@pytest.mark.parametrize("claim", ["median better", "mean better 1%", "p35 higher", "mean non-inferior 0.1"])
def test_clusters_are_doubted_under_any_claim(claim):
    rng = np.random.default_rng(1)
    groups, a = rng.permutation(960) % 8, rng.normal(50, 0.3, 960)
    b = a + np.array([-3, -2, 3, 3, 2, 2, 2, 4])[groups] + rng.normal(0, 1, 960)
    assert audit(a, b, {"zq": [f"x{one}" for one in groups]}, claim) == ("inconclusive", [UNDECLARED])


@pytest.mark.parametrize("metric", ["f1", "auroc", "average_precision"])
def test_clusters_are_doubted_for_a_metric_that_is_no_mean(metric):
    rng = np.random.default_rng(2)
    groups, true = rng.permutation(2400) % 8, rng.integers(0, 2, 2400)
    skill = {"a": 1.2, "b": np.array([0.3, 0.4, 0.5, 3, 3, 3, 3, 3])[groups]}
    shared = {"id": range(2400), "zq": [f"x{one}" for one in groups], "label": true}
    runs = {
        name: pd.DataFrame(shared | {"prob": stats.norm.cdf(own * (true - 0.5) + rng.normal(size=2400))})
        for name, own in skill.items()
    }
    [claim] = glyphaudit.compare(runs, claim="mean better", baseline="a", metric=metric).claims
    assert (claim.support, claim.verdict) == ("for", "inconclusive")


@pytest.mark.parametrize("form", ["k{}_{}", "data/set 1/k{}/{}.png", "img-k{}-{}-left"])
def test_a_prefix_of_the_ids_is_tried_as_a_group(form):
    a, b, groups = clustered(np.random.default_rng(1), 8)
    ids = [form.format(group, row) for row, group in enumerate(groups)]
    runs = {name: pd.DataFrame({"id": ids, "reward": scores}) for name, scores in (("a", a), ("b", b))}
    [doubt] = glyphaudit.compare(runs, claim="mean better", baseline="a").claims[0].doubts
    assert (doubt.decisive, doubt.estimate.n) == (True, 8)
    assert glyphaudit.compare(runs, **doubt.options).comparisons[0].n_units == 8


def test_a_column_of_few_values_gets_a_note():
    a, b, groups = clustered(np.random.default_rng(1), 4)
    runs = {
        name: pd.DataFrame({"id": range(480), "zq": [f"x{one}" for one in groups], "reward": scores})
        for name, scores in (("a", a), ("b", b))
    }
    report = glyphaudit.compare(runs, claim="mean better", baseline="a")
    assert (report.status, [one.code for one in report.findings]) == (
        "pass",
        ["pairing.independence.few-values"],
    )


def over_time(differences, times):
    metric, n = Metric(name="reward", higher_is_better=True), len(differences)
    task = Task(Samples(Texts(map(str, range(n))), time=Texts(map(str, times))), {})
    sides = (
        RunScores.of_values(metric, np.zeros(n)),
        RunScores.of_values(metric, np.asarray(differences, float)),
    )
    return Estimand(task, ("a", "b"), sides, np.ones(n, bool))


def test_a_time_series_is_taken_in_blocks_whatever_the_order_of_its_rows():
    order = np.random.default_rng(0).permutation(40)
    found = over_time(np.repeat([3, 1, 2, -1], 10)[order], order).estimate()
    assert [found.low, found.high] == pytest.approx([-1.468, 3.968], abs=0.0005)


def test_blocks_never_narrow_an_interval():
    series = over_time(np.tile([3, -1], 100), range(200))
    rows = replace(series, task=Task(Samples(series.task.samples.ids), {}))
    assert (series.estimate().low, series.estimate().high) == (rows.estimate().low, rows.estimate().high)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%b %Y", "%Y%m%d"])
def test_times_are_ordered_as_they_are_written(form):
    order = np.random.default_rng(0).permutation(30)
    written = pd.date_range("2019-05-01", periods=30, freq="MS")[order].strftime(form)
    assert time_order(Texts(list(written))).tolist() == order.tolist()


def test_a_time_series_with_no_time_column_is_doubted():
    rng = np.random.default_rng(3)
    a, drift = rng.uniform(40, 60, 400), signal.lfilter([1], [1, -0.9], rng.normal(size=400))
    b = a + drift - drift.mean() + 0.5
    assert audit(a, b) == ("inconclusive", [FILE_ORDER])
    assert audit(a, b, independent=True) == ("supported", [])
    for order in (rng.permutation(400), np.argsort(b - a), np.argsort(a)):
        assert audit(a[order], b[order]) == ("supported", [])


def timings(a, b, claim="mean lower", metric="latency", **options):
    runs = {name: pd.DataFrame({metric: scores}) for name, scores in (("a", a), ("b", b))}
    return glyphaudit.compare(runs, claim=claim, baseline="a", unpaired=True, **options)


def test_unpaired_means_get_welch():
    rng = np.random.default_rng(4)
    a, b = rng.normal(50, 5, 80), rng.normal(45, 2, 130)
    report = timings(a, b)
    found = report.claims[0].tests[0].estimate
    assert (report.status, list(report.findings)) == ("pass", [])
    assert [found.low, found.high] == pytest.approx(
        stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    )
    assert [(one.expected, one.missing) for one in report.denominators] == [(80, 0), (130, 0)]


@pytest.mark.parametrize(("claim", "quantile"), [("median lower", 0.5), ("p95 lower 10%", 0.95)])
def test_unpaired_percentiles_are_each_variants_own(claim, quantile):
    rng = np.random.default_rng(4)
    a, b = rng.lognormal(4, 0.2, 300), rng.lognormal(3.6, 0.2, 200)
    [claim] = timings(a, b, claim).claims
    assert claim.verdict == "supported"
    assert claim.tests[0].estimate.estimate == pytest.approx(
        np.quantile(b, quantile) - np.quantile(a, quantile)
    )


def test_a_blank_unpaired_result_is_missing():
    a, b = np.arange(60) % 2.0, np.r_[np.arange(50) % 5 > 0, np.full(30, np.nan)]
    frames = {name: pd.DataFrame({"try": range(len(s)), "accuracy": s}) for name, s in (("a", a), ("b", b))}
    options = {"claim": "mean better", "baseline": "a", "unpaired": True, "score": "accuracy"}
    assert glyphaudit.compare(frames, **options).status == "fail"
    [claim] = glyphaudit.compare(frames, missing="drop", **options).claims
    assert (claim.verdict, claim.tests[0].comparison.filled) == ("inconclusive", pytest.approx((0, 0.375)))
    [claim] = glyphaudit.compare(frames, missing="worst", **options).claims
    assert claim.tests[0].estimate.estimate == pytest.approx(0)


def test_unpaired_runs_of_one_variant_are_groups():
    rng = np.random.default_rng(5)
    levels = {"a": [50, 40, 60], "b": [45, 55, 35]}
    rows = [
        (name, seed, t)
        for name, own in levels.items()
        for seed, m in enumerate(own)
        for t in rng.normal(m, 1, 99)
    ]
    table = pd.DataFrame(rows, columns=["model", "seed", "latency"])
    options = {"variant": "model", "seed": "seed", "baseline": "a", "unpaired": True}
    [claim] = glyphaudit.compare(table, claim="mean lower", **options).claims
    assert (claim.verdict, claim.tests[0].estimate.n) == ("inconclusive", 3)


@pytest.mark.parametrize(("gain", "verdict"), [(4.0, "inconclusive"), (12.0, "supported")])
def test_a_lead_over_a_single_run_must_survive_a_less_stable_baseline(gain, verdict):
    rng = np.random.default_rng(6)
    levels = [("a", 0, 0.0), *(("b", seed, gain + own) for seed, own in enumerate([-1, -0.5, 0, 0.5, 1]))]
    ease = rng.normal(50, 5, 300)
    table = pd.concat(
        pd.DataFrame(
            {"model": name, "seed": seed, "id": range(300), "reward": ease + rng.normal(level, 1, 300)}
        )
        for name, seed, level in levels
    )
    [claim] = glyphaudit.compare(
        table, claim="mean better", variant="model", seed="seed", baseline="a"
    ).claims
    assert (claim.support, claim.verdict) == ("for", verdict)


@pytest.mark.parametrize(("metric", "fall"), [("auroc", 0.25), ("average_precision", 0.5)])
def test_an_unseen_patient_takes_auroc_only_towards_chance(metric, fall):
    rng = np.random.default_rng(7)
    true, noise = rng.integers(0, 2, 1500), rng.normal(size=1500)
    shared = {"id": range(1500), "patient": np.arange(1500) // 50, "label": true}
    runs = {
        name: pd.DataFrame(shared | {"prob": stats.norm.cdf(gap * (true - 0.5) + noise)})
        for name, gap in (("a", 1.25), ("b", 1.63))
    }
    [claim] = glyphaudit.compare(
        runs, claim="mean better", baseline="a", metric=metric, group="patient"
    ).claims
    assert claim.tests[0].estimate.range_guard.unseen_low == pytest.approx(-fall, abs=0.02)
