"""Honest packages of any size, made and scored without glyphaudit, and the means to edit and reseal them."""

import hashlib
import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

MODELS = ("good", "fair", "poor", "random", "patchy", "empty")
"""From nearly right to useless. A patchy model is right on most scenes and invents a bar on the rest."""


@dataclass(frozen=True)
class Shape:
    seed: int = 0
    size: int = 24
    scenes: int = 30
    views: tuple[int, int] = (2, 2)
    names: tuple[str, str] = ("clean", "corrupt")
    models: tuple[str, str] = ("good", "fair")
    noise: float = 0.25
    alike: bool = False


def varied(seed, **fixed):
    rng = np.random.default_rng([seed, 1])
    drawn = {
        "size": int(rng.choice([20, 24, 32, 48])),
        "scenes": int(rng.integers(20, 50)),
        "views": [(1, 1), (2, 2), (2, 2), (1, 5), (3, 3)][rng.integers(5)],
        "names": [("clean", "corrupt"), ("day", "night"), ("sharp", "blurred")][rng.integers(3)],
    }
    return Shape(seed=seed, **drawn | fixed)


def honest(seed):
    """Any honest package: poor models, heavy corruption, empty predictions and look-alike samples too."""
    rng = np.random.default_rng([seed, 2])
    return varied(
        seed,
        scenes=int(rng.choice([3, 6, 10, 15, 30, 60, 120])),
        models=tuple(map(str, rng.choice(MODELS, 2))),
        noise=float(rng.choice([0.1, 0.3, 1.0, 5.0])),
        alike=bool(rng.random() < 0.25),
    )


def bar(rng, size, label, alike=False):
    length, width = rng.integers(size // 3, size // 2 + 1), rng.integers(2, 4)
    y, x = size // 4 + rng.integers(0, 2, 2) if alike else rng.integers(0, size - length - width + 1, 2)
    mask = np.zeros((size, size), np.uint8)
    for step in range(length):
        dy, dx = [(step, 0), (0, step), (step, step)][0 if alike else label]
        mask[y + dy : y + dy + width, x + dx : x + dx + width] = 1
    return mask


def box(mask):
    ys, xs = np.nonzero(mask.squeeze())
    return [int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1] if len(xs) else [-1] * 4


def predict(rng, model, truth, scenes, labels):
    size = truth.shape[-1]
    lost, added = {"fair": (0.25, 0.025), "poor": (0.7, 0.15)}.get(model, (0.03, 0.001))
    masks = np.where(truth, rng.random(truth.shape) > lost, rng.random(truth.shape) < added).astype(np.uint8)
    for scene in dict.fromkeys(scenes):
        rows = np.flatnonzero(scenes == scene)
        if model == "random" or (model == "patchy" and rng.random() < 0.3):
            masks[rows] = bar(rng, size, labels[rows[0]])
    return masks * np.uint8(model != "empty")


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Package:
    def __init__(self, folder, shape=None):
        self.shape = shape = shape or Shape()
        self.root, self.data = Path(folder) / "delivery", Path(folder) / "data"
        for path in (self.data, self.root / "artifacts", self.root / "models", self.root / "records"):
            path.mkdir(parents=True)
        self.rng = np.random.default_rng(shape.seed)
        self.first, self.second = shape.names
        truth = self._write_data()[self.test["index"]]
        self.truth = truth
        for name, model in zip(shape.names, shape.models, strict=True):
            self.export(
                name, predict(self.rng, model, truth, self.test.scene_id.values, self.test.label.values)
            )
        (self.root / "models/model.pt").write_bytes(self.rng.bytes(500))
        self._write_documents()
        self.seal()

    def _write_data(self):
        shape, rng, rows, masks = self.shape, self.rng, [], []
        splits = rng.permutation(["test"] * shape.scenes + ["train"] * shape.scenes + ["val"] * 5)
        for scene, split in enumerate(splits):
            mask = bar(rng, shape.size, scene % 3, shape.alike)
            for view in range(rng.integers(shape.views[0], shape.views[1] + 1)):
                rows.append([len(rows), f"S{scene:04}", view, scene % 3, split, *box(mask)])
                masks.append(mask[None])
        columns = ["index", "scene_id", "view_id", "label", "split", "xmin", "ymin", "xmax", "ymax"]
        metadata, masks = pd.DataFrame(rows, columns=columns), np.array(masks)
        self.test = metadata[metadata.split == "test"]
        self.ids = self.test["index"].astype(str).to_numpy()
        images = (0.2 + 0.6 * masks + rng.normal(0, 0.08, masks.shape)).clip(0, 1).astype(np.float32)
        clean = images[self.test["index"]]
        corrupted = clean + rng.normal(0, shape.noise, clean.shape) + np.linspace(0, 0.3, shape.size)
        metadata.to_csv(self.data / "metadata.csv", index=False)
        np.save(self.data / "masks.npy", masks)
        np.save(self.data / "images.npy", images)
        np.save(self.data / "corrupted_test.npy", corrupted.clip(0, 1).astype(np.float32))
        return masks

    def masks(self, name):
        return np.load(self.root / f"artifacts/{name}_masks.npy")

    def export(self, name, masks):
        """Write masks with the boxes and counts that follow from them, as an exporter would."""
        np.save(self.root / f"artifacts/{name}_masks.npy", masks)
        rows = [
            {
                "index": int(index),
                "scene_id": scene,
                "view_id": int(view),
                "bbox": box(mask),
                "fg_pixels": int(mask.sum()),
            }
            for (index, scene, view), mask in zip(
                self.test[["index", "scene_id", "view_id"]].values, masks, strict=True
            )
        ]
        header = {
            "schema_version": "1.1",
            "model_id": "m1",
            "artifact_kind": "semantic_mask_predictions",
            "split": "test",
        }
        header |= {"variant": name, "threshold": 0.5, "mask_file": f"artifacts/{name}_masks.npy"}
        self.write(f"artifacts/{name}_predictions.json", header | {"predictions": rows})

    def iou(self, name):
        masks = self.masks(name)
        return pd.Series((masks & self.truth).sum((1, 2, 3)) / (masks | self.truth).sum((1, 2, 3)))

    def by_scene(self, name):
        return self.iou(name).groupby(self.test.scene_id.values).mean()

    @property
    def differences(self):
        return self.by_scene(self.first) - self.by_scene(self.second)

    def _write_documents(self):
        first, second, digest = self.first, self.second, sha256(self.root / "models/model.pt")
        runs = self.rng.normal(0.8, 0.02, 5)[:, None] + self.rng.normal(0, 0.01, (5, 2))
        self.runs = pd.DataFrame({"seed": range(11, 16), "A_acc": runs[:, 0], "B_acc": runs[:, 1]})
        self.runs.assign(d_B_minus_A=runs[:, 1] - runs[:, 0]).to_csv(
            self.root / "seed_repeats.csv", index=False
        )
        fields = (
            "architecture",
            "input_schema",
            "output_schema",
            "target_contract",
            "training_split",
            "selection_rule",
        )
        card = dict.fromkeys((*fields, "license", "validity_scope"), "stated")
        result = {
            "variant": first,
            "metric": "mask_iou",
            "statistic": "median",
            "value": round(self.by_scene(first).median(), 4),
        }
        card |= {"model_id": "m1", "params": 9, "threshold": 0.5, "checkpoint_sha256": digest}
        self.write("model_card.json", card | {"evaluation": {"results": [result]}})
        epochs = [{"epoch": epoch, "val_loss": loss} for epoch, loss in enumerate([0.9, 0.4, 0.3, 0.35], 1)]
        log = {
            "schema_version": 1,
            "checkpoint_sha256": digest,
            "selection_split": "val",
            "selected_epoch": 3,
        }
        self.write(
            "records/training_log.json",
            log | {"epochs": epochs, "test_runs": 1, "test_after_selection": True},
        )
        (self.root / "report.md").write_text(
            f"""# Report
## Question
## Protocol
## Model card
## Results

| quantity | mask_iou |
|---|---|
| {first} per-scene median | {self.by_scene(first).median():.4f} |
| {second} per-scene mean | {self.by_scene(second).mean():.4f} |
| paired median ({first} − {second}) | {self.differences.median():+.5f} |
| number of scenes | {self.shape.scenes} |

| configuration | mean acc |
|---|---|
| B | {runs[:, 1].mean():.4f} |

## Conditions
## Limitations
## Extensions not run
""",
            encoding="utf-8",
        )
        views = f"views = {list(range(self.shape.views[0]))}" if len(set(self.shape.views)) == 1 else ""
        can_claim = self.shape.models == ("good", "fair")
        claim = (
            '[[claims]]\nid = "R1"\nclaim = "median >= 0.05"\nmetric = "mask_iou"\nbaseline = '
            f'"{second}"\ncandidate = "{first}"\n'
        )
        (self.root / "audit.toml").write_text(f"""version = 1
[samples]
metadata = "data:metadata.csv"
id = "index"
group = "scene_id"
strata = "label"
view = "view_id"
{views}
split = "split"
weight = "group"
[truth]
path = "data:masks.npy"
boxes = ["xmin", "ymin", "xmax", "ymax"]
[[variants]]
name = "{first}"
inputs = "data:images.npy"
[[variants]]
name = "{second}"
inputs = "data:corrupted_test.npy"
[[comparisons]]
baseline = "{second}"
candidate = "{first}"
[[seeds]]
path = "seed_repeats.csv"
family = 1
expect_seeds = [11, 12, 13, 14, 15]
{claim * can_claim}""")

    def write(self, path, document):
        (self.root / path).write_text(json.dumps(document, indent=1))

    @contextmanager
    def edit(self, path):
        document = json.loads((self.root / path).read_text())
        yield document
        self.write(path, document)

    @contextmanager
    def edit_table(self, path):
        """Yields a list that holds the frame, so that the caller may replace it."""
        held = [pd.read_csv(path)]
        yield held
        held[0].to_csv(path, index=False)

    def replace(self, path, old, new):
        text = (self.root / path).read_text("utf-8")
        assert old in text
        (self.root / path).write_text(text.replace(old, new), "utf-8")

    def seal(self):
        """Write the records and the manifest for the files as they are, mistakes and all."""
        digest, inputs = (
            sha256(self.root / "models/model.pt"),
            {p.name: sha256(p) for p in sorted(self.data.iterdir())},
        )
        outputs = {f"artifacts/{p.name}": sha256(p) for p in sorted(self.root.glob("artifacts/*.npy"))}
        record = {"schema_version": 1, "checkpoint_sha256": digest, "outputs": outputs}
        self.write(
            "records/load_record.json",
            record | dict.fromkeys(("strict_keys", "eval_mode", "outputs_match"), True),
        )
        trace = dict.fromkeys(("generator", "code", "dependencies", "load_record", "command"), "stated")
        self.write("source_trace.json", trace | {"data": inputs, "checkpoint_sha256": digest})
        self.relist()

    def relist(self):
        roles = {f"artifacts/{name}_predictions.json": name for name in self.shape.names} | {
            "models/model.pt": "checkpoint"
        }
        paths = [p.relative_to(self.root).as_posix() for p in sorted(self.root.rglob("*")) if p.is_file()]
        files = {
            roles.get(p, p): {"path": p, "sha256": sha256(self.root / p)}
            for p in paths
            if p != "manifest.json"
        }
        self.write(
            "manifest.json",
            {"files": files, "inputs": {p.name: sha256(p) for p in sorted(self.data.iterdir())}},
        )


def errors(report):
    return [finding for finding in report.findings if finding.severity == "error"]


def rules(report, severity="error"):
    return sorted({finding.rule for finding in report.findings if finding.severity == severity})
