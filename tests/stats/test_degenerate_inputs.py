import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from glyphaudit import stats

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

INTERVALS = {
    "mean": lambda v, **options: stats.paired_effect(np.zeros(len(v)), v, **options),
    "median": lambda v, **options: stats.paired_effect(np.zeros(len(v)), v, statistic="median", **options),
    "one variant": stats.mean_interval,
    "bootstrap": lambda v, **options: stats.stratified_bootstrap(v, resamples=50, **options),
    "unpaired": lambda v, **options: stats.unpaired_interval(v, v),
}


def finite(estimate):
    return all(math.isfinite(field) for field in astuple(estimate) if isinstance(field, float))


@pytest.mark.parametrize("name", INTERVALS)
@pytest.mark.parametrize(
    "values", [[], [0.3], [1], [0.1, np.nan], [0.1, None], [np.inf, -np.inf], [1e308, -1e308], [0.1] * 30]
)
def test_a_reason_instead_of_an_interval(name, values):
    e = INTERVALS[name](values)
    assert (e.low, e.high, e.method) == (None, None, "none")
    assert e.reason
    assert finite(e)
    assert stats.decide(e, (-1, None)).support == "open"
    assert stats.detectable_effect(e) is stats.units_needed(e, 0.1) is None


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.floats() | st.floats(-2, 2), max_size=12)
    | st.lists(st.sampled_from([0.0, 1.0]), max_size=30),
    st.sampled_from([None, 1, 3, 7]),
)
def test_any_floats_give_finite_fields_and_never_zero_width(values, n_groups):
    groups = None if n_groups is None else np.arange(len(values)) % n_groups
    for interval in INTERVALS.values():
        e = interval(values, groups=groups)
        assert finite(e)
        assert e.reason if e.low is None else e.low < e.high
    assert all(map(finite, stats.recognised_intervals(values, groups=groups)))
    assert np.isfinite(stats.influence(values, groups=groups)).all()


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_float32_noise_is_not_spread(statistic, scale):
    scores = np.arange(20, 50) / 60 * scale
    a, b = scores.astype(np.float32), (scores + scale / 70).astype(np.float32)
    assert np.ptp(b - a) > 0
    assert "same difference" in stats.paired_effect(a, b, statistic=statistic).reason


def test_tiny_scores_keep_their_interval():
    e = stats.paired_effect([0, 0, 0], [1e-200, 2e-200, 3e-200])
    assert e.se * 1e200 == pytest.approx(3**-0.5)


def test_one_group_is_one_unit():
    e = stats.paired_effect([0, 0, 1], [1, 1, 1], groups=["a"] * 3, unit="scene")
    assert "only one scene" in e.reason


def test_a_median_needs_six_units():
    assert "at least 6" in INTERVALS["median"](np.arange(5)).reason
    e = INTERVALS["median"](np.arange(6))
    assert (e.low, e.high) == (0, 5)


def test_a_tie_at_the_median_never_gives_zero_width():
    e = INTERVALS["median"]([-0.3, -0.1, *[0] * 26, 0.2, 0.4])
    assert (e.low, e.high) == (-0.1, 0.2)
    assert "tied" in e.cautions[0]
    assert "Use the mean" in INTERVALS["median"]([0] * 28 + [1] * 2).reason


@pytest.mark.parametrize(
    "groups",
    [
        ["b", "a", "b", "a"],
        [7, -1, 7, -1],
        np.array([9, 2, 9, 2], dtype=np.uint8),
        np.array([10**15, 0, 10**15, 0]),
        np.array([np.nan, 1, np.nan, 1]),
        [None, "a", float("nan"), "a"],
        [("b", 1), ("a", 2), ("b", 1), ("a", 2)],
        ["1", 1, "1", 1],
        pd.Series(["b", "a", "b", "a"], dtype="category"),
    ],
)
def test_labels_of_any_type(groups):
    assert stats.group_means([1, 2, 3, 6], groups).tolist() == [4, 2]


def test_a_missing_pandas_label_is_one_group():
    groups = pd.Series([None, "a", None, "a"], dtype="string")
    assert sorted(stats.group_means([1, 2, 3, 6], groups)) == [2, 4]


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda: stats.paired_effect([1], [1, 2]), "candidate has 2"),
        (lambda: stats.paired_effect([[1]], [[1]]), "one-dimensional"),
        (lambda: stats.paired_effect(["x"], [1]), "numbers"),
        (lambda: stats.paired_effect([1], [1], groups=[1, 2]), "groups"),
        (lambda: stats.paired_effect([1], [1], level=95), "level"),
        (lambda: stats.paired_effect([1], [1], statistic="mode"), "statistic"),
        (lambda: stats.mean_interval([1], weight="row"), "weight"),
        (lambda: stats.stratified_bootstrap([1], strata=[]), "strata"),
        (lambda: stats.stratified_bootstrap([1], resamples=0), "resamples"),
        (lambda: stats.group_bootstrap(lambda weights: weights, 3), "shape"),
        (lambda: stats.decide(stats.mean_interval([1]), (1, 0)), "bounds"),
        (lambda: stats.detectable_effect(stats.mean_interval([1]), power=1), "power"),
        (lambda: stats.bonferroni(0.95, 0), "family"),
        (lambda: stats.holm([0.1, 0.2], family=1), "family"),
        (lambda: stats.holm([math.nan]), "p-value"),
    ],
)
def test_a_mistaken_call_raises(call, word):
    with pytest.raises(ValueError, match=word):
        call()


def test_mcnemar_is_only_for_zeros_and_ones():
    assert stats.mcnemar([0, 1], [0.5, 1]) is None


def test_scipy_is_loaded_late_and_scipy_stats_never():
    code = (
        "import sys; from glyphaudit import stats; assert 'scipy' not in sys.modules;"
        "stats.paired_effect([1, 2, 3], [2, 4, 7]); assert 'scipy.stats' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
