"""HD95, ASSD and surface Dice."""

import nibabel
import numpy as np
import pytest
import surface_distance
from scipy import ndimage
from tables import by_metric

from glyphaudit.predictions.masks import surfaces

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
SPACING = (0.5, 0.75, 2.5)


def blobs(seed, shape=(24, 20, 10), smooth=2.0):
    """Classes 0, 1 and 2."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), smooth)
    return np.digitize(field, np.quantile(field, [0.5, 0.8])).astype(np.uint8)


def peer(true, predicted, spacing, tolerance=1.5):
    found = surface_distance.compute_surface_distances(true, predicted, spacing)
    areas = [found["surfel_areas_gt"].sum(), found["surfel_areas_pred"].sum()]
    return [
        surface_distance.compute_robust_hausdorff(found, 95),
        np.average(surface_distance.compute_average_surface_distance(found), weights=areas),
        surface_distance.compute_surface_dice_at_tolerance(found, tolerance),
    ]


def border_distances(true, predicted, spacing):
    """As MONAI and MedPy find them, by distance transforms."""
    a, b = (mask ^ ndimage.binary_erosion(mask) for mask in (true, predicted))
    return ndimage.distance_transform_edt(~b, spacing)[a], ndimage.distance_transform_edt(~a, spacing)[b]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("smooth", [0, 2])
@pytest.mark.parametrize("shape", [(24, 20, 10), (40, 30)])
def test_surfaces_are_those_of_the_libraries(shape, smooth, order):
    true, predicted = (np.asarray(blobs(seed, shape, smooth) > 0, order=order) for seed in (0, 1))
    spacing = np.array(SPACING[: len(shape)])
    found = surfaces.of_surfaces(true, predicted, spacing)
    assert [found.hd95(), found.assd(), found.surface_dice(1.5)] == pytest.approx(
        peer(true, predicted, spacing)
    )
    found = surfaces.of_border_voxels(true, predicted, spacing)
    for side, expected in zip(
        (found.true, found.predicted), border_distances(true, predicted, spacing), strict=True
    ):
        assert np.sort(side.distances) == pytest.approx(np.sort(expected))


def write(folder, volumes):
    folder.mkdir()
    for case, volume in enumerate(volumes):
        nibabel.save(nibabel.Nifti1Image(volume, np.diag([*SPACING, 1])), folder / f"case_{case}.nii.gz")
    return folder


TRUTH = [blobs(seed) for seed in range(4)]
SHIFTED = [np.roll(volume, (2, 1), (0, 2)) for volume in TRUTH]


def test_volumes_are_measured_in_millimetres(compare, tmp_path):
    files = write(tmp_path / "model", SHIFTED), "--truth", write(tmp_path / "truth", TRUTH)
    names = ("hd95", "assd", "surface_dice")
    options = ["--tolerance", "1.5", "--region", "all=1,2", "--class", "2"]
    report = compare(*files, *options, *(word for name in names for word in ("--metric", name)))
    for suffix, least in (("all", 1), ("2", 2)):
        expected = np.mean(
            [peer(a >= least, b >= least, SPACING) for a, b in zip(TRUTH, SHIFTED, strict=True)], 0
        )
        assert [by_metric(report)[f"{name}_{suffix}"] for name in names] == pytest.approx(expected)
    assert all(" mm" in score["convention"] for score in report["scores"])
    assert report["findings"] == []


def test_missing_a_structure_is_the_worst_distance(compare, tmp_path):
    lazy = [*SHIFTED[:3], np.zeros_like(TRUTH[3])]
    files = (
        write(tmp_path / "a", SHIFTED),
        write(tmp_path / "b", lazy),
        "--truth",
        write(tmp_path / "truth", TRUTH),
    )
    report = compare(*files, "--class", "1", "--metric", "hd95")
    found = [peer(a == 1, b == 1, SPACING)[0] for a, b in zip(TRUTH[:3], lazy, strict=False)]
    diagonal = np.linalg.norm(np.multiply(SPACING, TRUTH[0].shape))
    score = report["scores"][1]
    assert (score["mean"], score["n_samples"]) == (pytest.approx(np.mean([*found, diagonal])), 4)
    (finding,) = report["findings"]
    assert (finding["code"], finding["variants"], finding["samples"]) == (
        "schema.surfaces.missed",
        ["b"],
        ["case_3"],
    )


@pytest.mark.parametrize(("rule", "hd95", "dice"), [("one", 1.5, 1), ("skip", 3, 1), ("zero", 26.5, 0.5)])
def test_arrays_are_measured_in_pixels_under_the_empty_rule(compare, tmp_path, rule, hd95, dice):
    truth = np.zeros((2, 30, 40), np.uint8)
    truth[0, 5:20, 5:20] = 1
    np.save(tmp_path / "truth.npy", truth)
    np.save(tmp_path / "model.npy", np.roll(truth, 3, axis=2) * 255)
    options = "--metric", "hd95", "--metric", "nsd", "--tolerance", "3", "--empty", rule
    report = compare(tmp_path / "model.npy", "--truth", tmp_path / "truth.npy", *options)
    assert by_metric(report) == pytest.approx({"hd95": hd95, "surface_dice": dice})
    assert "schema.surfaces.no-spacing" in [finding["code"] for finding in report["findings"]]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (("--metric", "surface_dice"), "needs --tolerance"),
        (("--metric", "hd95", "--tolerance", "1"), "no effect"),
    ],
)
def test_a_tolerance_goes_with_surface_dice(cli, tmp_path, options, says):
    outcome = cli(
        "compare", write(tmp_path / "a", SHIFTED), "--truth", write(tmp_path / "truth", TRUTH), *options
    )
    assert (outcome.code, says in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("formula", "spacing", "status", "says"),
    [
        (
            lambda sides: max(np.percentile(side, 95) for side in sides),
            SPACING,
            "traced",
            "MONAI's convention",
        ),
        (
            lambda sides: np.percentile(np.concatenate(sides), 95),
            (1, 1, 1),
            "wrong",
            "MedPy's convention for surfaces, with distances in voxels",
        ),
    ],
)
def test_a_number_under_another_convention_is_recognised(cli, tmp_path, formula, spacing, status, says):
    predicted = [blobs(seed + 10) for seed in range(4)]
    write(tmp_path / "unet", predicted), write(tmp_path / "truth", TRUTH)
    value = np.mean(
        [formula(border_distances(a == 2, b == 2, spacing)) for a, b in zip(TRUTH, predicted, strict=True)]
    )
    (tmp_path / "report.md").write_text(
        f"# Results\n\n| Model | HD95 (mm) |\n|---|---|\n| unet | {value:.4f} |\n"
    )
    (tmp_path / "audit.toml").write_text(
        'version = 1\n[truth]\npath = "truth"\n[masks]\nclass = 2\n'
        '[[variants]]\nname = "unet"\npath = "unet"\n'
    )
    report = cli("check", tmp_path, "--format", "json").json
    assert [number["status"] for number in report["figures"]] == [status]
    assert says in str([report["figures"], report["findings"]])
