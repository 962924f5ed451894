"""The event log of OpenAI evals."""

from typing import Any

from msgspec import Struct

from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, numbers_in, table_of
from glyphaudit.storage import parsing


class _Line(Struct):
    sample_id: str | None = None
    type: str = ""
    data: Any = None
    final_report: dict[str, Any] | None = None


def read(file: InputFile) -> Table:
    """A row for each match, or for each sample that has none. A sample that was never scored is blank."""
    lines = parsing.typed(
        [one for _, one in parsing.json_lines(file.data)], list[_Line], "log of OpenAI evals"
    )
    by_sample: dict[str, list[_Line]] = {}
    for line in lines:
        if line.sample_id is not None and isinstance(line.data, dict):
            by_sample.setdefault(line.sample_id, []).append(line)
    rows: list[Row] = []
    for sample, events in by_sample.items():
        metrics = {k: v for one in events if one.type == "metrics" for k, v in numbers_in(one.data).items()}
        matches = [{"correct": one.data.get("correct")} for one in events if one.type == "match"]
        is_scored = bool(matches or metrics)
        status = "error" if not is_scored and any(one.type == "error" for one in events) else "ok"
        rows += [{"sample_id": sample, **match, **metrics, "status": status} for match in matches or [{}]]
    report = next((line.final_report for line in lines if line.final_report), {})
    has_accuracy = any("accuracy" in row for row in rows)
    return table_of(rows, report if has_accuracy else report | {"correct": report.get("accuracy")})
