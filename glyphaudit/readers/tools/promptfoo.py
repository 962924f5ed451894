"""promptfoo's JSON, JSON Lines and CSV."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers import cells
from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import parsing

_CALL_FAILED = 2
"""Of failureReason. A failed assertion is 1."""
_BLOCK_TITLE = re.compile(r"\[(?P<provider>.*?)\] ?(?P<prompt>.*)", re.DOTALL)
_OLD_CELL = re.compile(r"\[(?P<status>PASS|FAIL|ERROR)\] \((?P<score>[^,)]*)(?P<named>.*)\)")


class _Named(Struct):
    id: str | None = None
    label: str | None = None
    display: str | None = None


class _Test(Struct, frozen=True):
    description: str | None = None
    vars: dict[str, Any] | None = None


class _Result(Struct, rename="camel"):
    success: bool
    provider: _Named
    prompt: _Named
    score: float | None = None
    named_scores: dict[str, Any] | None = None
    test_idx: int | None = None
    prompt_idx: int | None = None
    test_case: _Test = _Test()
    vars: dict[str, Any] | None = None
    failure_reason: int | None = None
    grading_result: Any = None
    error: Any = None
    latency_ms: float | None = None
    cost: float | None = None

    @property
    def has_failed(self) -> bool:
        if self.failure_reason is None:  # older versions; a failed assertion fills `error` too
            return bool(self.error) and not self.grading_result
        return self.failure_reason == _CALL_FAILED


def read_json(file: InputFile) -> Table:
    """A row for each result, whose variant is its provider, its prompt or both."""
    if file.suffix == ".json":
        listed = file.json["results"]
        listed = listed["results"] if isinstance(listed, dict) else listed
    else:
        listed = [record for _, record in parsing.json_lines(file.data)]
    results = parsing.typed(listed, list[_Result], "promptfoo output")
    results.sort(key=lambda one: (one.prompt_idx or 0, one.test_idx or 0))  # they are listed as they finished
    setups = [
        (
            one.prompt_idx or 0,
            one.provider.label or one.provider.id or "",
            one.prompt.label or one.prompt.display or "",
        )
        for one in results
    ]
    variants = _variant_names(list(dict.fromkeys(setups)))
    rows: list[Row] = [
        {
            "variant": variants[setup],
            "test": _test_name(one.test_case.description, one.test_case.vars or one.vars or {})
            or one.test_idx,
            "success": one.success,
            "score": one.score,
            "latency_ms": one.latency_ms,
            "cost": one.cost,
            "status": "error" if one.has_failed else "ok",
        }
        for one, setup in zip(results, setups, strict=True)
    ]
    return table_of(
        [_with_named(row, one.named_scores or {}) for row, one in zip(rows, results, strict=True)]
    )


def read_csv(table: Table) -> Table:
    """promptfoo's CSV export as a table with one row for each variant and test.

    In the export, each provider and prompt has a block of columns, or in older versions one column.
    """
    starts = [i for i, title in enumerate(table.header) if _BLOCK_TITLE.fullmatch(title)]
    setups = [
        (i, m["provider"], m["prompt"]) for i in starts if (m := _BLOCK_TITLE.fullmatch(table.header[i]))
    ]
    variants = _variant_names(setups)
    lines = list(zip(*(column.tolist() for column in table.columns), strict=True))
    rows = []
    for setup, start, end in zip(setups, starts, [*starts[1:], None], strict=True):
        for number, line in enumerate(lines):
            inputs = dict(zip(table.header[: starts[0]], line, strict=False))
            block = dict(zip(table.header[start:end], line[start:end], strict=True))
            if result := _of_block(block) if "Status" in block else _of_cell(line[start]):
                test = _test_name(inputs.pop("Description", None), inputs) or number
                rows.append({"variant": variants[setup], "test": test} | result)
    return table_of(rows)


def _of_block(block: dict[str, str]) -> Row:
    named = {
        title.removeprefix("Metric: "): cell for title, cell in block.items() if title.startswith("Metric: ")
    }
    if not named and block.get("Named Scores", "").startswith("{"):
        named = parsing.parse_json(block["Named Scores"])
    return _with_named(_outcome(block["Status"], block.get("Score", "")), named) if block["Status"] else {}


def _of_cell(cell: str) -> Row:
    if (match := _OLD_CELL.match(cell.strip())) is None:
        return {}
    named = dict(re.findall(r", (.+?): ([-\d.]+)", match["named"]))
    return _with_named(_outcome(match["status"], match["score"]), named)


def _outcome(written: str, score: str) -> Row:
    if (status := written.strip().upper()) not in ("PASS", "FAIL", "ERROR"):
        raise ReadError(f'has the Status "{written}", where promptfoo writes PASS, FAIL or ERROR')
    return {"success": status == "PASS", "score": score, "status": "error" if status == "ERROR" else "ok"}


def _with_named(row: Row, named: Mapping[str, Any]) -> Row:
    """The row with the named scores added. One whose name is taken by our own columns gets a prefix."""
    taken = ("variant", "test", "success", "score", "status", "latency_ms", "cost", "attempt")
    return row | {f"metric {name}" if name.lower() in taken else name: value for name, value in named.items()}


def _test_name(description: str | None, inputs: Mapping[str, Any]) -> str:
    """A test's name, from its description and inputs, since --repeat gives each repetition its own number."""
    asked = [f"{key}={cells.cell(inputs[key])}" for key in sorted(inputs) if not key.startswith("_")]
    return " ".join(filter(None, (description, *(one for one in asked if not one.endswith("=")))))


def _variant_names(setups: list[tuple[int, str, str]]) -> dict[tuple[int, str, str], str]:
    """A name for each (position, provider, prompt), made of whichever of these differ."""
    has_providers = len({provider for _, provider, _ in setups}) > 1
    has_prompts = len({prompt for _, _, prompt in setups}) > 1
    names = {}
    for setup in setups:
        _, provider, prompt = setup
        names[setup] = (
            f"{provider} {prompt}" if has_providers and has_prompts else prompt if has_prompts else provider
        )
    counts = Counter(names.values())
    return {
        setup: name if counts[name] == 1 else f"{name} #{n}"
        for n, (setup, name) in enumerate(names.items(), 1)
    }
