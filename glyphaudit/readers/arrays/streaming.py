"""One streamed pass over an array: hash it, validate it, and keep only what scoring needs."""

import zlib
from collections.abc import Iterable
from itertools import chain

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers.arrays import boxes, npy
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.readers.arrays.store import BitStore, RowStore
from glyphaudit.stats.order import sketch
from glyphaudit.storage import stream
from glyphaudit.storage.stream import Digest, Source

NAN, FRACTIONS, OUT_OF_RANGE, LOGITS = "NaN", "probabilities", "values that are not class numbers", "logits"
NOT_ONE_HOT = "pixels in no channel or in several"


def grid_of(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A row's shape without axes of length one, so that (n, 1, h, w) and (n, h, w) are the same."""
    grid = tuple(length for length in shape[1:] if length != 1)
    one_pixel_wide = len(grid) == 1 and len(shape) == 4 and shape[1] == 1
    return shape[2:] if one_pixel_wide else grid


def whole_numbers(rows: Array, threshold: float | None) -> tuple[Array, dict[str, NDArray[np.intp]]]:
    """Masks as unsigned whole numbers; and for each kind of fault, such as NaN, the rows that have it."""
    if rows.dtype.kind == "b":
        return rows.view(np.uint8), {}
    if rows.dtype == np.uint8:
        return rows, {}
    within = tuple(range(1, rows.ndim))  # not a reshape, which would copy a Fortran-ordered volume
    low, high = rows.min(within), rows.max(within)
    faults = {NAN: ~(np.isfinite(low) & np.isfinite(high))}
    if rows.dtype.kind == "f" and threshold is not None:
        faults[LOGITS] = ((low < 0) | (high > 1)) & ~faults[NAN]
        labels = (rows > threshold).view(np.uint8)
    else:
        with np.errstate(invalid="ignore"):
            labels = rows.astype(np.uint8 if high.max() < 256 else np.uint16)
        odd = np.any(labels != rows, within) & ~faults[NAN]
        faults[FRACTIONS] = odd & (low >= 0) & (high <= 1)
        faults[OUT_OF_RANGE] = odd & ~faults[FRACTIONS]
    return labels, {fault: np.flatnonzero(found) for fault, found in faults.items() if found.any()}


def one_hot_axis(mask: Array) -> int | None:
    """The axis of a one-hot mask's channels, which is its first or its last. None for any other mask."""
    for axis in sorted((0, -1), key=lambda axis: mask.shape[axis]) if mask.ndim > 2 else ():
        corner = np.moveaxis(mask, axis, -1)[(0,) * (mask.ndim - 1)]
        if corner.sum() == 1 and (mask.sum(axis) == 1).all():
            return axis % mask.ndim
    return None


def classes_of_channels(masks: Array, axis: int) -> Array:
    return np.asarray(masks.argmax(axis).astype(np.uint8 if masks.shape[axis] <= 256 else np.uint16))


class MaskStack(Struct):
    """An array of masks. Two-valued rows are kept as bits, and the rest as class numbers."""

    ref: str
    shape: tuple[int, ...]
    grid: tuple[int, ...]
    """The shape of one mask, without axes of length one or the channels of one-hot masks."""
    dtype: str
    areas: Array
    peaks: Array
    """Each row's largest value."""
    boxes: Array | None
    packed: NDArray[np.bool_]
    """Whether each row is kept in `bits`, and not in `labels`."""
    slots: NDArray[np.intp]
    """Where each row lies in `bits` or `labels`."""
    faults: dict[str, list[int]] = field(default_factory=dict)
    bits: BitStore = field(default_factory=BitStore)
    labels: RowStore = field(default_factory=RowStore)
    sketches: RowStore = field(default_factory=RowStore)

    def __len__(self) -> int:
        return self.shape[0]

    def row(self, row: int) -> Array:
        """One mask, with the values that it had in the file."""
        slot = self.slots[row : row + 1]
        if not self.packed[row]:
            return np.asarray(self.labels.take(slot)[0])
        bits = np.unpackbits(self.bits.row(slot[0]), axis=-1, count=self.grid[-1])
        return np.asarray(bits * self.peaks[row])


def scan_masks(ref: str, header: npy.Header, chunks: Iterable[Array], threshold: float | None) -> MaskStack:
    """The masks of an array that arrives in chunks, with their areas, boxes, sketches and faults."""
    n, stored = header.shape[0], grid_of(header.shape)
    pieces = (whole_numbers(chunk.reshape(len(chunk), *stored), threshold) for chunk in chunks)
    first = next(pieces)
    channels = one_hot_axis(first[0][0])
    grid = tuple(length for axis, length in enumerate(stored) if axis != channels)
    stack = MaskStack(
        ref,
        header.shape,
        grid,
        header.dtype.name,
        areas=np.zeros(n, np.int64),
        peaks=np.zeros(n, np.uint16),
        boxes=np.zeros((n, 4), np.int64) if len(grid) == 2 else None,
        packed=np.zeros(n, bool),
        slots=np.zeros(n, np.intp),
    )
    start = 0
    for rows, faults in chain([first], pieces):
        if channels is not None:
            if (odd := (rows.sum(channels + 1) != 1).reshape(len(rows), -1).any(1)).any():
                faults[NOT_ONE_HOT] = np.flatnonzero(odd)
            rows = classes_of_channels(rows, channels + 1)
        for fault, found in faults.items():
            stack.faults.setdefault(fault, []).extend((found + start).tolist())
        _keep(stack, slice(start, start + len(rows)), rows, threshold is not None)
        start += len(rows)
    return stack


def _keep(stack: MaskStack, here: slice, rows: Array, soft: bool) -> None:
    """Add some masks to the stack, as its rows `here`. `soft` says that they were cut at a threshold."""
    peaks = stack.peaks[here] = rows.reshape(len(rows), -1).max(1)
    bits = np.packbits(rows, axis=-1)
    two_valued = peaks.max() <= 1 or np.count_nonzero(rows == peaks.max()) == np.count_nonzero(rows)
    store: BitStore | RowStore = stack.bits if two_valued else stack.labels
    stack.packed[here], stack.slots[here] = two_valued, store.size + np.arange(len(rows))
    store.append(bits if two_valued else rows.astype(np.uint16))
    area = sketch.of_bits(rows if peaks.max() <= 1 else rows > 0, bits)
    stack.areas[here] = area.sum(1, dtype=np.float64)
    stack.sketches.append(area if two_valued else sketch.of_values(rows) if soft else sketch.of_labels(rows))
    if stack.boxes is not None:
        stack.boxes[here] = boxes.of_bits(bits, rows.shape[-1])


class InputStack(Struct):
    """A model's inputs, reduced to a sketch and a checksum for each row."""

    ref: str
    shape: tuple[int, ...]
    dtype: str
    checksums: NDArray[np.uint64]
    """A checksum of each row. It is 0 for a constant row, which is no sign of a copy."""
    nan_rows: list[int] = field(default_factory=list)
    sketches: RowStore = field(default_factory=RowStore)

    def __len__(self) -> int:
        return self.shape[0]

    def holds(self, row: int, values: Array) -> bool:
        """Whether these values match the checksum of this row."""
        checksum = int(self.checksums[row])
        return not checksum or zlib.crc32(values.ravel().data) == checksum >> 32


def scan_inputs(source: Source) -> tuple[Digest, InputStack]:
    with stream.opened(source) as file:
        header = npy.read_header(file)
        if header.dtype.kind in "US":
            raise ReadError("holds text, not model inputs")
        stack = InputStack(source.ref, header.shape, header.dtype.name, np.zeros(header.shape[0], np.uint64))
        start = 0
        for chunk in npy.chunks(file, header):
            rows = chunk.reshape(len(chunk), *(grid_of(header.shape) or (1,)))
            with np.errstate(invalid="ignore", over="ignore"):
                cells = sketch.of_values(rows)
            stack.nan_rows += (np.flatnonzero(~np.isfinite(cells).all(1)) + start).tolist()
            stack.sketches.append(np.nan_to_num(cells, posinf=0, neginf=0))
            flat = rows.reshape(len(rows), -1)
            for row in np.flatnonzero(flat.min(1) != flat.max(1)):
                whole, sketched = zlib.crc32(flat[row].data), zlib.adler32(cells[row].data)
                stack.checksums[start + row] = whole << 32 | sketched
            start += len(rows)
        return file.digest(), stack


Loaded = Array | MaskStack | InputStack | dict[str, Array]


class ArrayTask(Struct, frozen=True):
    source: Source
    inputs: bool = False
    threshold: float | None = None
    as_values: bool = False
    """Whether an array of any shape is loaded as it is, and never as masks."""


def holds_masks(header: npy.Header) -> bool:
    return len(grid_of(header.shape)) >= 2 and header.dtype.kind not in "US"


def load_array(task: ArrayTask) -> tuple[Digest, Loaded]:
    """An array file's digest and content.

    Masks and inputs are streamed; labels, logits and .npz files are loaded.
    """
    if task.inputs:
        return scan_inputs(task.source)
    if task.source.ref.lower().endswith(".npz"):
        data, hashed = stream.whole(task.source)
        with stream.naming(task.source.ref):
            return hashed, npy.read_npz(data)
    with stream.opened(task.source) as file:
        header = npy.read_header(file)
        loaded: Loaded
        if holds_masks(header) and not task.as_values:
            loaded = scan_masks(task.source.ref, header, npy.chunks(file, header), task.threshold)
        else:
            loaded = npy.read_body(file, header)
        return file.digest(), loaded


def from_memory(ref: str, array: Array, threshold: float | None) -> Array | MaskStack:
    header = npy.Header(array.shape, False, array.dtype)
    return scan_masks(ref, header, npy.chunks_of(array), threshold) if holds_masks(header) else array
