"""How many of a report's numbers `trace` confirms, and what it makes of errors that are planted among them.

    python benchmarks/trace_catch_rate.py EXPECTED.csv...

Each list names the table cells that a repository's files give, with the columns `report` (a path from the
list's folder), `line`, `column` and `stated`. The repository is the first folder of that path. Errors are
planted one at a time, in a copy: a changed digit, two neighbours swapped, and a stale value 1 to 5% lower.
"""

import csv
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import glyphaudit
from glyphaudit.model import Report, TracedNumber

EACH = 5


class Cell(NamedTuple):
    line: int
    column: int
    text: str


Edits = dict[Cell, str]


def digit(cells: list[Cell], rng: random.Random) -> Edits:
    cell = rng.choice(cells)
    at = rng.choice(
        [i for i, one in enumerate(cell.text) if one.isdigit() and cell.text[i : i + 2] != "0."] or [0]
    )
    return {cell: cell.text[:at] + rng.choice("123456789".replace(cell.text[at], "")) + cell.text[at + 1 :]}


def swap(cells: list[Cell], rng: random.Random) -> Edits:
    """With the next number of its row, or with the nearest one in the row below."""
    while True:
        cell = rng.choice(cells)
        line = cell.line + rng.choice((0, 1))
        others = [one for one in cells if one.line == line and one != cell]
        other = min(others, key=lambda one: abs(one.column - cell.column), default=cell)
        if other.text != cell.text:
            return {cell: other.text, other: cell.text}


def stale(cells: list[Cell], rng: random.Random) -> Edits:
    cell = rng.choice(cells)
    value, decimals = float(cell.text), len(cell.text.partition(".")[2])
    return {cell: f"{abs(value - max(3 * 10**-decimals, value * rng.uniform(0.01, 0.05))):.{decimals}f}"}


def planted(text: str, edits: Edits) -> tuple[str, list[Cell]]:
    """The report with these edits, and where their numbers now stand."""
    lines, places = text.split("\n"), []
    for cell, new in sorted(edits.items()):
        shift = sum(len(edits[one]) - len(one.text) for one in edits if one.line == cell.line and one < cell)
        line, start = lines[cell.line - 1], cell.column - 1 + shift
        lines[cell.line - 1] = line[:start] + new + line[start + len(cell.text) :]
        places.append(Cell(cell.line, start + 1, new))
    return "\n".join(lines), places


def numbers_at(report: Report, cells: list[Cell]) -> list[TracedNumber]:
    """A sign may stand just before the digits that a cell lists."""
    places = {(cell.line, cell.column - sign) for cell in cells for sign in (0, 1)}
    return [number for number in report.figures if (number.line, number.column) in places]


def measure(folder: Path, name: str, cells: list[Cell]) -> Counter[str]:
    report, rng = glyphaudit.trace(folder, report=name), random.Random(0)
    found = Counter(expected=len(cells), errors=sum(one.severity == "error" for one in report.findings))
    found["traced"] = sum(number.status == "traced" for number in numbers_at(report, cells))
    print(f"{folder.name}: {report.status}, {report.summary}")
    text = (folder / name).read_text("utf-8")
    for plant in (digit, swap, stale) * EACH:
        changed, places = planted(text, plant(cells, rng))
        (folder / name).write_text(changed, "utf-8")
        after = glyphaudit.trace(folder, report=name)
        numbers = numbers_at(after, places)
        found["planted"] += 1
        found["named"] += any(number.status == "wrong" for number in numbers)
        found["named or unconfirmed"] += any(
            number.status == "wrong" or (number.status == "untraced" and bool(number.caution))
            for number in numbers
        )
        found["not passing"] += after.status != "pass"
    return found


def main() -> None:
    total: Counter[str] = Counter()
    for listed in map(Path, sys.argv[1:]):
        with listed.open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        repository, _, name = rows[0]["report"].partition("/")
        cells = [Cell(int(row["line"]), int(row["column"]), row["stated"]) for row in rows]
        with tempfile.TemporaryDirectory() as scratch:
            found = measure(
                shutil.copytree(listed.parent / repository, Path(scratch, repository)), name, cells
            )
        print("   ", dict(found))
        total.update(found)
    print("all:", dict(total))


if __name__ == "__main__":
    main()
