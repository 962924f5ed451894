"""A mask in a NIfTI file, and the grid that places its voxels in space."""

import gzip
import io
import itertools
import math
import zlib
from typing import Any

import numpy as np
from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.storage import limits
from glyphaudit.storage.extras import need

_MILLIMETRES = {1: 1000.0, 3: 0.001}
"""By NIfTI's unit code: metres and microns. Any other code is taken for millimetres."""
_TOLERANCE = 0.25
"""In voxels, at the corners of the volume. It allows for headers that were rounded."""
_RESAMPLE = "Resample it to the truth's grid. If it is on that grid already, save it with the truth's affine."


class Grid(Struct, frozen=True, eq=False):
    shape: tuple[int, ...]
    """Of the three axes in space."""
    spacing: tuple[float, ...]
    """A voxel's size along each of them, in millimetres."""
    affine: Array | None
    """From voxel indices to positions. None where the file states no orientation."""


def read_volume(data: bytes, compressed: bool) -> tuple[Array, Grid]:
    """A NIfTI file's voxels, with the three axes in space first, and their grid."""
    nibabel = need("nibabel", "nifti", "Reading NIfTI")
    stream: Any = gzip.GzipFile(fileobj=io.BytesIO(data)) if compressed else io.BytesIO(data)
    bad_header = nibabel.spatialimages.HeaderDataError, nibabel.wrapstruct.WrapStructError
    try:
        second = 540 in (int.from_bytes(start := stream.read(4), "little"), int.from_bytes(start, "big"))
        stream.seek(0)
        image = (nibabel.Nifti2Image if second else nibabel.Nifti1Image).from_stream(stream)
        limits.within(math.prod(image.shape), limits.PIXELS, "voxels")
        size = math.prod(image.shape) * image.get_data_dtype().itemsize
        limits.expansion(len(data), size, 8 * limits.PIXELS)
        voxels, step = np.asanyarray(image.dataobj), abs(image.dataobj.slope)
        # nibabel spreads floats over an integer type's range, which stores class 1 as 1.000015.
        if step != 1 and np.abs(voxels - voxels.round()).max() <= min(step, 0.05):
            voxels = voxels.round()
    except (OSError, EOFError, ValueError, zlib.error, *bad_header) as error:
        raise ReadError(f"is not a readable NIfTI volume: {error}") from error
    voxels = np.atleast_3d(voxels)
    return voxels, _grid(image.header, np.asarray(image.affine), voxels.shape[:3])


def _grid(header: Any, affine: Array, shape: tuple[int, ...]) -> Grid:
    """A NIfTI volume's shape, spacing in millimetres, and affine if the file states one.

    With both codes 0, NIfTI gives only a spacing, and the affine is one that nibabel has made up.
    """
    has_code = header["sform_code"] or header["qform_code"]
    is_stated = has_code and np.isfinite(affine).all() and np.linalg.det(affine) != 0
    spacing = _spacing(affine) if is_stated else np.abs(header["pixdim"][1:4])
    unit = _MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1.0)
    return Grid(shape, tuple((spacing * unit).tolist()), affine if is_stated else None)


def _spacing(affine: Array) -> Array:
    return np.asarray(np.linalg.norm(affine[:3, :3], axis=0))


def reoriented(voxels: Array, affine: Array, truth: Array) -> Array:
    """The voxels with their axes in the order and the directions of the affine `truth`.

    Raises ReadError if they then lie elsewhere in space than the truth's voxels.
    """
    orientations = need("nibabel.orientations", "nifti", "Reading NIfTI")
    turn = orientations.io_orientation(np.linalg.inv(truth) @ affine)
    if not np.isnan(turn).any():
        affine = affine @ orientations.inv_ornt_aff(turn, voxels.shape[:3])
        voxels = orientations.apply_orientation(voxels, turn)
    corners = np.array(list(itertools.product(*((0, size - 1) for size in voxels.shape[:3]), [1]))).T
    drift = np.linalg.inv(truth) @ affine @ corners - corners
    if np.abs(drift).max() <= _TOLERANCE:
        return voxels
    if not np.allclose(_spacing(affine), _spacing(truth), rtol=1e-4):
        own, true = (" × ".join(f"{size:.5g}" for size in _spacing(one)) for one in (affine, truth))
        raise ReadError(f"has the voxel spacing {own}, and its truth has {true}", remedy=_RESAMPLE)
    if np.abs(drift - drift[:, :1]).max() > _TOLERANCE:
        raise ReadError("has axes that lie at an angle to its truth's", remedy=_RESAMPLE)
    own, true = (", ".join(f"{place:.6g}" for place in one[:3, 3]) for one in (affine, truth))
    raise ReadError(f"has its origin at ({own}), and its truth at ({true})", remedy=_RESAMPLE)
