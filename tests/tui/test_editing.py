"""Changing the audit in place: the claim, the answers, the roles, and the command and plan that follow."""

import json
import os
import subprocess
import sys
from functools import partialmethod
from pathlib import Path

import numpy as np
import pytest
from glyphaudit_tui.app import Workbench
from tables import write

from glyphaudit.cli import session
from glyphaudit.storage import stream


def in_a_shell(command):
    """The JSON report that a command prints."""
    program = f'glyphaudit() {{ "{sys.executable}" -m glyphaudit "$@"; }}; {command} --format json'
    return json.loads(subprocess.run(["sh", "-c", program], capture_output=True, check=False).stdout)


async def claim(user, sentence):
    await user.press("C")
    await user.fill(sentence)


async def go_to_row(user, text):
    await user.press("/")
    await user.fill(text)


@pytest.fixture
def seeded(folder):
    rng, truth = np.random.default_rng(0), np.arange(200) % 3
    for model, skill in (("sgd", 0.6), ("rf", 0.9)):
        for seed in range(5):
            Path(model, f"seed_{seed}").mkdir(parents=True)
            said = np.where(rng.random(200) < skill, truth, rng.integers(0, 3, 200))
            write(f"{model}/seed_{seed}/test.csv", idx=range(200), y_true=truth, y_pred=said)
    Path("plot.png").write_bytes(b"\x89PNG\0")


async def test_a_folder_opens_as_a_tree_and_a_completed_claim_is_tested(bench, seeded, cli):
    async with bench(None) as user:
        assert "rf/seed_*/test.csv 5 files results of rf" in user.words
        assert "plot.png not used" in user.words
        assert "PASS" not in user.screen
        await user.press("C", "r", "tab", "tab", "tab", "tab", "a", "c", "tab", "enter")
        assert user.app.state.claims == ["rf beats sgd in accuracy"]
        assert (user.place.view, user.report.claims[0].verdict) == ("Verdict", "supported")
        assert all(" ".join(line.split()) in user.words for line in user.report.reading.summary)
        measured = user.report.claims[0].tests[0].measured
        await user.press("M", "right", "y")
        assert in_a_shell(user.app.clipboard)["claims"][0]["tests"][0]["measured"] == measured
        await user.press("down", "y", "P")
        await user.fill("rf/seed_0/test.csv")
        await user.press("enter")
        await user.fill("audit.toml")
        assert Path("audit.toml").read_text() == user.app.clipboard
    assert Path("rf/seed_0/test.csv").read_text().startswith("idx,")
    [saved] = cli("check", ".", "--plan", "audit.toml", "--format", "json").json["claims"]
    assert saved["tests"][0]["measured"] == measured


async def test_only_r_reads_the_files_again(bench, seeded, monkeypatch):
    async with bench(None) as user:
        await claim(user, "rf beats sgd in accuracy")
        opened, source = [], stream.whole
        monkeypatch.setattr(stream, "whole", lambda *given: opened.append(given) or source(*given))
        await claim(user, "sgd beats rf in accuracy")
        assert (user.report.claims[0].verdict, opened) == ("refuted", [])
        await user.press("z")
        assert (user.report.claims[0].verdict, opened) == ("supported", [])
        await user.press("r")
        assert opened


async def test_a_sentence_that_cannot_be_read_can_be_corrected(bench, seeded):
    async with bench(None) as user:
        await claim(user, "rf rocks")
        assert "Nothing was decided" in user.words
        await user.press("C")
        assert (user.app.focused.value, "beats" in user.words) == ("rf rocks", True)
        await user.fill("rf beats sgd; rf has accuracy >= 0.99")
        assert [one.verdict for one in user.report.claims] == ["supported", "refuted"]


async def test_a_recipient_adds_their_own_claim_to_a_package(bench, sound):
    async with bench(["check", str(sound)]) as user:
        await claim(user, "linear_clean has accuracy >= 0.9")
        verdicts = [(one.stated_by, one.verdict) for one in user.report.claims]
        assert verdicts == [("sender", "supported"), ("sender", "supported"), ("recipient", "refuted")]


async def test_open_questions_are_answered_in_the_schema_pane(bench, unknown_metric):
    async with bench(["compare", "march.csv", "april.csv", "--claim", "april beats march"]) as user:
        for answer in ("wobble", "--lower-is-better"):
            assert user.place.view == "Questions"
            rows = [str(user.table.sheet.row(i)[1]) for i in user.table.rows]
            user.table.move_to(next(i for i, row in enumerate(rows) if row[0] == "○" and answer in row))
            await user.press("enter")
        assert (user.place.view, user.report.summary) == ("Verdict", "C1 supported")
        assert in_a_shell(user.app.state.command)["summary"] == "C1 supported"


async def test_one_key_gives_a_column_a_role_and_takes_away_its_last(bench, patients):
    async with bench(None) as user:
        await claim(user, "ours beats baseline in dice")
        await user.press("M")
        await go_to_row(user, "patient")
        await user.press("g")
        assert user.report.claims[0].tests[0].estimate.n == 12
        assert "▌ patient" in user.screen
        assert "patient group an option" in user.words
        await user.press("enter", *"ignored", "enter")
        assert user.app.state.arguments[-2:] == ["--ignore", "patient"]
        assert "--group" not in user.app.state.arguments


async def test_files_are_marked_in_the_tree_and_odd_names_stay_files(bench, folder):
    truth = np.array(["cat", "dog", "fox", "cat"] * 50)
    write("key of Q3.csv", id=range(200), label=truth)
    for name, right in (("-old", 120), ("lr=1", 180), ("spare", 10)):
        said = np.where(np.arange(200) < right, truth, np.roll(truth, 2))
        write(f"{name}.csv", id=range(200), prediction=said)
    async with bench(None) as user:
        for name, key in (("lr=1", "v"), ("Q3", "t"), ("-old", "b")):
            await go_to_row(user, name)
            await user.press(key)
        words = ["compare", "./-old.csv", "./lr=1.csv", "--truth", "key of Q3.csv"]
        assert user.app.state.arguments == words
        assert "spare.csv not used" in user.words
        assert user.report.comparisons[0].mean.estimate == pytest.approx(0.3)
        await user.press("X")
        assert user.app.state.arguments == ["compare", "."]


async def test_a_pattern_unfolds_so_that_one_of_its_files_can_be_left_out(bench, seeded):
    async with bench(None) as user:
        await user.press("enter", "enter", "end", "x")
        used = {file.path for file in user.app.state.files if file.role == "results"}
        assert (len(used), "rf/seed_4/test.csv" in used) == (9, False)


async def test_a_wrong_option_is_refused_in_its_dialog_or_can_be_undone(bench, patients):
    async with bench(None) as user:
        await user.press("o")
        await user.fill("--frob")
        assert "No such option" in user.app.screen.refusal
        await user.fill("--group ward")
        assert "ward" in str(user.app.state.audit.error)
        await user.press("z")
        assert (user.app.state.arguments, user.app.state.audit.error) == (("compare", "."), None)


async def test_t_traces_a_folders_reports_and_a_claim_leads_back(bench, patients):
    Path("README.md").write_text("The mean dice is 0.95.\n")
    async with bench(None) as user:
        await user.press("T")
        assert (user.report.kind, "$ glyphaudit trace" in user.words) == ("trace", True)
        await claim(user, "ours beats baseline in dice")
        assert user.report.claims[0].verdict == "inconclusive"


async def test_a_doubt_is_settled_either_way_and_the_command_follows(bench, patients):
    async with bench(None) as user:
        await claim(user, "ours beats baseline in dice")
        await user.press("s", "enter")
        assert "✓ C1 holds ? C1 is inconclusive" in user.words
        assert "needs the reviewer's name and a reason" in user.words
        await user.fill("one slice says nothing about the next")
        assert user.report.summary == in_a_shell(user.app.state.command)["summary"] == "C1 supported"
        await user.press("u", "enter", "s", "down")
        await user.fill("slices of a scan are alike")
        [only] = user.report.claims
        assert (only.verdict, only.tests[0].estimate.n) == ("inconclusive", 12)
        assert user.report.review.notes[0].endswith("grouped by patient: slices of a scan are alike")
        assert "--group patient" in user.words


def test_the_command_is_printed_for_the_shell_that_started_the_workbench(patients, monkeypatch, as_user, cli):
    async def audit_and_quit(pilot):
        user = as_user(pilot)
        await user.settle()
        await claim(user, "ours beats baseline in dice")
        await pilot.press("q")

    os.chdir("..")
    monkeypatch.setattr(session, "has_terminal", lambda: True)
    monkeypatch.setattr(
        Workbench, "run", partialmethod(Workbench.run, headless=True, auto_pilot=audit_and_quit)
    )
    outcome = cli("results")
    assert (outcome.code, in_a_shell(outcome.err.strip())["status"]) == (3, "unproven")
