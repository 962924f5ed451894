"""Whether `trace` is linear: the time for ten times the numbers, and for ten times the result files.

    python benchmarks/trace_scaling.py

Times are CPU seconds in one process, after a small run has paid for the imports. One number in a hundred is
wrong, so that the search for causes is timed too.
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

import glyphaudit

TASKS = 50
SCORES = np.random.default_rng(0).uniform(0.2, 0.95, (2000, TASKS))


def stated(model: int, task: int) -> str:
    return f"{100 * SCORES[model, task] + 1.5 * (model % 2 and task == model // 2 % TASKS):.2f}"


def table(models: range) -> str:
    rows = [["Model", *(f"Task {task}" for task in range(TASKS))], ["---"] * (TASKS + 1)]
    rows += [[f"Model {model}", *(stated(model, task) for task in range(TASKS))] for model in models]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def one_table(numbers: int) -> str:
    return table(range(numbers // TASKS))


def small_tables(numbers: int) -> str:
    return "\n".join(table(range(first, first + 4)) for first in range(0, numbers // TASKS, 4))


def one_line(numbers: int) -> str:
    cells = (divmod(number, TASKS) for number in range(numbers))
    return ", ".join(f"model {model} has {stated(model, task)} on task {task}" for model, task in cells)


def unrelated_table(numbers: int) -> str:
    return one_table(numbers).replace("Model", "Net").replace(".", "1.")


def write_results(folder: Path, files: int) -> Path:
    folder.mkdir()
    for model, scores in enumerate(SCORES[:files].tolist()):
        results = {f"task{task}": {"acc": one, "loss": 1 / one} for task, one in enumerate(scores)}
        (folder / f"model{model}.json").write_text(json.dumps(results))
    return folder


def seconds(report: str, folder: Path) -> float:
    (folder / "README.md").write_text(report)
    start = time.process_time()
    glyphaudit.trace(folder)
    return time.process_time() - start


def compare(name: str, small: float, large: float) -> None:
    print(f"{name}: {small:.2f} s and {large:.2f} s, {large / small:.1f} times as long", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (write_results(Path(scratch, str(files)), files) for files in (200, 2000))
        seconds(one_table(100), few)
        for report in (one_table, small_tables, one_line, unrelated_table):
            name = f"1,000 and 10,000 numbers in {report.__name__.replace('_', ' ')}"
            compare(name, seconds(report(1000), few), seconds(report(10_000), few))
        small = seconds(one_table(1000), few)
        compare("200 and 2,000 result files", small, seconds(one_table(1000), many))
        compare("both at once", small, seconds(one_table(10_000), many))


if __name__ == "__main__":
    main()
