"""A report's lines with their numbers marked, and a source file at the value that a number was traced to."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from glyphaudit.evidence.panels import Piece
from glyphaudit.model import TracedNumber

_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)")
_TOKEN = re.compile(r"[\w.%+-]+|.")
_NARROW = 68
"""A longer line will wrap, so padding no longer aligns its table."""
_SQUEEZED = {
    r"\]\([^)\s]*\)": "](…)",
    r"-{4,}": "---",
    r"[|&](?![#\w]+;)": r" \g<0> ",
    "><": "> <",
    r"\s+": " ",
}
_LINES_AFTER, _CELLS_AROUND, _LOOKED_BACK = 6, 3, 5000


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text.rstrip())


def marked_line(line: str, numbers: Sequence[TracedNumber]) -> list[Piece]:
    """Each number's piece is marked with its status. A long line loses its padding and its links' targets."""
    pieces, done = [], 0
    for one in numbers:
        if one.column and one.end_column:
            start, end = max(done, one.column - 1), max(done, one.end_column - 1)
            # An interval or a "± 0.02" is placed by its first number alone.
            if (whole := line.find(one.text, max(done, end - len(one.text)), start + len(one.text))) >= 0:
                start, end = whole, whole + len(one.text)
            pieces += [(line[done:start], ""), (line[start:end], one.status)]
            done = end
    pieces.append((line[done:], ""))
    if len(line) > _NARROW:
        for pattern, shorter in _SQUEEZED.items():
            pieces = [(text if mark else re.sub(pattern, shorter, text), mark) for text, mark in pieces]
        pieces[0] = (pieces[0][0].lstrip(), "")
    return [(text.replace("\t", "    "), mark) for text, mark in pieces]


@dataclass(frozen=True)
class Excerpt:
    lines: dict[int, str]
    """By line number."""
    value: tuple[int, int, int] | None = None
    """The line of the value, and its start and end in that line."""
    note: str = ""

    def value_only(self) -> "Excerpt | None":
        """The excerpt cut to the value and its name, for a page that is passed on. None if its line holds
        more.
        """
        at, start, end = self.value or (0, 0, 0)
        if not at or "," in self.lines[at][:start]:
            return None
        before = {n: line for n, line in self.lines.items() if n < at and "," not in line}
        return Excerpt(before | {at: self.lines[at][:end]}, self.value)

    def cropped(self, width: int) -> Iterator[tuple[int, list[Piece]]]:
        """Each line at the same columns, with the value in sight and no number cut."""
        marked, start, end = self.value or (0, 0, 0)
        left = 0 if end < width - 1 else end + min(12, width // 4) - width
        for number, line in self.lines.items():
            tokens = _TOKEN.finditer(line, max(0, left - 100), left + width + 100)
            inside = [t for t in tokens if t.start() >= left and t.end() <= left + width - 2]
            first, last = (inside[0].start(), inside[-1].end()) if inside else (left, left)
            pieces = [(line[first:last], "")]
            if number == marked:
                pieces = [(line[first:start], ""), (line[start:end], "value"), (line[end:last], "")]
            before = "…".ljust(first - left + 1) if left else ""
            yield number, [(before, ""), *pieces, ("…" if line[last:].strip() else "", "")]


def excerpt(text: str, number: TracedNumber) -> Excerpt:
    lines = lines_of(text)
    is_held = number.source_value is not None
    if is_held and number.source_line and (cells := _in_columns(lines, number.source_line, number)):
        return cells
    if not is_held or (found := _find("\n".join(lines), number)) is None:
        first = dict(enumerate((line.replace("\t", "  ") for line in lines[:_LINES_AFTER]), 1))
        return Excerpt(first, note="computed from the file")
    at = found.string.count("\n", 0, found.start())
    start = found.start() - found.string.rfind("\n", 0, found.start()) - 1
    shown = [*_parents(lines, at), *range(at, min(len(lines), at + _LINES_AFTER))]
    return Excerpt(
        {i + 1: lines[i].replace("\t", " ") for i in shown}, (at + 1, start, start + len(found[0]))
    )


def _find(text: str, number: TracedNumber) -> re.Match[str] | None:
    """The place of the value: of the numbers that equal it, the one that follows its key's parts most
    closely.
    """
    steps = [step.partition("[")[0] for step in (number.quantity or "").split(".")]
    if steps[-1] not in text:
        return None  # a metric that the file does not name, such as pass^k of its outcomes

    def distance(found: re.Match[str]) -> int:
        before = text[max(0, found.start() - _LOOKED_BACK) : found.start()]
        places = (before.rfind(f'{step}"') for step in steps)
        return sum(len(before) - place if place >= 0 else _LOOKED_BACK for place in places)

    equal = (found for found in _NUMBER.finditer(text) if float(found[0]) == number.source_value)
    return min(equal, key=distance, default=None)


def _parents(lines: list[str], at: int) -> list[int]:
    """The two nearest lines that enclose this one, going by their indentation."""
    found: list[int] = []
    depth = len(lines[at]) - len(lines[at].lstrip())
    for i in range(at - 1, max(0, at - _LOOKED_BACK), -1):
        if (own := len(lines[i]) - len(lines[i].lstrip())) < depth:
            found, depth = [i, *found], own
    return found[-2:]


def _in_columns(lines: list[str], line: int, number: TracedNumber) -> Excerpt | None:
    """A delimited table's header and rows, aligned: the first column, and those around the value's."""
    delimiter = max(",;\t", key=lines[0].count)
    shown = dict.fromkeys([1, *range(line, min(len(lines) + 1, line + _LINES_AFTER))])
    try:
        rows = {n: next(csv.reader([lines[n - 1]], delimiter=delimiter), []) for n in shown}
    except csv.Error:
        return None
    key = number.quantity or ""
    named = [i for i, title in enumerate(rows[1]) if title.strip() and key.endswith(title.strip())]
    if not named or len(rows.get(line, ())) != len(rows[1]) or lines[0].startswith("{"):
        return None
    column = max(named, key=lambda i: len(rows[1][i].strip()))
    kept = sorted({0, *range(column, min(len(rows[1]), column + _CELLS_AROUND))})
    cells = {n: [row[i].strip() for i in kept] for n, row in rows.items() if len(row) == len(rows[1])}
    widths = [max(map(len, own)) + 2 for own in zip(*cells.values(), strict=True)]
    start, note = sum(widths[: kept.index(column)]), f"{len(kept)} of {len(rows[1])} columns"
    aligned = {n: "".join(map(str.ljust, row, widths)).rstrip() for n, row in cells.items()}
    value = (line, start, start + len(cells[line][kept.index(column)]))
    return Excerpt(aligned, value, note if len(kept) < len(rows[1]) else "")
