"""Results that Python hands over: tables of any library, dicts, lists of records, and arrays."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers.table import Table, from_arrow
from glyphaudit.readers.tabular.frames import from_pandas
from glyphaudit.readers.tabular.json_shapes import shape
from glyphaudit.readers.tabular.nested import read_json
from glyphaudit.storage import limits
from glyphaudit.storage.stream import naming


def read_memory(data: Any, name: str) -> tuple[Table | NDArray[Any], str]:
    """A Python object as a table or an array, with its SHA-256. `name` stands for it in messages."""
    if isinstance(data, np.ma.MaskedArray) and np.count_nonzero(data.mask):
        raise ReadError("has masked values. Give it as a Series or a DataFrame, where they are blanks.", name)
    with naming(name):
        table = _as_table(data)
    if table is None:
        array = _as_array(data, name)
        return array, hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()
    if not len(table):
        raise ReadError("has no rows", name)
    return replace(table, path=name), table.sha256()


def _as_table(data: Any) -> Table | None:
    """The object as a table if it has named columns or is a dict or a list of dicts; otherwise None."""
    if hasattr(data, "iloc"):
        return from_pandas(data)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        # Polars' own stream holds views of strings, from which Arrow cannot take rows.
        return from_arrow(data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Table.of({title: data[title] for title in data.dtype.names})
    if isinstance(data, Mapping):
        document = _as_json(data, 0)
        return read_json(_by_row(document) or document, None)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return read_json(_as_json(data, 0), None)
    return None


def _as_json(value: Any, depth: int) -> Any:
    """The value in JSON's own types, with arrays and tensors as lists."""
    limits.within(depth, limits.NESTING, "levels of nesting")
    if isinstance(value, Mapping):
        return {str(key): _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_json(item, depth + 1) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _by_row(document: dict[str, Any]) -> list[dict[str, Any]]:
    """A dict of columns as a list of records. The list is empty for any other dict, such as lists by id."""
    columns = list(document.values())
    if not all(isinstance(column, list) for column in columns) or any(map(str.isdigit, document)):
        return []
    if any(isinstance(item, dict) for column in columns for item in column[:1]):
        return []
    are_ids = len(document) > max(map(len, columns), default=0) and len(set(map(shape, document))) == 1
    if are_ids:
        return []
    if len(set(map(len, columns))) > 1:
        raise ReadError("has columns of different lengths")
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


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
