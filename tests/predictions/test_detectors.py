"""Detectors through the command line: their files, their mistakes, and what a reviewer sees."""

import json

import detectors
import numpy as np
import pytest
from detectors import CATEGORIES, HEIGHT, WIDTH

RNG = np.random.default_rng(0)
TRUTH = detectors.annotations(RNG, 60, crowds=0)
SOUND = detectors.detector(RNG, TRUTH)
AP = detectors.cocoeval(TRUTH, SOUND).stats[0]
IDS = sorted(image["id"] for image in TRUTH["images"])


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def audit(cli, tmp_path):
    def run(baseline, candidate=SOUND, *options, truth=TRUTH):
        for name, content in (("a", baseline), ("b", candidate), ("truth", truth)):
            (tmp_path / f"{name}.json").write_text(
                content if isinstance(content, str) else json.dumps(content)
            )
        return cli("compare", "a.json", "b.json", "--truth", "truth.json", "--format", "json", *options)

    return run


def changed(key, function, found=SOUND):
    return [one | {key: function(one[key])} for one in found]


def boxes(function, found=SOUND):
    return changed("bbox", lambda box: function(*box), found)


def codes(report):
    return {finding["code"]: finding["severity"] for finding in report["findings"]}


def mean(report, variant, metric="ap"):
    return next(s["mean"] for s in report["scores"] if (s["variant"], s["metric"]) == (variant, metric))


def corners(x, y, w, h):
    return [x, y, x + w, y + h]


def fractions(x, y, w, h):
    return [x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT]


MISTAKES = {
    "corners (xyxy)": boxes(corners),
    "centre, width, height": boxes(lambda x, y, w, h: [x + w / 2, y + h / 2, w, h]),
    "normalised to 0..1": boxes(fractions),
    "(yxyx), normalised to 0..1": boxes(
        lambda x, y, w, h: corners(y / HEIGHT, x / WIDTH, h / HEIGHT, w / WIDTH)
    ),
    "normalised to 0..1000": boxes(lambda *box: [1000 * one for one in fractions(*box)]),
    "resized to 640": boxes(lambda *box: [640 * one for one in fractions(*box)]),
    "one too high": changed("category_id", lambda one: one + 1),
    "contiguous from 0": changed("category_id", CATEGORIES.index),
    "(xyxy) and its category ids are contiguous": boxes(corners, changed("category_id", CATEGORIES.index)),
    "another order": changed("category_id", {1: 9, 2: 1, 5: 2, 9: 5, 14: 14}.get),
    "file names": changed("image_id", "photo_{}".format),
    "count the images from 0": changed("image_id", IDS.index),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named_with_the_corrected_ap(audit, cause):
    outcome = audit(MISTAKES[cause], SOUND, "--claim", "mean better")
    (finding,) = outcome.json["findings"]
    assert outcome.code == 1
    assert finding["variants"] == ["a"]
    assert cause in finding["message"]
    assert f"is {AP:.4f}, not" in finding["message"]
    assert outcome.json["claims"][0]["verdict"] != "supported"


@pytest.mark.parametrize(
    "options",
    [{"noise": 0.4}, {"recall": 0.1}, {"confusion": 1}, {"recall": 0, "strays": 30}, {"strays": 0}],
    ids=["loose boxes", "few found", "random classes", "only strays", "no strays"],
)
def test_a_weak_but_honest_detector_raises_nothing(audit, options):
    weak = detectors.detector(np.random.default_rng(1), TRUTH, **options)
    assert "pairing.coding.detections" not in (found := codes(audit(weak).json))
    # An AP of exactly 0 is no mere weakness.
    assert found == (
        {"schema.damage.pinned": "warning"} if options.get("recall") == 0 else {}
    ) or options == {"strays": 0}


def test_a_detector_that_names_one_class_is_weak_and_not_miscoded(audit):
    assert codes(audit(changed("category_id", lambda _: 2)).json) == {
        "schema.damage.unpredicted-class": "warning"
    }


@pytest.mark.parametrize("threshold", [0.5, 0.437])
def test_a_gain_from_a_lower_cutoff_is_in_doubt(audit, threshold):
    outcome = audit([one for one in SOUND if one["score"] >= threshold], SOUND, "--claim", "mean better")
    assert codes(outcome.json) == {"pairing.cutoff.detections": "warning"}
    assert (outcome.code, outcome.json["claims"][0]["verdict"]) == (3, "inconclusive")


def test_a_gain_that_survives_a_common_cutoff_is_supported(audit):
    weak = [
        one for one in detectors.detector(np.random.default_rng(2), TRUTH, noise=0.2) if one["score"] >= 0.2
    ]
    outcome = audit(weak, SOUND, "--claim", "mean better")
    assert (outcome.code, codes(outcome.json)) == (0, {"pairing.cutoff.detections": "note"})


def test_an_image_without_detections_is_a_miss(audit):
    fewer = [one for one in SOUND if one["image_id"] not in IDS[3::10]]
    report = audit(fewer).json
    assert mean(report, "a") == pytest.approx(detectors.cocoeval(TRUTH, fewer).stats[0])
    assert (codes(report), report["scores"][0]["n_samples"]) == ({}, len(IDS))


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ([one for one in SOUND if one["image_id"] < IDS[40]], {"schema.damage.block": "warning"}),
        ([*SOUND[1:], SOUND[0] | {"image_id": 10**6}], {"schema.detections.unknown-image": "error"}),
        ([*SOUND[1:], SOUND[0] | {"category_id": 77}], {"schema.detections.unknown-class": "note"}),
    ],
)
def test_detections_that_do_not_fit_the_truth(audit, found, expected):
    assert codes(audit(found).json) == expected


def test_an_annotation_with_the_id_zero_can_be_found(audit):
    truth = TRUTH | {"annotations": changed("id", lambda one: one - 1, TRUTH["annotations"])}
    report = audit(boxes(lambda x, y, w, h: [x + 1, y, w, h]), truth=truth).json
    assert mean(report, "b") == pytest.approx(AP)
    assert codes(report) == {"schema.detections.id-zero": "note"}


@pytest.mark.parametrize(
    "written",
    [
        "\ufeff" + json.dumps(SOUND, indent=2).replace("\n", "\r\n"),
        changed("image_id", str),
        changed("image_id", float, changed("category_id", float)),
        [one | {"segmentation": [], "extra": float("nan")} for one in SOUND],
        TRUTH | {"annotations": SOUND},
    ],
    ids=["BOM and CRLF", "ids as text", "ids as floats", "other keys", "as a data set"],
)
def test_results_as_other_tools_write_them(audit, written):
    assert mean(audit(written).json, "a") == pytest.approx(AP)


@pytest.mark.parametrize(
    ("written", "says"),
    [
        (json.dumps(SOUND)[:-40], "is cut off"),
        ([*SOUND[:2], SOUND[2] | {"score": float("nan")}], '"score" for detection 3'),
        ([*SOUND[:2], SOUND[2] | {"bbox": [1, 2, 3]}], "four finite numbers for detection 3"),
        (changed("category_id", lambda _: "cat"), "category_id"),
        (TRUTH, 'no "score"'),
    ],
)
def test_a_bad_file_is_named(audit, written, says):
    outcome = audit(written)
    assert outcome.code == 1
    assert says in outcome.json["findings"][0]["message"]


def test_detections_need_annotations(audit, cli):
    for outcome in (audit(SOUND, truth=SOUND), cli("compare", "a.json", "b.json")):
        assert outcome.code == 2
        assert "--truth" in outcome.err


def test_annotations_need_detections(audit):
    outcome = audit([{"id": 1, "dice": 0.5}, {"id": 2, "dice": 0.7}])
    assert (outcome.code, "a.json holds no detections" in outcome.err) == (2, True)


def test_the_images_fields_group_and_choose_them(audit):
    images = [one | {"video_id": i // 5, "night": i % 2} for i, one in enumerate(TRUTH["images"])]
    weak, truth = detectors.detector(np.random.default_rng(3), TRUTH, noise=0.1), TRUTH | {"images": images}
    assert "pairing.independence.undeclared" in codes(audit(weak, truth=truth).json)
    report = audit(weak, SOUND, "--group", "video_id", "--where", "night=1", "--class", "2", truth=truth).json
    kept = {one["id"] for one in images if one["night"]}
    subset = truth | {"images": [one for one in images if one["night"]], "categories": [{"id": 2}]}
    expected = detectors.cocoeval(subset, [one for one in SOUND if one["image_id"] in kept]).stats[0]
    assert mean(report, "b") == pytest.approx(expected)
    assert (report["scores"][0]["n_samples"], report["scores"][0]["n_units"]) == (30, 12)


def test_a_claim_about_one_class(audit):
    blind = [one for one in SOUND if one["category_id"] != 5 or one["image_id"] in IDS[::12]]
    report = audit(blind, SOUND, "--metric", "ap50_kind_5", "--claim", "mean >= 0.3").json
    assert [score["metric"] for score in report["scores"]] == ["ap50_kind_5"] * 2
    assert report["claims"][0]["verdict"] == "supported"


def write_yolo(folder, objects, line=lambda *numbers: numbers):
    folder.mkdir(parents=True)
    for one in objects:
        x, y, w, h = fractions(*one["bbox"])
        numbers = line(x + w / 2, y + h / 2, w, h, *([one["score"]] if "score" in one else []))
        with (folder / f"photo_{one['image_id']}.txt").open("a", newline="\r\n") as file:
            print(CATEGORIES.index(one["category_id"]), *numbers, file=file)
    return folder


def test_yolo_folders_score_as_the_same_boxes_in_coco(compare, tmp_path):
    labels = write_yolo(
        tmp_path / "labels", [one for one in TRUTH["annotations"] if one["image_id"] != IDS[0]]
    )
    (labels / "classes.txt").write_text("cat\ntraffic light\nsmall\ndog\nhen\n")
    (labels / "photo_1.png").write_bytes(b"")
    write_yolo(tmp_path / "run" / "labels", SOUND)
    (tmp_path / "run" / "PR_curve.png").write_bytes(b"")
    truth = TRUTH | {"annotations": [one for one in TRUTH["annotations"] if one["image_id"] != IDS[0]]}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    expected = detectors.cocoeval(truth, SOUND).stats[0]
    report = compare("run", "--truth", labels)
    assert mean(report, "run") == pytest.approx(expected)
    assert {"ap_cat", "ap_traffic_light", "ap_class_2"} < {score["metric"] for score in report["scores"]}
    assert codes(report) == {"schema.detections.unlabelled": "note"}
    assert mean(compare("run", "--truth", "truth.json"), "run") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("line", "code", "says"),
    [
        (lambda x, y, w, h, score: (x, y, w, h), 2, "save_conf=True"),
        (lambda x, y, w, h, score: (x, y, x, h, w, h, w, y, score), 2, "a polygon, a rotated box"),
        (lambda x, y, w, h, score: (score, x, y, w, h), 1, "confidence comes before the box"),
        (lambda x, y, w, h, score: (x - w / 2, y - h / 2, w, h, score), 1, "left, top, width, height"),
        (lambda x, y, w, h, score: (x * WIDTH, y * HEIGHT, w * WIDTH, h * HEIGHT, score), 1, "are in pixels"),
        (
            lambda x, y, w, h, score: (x, y, w, h, "nan" if score == SOUND[5]["score"] else score),
            1,
            "not finite",
        ),
    ],
)
def test_yolo_mistakes(cli, tmp_path, line, code, says):
    labels, found = (
        write_yolo(tmp_path / "labels", TRUTH["annotations"]),
        write_yolo(tmp_path / "a", SOUND, line),
    )
    outcome = cli("compare", found, "--truth", labels)
    assert outcome.code == code
    assert says in " ".join((outcome.out + outcome.err).split())


def test_a_reviewer_sees_each_images_hits_false_positives_and_misses(audit, cli, tmp_path):
    def at(image, left, **more):
        return {"image_id": image, "category_id": 1, "bbox": [left, 10, 30, 30], **more}

    images = [{"id": one, "width": 200, "height": 100} for one in (1, 2, 3)]
    truth = {"images": images, "annotations": [at(1, 0), at(2, 0), at(2, 50), at(3, 0)]}
    better = [at(1, 1, score=0.9), at(2, 1, score=0.8), at(2, 51, score=0.7), at(3, 1, score=0.6)]
    worse = [better[0], better[1], at(2, 120, score=0.7), better[3], at(3, 120, score=0.1)]
    audit(better, worse, truth=truth)
    cli("compare", "a.json", "b.json", "--truth", "truth.json", "--format", "html", "--output", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "in F1 at IoU 0.5, per sample" in page
    assert "sample 2: difference -0.5000" in page
    assert "1 hit, 1 false, 1 missed" in page


def test_a_report_is_traced_to_the_detections(audit, cli, tmp_path):
    audit(boxes(lambda x, y, w, h: [x + 2, y, w, h]))
    ap, ap50, _, small = 100 * detectors.cocoeval(TRUTH, SOUND).stats[:4]
    (tmp_path / "report.md").write_text(
        "| Model | mAP | mAP@0.5 | APs | AP75 |\n|---|---|---|---|---|\n"
        f"| ours | {ap:.1f}% | {ap50:.1f}% | {small:.1f}% | {ap50:.1f}% |\n"
    )
    (tmp_path / "audit.toml").write_text(
        'version = 1\n[truth]\npath = "truth.json"\n[[variants]]\nname = "ours"\npath = "b.json"\n'
    )
    report = cli("check", ".", "--format", "json").json
    assert [number["status"] for number in report["figures"]] == ["traced", "traced", "traced", "wrong"]
    for gap, status, code in ((-0.4, "untraced", 3), (0.9, "wrong", 1)):
        (tmp_path / "report.md").write_text(f"| Model | mAP50-95 |\n|---|---|\n| ours | {ap + gap:.2f}% |\n")
        outcome = cli("check", ".", "--format", "json")
        [number] = outcome.json["figures"]
        assert (number["status"], bool(number["caution"]), outcome.code) == (status, code != 1, code)


@pytest.mark.parametrize(
    ("stated", "status"),
    [
        ("0.4138", "traced"),  # pycocotools
        ("0.3989", "traced"),  # Ultralytics 8.4.190
        ("0.3766", "traced"),  # its curve, with the matching of 8.3.200
        ("0.4363", "traced"),  # Ultralytics 8.3.200
        ("0.4108", "untraced"),
        ("0.4338", "wrong"),
        ("0.4218", "wrong"),
    ],
)
def test_a_stated_ap_must_follow_from_some_librarys_definition(audit, tmp_path, stated, status):
    rng = np.random.default_rng(5)
    truth = detectors.annotations(rng, 30, crowds=0.05)
    for one in truth["annotations"]:  # so that no two overlaps tie
        one["bbox"] = (one["bbox"] + rng.random(4)).tolist()
    found = detectors.detector(rng, truth)
    (tmp_path / "report.md").write_text(f"| Model | mAP |\n|---|---|\n| b | {stated} |\n")
    report = audit(detectors.detector(rng, truth), found, "--report", "report.md", truth=truth).json
    assert [number["status"] for number in report["figures"]] == [status]
