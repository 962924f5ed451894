"""A mask in a PNG, BMP, TIFF or GIF file."""

import io
import logging
import warnings
from typing import Any

import numpy as np
from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.storage import limits
from glyphaudit.storage.extras import need

GREY = 0x010101
"""A grey level from 0 to 255, times this, is its colour as 0xRRGGBB."""
MOST_COLOURS = 250
_DARK = 32
"""Grey levels below this are taken for class numbers, since nobody draws a class in so dark a shade."""
_MOST_SPECKS = 8
_MOST_PREVIEWED = 2**26
_EXIF_ORIENTATION = 0x0112
_WEB_CUBE = np.indices((6, 6, 6)).reshape(3, -1)[::-1].T * 51
"""The colours that Pillow's convert("P") puts at the indices 10 to 225."""
_SAVE_PLAINLY = "Save it as a greyscale or palette PNG."


class Palette(Struct, frozen=True):
    colours: frozenset[tuple[int, int]]
    """Each pixel value that the image holds, with its colour as 0xRRGGBB."""
    numbered: bool
    """Whether those values may be class numbers. If not, only the colours mean anything."""


def read_image(data: bytes) -> tuple[Array, Palette | None, bool]:
    """An image's pixels, its palette (None for grey levels), and whether EXIF made us rotate or flip it."""
    pillow = need("PIL.Image", "images", "Reading images")
    pillow.MAX_IMAGE_PIXELS = None  # our own limit applies instead
    logging.getLogger("PIL.TiffImagePlugin").disabled = True  # it logs the errors that it then raises
    warnings.filterwarnings("ignore", category=UserWarning, module="PIL")  # of metadata that it skips
    try:
        image = pillow.open(io.BytesIO(data), formats=("PNG", "BMP", "TIFF", "GIF", "JPEG"))
        limits.within(image.width * image.height * len(image.getbands()), limits.PIXELS, "pixel values")
        if getattr(image, "n_frames", 1) > 1:
            raise ReadError("has several frames", remedy="Save a volume as NIfTI or .npy.")
        if turned := image.getexif().get(_EXIF_ORIENTATION) in range(2, 9):
            need("PIL.ImageOps", "images", "Reading images").exif_transpose(image, in_place=True)
        pixels = np.asarray(image)
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        cause = "its format is unknown" if isinstance(error, pillow.UnidentifiedImageError) else error
        raise ReadError(f"is not a readable image: {cause}") from error
    if image.mode == "P":
        return *_from_palette(pixels, image), turned
    if pixels.ndim == 2:
        return pixels, None, turned
    if image.format == "PNG" and data[24] == 16 and pixels[..., :3].max() < _DARK:
        # Pillow keeps only the high byte of such a channel, which would turn every class into 0.
        raise ReadError(
            "has several channels of 16 bits, from which class numbers cannot be read", remedy=_SAVE_PLAINLY
        )
    return *_from_channels(pixels, image), turned


def read_preview(data: bytes, side: int) -> tuple[Array, tuple[int, int]]:
    """An upright photograph in grey, shrunk to fit a square, with its full width and height."""
    pillow = need("PIL.Image", "images", "Reading images")
    warnings.filterwarnings("ignore", category=UserWarning, module="PIL")  # of metadata that it skips
    try:
        image = pillow.open(io.BytesIO(data), formats=("PNG", "BMP", "TIFF", "JPEG", "WEBP"))
        limits.within(image.width * image.height, _MOST_PREVIEWED, "pixels")
        image = need("PIL.ImageOps", "images", "Reading images").exif_transpose(image).convert("F")
        size = image.size
        image.thumbnail((side, side))
    except (OSError, ValueError, SyntaxError, pillow.DecompressionBombError) as error:
        raise ReadError("is not a readable image") from error
    shades = np.nan_to_num(np.asarray(image)).clip(0)
    return (shades * 255 / max(255, shades.max())).astype(np.uint8), size


def _packed(colours: Array) -> Array:
    return np.asarray(colours[..., :3].astype(np.int32) @ np.array([0x10000, 0x100, 1], np.int32))


def _from_channels(pixels: Array, image: Any) -> tuple[Array, Palette | None]:
    channels, alpha = (pixels[..., :-1], pixels[..., -1]) if image.mode.endswith("A") else (pixels, None)
    if alpha is not None and (channels[alpha == 0].any() or (np.ptp(alpha) and not np.ptp(channels))):
        raise ReadError(
            "draws its mask with transparency, so it is unclear which pixels count", remedy=_SAVE_PLAINLY
        )
    if (channels == channels[..., :1]).all():
        return channels[..., 0], None
    if not image.mode.startswith("RGB"):
        raise ReadError(
            f"is a {image.mode} image, whose colours cannot be read as classes", remedy=_SAVE_PLAINLY
        )
    counted = image.convert("RGB").getcolors(MOST_COLOURS)
    colours = np.sort(_packed(np.array([colour for _, colour in counted or ()]).reshape(-1, 3)))
    values = np.searchsorted(colours, _packed(channels)).astype(np.uint8)
    if counted is None or len(colours) - _colours_with_an_inside(values) > _MOST_SPECKS:
        raise ReadError(
            "has blended colours, as smooth resizing or JPEG leaves them",
            remedy="Give each class one colour, and resize masks by nearest neighbour.",
        )
    return values, Palette(frozenset(enumerate(colours.tolist())), numbered=False)


def _colours_with_an_inside(values: Array) -> int:
    """How many values fill a square of four pixels somewhere. Those along a blended edge do not."""
    corner = values[:-1, :-1]
    inside = (corner == values[1:, :-1]) & (corner == values[:-1, 1:]) & (corner == values[1:, 1:])
    return int(np.count_nonzero(np.bincount(corner[inside])))


def _from_palette(indices: Array, image: Any) -> tuple[Array, Palette | None]:
    """A palette image's pixel values, and its palette if the colours matter.

    The indices are the classes, unless an encoder chose them, as in a GIF or the web palette.
    """
    table, entries = np.zeros((256, 3), np.uint8), image.getpalette()
    table.flat[: len(entries)] = entries
    used = np.flatnonzero(np.bincount(indices.ravel()))
    colours, shades = _packed(table[used]), table[used, 0]
    numbered = image.format != "GIF" and not np.array_equal(table[10:226], _WEB_CUBE)
    is_distinct = len(np.unique(colours)) == len(used)
    if is_distinct and not (colours % GREY).any():
        if not numbered or 0 < shades.max() < _DARK:
            return table[indices, 0], None
        if shades[0] > shades.min():
            raise ReadError(
                "has a grey palette that does not start with its darkest shade, "
                "so its indices and its shades give different masks",
                remedy="Save it as a greyscale PNG, with 0 for the background.",
            )
    pairs = frozenset(zip(used.tolist(), colours.tolist(), strict=True))
    return indices, Palette(pairs, numbered)
