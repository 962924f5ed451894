"""Tell a JSON object of metrics from one that maps ids to scores. Only the keys differ."""

from dataclasses import replace

from glyphaudit.metrics import registry
from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular import nested

_MOST_FIELDS = 200


def as_summary(file: InputFile, table: Table) -> Table:
    """One row for the whole document if what was read as its ids are metrics or splits; else the table."""
    if file.suffix != ".json" or file.records or "id" not in table.header or len(table) > _MOST_FIELDS:
        return table
    if not isinstance(file.json, dict):
        return table
    ids = table.column("id").tolist()
    record = nested.one_record(file.json) if _are_fields(ids) else None
    # The ids must have been keys, and not the values of a field named id.
    if record is None or not all(any(one in title for title in record.header) for one in ids):
        return table
    return replace(record, path=table.path)


def _are_fields(ids: list[str]) -> bool:
    fields = [one for one in ids if one.lower() in registry.SPLITS or registry.of_column(one)]
    # A map by id may carry a summary of its own, and a run's metrics come with settings such as lr.
    numbered = [one for one in ids if one not in fields and any(map(str.isdigit, one))]
    return len(fields) * 4 >= len(ids) and len(numbered) < len(fields)
