"""The prediction artifact of delivery format 1.1."""

from typing import Any

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers.registry import Reader
from glyphaudit.storage import parsing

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


READER = Reader(
    "prediction artifact",
    (".json",),
    read=lambda file: [read_artifact(parsing.json_object(file.data))],
    matches=lambda file: is_artifact(file.json),
    gives_tables=False,
)
