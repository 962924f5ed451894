"""Masks as stacks, PNG folders and NIfTI volumes."""

import io

import nibabel
import numpy as np
import pytest
from packages import bar
from PIL import Image
from sklearn.metrics import f1_score, jaccard_score
from tables import found, means

import glyphaudit


def save(folder, masks, suffix=".png", names=None):
    folder.mkdir()
    for name, mask in zip(names or range(len(masks)), masks, strict=True):
        path = folder / f"{name}{suffix}"
        if suffix == ".png":
            (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(path)
        elif suffix == ".npy":
            np.save(path, mask)
        else:
            nibabel.save(nibabel.Nifti1Image(mask, np.eye(4)), path)
    return folder


def palette(mask):
    image = Image.fromarray(mask).convert("P")
    image.putpalette([0, 0, 0, 200, 10, 10, 10, 200, 10] + [9] * 759)
    return image


def averaged(score, true, predicted):
    return np.mean(
        [score(t.ravel(), p.ravel(), zero_division=1) for t, p in zip(true, predicted, strict=True)]
    )


@pytest.fixture
def masks():
    rng = np.random.default_rng(0)
    true = np.array([bar(rng, 32, row % 3) for row in range(14)])
    return true, np.where(rng.random(true.shape) < 0.97, true, 1 - true).astype(np.uint8)


FORMS = {
    "0/1": (lambda m: m, ".png", ()),
    "0/255": (lambda m: m * 255, ".png", ()),
    "one bit": (lambda m: m > 0, ".png", ()),
    "grey as RGB": (lambda m: np.dstack([m * 255] * 3), ".png", ()),
    "palette": (palette, ".png", ()),
    "soft": (lambda m: m * 100 + 60, ".png", ("--threshold", "0.5")),
    "0/1 with a threshold": (lambda m: m, ".png", ("--threshold", "0.5")),
    "arrays": (lambda m: m[None] * 0.7, ".npy", ("--threshold", "0.5")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_binary_mask_scores_alike(tmp_path, compare, masks, form):
    (true, predicted), (convert, suffix, options) = masks, FORMS[form]
    report = compare(
        save(tmp_path / "m", [*map(convert, predicted)], suffix),
        "--truth",
        save(tmp_path / "t", true * 255),
        *options,
    )
    expected = {
        ("m", "dice"): averaged(f1_score, true, predicted),
        ("m", "iou"): averaged(jaccard_score, true, predicted),
    }
    assert (means(report), found(report)) == (pytest.approx(expected), [])
    assert report["scores"][0]["pooled"] == pytest.approx(f1_score(true.ravel(), predicted.ravel()))


@pytest.mark.parametrize("width", [32, 256, 300, 1030])
def test_stacks_of_any_width(tmp_path, compare, width):
    true, predicted = np.random.default_rng(0).random((2, 4, 70, width)) < 0.6
    np.save(tmp_path / "t.npy", true)
    np.savez_compressed(tmp_path / "m.npz", masks=predicted * np.uint8(255))
    report = compare(tmp_path / "m.npz", "--truth", tmp_path / "t.npy")
    assert means(report)["m", "iou"] == pytest.approx(averaged(jaccard_score, true, predicted))


@pytest.mark.parametrize("suffix", [".png", ".nii.gz", ".nii", "stack"])
def test_classes_and_an_ignore_label(tmp_path, compare, cli, suffix):
    shape = (3, 12, 10, 4) if "nii" in suffix else (3, 12, 10)
    true, predicted = np.random.default_rng(0).integers(0, 3, (2, *shape), np.uint8)
    true[:, 0] = 255
    if suffix == "stack":
        files = [tmp_path / "m.npy", "--truth", tmp_path / "t.npy"]
        np.save(files[0], predicted.astype(np.int64))
        np.save(files[2], true)
    else:
        files = [save(tmp_path / "m", predicted, suffix), "--truth", save(tmp_path / "t", true, suffix)]
    assert "--ignore-label 255" in cli("compare", *files).err
    figures = means(compare(*files, "--ignore-label", "255"))
    by_class = [averaged(f1_score, true[:, 1:] == one, predicted[:, 1:] == one) for one in (1, 2)]
    assert [figures["m", name] for name in ("dice_1", "dice_2", "dice")] == pytest.approx(
        [*by_class, np.mean(by_class)]
    )
    assert means(compare(*files, "--ignore-label", "255", "--class", "2"))["m", "dice"] == pytest.approx(
        by_class[1]
    )


@pytest.mark.parametrize(("rule", "mean"), [("one", 2 / 3), ("zero", 1 / 3), ("skip", 1 / 2)])
def test_the_empty_mask_rule_never_hides_a_false_positive(tmp_path, compare, rule, mean):
    full, empty = np.ones((4, 4), np.uint8), np.zeros((4, 4), np.uint8)
    files = save(tmp_path / "m", [full, empty, full]), "--truth", save(tmp_path / "t", [full, empty, empty])
    report = compare(*files, "--empty", rule)
    assert (means(report)["m", "dice"], found(report)) == (pytest.approx(mean), [])


def test_files_pair_by_name_and_pattern(tmp_path, compare, masks):
    true, predicted = masks
    truth = save(tmp_path / "t", true, names=[f"gt_{i}" for i in range(14)])
    own = save(tmp_path / "m", predicted, names=[f"{i}_seg" for i in range(14)])
    assert found(compare(own, "--truth", truth))[0][0] == "pairing.rows"
    assert means(compare(own, "--truth", truth, "--id-pattern", r"\d+"))["m", "dice"] == pytest.approx(
        averaged(f1_score, *masks)
    )


def test_text_order_under_right_file_names_is_found(tmp_path, compare, masks):
    true, predicted = masks
    own = save(tmp_path / "m", predicted[np.argsort(np.arange(14).astype(str))])
    [(rule, message)] = found(compare(own, "--truth", save(tmp_path / "t", true)))
    assert (rule, "text-sorted" in message) == ("pairing.order", True)
    assert f"would be {averaged(f1_score, *masks):.4f}" in message


def test_a_soft_map_asks_for_its_threshold(tmp_path, cli, masks):
    soft = np.random.default_rng(0).integers(0, 200, masks[0].shape, np.uint8)
    outcome = cli("compare", save(tmp_path / "m", soft), "--truth", save(tmp_path / "t", masks[0]))
    assert (outcome.code, "--threshold" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:60]), "not a readable image"),
        (lambda path: Image.new("L", (5, 5)).save(path), "has the shape (5, 5)"),
        (lambda path: Image.new("RGB", (32, 32), "red").save(path), "in colours"),
        (lambda path: path.unlink(), "1 id missing"),
    ],
)
def test_a_bad_mask_file_is_named(tmp_path, compare, masks, damage, words):
    own = save(tmp_path / "m", masks[1])
    damage(own / "3.png")
    report = compare(own, "--truth", save(tmp_path / "t", masks[0]))
    assert [
        (words in f["message"], f["samples"]) for f in report["findings"] if f["severity"] == "error"
    ] == [(True, ["3"])]


def test_a_header_that_claims_terabytes_and_a_pickle_are_refused(tmp_path, compare):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**3, 10**3)}
    )
    (tmp_path / "huge.npy").write_bytes(header.getvalue())
    np.save(tmp_path / "pickle.npy", np.array([{}]), allow_pickle=True)
    causes = [message for _, message in found(compare(tmp_path / "huge.npy", tmp_path / "pickle.npy"))]
    assert ("promises 8,000,000,000,000 bytes" in causes[0], "never loaded" in causes[1]) == (True, True)


def test_a_class_that_the_truth_lacks_changes_no_other_variants_score(tmp_path, compare):
    true, a, b = np.random.default_rng(0).integers(0, 3, (3, 4, 9, 9), np.uint8)
    a[:, 0, 0] = 3
    for name, stack in (("t", true), ("a", a), ("b", b), ("scaled", true * 100)):
        np.save(tmp_path / f"{name}.npy", stack)
    truth = ("--truth", tmp_path / "t.npy")
    both = compare(tmp_path / "a.npy", tmp_path / "b.npy", *truth)
    assert means(both)["b", "dice"] == means(compare(tmp_path / "b.npy", *truth))["b", "dice"]
    assert "a predicts class 3" in found(both, "warning")[0][1]
    assert "class 100 and 200" in found(compare(tmp_path / "scaled.npy", *truth))[0][1]


def test_multiple_labels_are_not_misread(tmp_path, compare):
    """Taken as one-hot rows, every prediction would be right: the first label is always on."""
    np.save(tmp_path / "t.npy", np.tri(4))
    np.save(tmp_path / "m.npy", np.tri(4)[[0, 1, 2, 2]])
    report = compare(tmp_path / "m.npy", "--truth", tmp_path / "t.npy", "--metric", "accuracy")
    assert means(report)["m", "accuracy"] == 0.75


def test_masks_one_pixel_high(tmp_path, compare):
    np.save(tmp_path / "t.npy", np.ones((3, 1, 1, 8), np.uint8))
    np.save(tmp_path / "m.npy", np.ones((3, 1, 1, 8), np.uint8) * (np.arange(8) < 2))
    assert means(compare(tmp_path / "m.npy", "--truth", tmp_path / "t.npy"))["m", "iou"] == 0.25


def with_palette(indices, shades):
    image = Image.fromarray(indices).convert("P")
    image.putpalette([shade for shade in shades for _ in "rgb"])
    return image


@pytest.mark.parametrize(
    ("convert", "words"),
    [
        (lambda m: np.dstack([m * 0] * 3 + [m * 255]), "with transparency"),
        (lambda m: with_palette(1 - m, [255, 0]), "grey palette"),
        (lambda m: 1 - m, "are inverted"),
        (lambda m: m * 180 + 20, "class 20 and 200"),
    ],
)
def test_a_misread_baseline_gives_no_win(tmp_path, compare, masks, convert, words):
    true, predicted = masks
    files = save(tmp_path / "a", [*map(convert, predicted)]), save(tmp_path / "b", predicted)
    report = compare(
        *files, "--truth", save(tmp_path / "t", true), "--metric", "dice", "--claim", "mean better"
    )
    assert ([words in message for _, message in found(report)], report["claims"][0]["verdict"]) == (
        [True],
        "unverified",
    )


@pytest.fixture
def classes(tmp_path):
    true = np.random.default_rng(0).integers(0, 3, (4, 9, 9), np.uint8)
    return true, ("--truth", save(tmp_path / "t", true))


def test_classes_that_trade_places_are_named(tmp_path, compare, classes):
    true, truth = classes
    [(_, message)] = found(compare(save(tmp_path / "m", (3 - true) % 3), *truth))
    assert "classes 1 and 2 trade places" in message


def test_foreground_is_not_taken_for_class_one(tmp_path, cli, compare, classes):
    true, truth = classes
    binary, numbered = save(tmp_path / "m", np.uint8(true > 0) * 255), save(tmp_path / "n", true)
    assert "--truth-threshold 0" in cli("compare", binary, *truth).err
    assert means(compare(binary, *truth, "--truth-threshold", "0"))["m", "dice"] == 1
    assert "would empty every mask" in cli("compare", numbered, *truth, "--threshold", "0.5").err


def test_a_palette_of_class_numbers_is_read_by_its_shades(tmp_path, compare, classes):
    true, truth = classes
    own = save(tmp_path / "m", [with_palette(2 - mask, [2, 1, 0]) for mask in true])
    assert means(compare(own, *truth))["m", "dice"] == 1


def test_a_scaled_label_volume_holds_its_classes(tmp_path, compare):
    true = np.random.default_rng(0).integers(0, 3, (1, 5, 5, 5), np.uint8)
    own = save(tmp_path / "m", true, ".nii")
    nibabel.save(nibabel.Nifti1Image(true[0].astype(float), np.eye(4), dtype=np.int16), own / "0.nii")
    assert nibabel.load(own / "0.nii").dataobj.slope != 1
    assert means(compare(own, "--truth", save(tmp_path / "t", true, ".nii")))["m", "dice"] == 1


@pytest.mark.parametrize(
    ("path", "more", "relaxed"),
    [
        ("*.png", "", ()),
        ("[0-8].png", "", ("it leaves out 10 files of results, such as a/10.png",)),
        ("*.png", "[masks]\nthreshold = 0.5", ()),
        ("*.png", "[masks]\nthreshold = 0.9", ("predicted pixels above 0.9 are foreground",)),
    ],
)
def test_a_senders_glob_or_threshold_is_a_relaxation(tmp_path, masks, path, more, relaxed):
    plan = f'version = 1\n[truth]\npath = "t/{path}"\n{more}\n'
    for name, stack in zip("tab", (masks[0], masks[1], masks[1][:, ::-1]), strict=True):
        save(tmp_path / name, stack)
        plan += f'[[variants]]\npath = "{name}/{path}"\n' * (name != "t")
    save(tmp_path / "images", masks[0])
    (tmp_path / "audit.toml").write_text(plan)
    assert glyphaudit.audit(tmp_path).relaxed == relaxed


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        (np.fliplr, "last axis"),
        (np.flipud, "first axis"),
        (np.transpose, "transposed"),
        (np.rot90, "a quarter"),
    ],
)
def test_a_mirrored_baseline_is_named(tmp_path, compare, masks, turn, words):
    own = save(tmp_path / "m", [np.ascontiguousarray(turn(mask)) for mask in masks[0]])
    [(rule, message)] = found(compare(own, "--truth", save(tmp_path / "t", masks[0])))
    assert (rule, words in message) == ("pairing.orientation", True)
