"""Segmentation: a class for each pixel or voxel."""

from glyphaudit.predictions.kind import Kind
from glyphaudit.predictions.masks.joining import join
from glyphaudit.predictions.masks.outputs import MaskOutputs, masks_of, stack_of
from glyphaudit.predictions.masks.segmentations import Segmentations

KIND = Kind(lambda _task, _setup, run: masks_of(run) is not None, join)

__all__ = ["KIND", "MaskOutputs", "Segmentations", "masks_of", "stack_of"]
