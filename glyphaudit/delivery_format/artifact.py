"""The prediction artifact of delivery format 1.1."""

import posixpath
from typing import Any

import numpy as np
from msgspec import Struct

from glyphaudit.core import Run
from glyphaudit.model import ReadError
from glyphaudit.predictions.masks import MaskOutputs
from glyphaudit.readers import cells
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import parsing
from glyphaudit.study.loading.arrays import ArrayFile

VERSION = "1.1"
KIND = "semantic_mask_predictions"
GROUP, VIEW = "scene_id", "view_id"


class Prediction(Struct, frozen=True, gc=False):
    index: int
    scene_id: str | int | float
    view_id: str | int | float
    bbox: tuple[float, float, float, float]
    fg_pixels: int


class Artifact(Struct, frozen=True):
    model_id: str
    artifact_kind: str
    split: str
    variant: str
    threshold: float
    mask_file: str
    predictions: list[Prediction]
    generated_at: str | None = None
    bbox_convention: str | None = None


def is_artifact(document: Any) -> bool:
    return isinstance(document, dict) and bool({"artifact_kind", "mask_file"} & document.keys())


def read_artifact(document: dict[str, Any]) -> Artifact:
    """The artifact in this JSON document. Raises ReadError for another version or kind."""
    if (version := str(document.get("schema_version"))) != VERSION:
        raise ReadError(
            f'has the unknown schema_version "{version}"; this glyphaudit reads {VERSION}',
            remedy=f"Export it in format {VERSION}, or upgrade glyphaudit.",
        )
    artifact = parsing.typed(document, Artifact, "prediction artifact")
    if artifact.artifact_kind != KIND:
        raise ReadError(
            f'has the unknown artifact_kind "{artifact.artifact_kind}"; this glyphaudit reads {KIND}'
        )
    if not artifact.predictions:
        raise ReadError("holds no predictions")
    return artifact


def _as_run(file: InputFile) -> Run:
    found = read_artifact(parsing.json_object(file.data))
    rows, mask_file = found.predictions, file.files.ref(found.mask_file)
    if file.files.root is None:
        # Outside its package, the mask file can only be the one beside the artifact.
        name = posixpath.basename(mask_file.replace("\\", "/"))
        mask_file = posixpath.join(posixpath.dirname(file.ref), name)
    ids = Texts(str(row.index) for row in rows)
    keys = {key: cells.names(Texts(cells.cell(getattr(row, key)) for row in rows)) for key in (GROUP, VIEW)}
    table = Table.of({"index": ids, **keys, "fg_pixels": Texts(str(row.fg_pixels) for row in rows)}, file.ref)
    boxes = np.array([row.bbox for row in rows])
    masks = ArrayFile(
        mask_file, masks=MaskOutputs(binary=True, threshold=found.threshold, stated_boxes=boxes)
    )
    return Run("", (file.ref, mask_file), masks, ids, table, source=found, alias=found.variant, in_order=True)


def artifact_of(run: Run) -> Artifact | None:
    return run.source if isinstance(run.source, Artifact) else None


READER = Reader(
    "prediction artifact",
    (".json",),
    read=lambda file: [_as_run(file)],
    matches=lambda file: is_artifact(file.json),
    gives_tables=False,
)
