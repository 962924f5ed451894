"""pandas DataFrames and Series as tables."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from glyphaudit.readers import arrow, cells
from glyphaudit.readers.table import UNNAMED, Table, from_arrow
from glyphaudit.readers.tabular.json_shapes import VALUE

_COUNTED = ("seed", "run", "fold", "split")
"""What numbered columns can stand for, as after a pivot."""


def from_pandas(data: Any) -> Table:
    """A DataFrame or a Series as a table.

    A named index, a MultiIndex or the index of a Series is the id, and `Table.index` names it. An unnamed
    index is the first column, as in the CSV that pandas would write.
    """
    levels = [data.index.get_level_values(level) for level in range(data.index.nlevels)]
    titles = [f"level_{i}" if level.name is None else str(level.name) for i, level in enumerate(levels)]
    if titles == ["level_0"]:
        titles = [UNNAMED]
    index = None if titles == [UNNAMED] and data.ndim == 2 else "+".join(titles)
    if data.ndim == 1:
        data = data.to_frame(VALUE if data.name is None or str(data.name) in titles else data.name)
    if str(data.columns.name).lower() in _COUNTED and data.columns.dtype.kind in "iu":
        data = data.add_prefix(f"{data.columns.name}_")
    for title in data.columns:
        titles.append(".".join(filter(None, map(str, title))) if isinstance(title, tuple) else str(title))
    arrays = [_array(column) for column in (*levels, *(column for _, column in data.items()))]
    return replace(from_arrow(pa.Table.from_arrays(arrays, titles)), index=index)


def _array(column: Any) -> arrow.ArrowArray:
    """A column as an Arrow array. Intervals, periods and values of mixed types become text."""
    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        array = pa.array(column, from_pandas=True)
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if not isinstance(kind, pa.ExtensionType):
            return array
    values = zip(column.tolist(), column.isna(), strict=True)
    return arrow.from_strings("" if blank else cells.cell(value) for value, blank in values)
