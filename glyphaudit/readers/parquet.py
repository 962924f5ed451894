"""Parquet. Its columns keep their types."""

import numpy as np
import pyarrow as pa

from glyphaudit.model import ReadError
from glyphaudit.readers import arrow
from glyphaudit.readers.registry import Reader
from glyphaudit.readers.table import UNNAMED, Table, from_arrow
from glyphaudit.storage import limits


def read_parquet(data: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        limits.within(file.metadata.num_rows, limits.ROWS, "rows")
        expanded = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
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


READER = Reader("Parquet", (".parquet",), lambda file: [read_parquet(file.data)])
