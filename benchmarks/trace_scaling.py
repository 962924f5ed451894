"""Whether `trace` is linear: the time for ten times the numbers, and for ten times the result files.

    python benchmarks/trace_scaling.py

Times are CPU seconds in one process, after a small run has paid for the imports. One number in a hundred is
wrong, so that the search for causes is timed too.
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import glyphaudit

TASKS = 10
SCORES = np.random.default_rng(0).uniform(0.2, 0.95, (2000, TASKS))


def stated(model: int, task: int) -> str:
    return f"{100 * SCORES[model, task] + 1.5 * (model % 10 == 3 and task == model // 10 % TASKS):.2f}"


def table(models: range) -> str:
    rows = [["Model", *(f"Task {task}" for task in range(TASKS))], ["---"] * (TASKS + 1)]
    rows += [[f"Model {model}", *(stated(model, task) for task in range(TASKS))] for model in models]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def one_table(numbers: int) -> str:
    return table(range(numbers // TASKS))


def small_tables(numbers: int) -> str:
    return "\n".join(table(range(first, first + 10)) for first in range(0, numbers // TASKS, 10))


def one_line(numbers: int) -> str:
    cells = (divmod(number, TASKS) for number in range(numbers))
    return ", ".join(f"model {model} has {stated(model, task)} on task {task}" for model, task in cells)


def unrelated_table(numbers: int) -> str:
    return one_table(numbers).replace("Model", "Net").replace(".", "1.")


def seconds(report: Callable[[int], str], numbers: int, files: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "README.md").write_text(report(numbers))
        for model, scores in enumerate(SCORES[:files].tolist()):
            results = {f"task{task}": {"acc": one, "loss": 1 / one} for task, one in enumerate(scores)}
            Path(name, f"model{model}.json").write_text(json.dumps(results))
        start = time.process_time()
        glyphaudit.trace(name)
        return time.process_time() - start


def main() -> None:
    seconds(one_table, 100, 10)
    jobs = {
        f"1,000 and 10,000 numbers in {report.__name__.replace('_', ' ')}": (
            report,
            (1000, 1000),
            (10_000, 1000),
        )
        for report in (one_table, small_tables, one_line, unrelated_table)
    }
    jobs["200 and 2,000 result files"] = one_table, (1000, 200), (1000, 2000)
    jobs["both at once"] = one_table, (1000, 200), (10_000, 2000)
    for name, (report, *sizes) in jobs.items():
        small, large = (seconds(report, *size) for size in sizes)
        print(f"{name}: {small:.2f} s and {large:.2f} s, {large / small:.1f} times as long", flush=True)


if __name__ == "__main__":
    main()
