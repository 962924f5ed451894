"""Masks whose classes are colours: give a colour the same class number in every file."""

import numpy as np
from msgspec import Struct, field

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.readers.arrays.images import GREY, MOST_COLOURS, Palette
from glyphaudit.readers.arrays.npy import Array

Legend = dict[int, int]
"""The class of each colour, which is 0xRRGGBB."""
_SHADES = {shade * GREY: shade for shade in range(256)}


class Colours(Struct):
    """The pixel values and colours found in the files of one run, or of the truth."""

    pairs: set[tuple[int, int]] = field(default_factory=set)
    """Pixel values with their colours, from the files that have a palette."""
    shades: set[int] = field(default_factory=set)
    """Pixel values from the other files."""
    numbered: bool = True

    def add(self, palette: Palette | None, values: Array) -> None:
        if palette is None:
            self.shades.update(values.tolist())
        else:
            self.pairs |= palette.colours
            self.numbered &= palette.numbered

    @property
    def values_are_classes(self) -> bool:
        """Whether the pixel values are class numbers.

        They are not if a value changes its colour from file to file, as it does under an adaptive palette.
        """
        return self.numbered and len(dict(self.pairs)) == len(self.pairs)

    @property
    def held(self) -> set[int]:
        return {colour for _, colour in self.pairs} | {shade * GREY for shade in self.shades if shade < 256}

    @property
    def is_grey(self) -> bool:
        return self.held <= _SHADES.keys()


def truth_legend(truth: Colours, path: str, classes_chosen: bool) -> Legend | None:
    """The class of each colour in the truth, with black as 0; None if the pixel values are the classes."""
    if truth.values_are_classes:
        return None
    if truth.is_grey:
        return _SHADES
    if len(truth.held) > MOST_COLOURS:
        raise UsageError(f"The true masks hold {len(truth.held):,} colours; the most is {MOST_COLOURS}.")
    legend = {colour: number for number, colour in enumerate(sorted({0, *truth.held}))}
    if 0 not in truth.held and not classes_chosen:
        raise UsageError(
            f"True masks such as {path} hold no black, so nothing says which colour is the background. "
            f"Give --class for each colour to score: {described(legend, truth)}."
        )
    return legend


def run_legend(run: Colours, truth: Colours, of_truth: Legend | None) -> Legend | None:
    """The class of each colour in a run, or None if the pixel values are the classes.

    A colour that the truth lacks is a class of its own.
    """
    is_binary = of_truth is not None and len(of_truth) == 2 and not run.pairs and len(run.shades - {0}) < 2
    if is_binary or (of_truth is None and run.values_are_classes):
        return None
    legend = dict(of_truth or _palette_legend(truth))
    if not truth.is_grey:
        taken = {legend.get(colour) for colour in truth.held} | {
            value for value, _ in truth.pairs if not of_truth
        }
        free = (number for number in range(1, MOST_COLOURS + 1) if number not in taken)
        legend |= zip(sorted(run.held - legend.keys()), free, strict=False)
    return legend


def _palette_legend(truth: Colours) -> Legend:
    """The class of each colour in the truth's palette, without colours that two classes share."""
    colours = [colour for _, colour in truth.pairs]
    distinct = {colour: value for value, colour in truth.pairs if colours.count(colour) == 1}
    return (_SHADES if truth.is_grey else {0: 0}) | distinct


def described(legend: Legend, colours: Colours) -> str:
    """The legend in words, such as "#ff0000 is 1", for the colours that occur."""
    numbered = sorted((legend[colour], colour) for colour in colours.held & legend.keys())
    return listing([f"#{colour:06x} is {number}" for number, colour in numbered], 40)


def by_legend(pixels: Array, palette: Palette | None, legend: Legend) -> Array:
    """One file's pixels as class numbers."""
    if palette is None:
        pairs = [(shade, shade * GREY) for shade in np.flatnonzero(np.bincount(pixels.ravel())).tolist()]
    else:
        pairs = sorted(palette.colours)
    if any(colour not in legend for _, colour in pairs):
        raise ReadError(
            "is in colours that the true masks do not use, and nothing says which colour is which class",
            remedy="Use the truth's colours, or save class numbers as a greyscale PNG.",
        )
    classes = np.zeros(256, np.uint8)
    classes[[value for value, _ in pairs]] = [legend[colour] for _, colour in pairs]
    return np.asarray(classes[pixels])
