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
from glyphaudit.readers import arrow, cells
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular.headers import PREVIEW_ROWS, as_table, header_row, starts_with_sample
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits, parsing

_PREVIEW_BYTES = 2**20
_BLOCK_BYTES = 2**19
_FEWEST_SWALLOWED = 3
_END = "\0"
"""Starts a row that we add below a file that has quotes. If the row is lost, a quote was never closed."""
_QUOTED_CELL = re.compile(rb'(?<![^\t\n]) *"[^"]*+(?:""[^"]*+)*+"(?= *(?:[\t\n]|\Z))')


def read_delimited(data: bytes) -> Table:
    """The table in a CSV or TSV file, with every cell as text."""
    data = _normalised(data)
    delimiter, rows = _preview(data)
    if not _even_rows(rows) and _is_space_separated(rows):
        data = re.sub(rb"(?<=[^ \n]) +(?=[^ \n])", b"\t", data)
        delimiter, rows = _preview(data)
    has_quoting = delimiter != "\t" or _quotes_cells(data)
    if delimiter == "\t":
        rows = _first_rows(data, delimiter, has_quoting)
    if _has_row_names(data, rows):
        data, rows[0] = delimiter.encode() + data, ["", *rows[0]]
    top = header_row(rows)
    has_header = not starts_with_sample(rows[top:])
    width = len(rows[top]) if has_header else max(map(len, rows[top:]))
    newlines = data.count(b"\n")
    limits.within(width, limits.COLUMNS, "columns")
    limits.within(newlines, limits.ROWS, "rows")
    limits.filled_enough(newlines, width, len(data))
    skipped = top + sum(cell.count("\n") for row in rows[:top] for cell in row)
    body = _without_padding(data.split(b"\n", skipped)[-1], delimiter)
    columns = _columns(body, delimiter, width, skipped + 1, has_quoting)
    lines = np.arange(len(columns[0]), dtype=np.int32) + skipped + 1
    if lines[-1] < newlines + (not data.endswith(b"\n")):  # some quoted cells span lines
        spans = np.sum([arrow.to_numpy(pc.count_substring(one.arrow, "\n")) for one in columns], axis=0)
        lines[1:] += np.cumsum(spans)[:-1]
        _refuse_swallowed_rows(body, delimiter, width, int(lines[np.argmax(spans)]), int(spans.max()))
    return replace(as_table(columns, lines, has_header), comma_is_decimal=delimiter == ";")


def _refuse_swallowed_rows(body: bytes, delimiter: str, width: int, line: int, span: int) -> None:
    """Raise ReadError where a stray quotation mark has made one cell of many rows.

    The sign is that every line has as many delimiters as a whole row.
    """
    counts = (one.count(delimiter.encode()) for one in io.BytesIO(body) if one.strip())
    if span >= _FEWEST_SWALLOWED and width > 1 and all(count == width - 1 for count in counts):
        raise ReadError(
            f"has a quotation mark at line {line} that makes one cell of the next {span:,} rows",
            remedy="Write the file with a CSV library, which escapes such marks, or as a TSV.",
        )


def _normalised(data: bytes) -> bytes:
    """The file's bytes with no byte order mark, and with line feeds only.

    Raises ReadError unless it is UTF-8.
    """
    if not data.isascii():
        parsing.text(data)
    if b"\0" in data:
        raise ReadError("holds NUL bytes, so it is not UTF-8 text", remedy="Save it as UTF-8.")
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _preview(data: bytes) -> tuple[str, list[list[str]]]:
    """The delimiter that splits the first rows most evenly, and those rows."""
    head = data[:_PREVIEW_BYTES]
    rows = {mark: _first_rows(head, mark, True) for mark in ",\t;|" if mark == "," or mark.encode() in head}
    if "\t" in rows and _even_rows(unquoted := _first_rows(head, "\t", False)) > _even_rows(rows["\t"]):
        # Quoted cells of a CSV may hold tabs too, but then its first line has none.
        rows["\t"] = unquoted if len(unquoted[0]) > 1 or not _even_rows(rows[","]) else rows["\t"]

    def merit(mark: str) -> tuple[bool, int, bool]:
        agreeing = _even_rows(rows[mark])
        splits_all = agreeing > 0 and agreeing == sum(map(any, rows[mark]))
        return splits_all, agreeing, agreeing > 0 and mark in "\t;"

    best = max(rows, key=merit)
    return best, rows[best]


def _first_rows(data: bytes, delimiter: str, has_quoting: bool) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _PREVIEW_BYTES))
    head = io.StringIO(data[:_PREVIEW_BYTES].decode(errors="ignore"))
    rows = csv.reader(
        head,
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
    )
    return list(islice(rows, PREVIEW_ROWS))


def _is_space_separated(rows: list[list[str]]) -> bool:
    """Whether spaces split every row evenly, with a column of numbers, as numpy.savetxt writes them."""
    words = [row[0].split() for row in rows if row and not row[0].startswith("#")]
    if (
        len(words) < 3
        or any(len(row) > 1 for row in rows)
        or len(set(map(len, words))) > 1
        or len(words[0]) < 2
    ):
        return False
    return any(all(map(cells.is_number, column)) for column in zip(*words[1:], strict=True))


def _quotes_cells(data: bytes) -> bool:
    """Whether the quotation marks of a TSV enclose its cells, and are not simply part of its texts."""
    if b'"' not in data:
        return True
    quoted = list(_QUOTED_CELL.finditer(data))
    if spanning := [cell for cell in quoted if b"\n" in cell[0]]:
        # Between two marks that belong to the text lie whole rows. The lines of one cell have fewer tabs.
        tabs = max(
            line.count(b"\t")
            for line in data[: spanning[0].start()].split(b"\n", PREVIEW_ROWS)[:PREVIEW_ROWS]
        )
        lines = [line for cell in spanning[:PREVIEW_ROWS] for line in _lines_around(data, cell) if line]
        return sum(line.count(b"\t") >= tabs for line in lines) <= 0.8 * len(lines)
    # A file that quotes its cells may be cut off inside the last one.
    end = max(data.rfind(b"\n"), quoted[-1].end()) if quoted else len(data)
    return data.count(b'"', 0, end) == sum(cell[0].count(b'"') for cell in quoted)


def _lines_around(data: bytes, cell: re.Match[bytes]) -> list[bytes]:
    end = data.find(b"\n", cell.end())
    return data[data.rfind(b"\n", 0, cell.start()) + 1 : end if end > 0 else None].split(b"\n")


def _has_row_names(data: bytes, rows: list[list[str]]) -> bool:
    """Whether the rows start with names whose column has no title, as R's write.table writes them."""
    is_quoted = re.match(rb'"[^\n]*"\n"', data) is not None
    body = [row for row in rows[1:] if row]
    return is_quoted and set(map(len, body)) == {len(rows[0]) + 1} and any(row[-1] for row in body)


def _even_rows(rows: list[list[str]]) -> int:
    """The number of rows that have the commonest number of cells. It is 0 if that is one cell."""
    widths = Counter(len(row) for row in rows if any(row))
    most = max((times for width, times in widths.items() if width > 1), default=0)
    return most if most > 1 and most + 3 >= widths[1] else 0


def _without_padding(body: bytes, delimiter: str) -> bytes:
    """The rows without the spaces that start a cell, after which pyarrow would miss an opening quote."""
    mark = delimiter.encode()
    if b" " not in body or not (body.startswith(b" ") or mark + b" " in body or b"\n " in body):
        return body
    return re.sub(rb'(?<![^%b\n])(?: *+("[^"]*+(?:""[^"]*+)*+"?)| +)' % mark, rb"\1", body)


def _columns(body: bytes, delimiter: str, width: int, first_line: int, has_quoting: bool) -> list[Texts]:
    """Every row's cells. Short rows are filled with blanks, and long ones lose their blank cells."""
    has_quotes = has_quoting and b'"' in body
    end = "" if body.endswith(b"\n") else "\n"
    if has_quotes:
        end += _END + delimiter * (width - 1) + "\n"
    columns, uneven = _parse(body + end.encode(), delimiter, width, has_quotes)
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
    if has_quotes and (not columns[0] or columns[0][-1] != _END):
        opened = uneven[-1].text if uneven and _END in uneven[-1].text else "".join(c[-1] for c in columns)
        line = first_line + body.count(b"\n") + end.count("\n") - opened.rstrip("\n").count("\n") - 1
        raise ReadError(f"is cut off inside a quoted cell that starts at line {line}")
    if uneven:
        more, _ = _parse("".join(evened).encode(), delimiter, width, has_quotes)
        is_uneven = np.isin(np.arange(len(columns[0]) + len(uneven)), [row.number - 1 for row in uneven])
        order = np.argsort(np.argsort(is_uneven, kind="stable"))
        columns = [Texts.concat(pair)[order] for pair in zip(columns, more, strict=True)]
    return [column[:-1] for column in columns] if has_quotes else columns


def _parse(body: bytes, delimiter: str, width: int, has_quotes: bool) -> tuple[list[Texts], list[Any]]:
    """The columns of the rows that have `width` cells, and the other rows."""
    titles, uneven = list(map(str, range(width))), []

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    # Small blocks are parsed twice as fast. But a row must fit in two, and a quoted cell has no limit.
    block_size = min(len(body), 2**30) if has_quotes or _has_long_line(body) else _BLOCK_BYTES
    columns = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        # With threads, Arrow would not number the uneven rows.
        pyarrow.csv.ReadOptions(use_threads=False, block_size=block_size, column_names=titles),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if has_quotes else False,
            newlines_in_values=has_quotes,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(titles, pa.large_string())),
        memory_pool=arrow.POOL,
    ).columns
    return [Texts(column) for column in columns], uneven


def _has_long_line(body: bytes) -> bool:
    """Whether some whole block of the file holds no line end."""
    starts = range(0, len(body), _BLOCK_BYTES)
    return any(body.find(b"\n", start, start + _BLOCK_BYTES) < 0 for start in starts)


def _looks_like_table(file: InputFile) -> bool:
    """Whether the first lines are text that splits evenly into cells, some of them numbers."""
    head = file.data[:_PREVIEW_BYTES]
    if b"\0" in head:
        return False
    rows = [row for row in _preview(head.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))[1] if row]
    is_even = len(rows) > 2 and _even_rows(rows) == len(rows)
    return (is_even and any(map(cells.is_number, rows[1]))) or _is_space_separated(rows)


READER = Reader("CSV", (".csv", ".tsv", ".tab", ".txt"), lambda file: [read_delimited(file.data)])
OTHER_SUFFIX = replace(READER, suffixes=(), matches=_looks_like_table)
