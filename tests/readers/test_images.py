"""However an image codes its classes, the scores are those of the class numbers."""

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import f1_score
from tables import found, means

COLOURS = np.array([[0, 0, 0], [0, 128, 0], [128, 0, 0], [128, 128, 128]], np.uint8)


@pytest.fixture
def masks():
    """Each true mask lacks another class, so numbering the colours file by file goes wrong."""
    rng = np.random.default_rng(0)
    true = np.array([rng.choice(classes, (12, 16)) for classes in ([0, 1, 3], [0, 2], [0, 3], [0, 1, 2])])
    predicted = np.where(rng.random(true.shape) < 0.8, true, rng.choice([0, 2], true.shape))
    return true.astype(np.uint8), predicted.astype(np.uint8)


def rgb(mask):
    return Image.fromarray(COLOURS[mask])


def indexed(mask):
    image = Image.fromarray(mask)
    image.putpalette(COLOURS.tobytes())
    return image


FORMS = {
    "numbers": (Image.fromarray, ".png"),
    "rgb": (rgb, ".png"),
    "rgba": (lambda mask: rgb(mask).convert("RGBA"), ".tif"),
    "palette": (indexed, ".png"),
    "adaptive": (lambda mask: rgb(mask).quantize(), ".png"),
    "colour gif": (rgb, ".gif"),
    "shades": (lambda mask: Image.fromarray(mask * 40), ".png"),
    "grey gif": (lambda mask: Image.fromarray(mask * 40), ".gif"),
    "8 bits": (lambda mask: Image.fromarray(mask * 255), ".png"),
    "16 bits": (lambda mask: Image.fromarray(mask * np.uint16(65535)), ".png"),
    "web": (lambda mask: Image.fromarray(mask * 255).convert("RGB").convert("P"), ".png"),
    "viridis": (lambda mask: Image.fromarray(np.uint8([[68, 1, 84], [253, 231, 36]])[mask]), ".png"),
    "bgr": (lambda mask: Image.fromarray(COLOURS[mask][..., ::-1]), ".png"),
    "blurred": (lambda mask: rgb(mask).resize((32, 24), Image.Resampling.BILINEAR), ".png"),
}


@pytest.fixture
def saved(tmp_path):
    def save(masks, true_form, form):
        for name, stack, (convert, suffix) in zip("tm", masks, (FORMS[true_form], FORMS[form]), strict=True):
            (tmp_path / name).mkdir()
            for row, mask in enumerate(stack):
                convert(mask).save(tmp_path / name / f"{row}{suffix}")
        return tmp_path / "m", "--truth", tmp_path / "t"

    return save


def dice(masks, classes):
    pairs = list(zip(*masks, strict=True))
    return np.mean(
        [f1_score(t.ravel() == c, p.ravel() == c, zero_division=1) for t, p in pairs for c in classes]
    )


@pytest.mark.parametrize(
    "forms",
    [
        *(("rgb", other) for other in ("rgb", "rgba", "palette", "adaptive", "colour gif")),
        *(("palette", other) for other in ("rgb", "adaptive", "colour gif", "numbers")),
        ("colour gif", "colour gif"),
        ("grey gif", "grey gif"),
        ("shades", "grey gif"),
    ],
    ids=str,
)
def test_classes_are_the_same_in_every_file(compare, saved, masks, forms):
    report = compare(*saved(masks, *forms))
    assert (means(report)["m", "dice"], found(report)) == (pytest.approx(dice(masks, [1, 2, 3])), [])


@pytest.mark.parametrize(
    "forms",
    [("8 bits", "16 bits"), ("16 bits", "numbers"), ("8 bits", "web"), ("web", "numbers"), ("rgb", "8 bits")],
    ids=str,
)
def test_binary_masks(compare, saved, masks, forms):
    binary = [np.uint8(stack > 0) for stack in masks]
    report = compare(*saved(binary, *forms))
    assert (means(report)["m", "dice"], found(report)) == (pytest.approx(dice(binary, [1])), [])


@pytest.mark.parametrize(
    ("forms", "words"),
    [
        (("numbers", "rgb"), "colours that the true masks do not use"),
        (("numbers", "adaptive"), "colours that the true masks do not use"),
        (("rgb", "numbers"), "which no true mask holds"),
        (("rgb", "bgr"), "which no true mask holds"),
        (("blurred", "blurred"), "blended colours"),
    ],
    ids=str,
)
def test_colours_that_are_not_shared_are_an_error(compare, saved, masks, forms, words):
    assert [words in message for _, message in found(compare(*saved(masks, *forms)))] == [True]


def test_an_adaptive_palette_numbers_each_file_in_its_own_way(compare, saved, masks):
    masks = [stack[[0, 1, 3]] for stack in masks]
    report = compare(*saved(masks, "adaptive", "adaptive"))
    assert (means(report)["m", "dice"], found(report)) == (pytest.approx(dice(masks, [1, 2, 3])), [])


def test_the_background_colour_is_not_guessed(cli, compare, saved, masks):
    binary = [np.uint8(stack > 0) for stack in masks]
    files = saved(binary, "viridis", "viridis")
    outcome = cli("compare", *files)
    assert (outcome.code, "#fde724 is 2" in " ".join(outcome.err.split())) == (2, True)
    assert means(compare(*files, "--class", "2"))["m", "dice"] == pytest.approx(dice(binary, [1]))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(("orientation", "stored"), [(3, np.flip), (5, np.transpose), (6, np.rot90)])
def test_the_exif_orientation_is_applied_and_named(
    tmp_path, compare, saved, masks, suffix, orientation, stored
):
    files = saved((masks[0], []), "numbers", "numbers")
    exif = Image.Exif()
    exif[0x0112] = orientation
    for row, mask in enumerate(masks[0]):
        Image.fromarray(stored(mask)).save(tmp_path / f"m/{row}{suffix}", exif=exif)
    report = compare(*files)
    assert (means(report)["m", "dice"], "EXIF orientation" in str(report)) == (1, True)


@pytest.mark.parametrize("axes", [(1, 1), (-1, -1), (None, 1), (-1, None)], ids=str)
@pytest.mark.parametrize("stacked", [True, False])
def test_one_hot_masks_are_their_classes(tmp_path, compare, masks, axes, stacked):
    for name, stack, axis in zip("tm", masks, axes, strict=True):
        array = stack if axis is None else np.moveaxis(np.eye(4, dtype=np.float32)[stack], -1, axis)
        np.save(tmp_path / f"{name}.npy", array)
        (tmp_path / name).mkdir()
        for row, mask in enumerate(array):
            np.save(tmp_path / name / f"{row}.npy", mask)
    predicted, true = (tmp_path / (f"{name}.npy" if stacked else name) for name in "mt")
    report = compare(predicted, "--truth", true)
    assert (means(report)["m", "dice"], found(report)) == (pytest.approx(dice(masks, [1, 2, 3])), [])


def test_a_stack_must_be_one_hot_throughout(tmp_path, compare, masks):
    channels = np.eye(4, dtype=np.uint8)[masks[1]]
    channels[2, 5, 5] = 1
    np.save(tmp_path / "m.npy", channels)
    np.save(tmp_path / "t.npy", masks[0])
    [(_, message)] = found(compare(tmp_path / "m.npy", "--truth", tmp_path / "t.npy"))
    assert "pixels in no channel or in several in 1 row" in message
