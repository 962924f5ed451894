"""A folder with no plan: the marks, the questions, the equivalent command and the saved plan."""

import json
import os
import subprocess
import sys
from functools import partialmethod
from pathlib import Path

import msgspec
import numpy as np
import pytest
from glyphaudit_tui.app import Workbench
from tables import write

from glyphaudit.cli import session
from glyphaudit.handoff.init.marks import proposed


def in_a_shell(command):
    """The JSON report that a command prints."""
    program = f'glyphaudit() {{ "{sys.executable}" -m glyphaudit "$@"; }}; {command} --format json'
    return json.loads(subprocess.run(["sh", "-c", program], capture_output=True, check=False).stdout)


@pytest.fixture
def pets(folder):
    """Predictions, their truth under a name that says nothing, and a README with one wrong number."""
    truth = np.array(["cat", "dog", "fox", "cat"] * 50)
    write("key of Q3.csv", id=range(200), label=truth)
    for name, right in (("baseline", 120), ("ours", 180)):
        write(
            f"{name}.csv",
            id=range(200),
            prediction=np.where(np.arange(200) < right, truth, np.roll(truth, 2)),
        )
    Path("README.md").write_text("| Model | Accuracy |\n|---|---|\n| baseline | 0.600 |\n| ours | 0.950 |\n")


async def test_questions_in_a_row_end_in_a_command_and_a_plan_that_agree(bench, unknown_metric, cli):
    Path("audit.toml~").write_text("mine")
    async with bench(None) as user:
        await user.press("enter", "down", "enter")
        assert "--score flux" in user.words
        assert Path("march.csv").read_text().split()[1].replace(",", " ") in user.words
        await user.press("enter")
        assert "--higher-is-better" in user.words
        await user.press("down", "enter")
        command = (
            "glyphaudit compare march.csv april.csv --claim 'mean better' --score wobble --lower-is-better"
        )
        assert (user.report.summary, command in user.words) == ("C1 supported", True)
        assert in_a_shell(command) == json.loads(msgspec.json.encode(user.report))
        await user.press("P")
        await user.fill("march.csv")
        await user.press("enter")
        await user.fill("audit.toml~")
        assert "exists" in user.words
        await user.fill("audit.toml")
        assert "glyphaudit check . --plan audit.toml" in user.words
    [claim] = cli("check", ".", "--plan", "audit.toml", "--format", "json").json["claims"]
    assert (claim["verdict"], claim["tests"][0]["measured"]) == (
        "supported",
        user.report.claims[0].tests[0].measured,
    )
    assert Path("audit.toml~").read_text() == "mine"
    assert Path("march.csv").read_text().startswith("id,wobble")


async def test_an_error_returns_to_the_marks_with_nothing_lost(bench, pets):
    async with bench(None) as user:
        await user.press("/", "Q", "3", "enter", "t", "escape", "o")
        for options, complaint in (("--frob", "No such option"), ("--group ward", 'the column "ward"')):
            await user.fill(options)
            await user.press("enter")
            assert (user.app.screen, complaint in user.words) == (user.app.start, True)
            assert f"--truth 'key of Q3.csv' --claim 'mean better' {options}" in user.words
            await user.press("o")
        await user.fill("")
        await user.press("enter")
        assert [(one.text, one.status) for one in user.report.figures] == [
            ("0.600", "traced"),
            ("0.950", "wrong"),
        ]
        assert [one.rule for one in user.report.findings] == ["claims.figures"]
        await user.press("m", "T")
        assert (user.report.kind, "$ glyphaudit trace" in user.words) == ("trace", True)


async def test_a_command_asks_in_the_same_dialog_and_can_ask_again(bench, unknown_metric):
    async with bench(["compare", "march.csv", "april.csv", "--claim", "mean better"]) as user:
        await user.press("escape", "r", "enter", "enter")
        assert user.report.claims[0].verdict == "refuted"
        assert "--score wobble --higher-is-better" in user.words


async def test_a_doubt_is_settled_either_way_and_the_command_follows(bench, patients):
    async with bench(None) as user:
        await user.press("enter")
        assert "✓ C1 holds ? C1 is not settled" in user.words
        await user.press("n", "s", "enter")
        assert "needs the reviewer's name and some words" in user.words
        await user.fill("one slice says nothing about the next")
        assert user.report.summary == in_a_shell(user.app.state.command)["summary"] == "C1 supported"
        await user.press("u", "enter")
        assert user.report.summary == "C1 inconclusive; 1 warning"
        await user.press("s", "down")
        await user.fill("slices of a scan are alike")
        assert (user.report.summary, user.report.claims[0].tests[0].estimate.n) == ("C1 inconclusive", 12)
        assert user.report.review.notes[0].endswith("grouped by patient: slices of a scan are alike")
        await user.press("m")
        assert "--group patient" in user.words


def test_the_command_is_printed_for_the_shell_that_started_the_workbench(patients, monkeypatch, as_user, cli):
    async def audit_and_quit(pilot):
        user = as_user(pilot)
        await user.settle()
        await user.press("enter")
        await pilot.press("q")

    os.chdir("..")
    assert cli("results").code == 2
    monkeypatch.setattr(session, "has_terminal", lambda: True)
    monkeypatch.setattr(
        Workbench, "run", partialmethod(Workbench.run, headless=True, auto_pilot=audit_and_quit)
    )
    outcome = cli("results")
    assert (outcome.code, in_a_shell(outcome.err.strip())["status"]) == (3, "unproven")


def test_marks_outweigh_names_and_odd_names_stay_files(folder, cli):
    for name in ("-ours.csv", "lr=1.csv"):
        write(name, id=range(30), accuracy=np.arange(30) % 2 if name == "lr=1.csv" else np.ones(30))
    marks = proposed()
    marks.mark("-ours.csv", "baseline")
    [test] = cli(*marks.arguments(), "--format", "json").json["claims"][0]["tests"]
    assert (test["comparison"]["baseline"], test["estimate"]["estimate"]) == ("ours", -0.5)


def test_a_data_set_is_the_truth_and_a_lone_table_beside_a_report_is_traced(folder):
    write("scores.csv", id=range(30), accuracy=np.arange(30) % 2)
    Path("paper.md").write_text("The accuracy is 0.5.")
    assert proposed().arguments() == ["trace", "--report", "paper.md"]
    Path("scores.csv").unlink()
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 5, 5]}
    data_set = {"images": [{"id": 1}], "annotations": [{"id": 1, **box}], "categories": [{"id": 1}]}
    Path("instances.json").write_text(json.dumps(data_set))
    Path("yolo.json").write_text(json.dumps([{**box, "score": 0.9}] * 30))
    assert proposed().arguments() == [
        "compare",
        "yolo.json",
        "--truth",
        "instances.json",
        "--report",
        "paper.md",
    ]


async def test_folders_of_runs_get_their_baseline_and_show_a_log_beside_the_question(bench, folder):
    for variant, level in (("adam", 0.8), ("sgd", 0.7)):
        for seed in range(3):
            Path(variant, f"seed{seed}").mkdir(parents=True)
            write(
                f"{variant}/seed{seed}/metrics.csv",
                epoch=[0, 1],
                val_acc=[0.5, level + seed**2 * level / 100],
            )
    async with bench(None) as user:
        await user.press("enter", "down", "enter")
        assert "sgd/seed0/metrics.csv epoch val_acc 0 0.5 1 0.7" in user.words
        await user.press("enter")
        assert user.report.claims[0].sentence.startswith("adam is better than sgd")
