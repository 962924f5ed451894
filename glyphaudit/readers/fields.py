"""Lines with a fixed number of fields, parted by spaces or tabs and never quoted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers import arrow, cells
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits, parsing

_LOOKED_AT = 8192
_AS_SPACES = bytes.maketrans(b"\t\r", b"  ")


def first_lines(data: bytes) -> list[str]:
    """The whole lines of the first few kilobytes, with single spaces between their fields."""
    lines = data[:_LOOKED_AT].decode("utf-8-sig", "replace").split("\n")
    return [" ".join(line.split()) for line in (lines[:-1] if len(data) > _LOOKED_AT else lines)]


@dataclass(frozen=True)
class Fields:
    table: pa.Table

    def texts(self, name: str) -> Texts:
        return Texts(self.table[name])

    def numbers(self, name: str) -> NDArray[np.float64]:
        try:
            values = arrow.to_numpy(arrow.contiguous(self.table[name].cast(pa.float64())))
        except pa.ArrowInvalid:
            values = cells.numbers(self.texts(name), lambda row: f"as the {name} of row {row + 1:,}")
        if (blank := np.flatnonzero(np.isnan(values))).size:
            raise ReadError(f"has no number as the {name} of row {blank[0] + 1:,}")
        return values


def read(data: bytes, names: Sequence[str], numeric: Sequence[str] = (), has_header: bool = False) -> Fields:
    """Blank lines are skipped. A line with another number of fields is a ReadError."""
    limits.within(data.count(b"\n"), limits.ROWS, "lines")
    # Most files have one space or one tab between all fields, and need no tidying.
    delimiter = "\t" if b" " not in data[:_LOOKED_AT] else " "
    if (table := _parsed(data, names, () if has_header else numeric, delimiter)) is None:
        text = parsing.text(data.translate(_AS_SPACES))
        lines = [line.split() for line in text.split("\n")]
        for number, line in enumerate(lines, 1):
            if line and len(line) != len(names):
                raise ReadError(
                    f"has {len(line)} fields in line {number:,}, not {len(names)} ({' '.join(names)})",
                    remedy="Check that the file was written to its end.",
                )
        columns = zip(*filter(None, lines), strict=True)
        table = pa.Table.from_arrays([Texts(column).arrow for column in columns], list(names))
    if len(table) == has_header:
        raise ReadError("has no rows")
    return Fields(table.slice(has_header))


def _parsed(data: bytes, names: Sequence[str], numeric: Sequence[str], delimiter: str) -> pa.Table | None:
    """None unless each line has exactly one delimiter between its fields, and plain numbers where due."""
    types = {name: pa.float64() if name in numeric else pa.large_string() for name in names}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=2**20),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return None if any(column.null_count for column in table.columns) else table
