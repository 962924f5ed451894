"""Whether a mapping from Python names the variants, or is itself one table of results."""

import os
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from glyphaudit.meaning import titles
from glyphaudit.model.words import canonical

_ONLY_A_COLUMN = titles.any_of(
    re.compile(r"(.*_)?ids?"), titles.ID, titles.ROW_NUMBER, titles.LABEL, titles.SEED
)
_LIKE_A_PATH = re.compile(r"[/\\*:]|\.[A-Za-z]\w{1,7}$")


def _is_path(value: Any) -> bool:
    if isinstance(value, str):
        return os.path.lexists(value) or _LIKE_A_PATH.search(value) is not None
    return isinstance(value, os.PathLike)


def _is_cell(value: Any) -> bool:
    return value is None or np.isscalar(value) or getattr(value, "ndim", None) == 0


def _is_column(value: Any) -> bool:
    if isinstance(value, list | tuple | range):
        return len(value) > 0 and _is_cell(value[0])
    return getattr(value, "ndim", None) == 1 and len(value) > 0


def _holds_text(column: Any) -> bool:
    return isinstance(next(iter(column)), str)


def is_one_table(mapping: Mapping[Any, Any], named_columns: Collection[str]) -> bool:
    """Whether the mapping is one table (values by id, or columns by title), and not several variants.

    `named_columns` are the titles that options name.
    """
    values = list(mapping.values())
    if not values or all(map(_is_path, values)):
        return False
    if all(map(_is_cell, values)):
        # Two or three words are rather the names of folders, misspelt.
        return len(values) > 3 or not any(isinstance(value, str) for value in values)
    if all(isinstance(value, Mapping) for value in values):
        return len(values) > max(map(len, values))
    if not all(map(_is_column, values)):
        return False
    has_role = any(
        str(key) in named_columns or _ONLY_A_COLUMN.fullmatch(canonical(str(key))) for key in mapping
    )
    return has_role or len(set(map(_holds_text, values))) > 1
