import json

import detectors
import numpy as np
import pytest
from detectors import SUMMARIES

from glyphaudit.model import ReadError
from glyphaudit.predictions.detections import matching, rle
from glyphaudit.predictions.detections.curves import AverageRecall, InterpolatedAP
from glyphaudit.predictions.detections.linking import objects_of
from glyphaudit.predictions.detections.matching import Overlaps
from glyphaudit.readers.detections import coco


def overlaps(truth, found):
    truth, found = (coco.read(json.dumps(one).encode()) for one in (truth, found))
    return Overlaps(objects_of(truth, truth), objects_of(found, truth), len(truth))


def value(statistics, weights=None):
    return statistics.aggregate((np.ones(len(statistics.present)) if weights is None else weights)[None])[0]


@pytest.fixture
def scores(compare, tmp_path):
    def of(truth, found, names):
        for name, content in (("truth", truth), ("found", found)):
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        options = [word for name in names for word in ("--metric", name)]
        report = compare(tmp_path / "found.json", "--truth", tmp_path / "truth.json", *options)
        return {score["metric"]: score["mean"] for score in report["scores"]}

    return of


@pytest.mark.parametrize(
    ("images", "options"),
    [(30, {}), (30, {"decimals": 1, "grid": 4}), (5, {"strays": 600, "decimals": 2})],
    ids=["plain", "tied scores and overlaps", "past the cap"],
)
def test_boxes_score_as_in_pycocotools(scores, images, options):
    rng = np.random.default_rng(images)
    truth = detectors.annotations(rng, images, grid=8)
    found = detectors.detector(rng, truth, **options)
    ours, theirs = scores(truth, found, SUMMARIES), detectors.cocoeval(truth, found)
    assert [ours[name] for name in SUMMARIES] == pytest.approx(theirs.stats, abs=1e-9)
    assert ours["ap_kind_5"] == pytest.approx(theirs.eval["precision"][:, :, 2, 0, 2].mean(), abs=1e-9)
    assert "ap_kind_14" not in ours


@pytest.mark.parametrize("with_boxes", [True, False])
def test_masks_score_as_in_pycocotools(scores, with_boxes):
    rng = np.random.default_rng(1)
    truth = detectors.annotations(rng, 20)
    pixels = detectors.WIDTH * detectors.HEIGHT
    uncompressed = {"size": [detectors.HEIGHT, detectors.WIDTH], "counts": [0, pixels // 2, pixels // 2]}
    truth["annotations"][0] |= {"iscrowd": 1, "segmentation": uncompressed}
    found = detectors.detector(rng, truth, decimals=2)
    for one in found:
        one["segmentation"] = detectors.encoded(one["bbox"] if with_boxes else one.pop("bbox"))
    names = [f"mask_{name}" for name in SUMMARIES]
    ours = scores(truth, found, names)
    assert [ours[name] for name in names] == pytest.approx(
        detectors.cocoeval(truth, found, "segm").stats, abs=1e-9
    )


def test_the_published_sample_scores_as_in_pycocotools(scores, cases):
    truth, found = (
        json.loads((cases / f"faults/coco/{name}.json").read_text()) for name in ("truth", "sound")
    )
    ours = scores(truth, found, SUMMARIES)
    assert [ours[name] for name in SUMMARIES] == pytest.approx(
        detectors.cocoeval(truth, found).stats, abs=1e-9
    )


def test_a_recall_that_falls_on_a_point_is_read_as_in_pycocotools():
    boxes = [[20 * i, 0, 10, 10] for i in range(100)]
    shared = {"image_id": 1, "category_id": 1, "area": 100, "iscrowd": 0}
    objects = [{"id": i + 1, "bbox": box, **shared} for i, box in enumerate(boxes)]
    truth = {"images": [{"id": 1}], "annotations": objects, "categories": [{"id": 1}]}
    for hits in (34, 35, 70):
        found = [{"bbox": box, "score": 0.5, **shared} for box in boxes[:hits]]
        expected = detectors.cocoeval(truth, found).stats[0]
        assert value(InterpolatedAP(overlaps(truth, found))) == pytest.approx(expected, abs=1e-9)


def test_a_weight_counts_as_that_many_copies_of_the_image():
    rng = np.random.default_rng(2)
    truth = detectors.annotations(rng, 25)
    found, ids = detectors.detector(rng, truth), sorted(image["id"] for image in truth["images"])
    weights = rng.integers(0, 4, len(ids))
    copies = dict(zip(ids, weights.tolist(), strict=True))

    def repeated(records, key):
        return [one | {key: 10 * one[key] + copy} for one in records for copy in range(copies[one[key]])]

    objects = [one | {"id": i} for i, one in enumerate(repeated(truth["annotations"], "image_id"), 1)]
    resampled = truth | {"images": repeated(truth["images"], "id"), "annotations": objects}
    theirs, matched = detectors.cocoeval(resampled, repeated(found, "image_id")).stats, overlaps(truth, found)
    ours = [InterpolatedAP(matched), InterpolatedAP(matched, size="medium"), AverageRecall(matched)]
    for scale in (1, 1 / 7):
        assert [value(one, weights * scale) for one in ours] == pytest.approx(theirs[[0, 4, 8]], abs=1e-9)


def test_leaving_out_a_group_is_a_weight_of_zero():
    rng = np.random.default_rng(3)
    truth = detectors.annotations(rng, 12)
    statistics = InterpolatedAP(overlaps(truth, detectors.detector(rng, truth)))
    groups, weights = np.arange(12) % 4, np.r_[0, np.ones(11)]
    each = [value(statistics, weights * (groups != group)) for group in range(4)]
    assert statistics.without_each(groups, 4, weights) == pytest.approx(each)
    assert np.isnan(value(statistics, np.zeros(12)))


def test_pairs_in_batches_match_alike(monkeypatch):
    rng = np.random.default_rng(4)
    truth = detectors.annotations(rng, 10)
    found = detectors.detector(rng, truth)
    whole = value(InterpolatedAP(overlaps(truth, found)))
    monkeypatch.setattr(matching, "_PAIRS_AT_ONCE", 7)
    assert value(InterpolatedAP(overlaps(truth, found))) == whole


def test_the_other_interpolations():
    # A hit, a false positive and a hit, of four objects.
    objects = [{"image_id": 1, "category_id": 1, "bbox": [20 * i, 0, 10, 10]} for i in range(4)]
    stray = objects[0] | {"bbox": [0, 50, 10, 10]}
    found = [one | {"score": score} for one, score in ((objects[0], 0.9), (stray, 0.8), (objects[1], 0.7))]
    matched = overlaps({"images": [{"id": 1}], "annotations": objects}, found)
    assert value(InterpolatedAP(matched, points=None)) == pytest.approx((1 + 2 / 3) / 4)
    assert value(InterpolatedAP(matched, points=11)) == pytest.approx((3 + 3 * 2 / 3) / 11)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda mask: mask | {"counts": mask["counts"][:-3]}, "do not fill"),
        (lambda mask: mask | {"counts": mask["counts"] + "o"}, "do not fill"),
        (lambda mask: mask | {"counts": [5, 5]}, "do not fill"),
        (lambda mask: mask | {"size": [640, 640]}, "its image is 320 × 240"),
        (lambda mask: [[0, 0, 1e9, 0, 5, 5]], "far outside"),
        (lambda mask: [[0, 0, 5, 5]], "no polygon"),
    ],
)
def test_a_damaged_mask_is_refused(change, says):
    good = detectors.encoded([10, 10, 50, 40])
    masks = [json.dumps(one).encode() for one in (good, change(good), good)]
    with pytest.raises(ReadError, match=f"object 2: .*{says}"):
        rle.encode(masks, np.tile([detectors.WIDTH, detectors.HEIGHT], (3, 1)))
