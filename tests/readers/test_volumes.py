"""A NIfTI prediction is compared with its truth in space."""

import itertools

import nibabel
import numpy as np
import pytest
from tables import found, means

from glyphaudit.predictions.masks import counting
from glyphaudit.readers.arrays.pictures import read_mask

TRUE = np.random.default_rng(0).integers(0, 3, (6, 7, 8), np.uint8)
TILT = nibabel.eulerangles.euler2mat(0.7, 0.3, -0.2)
AFFINE = nibabel.affines.from_matvec(TILT @ np.diag([-0.7, 0.8, 2.5]), [120.5, -80.25, 33])


def about_masks(report):
    return [one["message"] for one in report["findings"] if one["rule"] == "schema.masks"]


@pytest.fixture
def against_truth(tmp_path, compare):
    def run(predicted, truth=None):
        for name, image in (("m", predicted), ("t", truth or nibabel.Nifti1Image(TRUE, AFFINE))):
            (tmp_path / name).mkdir()
            nibabel.save(image, tmp_path / name / "case.nii.gz")
        return compare(tmp_path / "m", "--truth", tmp_path / "t")

    return run


def test_all_48_axis_orders_give_the_same_voxels():
    truth = nibabel.Nifti1Image(TRUE, AFFINE)
    grid = read_mask("t.nii", truth.to_bytes())[1].grid
    for axes, flips in itertools.product(
        itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)
    ):
        turned = truth.as_reoriented(np.column_stack([axes, flips]))
        np.testing.assert_equal(read_mask("m.nii", turned.to_bytes(), grid)[0], TRUE)


@pytest.mark.parametrize("voxels", [TRUE, TRUE[:, :, :1], np.eye(3, dtype=np.uint8)[TRUE]])
def test_another_axis_order_scores_as_the_same(against_truth, voxels):
    turned = nibabel.Nifti1Image(voxels, AFFINE).as_reoriented(np.array([[2, -1], [0, 1], [1, -1]]))
    report = against_truth(turned, nibabel.Nifti2Image(TRUE[:, :, : voxels.shape[2]], AFFINE))
    assert (means(report)["m", "dice"], about_masks(report)) == (1, [])


def test_a_rounded_header_is_the_same_grid(against_truth):
    image = nibabel.Nifti1Image(TRUE, None)
    image.set_qform(AFFINE.round(3), "scanner")
    report = against_truth(image)
    assert (means(report)["m", "dice"], about_masks(report)) == (1, [])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (nibabel.affines.from_matvec(np.eye(3), [0, 0.5, 0]), "has its origin at"),
        (np.diag([-1, 1, 1, 1]), "has its origin at"),
        (np.diag([1, 1, 2, 1]), "spacing 0.7 × 0.8 × 5, and its truth has 0.7 × 0.8 × 2.5"),
        (np.linalg.inv(AFFINE) @ np.diag([-0.7, 0.8, 2.5, 1]), "at an angle"),
    ],
)
def test_another_grid_is_an_error(against_truth, change, words):
    [(_, message)] = found(against_truth(nibabel.Nifti1Image(TRUE, AFFINE @ change)))
    assert words in message


@pytest.mark.parametrize("side", [0, 1])
def test_a_volume_with_no_orientation_is_compared_as_stored(against_truth, side):
    images = [nibabel.Nifti1Image(TRUE, None if side == place else AFFINE) for place in range(2)]
    report = against_truth(*images)
    [message] = about_masks(report)
    assert (means(report)["m", "dice"], f"{'mt'[side]}/case.nii.gz states no orientation" in message) == (
        1,
        True,
    )


@pytest.mark.parametrize(("unit", "scale"), [("mm", 1), ("unknown", 1), ("micron", 0.001), ("meter", 1000)])
def test_the_spacing_is_in_millimetres(unit, scale):
    image = nibabel.Nifti1Image(TRUE[:, :1], AFFINE)
    image.header.set_xyzt_units(unit, "sec")
    assert read_mask("t.nii", image.to_bytes())[1].spacing == pytest.approx((0.7 * scale, 2.5 * scale))


def test_a_sample_is_loaded_again_on_its_truths_grid(against_truth, monkeypatch):
    counted, count = [], counting.count
    monkeypatch.setattr(counting, "count", lambda *given: counted.extend(count(*given)) or counted)
    against_truth(nibabel.as_closest_canonical(nibabel.Nifti1Image(TRUE, AFFINE)))
    np.testing.assert_equal(counted[0].loader(0)(), TRUE)
    assert counted[0].spacing(0) == pytest.approx((0.7, 0.8, 2.5))
