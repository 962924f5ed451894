"""The inputs that benchmarks/speed.py times. Each is written once and kept in the work folder."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

SIZE = 512


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _manifest(root: Path, roles: dict[str, str], inputs: list[Path]) -> None:
    files = {role: {"path": path, "sha256": _digest(root / path)} for role, path in roles.items()}
    manifest = {"files": files, "inputs": {path.name: _digest(path) for path in inputs}}
    (root / "manifest.json").write_text(json.dumps(manifest))


def _bag(folder: Path) -> None:
    """Make the folder a BagIt bag too, whose payload is everything under data/."""
    payload = sorted(path for path in (folder / "data").rglob("*") if path.is_file())
    lines = "".join(f"{_digest(path)}  {path.relative_to(folder)}\n" for path in payload)
    (folder / "manifest-sha256.txt").write_text(lines)
    (folder / "bagit.txt").write_text("BagIt-Version: 0.97\nTag-File-Character-Encoding: UTF-8\n")


def _rectangles(path: Path, boxes: np.ndarray) -> None:
    masks = np.lib.format.open_memmap(path, "w+", np.uint8, (len(boxes), 1, SIZE, SIZE))
    for mask, (x0, y0, x1, y1) in zip(masks, boxes, strict=True):
        mask[0, y0:y1, x0:x1] = 1
    masks.flush()


def masks(folder: Path, n: int) -> None:
    """A 1.1 package of two variants and truth, with no input images, in data/delivery and data/data."""
    root, data, rng = folder / "data/delivery", folder / "data/data", np.random.default_rng(0)
    (root / "artifacts").mkdir(parents=True)
    data.mkdir()
    corners = rng.integers(20, 300, (n // 2, 2))
    boxes = np.repeat(np.hstack([corners, corners + rng.integers(60, 190, corners.shape)]), 2, 0)
    index = np.arange(n)
    table = pd.DataFrame({"index": index, "scene_id": [f"S{i // 2:05}" for i in index], "view_id": index % 2})
    table = table.assign(label=index // 2 % 3, split="test")
    table[["xmin", "ymin", "xmax", "ymax"]] = boxes
    table.to_csv(data / "metadata.csv", index=False)
    _rectangles(data / "masks.npy", boxes)
    roles = {}
    for name, jitter in (("clean", 3), ("corrupt", 18)):
        own = boxes + rng.integers(-jitter, jitter + 1, boxes.shape)
        roles |= {name: f"artifacts/{name}_predictions.json", f"{name}_masks": f"artifacts/{name}_masks.npy"}
        _rectangles(root / roles[f"{name}_masks"], own)
        rows = table[["index", "scene_id", "view_id"]].assign(
            bbox=own.tolist(), fg_pixels=(own[:, 2:] - own[:, :2]).prod(1)
        )
        artifact = {"schema_version": "1.1", "model_id": "m", "artifact_kind": "semantic_mask_predictions"}
        artifact |= {"split": "test", "variant": name, "threshold": 0.5, "mask_file": roles[f"{name}_masks"]}
        (root / roles[name]).write_text(json.dumps(artifact | {"predictions": rows.to_dict("records")}))
    _manifest(root, roles, sorted(data.iterdir()))
    _bag(folder)


def small_files(folder: Path, n: int) -> None:
    """Files of 2 kB, listed in data/manifest.json."""
    rng, paths = np.random.default_rng(0), [f"{i // 500:03}/{i:06}.bin" for i in range(n)]
    for path in paths:
        (folder / "data" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "data" / path).write_bytes(rng.bytes(2000))
    _manifest(folder / "data", {path: path for path in paths}, [])
    _bag(folder)


def tables(folder: Path, n: int) -> None:
    """Two tables of text ids, groups and scores; the second is in another order. CSV and Parquet."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"id": [f"sample-{i:07}" for i in range(n)], "group": [f"g{i // 20}" for i in range(n)]}
    )
    difficulty = rng.random(n) * 0.8
    first = table.assign(score=(difficulty + rng.random(n) * 0.1).round(6))
    second = table.assign(score=(difficulty + rng.random(n) * 0.11).round(6)).sample(frac=1, random_state=0)
    for name, rows in (("a", first), ("b", second)):
        rows.to_csv(folder / f"{name}.csv", index=False)
        rows.to_parquet(folder / f"{name}.parquet", index=False)


def json_lines(folder: Path, n: int) -> None:
    """The two tables as JSON Lines."""
    tables(folder, n)
    for name in "ab":
        pd.read_csv(folder / f"{name}.csv").to_json(folder / f"{name}.jsonl", orient="records", lines=True)


def long(folder: Path, n: int) -> None:
    """The two tables as one, with a column that names the model."""
    tables(folder, n)
    parts = [pd.read_csv(folder / f"{name}.csv").assign(model=name) for name in "ab"]
    pd.concat(parts).to_csv(folder / "long.csv", index=False)


def classifiers(folder: Path, n: int, variants: int = 2) -> None:
    """A CSV for each binary classifier, with the label and the probability of 1, each in its own order."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": [f"sample-{i:07}" for i in range(n)], "label": rng.integers(0, 2, n)})
    shared = table["label"] * 2 - 1 + rng.normal(size=n)
    for variant in range(variants):
        probability = 1 / (1 + np.exp(-shared - rng.normal(0, 1, n)))
        rows = table.assign(probability=probability.round(6)).sample(frac=1, random_state=variant)
        rows.to_csv(folder / f"m{variant:03}.csv", index=False)
