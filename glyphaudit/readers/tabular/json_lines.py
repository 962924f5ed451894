"""JSON Lines as a table."""

import codecs
import re
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.json

from glyphaudit.readers import arrow, cells
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import Table, from_arrow, from_records
from glyphaudit.readers.tabular.nested import flat, read_json
from glyphaudit.storage import limits, parsing

_FIRST_LINES = 1000
"""These give the columns of a longer file and their types."""
_TYPES = {
    frozenset({str}): pa.large_string(),
    frozenset({int}): pa.int64(),
    frozenset({bool}): pa.bool_(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset(): pa.large_string(),
}


def read_json_lines(file: InputFile) -> Table:
    """The table in a JSON Lines file. Nested objects give columns with titles such as "metrics.f1"."""
    if re.match(rb"\W{0,3}?(\[\s*\{|\{\s*\n)", file.data):  # one document, whatever its suffix says
        return read_json(file.json, file.records)
    table = _by_arrow(file.data)
    return _line_by_line(file.data) if table is None else table


def _line_by_line(data: bytes) -> Table:
    lines = parsing.json_lines(data)
    return from_records([flat(value) for _, value in lines], (number for number, _ in lines), "line")


def _by_arrow(data: bytes) -> Table | None:
    """The table as Arrow reads it, which is several times faster than line by line.

    It is None unless the file is long and all its records are like the first ones. Reading line by line then
    keeps mixed types, or names the faulty line.
    """
    n_lines = data.count(b"\n") + (not data.endswith(b"\n"))
    if n_lines <= _FIRST_LINES:
        return None
    limits.within(n_lines, limits.ROWS, "lines")
    if not data.isascii():
        parsing.text(data)
    end = 0
    for _ in range(_FIRST_LINES):
        end = data.index(b"\n", end) + 1
    first = [record for _, record in parsing.json_lines(data[:end])]
    titles = {title for record in first for title in flat(record)}
    kind = _type_of(first)
    if kind is None or not pa.types.is_struct(kind):
        return None
    limits.filled_enough(n_lines, len(titles), data.count(b":"))
    try:
        parsed = pyarrow.json.read_json(
            pa.BufferReader(data.removeprefix(codecs.BOM_UTF8)),
            pyarrow.json.ReadOptions(use_threads=False, block_size=2**22),
            pyarrow.json.ParseOptions(pa.schema(kind), unexpected_field_behavior="error"),
            arrow.POOL,
        )
    except pa.ArrowException:
        return None
    if parsed.num_rows != n_lines:  # blank lines would shift the line numbers
        return None
    table = from_arrow(parsed)
    arrays = [one if pa.types.is_floating(one.type) else cells.as_texts(one).arrow for one in table.arrays]
    return replace(table, arrays=tuple(arrays), line_word="line")


def _type_of(values: list[Any]) -> Any:
    """The Arrow type of these values of one field, or None for lists and for mixed types."""
    given = [value for value in values if value is not None]
    kinds = frozenset(map(type, given))
    if kinds != {dict}:
        return _TYPES.get(kinds)
    keys = dict.fromkeys(key for record in given for key in record)
    if not keys or len(keys) > _FIRST_LINES or not all(map(str.isprintable, keys)):
        return None
    types = {key: _type_of([record.get(key) for record in given]) for key in keys}
    return None if any(one is None for one in types.values()) else pa.struct(types)


READER = Reader("JSON Lines", (".jsonl", ".ndjson"), lambda file: [read_json_lines(file)])
