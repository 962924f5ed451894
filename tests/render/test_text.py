"""The short text leaves out detail, and nothing that limits a verdict."""

import numpy as np
import pandas as pd

import glyphaudit
from glyphaudit.model import Estimate
from glyphaudit.model.words import interval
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


def test_a_failed_gate_is_told_without_jargon_or_a_median_of_zeros_and_ones():
    old = pd.Series([1.0] * 90 + [0.0] * 10, name="accuracy")
    new = old.mask(old.index % 9 == 0, 0.0)
    tables = {"old": old.rename_axis("id").reset_index(), "new": new.rename_axis("id").reset_index()}
    report = glyphaudit.compare(tables, claim="new is at most 0.02 worse than old", basis="observed")
    (error,) = (one for one in report.findings if one.code == "claims.verdict.refuted")
    assert error.expected.startswith("new is at most 0.02 worse than old in accuracy")
    assert "interval" not in error.remedy
    assert "median" not in error.message


def test_rounding_error_in_a_difference_shows_as_zero():
    assert interval(Estimate(estimate=-2.9e-15, low=-0.005, high=0.005)).startswith("0.0000 [")
    assert interval(Estimate(estimate=-2.9e-12, low=-4e-12, high=-1e-12)).startswith("-2.9e-12 [")
