"""JSON as a table: lists, maps by id, and records nested at a path."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from glyphaudit.model import ReadError
from glyphaudit.model.words import listing
from glyphaudit.readers.registry import Reader, UnknownLayout
from glyphaudit.readers.table import UNNAMED, Table, from_records
from glyphaudit.readers.tabular.json_shapes import (
    EVERY_ITEM,
    EVERY_KEY,
    VALUE,
    find_records,
    is_by_column,
    listed_columns,
)
from glyphaudit.readers.tabular.json_shapes import ID_KEY as ID_KEY
from glyphaudit.readers.tabular.json_shapes import holds_table as holds_table
from glyphaudit.storage import limits, parsing

Record = dict[str, object]
_CELL_BYTES = 32
_OBJECTS = frozenset({dict, parsing.Repeated})


class _Gap(NamedTuple):
    """An entry that lacks a key on the path to the records."""

    key: str
    fields: Record
    hint: str


def read_json(document: Any, path: str | None) -> Table:
    """A table of the records at a path such as models[].cases[], where `*` stands for every key.

    Without a path they are searched for. The keys and the fields on the way to them become columns.
    """
    if path is not None:
        steps = path.replace("[]", ".").replace("[*]", ".").split(".")
        return _read_at(document, [step for step in steps if step not in ("", "$")], "id")
    if not isinstance(document, dict | list):
        raise UnknownLayout("holds a single value, not records. Give the result of each sample or run.")
    if (found := find_records(document)) is None:
        return one_record(document)
    levels = found.count(EVERY_KEY)
    # Nothing shows which of several levels of keys names the samples, so none is titled "id".
    table = _read_at(
        document, [step for step in found if step != EVERY_ITEM], f"key {levels + 1}" if levels else "id"
    )
    if found[:1] != (EVERY_KEY,) or "key" not in table.header:
        return table
    return replace(table, header=tuple("key 1" if title == "key" else title for title in table.header))


def one_record(document: Any) -> Table:
    """The document as a table of one row, with titles such as test.accuracy."""
    return from_records([flat(document)] if document else [], [1] if document else [], "record")


def _read_at(document: Any, steps: list[str], id_title: str) -> Table:
    gaps: list[_Gap] = []
    found_records = [
        (outer, _records(value, id_title)) for outer, value in _walk(document, steps, {}, "", gaps)
    ]
    repeated = sum(len(own) * _size(outer) for outer, own in found_records)
    limits.within(repeated, limits.IN_MEMORY_BYTES, "bytes once each record has the fields around it")
    records = [outer | record if outer else record for outer, own in found_records for record in own]
    if gaps and not records:
        raise ReadError(f'has no "{gaps[0].key}" on the path to its records{gaps[0].hint}')
    # Where the entries themselves are the samples, one that lacks the key is a sample with no result.
    ids = [key for key in gaps[0].fields if ID_KEY.fullmatch(key)] if gaps else []
    if any(len({repr(record.get(key)) for record in records}) == len(records) for key in ids):
        records, gaps = [*records, *(gap.fields for gap in gaps)], []
    table = from_records(records, range(1, len(records) + 1), "record")
    if not gaps:
        return table
    names = [next((one for one in gap.fields.values() if isinstance(one, str)), "") for gap in gaps]
    entries = "1 entry" if len(gaps) == 1 else f"{len(gaps):,} entries"
    named = f" ({listing(dict.fromkeys(names))})" if all(names) else ""
    return replace(table, omitted=f'holds {entries}{named} with no "{gaps[0].key}"')


def _size(fields: Record) -> int:
    return sum(_CELL_BYTES + len(str(value)) for value in fields.values())


def _pairs(value: dict[str, Any]) -> list[tuple[str, Any]]:
    return value.pairs if isinstance(value, parsing.Repeated) else list(value.items())


def _walk(
    value: Any, steps: list[str], outer: Record, name: str, gaps: list[_Gap]
) -> Iterator[tuple[Record, Any]]:
    """Each list or map at the end of the `steps`, as a pair: the fields on the way to it, then itself."""
    if not steps:
        yield outer, value
    elif isinstance(value, list):
        for item in value:
            fields = _pairs(item) if isinstance(item, dict) else []
            own = {key: field for key, field in fields if not isinstance(field, dict | list | None)}
            yield from _walk(item, steps, outer | own, name, gaps)
    elif isinstance(value, dict) and steps[0] == "*":
        level = 1 + sum(bool(re.fullmatch(r"key( \d+)?", title)) for title in outer)
        title = name or ("key" if level == 1 else f"key {level}")
        for key, item in _pairs(value):
            if item is None:
                gaps.append(_Gap(key, outer | {title: key}, ""))
            else:
                yield from _walk(item, steps[1:], outer | {title: key}, "", gaps)
    elif isinstance(value, dict) and value.get(steps[0]) is not None:
        for key, item in _pairs(value):
            if key == steps[0]:
                yield from _walk(item, steps[1:], outer, key, gaps)
    else:
        gaps.append(
            _Gap(steps[0], outer, f"; it has {listing(value, 20)}" if isinstance(value, dict) else "")
        )


def _records(value: Any, id_title: str) -> list[Record]:
    if isinstance(value, list):
        return [flat(item) for item in value]
    if not isinstance(value, dict):
        raise ReadError("holds a single value at the path to its records, where a list or a map is expected")
    items = list(value.values())
    if is_by_column(value):
        return [{UNNAMED: row} | {title: cells[row] for title, cells in value.items()} for row in items[0]]
    if columns := listed_columns(value):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [flat(item) | {id_title: key} for key, item in _pairs(value)]


def flat(value: Any, prefix: str = "", depth: int = 0) -> Record:
    """A JSON value as one record, in which nested objects give keys such as "metrics.f1"."""
    if not isinstance(value, dict):
        return {VALUE: value}
    if isinstance(value, parsing.Repeated):
        raise ReadError(f"has a record that gives a key twice, among {listing(value)}")
    if not prefix and _OBJECTS.isdisjoint(map(type, value.values())):
        return value
    limits.within(depth, limits.NESTING, "levels of nesting")
    record: Record = {}
    for key, item in value.items():
        if isinstance(item, dict):
            limits.within((len(prefix) + len(key)) * len(item), limits.SOURCE_BYTES, "bytes of column names")
            record |= flat(item, f"{prefix}{key}.", depth + 1)
        else:
            record[prefix + key] = item
    return record


JSON = Reader("JSON", (".json",), lambda file: [read_json(file.json, file.records)])
