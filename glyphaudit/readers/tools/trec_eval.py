"""Each query's scores, as trec_eval -q and ir_measures -q print them."""

from glyphaudit.model import ReadError
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of

_SUMMARY = "all"
_NOT_MEANS = ("num_", "gm_", "Num")
"""The summary of these is a sum or a geometric mean."""


def _three_titles(table: Table) -> tuple[str, ...]:
    if len(table.header) < 3:
        raise ReadError("lacks a column: each line needs a query, a measure and a value")
    return table.header[:3]


def query_first(table: Table) -> Table:
    return _by_query(table, *_three_titles(table))


def measure_first(table: Table) -> Table:
    measure, query, value = _three_titles(table)
    return _by_query(table, query, measure, value)


def by_title(table: Table) -> Table:
    return _by_query(table, "query_id", "measure", "value")


def _by_query(table: Table, *titles: str) -> Table:
    """A row for each query, and a column for each measure."""
    rows: dict[str, Row] = {}
    means = {}
    queries, measures, values = table.names(titles[0]), table.names(titles[1]), table.column(titles[2])
    for number, (query, measure, value) in enumerate(zip(queries, measures, values, strict=True)):
        if query == _SUMMARY:
            if cells.is_plain_number(value) and not measure.startswith(_NOT_MEANS):
                means[measure] = float(value)
        elif measure in rows.setdefault(query, {"query_id": query}):
            raise ReadError(f"gives {measure} of the query {query} a second time at {table.place(number)}")
        else:
            rows[query][measure] = value
    return table_of(list(rows.values()), means)
