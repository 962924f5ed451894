"""Training runs on disk, laid out as each tracker lays them out."""

import csv
import json
import sqlite3
import uuid
from contextlib import closing

import numpy as np
import yaml

SEEDS = (1, 2, 3, 4)


def curve(level, seed, epochs=6):
    """Rises at every epoch, and ends near `level`."""
    end = level + np.random.default_rng([seed, int(level * 100)]).normal(0, 0.004)
    return [round(end - 0.02 * (5 - epoch), 4) for epoch in range(epochs)]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def lightning(folder, scores, first=0, **hparams):
    """Training and validation take a row each, and leave the other's cells blank."""
    write(folder / "hparams.yaml", yaml.safe_dump(hparams))
    with (folder / "metrics.csv").open("w", newline="") as file:
        rows = csv.DictWriter(file, ["epoch", "step", "train_loss", "val_acc", "val_loss"])
        rows.writeheader()
        for epoch, score in enumerate(scores, first):
            place = {"epoch": epoch, "step": epoch * 10 + 9}
            rows.writerow({**place, "val_acc": score, "val_loss": 1 - score})
            rows.writerow({**place, "train_loss": 1 / (epoch + 1)})


def ultralytics(folder, scores, **arguments):
    arguments = {"epochs": 6, "patience": 100, "name": folder.name, "save_dir": str(folder), **arguments}
    write(folder / "args.yaml", yaml.safe_dump(arguments))
    rows = [
        ("epoch", "train/box_loss", "metrics/mAP50-95(B)"),
        *((e, 1 / e, s) for e, s in enumerate(scores, 1)),
    ]
    write(folder / "results.csv", "".join(",".join(f"{cell:>23}" for cell in row) + "\n" for row in rows))


def trainer_state(folder, scores, after=()):
    history = []
    for epoch, score in enumerate(scores, 1):
        place = {"epoch": float(epoch), "step": epoch * 10}
        history += [{**place, "loss": 1 / epoch}, {**place, "eval_accuracy": score, "eval_loss": 1 - score}]
    control = {"TrainerControl": {"args": {"should_training_stop": len(scores) == 6}}}
    state = {"global_step": len(scores) * 10, "max_steps": 60, "save_steps": 500, "num_train_epochs": 6}
    state |= {"log_history": [*history, *after], "stateful_callbacks": control}
    write(folder / "trainer_state.json", json.dumps(state))


def tensorboard(folder, scores, first=0, tag="val/acc", **hparams):
    """Written by TensorBoard itself."""
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.plugins.hparams.summary_v2 import hparams_pb
    from tensorboard.plugins.scalar.summary_v2 import scalar_pb
    from tensorboard.summary.writer.record_writer import RecordWriter

    folder.mkdir(parents=True, exist_ok=True)
    events = [Event(step=step, summary=scalar_pb(tag, score)) for step, score in enumerate(scores, first)]
    with (folder / f"events.out.tfevents.{1700000000 + first}.host").open("wb") as file:
        for event in [Event(summary=hparams_pb(hparams)), *events]:
            RecordWriter(file).write(event.SerializeToString())


def tracked(scores, status="FINISHED", stage="active", parent=None, **params):
    """A run for `mlflow_folder` or `mlflow_database`."""
    tags = {"mlflow.runName": "-".join(map(str, params.values()))}
    if parent:
        tags["mlflow.parentRunId"] = parent["id"]
    return {
        "id": uuid.uuid4().hex,
        "scores": scores,
        "status": status,
        "stage": stage,
        "params": params,
        "tags": tags,
    }


def mlflow_folder(folder, runs):
    write(folder / "1/meta.yaml", "name: study\nlifecycle_stage: active\n")
    for start, run in enumerate(runs):
        own = folder / "1" / run["id"]
        status = {"RUNNING": 1, "FINISHED": 3, "FAILED": 4}[run["status"]]
        write(own / "meta.yaml", f"lifecycle_stage: {run['stage']}\nstart_time: {start}\nstatus: {status}\n")
        for kind in ("params", "tags"):
            for key, value in run[kind].items():
                write(own / kind / key, str(value))
        if run["scores"]:
            write(own / "metrics/val/acc", "".join(f"{n} {v} {n}\n" for n, v in enumerate(run["scores"])))
    return folder


def mlflow_database(path, runs, last_columns="is_nan"):
    with closing(sqlite3.connect(path)) as store, store:
        store.executescript(
            "CREATE TABLE experiments (experiment_id, name, lifecycle_stage);"
            "CREATE TABLE runs (run_uuid, status, start_time, lifecycle_stage, experiment_id);"
            "CREATE TABLE params (key, value, run_uuid); CREATE TABLE tags (key, value, run_uuid);"
            f"CREATE TABLE metrics (key, value, timestamp, run_uuid, step, {last_columns});"
            "INSERT INTO experiments VALUES (1, 'study', 'active');"
        )
        for start, run in enumerate(runs):
            key = run["id"]
            store.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, 1)", (key, run["status"], start, run["stage"])
            )
            for kind in ("params", "tags"):
                rows = [(name, str(value), key) for name, value in run[kind].items()]
                store.executemany(f"INSERT INTO {kind} VALUES (?, ?, ?)", rows)
            store.executemany(
                f"INSERT INTO metrics (key, value, timestamp, run_uuid, step, {last_columns.split(',')[0]}) "
                "VALUES ('val/acc', ?, ?, ?, ?, ?)",
                [(np.nan_to_num(v), n, key, n, bool(np.isnan(v))) for n, v in enumerate(run["scores"])],
            )
    return path
