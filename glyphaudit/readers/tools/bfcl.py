"""BFCL's score files: a line of totals, and then only the entries that failed."""

import posixpath
import re
from typing import Any

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers.registry import InputFile, UnknownLayout
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import limits, parsing

_FILE_NAME = re.compile(r"(?:BFCL_v\d+_)?(.*?)(?:_score)?\.\w+")
_NUMBERED = re.compile(r".*?_(\d+)(-.*)?")
_MOST_ENTRIES = 100_000
"""Far more than any category has. The total is only stated, so a small file could claim any number."""


class _Totals(Struct):
    accuracy: float
    correct_count: int
    total_count: int


class _Failure(Struct):
    id: str | int
    test_category: str = ""
    model_result_raw: Any = None
    model_result: Any = None

    @property
    def position(self) -> int:
        """The entry's position from 0, or -1.

        Early versions give a number from 1, and later ones an id such as live_simple_7-3-0.
        """
        if isinstance(self.id, int):
            return self.id - 1
        return int(match[1]) if (match := _NUMBERED.fullmatch(self.id)) else -1

    @property
    def has_no_answer(self) -> bool:
        return str(self.model_result_raw or self.model_result).startswith("Error during inference")


def read(file: InputFile) -> Table:
    """A row for each entry of the category. Those that the file does not list have passed."""
    first, *rest = (record for _, record in parsing.json_lines(file.data))
    totals = parsing.typed(first, _Totals, "BFCL score file")
    listed = parsing.typed(rest, list[_Failure], "BFCL score file")
    limits.within(totals.total_count, _MOST_ENTRIES, "entries")
    if len(listed) != totals.total_count - totals.correct_count:
        raise ReadError(
            f"says that {totals.correct_count:,} of {totals.total_count:,} entries are correct, "
            f"and lists {len(listed):,} failures"
        )
    failures = {one.position: one for one in listed if 0 <= one.position < totals.total_count}
    if len(failures) < len(listed):
        raise UnknownLayout(
            "lists only the entries that failed, and their ids do not show which ones passed. "
            "Give a table with the id and the outcome of every entry."
        )
    named = _FILE_NAME.fullmatch(posixpath.basename(file.ref))
    category = (listed[0].test_category if listed else "") or (named[1] if named else "")
    rows: list[Row] = [
        {
            "id": f"{category}_{position}",
            "category": category,
            "valid": position not in failures,
            "status": "error" if position in failures and failures[position].has_no_answer else "ok",
        }
        for position in range(totals.total_count)
    ]
    return table_of(rows, {"valid": totals.accuracy})
