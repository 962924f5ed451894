"""Arrays of samples × steps: scikit-learn's errors, by horizon too, and forecasts that saw the future."""

import numpy as np
import pytest
from sklearn import metrics

import glyphaudit

RNG = np.random.default_rng(4)
TRUE = 50 + RNG.normal(0, 10, (60, 1, 3)) + RNG.normal(size=(60, 24, 3)).cumsum(axis=1)
WEAK, GOOD = (TRUE + RNG.normal(0, spread, TRUE.shape) for spread in (3, 1))


@pytest.fixture
def audit(tmp_path):
    def audited(old, new, true, **options):
        for name, values in {"old": old, "new": new, "true": true}.items():
            np.save(tmp_path / name, values)
        return glyphaudit.compare(
            tmp_path / "old.npy", tmp_path / "new.npy", truth=tmp_path / "true.npy", **options
        )

    return audited


def of_old(report):
    return {score.metric: score.mean for score in report.scores if score.variant == "old"}


def test_errors_over_all_steps_and_at_each(audit):
    true, weak = TRUE[:, :6, 0], WEAK[:, :6, 0]
    report = audit(weak, GOOD[:, :6, 0], true, claim="mean better")
    by_step = metrics.mean_absolute_error(true, weak, multioutput="raw_values")
    expected = {f"mae_h{step}": value for step, value in enumerate(by_step, 1)}
    expected |= {"mae": by_step.mean(), "rmse": metrics.root_mean_squared_error(true.ravel(), weak.ravel())}
    assert (report.status, report.findings, of_old(report)) == ("pass", (), pytest.approx(expected))


def test_several_series_and_any_one_horizon(audit):
    found = of_old(audit(WEAK, GOOD, TRUE, metric=["mse", "mse_h7"]))
    assert found["mse"] == pytest.approx(metrics.mean_squared_error(TRUE.ravel(), WEAK.ravel()))
    assert found["mse_h7"] == pytest.approx(metrics.mean_squared_error(TRUE[:, 6], WEAK[:, 6]))
    assert len(found) == 7


def test_the_truth_may_lie_beside_the_forecasts_and_have_gaps(tmp_path):
    true = np.where(RNG.random(TRUE.shape) < 0.2, np.nan, TRUE)
    for name, values in {"old": WEAK, "new": GOOD}.items():
        np.savez(tmp_path / name, preds=values, trues=true)
    report = glyphaudit.compare(tmp_path / "old.npz", tmp_path / "new.npz", metric="mae", claim="mean better")
    assert (report.status, of_old(report)["mae"]) == ("pass", pytest.approx(np.nanmean(np.abs(WEAK - true))))


def test_another_number_of_steps_is_an_error(audit):
    report = audit(WEAK[:, :12, 0], GOOD[:, :, 0], TRUE[:, :, 0])
    assert "has 12 values a sample, and the truth 24" in report.findings[0].message


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (WEAK, np.concatenate([GOOD[:, :-1], TRUE[:, -1:]], axis=1), "leak"),
        ((GOOD - 50) / 10, WEAK, "scale"),
        (GOOD * (np.arange(60) < 40)[:, None, None], WEAK, "block"),
    ],
)
def test_a_lead_that_rests_on_damage_is_not_supported(audit, old, new, code):
    report = audit(old, new, TRUE, metric="mse", claim="mean better")
    assert (report.claims[0].support, report.claims[0].verdict) == ("for", "inconclusive")
    assert f"schema.damage.{code}" in [finding.code for finding in report.findings]


def test_overlapping_windows_are_not_taken_for_independent_samples(audit):
    rng = np.random.default_rng(1)
    true, old, new = np.lib.stride_tricks.sliding_window_view(rng.normal(size=(3, 400)), 24, axis=1)
    order = rng.permutation(len(true))
    arrays = true + old, true + new, true
    in_time, shuffled = (
        audit(*(one[rows] for one in arrays), metric="mse").comparisons[0].mean
        for rows in (slice(None), order)
    )
    assert in_time.high - in_time.low > 3 * (shuffled.high - shuffled.low)


def test_an_unbiased_forecast_with_much_noise_is_on_the_right_scale(audit):
    noisy = TRUE + np.random.default_rng(0).normal(0, 0.97 * TRUE.std(), TRUE.shape)
    report = audit(noisy, GOOD, TRUE, claim="mean better", metric="mse")
    assert [finding.message for finding in report.findings if finding.severity != "note"] == []
