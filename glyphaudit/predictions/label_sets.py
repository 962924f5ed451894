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
NOT_MEASURED = " (not measured)"
"""The suffix of a label, in a list of true labels, of which it is unknown whether it applies."""
_LIST = re.compile(r"\[.*\]", re.DOTALL)
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|([^,\s]+)""")


def from_indicators(flags: Floats, classes: Sequence[str] | None, path: str) -> Texts:
    """Each row's label or list of labels, from a column of 0 and 1 for each class.

    A list also names the labels whose cells are blank, so two files agree only if they leave the same ones
    blank.
    """
    blank = np.isnan(flags)
    if not np.isin(flags[~blank], (0, 1)).all():
        raise UsageError(
            f"{path} holds several values a row that are not 0 or 1. glyphaudit scores one value a sample; "
            "for anything else, give it a table with each sample's score."
        )
    names = classes or [str(number) for number in range(flags.shape[1])]
    known = np.asarray(~blank.all(axis=1))
    if (flags[known].sum(axis=1) == 1).all():
        return Texts.where(known, Texts(names)[np.nan_to_num(flags).argmax(axis=1)], "")
    written = np.array([*names, *(name + NOT_MEASURED for name in names)])
    listed = np.hstack([flags == 1, blank])
    # Most rows repeat an earlier one's labels, so each different list is written once.
    packed = np.ascontiguousarray(np.packbits(listed, axis=1))
    _, first, codes = np.unique(
        packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True
    )
    lists = Texts(json.dumps(sorted(written[row].tolist()), ensure_ascii=False) for row in listed[first])
    return lists[codes]


def splitter(values: set[str]) -> Split | None:
    """The function that splits cells like these into labels; None where each cell is one label."""
    if values and all(map(_LIST.fullmatch, values)):
        lists = [_items(value) for value in values]
        lengths = set(map(len, lists))
        items = {item.lower() for own in lists for item in own}
        is_vector = len(lengths) == 1 and min(lengths) > 1 and items <= {"0", "1", *cells.BLANKS}
        return _places if is_vector else _items
    listed = {item for value in values if _LIST.fullmatch(value) for item in _items(value)}
    if listed and listed & values:  # one file writes lists, and another joins the same names
        return lambda value: _items(value if _LIST.fullmatch(value) else f"[{re.sub('[|;]', ',', value)}]")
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
    items = enumerate(_items(value))
    return [str(place) + ("" if item == "1" else NOT_MEASURED) for place, item in items if item != "0"]
