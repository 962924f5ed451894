"""Data-set mIoU, and regions made of several classes."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, jaccard_score
from tables import by_metric

import glyphaudit

RNG = np.random.default_rng(0)
TRUTH = (
    RNG.choice(4, (12, 4, 4), p=[0.55, 0.3, 0.1, 0.05]).repeat(4, axis=1).repeat(4, axis=2).astype(np.uint8)
)
PREDICTED = np.where(RNG.random(TRUTH.shape) < 0.2, RNG.integers(0, 4, TRUTH.shape), TRUTH).astype(np.uint8)


@pytest.fixture
def files(tmp_path):
    np.save(tmp_path / "truth.npy", TRUTH)
    np.save(tmp_path / "model.npy", PREDICTED)
    return tmp_path / "model.npy", "--truth", tmp_path / "truth.npy"


def test_miou_is_that_of_one_confusion_matrix(compare, files):
    by_class = jaccard_score(TRUTH.ravel(), PREDICTED.ravel(), average=None)
    assert by_metric(compare(*files))["miou"] == pytest.approx(by_class.mean())
    assert by_metric(compare(*files, "--metric", "miou_foreground")) == {
        "miou_foreground": pytest.approx(by_class[1:].mean())
    }
    chosen = compare(*files, "--metric", "mIoU", "--class", "1", "--class", "3")
    assert by_metric(chosen) == {"miou": pytest.approx(by_class[[1, 3]].mean())}


def test_miou_leaves_out_ignored_pixels(compare, files):
    truth = np.where(np.arange(16) < 3, 255, TRUTH).astype(np.uint8)
    np.save(files[2], truth)
    expected = jaccard_score(truth[truth < 255], PREDICTED[truth < 255], average="macro")
    assert by_metric(compare(*files, "--ignore-label", "255"))["miou"] == pytest.approx(expected)


def test_a_region_is_the_union_of_its_classes(compare, files):
    def dice(labels):
        sides = (np.isin(masks, labels).reshape(len(masks), -1) for masks in (TRUTH, PREDICTED))
        return np.mean([f1_score(true, predicted) for true, predicted in zip(*sides, strict=True)])

    whole, core = dice([1, 2, 3]), dice([1, 3])
    expected = pytest.approx({"dice": (whole + core) / 2, "dice_WT": whole, "dice_core": core})
    assert (
        by_metric(compare(*files, "--metric", "dice", "--region", "WT=1,2,3", "--region", "core=1, 3"))
        == expected
    )
    report = glyphaudit.compare(
        files[0], truth=files[2], metric="dice_wt", region={"WT": [1, 2, 3], "core": [1, 3]}
    )
    assert [score.mean for score in report.scores] == [pytest.approx(whole)]


@pytest.mark.parametrize(
    ("regions", "says"),
    [
        (["1,2"], "such as tumour=1,2"),
        (["a=1,4"], "class 4, which no true mask"),
        (["a=1", "a=2"], "a twice"),
    ],
)
def test_a_bad_region_is_refused(cli, files, regions, says):
    outcome = cli("compare", *files, *(word for region in regions for word in ("--region", region)))
    assert outcome.code == 2
    assert says in outcome.err
