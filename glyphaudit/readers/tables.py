"""Any tabular file, by its suffix."""

from dataclasses import replace
from pathlib import PurePosixPath

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.readers import nested, sheets
from glyphaudit.readers.table import Table
from glyphaudit.storage import parsing
from glyphaudit.storage.stream import naming

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".json")


def read_table(ref: str, data: bytes, records: str | None = None) -> Table:
    """`records` is the path to the records in JSON, or the sheet of a workbook."""
    with naming(ref):
        match PurePosixPath(ref).suffix.lower():
            case ".xlsx":
                table = sheets.read_xlsx(data, records)
            case ".parquet":
                table = sheets.read_parquet(data)
            case ".jsonl" | ".ndjson":
                table = nested.read_json_lines(data)
            case ".json":
                table = nested.read_json(parsing.parse_json(parsing.text(data)), records)
            case ".csv" | ".tsv" | ".tab" | ".txt":
                table = sheets.read_delimited(data)
            case _:
                raise UsageError(
                    f"{ref} is not in a format that glyphaudit reads. "
                    f"Tables may be {listing(SUFFIXES, 20, 'or')}."
                )
    return named(table, ref)


def named(table: Table, ref: str) -> Table:
    if not len(table):
        raise ReadError("has no rows", ref)
    return replace(table, path=ref)
