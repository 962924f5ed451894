"""A claim is tested under each doubt's second reading."""

import numpy as np
import pytest
from tables import found, write

BETTER = ("--claim", "mean better")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def slices(gain, column="patient_id"):
    """600 slices of 12 patients, whose own gains differ by far more than their slices' do."""
    rng, patient = np.random.default_rng(3), np.arange(600) // 50
    old = rng.uniform(0.4, 0.5, 600)
    new = old + gain + np.linspace(-0.12, 0.12, 12)[patient] + rng.normal(0, 0.01, 600)
    shared = {"id": range(600), column: [f"p{number}" for number in patient]}
    return write("a.csv", **shared, score=old), write("b.csv", **shared, score=new)


@pytest.mark.parametrize(
    "column", ["patient_id", "Speaker", "video_name", "scene", "doc_id", "subject", "case", "scan_id"]
)
@pytest.mark.parametrize("gain", [0.02, -0.02])
def test_an_undeclared_individual_leaves_a_claim_open_either_way(compare, gain, column):
    report = compare(*slices(gain, column), *BETTER)
    [claim], [(rule, message)] = report["claims"], found(report, "warning")
    assert (claim["verdict"], found(report), rule, column in message) == (
        "inconclusive",
        [],
        "pairing.independence",
        True,
    )
    [doubt] = claim["doubts"]
    assert (doubt["decisive"], doubt["estimate"]["n"], f"--group {column}" in doubt["settled_by"]) == (
        True,
        12,
        True,
    )


def test_the_option_settles_it_and_both_results_are_printed(cli):
    files = slices(0.02)
    options = ((), ("--independent",), ("--group", "patient_id"))
    outcomes = [cli("compare", *files, *BETTER, *given) for given in options]
    assert [outcome.code for outcome in outcomes] == [3, 0, 3]
    assert ["When the samples are grouped" in " ".join(one.out.split()) for one in outcomes] == [
        True,
        False,
        False,
    ]


def test_a_doubt_that_changes_nothing_is_a_note(compare):
    report = compare(*slices(0.3), *BETTER)
    assert (report["status"], found(report, "warning")) == ("pass", [])
    assert [rule for rule, _ in found(report, "note")] == ["pairing.independence"]


def test_a_waiver_settles_it(tmp_path, cli):
    (tmp_path / "sent").mkdir()
    for path in slices(0.02):
        (tmp_path / path).rename(tmp_path / "sent" / path)
    variants = "".join(f'[[variants]]\npath = "{name}.csv"\n' for name in "ab")
    plan = f'version = 1\n{variants}[[claims]]\nclaim = "mean better"'
    (tmp_path / "sent/audit.toml").write_text(plan)
    assert cli("check", "sent", "--headless").code == 3
    cli("review", "sent", "--waive", "pairing.independence", "--reason", "Made-up ids", "--review", "r.json")
    assert cli("check", "sent", "--headless", "--review", "r.json").code == 0


def test_predicting_nothing_does_not_win_on_empty_masks(cli):
    true = np.zeros((200, 8, 8), np.uint8)
    true[::4, 2:6, 2:6] = 1
    noisy = true.copy()
    noisy[~true.any(axis=(1, 2)), 0, 0] = 1
    for name, masks in (("true", true), ("a", noisy), ("b", 0 * true)):
        np.save(f"{name}.npy", masks)
    command = ("compare", "a.npy", "b.npy", "--truth", "true.npy", "--metric", "dice", *BETTER)
    assert [cli(*command, *given).code for given in ((), ("--empty", "one"), ("--empty", "skip"))] == [
        3,
        0,
        1,
    ]


def test_other_settings_leave_a_claim_open_until_they_are_declared(cli, compare):
    right = np.arange(100) % 10
    files = [
        write(f"{n}.csv", id=range(100), num_fewshot=s, correct=right < s + 3)
        for n, s in (("a", 0), ("b", 5))
    ]
    report = compare(*files, *BETTER)
    assert (report["status"], report["settings"][0]["values"]) == ("unproven", {"a": "0", "b": "5"})
    assert cli("compare", *files, *BETTER, "--differs", "num_fewshot").code == 0
