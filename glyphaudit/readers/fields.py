"""Lines with a fixed number of fields, separated by spaces or tabs and never quoted."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv
from msgspec import Struct
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.model.words import count
from glyphaudit.readers import arrow, cells
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits, parsing

_LOOKED_AT = 8192
UNUSED = "Q0"
"""The name of a field that is not kept, as TREC calls its own."""
_COMMENT = "#"
_FIELD = re.compile(r"\S+", re.ASCII)


def first_lines(data: bytes) -> list[str]:
    """The whole lines of the first few kilobytes, with single spaces between their fields."""
    lines = data[:_LOOKED_AT].removeprefix(codecs.BOM_UTF8).splitlines()
    whole = lines[:-1] if len(data) > _LOOKED_AT else lines
    return [b" ".join(line.split()).decode(errors="replace") for line in whole]


def first_rows(data: bytes) -> list[str]:
    """What `first_lines` returns, without blank lines and comments."""
    return [line for line in first_lines(data) if line and not line.startswith(_COMMENT)]


def numbered_rows(data: bytes) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and fields. Only ASCII spaces separate fields, since another space may be a word."""
    lines = io.StringIO(parsing.text(data), newline=None)
    return enumerate((line.split() if line.isascii() else _FIELD.findall(line) for line in lines), 1)


class Fields(Struct, frozen=True):
    table: pa.Table

    def texts(self, name: str) -> Texts:
        return Texts(self.table[name])

    def numbers(self, name: str) -> NDArray[np.float64]:
        """One field of every line, as numbers. Raises ReadError if a line has none."""
        try:
            values = arrow.to_numpy(arrow.contiguous(self.table[name].cast(pa.float64())))
        except pa.ArrowInvalid:
            values = cells.numbers(self.texts(name), lambda row: f"as the {name} of row {row + 1:,}")
        if (blank := np.flatnonzero(np.isnan(values))).size:
            raise ReadError(f"has no number as the {name} of row {blank[0] + 1:,}")
        return values


def read(data: bytes, names: Sequence[str], numeric: Sequence[str] = ()) -> Fields:
    """The fields of every line, under these names.

    Blank lines, comments and further fields are skipped. A line with too few is a ReadError.
    """
    limits.within(data.count(b"\n"), limits.ROWS, "lines")
    # Most files have one space or one tab between all fields, and need no tidying.
    delimiter = "\t" if b"\t" in data[:_LOOKED_AT] else " "
    if (table := _parsed(data, names, numeric, delimiter)) is None:
        table = _tidied(data, names)
    if not len(table):
        raise ReadError("has no rows")
    return Fields(table)


def _tidied(data: bytes, names: Sequence[str]) -> pa.Table:
    """The lines split one by one, for files with comments, extra fields or uneven spacing."""
    columns: list[list[str]] = [[] for _ in names]
    for number, row in numbered_rows(data):
        if not row or row[0].startswith(_COMMENT):
            continue
        if len(row) < len(names):
            raise ReadError(
                f"has {count(len(row), 'field')} in line {number:,}, not {len(names)} ({' '.join(names)})",
                remedy="Check that the file was written to its end.",
            )
        for column, field in zip(columns, row, strict=False):
            column.append(field)
    return pa.Table.from_arrays([Texts(column).arrow for column in columns], list(names))


def _parsed(data: bytes, names: Sequence[str], numeric: Sequence[str], delimiter: str) -> pa.Table | None:
    """The lines parsed by Arrow; None unless one delimiter separates the fields and the numbers are plain."""
    types = {name: pa.float64() if name in numeric else pa.large_string() for name in names}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=2**20),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=[name for name in names if name != UNUSED],
                null_values=[""],
                strings_can_be_null=True,
            ),
            memory_pool=arrow.POOL,
        )
    except pa.ArrowInvalid:
        return None
    if any(column.null_count for column in table.columns):
        return None
    has_comment = b"#" in data and (data.startswith(b"#") or b"\n#" in data)
    is_padded = delimiter == "\t" and b" " in data
    return None if has_comment or is_padded else table
