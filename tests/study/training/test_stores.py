"""`seeds` on a tracker's store, and on what it exports."""

import math
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from logfiles import codes
from runs import (
    curve,
    lightning,
    mlflow_database,
    mlflow_folder,
    tracked,
    ultralytics,
    write,
)
from trainings import ENDS, LEVELS, assert_missing, assert_whole, everyone, stored


@pytest.fixture(params=["mlruns", "mlflow.db"])
def store(request):
    return lambda runs: (mlflow_folder if request.param == "mlruns" else mlflow_database)(
        Path(request.param), runs
    )


def test_a_store_is_read_as_it_is_and_offline(audit, store, tmp_path, monkeypatch):
    def state():
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in tmp_path.rglob("*")}

    path = store(stored())
    for one in [*tmp_path.rglob("*"), tmp_path]:
        one.chmod(0o555)
    before = state()
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))
    assert_whole(audit(path, "--pick", "last"))
    assert state() == before


@pytest.mark.parametrize("columns", ["unused", "is_nan, model_id, workspace"])
def test_older_and_newer_schemas_are_read(audit, columns):
    assert_whole(audit(mlflow_database(Path("runs.sqlite"), stored(), columns), "--pick", "last"))


def test_a_store_in_use_is_read_with_its_journal(audit):
    with closing(sqlite3.connect(mlflow_database(Path("mlflow.db"), stored()))) as writer:
        writer.executescript(
            "PRAGMA journal_mode=WAL; UPDATE runs SET status = 'KILLED' WHERE start_time = 0;"
        )
        writer.execute("BEGIN EXCLUSIVE")
        assert_missing(audit("mlflow.db", "--pick", "last"), "A-1 is killed")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"status": "FAILED"}, "failed"),
        ({"status": "RUNNING"}, "is running"),
        ({"stage": "deleted"}, "is deleted"),
        ({"scores": [0.5, math.nan]}, "no finite"),
    ],
)
def test_a_run_that_the_store_does_not_call_finished_is_missing(audit, store, change, cause):
    runs = stored()
    runs[5] |= change
    assert_missing(audit(store(runs), "--pick", "last"), cause)


def test_a_deleted_run_that_was_replaced_leaves_the_claim_open(audit, store):
    path = store([tracked(curve(0.5, 1), stage="deleted", model="B", seed=1), *stored()])
    report = audit(path, "--pick", "last")
    assert (report["claims"][0]["verdict"], codes(report)) == ("inconclusive", ["seeds.runs.retried"])
    assert_whole(audit(path, "--pick", "last", "--where", "status!=deleted"))


def test_a_try_that_failed_before_its_first_score_is_a_note(audit, store):
    report = audit(store([tracked([], "FAILED", model="B", seed=1), *stored()]), "--pick", "last")
    assert_whole(report)
    assert codes(report, "note") == ["seeds.runs.retried"]


def test_nested_runs_take_their_parents_parameters(audit, store):
    parents = {name: tracked([0.1], model=name) for name in LEVELS}
    children = [tracked(scores, parent=parents[name], seed=seed) for name, seed, scores in everyone()]
    assert_whole(audit(store([*parents.values(), *children]), "--variant", "model", "--pick", "last"))


def test_every_configuration_that_was_tried_is_in_the_family(audit, cli, store):
    sweep = [tracked(curve(0.6, 1), model="B", seed=1, lr=lr) for lr in (0.2, 0.3, 0.4)]
    options = (store(stored(lr=0.1) + sweep), "--variant", "model", "--pick", "last")
    assert "--where lr=0.1" in cli("seeds", *options).err
    assert audit(*options, "--where", "lr=0.1")["comparisons"][0]["family"] == 4
    assert "seeds.family.too-small" in codes(audit(*options, "--where", "lr=0.1", "--family", "1"))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Name,State,Created,Runtime,model,seed,val_acc", "run-{0}{1},{3},2026-01-0{1},{1}0,{0},{1},{2}"),
        ("Source Type,Run ID,Name,Status,model,seed,val_acc", "LOCAL,{0}{1},{0}-{1},{3},{0},{1},{2}"),
        ("run_id,experiment_id,status,metrics.val_acc,params.model,params.seed", "{0}{1},1,{3},{2},{0},{1}"),
    ],
)
def test_exports_keep_their_crashed_runs(audit, header, row):
    rows = [row.format(name, seed, scores[-1], "finished") for name, seed, scores in everyone()]
    write(Path("runs.csv"), "\n".join([header, *rows]))
    assert_whole(audit("runs.csv"))
    write(Path("runs.csv"), "\n".join([header, rows[0].replace("finished", "crashed"), *rows[1:]]))
    assert_missing(audit("runs.csv", "--variant", "model"), "is crashed")


@pytest.mark.parametrize("diverged", ["inf", "-Infinity", "1.7976931348623157e+308"])
def test_a_diverged_run_does_not_make_its_export_unreadable(audit, diverged):
    header = "run_id,experiment_id,status,metrics.val_acc,params.model,params.seed,metrics.grad_norm"
    rows = [
        f"{name}{seed},1,FINISHED,{scores[-1]},{name},{seed},{diverged}" for name, seed, scores in everyone()
    ]
    write(Path("runs.csv"), "\n".join([header, *rows]))
    assert_whole(audit("runs.csv", "--score", "val_acc"))
    write(Path("runs.csv"), "\n".join([header, f"A1,1,FINISHED,{diverged},A,1,2", *rows[1:]]))
    assert_missing(audit("runs.csv", "--score", "val_acc"), "no finite")


@pytest.mark.parametrize("name", ["mamba-{}-seed{}", "{}_seed={}", "net {} Seed {}"])
def test_a_variant_whose_name_looks_like_a_seed_keeps_it(audit, name):
    kinds = {"A": "s4", "B": "s6"}
    runs = [tracked(scores, name=name.format(kinds[kind], seed)) for kind, seed, scores in everyone()]
    path = mlflow_folder(Path("mlruns"), [run | {"params": {}} for run in runs])
    report = audit(path, "--variant", "name", "--pick", "last", "--baseline", name.split("{}")[0] + "s4")
    assert list(report["seeds"][0]["runs"].values()) == [pytest.approx(own) for own in ENDS.values()]


def test_the_export_of_a_chart(audit, cli):
    columns = {
        f"{name}-seed{seed} - val_acc{end}": scores
        for name, seed, scores in everyone()
        for end in ("", "__MIN", "__MAX")
    }
    pd.DataFrame(columns).to_csv("chart.csv", index_label="Step")
    assert_whole(audit("chart.csv", "--variant", "name", "--pick", "last"))
    pd.DataFrame(columns).add_prefix("Group: ").to_csv("chart.csv", index_label="Step")
    assert "without grouping" in cli("seeds", "chart.csv", "--pick", "last").err


def test_a_parameter_that_follows_the_seed_is_no_configuration(audit, store):
    runs = [tracked(scores, model=name, seed=seed, weights=f"{seed}.pt") for name, seed, scores in everyone()]
    assert audit(store(runs), "--pick", "last")["comparisons"][0]["family"] == 1


def test_an_export_of_nested_runs(audit):
    rows = [f"{name},1,FINISHED,,{name},," for name in LEVELS]
    rows += [f"{name}{seed},1,FINISHED,{scores[-1]},,{seed}.0,{name}" for name, seed, scores in everyone()]
    header = "run_id,experiment_id,status,metrics.acc,params.model,params.seed,tags.mlflow.parentRunId"
    write(Path("runs.csv"), "\n".join([header, *rows]))
    assert_whole(audit("runs.csv"))


@pytest.mark.parametrize("kind", ["lightning", "ultralytics", "mlruns", "mlflow.db"])
def test_runs_are_planned_sealed_and_checked(cli, kind, tmp_path):
    score = {"lightning": "val_acc", "ultralytics": "mAP50-95"}.get(kind, "val/acc")
    Path("p").mkdir()
    if kind.startswith("ml"):
        (mlflow_folder if kind == "mlruns" else mlflow_database)(Path("p", kind), stored())
        for run in "ab":
            write(Path("p/mlruns/1", run * 32, "artifacts/summary.json"), '{"accuracy": 0.9}')
    for name, seed, scores in everyone():
        if kind == "lightning":
            lightning(Path("p/runs", name, f"lightning_logs/version_{seed}"), scores, seed=seed)
        elif kind == "ultralytics":
            ultralytics(Path("p", name, f"train{seed if seed > 1 else ''}"), scores, seed=seed)
            write(Path("p", name, "train/results.png"), "a plot")
    options = ("init", "p", "--claim", "mean better", "--score", score)
    assert cli(*options).code == 0
    assert cli("pack", "p").code == 0
    report = cli("check", "p", "--format", "json").json
    assert (report["status"], report["seeds"][0]["runs"]["B"]) == ("pass", pytest.approx(ENDS["B"]))
    log = next(
        path
        for path in Path("p").rglob("*")
        if path.name in ("metrics.csv", "results.csv", "acc", "mlflow.db")
    )
    log.write_bytes(log.read_bytes() + b" ")
    assert cli("check", "p", "--format", "json").json["status"] == "fail"
