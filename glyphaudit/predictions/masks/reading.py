"""Reading one mask file as whole numbers, and collecting what a run's files say besides their pixels."""

from collections.abc import Callable

from msgspec import Struct, field

from glyphaudit.core import Diagnostics
from glyphaudit.model import ReadError
from glyphaudit.model.words import count
from glyphaudit.predictions.masks.colours import Colours, Legend, by_legend
from glyphaudit.readers.arrays import pictures, streaming
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.readers.arrays.pictures import MaskHeader
from glyphaudit.readers.arrays.volumes import Grid
from glyphaudit.storage import stream
from glyphaudit.storage.files import Blocked
from glyphaudit.storage.stream import Digest, Source

Load = Callable[[], Array]
"""Returns one mask. If it reads a file, it can be sent to a worker."""


class MaskFile(Struct, frozen=True):
    source: Source
    threshold: float | None = None
    legend: Legend | None = None

    def read(self, truth: Grid | None = None) -> tuple[Digest, Array, MaskHeader]:
        """The file's digest, its pixels as whole numbers, and its header.

        A volume is turned to match `truth`.
        """
        data, digest = stream.whole(self.source)
        with stream.naming(self.source.ref):
            pixels, layout = pictures.read_mask(self.source.ref, data, truth)
            (labels,), faults = streaming.whole_numbers(pixels[None], self.threshold)
            if faults:
                soft = "For probability maps, give --threshold or --truth-threshold."
                remedy = soft if streaming.FRACTIONS in faults else ""
                raise ReadError(f"holds {next(iter(faults))} where a mask is expected", remedy=remedy)
            if (axis := streaming.one_hot_axis(labels)) is not None:
                labels = streaming.classes_of_channels(labels, axis)
            if self.legend is not None:
                labels = by_legend(labels, layout.palette, self.legend)
        return digest, labels, layout

    def read_again(self, audited: Digest | None, truth: Grid | None) -> Array:
        """The pixels once more. Raises Blocked if the file's digest is no longer the `audited` one."""
        digest, labels, _ = self.read(truth)
        if digest != audited:
            raise Blocked("has changed since it was audited", digest.ref)
        return labels


class Layouts(Struct):
    """What the headers of one run's files, or of the truth's, say: colours and orientations."""

    colours: Colours = field(default_factory=Colours)
    turned: set[str] = field(default_factory=set)
    unoriented: set[str] = field(default_factory=set)

    def add(self, ref: str, layout: MaskHeader, values: Array) -> None:
        self.colours.add(layout.palette, values)
        if layout.turned:
            self.turned.add(ref)
        if layout.grid and layout.grid.affine is None:
            self.unoriented.add(ref)

    def report(self, diagnostics: Diagnostics, variants: tuple[str, ...]) -> None:
        """Add findings for the images that EXIF turned, and for the volumes that state no orientation."""
        if self.turned:
            files = count(len(self.turned), "file")
            diagnostics.add(
                "schema.masks.exif",
                f"The EXIF orientation is applied to {files}, such as {min(self.turned)}",
                "note",
                path=min(self.turned),
                variants=variants,
                remedy="Check that the model saw its images turned too: many loaders ignore EXIF.",
            )
        if self.unoriented:
            first, more = min(self.unoriented), len(self.unoriented) - 1
            others = f"; the same holds for {count(more, 'more volume')}" if more else ""
            diagnostics.add(
                "schema.masks.no-orientation",
                f"{first} states no orientation, so its voxels are compared as they are stored{others}",
                "warning",
                path=first,
                variants=variants,
                remedy="Save each volume with the affine of its scan.",
            )
