"""EvalPlus's eval_results.json."""

from typing import Any

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import parsing

_PASSED, _FAILED = ("pass", "success"), ("fail", "failed", "timeout", "timed out")


class _Solution(Struct):
    base_status: str
    plus_status: str | None = None


class _OldTask(Struct):
    """Each solution's status, and then its tests' details."""

    base: list[tuple[str, Any]]
    plus: list[tuple[str, Any]] = []


def read(file: InputFile) -> Table:
    """A row for each solution, which says whether it passed the base tests and the extra ones."""
    rows: list[Row] = []
    tasks = parsing.typed(file.json["eval"], dict[str, list[_Solution] | _OldTask], "EvalPlus result")
    for task, solutions in tasks.items():
        for one in _solutions(solutions) if isinstance(solutions, _OldTask) else solutions:
            base = _has_passed(one.base_status)
            plus = {} if one.plus_status is None else {"plus": _has_passed(one.plus_status) and base}
            rows.append({"task_id": task, **plus, "base": base})
    return table_of(rows)


def _has_passed(written: str) -> bool:
    if (status := written.strip().lower()) not in (*_PASSED, *_FAILED):
        raise ReadError(f'has the status "{written}", where EvalPlus writes pass, fail or timeout')
    return status in _PASSED


def _solutions(task: _OldTask) -> list[_Solution]:
    plus = [status for status, _ in task.plus]
    return [_Solution(status, plus[i] if i < len(plus) else None) for i, (status, _) in enumerate(task.base)]
