"""The range guard, the jackknife, and verdicts that ignore the unit of measurement."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from glyphaudit import stats

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
UNIT = (0.0, 1.0)


def steady(n, gain=0.03):
    rng = np.random.default_rng(n)
    baseline = rng.uniform(0.7, 0.9, n)
    return baseline, baseline + gain + 0.002 * np.resize([1, -1], n)


def better(estimate):
    return stats.decide(estimate, (0, None), strict=True)


@pytest.mark.parametrize("sizes", [[1] * 5, [1] * 40, [1, 2, 9, 3, 1, 20, 4, 4]])
def test_the_bounds_are_quantiles_of_gaffkes_weighted_mean(sizes):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    a, b = rng.uniform(0.5, 0.9, (2, len(groups)))
    guard = stats.paired_effect(a, b, groups=groups, bounds=UNIT).range_guard
    shares = np.array(sizes) / sum(sizes)
    weights = rng.exponential(size=(100_000, len(sizes) + 1)) * [*shares, np.sqrt(np.mean(shares**2))]
    low, high = (weights @ [*stats.group_means(b - a, groups), end] / weights.sum(1) for end in (-0.5, 0.5))
    assert np.mean(low <= guard.low) == pytest.approx(0.025, abs=0.002)
    assert np.mean(high >= guard.high) == pytest.approx(0.025, abs=0.002)


@pytest.mark.parametrize(("passes", "n"), [(0, 10), (7, 20), (30, 30), (3, 100_000), (91_000, 100_000)])
def test_a_pass_rate_is_guarded_by_clopper_pearson(passes, n):
    guard = stats.mean_interval(np.arange(n) < passes, bounds=UNIT).range_guard
    exact = scipy_stats.binomtest(passes, n).proportion_ci()
    assert (guard.low, guard.high) == pytest.approx(tuple(exact), abs=0.01 * (exact.high - exact.low))


def test_many_unequal_groups_approach_the_printed_interval():
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(20_000), rng.integers(1, 9, 20_000))
    e = stats.paired_effect(*rng.uniform(size=(2, len(groups))), groups=groups, bounds=UNIT)
    assert (e.range_guard.low, e.range_guard.high) == pytest.approx((e.low, e.high), abs=0.05 * e.se)


def test_a_steady_gain_on_few_samples_teaches_and_keeps_its_interval():
    plain, guarded = stats.paired_effect(*steady(30)), stats.paired_effect(*steady(30), bounds=UNIT)
    assert (guarded.low, guarded.high) == (plain.low, plain.high)
    assert better(plain).support == "for"
    assert better(guarded) == stats.Decision(
        "open",
        "The lead is 0.03 on these 30 samples, but one failure in 18 (a difference of −0.5) would erase "
        "that, and 30 samples miss such a rate 17% of the time. "
        "If the result holds, about 65 samples would support the claim.",
        by_range_guard=True,
    )
    assert better(stats.paired_effect(*steady(65), bounds=UNIT)).support == "for"
    assert 60 <= stats.units_needed(guarded, 0.03) <= 65
    assert stats.detectable_effect(guarded) > 0.03


def test_refutations_are_guarded_too():
    assert better(stats.paired_effect(*steady(30, -0.03), bounds=UNIT)).by_range_guard
    assert better(stats.paired_effect(*steady(100, -0.03), bounds=UNIT)).support == "against"
    assert "McNemar" in better(stats.paired_effect([1] * 4, [0] * 4)).note
    assert better(stats.paired_effect([1] * 6, [0] * 6)).support == "against"
    skewed = stats.paired_effect(np.zeros(10), [0.1, 0.2, 0.2, 0.3, 0.4, 0.5, 0.6, 0.9, 1.4, 2.6])
    assert "skew" in stats.decide(skewed, (skewed.high + 0.01, None)).note


def test_the_drop_is_half_the_range_or_as_declared_but_never_less_than_seen():
    a, b = steady(30)
    assert better(stats.paired_effect(a, b, bounds=UNIT, max_drop=0.1)).support == "for"
    assert better(stats.paired_effect(a, b, max_drop=1)).support == "open"
    b[0] = a[0] - 0.65
    guard = stats.paired_effect(a, b, bounds=UNIT, max_drop=0.1).range_guard
    assert (guard.unseen_low, guard.unseen_high) == pytest.approx((-0.65, 0.1))


@pytest.mark.parametrize("options", [{"continuous": True}, {"statistic": "median"}, {"bounds": (0, np.inf)}])
def test_seeds_medians_and_unbounded_metrics_have_no_range_guard(options):
    assert stats.paired_effect(*steady(30), **{"bounds": UNIT, **options}).range_guard is None


@pytest.mark.parametrize(("n", "support"), [(30, "open"), (40, "for")])
def test_identical_scores_meet_a_margin_once_a_failure_would_have_been_seen(n, support):
    scores = steady(n)[0]
    e = stats.paired_effect(scores, scores, bounds=UNIT)
    assert e.high == pytest.approx(0.5 * stats.unseen_failure_rate(n), rel=0.01)
    assert stats.decide(e, (-0.05, None)).support == stats.decide(e, (-0.05, 0.05)).support == support
    assert better(e).support == "open"


def test_a_claim_about_one_score_is_guarded():
    decision = stats.decide(stats.mean_interval(steady(16)[0], bounds=UNIT), (0.75, None))
    assert decision.by_range_guard
    assert "clears 0.75" in decision.note
    assert stats.decide(stats.mean_interval(steady(200)[0], bounds=UNIT), (0.75, None)).support == "for"


def test_five_runs_cannot_exclude_failing_half_the_time():
    assert stats.unseen_failure_rate(5) == pytest.approx(0.5218, abs=1e-4)


def jackknifed_mean(d, **options):
    without = (d.sum() - d) / (len(d) - 1)
    return stats.jackknife(d.mean(), without, np.ones(len(d)), samples=len(d), **options)


def test_the_jackknife_of_a_mean_is_t_with_the_same_guards():
    a, b = np.random.default_rng(3).beta(5, 2, (2, 25))
    ours, t = jackknifed_mean(b - a, bounds=UNIT), stats.paired_effect(a, b, bounds=UNIT)
    for field in ("low", "high", "df", "p", "guard_low", "guard_high"):
        assert getattr(ours, field) == pytest.approx(getattr(t, field))
    assert ours.range_guard.low == pytest.approx(t.range_guard.low)
    own = jackknifed_mean(a, bounds=UNIT, difference=False)
    assert own.range_guard.low == pytest.approx(stats.mean_interval(a, bounds=UNIT).range_guard.low)


def test_blocks_allow_for_one_unseen_unit_and_not_a_whole_block():
    a, b = steady(100, 0.005)
    assert better(jackknifed_mean(b - a, bounds=UNIT)).support == "open"
    assert better(jackknifed_mean(b - a, bounds=UNIT, units=10_000)).support == "for"


def test_a_jackknife_without_spread_or_without_a_value():
    assert jackknifed_mean(np.zeros(50)).reason
    assert jackknifed_mean(np.zeros(50), bounds=UNIT).method == "Gaffke"
    assert jackknifed_mean(np.zeros(50), discrete=True).se == pytest.approx(2**0.5 / 50)
    assert "undefined" in stats.jackknife(0.1, [0.1, np.nan, 0.2], [1, 1, 1], samples=3).reason
    assert stats.jackknife(np.nan, [0.1, 0.2], [1, 1], samples=2).estimate is None
    assert stats.jackknife(0.1, [0.12, 0.1, 0.07], [1, 0, 1], samples=3, bounds=UNIT).range_guard.low < 0


@pytest.mark.parametrize("kind", ["continuous", "pass or fail", "identical"])
@pytest.mark.parametrize("bounded", [True, False])
def test_no_verdict_depends_on_the_unit_of_measurement(kind, bounded):
    rng = np.random.default_rng(4)
    a, b = rng.beta(4, 3, 36), rng.beta(5, 2, 36)
    a, b = {"continuous": (a, b), "pass or fail": (a.round(), b.round()), "identical": (a, a)}[kind]

    def verdicts(scale):
        x, y, bounds = a * scale, b * scale, (0, scale) if bounded else None
        estimates = [
            stats.paired_effect(x, y, bounds=bounds),
            stats.paired_effect(x, y, bounds=bounds, groups=np.arange(36) % 10),
            stats.paired_effect(x, y, statistic="median"),
            stats.mean_interval(y, bounds=bounds),
            jackknifed_mean(y - x, bounds=bounds, discrete=bounded),
        ]
        thresholds = scale * np.linspace(-0.3, 1, 53)
        return [stats.decide(e, (m, None)).support for e in estimates for m in thresholds]

    expected = verdicts(1.0)
    assert set(expected) == {"for", "open", "against"}
    for scale in (1e-9, 1e-3, 100, 1e9):
        assert verdicts(scale) == expected


def test_series_are_aligned_by_index():
    a, b = (pd.Series(side, index=[f"s{i}" for i in range(30)]) for side in steady(30))
    groups = pd.Series(np.arange(30) // 4, index=a.index)
    expected = stats.paired_effect(a.to_numpy(), b.to_numpy(), groups=groups.to_numpy())
    shuffled = groups.sample(frac=1, random_state=0)
    assert stats.paired_effect(a, b[::-1], groups=shuffled) == expected
    assert stats.paired_effect(a.to_numpy(), b, groups=shuffled) == expected
    assert stats.mean_interval(a, groups=shuffled) == stats.mean_interval(a, groups=groups)
    with pytest.raises(ValueError, match="'s0'"):
        stats.paired_effect(a, b.rename({"s0": "other"}))
    with pytest.raises(ValueError, match="repeated"):
        stats.paired_effect(a.rename({"s0": "s1"}), b.rename({"s0": "s1"}))
