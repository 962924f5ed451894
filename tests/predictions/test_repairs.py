"""Export mistakes in labels, probabilities and values, and honest models that look a little like them."""

import numpy as np
import predictors
import pytest
from predictors import Pair

RNG = np.random.default_rng


def codes(report):
    return [one.code for one in report.findings if one.severity != "note" and one.rule != "claims.verdict"]


def noisy(true, k, right, seed=0):
    rng = RNG(seed)
    return np.where(rng.random(len(true)) < right, true, rng.integers(k, size=len(true)))


def labelled(true, baseline, candidate, **options):
    return Pair({"label": true, "pred": baseline}, {"label": true, "pred": candidate}, options)


@pytest.mark.parametrize("name", predictors.MISTAKES)
def test_a_mistake_is_named_and_nothing_beats_it(tmp_path, name):
    report = predictors.MISTAKES[name][0](RNG(1)).audit(tmp_path)
    assert predictors.miss(report, name) is None
    assert report.claims[0].verdict != "supported"


@pytest.mark.parametrize("shape", predictors.HONEST)
def test_honest_inputs_raise_no_error(tmp_path, shape):
    for seed in range(4):
        (folder := tmp_path / str(seed)).mkdir()
        report = predictors.HONEST[shape](RNG(seed)).audit(folder)
        assert {one.rule for one in report.findings if one.severity == "error"} <= {"claims.verdict"}


def test_the_corrected_score_is_that_of_the_sound_file(tmp_path):
    names, true = np.array(["ant", "bee", "cat", "dog"]), RNG(1).integers(4, size=200)
    sound = noisy(true, 4, 0.8)
    report = labelled(names[true], names[(sound + 1) % 4], names[sound]).audit(tmp_path)
    assert codes(report) == ["pairing.coding.permuted"]
    assert "bee stands for ant" in report.findings[0].message
    assert f"accuracy of a is {np.mean(sound == true):.4f}, not" in report.findings[0].message


def test_a_corrected_value_is_in_the_truths_unit(tmp_path):
    true = RNG(1).uniform(1.5, 2, 100).round(3)
    sound = (true + RNG(2).normal(0, 0.03, 100)).round(3)
    (finding, *_) = labelled(true, 100 * sound, sound).audit(tmp_path).findings
    assert "100 times too large" in finding.message
    assert f"mae of a is {np.abs(sound - true).mean():.4f}, not" in finding.message


def test_a_miscoded_truth_is_one_finding(tmp_path):
    true = RNG(1).integers(2, size=200)
    report = labelled(1 - true, noisy(true, 2, 0.8), noisy(true, 2, 0.9, 5)).audit(tmp_path)
    assert codes(report) == ["pairing.coding.inverted"]
    assert (report.findings[0].variants, "the truth may be" in report.findings[0].message) == (
        ("a", "b"),
        True,
    )


def test_too_few_rows_for_a_repair_still_show_another_start(tmp_path):
    true = np.array([0, 1, 2, 1, 0, 2])
    assert "schema.values.class-names" in codes(labelled(true, true + 1, true).audit(tmp_path))


def test_a_few_groups_confirm_nothing(tmp_path):
    """Four videos that are each taken for the wrong class are four mistakes, however long they are."""
    video = np.repeat(np.arange(4), 100)
    pair = labelled(video % 2, 1 - video % 2, noisy(video % 2, 2, 0.5), group="video")
    pair.baseline["video"] = video
    assert not [code for code in codes(pair.audit(tmp_path)) if code.startswith("pairing.coding")]


def test_a_lenient_judge_is_not_off_by_one(tmp_path):
    true = RNG(1).integers(1, 6, 1000)
    report = labelled(true, (true + 1).clip(1, 5), noisy(true - 1, 5, 0.7) + 1, metric="accuracy").audit(
        tmp_path
    )
    assert (codes(report), report.claims[0].verdict) == ([], "supported")


def test_a_wrong_model_that_no_repair_lifts_is_a_doubt(tmp_path):
    true = RNG(1).integers(6, size=600)
    report = labelled(true, (true + RNG(2).integers(1, 6, 600)) % 6, noisy(true, 6, 0.5)).audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == (
        ["schema.damage.pinned", "pairing.order.below-chance"],
        "inconclusive",
    )


def test_values_on_an_unknown_scale_are_tested_rescaled(tmp_path):
    true = RNG(1).normal(0, 50, 200)
    sound = true + RNG(2).normal(0, 10, 200)
    report = labelled(true, sound / 50, true + RNG(3).normal(0, 20, 200), metric="mae").audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == (["pairing.chance.scale"], "inconclusive")
    assert report.claims[0].doubts[0].support == "against"


def test_a_baseline_at_chance_that_says_so_is_honest(tmp_path):
    true = RNG(1).integers(2, size=400)
    sides = RNG(2).uniform(0.4, 0.6, 400), (0.3 + 0.4 * true + RNG(3).normal(0, 0.1, 400)).clip(0, 1)
    report = Pair(*({"label": true, "prob": side} for side in sides), {"metric": "auroc"}).audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == ([], "supported")


@pytest.mark.parametrize(("metric", "expected"), [("accuracy", ["pairing.chance.constant"]), ("auroc", [])])
def test_a_constant_class_matters_only_where_classes_are_measured(tmp_path, metric, expected):
    true = (RNG(1).random(300) < 0.1).astype(int)
    sides = (top * (true + RNG(seed).uniform(0, 2, 300)) / 3 for seed, top in ((2, 0.4), (3, 0.7)))
    pair = Pair(*({"label": true, "prob": side} for side in sides), {"metric": metric})
    assert codes(pair.audit(tmp_path)) == expected


def test_soft_labels_beside_hard_predictions_are_not_swapped(tmp_path):
    soft = RNG(1).random(100).round(2)
    report = labelled(soft, (soft > 0.7).astype(int), (soft > 0.5).astype(int), metric="mae").audit(tmp_path)
    assert [one for one in report.findings if one.severity == "error"] == []


def test_a_weak_inverted_baseline_is_a_doubt(tmp_path):
    true = RNG(1).integers(2, size=3000)
    report = labelled(true, 1 - noisy(true, 2, 0.15, 2), noisy(true, 2, 0.1, 3)).audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == (["pairing.order.below-chance"], "inconclusive")


def test_shuffled_probabilities_of_a_rare_class_are_a_doubt(tmp_path):
    true = (RNG(1).random(2000) < 0.03).astype(int)
    prob = 1 / (1 + np.exp(5 - 3 * true - RNG(2).normal(size=2000)))
    sides = ({"label": true, "prob": side} for side in (RNG(3).permutation(prob), prob))
    report = Pair(*sides, {"metric": "auroc"}).audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == (["pairing.chance.confident"], "inconclusive")


def test_a_correlation_needs_no_common_scale(tmp_path):
    ratings = RNG(1).uniform(0, 5, 200)
    cosines = (ratings / 10 + RNG(2).normal(0.3, noise, 200) for noise in (0.1, 0.03))
    report = labelled(ratings, *cosines, metric="spearman").audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == ([], "supported")


def test_zero_for_minus_one_is_one_cause(tmp_path):
    true = RNG(1).integers(2, size=200)
    report = labelled(2 * true - 1, noisy(true, 2, 0.9, 2), 2 * noisy(true, 2, 0.7, 3) - 1).audit(tmp_path)
    assert [(one.code, "(0 stands for -1)" in one.message) for one in report.findings] == [
        ("pairing.coding.permuted", True)
    ]


def test_an_untrained_model_that_ranks_backwards_is_a_doubt_and_no_error(tmp_path):
    true = RNG(1).integers(2, size=300)
    sides = (
        1 / (1 + np.exp(bias - slope * true + RNG(2).normal(size=300))) for bias, slope in ((6, -2), (1, 2))
    )
    report = Pair(*({"label": true, "prob": side} for side in sides), {"metric": "auroc"}).audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == (["pairing.order.below-chance"], "inconclusive")


def test_an_untrained_model_that_merges_two_classes_is_not_permuted(tmp_path):
    true = RNG(1).integers(3, size=150)
    report = labelled(true, np.array([1, 0, 0])[true], noisy(true, 3, 0.8)).audit(tmp_path)
    assert (codes(report), report.claims[0].verdict) == (
        ["schema.damage.pinned", "pairing.order.below-chance"],
        "inconclusive",
    )
