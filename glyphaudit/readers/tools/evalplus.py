"""EvalPlus's eval_results.json."""

from typing import Any

from msgspec import Struct

from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import parsing

_PASSED = ("pass", "success")


class _Solution(Struct):
    base_status: str
    plus_status: str | None = None


class _OldTask(Struct):
    """Each solution's status, and then its tests' details."""

    base: list[tuple[str, Any]]
    plus: list[tuple[str, Any]] = []


def read(file: InputFile) -> Table:
    rows: list[Row] = []
    tasks = parsing.typed(file.json["eval"], dict[str, list[_Solution] | _OldTask], "EvalPlus result")
    for task, solutions in tasks.items():
        for one in _solutions(solutions) if isinstance(solutions, _OldTask) else solutions:
            base = one.base_status in _PASSED
            plus = {} if one.plus_status is None else {"plus": base and one.plus_status in _PASSED}
            rows.append({"task_id": task, **plus, "base": base})
    return table_of(rows)


def _solutions(task: _OldTask) -> list[_Solution]:
    plus = [status for status, _ in task.plus]
    return [_Solution(status, plus[i] if i < len(plus) else None) for i, (status, _) in enumerate(task.base)]
