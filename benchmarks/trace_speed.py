"""Time `trace` on a table of 2,000 cells against 100,000 stored values, beside the cost of reading the files.

    python benchmarks/trace_speed.py

"Reading" is glyphaudit's own readers on the report and the result files. "Parsing alone" is the standard
library's `json` or `csv` on the result files. Times are CPU seconds, the least of three runs.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import glyphaudit
from glyphaudit.readers.registry import read_table
from glyphaudit.storage import parsing
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files
from glyphaudit.tracing.documents import read_document

MODELS, TASKS, METRICS = 500, 50, ("acc", "acc_norm", "f1", "loss")
ROWS, COLUMNS = 200, 10


def write_json(folder: Path, scores: np.ndarray) -> None:
    for model, tasks in enumerate(scores.tolist()):
        results = {f"task{task}": dict(zip(METRICS, own, strict=True)) for task, own in enumerate(tasks)}
        (folder / f"model{model}.json").write_text(json.dumps({"results": results}))


def write_csv(folder: Path, scores: np.ndarray) -> None:
    with (folder / "leaderboard.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["model", *(f"task{task} {metric}" for task in range(TASKS) for metric in METRICS)])
        writer.writerows([f"model{model}", *row.ravel().tolist()] for model, row in enumerate(scores))


def write_report(folder: Path, scores: np.ndarray) -> None:
    rows = [["Model", *(f"Task {task}" for task in range(COLUMNS))], ["---"] * (COLUMNS + 1)]
    rows += [[f"Model {m}", *(f"{100 * v:.2f}" for v in scores[m, :COLUMNS, 0])] for m in range(ROWS)]
    (folder / "README.md").write_text("".join(f"| {' | '.join(row)} |\n" for row in rows))


def parse(folder: Path) -> None:
    for path in folder.glob("*.json"):
        json.loads(path.read_text())
    for path in folder.glob("*.csv"):
        [list(map(float, row[1:])) for row in list(csv.reader(path.read_text().splitlines()))[1:]]


def read(folder: Path) -> None:
    read_document("README.md", (folder / "README.md").read_text())
    files = Files(folder, Threads())
    for path in folder.glob("*.json"):
        parsing.parse_json(parsing.text(files.read(path.name)))
    for path in folder.glob("*.csv"):
        table = read_table(files, path.name)
        [table.numbers(title) for title in table.header[1:]]


def trace(folder: Path) -> None:
    numbers = glyphaudit.trace(folder).figures
    assert sum(number.status == "traced" for number in numbers) == ROWS * COLUMNS


def seconds(job: str, folder: Path) -> float:
    """Each run has a process of its own, so that no cache is warm. A tiny folder pays for the imports."""
    runs = [subprocess.check_output([sys.executable, __file__, job, str(folder)]) for _ in range(3)]
    return min(map(float, runs))


def time_once(job: str, folder: Path) -> None:
    glyphaudit.trace(folder.parent / "tiny")
    start = time.process_time()
    {"parse": parse, "read": read, "trace": trace}[job](folder)
    print(time.process_time() - start)


def main() -> None:
    scores = np.random.default_rng(0).uniform(0.2, 0.95, (MODELS, TASKS, len(METRICS)))
    for layout, write in (("500 JSON files", write_json), ("one CSV file", write_csv)):
        with tempfile.TemporaryDirectory() as name:
            folder, tiny = Path(name, "large"), Path(name, "tiny")
            folder.mkdir()
            tiny.mkdir()
            write(folder, scores)
            write_report(folder, scores)
            (tiny / "README.md").write_text("| a | b |\n|-|-|\n| c | 0.123 |\n")
            (tiny / "results.csv").write_text("a,b\nc,0.123\n")
            parsing, reading, tracing = (seconds(job, folder) for job in ("parse", "read", "trace"))
            print(
                f"{layout}: trace {tracing:.2f} s = {tracing / reading:.1f} × reading = "
                f"{tracing / parsing:.0f} × parsing alone"
            )


if __name__ == "__main__":
    if sys.argv[1:]:
        time_once(sys.argv[1], Path(sys.argv[2]))
    else:
        main()
