"""Excel workbooks."""

import io
from dataclasses import replace

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.readers.headers import PREVIEW_ROWS, below_header, header_row
from glyphaudit.readers.registry import Reader
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.extras import need
from glyphaudit.storage.zips import open_zip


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
        # A script saves a formula without its result. Its text is then refused where a number is expected.
        formulas = _sheet(_grids(data, data_only=False)[sheet])
        if (formulas.header, len(formulas)) == (table.header, len(table)):
            both = zip(table.columns, formulas.columns, strict=True)
            table = replace(table, arrays=tuple((own if any(own) else text).arrow for own, text in both))
    return table


def _sheet(grid: list[list[str]]) -> Table:
    width = max(map(len, grid))
    grid = [row + [""] * (width - len(row)) for row in grid]
    top = header_row(grid[:PREVIEW_ROWS])
    columns = [Texts(column) for column in zip(*grid[top:], strict=True)]
    return replace(below_header(columns, np.arange(top, len(grid)) + 1), line_word="row")


READER = Reader("Excel", (".xlsx",), lambda file: [read_xlsx(file.data, file.records)])
