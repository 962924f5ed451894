"""Instance masks as run-length encodings, through pycocotools.

Its C code trusts its input, and never returns from runs that do not fill their image. So every mask is
checked here first.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.predictions.detections.objects import Masks, positions_in_runs, run_starts
from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.inputs import Floats
from glyphaudit.storage import limits, progress
from glyphaudit.storage.extras import need

_MASKS_AT_ONCE = 2000
_UNFILLED = "its runs do not fill the image"


class _Runs(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[Annotated[int, msgspec.Meta(ge=0)]]


_SEGMENTATION = msgspec.json.Decoder(_Runs | list[list[float]])


def _library() -> Any:
    return need("pycocotools.mask", "coco", "Scoring instance masks")


def encode(segmentations: Sequence[msgspec.Raw], image_sizes: Floats) -> Masks:
    """The mask of each COCO "segmentation", given the width and height of its image."""
    library = _library()
    masks = np.empty(len(segmentations), object)
    for index, (raw, (width, height)) in enumerate(
        zip(progress.counted(segmentations, "decoding masks"), image_sizes.tolist(), strict=True)
    ):
        try:
            masks[index] = _mask(library, _SEGMENTATION.decode(raw), int(height), int(width))
        except (msgspec.DecodeError, ValueError) as error:
            raise _unusable(index, str(error) if len(raw) else "it has none") from error
    for start in range(0, len(masks), _MASKS_AT_ONCE):
        batch = slice(start, start + _MASKS_AT_ONCE)
        whole = _pixels([mask["counts"] for mask in masks[batch]]) == image_sizes[batch].prod(axis=1)
        if not whole.all():
            raise _unusable(start + int(whole.argmin()), _UNFILLED)
    return masks


def _unusable(index: int, cause: str) -> ReadError:
    return ReadError(
        f"has no usable mask for object {index + 1:,}: {cause}",
        remedy="Export masks with pycocotools.mask.encode, at the size of their image. "
        "To score only the boxes, give --metric ap.",
    )


def _mask(library: Any, segmentation: _Runs | list[list[float]], height: int, width: int) -> Any:
    limits.within(height * width, limits.PIXELS, "pixels in the image of a mask")
    if min(height, width) <= 0:
        raise ValueError(f"the truth gives its image a size of {width} × {height}")
    if isinstance(segmentation, list):
        polygons = [polygon for polygon in segmentation if len(polygon) >= 6]
        if not polygons:
            raise ValueError("it has no polygon of three or more points")
        for polygon in polygons:
            _check_outline(polygon, max(height, width))
        return library.merge(library.frPyObjects(polygons, height, width))
    if segmentation.size != (height, width):
        rows, columns = segmentation.size
        raise ValueError(f"it is {columns} × {rows}, and its image is {width} × {height}")
    if isinstance(segmentation.counts, str):
        return {"size": [height, width], "counts": segmentation.counts.encode("ascii") or b"0"}
    if sum(segmentation.counts) != height * width:
        raise ValueError(_UNFILLED)
    return library.frPyObjects({"size": [height, width], "counts": segmentation.counts}, height, width)


def _check_outline(polygon: list[float], longest_side: int) -> None:
    """Raise for a polygon so large that pycocotools, which stores every step along it, would fill memory."""
    if (reach := max(map(abs, polygon))) > 4 * longest_side:
        raise ValueError("its polygon reaches far outside the image")
    if 2 * reach * len(polygon) > limits.OUTLINE_PIXELS:
        length = sum(abs(one - before) for one, before in zip(polygon, polygon[-2:] + polygon, strict=False))
        limits.within(int(length), limits.OUTLINE_PIXELS, "pixels along one polygon")


def _pixels(encodings: list[bytes]) -> Floats:
    """The total length of each encoding's runs; NaN for a malformed one.

    A number takes one character for every five bits, lowest first, and the sixth bit says that more follow.
    From the fourth run on, the number is the difference from the run two before.
    """
    lengths = np.array([len(one) for one in encodings])
    characters = np.frombuffer(b"".join(encodings), np.uint8).astype(np.int64) - ord("0")
    owner, ends = np.repeat(np.arange(len(lengths)), lengths), np.cumsum(lengths) - 1
    last = (characters & 32) == 0
    malformed = ~last[ends]
    last[ends] = True
    number = np.cumsum(last) - last
    place = positions_in_runs(number)
    malformed[owner[(characters < 0) | (characters > 63) | (place > 6)]] = True
    digits = (characters & 31) - np.where(last, 2 * (characters & 16), 0)
    runs, owner = np.add.reduceat(digits << 5 * place.clip(max=6), run_starts(number)), owner[last]
    position = positions_in_runs(owner)
    for parity in (0, 1):
        chain = np.flatnonzero((position > 0) & (position % 2 == parity))
        totals = np.cumsum(runs[chain])
        first = np.arange(len(chain)) - positions_in_runs(owner[chain])
        runs[chain] = totals - (totals - runs[chain])[first]
    malformed[owner[runs < 0]] = True
    return np.where(malformed, np.nan, np.bincount(owner, runs, len(lengths)))


def iou(found: Masks, true: Masks, crowd: Flags) -> Floats:
    """The masks' IoU, in shape (found, true).

    Against a crowd, the overlap is a share of the detection alone.
    """
    return np.asarray(_library().iou(list(found), list(true), crowd.astype(int).tolist()))


def extents(masks: Masks) -> tuple[Floats, Floats]:
    """Each mask's box and area."""
    library = _library()
    boxes = np.array([library.toBbox(mask) for mask in masks], float).reshape(-1, 4)
    return boxes, np.array([library.area(mask) for mask in masks], float)
