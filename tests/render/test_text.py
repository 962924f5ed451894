"""The short text leaves out detail, and nothing that limits a verdict."""

import numpy as np
import pandas as pd

import glyphaudit
from glyphaudit.render import render
from tests.conftest import REPO


def words(outcome):
    return " ".join(outcome.out.split())


def scores(folder, **columns):
    for name, rows in columns.items():
        (folder / f"{name}.csv").write_text("\n".join(rows) + "\n")
    return [folder / f"{name}.csv" for name in columns]


def test_the_demo_fits_in_forty_lines_and_verbose_gives_the_rest(cli):
    short, whole = cli("check", REPO / "delivery", "--headless"), cli("check", REPO / "delivery", "--verbose")
    assert len(short.out.splitlines()) <= 40
    for claim in cli("check", REPO / "delivery", "--format", "json").json["claims"]:
        assert f"{claim['id']} supported: {claim['sentence']}" in words(short)
    for detail in ("bbox_iou", "depends most on", "recall by class", "20261020"):
        assert detail in words(whole)
        assert detail not in words(short)


def test_a_doubt_that_decides_the_verdict_is_in_the_short_text(cli, tmp_path):
    gain = [0.1, 0.12, -0.05]
    files = scores(
        tmp_path,
        old=["id,patient_id,dice", *(f"{i},p{i % 3},{0.5 + i % 7 / 100}" for i in range(90))],
        new=["id,patient_id,dice", *(f"{i},p{i % 3},{0.5 + i % 7 / 100 + gain[i % 3]}" for i in range(90))],
    )
    arguments = ("compare", *files, "--claim", "mean better")
    (doubt,) = cli(*arguments, "--format", "json").json["claims"][0]["doubts"]
    assert doubt["settled_by"] in words(cli(*arguments))


def test_paths_are_shown_from_the_working_folder(cli, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    assert "\ndelivery · reference data: data ·" in cli("check", example, "--headless").out


def test_attempts_need_no_denominator_and_only_a_mean_is_headed_so():
    attempts = pd.DataFrame({"id": np.arange(80) // 4, "passed": np.arange(80) % 3 // 2})
    shown = render(glyphaudit.compare(attempts, metric="pass@2"), "text")
    assert ("Sample counts" in shown, "mean [95%" in shown) == (False, True)
    values = pd.DataFrame({"id": range(20), "label": np.arange(20) / 7, "prediction": np.arange(20) / 6})
    shown = render(glyphaudit.compare(values, metric="rmse"), "text")
    assert ("value [95%" in shown, "mean [95%" in shown) == (True, False)
