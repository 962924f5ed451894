"""To and from Arrow arrays. pyarrow's own `array`, `scalar` and `to_numpy` would each import pandas."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

ArrowArray: TypeAlias = Any
POOL = pa.system_memory_pool()
"""The memory pool for large arrays. Arrow's default one keeps what it frees, where NumPy cannot use it."""


def from_strings(values: Iterable[str]) -> ArrowArray:
    """A large_string array. A lone surrogate, which UTF-8 cannot hold, is written as its escape."""
    pieces: list[Any] = list(values)
    if (joined := "".join(pieces)).isascii():  # then each text has as many bytes as characters
        content = joined.encode()
    else:
        pieces = [value.encode("utf-8", "backslashreplace") for value in pieces]
        content = b"".join(pieces)
    offsets = np.zeros(len(pieces) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_string(), len(pieces), buffers)


def scalar(text: str) -> Any:
    return from_strings([text])[0]


def from_numpy(values: NDArray[Any]) -> ArrowArray:
    """An Arrow array of a vector of numbers or booleans."""
    native = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = np.packbits(native, bitorder="little") if values.dtype == bool else native
    return pa.Array.from_buffers(pa.from_numpy_dtype(native.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(array: ArrowArray) -> NDArray[Any]:
    """A writable copy of numbers or booleans that hold no null."""
    if pa.types.is_boolean(array.type):
        return np.from_dlpack(array.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(array).copy()


def text_buffers(array: ArrowArray) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The offsets and the UTF-8 bytes of a large_string array, not copied. The offsets index the bytes."""
    _, offsets, content = array.buffers()
    if not len(array):
        return np.zeros(1, np.int64), np.zeros(0, np.uint8)
    own = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return own, np.frombuffer(content or b"", np.uint8)


def contiguous(array: ArrowArray) -> ArrowArray:
    """The array in one piece. One that is in chunks is copied."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks == 1:
        return array.chunk(0)
    return pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)], POOL)


def selection(rows: Any, length: int) -> Callable[[ArrowArray], ArrowArray]:
    """A function that takes these rows of an array of this length. They are flags or numbers, as in NumPy."""
    rows = np.asarray(rows)
    if rows.dtype == bool:
        if len(rows) != length:
            raise IndexError(f"{len(rows)} flags cannot select among {length} rows")
        rows = np.flatnonzero(rows)
    elif rows.size and rows.min() < 0:
        rows = np.where(rows < 0, rows + length, rows)
    if _are_consecutive(rows) and rows[0] >= 0 and rows[-1] < length:
        return lambda array: array.slice(rows[0], len(rows))  # which copies nothing
    positions = from_numpy(rows.astype(np.intp, copy=False))
    return lambda array: array.take(positions)


def _are_consecutive(rows: NDArray[Any]) -> bool:
    return bool(len(rows) > 1 and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all())
