"""Excel workbooks."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any
from zipfile import ZipFile

import numpy as np

from glyphaudit.model import Question, ReadError
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.readers.registry import Reader
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular.headers import PREVIEW_ROWS, as_table, header_row, starts_with_sample
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits
from glyphaudit.storage.extras import need
from glyphaudit.storage.zips import member, open_zip

Grid = list[list[str]]


def read_xlsx(data: bytes, choice: str | None) -> list[Table]:
    """The tables in a workbook.

    `choice` names a sheet. Several names with commas between them, or *, give a variant for each sheet.
    """
    archive = open_zip(data, ratio=limits.SHEET_RATIO)
    grids = _grids(data, _saved_result, data_only=True)
    names = _chosen(grids, choice)
    parts = (member(archive, name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
    has_formulas = any(re.search(rb"<(\w+:)?f[ >]", part) for part in parts)
    if has_formulas:
        placeholders = {"", "0"} if _asks_for_calculation(archive) else {""}
        formulas = _grids(data, _formula, data_only=False)
        for name in formulas.keys() & names:
            _restore_uncalculated(grids[name], formulas[name], placeholders)
    return [
        replace(_sheet(grids[name]), has_formulas=has_formulas, variant=name if len(names) > 1 else None)
        for name in names
    ]


def _saved_result(cell: Any) -> str:
    return cells.cell(cell.value)


def _formula(cell: Any) -> str:
    return str(getattr(cell.value, "text", cell.value)) if cell.data_type == "f" else ""


def _grids(data: bytes, text: Callable[[Any], str], data_only: bool) -> dict[str, Grid]:
    """The `text` of every cell, for the sheets that have any."""
    openpyxl = need("openpyxl", "xlsx", "Reading .xlsx")
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")  # of styles and extensions
    grids = {}
    try:
        for page in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only).worksheets:
            page.reset_dimensions()
            grid = _grid(page, text)
            if any(map(any, grid)):
                grids[page.title] = grid
    except (ReadError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its XML parser raises
        raise ReadError(f"is not a readable workbook: {error}") from error
    return grids


def _grid(page: Any, text: Callable[[Any], str]) -> Grid:
    """A sheet's cells as rows of text.

    The size limits are checked row by row, since a small file can place a cell very far out, or repeat one
    long text in many cells.
    """
    grid: Grid = []
    width = given = size = 0
    for row in islice(page.iter_rows(), limits.SHEET_ROWS + 1):
        grid.append(texts := [""] * len(row))
        if row and (filled := [column for column, cell in enumerate(row) if cell.value is not None]):
            for column in filled:
                texts[column] = text(row[column])
            width, given, size = max(width, filled[-1] + 1), given + len(filled), size + sum(map(len, texts))
            limits.filled_enough(len(grid), width, given)
            limits.within(size, limits.IN_MEMORY_BYTES, "bytes once expanded")
    limits.within(len(grid), limits.SHEET_ROWS, "rows")
    return grid


def _chosen(grids: dict[str, Grid], choice: str | None) -> list[str]:
    if not grids:
        raise ReadError("is empty")
    if choice in grids:
        return [choice]
    # A page of notes has one column.
    tables = [name for name, grid in grids.items() if sum(sum(map(bool, row)) > 1 for row in grid) > 1]
    tables = tables or list(grids)
    if choice == "*" or (choice is None and len(tables) == 1):
        return tables
    names = list(dict.fromkeys(name.strip() for name in (choice or "").split(",")))
    if not grids.keys() >= set(names):
        offered = list(grids) if choice else tables
        message = f"Which sheet of the workbook? Give --records with {listing(offered, 40, 'or')}"
        if len(tables) > 1:
            offered.append(",".join(tables))
            message += f", or with '{offered[-1]}' if each sheet is a variant"
        raise Question(f"{message}.", [{"records": name} for name in offered])
    return names


def _asks_for_calculation(archive: ZipFile) -> bool:
    """Whether a workbook sets fullCalcOnLoad, so that its formulas' saved results may be false.

    XlsxWriter sets this flag and saves 0 as each result. openpyxl reports it set even when it is not.
    """
    books = (member(archive, name) for name in archive.namelist() if name.endswith("workbook.xml"))
    return any(re.search(rb'fullCalcOnLoad="(1|true)"', book) for book in books)


def _restore_uncalculated(grid: Grid, formulas: Grid, placeholders: set[str]) -> None:
    """Write the formulas into the grid, in each column where none of them has a saved result.

    Reading that column as numbers then gives an error that names the cause.
    """
    by_column = defaultdict(list)
    for row, texts in enumerate(formulas):
        for column, text in enumerate(texts):
            if text:
                by_column[column].append(row)
    for column, rows in by_column.items():
        if all(grid[row][column] in placeholders for row in rows):
            for row in rows:
                grid[row][column] = formulas[row][column]


def _sheet(grid: Grid) -> Table:
    """A sheet as a table, without the blank cells to the right and below that formatting may have made."""
    width = max(column for row in grid for column, text in enumerate(row, 1) if text)
    height = max(number for number, row in enumerate(grid, 1) if any(row))
    grid = [row[:width] + [""] * (width - len(row)) for row in grid[:height]]
    top = header_row(grid[:PREVIEW_ROWS])
    columns = [Texts(column) for column in zip(*grid[top:], strict=True)]
    has_header = not starts_with_sample(grid[top:PREVIEW_ROWS])
    return replace(as_table(columns, np.arange(top, len(grid)) + 1, has_header), line_word="row")


READER = Reader("Excel", (".xlsx",), lambda file: read_xlsx(file.data, file.records))
