"""A copy of the example with instructive mistakes, whose manifest is updated so that no hash is wrong."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import numpy as np


def plant(delivery: Path, folder: Path) -> Path:
    """Copy the example into `folder`, plant five mistakes in it, and return the copy's path."""
    root = folder / "broken-delivery"
    shutil.copytree(delivery, root, copy_function=shutil.copyfile)
    shutil.copytree(delivery.parent / "data", folder / "data", copy_function=shutil.copyfile)
    before = {path: _digest(path) for path in root.rglob("*") if path.is_file()}
    _swap_two_scenes(root)
    _write_xywh(root)
    _sort_the_differences(root)
    _overstate_an_accuracy(root)
    _choose_a_worse_epoch(root)
    # The records hold digests of the arrays, and the manifest holds digests of the records.
    for pattern in ("records/*.json", "manifest.json"):
        renamed = {old: new for path, old in before.items() if (new := _digest(path)) != old}
        for path in root.glob(pattern):
            path.write_text(re.sub(r"[0-9a-f]{64}", lambda m: renamed.get(m[0], m[0]), path.read_text()))  # noqa: B023
    return root


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _swap_two_scenes(root: Path) -> None:
    """Swap the masks, boxes and pixel counts of two scenes, and leave the ids in order."""
    path, masks = root / "artifacts/clean_predictions.json", root / "artifacts/clean_masks.npy"
    artifact = json.loads(path.read_text())
    rows = artifact["predictions"]
    order = np.arange(len(rows))
    order[[4, 5, -6, -5]] = order[[-6, -5, 4, 5]]
    np.save(masks, np.load(masks)[order])
    artifact["predictions"] = [
        row | {key: rows[source][key] for key in ("bbox", "fg_pixels")}
        for row, source in zip(rows, order, strict=True)
    ]
    path.write_text(json.dumps(artifact, indent=1))


def _write_xywh(root: Path) -> None:
    path = root / "artifacts/corrupt_predictions.json"
    artifact = json.loads(path.read_text())
    for row in artifact["predictions"]:
        x0, y0, x1, y1 = row["bbox"]
        row["bbox"] = [x0, y0, x1 - x0, y1 - y0] if row["fg_pixels"] else row["bbox"]
    path.write_text(json.dumps(artifact, indent=1))


def _sort_the_differences(root: Path) -> None:
    """Recompute the difference column wrongly: B's runs sorted by score, minus A's runs in seed order."""
    path = root / "results/seed_repeats.csv"
    header, *rows = (line.split(",") for line in path.read_text().splitlines())
    ranked = sorted(float(row[2]) for row in rows)
    rows = [[*row[:3], str(b - float(row[1]))] for row, b in zip(rows, ranked, strict=True)]
    path.write_text("".join(",".join(row) + "\n" for row in (header, *rows)))


def _overstate_an_accuracy(root: Path) -> None:
    """Add a table to the report that gives the accuracy on clean images as that on corrupted ones."""
    labels = np.load(root.parent / "data/labels.npy")[np.load(root / "artifacts/test_index.npy")]
    accuracy = np.mean(np.load(root / "artifacts/cnn_clean_labels.npy") == labels)
    with (root / "report.md").open("a", encoding="utf-8") as report:
        report.write(
            f"\n## Robustness\n\n| model | accuracy |\n|---|---|\n| cnn_corrupt | {accuracy:.3f} |\n"
        )


def _choose_a_worse_epoch(root: Path) -> None:
    path = root / "records/cnn_training_log.json"
    log = json.loads(path.read_text())
    log["selected_epoch"] = max(log["epochs"], key=lambda epoch: epoch["val_loss"])["epoch"]
    path.write_text(json.dumps(log, indent=1))
