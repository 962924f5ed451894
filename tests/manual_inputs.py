"""The files that the manual's commands name. Each function writes one page's into the current folder."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import detectors
import logfiles
import nibabel
import numpy as np
import pandas as pd
import runs
import tables
from PIL import Image

REPO = Path(__file__).resolve().parents[1]
N = 60
IDS = [f"s{number}" for number in range(N)]


def new_file(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return Path(name)


def example():
    for name in ("data", "delivery", "results"):
        shutil.copytree(REPO / name, name)


def dice(rng, level):
    return rng.normal(level, 0.02, N).round(4)


def solved(rng, share, size=N):
    return (rng.random(size) < share).astype(int)


def long_table(name, keys, rows):
    pd.DataFrame(rows, columns=keys.split(",")).to_csv(name, index=False)


def cubes(rng, dimensions, lost):
    """A truth of three nested classes, and a prediction that lacks its first `lost` rows."""
    truth = np.zeros((16,) * dimensions, np.uint8)
    corner, side = rng.integers(0, 5, dimensions), rng.integers(9, 12)
    for label in (1, 2, 3):
        truth[tuple(slice(at + label, at + side + 1 - label) for at in corner)] = label
    predicted = truth.copy()
    predicted[: corner[0] + 1 + lost] = 0
    return truth, predicted


def png_folders(folder, lost, truth_folder):
    rng = np.random.default_rng(0)
    for number in range(30):
        truth, predicted = cubes(rng, 2, lost + number % 2)
        for parent, mask in ((truth_folder, truth), (folder, predicted)):
            Image.fromarray((mask > 0).astype(np.uint8) * 255).save(
                new_file(f"{parent}/case_{number // 2}_{number % 2}.png")
            )


def scores(rng):
    people = {"id": IDS, "patient": np.arange(N) // 2, "site": np.where(np.arange(N) < 30, "north", "south")}
    tables.write("old.csv", **people, dice=dice(rng, 0.7))
    tables.write("new.csv", **people, dice=dice(rng, 0.88))
    rows = []
    for model, share, lost in (("unet", 0.4, 4), ("swin", 0.9, 0)):
        for seed in range(5):
            correct = solved(rng, share)
            tables.scores(new_file(f"{model}/seed{seed}.csv"), correct, "correct")
            rows += [(model, seed, *pair) for pair in zip(IDS, correct, strict=True)]
        for seed in range(3):
            png_folders(f"masks/{model}/run{seed}", lost + seed, "masks/labels")
    long_table("by_seed.csv", "model,seed,id,correct", rows)
    shares = {"direct": 0.4, "reasoning": 0.8, "tools": 0.9}
    rows = [
        (model, task, *pair)
        for model in ("direct", "reasoning")
        for task in ("dates", "logic", "sums")
        for pair in zip(IDS, solved(rng, shares[model]), strict=True)
    ]
    long_table("by_task.csv", "model,task,id,score", rows)
    rows = []
    for model, share in shares.items():
        correct = solved(rng, share)
        tables.scores(new_file(f"models/{model}/results.csv"), correct, "correct")
        rows += [(model, *pair) for pair in zip(IDS, correct, strict=True)]
    long_table("by_model.csv", "model,id,score", rows)
    games = {"pong": 20, "breakout": 400, "qbert": 9000, "seaquest": 3000}
    rows = [
        (algorithm, game, seed, round(rng.normal(level, 0.05) * high, 1))
        for algorithm, level in (("dqn", 0.4), ("rainbow", 0.9))
        for game, high in games.items()
        for seed in range(5)
    ]
    long_table("atari.csv", "algorithm,game,seed,return", rows)
    tables.write("human.csv", task=list(games), low=0, high=list(games.values()))


def masks(rng):
    example()
    for model, lost in (("unet", 4), ("swin", 0)):
        png_folders(model, lost, "labels")
    for model, lost in (("plain", 3), ("resenc", 0)):
        same_cases = np.random.default_rng(0)
        for number in range(8):
            truth, predicted = cubes(same_cases, 3, lost + number % 2)
            for folder, mask in (("labelsTs", truth), (model, predicted)):
                nibabel.save(nibabel.Nifti1Image(mask, np.eye(4)), new_file(f"{folder}/case_{number}.nii.gz"))
    for model, missed in (("old", 40), ("new", 2)):
        cases = [{"1": (90 - missed - case, 5, missed + case)} for case in range(30)]
        new_file(f"{model}/validation/summary.json").write_text(json.dumps(logfiles.nnunet_summary(cases)))


def yolo_folder(folder, truth, objects):
    size = np.array([detectors.WIDTH, detectors.HEIGHT] * 2)
    for image in truth["images"]:
        lines = []
        for one in (one for one in objects if one["image_id"] == image["id"]):
            x, y, width, height = one["bbox"]
            box = (np.array([x + width / 2, y + height / 2, width, height]) / size).clip(0, 1).round(5)
            fields = [detectors.CATEGORIES.index(one["category_id"]), *box, one.get("score", "")]
            lines.append(" ".join(map(str, fields)).strip() + "\n")
        new_file(f"{folder}/photo_{image['id']}.txt").write_text("".join(lines))


def detections(rng):
    truth = detectors.annotations(rng, crowds=0)
    Path("instances_val.json").write_text(json.dumps(truth))
    yolo_folder("labels/val", truth, truth["annotations"])
    for model, noise in (("old", 0.12), ("new", 0.02)):
        found = detectors.detector(rng, truth, noise)
        Path(f"{model}.json").write_text(json.dumps(found))
        yolo_folder(f"runs/{model}/labels", truth, found)


def text(rng):
    words = [
        "der",
        "Hund",
        "sieht",
        "eine",
        "Katze",
        "im",
        "Garten",
        "und",
        "läuft",
        "heute",
        "schnell",
        "weg",
    ]
    references = rng.choice(words, (N, 10))

    def sentences(wrong):
        changed = np.where(
            rng.random(references.shape) < wrong, rng.choice(words, references.shape), references
        )
        return [" ".join(row) for row in changed]

    for name, wrong in (("ref", 0), ("second-ref", 0.1), ("old", 0.5), ("new", 0.1)):
        Path(f"{name}.de").write_text("\n".join(sentences(wrong)) + "\n", "utf-8")
    for name, wrong in (("whisper", 0.5), ("ours", 0.1)):
        columns = {"speaker": np.arange(N) // 2, "reference": sentences(0), "hypothesis": sentences(wrong)}
        tables.write(f"{name}.csv", id=IDS, **columns)


def evaluation_logs(rng):
    for model, log, share in (("old", "first", 0.2), ("new", "second", 0.9)):
        tasks = {task: logfiles.documents(solved(rng, share)) for task in ("mmlu_law", "mmlu_virology")}
        group = {"mmlu": {"acc,none": np.mean([row["acc"] for rows in tasks.values() for row in rows])}}
        subtasks = {"mmlu": list(tasks)}
        tasks["gsm8k"] = logfiles.documents(solved(rng, share), "flexible-extract")
        logfiles.lmeval(Path("out", model), tasks, group, group_subtasks=subtasks)
        inspect_log(f"logs/{log}.eval", solved(rng, share, (1, N)))
        shares = np.where(np.arange(N) % 10 < 10 * share, 0.8, 0.01)
        attempts = pd.DataFrame({"task_id": IDS * 10, "passed": rng.random(10 * N) < np.tile(shares, 10)})
        attempts.to_json(f"{model}.jsonl", orient="records", lines=True)
    inspect_log("agent.eval", solved(rng, 0.95, (4, N)))
    tables.write("votes.csv", id=IDS, winner=rng.choice(["A", "B", "tie"], N, p=[0.1, 0.8, 0.1]))


def inspect_log(name, correct):
    grades = ["".join("IC"[one] for one in epoch) for epoch in correct]
    logfiles.save_eval(new_file(name), logfiles.inspect_log(Path(name).stem, grades, correct.mean()))


def training_runs(rng):
    page = (REPO / "docs/training-runs.md").read_text("utf-8")
    Path("runs.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
    tracked, exported = [], []
    for optimizer, level in (("adam", 0.7), ("muon", 0.9)):
        for seed in range(5):
            curve = runs.curve(level, seed)
            runs.lightning(Path(f"runs/{optimizer}/seed_{seed}"), curve, optimizer=optimizer, seed=seed)
            tracked.append(runs.tracked(curve, optimizer=optimizer, seed=seed))
            exported.append((f"{optimizer}-{seed}", "finished", optimizer, seed, curve[-1]))
    runs.mlflow_database("mlflow.db", tracked)
    with closing(sqlite3.connect("mlflow.db")) as store, store:
        store.execute("UPDATE metrics SET key = 'val_acc'")
        store.execute(
            "INSERT INTO metrics SELECT 'val_loss', 1 - value, timestamp, run_uuid, step, 0 FROM metrics"
        )
    long_table("wandb_export.csv", "Name,State,optimizer,seed,test_acc", exported)
    tables.write("cv.csv", fold=range(10), A_acc=dice(rng, 0.7)[:10], B_acc=dice(rng, 0.9)[:10])


def handoff(rng):
    tables.scores(new_file("results/baseline.csv"), dice(rng, 0.7), "dice")
    tables.scores("results/ours.csv", dice(rng, 0.9), "dice")
    key = new_file(".ssh/id_ed25519")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    Path("allowed_signers").write_text(f"sender@example.org {key.with_suffix('.pub').read_text()}")


def package(rng):
    """Two rounds of a delivery, of which the first lacks a sample."""
    example()
    labels = rng.integers(0, 3, N)
    tables.write("my-labels.csv", id=IDS, label=labels)
    for name, kept in (("first", slice(1, None)), ("second", slice(None))):
        for model, share, rows in (("knn", 0.3, slice(None)), ("rf", 0.95, kept)):
            predicted = np.where(np.arange(N) * 7 % 20 < 20 * share, labels, rng.integers(0, 3, N))
            table = pd.DataFrame({"id": IDS, "label": labels, "prediction": predicted})
            table[rows].to_csv(new_file(f"{name}/{model}.csv"), index=False)
        variants = "".join(f'[[variants]]\nname = "{one}"\npath = "{one}.csv"\n' for one in ("knn", "rf"))
        Path(name, "audit.toml").write_text(f'version = 1\n{variants}[[claims]]\nclaim = "rf beats knn"\n')
        shutil.make_archive(name, "zip", name)


def ci(rng):
    scores = dice(rng, 0.8)
    tables.scores(new_file("results/model.csv"), scores, "dice")
    Path("README.md").write_text(f"| Model | Dice |\n|-|-|\n| model | {scores.mean():.4f} |\n")
    git = ["git", "-c", "user.name=tester", "-c", "user.email=tester@example.com"]
    for words in ("init -q -b main", "add .", "commit -q -m results"):
        subprocess.run([*git, *words.split()], check=True)


def tracing(rng):
    example()
    shutil.copytree(REPO / "results", "my-repository", ignore=shutil.ignore_patterns("*.md"))
    rows = [("model", "accuracy", "macro F1"), ("linear", "30.00", "28.18"), ("cnn", "98.33", "98.33")]
    body = "".join(" & ".join(row) + " \\\\\n" for row in rows)
    Path("my-repository/paper.tex").write_text(f"\\begin{{tabular}}{{lrr}}\n{body}\\end{{tabular}}\n")
    long_table("my-repository/leaderboard.csv", ",".join(rows[0]), rows[1:])


def workbench(rng):
    example()
    for name in ("delivery-1", "delivery-2"):
        shutil.copytree("delivery", name)
    tables.pair(Path(), dice(rng, 0.7), dice(rng, 0.9), "dice")
    tables.write("runs.csv", seed=range(5), A_acc=dice(rng, 0.7)[:5], B_acc=dice(rng, 0.9)[:5])


WRITERS = {
    "scores.md": scores,
    "masks.md": masks,
    "detections.md": detections,
    "text.md": text,
    "evaluation-logs.md": evaluation_logs,
    "training-runs.md": training_runs,
    "handoff.md": handoff,
    "tracing.md": tracing,
    "workbench.md": workbench,
    "predictions.md": lambda rng: example(),
    "package.md": package,
    "package-format.md": lambda rng: example(),
    "ci.md": ci,
}
