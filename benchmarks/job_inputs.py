"""The inputs of benchmarks/every_job.py. Each function fills a folder with `n` samples."""

import hashlib
import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import detection
import nibabel
import numpy as np
import pandas as pd
import retrieval
import translations
from PIL import Image

rng = np.random.default_rng(1)
VARIANTS = {"a": 0.0, "b": 0.2}


def _ids(n):
    return pd.DataFrame({"id": [f"{one:012x}" for one in rng.integers(0, 2**48, n)]})


def _sigmoid(x):
    return (1 / (1 + np.exp(-x))).round(6)


def _score_tables(n):
    rows = _ids(n).assign(patient=rng.integers(0, n // 8, n), site=rng.choice(list("ABCDEFGH"), n))
    ease = rng.normal(1, 1, n)
    for name, skill in VARIANTS.items():
        yield (
            name,
            rows.assign(dice=_sigmoid(ease + rng.normal(skill, 0.5, n))).sample(frac=1, random_state=rng),
        )


def _saved(save):
    def write(folder, n):
        for name, table in _score_tables(n):
            save(table, folder / name)

    return write


csv = _saved(lambda table, path: table.to_csv(f"{path}.csv", index=False))
unplanned = csv  # in a folder of its own, since `init` writes there
csv_decimal_comma = _saved(lambda table, path: table.to_csv(f"{path}.csv", index=False, sep=";", decimal=","))
csv_quoted = _saved(lambda table, path: table.to_csv(f"{path}.csv", index=False, quoting=1))
parquet = _saved(lambda table, path: table.to_parquet(f"{path}.parquet", index=False))
xlsx = _saved(lambda table, path: table.to_excel(f"{path}.xlsx", index=False))
json_lines = _saved(lambda table, path: table.to_json(f"{path}.jsonl", orient="records", lines=True))
json_records = _saved(lambda table, path: table.to_json(f"{path}.json", orient="records"))
json_by_id = _saved(lambda table, path: table.set_index("id").to_json(f"{path}.json", orient="index"))


def json_lines_uneven(folder, n):
    """One row in a hundred has a key of its own."""
    for name, table in _score_tables(n):
        rows = table.to_dict("records")
        for number in range(0, n, 100):
            rows[number][f"note_{number % 1500}"] = "x"
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def record_folders(folder, n):
    for name, table in _score_tables(n):
        (folder / name).mkdir()
        for row in table.to_dict("records"):
            (folder / name / f"{row['id']}.json").write_text(json.dumps(row))


def outcome_lists(folder, n):
    for name, table in _score_tables(n):
        solved = table["dice"] > 0.7
        lists = {"resolved_ids": list(table["id"][solved]), "unresolved_ids": list(table["id"][~solved])}
        (folder / f"{name}.json").write_text(json.dumps(lists))


def lm_eval(folder, n):
    for name, table in _score_tables(n):
        (folder / name).mkdir()
        right = (table.sort_index()["dice"] > 0.7).astype(float).tolist()
        with (folder / name / "samples_task_2026-01-02T03-04-05.678901.jsonl").open("w") as file:
            for i, acc in enumerate(right):
                row = {"doc_id": i, "doc": {"question": f"Question {i}? " * 20}, "target": "x", "acc": acc}
                row |= {"resps": [["x"]], "filtered_resps": ["x"], "filter": "none", "metrics": ["acc"]}
                file.write(json.dumps(row) + "\n")
        results = {"results": {"task": {"acc,none": np.mean(right)}}, "configs": {"task": {}}}
        (folder / name / "results_2026-01-02T03-04-05.678901.json").write_text(json.dumps(results))


def inspect(folder, n):
    for name, table in _score_tables(n):
        right = (table.sort_index()["dice"] > 0.7).tolist()
        score = {"name": "match", "scorer": "match", "metrics": {"accuracy": {"value": np.mean(right)}}}
        header = {"status": "success", "eval": {"task": "t", "model": name, "dataset": {}, "config": {}}}
        header |= {"plan": {}, "results": {"total_samples": n, "scores": [score]}}
        with zipfile.ZipFile(folder / f"{name}.eval", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("header.json", json.dumps(header))
            for i, one in enumerate(right):
                sample = {"id": i, "epoch": 1, "input": f"Question {i}? " * 20, "target": "A"}
                sample["scores"] = {"match": {"value": "C" if one else "I"}}
                archive.writestr(f"samples/{i}_epoch_1.json", json.dumps(sample))


def promptfoo(folder, n):
    for name, table in _score_tables(n):
        setup = {"provider": {"id": name}, "prompt": {"label": "plain"}, "promptIdx": 0}
        with (folder / f"{name}.jsonl").open("w") as file:
            for i, score in enumerate(table.sort_index()["dice"].tolist()):
                result = {"testIdx": i, "vars": {"question": f"Question {i}? " * 20}, "score": score}
                file.write(json.dumps(setup | result | {"success": score > 0.7}) + "\n")


def _logits(labels, classes, skill):
    return rng.normal(size=(len(labels), classes)) + (2 + skill) * np.eye(classes)[labels]


def binary(folder, n):
    rows = _ids(n).assign(label=rng.integers(0, 2, n))
    for name, skill in VARIANTS.items():
        chances = _sigmoid(np.diff(_logits(rows["label"], 2, skill))[:, 0])
        rows.assign(probability=chances).to_csv(folder / f"{name}.csv", index=False)


def labels(folder, n):
    rows, names = _ids(n), np.array([f"species {k}" for k in range(200)])
    true = rng.integers(0, 200, n)
    for name, skill in VARIANTS.items():
        predicted = np.where(rng.random(n) < 0.6 + skill, true, rng.integers(0, 200, n))
        rows.assign(label=names[true], prediction=names[predicted]).to_csv(
            folder / f"{name}.csv", index=False
        )


def logit_arrays(folder, n):
    true = rng.integers(0, 20, n)
    np.save(folder / "truth.npy", true)
    for name, skill in VARIANTS.items():
        np.save(folder / f"{name}.npy", _logits(true, 20, skill).astype(np.float32))


def multi_label(folder, n):
    rows, true = _ids(n), rng.random((n, 14)) < 0.2
    rows[[f"y_{k}" for k in range(14)]] = true.astype(int)
    for name, skill in VARIANTS.items():
        rows[[f"p_{k}" for k in range(14)]] = _sigmoid((3 + skill) * true - 2 + rng.normal(size=true.shape))
        rows.to_csv(folder / f"{name}.csv", index=False)


def values(folder, n):
    rows = _ids(n).assign(target=rng.normal(50, 10, n).round(3))
    for name, skill in VARIANTS.items():
        predicted = (rows["target"] + rng.normal(0, 4 - skill, n)).round(3)
        rows.assign(prediction=predicted).to_csv(folder / f"{name}.csv", index=False)


def forecasts(folder, n):
    """Overlapping windows of 48 steps of one series."""
    series = np.sin(np.arange(n + 47) / 4) + rng.normal(0, 0.3, n + 47)
    true = np.lib.stride_tricks.sliding_window_view(series, 48)
    np.save(folder / "truth.npy", true)
    for name, skill in VARIANTS.items():
        np.save(folder / f"{name}.npy", true + rng.normal(0, 0.5 - skill / 4, true.shape))


def trec_runs(folder, n):
    retrieval.write_inputs(folder, n, depth=100)


def attempts(folder, n):
    rows, ease = _ids(n // 20).loc[np.arange(n) // 20], np.repeat(rng.normal(-1, 2, n // 20), 20)
    for name, skill in VARIANTS.items():
        passed = rng.random(n) < _sigmoid(ease + skill)
        rows.assign(passed=passed.astype(int)).to_csv(folder / f"{name}.csv", index=False)


def likelihoods(folder, n):
    rows = _ids(n).assign(tokens=rng.integers(10, 500, n))
    for name, skill in VARIANTS.items():
        nll = (rows["tokens"] * rng.normal(3 - skill, 0.3, n)).round(3)
        rows.assign(nll=nll).to_csv(folder / f"{name}.csv", index=False)


def votes(folder, n):
    winners = rng.choice(["A", "B", "tie"], n, p=[0.4, 0.45, 0.15])
    _ids(n).assign(winner=winners).to_csv(folder / "votes.csv", index=False)


def text(folder, n):
    true = translations.references(rng, n)
    for name, errors in {"truth": 1e-9, "a": 0.35, "b": 0.3}.items():
        lines = (translations.sentence(translations.output(rng, one, errors)) for one in true)
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")


def _blobs(folder, n, shape, save):
    places = np.indices(shape).T
    for number in range(n):
        centre, radius = rng.uniform(0.35, 0.65, len(shape)) * shape, rng.uniform(0.1, 0.3) * min(shape)
        for name, error in {"truth": 0, "a": 2, "b": 1.5}.items():
            (folder / name).mkdir(exist_ok=True)
            distance = np.linalg.norm(places - centre - rng.normal(0, error, len(shape)), axis=-1)
            save((distance < radius).astype(np.uint8), folder / name / f"case{number:05}")


def png_masks(folder, n):
    _blobs(folder, n, (256, 256), lambda mask, path: Image.fromarray(mask * 255).save(f"{path}.png"))


def nifti_masks(folder, n):
    def save(mask, path):
        nibabel.save(nibabel.Nifti1Image(mask, np.eye(4)), f"{path}.nii.gz")

    _blobs(folder, n, (96, 96, 64), save)


def coco(folder, n):
    detection.write_inputs(folder, n)


def _long(folder, n, levels):
    """One table with a row for each sample and each combination of the levels."""
    index = pd.MultiIndex.from_product([*levels.values(), range(n)], names=[*levels, "id"])
    rows = index.to_frame(index=False)
    rows.assign(dice=_sigmoid(rng.normal(1, 1, len(rows)))).to_csv(folder / "all.csv", index=False)


def leaderboard(folder, n):
    _long(folder, 500, {"model": [f"m{k}" for k in range(n)]})


def suite(folder, n):
    _long(folder, 300, {"model": list(VARIANTS), "task": [f"t{k}" for k in range(n)]})


def seeds_and_samples(folder, n):
    _long(folder, n, {"model": list(VARIANTS), "seed": range(5)})


def wide_seed_table(folder, n):
    columns = {f"c{k}_acc": rng.normal(0.8, 0.01, 10).round(4) for k in range(n)}
    pd.DataFrame({"seed": range(10), **columns}).to_csv(folder / "runs.csv", index=False)


def run_folders(folder, n):
    for name, skill in VARIANTS.items():
        for seed in range(10):
            (folder / name / f"seed{seed}").mkdir(parents=True)
            curve = _sigmoid(np.linspace(-1, 1 + skill, n) + rng.normal(0, 0.05, n))
            log = pd.DataFrame({"epoch": range(n), "step": np.arange(n) * 50, "val_acc": curve})
            log.to_csv(folder / name / f"seed{seed}" / "metrics.csv", index=False)


def event_files(folder, n):
    from torch.utils.tensorboard import SummaryWriter

    for name, skill in VARIANTS.items():
        for seed in range(5):
            with SummaryWriter(folder / name / f"seed{seed}") as writer:
                for step, value in enumerate(
                    _sigmoid(np.linspace(-1, 1 + skill, n) + rng.normal(0, 0.05, n))
                ):
                    writer.add_scalar("val/acc", value, step)


def trainer_states(folder, n):
    for name, skill in VARIANTS.items():
        for seed in range(10):
            curve = _sigmoid(np.linspace(-1, 1 + skill, n) + rng.normal(0, 0.05, n)).tolist()
            history = [
                {"epoch": i + 1, "step": 50 * (i + 1), "eval_accuracy": x} for i, x in enumerate(curve)
            ]
            state = {"global_step": 50 * n, "max_steps": 50 * n, "log_history": history}
            (folder / name / f"seed{seed}").mkdir(parents=True)
            (folder / name / f"seed{seed}" / "trainer_state.json").write_text(json.dumps(state))


def _mlflow_runs(n):
    """Each run's experiment number, id, seed, and points of time, value and step."""
    for experiment, skill in enumerate(VARIANTS.values()):
        for seed in range(10):
            curve = _sigmoid(np.linspace(-1, 1 + skill, n) + rng.normal(0, 0.05, n)).tolist()
            points = [(1_700_000_000_000 + step, value, step) for step, value in enumerate(curve)]
            yield experiment, rng.bytes(16).hex(), seed, points


def mlflow_folders(folder, n):
    texts = {f"{number}/meta.yaml": f"name: {name}\n" for number, name in enumerate(VARIANTS)}
    for experiment, run, seed, points in _mlflow_runs(n):
        texts[f"{experiment}/{run}/meta.yaml"] = f"lifecycle_stage: active\nstatus: 3\nstart_time: {seed}\n"
        texts[f"{experiment}/{run}/params/seed"] = str(seed)
        texts[f"{experiment}/{run}/metrics/val_acc"] = "".join("{} {} {}\n".format(*one) for one in points)
    for name, text in texts.items():
        (folder / "mlruns" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "mlruns" / name).write_text(text)


def mlflow_database(folder, n):
    with closing(sqlite3.connect(folder / "mlflow.db")) as store, store:
        store.executescript("""
            CREATE TABLE experiments (experiment_id, name, lifecycle_stage);
            CREATE TABLE runs (run_uuid PRIMARY KEY, experiment_id, status, start_time, lifecycle_stage);
            CREATE TABLE params (run_uuid, key, value);
            CREATE TABLE tags (run_uuid, key, value);
            CREATE TABLE metrics (run_uuid, key, timestamp, value, step);
        """)
        store.executemany("INSERT INTO experiments VALUES (?, ?, 'active')", enumerate(VARIANTS))
        for experiment, run, seed, points in _mlflow_runs(n):
            store.execute("INSERT INTO runs VALUES (?, ?, 'FINISHED', ?, 'active')", (run, experiment, seed))
            store.execute("INSERT INTO params VALUES (?, 'seed', ?)", (run, seed))
            rows = ((run, *point) for point in points)
            store.executemany("INSERT INTO metrics VALUES (?, 'val_acc', ?, ?, ?)", rows)


def checksum_list(folder, n):
    """Files of 2 kB, and their MD5SUMS."""
    contents = {f"{number:06}.bin": rng.bytes(2000) for number in range(n)}
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    lines = (f"{hashlib.md5(data).hexdigest()}  {name}\n" for name, data in contents.items())
    (folder / "MD5SUMS").write_text("".join(lines))


def yolo(folder, n):
    for name in ("truth", *VARIANTS):
        (folder / name).mkdir()
    for image in range(n):
        boxes = np.c_[rng.integers(0, 5, 8), rng.uniform(0.2, 0.8, (8, 2)), rng.uniform(0.1, 0.3, (8, 2))]
        np.savetxt(folder / "truth" / f"{image}.txt", boxes, "%d %.5f %.5f %.5f %.5f")
        for name, skill in VARIANTS.items():
            found = np.c_[boxes, rng.uniform(0.3, 1, 8)]
            found[:, 1:3] += rng.normal(0, 0.03 * (1 - skill), (8, 2))
            np.savetxt(folder / name / f"{image}.txt", found, "%d %.5f %.5f %.5f %.5f %.4f")


def tagged_sentences(folder, n):
    tags = np.array(["O", "B-PER", "B-LOC"])
    truth = rng.choice(3, (n, 15), p=[0.8, 0.1, 0.1])
    for name, skill in VARIANTS.items():
        found = np.where(rng.random(truth.shape) < 0.9 + skill / 10, truth, rng.choice(3, truth.shape))
        sentences = (map("word {} {}\n".format, *pair) for pair in zip(tags[truth], tags[found], strict=True))
        (folder / f"{name}.conll").write_text("\n".join(map("".join, sentences)))


def repository(folder, n):
    """A result file for each model, and a README that quotes a hundred of them."""
    scores = rng.uniform(0.2, 0.9, (n, 40))
    for model, own in enumerate(scores.tolist()):
        results = {f"task{task}": {"acc": score} for task, score in enumerate(own)}
        (folder / f"model{model}.json").write_text(json.dumps(results))
    rows = [["Model", *(f"task{task}" for task in range(8))], ["---"] * 9]
    rows += [
        [f"model{model}", *(f"{100 * x:.1f}" for x in own[:8])] for model, own in enumerate(scores[:100])
    ]
    (folder / "README.md").write_text("".join(f"| {' | '.join(row)} |\n" for row in rows))


def package(folder, n):
    """Sealed, in `new`, with a copy in `old`."""
    (folder / "new").mkdir()
    csv(folder / "new", n)
    for command in (["init", "--claim", "mean better", "--group", "patient"], ["report"], ["pack"]):
        subprocess.run(
            [sys.executable, "-m", "glyphaudit", *command],
            cwd=folder / "new",
            capture_output=True,
            check=True,
        )
    shutil.copytree(folder / "new", folder / "old")


if __name__ == "__main__":
    from pathlib import Path

    globals()[sys.argv[1]](Path.cwd(), int(sys.argv[2]))
