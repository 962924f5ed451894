"""Write the data set, run the final test and write the delivery package."""

import csv
import hashlib
import io
import platform
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from glyphaudit import __version__, networks
from glyphaudit.handoff.pack.manifest_writer import write_manifest
from glyphaudit.handoff.report.writer import write_report
from glyphaudit.handoff.unsealed import Refused
from glyphaudit.lab import documents, generate
from glyphaudit.lab.generate import Dataset, Row
from glyphaudit.lab.repeats import WEIGHT_DECAY, Experiment, Repeat
from glyphaudit.lab.settings import Settings
from glyphaudit.lab.train import Trained, predict
from glyphaudit.model.records import LoadRecord, TrainingLog

MODEL_ID = "glyphlab-unet"
THRESHOLD = 0.5
BOX_CONVENTION = "xyxy, zero-based, half-open; [-1,-1,-1,-1] for an empty mask"

# By architecture: how its file names start, and how its manifest roles end.
NAMES = {networks.UNET: ("seg", ""), networks.CNN: ("cnn", "_cnn"), networks.LINEAR: ("linear", "_linear")}

Arrays = dict[str, NDArray[Any]]


@dataclass
class Package:
    """A folder being filled, and the manifest roles of its files."""

    root: Path
    roles: dict[str, str] = field(default_factory=dict)
    """Each file's role, by path. A file that is not here has its path as its role."""

    def add(self, path: str, content: bytes, role: str | None = None) -> str:
        """Write a file and return its digest."""
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        if role:
            self.roles[path] = role
        return _sha256(content)


def write_data(root: Path, data: Dataset) -> dict[str, str]:
    """Write the five data files, and return their digests by name."""
    files = {
        "images.npy": _npy(data.images),
        "masks.npy": _npy(data.masks),
        "labels.npy": _npy(data.labels),
        "metadata.csv": _csv(("index", *Row._fields), ((i, *row) for i, row in enumerate(data.rows))),
        "corrupted_test.npy": _npy(data.corrupted_test),
    }
    folder = Package(root)
    return {name: folder.add(name, content) for name, content in files.items()}


def write_delivery(
    root: Path,
    data: Dataset,
    models: Mapping[str, Trained],
    repeats: Mapping[Experiment, Sequence[Repeat]],
    *,
    inputs: dict[str, str],
    seed: int,
    settings: Settings,
) -> None:
    """Test the chosen models, given by architecture, and write the sealed package beside data/."""
    package = Package(root)
    digests = {}
    for arch, model in models.items():
        outputs = _final_test(arch, model.network, data)
        digests[arch] = _add_model(package, model, outputs, data)
        if arch == networks.UNET:
            _add_predictions(package, outputs, data)
    package.add("artifacts/test_index.npy", _npy(data.index("test")))

    for experiment, rows in repeats.items():
        table = _csv(("seed", "A_acc", "B_acc", "d_B_minus_A"), ((*row, row.b - row.a) for row in rows))
        role = "seed_table" if experiment == WEIGHT_DECAY else f"seed_table_{experiment.setting}"
        package.add(experiment.path, table, role)
    checkpoint = digests[networks.UNET]
    package.add("model_card.json", _json(_card(models[networks.UNET], checkpoint, settings)), "model_card")
    package.add("source_trace.json", _json(_source_trace(seed, inputs, checkpoint)), "source_trace")
    package.add("report.md", documents.report(seed, settings).encode(), "report")
    package.add("audit.toml", documents.plan(seed, settings).encode(), "plan")
    package.add("src/README.md", documents.source_note(seed).encode())
    # If the results have errors, no numbers are written. An audit of the package then shows the errors.
    with suppress(Refused):
        write_report(root, data=root.parent / "data")
    write_manifest(root, package.roles, inputs)


def _final_test(arch: str, network: nn.Module, data: Dataset) -> Arrays:
    """The network's outputs on the clean and the corrupted test views, by the name of their file."""
    outputs: Arrays = {}
    for variant, images in (("clean", data.images[data.index("test")]), ("corrupt", data.corrupted_test)):
        logits = predict(network, images)
        if arch == networks.UNET:
            outputs[f"{variant}_masks"] = (logits.sigmoid() > THRESHOLD).numpy().astype(np.uint8)
        else:
            name = f"{NAMES[arch][0]}_{variant}"
            outputs[f"{name}_labels"] = logits.argmax(dim=1).numpy()
            outputs[f"{name}_logits"] = logits.numpy()
    return outputs


def _add_model(package: Package, model: Trained, outputs: Arrays, data: Dataset) -> str:
    """Write a checkpoint, its outputs, training log and load record. Return the checkpoint's digest."""
    stem, suffix = NAMES[model.run.arch]
    path = f"models/{stem}_best.pt"
    digest = package.add(path, _checkpoint(model), f"checkpoint{suffix}")
    written = {
        _artifact(name): package.add(_artifact(name), _npy(array), name if name.endswith("_masks") else None)
        for name, array in outputs.items()
    }
    log = TrainingLog(
        schema_version=1,
        checkpoint_sha256=digest,
        selection_split="val",
        selected_epoch=model.best.epoch,
        epochs=model.history,
        test_runs=1,
        test_after_selection=True,
    )
    package.add(f"records/{stem}_training_log.json", _json(log), f"training_log{suffix}")
    record = _reload(package.root / path, written, data)
    package.add(f"records/{stem}_load_record.json", _json(record), f"load_record{suffix}")
    return digest


def _checkpoint(model: Trained) -> bytes:
    content = {
        "model_state_dict": dict(model.network.state_dict()),
        "arch": model.run.arch,
        "seed": model.run.seed,
        "epoch": model.best.epoch,
        "val_loss": model.best.val_loss,
        "params": model.params,
    }
    if model.run.arch == networks.UNET:
        content["threshold"] = THRESHOLD
    buffer = io.BytesIO()
    torch.save(content, buffer)
    return buffer.getvalue()


def _reload(checkpoint: Path, written: dict[str, str], data: Dataset) -> LoadRecord:
    """Load the saved file into a new network, and see whether it gives the written files, byte for byte."""
    saved = torch.load(checkpoint, weights_only=True)
    network = networks.build(saved["arch"], saved["model_state_dict"])
    again = _final_test(saved["arch"], network, data)
    return LoadRecord(
        schema_version=1,
        checkpoint_sha256=_sha256(checkpoint.read_bytes()),
        strict_keys=True,  # `build` has no other way to load.
        eval_mode=not network.training,
        outputs_match=written == {_artifact(name): _sha256(_npy(array)) for name, array in again.items()},
        outputs=written,
    )


def _add_predictions(package: Package, outputs: Arrays, data: Dataset) -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    for variant in ("clean", "corrupt"):
        predictions = [
            {
                "index": index,
                "scene_id": data.rows[index].scene_id,
                "view_id": data.rows[index].view_id,
                "bbox": generate.box(mask[0]),
                "fg_pixels": int(mask.sum()),
            }
            for index, mask in zip(data.index("test").tolist(), outputs[f"{variant}_masks"], strict=True)
        ]
        artifact = {
            "schema_version": "1.1",
            "model_id": MODEL_ID,
            "artifact_kind": "semantic_mask_predictions",
            "split": "test",
            "variant": variant,
            "threshold": THRESHOLD,
            "generated_at": now,
            "mask_file": _artifact(f"{variant}_masks"),
            "bbox_convention": BOX_CONVENTION,
            "predictions": predictions,
        }
        package.add(f"artifacts/{variant}_predictions.json", _json(artifact), variant)


def _card(model: Trained, checkpoint: str, settings: Settings) -> dict[str, Any]:
    shape = f"(N,1,{settings.size},{settings.size})"
    return {
        "model_id": MODEL_ID,
        "architecture": f"{model.run.arch} (glyphaudit.networks.{type(model.network).__name__})",
        "params": model.params,
        "input_schema": f"float32 {shape}, values in [0,1]",
        "output_schema": f"float32 logits {shape}; the mask is sigmoid(logit) > threshold",
        "threshold": THRESHOLD,
        "target_contract": f"A 0/1 mask of the scene's one bar. Its box follows from it: {BOX_CONVENTION}.",
        "training_split": "train",
        "selection_rule": "The epoch with the lowest binary cross-entropy on the val split.",
        "checkpoint_sha256": checkpoint,
        "license": "MIT",
        "validity_scope": (
            "Synthetic GlyphLab images that hold exactly one bar, clean or under the one corruption tested. "
            "Not real images, empty scenes or scenes with several objects."
        ),
        "evaluation": {"split": "test", "checkpoint_sha256": checkpoint},
    }


def _source_trace(seed: int, inputs: dict[str, str], checkpoint: str) -> dict[str, Any]:
    sources = {
        f"glyphaudit.lab.{file.stem}": file
        for file in sorted(Path(__file__).parent.glob("*.py"))
        if file.stem != "__init__"
    }
    sources[networks.__name__] = Path(networks.__file__)
    return {
        "schema_version": 1,
        "generator": {"name": generate.NAME, "version": generate.VERSION, "seed": seed},
        "data": inputs,
        "code": {
            "package": "glyphaudit",
            "version": __version__,
            "modules": {name: _sha256(file.read_bytes()) for name, file in sources.items()},
        },
        "dependencies": {
            "python": platform.python_version(),
            "msgspec": msgspec.__version__,
            "numpy": np.__version__,
            "torch": str(torch.__version__),
        },
        "hardware": f"{platform.machine()} cpu",
        "checkpoint_sha256": checkpoint,
        "load_record": "records/seg_load_record.json",
        "command": documents.command(seed),
    }


def _artifact(name: str) -> str:
    return f"artifacts/{name}.npy"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _npy(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
    return buffer.getvalue()


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().encode()
