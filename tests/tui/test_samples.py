"""From a row down to its pixels."""

import json
from pathlib import Path

import detectors
import nibabel
import numpy as np
import pytest
from glyphaudit_tui.drawing import pixels

from glyphaudit.evidence.panels import FALSE_POSITIVE, HIT, MISS, Panel, window
from glyphaudit.model.plan import Plan, Truth, Variant


async def test_the_worst_unit_opens_first_and_keys_step_on(bench, broken):
    async with bench(broken) as user:
        swapped = next(f for f in user.report.findings if f.rule == "pairing.order").samples
        await user.press("5", "right", "enter")
        seen = []
        for _ in swapped:
            seen.append(user.app.screen.view.id)
            await user.press("right")
        assert sorted(seen) == sorted(swapped)
        assert all(word in user.screen for word in ("FAIL", "truth", "clean", "corrupt", "▀", "stated box"))
        await user.press("i")
        assert "images.npy" in user.screen
        await user.press("n", "escape")
        assert user.table.cursor == 3


async def test_a_confusion_row_opens_its_mistakes(bench, sound):
    async with bench(sound) as user:
        await user.press("5")
        await user.view("Confusion")
        await user.press("left_square_bracket", "enter")
        view = user.app.screen.view
        (answer,) = view.variants.values()
        assert answer["prediction"] != view.shared["true label"]


async def test_a_volume_opens_on_its_worst_slice(bench):
    truth = np.zeros((64, 64, 9), np.uint8)
    truth[20:40, 20:40, 2:8] = 1
    for folder in ("truth", "model"):
        Path(folder).mkdir()
        for case in range(2):
            volume = truth.copy()
            volume[20:30, :, 6] *= folder == "truth" or case == 0
            nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), f"{folder}/case{case}.nii.gz")
    async with bench(Plan(version=1, variants=(Variant(path="model"),), truth=Truth(path="truth"))) as user:
        await user.press("5", "enter")
        assert user.app.screen.view.id == "case1"
        assert "slice 7 of 9" in user.screen
        await user.press("right_square_bracket", "z")
        assert "slice 8 of 9" in user.words
        assert "zoomed" in user.screen


async def test_language_model_answers_stand_side_by_side(bench, cases):
    folders = sorted(path for path in (cases / "lmeval-counting").iterdir() if path.is_dir())
    async with bench(Plan(version=1, variants=tuple(Variant(path=str(path)) for path in folders))) as user:
        await user.press("5", "enter")
        assert all(word in user.screen for word in ("distilgpt2", "/gpt2", "question", "response"))


async def test_without_colour_errors_have_their_own_signs(bench, broken, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with bench(broken) as user:
        await user.press("5", "right", "enter")
        picture = "".join(user.screen.splitlines()[4:16])
        assert all(sign in picture for sign in ("██", "++", "oo"))


@pytest.mark.parametrize("wrong", [FALSE_POSITIVE, MISS])
def test_one_wrong_pixel_survives_shrinking(wrong):
    grid = np.full((500, 300), HIT, np.uint8)
    grid[251, 151] = wrong
    panel = Panel("model", "overlay", grid)
    assert (panel.fitted(window([panel]), 15, 25).pixels == wrong).sum() == 1


def test_a_box_hides_no_pixel_of_the_mask():
    grid = np.array([[0, 0, 0], [HIT, HIT, MISS], [0, 0, 0]], np.uint8)
    drawn = pixels.lines(Panel("model", "overlay", grid, box=(0, 1, 2, 2)), "none")
    assert [line.plain for line in drawn] == ["▄▄o", "···"]


async def test_detectors_images_open_worst_first_with_their_boxes(bench):
    rng = np.random.default_rng(0)
    truth = detectors.annotations(rng, 8)
    contents = {"truth": truth, "a": detectors.detector(rng, truth), "b": detectors.detector(rng, truth)}
    for name, content in contents.items():
        Path(f"{name}.json").write_text(json.dumps(content))
    variants = (Variant(path="a.json"), Variant(path="b.json"))
    async with bench(
        Plan(version=1, truth=Truth(path="truth.json"), variants=variants), size=(120, 36)
    ) as user:
        await user.press("5")
        await user.view("Samples")
        assert "worst first by F1 at IoU 0.5" in user.words
        await user.press("enter")
        annotations, *found = user.app.screen.view.panels
        objects = sum(box.status == "object" for box in annotations.boxes)
        assert [sum(box.status in ("hit", "miss") for box in one.boxes) for one in found] == [objects] * 2
        assert all(one.caption in user.words for one in found)
