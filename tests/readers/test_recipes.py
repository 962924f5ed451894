"""Each recipe reads its own example, and no recipe claims a table that is not its tool's."""

import csv
import io
import json
import random
import re
from contextlib import suppress

import numpy as np
import pytest
from test_fuzz_files import ROUNDS, damaged

from glyphaudit.meaning import recipes
from glyphaudit.model import ReadError, UsageError
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files

ALL = recipes.built_in()


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npz":
        np.savez(path, **json.loads(text))
    else:
        path.write_text(text)
    return str(path)


def read(*paths, own=()):
    files = Files(None, Threads())
    return recipes.read(files, paths, None, recipes.load_own(files, own))


def table_of(*paths, own=()):
    [(_, table)] = read(*paths, own=own).items
    return table


def example(name, layout=0):
    return [recipe.example for recipe in ALL if recipe.name == name][layout]


def shown(table):
    titles = [title for title in table.header if table.declared.roles.get(title) != "ignored"]
    return [titles, *map(list, zip(*map(table.column, titles), strict=True))]


@pytest.mark.parametrize("recipe", ALL, ids=lambda recipe: recipe.name)
def test_a_recipe_reads_its_example(tmp_path, recipe):
    path = save(tmp_path / recipe.example.file, recipe.example.text)
    if recipe.refuse:
        with pytest.raises(UsageError, match=re.escape(recipe.refuse)):
            read(path)
        return
    table = table_of(path)
    assert (table.declared.source, shown(table)) == (
        recipe.name,
        list(csv.reader(io.StringIO(recipe.example.gives))),
    )
    for title, mean in table.declared.means.items():
        assert np.nanmean(table.numbers(title)) == pytest.approx(mean)


@pytest.mark.parametrize("recipe", ALL, ids=lambda recipe: recipe.name)
def test_a_damaged_example_gives_a_table_or_a_message(tmp_path, recipe):
    text, path = recipe.example.text, tmp_path / recipe.example.file
    with suppress(ValueError):
        text = json.dumps(json.loads(text))  # on one line, as `damaged` takes it
    for seed in ROUNDS:
        save(path, text)
        path.write_bytes(damaged(path, random.Random(seed)))
        with suppress(ReadError, UsageError):
            assert len(table_of(str(path))) > 0


@pytest.mark.parametrize(
    "text",
    [
        "id,score\nq1,0.5\n",
        "number,value,params_seed,params_lr,state\n0,0.8,1,0.1,COMPLETE\n1,0.9,2,0.1,COMPLETE\n",
        "model,train_acc_mean,train_acc_std,test_acc_mean\na,0.9,0.1,0.8\n",
        "q1,cat,0.5\nq2,dog,0.25\n",
    ],
)
def test_other_tables_are_left_alone(tmp_path, text):
    assert table_of(save(tmp_path / "a.csv", text)).declared.source == ""


def test_runs_are_attempts_and_their_copies_are_left_out(tmp_path):
    runs = [save(tmp_path / run / "results.json", example("terminal-bench").text) for run in "xy"]
    strays = [
        save(tmp_path / "x" / name, "{broken") for name in ("run_metadata.json", "a/a.1-of-1.r/results.json")
    ]
    contents = read(*strays, *runs)
    assert list(contents.left_out) == strays
    assert [table.column("attempt").tolist() for _, table in contents.items] == [["1", "1"], ["2", "2"]]


@pytest.mark.parametrize("is_higher", [True, False])
def test_deepevals_verdicts_give_a_metrics_direction(tmp_path, is_higher):
    text = example("DeepEval").text.replace("0.25", "0.75" if is_higher else "0.25")
    assert table_of(save(tmp_path / "run.json", text)).declared.higher_is_better["Bias"] is is_higher


@pytest.mark.parametrize(
    ("old", "new", "error", "words"),
    [
        ('"correct_count": 1', '"correct_count": 2', ReadError, "lists 2 failures"),
        ("simple_2-1-0", "simple_40-1-0", UsageError, "do not show which ones passed"),
    ],
)
def test_bfcls_successes_are_never_guessed(tmp_path, old, new, error, words):
    with pytest.raises(error, match=words):
        read(save(tmp_path / "score.json", example("BFCL").text.replace(old, new)))


@pytest.mark.parametrize(
    ("document", "n_rows"),
    [
        ({"accuracy": 0.9, "f1": 0.8, "lr": 0.1, "seed": 1}, 1),
        ({"val": {"loss": 0.3}, "test": {"loss": 0.4}}, 1),
        ({"algebra": 0.9, "anatomy": 0.8}, 2),
        ({"q1": 1, "q2": 0, "accuracy": 0.5}, 3),
    ],
)
def test_metrics_are_not_taken_for_ids(tmp_path, document, n_rows):
    assert len(table_of(save(tmp_path / "a.json", json.dumps(document)))) == n_rows


OWN = """
name = "our harness"
keys = ["suite.cases[].verdict"]
records = "suite.cases[]"
failed = { note = "crash.*" }
roles = { sample = ["ref"], score = ["verdict"], ignored = ["*"] }
"""
SUITE = {"suite": {"cases": [{"ref": "a", "verdict": 1}, {"ref": "b", "verdict": 0, "note": "crashed"}]}}


def test_a_recipe_of_ones_own(tmp_path):
    table = table_of(save(tmp_path / "a.json", json.dumps(SUITE)), own=[save(tmp_path / "r.toml", OWN)])
    assert shown(table) == [["ref", "verdict", "status"], ["a", "1", "ok"], ["b", "", "error"]]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("records =", "reader =", "runs no code"),
        ("records =", "recods =", 'unknown field "recods"'),
        ("sample =", "samples =", "samples"),
        ("crash.*", "crash(", "not a regular expression"),
        ("keys =", "not_results =", "which files it is for"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, old, new, words):
    with pytest.raises(ReadError, match=words):
        read(own=[save(tmp_path / "r.toml", OWN.replace(old, new))])


def test_unsubmitted_tasks_leave_a_runs_own_score_open(tmp_path, compare):
    ids = [f"t{i}" for i in range(200)]
    for name, step in (("base", 8), ("ours", 2)):
        resolved = ids[:80:step]
        report = {"submitted_ids": ids[:80], "incomplete_ids": ids[80:], "resolved_ids": resolved}
        save(
            tmp_path / f"{name}.json",
            json.dumps(report | {"unresolved_ids": list({*ids[:80]} - {*resolved})}),
        )
    own = [tmp_path / "ours.json", "--claim", "ours has resolved >= 0.3"]
    subset = save(tmp_path / "subset.csv", "\n".join(["instance_id", *ids[:80]]))
    reports = [
        compare(*own),
        compare(*own, "--metadata", subset),
        compare(tmp_path / "base.json", tmp_path / "ours.json", "--claim", "ours beats base"),
    ]
    assert [one["claims"][0]["verdict"] for one in reports] == ["inconclusive", "supported", "supported"]
