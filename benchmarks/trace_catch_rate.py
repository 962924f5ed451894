"""How often `trace` calls a table cell wrong once one of its digits is changed.

    python benchmarks/trace_catch_rate.py FOLDER...

Each folder holds reports and result files. One digit of one traced cell is changed at a time, both chosen at
random, in tables with at least three numeric columns and in narrower ones.
"""

import random
import sys
from collections import Counter
from pathlib import Path

import glyphaudit
from glyphaudit.model import TracedNumber
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files
from glyphaudit.tracing.documents import read_document
from glyphaudit.tracing.sources.folder import own_files, read_sources
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.tracer import Tracer

CHANGES = 50


def with_one_digit_changed(lines: list[str], number: TracedNumber, rng: random.Random) -> str:
    line = lines[number.line - 1]
    at = rng.choice([i for i in range(number.column - 1, number.end_column - 1) if line[i].isdigit()])
    changed = line[:at] + rng.choice("0123456789".replace(line[at], "")) + line[at + 1 :]
    return "\n".join([*lines[: number.line - 1], changed, *lines[number.line :]])


def outcomes(folder: Path) -> Counter:
    files, rng, found = Files(folder, Threads()), random.Random(0), Counter()
    reports = [read_document(path.name, path.read_text("utf-8")) for path in folder.glob("*.md")]
    store = Store(read_sources(files, own_files(str(folder)), reports).values)
    cells = [
        one for one in glyphaudit.trace(folder).figures if one.status == "traced" and one.table and one.column
    ]
    widths = Counter((one.path, one.line) for one in cells)
    for number in rng.choices(cells, k=CHANGES):
        text = with_one_digit_changed((folder / number.path).read_text("utf-8").split("\n"), number, rng)
        numbers = Tracer(lambda: store).report(number.path, read_document(number.path, text)).numbers
        after = next((one for one in numbers if (one.line, one.column) == (number.line, number.column)), None)
        outcome = "untraced" if after is None else "warning" if after.caution else after.status
        found["wide" if widths[number.path, number.line] >= 3 else "narrow", outcome] += 1
    return found


def main() -> None:
    total = Counter()
    for folder in sys.argv[1:]:
        found = outcomes(Path(folder))
        total += found
        print(folder, dict(sorted(found.items())))
    for width in ("wide", "narrow"):
        changes = sum(times for (kind, _), times in total.items() if kind == width)
        print(f"{width}: {total[width, 'wrong']} of {changes} are errors, {total[width, 'warning']} warnings")


if __name__ == "__main__":
    main()
