"""Parquet. Its columns keep their types."""

from collections.abc import Iterator
from itertools import accumulate, product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphaudit.model import ReadError
from glyphaudit.readers import arrow
from glyphaudit.readers.registry import Reader
from glyphaudit.readers.table import UNNAMED, Table, from_arrow
from glyphaudit.storage import limits

_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4}


def _opened(data: bytes, **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(pa.BufferReader(data), **options)


def read_parquet(data: bytes) -> Table:
    """The table in a Parquet file. A pandas index becomes its first column."""
    try:
        file = _opened(data)
        limits.within(file.metadata.num_rows, limits.ROWS, "rows")
        for expanded in accumulate(_sizes(data, file.metadata)):
            limits.within(expanded, limits.IN_MEMORY_BYTES, "bytes once expanded")
        table = file.read()
        table.validate(full=True)
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns")
    except (ValueError, OSError, pa.ArrowException) as error:
        raise ReadError(f"is not readable Parquet: {error}") from error
    # pandas' unnamed index is the first column of its CSV. Here it comes last, or is only described.
    match index:
        case ["__index_level_0__"] if table.column_names[-1:] == index:
            table = table.drop_columns(index).add_column(0, UNNAMED, table.columns[-1])
        case [{"name": name, "start": int(start), "step": int(step)}]:
            counted = arrow.from_numpy(start + step * np.arange(table.num_rows))
            table = table.add_column(0, str(name or UNNAMED), pa.chunked_array([counted]))
    return from_arrow(table)


def _sizes(data: bytes, metadata: Any) -> Iterator[int]:
    """The bytes that each part of each column will take in memory, which the file does not state."""
    parts = list(product(range(metadata.num_row_groups), range(metadata.num_columns)))
    for group, column in parts:
        part = metadata.row_group(group).column(column)
        width = max(metadata.schema.column(column).length or 0, _WIDTHS.get(part.physical_type, 8))
        yield max(part.total_uncompressed_size, part.num_values * width)
        # Each text may be as long as this without all the parts together passing the limit.
        harmless = limits.IN_MEMORY_BYTES // len(parts) // max(1, part.num_values)
        if part.physical_type != "BYTE_ARRAY" or part.total_uncompressed_size <= harmless:
            continue
        if part.has_dictionary_page and not any("DELTA" in name for name in part.encodings):
            yield from _dictionary_sizes(data, metadata, group, column, harmless)
        elif part.has_dictionary_page or "DELTA_BYTE_ARRAY" in part.encodings:
            yield from _decoded_sizes(data, metadata, group, column)


def _decoded_sizes(data: bytes, metadata: Any, group: int, column: int) -> Iterator[int]:
    """The sizes in memory of a few rows at a time, for texts that are stored as changes to the one before."""
    longest = metadata.row_group(group).column(column).total_uncompressed_size
    rows = max(1, limits.IN_MEMORY_BYTES // 8 // longest)
    for batch in _opened(data, metadata=metadata).reader.iter_batches(rows, [group], [column], False):
        yield batch.nbytes


def _dictionary_sizes(data: bytes, metadata: Any, group: int, column: int, harmless: int) -> Iterator[int]:
    """The sizes in memory of texts that the file stores once each, found without expanding them."""
    file = _opened(data, metadata=metadata, read_dictionary=[column])
    for batch in file.reader.iter_batches(2**14, [group], [column], use_threads=False):
        array = batch.column(0)
        while pa.types.is_nested(array.type):
            array = array.field(0) if pa.types.is_struct(array.type) else array.values
        if not pa.types.is_dictionary(array.type):
            return
        lengths = pc.binary_length(array.dictionary)
        if len(lengths) and pc.max(lengths).as_py() <= harmless:
            return
        yield pc.sum(lengths.take(array.indices)).as_py() or 0


READER = Reader("Parquet", (".parquet",), lambda file: [read_parquet(file.data)])
