import numpy as np
import pytest

from glyphaudit import stats
from glyphaudit.stats import resampling


def looped(values, strata, statistic, resamples):
    """The published procedure, one draw at a time."""
    rng = np.random.default_rng(20261020)
    pools = [values[strata == stratum] for stratum in sorted(set(strata))]
    replicates = []
    for _ in range(resamples):
        drawn = [rng.choice(pool, len(pool)) for pool in pools]
        replicates.append(getattr(np, statistic)(np.concatenate(drawn)))
    return tuple(np.quantile(replicates, [0.025, 0.975]))


def weighted_mean(values):
    return lambda weights: weights @ values / weights.sum(axis=1)


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize("sizes", [(30,), (10, 10, 10), (7, 1, 13)])
@pytest.mark.parametrize("batch", [100, resampling.BATCH])
def test_the_published_random_stream_is_reproduced(monkeypatch, sizes, statistic, batch):
    monkeypatch.setattr(resampling, "BATCH", batch)
    rng = np.random.default_rng(1)
    strata = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    scenes = rng.normal(size=len(strata))
    rows = rng.permutation(np.repeat(np.arange(len(strata)), 2))
    e = stats.stratified_bootstrap(
        scenes[rows],
        groups=[f"s{i:02}" for i in rows],
        strata=strata[rows],
        statistic=statistic,
        resamples=300,
    )
    assert (e.low, e.high) == pytest.approx(looped(scenes, strata, statistic, 300), abs=1e-14)


@pytest.mark.parametrize(
    ("statistic", "weight"), [("mean", "group"), ("mean", "sample"), ("median", "group")]
)
def test_the_multinomial_agrees_with_single_draws(monkeypatch, statistic, weight):
    rng = np.random.default_rng(2)
    groups = np.repeat(np.arange(2400), rng.integers(1, 3, 2400))
    values = rng.integers(0, 40, 2400)[groups] + 2 * np.bincount(groups)[groups]
    options = {"groups": groups, "strata": groups % 2, "statistic": statistic, "weight": weight}
    fast = stats.stratified_bootstrap(values, **options)
    monkeypatch.setattr(resampling, "_EXACT_GROUPS", 10**6)
    slow = stats.stratified_bootstrap(values, **options)
    assert fast.se != slow.se
    assert fast.se == pytest.approx(slow.se, rel=0.1)
    assert (fast.low, fast.high) == pytest.approx((slow.low, slow.high), abs=slow.se / 3)


def test_only_many_valued_data_meet_the_size_limit():
    values = np.random.default_rng(3).random(200_000)
    assert "limit" in stats.stratified_bootstrap(values).reason
    assert stats.stratified_bootstrap(values < 0.5).reason is None


def test_a_group_in_two_strata_gives_a_reason():
    options = {"groups": [0, 0, 1, 1], "strata": [0, 1, 1, 1]}
    assert "strata" in stats.stratified_bootstrap([1, 2, 3, 4], **options).reason
    assert "strata" in stats.group_bootstrap(weighted_mean(np.arange(4)), 4, **options).reason


def test_the_group_bootstrap_of_a_mean_is_the_stratified_bootstrap():
    rng = np.random.default_rng(4)
    groups, values = rng.integers(0, 20, 90), rng.random(90)
    options = {"groups": groups, "strata": groups % 3}
    e = stats.group_bootstrap(weighted_mean(values), 90, **options)
    expected = stats.stratified_bootstrap(values, weight="sample", **options)
    assert (e.estimate, e.low, e.high) == pytest.approx((expected.estimate, expected.low, expected.high))
    assert "below 30 groups" in e.cautions[0]


@pytest.mark.parametrize(
    ("statistic", "word"),
    [
        (weighted_mean(np.full(12, 0.1)), "no width"),
        (lambda weights: np.full(len(weights), np.nan), "undefined"),
        (lambda weights: weights[:, 1] / weights[:, 0], "of the resamples"),
    ],
)
def test_a_degenerate_statistic_gives_a_reason(statistic, word):
    e = stats.group_bootstrap(statistic, 12)
    assert e.low is e.high is None
    assert word in e.reason


def test_recognised_intervals_of_an_accuracy():
    found = stats.recognised_intervals([1] * 40 + [0] * 10)
    assert [e.method for e in found] == ["t", "normal", "normal", "Wilson", "percentile bootstrap"]
    assert found[2].high == pytest.approx(0.8 + 1.959964 * (0.8 * 0.2 / 50) ** 0.5)
    assert found[-1].se == pytest.approx(1 / 50)


def test_cr1_is_t_on_equal_groups():
    found = stats.recognised_intervals(np.random.default_rng(5).random(40), groups=np.arange(40) // 4)
    t, cr1 = (next(e for e in found if e.method == method) for method in ("t", "CR1"))
    assert (cr1.low, cr1.high, cr1.unit) == pytest.approx((t.low, t.high, "group"))


def test_the_monte_carlo_error_matches_repeated_bootstraps():
    values = np.random.default_rng(6).normal(size=50)
    lows = [stats.stratified_bootstrap(values, resamples=1000, seed=seed).low for seed in range(100)]
    assert stats.recognised_intervals(values)[-1].se == pytest.approx(np.std(lows), rel=0.25)


def test_the_large_sample_limit_matches_resampling():
    strata = np.arange(12_000) % 2
    values = np.random.default_rng(7).exponential(size=12_000) + 3 * strata
    limit = stats.recognised_intervals(values, strata=strata)[-1]
    drawn = stats.stratified_bootstrap(values, strata=strata, resamples=1000)
    assert limit.seed is None
    assert (limit.low, limit.high) == pytest.approx((drawn.low, drawn.high), abs=3 * limit.se)
