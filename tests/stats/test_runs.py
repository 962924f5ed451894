"""Seeds with samples, folds, suites and ranks, against the textbook formulas and SciPy."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats as scipy_stats

from glyphaudit import stats

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
UNIT = (0.0, 1.0)


def t(df):
    return scipy_stats.t.ppf(0.975, df)


def seeded(k, n=60, seed=0, seed_sd=0.05):
    rng = np.random.default_rng(seed)
    return rng.normal(0, seed_sd, (k, 1)) + rng.normal(0, 0.3, n) + rng.normal(0, 0.1, (k, n))


def mse(table):
    residuals = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    return np.square(residuals).sum() / ((table.shape[0] - 1) * (table.shape[1] - 1))


def effect(a, b, **options):
    runs = stats.Runs.of_means(np.vstack([a, b]))
    return stats.runs_effect(runs, range(len(a)), range(len(a), len(a) + len(b)), **options)


def test_paired_seeds_follow_the_two_way_analysis_of_variance():
    a, b = seeded(4), seeded(4, seed=1)
    d, e = b - a, effect(a, b, paired=True)
    over_seeds, over_samples = d.mean(1).var(ddof=1) / 4, d.mean(0).var(ddof=1) / 60
    reach = np.sqrt(t(3) ** 2 * over_seeds + t(59) ** 2 * (over_samples - mse(d) / 240))
    assert (e.low, e.high) == pytest.approx((d.mean() - reach, d.mean() + reach))
    assert (e.variation.seed_se**2, e.variation.sample_se**2) == pytest.approx((over_seeds, over_samples))
    at_p = effect(a, b, paired=True, level=1 - e.p)
    assert min(abs(at_p.low), abs(at_p.high)) < 0.01 * e.se


def test_unpaired_seeds_use_welch():
    a, b = seeded(3), seeded(6, seed=1)
    welch = scipy_stats.ttest_ind(b.mean(1), a.mean(1), equal_var=False)
    rest = (b.mean(0) - a.mean(0)).var(ddof=1) / 60 - mse(a) / 180 - mse(b) / 360
    reach = np.sqrt((np.ptp(welch.confidence_interval()) / 2) ** 2 + t(59) ** 2 * rest)
    e = effect(a, b)
    assert (e.high - e.low) / 2 == pytest.approx(reach)


def test_one_run_each_is_the_interval_over_samples():
    a, b, groups = seeded(1), seeded(1, seed=1), np.arange(60) ** 2 % 11
    ours = stats.runs_effect(stats.Runs.of_means(np.vstack([a, b]), groups=groups), [0], [1])
    plain = stats.paired_effect(a[0], b[0], groups=groups)
    assert (ours.low, ours.high, ours.variation) == (
        pytest.approx(plain.low),
        pytest.approx(plain.high),
        None,
    )


def test_a_single_run_is_assumed_to_vary_as_the_others_do():
    b = seeded(5)
    e = effect(seeded(1, seed=1), b)
    assert e.variation.seed_se == pytest.approx(b.mean(1).std(ddof=1) * np.sqrt(1 + 1 / 5))
    assert "single run" in e.cautions[0]


def test_a_jackknifed_mean_gives_the_same_interval():
    table = np.vstack([seeded(3), seeded(3, seed=1)])
    without = (table.sum(1, keepdims=True) - table) / 59
    runs = stats.Runs.of_jackknife(table.mean(1), without, np.ones(60), samples=60)
    assert stats.runs_effect(runs, [0, 1, 2], [3, 4, 5]).low == pytest.approx(
        effect(table[:3], table[3:]).low
    )


def test_copies_of_one_run_add_no_evidence():
    runs = stats.Runs.of_means([[0] * 5] * 3 + [[1] * 5] * 3, bounds=UNIT)
    e = stats.runs_effect(runs, [0, 1, 2], [3, 4, 5], paired=True)
    assert e.low <= stats.runs_effect(runs, [0], [3]).low + 1e-12


def test_it_says_whether_seeds_or_samples_would_settle_it():
    noise = np.random.default_rng(0).normal(0, 0.01, (4, 60))
    by_seed = effect(noise, np.array([[0.2], [-0.1], [0.15], [-0.05]]) + noise[::-1], paired=True)
    seeds, samples = stats.seeds_or_samples_needed(by_seed, 0.05)
    assert (60 < seeds < 90, samples) == (True, None)
    seeds, samples = stats.seeds_or_samples_needed(effect(noise, seeded(1) + noise[::-1], paired=True), 0.05)
    assert (seeds, 200 < samples < 500) == (None, True)


@pytest.mark.parametrize(("folds", "results"), [(10, 10), (5, 15)])
def test_nadeau_bengio(folds, results):
    a, b = np.random.default_rng(0).uniform(0.7, 0.9, (2, results))
    e = stats.over_folds(stats.paired_effect(a, b, continuous=True), folds)
    se = np.std(b - a, ddof=1) * np.sqrt(1 / results + 1 / (folds - 1))
    assert (e.low, e.high) == pytest.approx(scipy_stats.t.interval(0.95, results - 1, np.mean(b - a), se))
    assert e.guard_low <= e.low + 1e-12


@pytest.mark.parametrize("shape", [(1, 7), (3, 10), (5, 27), (2, 1)])
def test_aggregates_equal_scipys(shape):
    rng = np.random.default_rng(0)
    a, b, weights = rng.random(shape).round(1), rng.random(shape).round(1), rng.integers(1, 99, shape[1])
    assert stats.aggregate(a, "mean") == pytest.approx(a.mean())
    assert stats.aggregate(a, "weighted", weights) == pytest.approx(np.average(a.mean(0), weights=weights))
    assert stats.aggregate(a, "median") == pytest.approx(np.median(a.mean(0)))
    assert stats.aggregate(a, "iqm") == pytest.approx(scipy_stats.trim_mean(a, 0.25, axis=None))
    u = scipy_stats.mannwhitneyu(b, a, method="asymptotic").statistic
    assert stats.probability_of_improvement(a, b) == pytest.approx(u.mean() / len(a) ** 2)


def test_a_suite_of_runs_sums_the_tasks_variances():
    a, b = np.random.default_rng(1).normal(size=(2, 4, 9)) * np.arange(1, 10)
    v = np.concatenate([side.var(0, ddof=1) / (4 * 81) for side in (a, b)])
    e = stats.suite_effect(stats.SuiteScore.of(a, "mean"), stats.SuiteScore.of(b, "mean"))
    assert (e.se**2, e.df) == pytest.approx((v.sum(), v.sum() ** 2 / (v**2 / 3).sum()))


def test_a_seed_that_moves_every_task_counts_once():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5, 1)) + rng.normal(0, 0.1, (5, 20))
    e = stats.suite_effect(None, stats.SuiteScore.of(scores, "mean"))
    assert (e.low, e.high) == pytest.approx(
        tuple(scipy_stats.ttest_1samp(scores.mean(1), 0).confidence_interval())
    )


def tasks_of(sizes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.uniform(0, 0.5, (2, n)) + rng.uniform(0, 0.5) for n in sizes]


@pytest.mark.parametrize("how", ["mean", "weighted"])
def test_a_suite_of_samples_sums_the_paired_variances(how):
    sizes = np.array([10, 40, 25])
    tables = tasks_of(sizes)
    suite = stats.suite_of_samples([stats.Runs.of_means(x, bounds=UNIT) for x in tables], how, sizes)
    shares = sizes / 75 if how == "weighted" else np.full(3, 1 / 3)
    v = shares**2 * [np.var(b - a, ddof=1) for a, b in tables] / sizes
    e = stats.runs_effect(suite, [0], [1])
    assert e.estimate == pytest.approx(shares @ [np.mean(b - a) for a, b in tables])
    assert (e.se**2, e.df, e.n) == pytest.approx((v.sum(), v.sum() ** 2 / (v**2 / (sizes - 1)).sum(), 75))
    assert e.range_guard.low < e.estimate < e.range_guard.high


@pytest.mark.parametrize("how", ["mean", "median"])
def test_units_that_recur_in_every_task_count_once(how):
    (table,) = tasks_of([30])
    suite = stats.suite_of_samples([stats.Runs.of_means(table)] * 4, how, shared_units=[np.arange(30)] * 4)
    e, single = stats.runs_effect(suite, [0], [1]), stats.paired_effect(*table)
    assert e.n == 30
    assert e.high - e.low == pytest.approx(single.high - single.low, rel=0.05)


def test_a_median_far_from_other_tasks_has_that_tasks_interval():
    low, middle, high = tasks_of([50, 50, 50])
    suite = stats.suite_of_samples([stats.Runs.of_means(x) for x in (low - 9, middle, high + 9)], "median")
    e, single = stats.runs_effect(suite, [0], [1]), stats.paired_effect(*middle)
    assert (e.low, e.high) == pytest.approx((single.low, single.high), abs=0.1 * single.se)


@pytest.mark.parametrize("how", ["mean", "median", "iqm"])
def test_a_suites_verdict_ignores_the_unit(how):
    def bounds(scale):
        tasks = [stats.Runs.of_means(x * scale, bounds=(0, scale)) for x in tasks_of([20] * 6)]
        by_sample = stats.runs_effect(stats.suite_of_samples(tasks, how), [0], [1])
        by_run = stats.suite_effect(
            *(stats.SuiteScore.of(seeded(3, 8, seed) * scale, how) for seed in (0, 1))
        )
        return np.array([by_sample.low, by_sample.range_guard.low, by_run.low, by_run.guard_low]) / scale

    assert bounds(1e-9) == pytest.approx(bounds(1e9))


def test_all_pairs_equal_holm_on_each_pairs_t_test():
    rng = np.random.default_rng(0)
    scores = np.linspace(0, 1, 9)[:, None] + rng.normal(size=80) + rng.normal(0, 0.7, (9, 80))
    ahead = stats.AllPairs.of_runs(stats.Runs.of_means(scores)).ahead()
    pairs = list(combinations(range(9), 2))
    adjusted = stats.holm([scipy_stats.ttest_rel(scores[i], scores[j]).pvalue for i, j in pairs])
    assert [ahead[j, i] for i, j in pairs] == [p <= 0.05 for p in adjusted]
    low, high = stats.rank_intervals(ahead)
    assert (low[-1], high[0]) == (1, 9)
    assert 1 < high[-1] < 9


def test_ranks_allow_for_seeds_and_for_an_unseen_unit():
    lucky = np.array([[0.3], [-0.2], [0.1], [0.5], [0.0], [0.2]]) + np.random.default_rng(0).normal(
        0, 0.01, (6, 50)
    )
    assert not stats.AllPairs.of_runs(stats.Runs.of_means(lucky), [[0, 1, 2], [3, 4, 5]]).ahead().any()
    steady = 0.8 + np.array([[0.0], [0.02], [0.04]]) + np.random.default_rng(0).normal(0, 0.002, (3, 12))
    assert stats.AllPairs.of_runs(stats.Runs.of_means(steady)).ahead().sum() == 3
    assert not stats.AllPairs.of_runs(stats.Runs.of_means(steady, bounds=UNIT)).ahead().any()


def test_seeds_that_happen_to_agree_do_not_narrow_the_interval_over_samples():
    luck = np.random.default_rng(0).normal(0, 0.3, (3, 60))
    d = luck - luck.mean(1, keepdims=True) + [[0.2], [0.2001], [0.2002]]
    e = effect(np.zeros((3, 60)), d, paired=True)
    assert (e.low, e.high) == pytest.approx(
        tuple(scipy_stats.ttest_1samp(d.mean(0), 0).confidence_interval())
    )
