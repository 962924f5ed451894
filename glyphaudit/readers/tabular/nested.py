"""JSON and JSON Lines as tables: lists, maps by id, and records nested at a path."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from glyphaudit.model import Question, ReadError
from glyphaudit.model.words import listing
from glyphaudit.readers.registry import Reader
from glyphaudit.readers.table import UNNAMED, Table, from_records
from glyphaudit.storage import limits, parsing

Record = dict[str, object]
VALUE = "value"
"""The column that holds bare values."""
_CELL_BYTES = 32
_TITLE = re.compile(r"id|label|score|correct|pred|prediction|y_true|y_pred", re.IGNORECASE)
_OBJECTS = frozenset({dict, parsing.Repeated})
ID_KEY = re.compile(r"(.*[_.])?(id|uuid)", re.IGNORECASE)


class _Gap(NamedTuple):
    """An entry that lacks a key on the path to the records."""

    key: str
    fields: Record
    hint: str


def read_json_lines(data: bytes) -> Table:
    if re.match(rb"\W{0,3}?\[\s*\{", data):
        raise ReadError("holds one JSON list, not a record a line", remedy="Give it the suffix .json.")
    lines = parsing.json_lines(data)
    return from_records([flat(value) for _, value in lines], (number for number, _ in lines), "line")


def read_json(document: Any, path: str | None) -> Table:
    """`path` is like models[].cases[]; `*` stands for every key. Outer fields become columns."""
    if path is None and isinstance(document, dict) and not _is_table(document):
        found = list(dict.fromkeys(_record_paths(document, "", 0)))
        if not found:
            raise ReadError("holds no list of records and no map by id")
        if len(found) > 1:
            raise Question(
                f"Where are the records in the JSON? Give --records with {listing(found, 20, 'or')}.",
                [{"records": one} for one in found],
            )
        path = found[0]
    steps = [
        step
        for step in (path or "").replace("[]", ".").replace("[*]", ".").split(".")
        if step not in ("", "$")
    ]
    gaps: list[_Gap] = []
    found_records = list(_walk(document, steps, {}, "", gaps))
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


def _nested(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(v, dict) for v in value[:1])
    )


def _columns(value: dict[str, Any]) -> dict[str, list[Any]]:
    """The columns of a document that holds a list for each, one of them the ids. Empty for any other."""
    lists = {key: item for key, item in value.items() if isinstance(item, list) and not _nested(item)}
    names, rows = lists.get("columns"), lists.get("data")
    if names and rows and all(isinstance(row, list) and len(row) == len(names) for row in rows):
        # pandas' "split" layout.
        lists = {str(name): list(cells) for name, cells in zip(names, zip(*rows, strict=True), strict=True)}
        return lists | (
            {"index": value["index"]}
            if isinstance(value.get("index"), list) and len(value["index"]) == len(rows)
            else {}
        )
    ids = next((item for key, item in lists.items() if key.lower() in ("id", "ids", "index")), None)
    return {} if ids is None else {key: item for key, item in lists.items() if len(item) == len(ids)}


def _is_table(value: dict[str, Any]) -> bool:
    items = list(value.values())
    if _columns(value):
        return True
    if items and all(isinstance(item, dict) for item in items):
        return bool(items[0].keys() & items[-1].keys()) and not all(map(_nested, items[0].values()))
    kinds = {isinstance(item, list) for item in items if item is not None}
    return len(kinds) < 2 and not any(map(_nested, items))


def holds_table(document: dict[str, Any]) -> bool:
    """Whether a document holds columns, or records that have ids of their own."""
    lists = [item for item in document.values() if isinstance(item, list) and _nested(item)]
    has_ids = any(ID_KEY.fullmatch(key) for item in lists for key in item[0])
    if has_ids or _columns(document) or _holds_columns(document):
        return True
    return not any(map(ID_KEY.fullmatch, document)) and any(_record_paths(document, "", 0))


def _record_paths(value: Any, prefix: str, depth: int) -> Iterator[str]:
    if depth > limits.NESTING:
        raise ReadError(f"is past a limit: it nests more than {limits.NESTING} levels deep")
    for key, item in value.items() if isinstance(value, dict) else ():
        if isinstance(item, list) and _nested(item):
            yield f"{prefix}{key}[]"
            for entry in item[:20]:  # the first may lack a key that the others have
                yield from _record_paths(entry, f"{prefix}{key}[].", depth + 1)
        elif isinstance(item, dict) and depth == 0 and len(item) > 4 and _is_table(item):
            yield f"{prefix}{key}"
        elif isinstance(item, dict):
            yield from _record_paths(item, f"{prefix}{key}.", depth + 1)


def _walk(
    value: Any, steps: list[str], outer: Record, name: str, gaps: list[_Gap]
) -> Iterator[tuple[Record, list[Record]]]:
    """Each list of records, after the fields that lie around it."""
    if not steps:
        yield outer, _records(value)
    elif isinstance(value, list):
        for item in value:
            fields = _pairs(item) if isinstance(item, dict) else []
            own = {key: field for key, field in fields if not isinstance(field, dict | list | None)}
            yield from _walk(item, steps, outer | own, name, gaps)
    elif isinstance(value, dict) and steps[0] == "*":
        for key, item in _pairs(value):
            yield from _walk(item, steps[1:], outer | {name or "key": key}, "", gaps)
    elif isinstance(value, dict) and value.get(steps[0]) is not None:
        for key, item in _pairs(value):
            if key == steps[0]:
                yield from _walk(item, steps[1:], outer, key, gaps)
    else:
        gaps.append(
            _Gap(steps[0], outer, f"; it has {listing(value, 20)}" if isinstance(value, dict) else "")
        )


def _holds_columns(value: dict[str, Any]) -> bool:
    """pandas writes {column: {index: cell}} by default, which has the same shape as a map by id."""
    items = list(value.values())
    if not items or not all(type(item) is dict and item.keys() == items[0].keys() for item in items):
        return False
    numbered = all(map(str.isdigit, items[0])) and not any(
        character.isdigit() for character in next(iter(value))
    )
    titled = any(_TITLE.fullmatch(key) for key in value)
    return bool(items[0]) and (
        titled or (numbered and len(items[0]) > len(items)) or list(items[0])[:2] == ["0", "1"]
    )


def _records(value: Any) -> list[Record]:
    if isinstance(value, list):
        return [flat(item) for item in value]
    if not isinstance(value, dict):
        raise ReadError("holds a single value, not records")
    items = list(value.values())
    if _holds_columns(value):
        return [{UNNAMED: row} | {title: cells[row] for title, cells in value.items()} for row in items[0]]
    if columns := _columns(value):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [flat(item) | {"id": key} for key, item in _pairs(value)]


def flat(value: Any, prefix: str = "", depth: int = 0) -> Record:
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
JSON_LINES = Reader("JSON Lines", (".jsonl", ".ndjson"), lambda file: [read_json_lines(file.data)])
