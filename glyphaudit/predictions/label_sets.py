"""Several labels in one cell: a list of names, a vector of 0 and 1, or names joined by "|", ";" or ","."""

import json
import re
from collections.abc import Callable, Sequence

import numpy as np

from glyphaudit.core import Floats
from glyphaudit.model import UsageError
from glyphaudit.readers import cells
from glyphaudit.readers.texts import Texts

Split = Callable[[str], list[str]]
_LIST = re.compile(r"\[.*\]", re.DOTALL)
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|([^,\s]+)""")


def from_indicators(flags: Floats, classes: Sequence[str] | None, path: str) -> Texts:
    """From a column of 0 and 1 for each class to each row's label, or list of labels. NaN gives a blank."""
    known = np.asarray(~np.isnan(flags).any(axis=1))
    if not np.isin(flags[known], (0, 1)).all():
        raise UsageError(
            f"{path} holds several values a row that are not 0 or 1. glyphaudit scores one value a sample; "
            "for anything else, give it a table with each sample's score."
        )
    names = np.array(classes or [str(number) for number in range(flags.shape[1])])
    if (flags[known].sum(axis=1) == 1).all():
        return Texts.where(known, Texts(names.tolist())[flags.argmax(axis=1)], "")
    lists = (json.dumps(sorted(names[row == 1].tolist()), ensure_ascii=False) for row in flags)
    return Texts.where(known, Texts(lists), "")


def splitter(values: set[str]) -> Split | None:
    """How to take these distinct cells apart; None where each is one label."""
    if values and all(map(_LIST.fullmatch, values)):
        lists = [_items(value) for value in values]
        lengths = set(map(len, lists))
        is_vector = len(lengths) == 1 and min(lengths) > 1 and all(set(own) <= {"0", "1"} for own in lists)
        return _places if is_vector else _items
    for mark in "|;,":
        joined = [[part.strip() for part in value.split(mark)] for value in values if mark in value]
        parts = {part for own in joined for part in own}
        # Joined names are labels only if they also stand alone. "1,5" is a number, and "Paris, TX" a name.
        is_decimal = mark == "," and all(map(str.isdecimal, parts)) and all(len(own) == 2 for own in joined)
        if len(parts & values) >= max(2, len(parts) / 2) and not is_decimal:
            return lambda value, mark=mark: [part.strip() for part in value.split(mark) if part.strip()]  # type: ignore[misc]
    return None


def _items(value: str) -> list[str]:
    found = _ITEM.findall(value[1:-1])
    return [
        cells.label(json.loads(f'"{quoted}"') if "\\" in quoted else quoted or "".join(rest))
        for quoted, *rest in found
    ]


def _places(value: str) -> list[str]:
    return [str(place) for place, item in enumerate(_items(value)) if item == "1"]
