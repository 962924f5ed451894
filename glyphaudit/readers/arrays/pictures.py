"""One mask in one file: an image, a NIfTI volume or .npy."""

import numpy as np
from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers.arrays import images, npy, volumes
from glyphaudit.readers.arrays.images import Palette
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.readers.arrays.volumes import Grid

IMAGES = (".png", ".bmp", ".tif", ".tiff", ".gif")
VOLUMES = (".nii.gz", ".nii")
SUFFIXES = (*IMAGES, *VOLUMES, ".npy")


class MaskHeader(Struct, frozen=True):
    """What a mask file says besides its pixels."""

    grid: Grid | None = None
    palette: Palette | None = None
    turned: bool = False
    """Whether an EXIF orientation was applied."""

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """A voxel's size in millimetres along each axis that `read_mask` keeps, if the file gives one."""
        if self.grid is None:
            return None
        return tuple(step for step, size in zip(self.grid.spacing, self.grid.shape, strict=True) if size > 1)


def stem(name: str) -> str:
    return next((name[: -len(suffix)] for suffix in SUFFIXES if name.lower().endswith(suffix)), name)


def read_mask(name: str, data: bytes, truth: Grid | None = None) -> tuple[Array, MaskHeader]:
    """A mask file's pixels and header.

    A volume is given in the axis order of `truth`, where both state an orientation.
    """
    if name.lower().endswith(VOLUMES):
        pixels, grid = volumes.read_volume(data, name.lower().endswith(".gz"))
        if truth and truth.affine is not None and grid.affine is not None:
            pixels = volumes.reoriented(pixels, grid.affine, truth.affine)
        layout = MaskHeader(grid)
    elif name.lower().endswith(".npy"):
        pixels, layout = npy.read_npy(data), MaskHeader()
    else:
        pixels, palette, turned = images.read_image(data)
        layout = MaskHeader(None, palette, turned)
    if pixels.dtype.kind not in "biuf":
        raise ReadError("holds something other than numbers, so it is not a mask")
    if not pixels.size:
        raise ReadError(f"has the shape {pixels.shape}, and so no pixels")
    return np.atleast_2d(pixels.squeeze()), layout
