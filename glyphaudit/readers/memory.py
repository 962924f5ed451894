"""Results that Python hands over: tables of any library, and arrays."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers.table import Table, from_arrow
from glyphaudit.readers.tabular.frames import from_pandas


def read_memory(data: Any, name: str) -> tuple[Table | NDArray[Any], str]:
    """The content and its SHA-256. `name` stands for a file's path in messages."""
    if isinstance(data, np.ma.MaskedArray) and np.count_nonzero(data.mask):
        raise ReadError("has masked values. Give it as a Series or a DataFrame, where they are blanks.", name)
    if (table := _as_table(data)) is None:
        array = _as_array(data, name)
        return array, hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()
    if not len(table):
        raise ReadError("has no rows", name)
    return replace(table, path=name), table.sha256()


def _as_table(data: Any) -> Table | None:
    """Anything with named columns. As an array, its ids would be taken for class scores."""
    if hasattr(data, "iloc"):
        return from_pandas(data)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        # Polars' own stream holds views of strings, from which Arrow cannot take rows.
        return from_arrow(data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Table.of({title: data[title] for title in data.dtype.names})
    return None


def _as_array(data: Any, name: str) -> NDArray[Any]:
    if isinstance(data, list | tuple) and any(hasattr(one, "columns") for one in data[:1]):
        raise ReadError("is a list of tables. Give each variant as an argument of its own.", name)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ReadError(
            "has rows that differ in length. Give them as a column of a DataFrame.", name
        ) from error
    except (TypeError, RuntimeError) as error:  # a tensor on a GPU, with gradients, or of bfloat16
        raise ReadError(f"cannot be made an array: {error}", name) from error
    if array.dtype.kind in "OT" and all(isinstance(value, str) for value in array.flat):
        array = np.array(array.tolist(), str)  # their bytes are otherwise pointers, which no digest can use
    if array.dtype == object or not array.ndim or not array.size:
        raise ReadError(f"is a {type(data).__name__}. Give a path, a DataFrame, a Series or an array.", name)
    return array
