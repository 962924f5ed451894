"""What the readers of tools share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from glyphaudit.readers.table import Declared, Table, from_records

Row = dict[str, object]


def table_of(rows: Sequence[Row], means: Mapping[str, Any] | None = None) -> Table:
    """A table of the rows, with those of the file's own `means` that are numbers and have a column."""
    table = from_records(rows, range(1, len(rows) + 1), "record")
    stated = {title: mean for title, mean in numbers_in(means or {}).items() if title in table.header}
    return replace(table, declared=Declared(means=stated))


def numbers_in(fields: Mapping[str, Any]) -> dict[str, float]:
    return {key: value for key, value in fields.items() if isinstance(value, int | float)}
