"""CSV and TSV. We choose the delimiter and the header from the first lines, and pyarrow parses the file."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from glyphaudit.model import ReadError
from glyphaudit.readers import arrow
from glyphaudit.readers.registry import Reader
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular.headers import PREVIEW_ROWS, below_header, header_row
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits, parsing

_PREVIEW_BYTES = 2**20
_END = "\0"
"""Starts a row that we add below the file. An unclosed quote swallows it."""


def read_delimited(data: bytes) -> Table:
    data = _checked(data)
    delimiter, rows = _preview(data)
    if _has_row_names(data, rows):
        data, rows[0] = delimiter.encode() + data, ["", *rows[0]]
    top = header_row(rows)
    width, newlines = len(rows[top]), data.count(b"\n")
    limits.within(width, limits.COLUMNS, "columns")
    limits.within(newlines, limits.ROWS, "rows")
    limits.filled_enough(newlines, width, len(data))
    skipped = top + sum(cell.count("\n") for row in rows[:top] for cell in row)
    body = _without_padding(data.split(b"\n", skipped)[-1], delimiter)
    columns = _columns(body, delimiter, width, skipped + 1)
    lines = np.arange(len(columns[0]), dtype=np.int32) + skipped + 1
    if lines[-1] < newlines + (not data.endswith(b"\n")):  # some quoted cells span lines
        spans = np.sum([arrow.to_numpy(pc.count_substring(one.arrow, "\n")) for one in columns], axis=0)
        lines[1:] += np.cumsum(spans)[:-1]
    return replace(below_header(columns, lines), comma_is_decimal=delimiter == ";")


def _checked(data: bytes) -> bytes:
    """Valid UTF-8 with no byte order mark, in which every line ends alike."""
    if not data.isascii():
        parsing.text(data)
    if b"\0" in data:
        raise ReadError("holds NUL bytes, so it is not UTF-8 text", remedy="Save it as UTF-8.")
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _preview(data: bytes) -> tuple[str, list[list[str]]]:
    """The delimiter that splits the first rows most evenly, and those rows."""
    head = data[:_PREVIEW_BYTES].decode(errors="ignore")
    csv.field_size_limit(max(csv.field_size_limit(), _PREVIEW_BYTES))
    rows = {
        mark: list(islice(csv.reader(io.StringIO(head), delimiter=mark, skipinitialspace=True), PREVIEW_ROWS))
        for mark in ",\t;|"
        if mark == "," or mark in head
    }
    best = max(rows, key=lambda mark: (_agreement(rows[mark]), _agreement(rows[mark]) and mark in "\t;"))
    return best, rows[best]


def _has_row_names(data: bytes, rows: list[list[str]]) -> bool:
    """R's write.table quotes them and the titles, and gives their column no title."""
    is_quoted = re.match(rb'"[^\n]*"\n"', data) is not None
    body = [row for row in rows[1:] if row]
    return is_quoted and set(map(len, body)) == {len(rows[0]) + 1} and any(row[-1] for row in body)


def _agreement(rows: list[list[str]]) -> int:
    """How many rows this delimiter splits into the same number of cells, where that is most of them."""
    widths = Counter(len(row) for row in rows if any(row))
    most = max((times for width, times in widths.items() if width > 1), default=0)
    return most if most > 1 and most + 3 >= widths[1] else 0


def _without_padding(body: bytes, delimiter: str) -> bytes:
    """Drop the spaces that start a cell, after which pyarrow would not see an opening quote."""
    mark = delimiter.encode()
    if b" " not in body or not (body.startswith(b" ") or mark + b" " in body or b"\n " in body):
        return body
    return re.sub(rb'(?<![^%b\n])(?: *+("[^"]*+(?:""[^"]*+)*+"?)| +)' % mark, rb"\1", body)


def _columns(body: bytes, delimiter: str, width: int, first_line: int) -> list[Texts]:
    """Every row's cells. Short rows are filled with blanks, and long ones lose their blank cells."""
    end = ("" if body.endswith(b"\n") else "\n") + _END + delimiter * (width - 1) + "\n"
    columns, uneven = _parse(body + end.encode(), delimiter, width)
    evened = []
    for row in uneven:
        text, *extra = row.text.rsplit(delimiter, max(0, row.actual_columns - width))
        if _END not in row.text and any(cell.strip() not in ("", '""') for cell in extra):
            line = first_line + body.count(b"\n", 0, (b"\n" + body).find(b"\n" + row.text.encode()))
            raise ReadError(
                f"has more cells at line {line} than its header has names",
                remedy=f'Quote cells that hold "{delimiter}", or name every column.',
            )
        evened.append(text + delimiter * (width - row.actual_columns) + "\n")
    if not columns[0] or columns[0][-1] != _END:
        opened = uneven[-1].text if uneven and _END in uneven[-1].text else "".join(c[-1] for c in columns)
        line = first_line + body.count(b"\n") + end.count("\n") - opened.rstrip("\n").count("\n") - 1
        raise ReadError(f"is cut off inside a quoted cell that starts at line {line}")
    if uneven:
        more, _ = _parse("".join(evened).encode(), delimiter, width)
        is_uneven = np.isin(np.arange(len(columns[0]) + len(uneven)), [row.number - 1 for row in uneven])
        order = np.argsort(np.argsort(is_uneven, kind="stable"))
        columns = [Texts.concat(pair)[order] for pair in zip(columns, more, strict=True)]
    return [column[:-1] for column in columns]


def _parse(body: bytes, delimiter: str, width: int) -> tuple[list[Texts], list[Any]]:
    """The columns of the rows that have `width` cells, and the other rows. Only one thread numbers those."""
    titles, uneven = list(map(str, range(width))), []

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=min(len(body), 2**30), column_names=titles),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(titles, pa.large_string())),
        memory_pool=arrow.POOL,
    )
    return [Texts(column) for column in table.columns], uneven


READER = Reader("CSV", (".csv", ".tsv", ".tab", ".txt"), lambda file: [read_delimited(file.data)])
