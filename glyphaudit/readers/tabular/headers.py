"""Find the header in a sheet of cells, and the table below it."""

import re
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

PREVIEW_ROWS = 60


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is as full as the data. A title or a comment above it is not."""
    filled = {i: n for i, row in enumerate(rows) if (n := sum(bool(cell.strip()) for cell in row))}
    filled = {i: n for i, n in filled.items() if not re.match(r"#\s+\S+\s|sep=", rows[i][0])}
    if not filled:
        raise ReadError("is empty")
    usual = statistics.median_high(filled.values())
    top = next(i for i, n in filled.items() if n + (not rows[i][0].strip()) >= usual)
    if len(rows[top]) > 1 and list(rows[top]) == ["", *map(str, range(len(rows[top]) - 1))]:
        return top  # as pandas writes an array
    numeric = [cell for cell in rows[top] if re.fullmatch(r"\s*[-+]?[\d.,]*\d(e[-+]\d+)?\s*", cell)]
    if numeric and filled.get(top - 1, 0) > 1:
        return top - 1
    if len(numeric) == filled[top] or any(
        re.search(r"[.,]\d{2}", cell) for cell in numeric[:1] if filled[top] < 3
    ):
        raise ReadError(
            f"has no header: line {top + 1} holds numbers", remedy="Name the columns in the first row."
        )
    return top


def below_header(columns: Sequence[Texts], lines: NDArray[np.integer[Any]]) -> Table:
    """The table whose titles are the first cell of each column, without its empty rows and columns."""
    titles = [" ".join(column[0].split()) for column in columns]
    kept = [i for i, title in enumerate(titles) if title or (columns[i][1:] != "").any()]
    header = tuple(titles[i] or f"column {i + 1}" for i in kept)
    table = Table(header, tuple(columns[i][1:].arrow for i in kept), lines[1:])
    blank = np.arange(len(table))
    for column in table.columns:
        blank = blank[(column if len(blank) == len(table) else column[blank]) == ""]
    if len(columns) == 1:
        # With one column an empty line is a blank value, and dropping it would shift the rows below.
        blank = blank[blank == len(table) - len(blank) + np.arange(len(blank))]
    return table.take(np.delete(np.arange(len(table)), blank)) if blank.size else table
