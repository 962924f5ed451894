"""Where a JSON document keeps its records, going by its shape."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from glyphaudit.model import Question
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.storage import limits

VALUE = "value"
"""The column that holds bare values."""
ID_KEY = re.compile(r"(.*[_.])?(id|uuid)", re.IGNORECASE)
EVERY_KEY, EVERY_ITEM = "*", "[]"
Steps = tuple[str, ...]
_TITLE = re.compile(r"id|label|score|correct|pred|prediction|y_true|y_pred", re.IGNORECASE)
_LOOKED_AT = 20
"""How many entries of a list or a map stand for all of them."""
_MOST_FIELDS = 100
"""A map with more keys than this is no single record."""


class _Place(NamedTuple):
    """A list or a map in the document that could hold the records, and the path to it."""

    steps: Steps
    content: Any

    @property
    def path(self) -> str:
        """The path to these records, as --records takes it."""
        return ".".join(self.steps).replace(".[]", "[]") + ("[]" if isinstance(self.content, list) else "")


def find_records(document: Any) -> Steps | None:
    """The steps to the document's records, or None if it is itself one record."""
    places = list(_places(document, ()))
    # A short list of texts beside numbers, such as a run's tags or references, holds no results.
    if telling := [place for place in places if _may_hold_results(place)]:
        places = telling
    elif _has_numbers(document) and isinstance(document, dict) and len(document) > 2:
        return None
    # A few numbers under plain words may be settings or metrics as well as samples.
    clear = [place for place in places if not _has_words_for_keys(place.content)]
    if not clear:
        return places[0].steps if len(places) == 1 else None
    largest, *others = sorted(clear, key=lambda place: -len(place.content))
    if others and not (_has_ids(largest.content) and len(largest.content) >= 10 * len(others[0].content)):
        paths = [place.path for place in clear]
        raise Question(
            f"Where are the records in the JSON? Give --records with {listing(paths, 20, 'or')}.",
            [{"records": path} for path in paths],
        )
    return largest.steps


def _may_hold_results(place: _Place) -> bool:
    content = place.content
    if not place.steps or len(content) >= _LOOKED_AT or _has_numbers(content) or _has_ids(content):
        return True
    fields = [key for entry in _entries(content) if isinstance(entry, dict) for key in entry]
    return any(map(_TITLE.fullmatch, fields)) or (isinstance(content, dict) and bool(listed_columns(content)))


def holds_table(document: dict[str, Any]) -> bool:
    """Whether a document holds columns, or records that have ids of their own."""
    lists = [item for item in document.values() if isinstance(item, list) and _is_nested(item)]
    if any(map(_has_ids, lists)) or listed_columns(document) or is_by_column(document):
        return True
    inner = (
        place for place in _places(document, ()) if place.steps and not _has_words_for_keys(place.content)
    )
    return not any(map(ID_KEY.fullmatch, document)) and any(map(_may_hold_results, inner))


def _places(value: Any, steps: Steps) -> Iterator[_Place]:
    """Every list or map at or below this value that could hold the records."""
    limits.within(len(steps), limits.NESTING, "levels of nesting")
    if isinstance(value, list) and (not steps or _is_nested(value)):
        yield from _places_inside(value[:_LOOKED_AT], (*steps, EVERY_ITEM)) or [_Place(steps, value)]
    elif isinstance(value, dict):
        items = [item for item in islice(value.values(), _LOOKED_AT) if item is not None]
        if listed_columns(value) or is_by_column(value):
            yield _Place(steps, value)
        elif _are_parts(items):
            yield from _places(max(items, key=len), (*steps, EVERY_KEY))
        elif len(value) == 1 and _are_records(items):
            # One key wraps the records, or else names the only sample.
            inner = [
                one for one in _places(items[0], (*steps, *value)) if not _has_words_for_keys(one.content)
            ]
            yield from inner or ([_Place(steps, value)] if _may_be_samples(value, steps) else [])
        elif _are_records(items):
            found = _places_inside(items, (*steps, EVERY_KEY))
            yield from found or ([_Place(steps, value)] if _may_be_samples(value, steps) else [])
        elif _is_map_of_values(value):
            yield from [_Place(steps, value)] if _may_be_samples(value, steps) else []
        else:
            for key, item in value.items():
                yield from _places(item, (*steps, key))


def _may_be_samples(value: dict[str, Any], steps: Steps) -> bool:
    """Whether a JSON object may map ids to samples.

    A small map among other fields is a detail of its record.
    """
    return not steps or steps[-1] == EVERY_KEY or len(value) > 4


def _places_inside(entries: list[Any], steps: Steps) -> list[_Place]:
    """The lists or maps of samples inside these entries, as in models[].cases[].

    There are none if the entries are themselves the samples.
    """
    records = [entry for entry in entries if isinstance(entry, dict)]
    by_steps: dict[Steps, list[_Place]] = {}
    for record in records:
        for key, item in record.items():
            for place in _places(item, (*steps, key)):
                by_steps.setdefault(place.steps, []).append(place)
    has_results = any(
        isinstance(item, int | float) and not ID_KEY.fullmatch(key)
        for one in records
        for key, item in one.items()
    )
    are_named = any(ID_KEY.fullmatch(key) for one in records for key in one)
    found = []
    for places in by_steps.values():
        largest = max(places, key=lambda place: len(place.content))
        is_longer = len(largest.content) > max(len(entries), _LOOKED_AT - 1) and _has_ids(largest.content)
        is_only_result = not (has_results or are_named or _has_words_for_keys(largest.content))
        if _has_numbers(largest.content) and (is_longer or is_only_result):
            found.append(largest)
    return found


def _entries(content: Any) -> list[Any]:
    return list(islice(content.values() if isinstance(content, dict) else content, _LOOKED_AT))


def _has_numbers(content: Any, depth: int = 0) -> bool:
    if isinstance(content, dict | list):
        return depth < limits.NESTING and any(_has_numbers(one, depth + 1) for one in _entries(content))
    return isinstance(content, int | float)


def _has_ids(content: Any) -> bool:
    if isinstance(content, dict):
        return _are_ids(content)
    return any(ID_KEY.fullmatch(key) for entry in content[:1] if isinstance(entry, dict) for key in entry)


def _are_records(items: list[Any]) -> bool:
    """Whether the items are all objects, and most of them share a field with the largest."""
    if not items or not all(isinstance(item, dict) for item in items):
        return False
    fields = [{(key, isinstance(value, dict)) for key, value in item.items()} for item in items]
    fullest = max(fields, key=len)
    return sum(not fullest.isdisjoint(own) for own in fields) > max(len(items) / 2, len(items) > 1)


def _are_parts(items: list[Any], depth: int = 0) -> bool:
    """Whether each item is a list or a map of the same kind of records, as several models' results are."""
    if len(items) < 2 or len({isinstance(item, dict) for item in items}) > 1:
        return False
    if not all(isinstance(item, dict | list) for item in items):
        return False
    entries = [entry for item in items for entry in _entries(item)]
    if isinstance(items[0], list):
        return _are_records(entries) and _are_records([item[0] for item in items if item])
    if all(len(item) >= _LOOKED_AT and _is_map_of_values(item) and _are_ids(item) for item in items):
        return True
    is_level = max(map(len, items)) > 1 and all(isinstance(entry, dict | list) for entry in entries)
    if is_level and all(_are_records(_entries(item)) for item in items if item) and _are_records(entries):
        return True
    return is_level and depth < limits.NESTING and _are_parts(entries[:_LOOKED_AT], depth + 1)


def _is_map_of_values(value: dict[str, Any]) -> bool:
    """Whether an object maps ids to single values, and is not one record with fields of mixed types."""
    items = [item for item in value.values() if item is not None]
    if not value or any(map(_is_nested, items)) or len({isinstance(item, list) for item in items}) > 1:
        return False
    if _are_ids(value):
        return True
    texts = [item for item in items if isinstance(item, str) and not cells.is_number(item)]
    return not texts or all(isinstance(item, str) for item in items)


def _has_words_for_keys(content: Any) -> bool:
    """Whether it is a small flat object whose keys are words and not ids, as settings or metrics are."""
    return (
        isinstance(content, dict)
        and not any(map(_is_nested, _entries(content)))
        and not listed_columns(content)
        and not _are_ids(content)
    )


def _are_ids(keys: dict[str, Any]) -> bool:
    """Whether the keys are many, or mostly differ only in their digits."""
    if len(keys) > _MOST_FIELDS:
        return True
    shapes = [shape(key) for key in keys]
    return max(map(shapes.count, shapes), default=0) > max(1, len(keys) / 2)


def shape(text: str) -> str:
    """The text with one mark for each run of digits, so that img_007 and img_12 are alike."""
    return re.sub(r"\d+", "#", text)


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(v, dict) for v in value[:1])
    )


def listed_columns(value: dict[str, Any]) -> dict[str, list[Any]]:
    """The columns of a document that holds a list for each. Empty for any other."""
    lists = {key: item for key, item in value.items() if isinstance(item, list) and not _is_nested(item)}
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
    results = [item for key, item in lists.items() if _TITLE.fullmatch(key.removesuffix("s"))]
    lengths = set(map(len, lists.values()))
    if ids is None and len(results) > 1 and len(results[0]) == len(results[1]):
        ids = results[0]
    if ids is not None:
        return {key: item for key, item in lists.items() if len(item) == len(ids)}
    # Lists by id, such as each sample's class scores, are many and short.
    are_columns = len(lists) == len(value) and len(lengths) == 1 and max(lengths) > len(lists)
    return lists if are_columns and not _are_ids(lists) else {}


def is_by_column(value: dict[str, Any]) -> bool:
    """Whether an object is pandas' {column: {index: cell}}, and not a map by id, which has the same shape."""
    title, first = next(iter(value.items()), ("", None))
    if type(first) is not dict or not first or len(value) > limits.COLUMNS:
        return False
    if not all(type(item) is dict and item.keys() == first.keys() for item in value.values()):
        return False
    has_row_numbers = all(map(str.isdigit, first)) and not any(map(str.isdigit, title))
    has_titles = any(map(_TITLE.fullmatch, value))
    return has_titles or (has_row_numbers and len(first) > len(value)) or list(first)[:2] == ["0", "1"]
