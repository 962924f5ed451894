"""Segmentation: a class for each pixel or voxel."""

from typing import Any

from glyphaudit.predictions.kind import Kind
from glyphaudit.predictions.masks.outputs import MaskOutputs, masks_of, stack_of
from glyphaudit.predictions.masks.segmentations import Segmentations


def _join(*arguments: Any) -> Any:
    from glyphaudit.predictions.masks.joining import join  # it loads the readers of images and volumes

    return join(*arguments)


KIND = Kind(lambda _task, _setup, run: masks_of(run) is not None, _join)

__all__ = ["KIND", "MaskOutputs", "Segmentations", "masks_of", "stack_of"]
