"""Find the header in a sheet of cells, and the table below it."""

import re
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.model import ReadError
from glyphaudit.readers import cells
from glyphaudit.readers.registry import UnknownLayout
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular.json_shapes import VALUE, shape
from glyphaudit.readers.texts import Texts

PREVIEW_ROWS = 60
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?%?", re.IGNORECASE)
_USUAL_TITLE = re.compile(
    r"(.*[_ ])?(id|name|index)|file|image|sample|case|model|method|seed|label", re.IGNORECASE
)


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The row at which the table starts: the first that is as full as the data.

    A title or a comment above it is not.
    """
    filled = {i: n for i, row in enumerate(rows) if (n := sum(bool(cell.strip()) for cell in row))}
    filled = {i: n for i, n in filled.items() if not re.match(r"#\s+\S+\s|sep=", rows[i][0])}
    if not filled:
        raise ReadError("is empty")
    usual = statistics.median_high(filled.values())
    top = next(i for i, n in filled.items() if n + (not rows[i][0].strip()) >= usual)
    # Above a sample may lie a header with blank titles, or a sample with blank cells.
    while top - 1 in filled and starts_with_sample(rows[top:]):
        if filled[top - 1] == 1 and not starts_with_sample(rows[top - 1 :]):
            break
        top -= 1
    return top


def starts_with_sample(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is like those below it, so that the table has no header."""
    first = [cell.strip() for cell in rows[0]]
    if len(first) > 1 and first == ["", *map(str, range(len(first) - 1))]:
        return False  # as pandas writes an array
    ids = [shape(row[0].strip()) for row in rows[1:] if row]
    if first and not _is_value(first[0]) and shape(first[0]) != first[0] and set(ids) == {shape(first[0])}:
        return True  # whatever its result is, which may be an error's text
    numbers, has_like_id = [], False
    for place, cell in enumerate(first):
        below = [row[place].strip() for row in rows[1:] if len(row) > place]
        below = [one for one in below if one.lower() not in cells.BLANKS]
        if cell.lower() in cells.BLANKS:
            continue
        if _is_value(cell):
            numbers.append((cell, below))
        elif below and shape(cell) != cell and shape(cell) in map(shape, below):
            has_like_id = True
        elif _USUAL_TITLE.fullmatch(cell) or _is_unlike(cell, below):
            return False
    return not _are_numbered_titles(numbers, first) if numbers else has_like_id


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in ("true", "false", "inf", "-inf")


def _is_unlike(text: str, below: list[str]) -> bool:
    """Whether a cell looks like a title: text over numbers, or no digit over texts that have one."""
    if sum(map(_is_value, below)) * 2 > len(below):
        return True
    return (
        text not in below
        and shape(text) == text
        and sum(shape(one) != one for one in below) > 0.9 * len(below)
    )


def _are_numbered_titles(numbers: list[tuple[str, list[str]]], row: list[str]) -> bool:
    """Whether a row's numbers, each with the cells below it, name classes, seeds or thresholds."""
    if any(below and not any(map(_is_value, below)) for _, below in numbers):
        return True
    is_shorter = all(below and _decimals(cell) < min(map(_decimals, below)) for cell, below in numbers)
    are_whole = not any(_decimals(cell) for cell, _ in numbers)
    if is_shorter and (are_whole or len({cell for cell, _ in numbers}) == len(numbers) > 1):
        return True
    if row == list(map(str, range(len(row)))):
        if any(_decimals(one) for _, below in numbers[1:] for one in below):
            return True
        raise UnknownLayout(
            f'starts with "{",".join(row[:5])}", which could be a sample or the titles that pandas gives '
            "to an array's columns. Name the columns in the first row."
        )
    return False


def _decimals(number: str) -> int:
    match = re.search(r"[.,](\d+)", number)
    return len(match[1]) if match else 0


def as_table(columns: Sequence[Texts], lines: NDArray[np.integer[Any]], has_header: bool) -> Table:
    """The cells as a table, without its empty rows and columns. A column with no title gets its number."""
    titles = [" ".join(column[0].split()) if has_header else "" for column in columns]
    if titles == [""] and not has_header:
        titles = [VALUE]
    start = int(has_header)
    kept = [i for i, title in enumerate(titles) if title or (columns[i][start:] != "").any()]
    header = tuple(titles[i] or f"column {i + 1}" for i in kept)
    table = Table(header, tuple(columns[i][start:].arrow for i in kept), lines[start:])
    blank = np.arange(len(table))
    for column in table.columns:
        blank = blank[(column if len(blank) == len(table) else column[blank]) == ""]
    if len(columns) == 1:
        # With one column an empty line is a blank value, and dropping it would shift the rows below.
        blank = blank[blank == len(table) - len(blank) + np.arange(len(blank))]
    return table.take(np.delete(np.arange(len(table)), blank)) if blank.size else table
