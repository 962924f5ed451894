"""The metrics, end to end from files, agree with scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packages import box
from scipy.special import softmax
from sklearn import metrics
from tables import found, means, write

from glyphaudit.predictions import class_scores
from glyphaudit.readers.arrays import boxes
from glyphaudit.stats.order import sketch

seeds = st.integers(0, 10**6)


def labelled(seed):
    rng = np.random.default_rng(seed)
    classes, n = rng.integers(2, 6), rng.integers(12, 60)
    true = np.r_[np.arange(classes), rng.integers(0, classes, n)]
    return rng, true, (rng.normal(size=(len(true), classes)) + np.eye(classes)[true]).round(1)


@given(seeds)
def test_overlap_of_boxes(seed):
    rng = np.random.default_rng(seed)
    true, predicted = rng.random((2, 5, 9, 7)) < rng.random() * 0.3
    first, second = boxes.of_masks(true), boxes.of_masks(predicted)
    drawn = np.zeros((2, 5, 9, 7), bool)
    for side, row in np.ndindex(2, 5):
        x0, y0, x1, y1 = (first, second)[side][row]
        drawn[side, row, y0:y1, x0:x1] = True
    expected = [
        metrics.jaccard_score(t.ravel(), p.ravel(), zero_division=1) for t, p in zip(*drawn, strict=True)
    ]
    assert np.nan_to_num(boxes.iou(first, second), nan=1) == pytest.approx(expected)


@settings(max_examples=8)
@given(seed=seeds)
def test_logits_labels_and_probability_columns_agree(tmp_path_factory, compare, seed):
    folder, (_, true, logits) = tmp_path_factory.mktemp("scores"), labelled(seed)
    predicted, chances, names = logits.argmax(1), softmax(logits, 1).round(12), np.array(list("vwxyz"))
    np.save(folder / "m.npy", logits)
    np.save(folder / "truth.npy", true)
    np.savez(folder / "m.npz", logits=logits, labels=true)
    write(
        folder / "m.csv",
        label=names[true],
        **{f"p_{name}": column for name, column in zip(names, chances.T, strict=False)},
    )
    expected = {
        "accuracy": metrics.accuracy_score(true, predicted),
        "macro_accuracy": metrics.balanced_accuracy_score(true, predicted),
        "macro_f1": metrics.f1_score(true, predicted, average="macro"),
        "auroc": metrics.roc_auc_score(
            true, chances[:, 1] if logits.shape[1] == 2 else chances, multi_class="ovr"
        ),
    }
    for arguments in (
        (folder / "m.npy", "--truth", folder / "truth.npy"),
        (folder / "m.npz",),
        (folder / "m.csv", "--prediction", "p_*"),
    ):
        report = compare(*arguments)
        assert means(report) == pytest.approx(
            {("m", name): value for name, value in expected.items()}, abs=1e-9
        )
        detail = report["scores"][0]["classification"]
        assert detail["confusion"] == metrics.confusion_matrix(true, predicted).tolist()
        assert detail["recall"] == pytest.approx(metrics.recall_score(true, predicted, average=None))
        assert detail["failures"] == [str(row) for row in np.flatnonzero(true != predicted)][:50]


def test_regression_is_lower_is_better(tmp_path, compare):
    rng = np.random.default_rng(0)
    true = rng.normal(size=60)
    a, b = true + rng.normal(0, 0.6, 60), true + rng.normal(0, 0.2, 60)
    files = [
        write(tmp_path / f"{name}.csv", y_true=true, y_pred=values) for name, values in (("a", a), ("b", b))
    ]
    report = compare(*files, "--metric", "mae", "--metric", "rmse", "--claim", "mean better")
    assert means(report)["b", "mae"] == pytest.approx(metrics.mean_absolute_error(true, b))
    assert means(report)["a", "rmse"] == pytest.approx(metrics.root_mean_squared_error(true, a))
    assert [claim["verdict"] for claim in report["claims"]] == ["supported"] * 2
    assert compare(*files, "--metric", "rmse")["findings"] == []


def test_one_column_of_probabilities(tmp_path, compare):
    rng = np.random.default_rng(0)
    true = rng.random(50) < 0.4
    chances = (rng.random(50) + true) / 2.2
    report = compare(write(tmp_path / "m.csv", label=true, prob=chances), "--threshold", "0.4")
    assert means(report)["m", "accuracy"] == pytest.approx(metrics.accuracy_score(true, chances > 0.4))
    assert means(report)["m", "auroc"] == pytest.approx(metrics.roc_auc_score(true, chances))


@pytest.mark.parametrize(
    ("predicted", "words"), [([0, 1, 0], "none of these is a true label"), (["Cat", "dog", "dog"], "spelt")]
)
def test_classes_named_in_two_ways_are_not_scored_as_wrong(tmp_path, compare, predicted, words):
    assert (
        words in found(compare(write(tmp_path / "m.csv", label=["cat", "dog", "cat"], pred=predicted)))[0][1]
    )


def test_unequal_groups_give_the_per_image_number_and_the_group_average(tmp_path, compare):
    path = write(tmp_path / "m.csv", scene=list("aabbb"), label=[1] * 5, pred=[1, 1, 1, 0, 0])
    score = compare(path, "--group", "scene")["scores"][0]
    assert (score["mean"], score["unit_mean"]) == pytest.approx((0.6, 2 / 3))


@pytest.mark.parametrize("coding", [[-1, 1], [1, 2], ["cat", "1"]])
def test_labels_in_a_partly_different_coding_are_an_error(tmp_path, compare, coding):
    true = np.random.default_rng(0).integers(0, 2, 60)
    report = compare(write(tmp_path / "m.csv", label=np.array(coding)[true], pred=true))
    assert [rule for rule, _ in found(report)] == ["pairing.coding"]


def test_an_answer_outside_the_classes_is_simply_wrong(tmp_path, compare):
    report = compare(write(tmp_path / "m.csv", label=list("ababab"), pred=[*"abab", "invalid", "invalid"]))
    assert (means(report)["m", "accuracy"], report["findings"]) == (pytest.approx(4 / 6), [])


def test_whole_number_values_and_mask_options_are_not_guessed_at(tmp_path, cli):
    ages = np.arange(20, 80)
    path = write(tmp_path / "m.csv", label=ages, pred=ages + np.arange(60) % 3 - 1)
    assert "--metric mae" in cli("compare", path).err
    assert "it is for masks" in cli("compare", path, "--metric", "accuracy", "--class", "20").err


@given(
    seed=seeds, height=st.sampled_from([5, 24, 64, 512, 992]), width=st.sampled_from([7, 64, 256, 300, 512])
)
def test_packed_masks_give_the_same_boxes_and_sketches(seed, height, width):
    rng = np.random.default_rng(seed)
    masks = (rng.random((3, height, width)) < np.array([0, 3 / (height * width), 1])[:, None, None]).view(
        np.uint8
    )
    packed = np.packbits(masks, axis=-1)
    assert boxes.of_bits(packed, width).tolist() == [box(mask) for mask in masks]
    assert np.array_equal(sketch.of_bits(masks, packed), sketch.of_values(masks))
    assert sketch.of_bits(masks, packed).sum(1).tolist() == masks.sum((1, 2)).tolist()


@pytest.mark.parametrize(
    "scale", [lambda s: s * 60, lambda s: s * 60 + 900, lambda s: 100 / (1 + np.exp(-s))]
)
def test_auroc_needs_only_the_order_of_the_scores(tmp_path, compare, scale):
    rng = np.random.default_rng(0)
    true = rng.integers(0, 2, 80)
    scores = rng.normal(true * 2 - 1)
    report = compare(write(tmp_path / "m.csv", label=true, pred=scale(scores)), "--metric", "auroc")
    assert means(report) == {("m", "auroc"): pytest.approx(metrics.roc_auc_score(true, scores))}


def test_large_logits_and_percentages_keep_their_order():
    logits = np.random.default_rng(0).normal(size=(50, 3))
    expected = np.argsort(softmax(logits, 1), 0)
    assert (np.argsort(class_scores.ranking(softmax(logits, 1) * 100), 0) == expected).all()
    assert (np.argsort(class_scores.ranking(logits), 0) == expected).all()
    assert len(np.unique(class_scores.ranking(logits * 100)[:, 0])) == 50


def test_a_threshold_applies_to_percentages_and_to_two_columns_or_is_refused(tmp_path, cli, compare):
    rng = np.random.default_rng(0)
    true, chances = rng.integers(0, 2, 50), rng.random(50)
    expected = pytest.approx(metrics.accuracy_score(true, chances > 0.8))
    for columns, options in (
        ({"prob": chances * 100}, ()),
        ({"p_1": chances, "p_0": 1 - chances}, ("--prediction", "p_*")),
    ):
        report = compare(write(tmp_path / "m.csv", label=true, **columns), "--threshold", "0.8", *options)
        assert means(report)["m", "accuracy"] == expected
    assert (
        "the threshold for predicting that class"
        in cli("compare", write(tmp_path / "m.csv", label=true, prob=chances * 9)).err
    )
    assert (
        "has no effect" in cli("compare", write(tmp_path / "m.csv", score=chances), "--threshold", "0.8").err
    )


def test_whole_predictions_beside_fractional_ones_are_a_regression(tmp_path, compare):
    rng = np.random.default_rng(0)
    true, tree = rng.integers(20, 300, (2, 40))
    files = [
        write(tmp_path / f"{n}.csv", label=true, pred=p)
        for n, p in (("a", tree), ("b", true + rng.random(40)))
    ]
    assert means(compare(*files))["a", "mae"] == pytest.approx(metrics.mean_absolute_error(true, tree))


def test_one_wrong_sample_is_no_other_numbering(tmp_path, compare):
    assert compare(write(tmp_path / "m.csv", label=[1], pred=[2]))["status"] == "pass"
