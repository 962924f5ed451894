"""To and from Arrow arrays. pyarrow's own `array`, `scalar` and `to_numpy` would each import pandas."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

ArrowArray: TypeAlias = Any
POOL = pa.system_memory_pool()
"""For large work. Arrow's default allocator keeps what it frees, where NumPy cannot use it."""


def from_strings(values: Iterable[str]) -> ArrowArray:
    """A lone surrogate, which UTF-8 cannot hold, is written as its escape."""
    encoded = [value.encode("utf-8", "backslashreplace") for value in values]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def scalar(text: str) -> Any:
    return from_strings([text])[0]


def from_numpy(values: NDArray[Any]) -> ArrowArray:
    """A vector of numbers or booleans."""
    native = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = np.packbits(native, bitorder="little") if values.dtype == bool else native
    return pa.Array.from_buffers(pa.from_numpy_dtype(native.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(array: ArrowArray) -> NDArray[Any]:
    """A writable copy of numbers or booleans that hold no null."""
    if pa.types.is_boolean(array.type):
        return np.from_dlpack(array.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(array).copy()


def contiguous(array: ArrowArray) -> ArrowArray:
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks == 1:
        return array.chunk(0)
    return pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)], POOL)


def positions(rows: Any, length: int) -> ArrowArray:
    """The row numbers that flags or an index array select, by NumPy's rules."""
    rows = np.asarray(rows)
    if rows.dtype == bool:
        if len(rows) != length:
            raise IndexError(f"{len(rows)} flags cannot select among {length} rows")
        return from_numpy(np.flatnonzero(rows))
    if rows.size and rows.min() < 0:
        rows = np.where(rows < 0, rows + length, rows)
    return from_numpy(rows.astype(np.intp, copy=False))
