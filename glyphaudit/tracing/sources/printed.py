"""What programs printed, as keyed values: plain-text logs, and the outputs of a notebook's cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glyphaudit.storage import parsing
from glyphaudit.tracing import layout
from glyphaudit.tracing.documents import ReportTable, aligned, html
from glyphaudit.tracing.documents.structure import split_lines
from glyphaudit.tracing.sources.statistics import LAST, MAX, MEAN, MIN, POPULATION_SD, SD
from glyphaudit.tracing.sources.values import LARGEST, Field, Values, from_items, joined

_MOST_LINES, _LONGEST_LINE, _LONGEST_TITLE = 20_000, 2000, 100
_LISTED = 60
"""A name that is printed more often than this follows training steps."""
_ESCAPE = re.compile(r"\x1b\[[\d;]*[a-zA-Z]|\x08+")
_STAMP = re.compile(
    r"\[?(?:\d{2,4}[-/]\d\d(?:[-/]\d{2,4})?[ T_])?\d\d?:\d\d:\d\d(?:[.,]\d+)?\]?|\b(?:INFO|DEBUG)\b"
)
_NUMBER = r"[-+]?\d{1,15}(?:\.\d{1,20})?(?:[eE][-+]?\d{1,2})?"
_VALUE = re.compile(
    rf"(?:(?P<sign>[:=][\s\[]*(?:(?:np\.float\d\d|tensor)\()?)|\s\(?)(?P<value>{_NUMBER})(?![.,:/-]?\d|[_A-Z])%?"
    rf"(?:\s*\(?(?:±|\+/?-)\s*(?P<spread>{_NUMBER})%?\)?)?(?: ?(?:ms|s|sec|seconds|[KMG]i?B)\b)?"
)
_BARE = re.compile(rf"(?:np\.float\d\d|tensor)?[(\[]?(?P<values>{_NUMBER}(?:,?\s+{_NUMBER})*)[)\]]?")
_BETWEEN_NAMES = re.compile(r"[,;|{}\t]|\s{2,}|\s-+>?\s|[:\]]\s|→")
_TRIMMED = " \t'\"-=*#>:|,.•"


class _Printed(NamedTuple):
    record: str
    name: str
    value: float
    line: int


def _of_line(number: int, line: str, title: str) -> Iterator[_Printed]:
    """The values in a line of a log.

    In "bert | epoch 3, loss: 0.52", the text before a name and any whole number say which record it is.
    """
    steps, start = [title], 0
    for match in _VALUE.finditer(line):
        before = line[start : match.start()].rstrip()
        *leading, name = [part.strip(_TRIMMED) for part in _BETWEEN_NAMES.split(before)]
        is_whole = match["value"].isdecimal()
        if is_whole and not match["sign"]:
            continue
        if "=" in name:  # model=bert acc=0.91
            setting, _, name = name.rpartition(" ")
            leading.append(setting)
        steps += [step[:_LONGEST_TITLE] for step in leading]
        start = match.end()
        if not any(map(str.isalpha, name)) or len(name) > _LONGEST_TITLE:
            continue
        record = joined(*steps[:6])
        yield _Printed(record, name, float(match["value"]), number)
        if match["spread"]:
            yield _Printed(record, f"{name} sd", float(match["spread"]), number)
        if is_whole and len(steps) == 1:
            steps.append(f"{name}={match['value']}")


def _of_table(table: ReportTable, title: str) -> Iterator[_Printed]:
    cells = layout.of_table(table)
    for number in cells.numbers:
        if (column := cells.columns[number.column]).position:
            name = f"{column.label} {column.part}" if column.part > 1 else column.label
            yield _Printed(
                joined(title, cells.rows[number.row]), name, number.written.value, number.cell.line
            )


def _of_text(text: str, title: str = "") -> Iterator[_Printed]:
    """The values in a log.

    A short line with no value titles the lines below it. Of a very long log, the middle is left out.
    """
    lines = list(enumerate(split_lines(text), 1))
    if len(lines) > _MOST_LINES:
        lines = lines[: _MOST_LINES // 10] + lines[_MOST_LINES // 10 - _MOST_LINES :]
    lines = [(number, _STAMP.sub("", _ESCAPE.sub("", line[-_LONGEST_LINE:]))) for number, line in lines]
    tables = [rows for rows in aligned.tables(lines) if not any(re.search("[:=]", c.text) for c in rows[-1])]
    starts = {rows[0][0].line: ReportTable(rows) for rows in tables}
    in_tables = {row[0].line for rows in tables for row in rows}
    for number, line in lines:
        if number in starts:
            yield from _of_table(starts[number], title)
        elif number not in in_tables:
            found = list(_of_line(number, line, title))
            yield from found
            if not found and len(line) <= _LONGEST_TITLE and any(map(str.isalpha, line)):
                title = line.strip(_TRIMMED)


def _summaries(name: str, series: list[_Printed]) -> Iterator[tuple[Field, float]]:
    values = np.array([one.value for one in series])
    found = {LAST: values[-1], MAX: values.max(), MIN: values.min()}
    if len(values) <= _LISTED:
        found |= {MEAN: values.mean(), SD: values.std(ddof=1), POPULATION_SD: values.std()}
    return ((Field(name, statistic), float(value)) for statistic, value in found.items())


def _keyed(path: str, printed: list[_Printed]) -> Values:
    """The printed values under their keys.

    Of a name that follows training steps, only the last line and the best lines are kept.
    """
    by_name: dict[str, list[_Printed]] = defaultdict(list)
    printed = [one for one in printed if abs(one.value) < LARGEST]
    for one in printed:
        by_name[one.name].append(one)
    long = [series for series in by_name.values() if len(series) > _LISTED]
    quoted = {
        one.line
        for series in long
        for one in (series[-1], *(best(series, key=lambda one: one.value) for best in (min, max)))
    }
    items, lines, times = [], [], Counter[tuple[str, str]]()
    for one in printed:
        if len(by_name[one.name]) <= _LISTED or one.line in quoted:
            times[one.record, one.name] += 1
            turn = times[one.record, one.name]
            items.append((joined(one.record, f"#{turn}" if turn > 1 else ""), Field(one.name), one.value))
            lines.append(one.line)
    for name, series in by_name.items():
        for field, value in _summaries(name, series) if len(series) > 2 else ():
            items.append(("", field, value))
            lines.append(0)
    return replace(from_items(path, items), lines=np.array(lines, np.intp), is_excerpt=bool(long))


def of_log(path: str, data: bytes) -> Values:
    return _keyed(path, list(_of_text(parsing.text(data))))


def _joined_text(value: Any) -> str:
    """A notebook's text, which it stores whole or as a list of lines."""
    return "".join(map(str, value)) if isinstance(value, list) else str(value or "")


def _of_output(output: dict[str, Any], code: str) -> Iterator[_Printed]:
    shown = output["data"] if isinstance(output.get("data"), dict) else {}
    page = _joined_text(shown.get("text/html"))
    tables = html.read(page).tables if "<table" in page else []
    for table in tables:
        yield from _of_table(table, "")
    text = _joined_text(output.get("text") or shown.get("text/plain"))
    if bare := _BARE.fullmatch(text.strip()[:200]):
        # A cell shows the value of its last line, which is then the only name that the value has.
        name = code.strip().rpartition("\n")[2][:_LONGEST_TITLE] or "output"
        values = re.findall(_NUMBER, bare["values"])
        for position, value in enumerate(values):
            yield _Printed("", f"{name}[{position}]" if len(values) > 1 else name, float(value), 1)
    elif not tables:
        yield from _of_text(text)


def of_notebook(path: str, notebook: Any) -> Values:
    """The values in a notebook's outputs. Its Markdown cells were typed, as a report is, so do not count."""
    printed = []
    cells = parsing.objects_in(notebook.get("cells")) if isinstance(notebook, dict) else []
    for number, cell in enumerate(cells, 1):
        for output in parsing.objects_in(cell.get("outputs")):
            for one in _of_output(output, _joined_text(cell.get("source"))):
                line = number * _MOST_LINES + one.line
                printed.append(one._replace(record=joined(f"cell {number}", one.record), line=line))
    values = _keyed(path, printed)
    return replace(values, lines=0 * values.lines)
