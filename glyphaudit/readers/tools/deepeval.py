"""DeepEval's test runs."""

from dataclasses import replace
from typing import Any

from msgspec import Struct

from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Declared, Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import parsing


class _Metric(Struct):
    name: str = ""
    metric: str = ""
    """The name, in older versions."""
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    error: Any = None


class _Case(Struct, rename="camel"):
    name: str = ""
    input: str | None = None
    success: bool | None = None
    metrics_data: list[_Metric] | None = None
    metrics_metadata: list[_Metric] | None = None

    @property
    def metrics(self) -> list[_Metric]:
        return self.metrics_data or self.metrics_metadata or []


class _Run(Struct, rename="camel"):
    test_cases: list[_Case]
    conversational_test_cases: list[_Case] = []


def read(file: InputFile) -> Table:
    """A row for each test case, with a column for each metric."""
    run = parsing.typed(file.json.get("testRunData", file.json), _Run, "DeepEval test run")
    cases = [*run.test_cases, *run.conversational_test_cases]
    # Bias, toxicity and hallucination changed direction between versions, so the verdicts must show it.
    directions = {
        one.name or one.metric: (one.score > one.threshold) == one.success
        for case in cases
        for one in case.metrics
        if one.score is not None and one.threshold is not None and one.success is not None
        if one.score != one.threshold and not one.error
    }
    return replace(table_of(list(map(_row, cases))), declared=Declared(higher_is_better=directions))


def _row(case: _Case) -> Row:
    """A test case as a row. The input is the id, since a case's default name is only its position."""
    has_failed = any(one.error for one in case.metrics)
    row: Row = {"input": case.input or case.name, "success": None if has_failed else case.success}
    for one in case.metrics:
        title = one.name or one.metric
        while title in row:  # the same metric under other settings
            title += " again"
        row[title] = None if one.error else one.score
    return row | {"status": "error" if has_failed else "ok"}
