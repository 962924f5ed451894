"""pandas DataFrames and Series as tables."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from glyphaudit.readers import arrow, cells
from glyphaudit.readers.table import UNNAMED, Table, from_arrow
from glyphaudit.readers.tabular.nested import VALUE


def from_pandas(data: Any) -> Table:
    """A named index, a MultiIndex or the index of a Series is the id, and `Table.index` names it.

    A DataFrame's unnamed index is its first column, as in the CSV that pandas would write.
    """
    levels = [data.index.get_level_values(level) for level in range(data.index.nlevels)]
    titles = [f"level_{i}" if level.name is None else str(level.name) for i, level in enumerate(levels)]
    if titles == ["level_0"]:
        titles = ["id" if data.ndim == 1 else UNNAMED]
    index = None if titles == [UNNAMED] else "+".join(titles)
    if data.ndim == 1:
        data = data.to_frame(VALUE if data.name is None or str(data.name) in titles else data.name)
    for title in data.columns:
        titles.append(".".join(filter(None, map(str, title))) if isinstance(title, tuple) else str(title))
    arrays = [_array(column) for column in (*levels, *(column for _, column in data.items()))]
    return replace(from_arrow(pa.Table.from_arrays(arrays, titles)), index=index)


def _array(column: Any) -> arrow.ArrowArray:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # values of several types
        values = zip(column.tolist(), column.isna(), strict=True)
        return arrow.from_strings("" if blank else cells.cell(value) for value, blank in values)
