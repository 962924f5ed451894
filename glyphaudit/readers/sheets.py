"""CSV, TSV, xlsx and Parquet."""

import csv
import io
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.readers.cells import Texts
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.extras import need
from glyphaudit.storage.zips import open_zip

_PREVIEW_ROWS = 60


def read_delimited(data: bytes) -> Table:
    """With the standard parser: for text cells it is faster than pandas, and has no import to wait for."""
    content = parsing.text(data)
    if "\0" in content:
        raise ReadError("holds NUL bytes, so it is not UTF-8 text", remedy="Save it as UTF-8.")
    limits.within(content.count("\n"), limits.ROWS, "rows")
    previews = {
        mark: list(islice(_rows(io.StringIO(content[: 2**20], None), mark), _PREVIEW_ROWS))
        for mark in ",\t;|"
    }
    delimiter = max(
        previews, key=lambda mark: (_agreement(previews[mark]), _agreement(previews[mark]) and mark in "\t;")
    )
    top = _header_row(previews[delimiter])
    width = len(previews[delimiter][top])
    limits.within(width, limits.COLUMNS, "columns")
    unpadded = data.isascii() and not any(mark in content for mark in ' \t"' if mark != delimiter)
    plain = unpadded and _is_rectangle(data, delimiter, width)
    flat = _split(content, delimiter) if plain else _parsed(data, delimiter, width, top)
    grid = np.fromiter(flat, object, len(flat) - len(flat) % width).reshape(-1, width)
    return replace(_below_header(list(grid.T), top), comma_is_decimal=delimiter == ";", unpadded=unpadded)


def _is_rectangle(data: bytes, delimiter: str, width: int) -> bool:
    """Whether every line has `width` cells and ends as the others do."""
    marks = data.translate(None, bytes(set(range(256)) - {ord(delimiter), *b"\r\n"}))
    line = (delimiter * (width - 1)).encode() + (b"\r\n" if b"\r" in marks else b"\n")
    whole = data.endswith(b"\n") and (b"\r" not in marks or data.count(b"\r\n") == marks.count(b"\r"))
    return width > 1 and whole and marks == line * (len(marks) // len(line))


def _split(content: str, delimiter: str) -> list[str]:
    """The cells of a rectangle with no quotes or padding, as scripts write it: twice as fast as parsing."""
    return content.replace("\r", "").replace("\n", delimiter).split(delimiter)


def _parsed(data: bytes, delimiter: str, width: int, top: int) -> list[str]:
    """The cells, row after row, with each row filled up to `width`."""
    # An unclosed quote swallows the rest of the file, and with it this last line.
    rows = _rows(chain(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig"), "\0"), delimiter)
    flat: list[str] = []
    while batch := list(islice(rows, 256)):
        if set(map(len, batch)) != {width}:
            for line, row in enumerate(batch, len(flat) // width + 1):
                if line > top and any(cell.strip() for cell in row[width:]):
                    raise ReadError(
                        f"has more cells at line {line} than its header has names",
                        remedy=f'Quote cells that hold "{delimiter}", or name every column.',
                    )
                row[:] = row[:width] + [""] * (width - len(row))
        flat.extend(chain.from_iterable(batch))
    if flat[-width] != "\0":
        raise ReadError(f"is cut off inside a quoted cell that starts at line {len(flat) // width}")
    del flat[-width:]
    return flat


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(limits.IN_MEMORY_BYTES - 1)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _agreement(rows: list[list[str]]) -> int:
    """How many rows this delimiter splits into the same number of cells, where that is most of them."""
    widths = Counter(len(row) for row in rows if any(row))
    most = max((times for width, times in widths.items() if width > 1), default=0)
    return most if most > 1 and most + 3 >= widths[1] else 0


def _header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is as full as the data. A title or a comment above it is not."""
    filled = {i: n for i, row in enumerate(rows) if (n := sum(bool(cell.strip()) for cell in row))}
    filled = {i: n for i, n in filled.items() if not re.match(r"#\s+\S+\s|sep=", rows[i][0])}
    if not filled:
        raise ReadError("is empty")
    usual = statistics.median_high(filled.values())
    top = next(i for i, n in filled.items() if n + (not rows[i][0].strip()) >= usual)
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


def _below_header(columns: Sequence[Texts], top: int) -> Table:
    titles = [" ".join(column[top].split()) for column in columns]
    body = [column[top + 1 :] for column in columns]
    kept = [i for i, title in enumerate(titles) if title or (body[i] != "").any()]
    table = Table(
        tuple(titles[i] or f"column {i + 1}" for i in kept),
        tuple(body[i] for i in kept),
        np.arange(top + 2, top + 2 + len(body[0])),
    )
    blank = np.flatnonzero(table.columns[0] == "")
    for column in table.columns[1:]:
        blank = blank[column[blank] == ""]
    if len(columns) == 1:
        # With one column an empty line is a blank value, and dropping it would shift the rows below.
        blank = blank[blank == len(table) - len(blank) + np.arange(len(blank))]
    return table.take(np.delete(np.arange(len(table)), blank)) if blank.size else table


def _grids(data: bytes, data_only: bool) -> dict[str, list[list[str]]]:
    """The sheets that hold anything, with each formula's saved result or else with its text."""
    openpyxl = need("openpyxl", "xlsx", "Reading .xlsx")
    grids = {}
    try:
        for page in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only).worksheets:
            page.reset_dimensions()
            grid = [[cells.cell(value) for value in row] for row in page.iter_rows(values_only=True)]
            if any(map(any, grid)):
                grids[page.title] = grid
    except Exception as error:  # openpyxl passes on whatever its XML parser raises
        raise ReadError(f"is not a readable workbook: {error}") from error
    return grids


def read_xlsx(data: bytes, sheet: str | None) -> Table:
    open_zip(data)
    grids = _grids(data, data_only=True)
    if not grids:
        raise ReadError("is empty")
    if sheet is None:  # a page of notes has one column
        grids = {
            name: g for name, g in grids.items() if sum(sum(map(bool, row)) > 1 for row in g) > 1
        } or grids
    if sheet not in grids and (sheet or len(grids) > 1):
        raise UsageError(f"Which sheet of the workbook? Give --records with {listing(grids, 40, 'or')}.")
    sheet = sheet or next(iter(grids))
    table = _sheet(grids[sheet])
    if not all(map(any, table.columns)):
        # A script saves a formula without its result. Its text is then refused where a number is due.
        formulas = _sheet(_grids(data, data_only=False)[sheet])
        if (formulas.header, len(formulas)) == (table.header, len(table)):
            both = zip(table.columns, formulas.columns, strict=True)
            table = replace(table, columns=tuple(own if any(own) else text for own, text in both))
    return table


def _sheet(grid: list[list[str]]) -> Table:
    width = max(map(len, grid))
    grid = [row + [""] * (width - len(row)) for row in grid]
    columns = [cells.texts(column) for column in zip(*grid, strict=True)]
    return replace(_below_header(columns, _header_row(grid[:_PREVIEW_ROWS])), line_word="row")


def read_parquet(data: bytes) -> Table:
    parquet = need("pyarrow.parquet", "parquet", "Reading Parquet")
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        limits.within(file.metadata.num_rows, limits.ROWS, "rows")
        expanded = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
        limits.within(expanded, limits.IN_MEMORY_BYTES, "bytes once expanded")
        table = file.read().flatten()
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns")
    except (ValueError, OSError, NotImplementedError) as error:
        raise ReadError(f"is not readable Parquet: {error}") from error
    columns = tuple(cells.texts(map(cells.cell, column.to_pylist())) for column in table.columns)
    header = tuple(table.column_names)
    # pandas' unnamed index is the first column of its CSV. Here it comes last, or is only described.
    match index:
        case ["__index_level_0__"] if header[-1] == index[0]:
            header, columns = (UNNAMED, *header[:-1]), (columns[-1], *columns[:-1])
        case [{"name": name, "start": int(start), "step": int(step)}]:
            counted = cells.texts(str(start + row * step) for row in range(table.num_rows))
            header, columns = (str(name or UNNAMED), *header), (counted, *columns)
    return Table(header, columns, np.arange(1, table.num_rows + 1), line_word="row")
