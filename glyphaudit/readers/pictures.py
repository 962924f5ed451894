"""One mask in one file: PNG and other images, NIfTI volumes, and .npy."""

import gzip
import io
import math
import zlib
from typing import Any

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.readers import npy
from glyphaudit.readers.npy import Array
from glyphaudit.storage import limits
from glyphaudit.storage.extras import need

IMAGES = (".png", ".bmp", ".tif", ".tiff", ".gif")
VOLUMES = (".nii.gz", ".nii")
SUFFIXES = (*IMAGES, *VOLUMES, ".npy")
_DARK = 32
"""Nobody draws a class in a darker shade, so such a shade is itself the class number."""


def stem(name: str) -> str:
    return next((name[: -len(suffix)] for suffix in SUFFIXES if name.lower().endswith(suffix)), name)


def read_mask(name: str, data: bytes) -> tuple[Array, Array | None]:
    """The pixels, and for a volume the affine that places them in space."""
    if name.lower().endswith(VOLUMES):
        return _volume(data, name.lower().endswith(".gz"))
    array = npy.read_npy(data) if name.lower().endswith(".npy") else _image(data)
    if array.dtype.kind not in "biuf":
        raise ReadError("holds text, not a mask")
    return np.atleast_2d(array.squeeze()), None


def _image(data: bytes) -> Array:
    pillow = need("PIL.Image", "images", "Reading images")
    pillow.MAX_IMAGE_PIXELS = None  # our own limit applies instead
    try:
        image = pillow.open(io.BytesIO(data), formats=("PNG", "BMP", "TIFF", "GIF", "JPEG"))
        limits.within(image.width * image.height, limits.PIXELS, "pixels")
        if getattr(image, "n_frames", 1) > 1:
            raise ReadError("has several frames", remedy="Save a volume as NIfTI or .npy.")
        pixels = np.asarray(image)
    except (OSError, ValueError, SyntaxError) as error:
        cause = "its format is unknown" if isinstance(error, pillow.UnidentifiedImageError) else error
        raise ReadError(f"is not a readable image: {cause}") from error
    if pixels.ndim == 2:
        return _from_palette(pixels, image.getpalette()) if image.mode == "P" else pixels
    colour = pixels[..., :-1] if image.mode.endswith("A") else pixels
    alpha = pixels[..., -1]
    if image.mode.endswith("A") and (colour[alpha == 0].any() or (np.ptp(alpha) and not np.ptp(colour))):
        raise ReadError("draws its mask with transparency", remedy="Save it as a greyscale or palette PNG.")
    if (colour != colour[..., :1]).any():
        raise ReadError(
            "is in colour, and nothing says which colour is which class",
            remedy="Save it as a greyscale or palette PNG.",
        )
    return colour[..., 0]


def _from_palette(indices: Array, palette: list[int]) -> Array:
    """The indices are the classes, unless an encoder has numbered the shades of a grey image itself."""
    colours = np.zeros((256, 3), np.uint8)
    colours.flat[: len(palette)] = palette
    used = colours[np.flatnonzero(np.bincount(indices.ravel()))].astype(int)
    if np.ptp(used, axis=1).any() or len(np.unique(used[:, 0])) < len(used):
        return indices
    if 0 < used.max() < _DARK:
        return np.asarray(colours[indices, 0])
    if used[0, 0] > used[:, 0].min():
        raise ReadError(
            "has a grey palette that does not start with its darkest shade, "
            "so its indices and its shades give different masks",
            remedy="Save it as a greyscale PNG, with 0 for the background.",
        )
    return indices


def _volume(data: bytes, compressed: bool) -> tuple[Array, Array]:
    nibabel = need("nibabel", "nifti", "Reading NIfTI")
    stream: Any = gzip.GzipFile(fileobj=io.BytesIO(data)) if compressed else io.BytesIO(data)
    try:
        second = 540 in (int.from_bytes(size := stream.read(4), "little"), int.from_bytes(size, "big"))
        stream.seek(0)
        image = (nibabel.Nifti2Image if second else nibabel.Nifti1Image).from_stream(stream)
        limits.within(math.prod(image.shape), limits.PIXELS, "voxels")
        voxels, step = np.asanyarray(image.dataobj), abs(image.dataobj.slope)
        # nibabel spreads floats over an integer type's range, which stores class 1 as 1.000015.
        if step != 1 and np.abs(voxels - voxels.round()).max() <= min(step, 0.05):
            voxels = voxels.round()
        return np.atleast_2d(voxels.squeeze()), np.asarray(image.affine)
    except (
        OSError,
        EOFError,
        ValueError,
        zlib.error,
        nibabel.spatialimages.HeaderDataError,
        nibabel.wrapstruct.WrapStructError,
    ) as error:
        raise ReadError(f"is not a readable NIfTI volume: {error}") from error
