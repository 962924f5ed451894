"""The report of SWE-bench's harness."""

from dataclasses import replace

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.model.words import listing
from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import parsing


class _Report(Struct):
    resolved_ids: list[str]
    unresolved_ids: list[str]
    completed_ids: list[str] = []
    empty_patch_ids: list[str] = []
    error_ids: list[str] = []
    infra_failure_ids: list[str] = []
    incomplete_ids: list[str] = []
    resolved_instances: int | None = None
    total_instances: int | None = None


def read(file: InputFile) -> Table:
    """A row for each task that has an outcome.

    The report's "submitted_ids" is not used, since it may list tasks that are not in the data set.
    """
    report = parsing.typed(file.json, _Report, "SWE-bench report")
    resolved, errors, broken = set(report.resolved_ids), set(report.error_ids), set(report.infra_failure_ids)
    if both := sorted(resolved.intersection(report.unresolved_ids)):
        raise ReadError(f"lists {listing(both)} as both resolved and unresolved")
    submitted = resolved.union(report.unresolved_ids, report.completed_ids, report.empty_patch_ids, errors)
    others = set(report.incomplete_ids) - submitted
    for key, stated, held in (
        ("resolved_instances", report.resolved_instances, len(resolved)),
        ("total_instances", report.total_instances, len(submitted) + len(others)),
    ):
        if stated not in (None, held):
            raise ReadError(f'says that "{key}" is {stated:,}, and its lists hold {held:,}')
    # An error is mostly a patch that does not apply, and so a failure of the model's own.
    rows: list[Row] = [
        {"instance_id": one, "resolved": one in resolved, "status": "error" if one in broken else "ok"}
        for one in sorted(submitted)
    ]
    omitted = f"lists {len(others):,} more that were never submitted, beside its {len(rows):,} tasks"
    return replace(table_of(rows), omitted=omitted if others else None)
