"""pass@K, pass^K and win rates."""

import json
from itertools import combinations

import numpy as np
import pytest
from logfiles import inspect_log
from tables import found, means, write

PASSED = np.random.default_rng(0).random((30, 5)) < np.linspace(0, 1, 30)[:, None]
IDS = np.repeat([f"p{number}" for number in range(30)], 5)


def over_all_draws(passed, k, rule=any):
    return np.mean([np.mean([rule(draw) for draw in combinations(row, k)]) for row in passed])


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"passed": PASSED.ravel()}, ()),
        ({"reward": PASSED.ravel() * 1.0, "trial": np.arange(150) % 5}, ()),
        ({"score": PASSED.ravel() * 100, "seed": np.arange(150) % 5}, ()),
        ({"correct": PASSED.ravel(), "epoch": np.arange(150) % 5, "latency": np.arange(150) / 7}, ()),
        ({"ok": PASSED.ravel()}, ("--score", "ok")),
        ({"label": "42", "prediction": np.where(PASSED.ravel(), "42", "41")}, ()),
    ],
)
def test_the_estimate_is_the_mean_over_all_draws(tmp_path, compare, columns, options):
    path = write(tmp_path / "m.csv", task_id=IDS, **columns)
    report = compare(path, *options, "--metric", "pass@1", "--metric", "pass@3", "--metric", "pass^2")
    assert means(report) == pytest.approx(
        {
            ("m", "pass@1"): PASSED.mean(),
            ("m", "pass@3"): over_all_draws(PASSED, 3),
            ("m", "pass^2"): over_all_draws(PASSED, 2, all),
        }
    )
    assert (report["status"], {score["n_units"] for score in report["scores"]}) == ("pass", {30})


@pytest.mark.parametrize(
    ("columns", "metric", "words"),
    [
        ({"passed": PASSED.ravel()}, "pass@6", "too few attempts"),
        ({"reward": PASSED.ravel() / 2}, "pass@2", "is not 0 or 1"),
        ({"failed": PASSED.ravel()}, "pass@2", "whether an attempt passed"),
        ({"error": PASSED.ravel()}, "pass@2", "whether an attempt passed"),
        ({"pass@10": PASSED.ravel()}, "pass@2", "whether an attempt passed"),
    ],
)
def test_what_cannot_give_pass_at_k_is_refused(tmp_path, cli, columns, metric, words):
    refused = cli("compare", write(tmp_path / "m.csv", task_id=IDS, **columns), "--metric", metric)
    assert (refused.code, words in refused.err) == (2, True)


def test_lost_blank_and_retried_attempts_are_errors(tmp_path, compare):
    whole = write(tmp_path / "a.csv", task_id=IDS, passed=PASSED.ravel())
    lost = write(tmp_path / "b.csv", task_id=IDS[1:], passed=~PASSED.ravel()[1:])
    assert "fewer than 5 rows" in found(compare(whole, lost, "--metric", "pass@2"))[0][1]
    blank = write(tmp_path / "b.csv", task_id=IDS, passed=np.r_[np.nan, PASSED.ravel()[1:]])
    assert compare(blank, "--metric", "pass@2")["denominators"][0]["blank"] == 1
    retried = write(tmp_path / "b.csv", task_id=list("abcdd"), passed=[1, 1, 1, 0, 1])
    assert [rule for rule, _ in found(compare(retried, "--metric", "pass@1"))] == ["pairing.repeats"]


def test_epochs_are_attempts_and_their_number_may_differ(tmp_path, compare):
    sides = {"a": PASSED, "b": ~PASSED[:, :3]}
    for name, passed in sides.items():
        log = inspect_log(name, np.where(passed.T, "C", "I").tolist(), passed.mean())
        (tmp_path / f"{name}.json").write_text(json.dumps(log))
    report = compare(tmp_path / "a.json", tmp_path / "b.json", "--metric", "pass@2")
    assert means(report) == pytest.approx({(n, "pass@2"): over_all_draws(p, 2) for n, p in sides.items()})
    assert (found(report), report["comparisons"][0]["n_units"]) == ([], 30)


VOTES = np.repeat([0, 1, 2], [10, 25, 5])


@pytest.mark.parametrize(
    ("names", "options", "side"),
    [
        (["model_a", "model_b", "tie (bothbad)"], (), "B"),
        (["A", "B", "Tie"], ("--metric", "win_rate"), "B"),
        (["b", "a", "draw"], ("--baseline", "B"), "A"),
        (["gpt", "ours", "tie"], (), "ours"),
        (["zephyr", "llama", "tie"], ("--baseline", "zephyr"), "llama"),
    ],
)
def test_a_tie_counts_half(tmp_path, compare, names, options, side):
    path = write(tmp_path / "votes.csv", id=range(40), winner=np.array(names)[VOTES])
    assert means(compare(path, *options)) == {(side, "win_rate"): 27.5 / 40}


@pytest.mark.parametrize("names", [["llama", "zephyr", "tie"], [0, 1, 1], [1, 2, 2]])
def test_which_side_is_b_is_never_guessed(tmp_path, cli, names):
    path = write(tmp_path / "votes.csv", id=range(40), winner=np.array(names)[VOTES])
    asked = cli("compare", path, "--metric", "win_rate")
    assert (asked.code, f"--baseline {names[0]}" in asked.err) == (2, True)


def test_models_that_change_places_are_followed(tmp_path, cli, compare):
    swapped = np.arange(40) % 2
    columns = {"model_a": np.array(["x", "y"])[swapped], "model_b": np.array(["y", "x"])[swapped]}
    winner = np.array(["model_a", "model_b", "tie"])[np.where(VOTES == 2, 2, VOTES ^ swapped)]
    path = write(tmp_path / "votes.csv", id=range(40), winner=winner, **columns)
    assert "--baseline x" in cli("compare", path).err
    assert means(compare(path, "--baseline", "x")) == {("y", "win_rate"): 27.5 / 40}
    path = write(tmp_path / "votes.csv", id=range(40), winner=np.array(["x", "y", "z"])[VOTES])
    assert "two sides" in cli("compare", path, "--baseline", "x").err


def test_the_attempts_of_different_trained_models_are_not_pooled(tmp_path, compare):
    runs = [PASSED, PASSED[::-1]]
    for seed, passed in enumerate(runs):
        write(tmp_path / f"seed{seed}.csv", task_id=IDS, passed=passed.ravel())
    table = write(tmp_path / "m.csv", task_id=[*IDS, *IDS], seed=[0] * 150 + [1] * 150, passed=np.ravel(runs))
    for source in (table, f"m={tmp_path}/seed*.csv"):
        report = compare(source, "--metric", "pass@3")
        assert means(report) == pytest.approx({("m", "pass@3"): over_all_draws(PASSED, 3)})
