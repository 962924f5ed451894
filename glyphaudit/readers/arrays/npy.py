""".npy and .npz, without pickle, and never trusting the size that a header claims."""

import io
import math
import tokenize
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.model.locations import is_url
from glyphaudit.readers.registry import refuse_lfs_pointer
from glyphaudit.storage import limits, zips
from glyphaudit.storage.stream import CHUNK, HashedFile, Source, naming, whole

Array = NDArray[Any]


class Header(Struct, frozen=True):
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]


def read_header(file: HashedFile) -> Header:
    """The header of a .npy file. Raises ReadError unless it is of a plain array that fills the file."""
    stream: Any = file
    magic = file.read(npy_format.MAGIC_LEN)
    if not magic.startswith(npy_format.MAGIC_PREFIX):
        refuse_lfs_pointer(file.ref, magic + file.read(100))
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first = npy_format.read_magic(io.BytesIO(magic)) == (1, 0)
            read = npy_format.read_array_header_1_0 if is_first else npy_format.read_array_header_2_0
            header = Header(*read(stream))
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise ReadError("is not a .npy array: its header is damaged", remedy="Export it again.") from error
    if header.dtype.kind not in "biufUS":
        raise ReadError(
            f"holds {header.dtype} values; pickled objects and records are never loaded",
            remedy="Save a plain numeric array.",
        )
    claimed, held = math.prod(header.shape) * header.dtype.itemsize, file.size - file.position
    if claimed != held or min(header.shape, default=0) < 0:
        raise ReadError(
            f"is {'cut off' if held < claimed else 'damaged'}: its header promises {claimed:,} bytes "
            f"for the shape {header.shape}, and it holds {held:,}",
            remedy="Export or copy it again.",
        )
    if not header.shape or not claimed:
        raise ReadError(f"holds no rows: its shape is {header.shape}")
    limits.within(header.shape[0], limits.ROWS, "rows")
    limits.within(math.prod(header.shape[1:]), limits.PIXELS, "values in a row")
    return header


def read_body(file: HashedFile, header: Header) -> Array:
    """The whole array that follows a header."""
    limits.within(file.size, limits.IN_MEMORY_BYTES, "bytes")
    flat = np.frombuffer(file.read(file.size), header.dtype)
    return flat.reshape(header.shape, order="F" if header.fortran else "C")


def chunks(file: HashedFile, header: Header) -> Iterator[Array]:
    """The array, a few whole rows at a time. Each chunk is overwritten when the next is asked for."""
    if header.fortran:
        yield from chunks_of(read_body(file, header))
        return
    step = _rows_per_chunk(header.shape, header.dtype)
    buffer = np.empty((min(step, header.shape[0]), *header.shape[1:]), header.dtype)
    for start in range(0, header.shape[0], step):
        chunk = buffer[: header.shape[0] - start]
        file.fill(chunk.reshape(-1).view(np.uint8).data)
        yield chunk


def chunks_of(array: Array) -> Iterator[Array]:
    step = _rows_per_chunk(array.shape, array.dtype)
    return (np.ascontiguousarray(array[start : start + step]) for start in range(0, len(array), step))


def _rows_per_chunk(shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
    return max(1, 4 * CHUNK // (math.prod(shape[1:]) * dtype.itemsize))


def read_row(source: Source, row: int) -> Array:
    with naming(source.ref):
        try:
            if is_url(source.location):
                return np.array(read_npy(whole(source)[0])[row], order="C")
            return np.array(np.load(source.location, mmap_mode="r", allow_pickle=False)[row], order="C")
        except (ValueError, IndexError, EOFError) as error:
            raise ReadError("has changed since it was audited") from error


def read_npy(data: bytes) -> Array:
    file = HashedFile("", io.BytesIO(data), len(data))
    return read_body(file, read_header(file))


def read_npz(data: bytes, most: int = limits.IN_MEMORY_BYTES) -> dict[str, Array]:
    archive = zips.open_zip(data, most)
    return {name.removesuffix(".npy"): read_npy(zips.member(archive, name)) for name in archive.namelist()}
