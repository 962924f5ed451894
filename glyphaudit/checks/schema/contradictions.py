"""Columns that cannot both be right."""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule
from glyphaudit.core import Floats, Run, Task
from glyphaudit.meaning import side_columns
from glyphaudit.model.words import count
from glyphaudit.storage.files import attempt

_SMOOTHING = 0.002
_OTHER_SCALE = 20


@rule(
    "schema.possible",
    "Scores of one sample do not contradict each other",
    remedy="Compute both from the same predictions, and check that the columns are not swapped.",
    idle="no two columns bound each other",
    needs=("variants", "seeds"),
    contradicts="metric",
)
def possible(facts: Facts) -> Steps:
    """Of the same predictions, IoU never exceeds Dice, MAE never exceeds RMSE, and a hit among the first 5
    is one among the first 10. A row that says otherwise has a wrong value, whichever of the two it is.
    """
    for task in facts.study.tasks:
        for run in task.runs.values():
            if run.table is not None and run.source is None and len(run.table) == len(run):
                ignored = run.columns_of("ignored")
                for pair in side_columns.ordered_pairs(run.table):
                    yield from () if set(pair) & set(ignored) else _compare(task, run, *pair)


def _compare(task: Task, run: Run, lower: str, upper: str) -> Steps:
    assert run.table is not None
    low, high = attempt(run.table.numbers, lower), attempt(run.table.numbers, upper)
    if not isinstance(low, np.ndarray) or not isinstance(high, np.ndarray):
        return
    known = np.isfinite(low + high) & (run.sample >= 0) & (low >= 0) & (high >= 0)
    if not known.any() or low[known].sum() > _OTHER_SCALE * high[known].sum() > 0:
        return  # One is a percentage, and the other a fraction.
    yield Outcome(examined=int(known.sum()))
    if (wrong := known & (low > high + _slack(high[known]))).any():
        row = int(wrong.argmax())
        yield error(
            "schema.possible.exceeds",
            f"In {count(int(wrong.sum()), 'row')} of {run.name}, {lower} exceeds {upper}: that is impossible",
            path=run.path,
            line=int(run.table.lines[row]),
            samples=task.samples.names(run.sample[wrong]),
            expected=f"{lower} of at most {high[row]:g}",
            found=f"{low[row]:g}",
            variants=task.scope(run.name),
            subject=f"{lower} {run.name} {task.name}".strip(),
        )


def _slack(values: Floats) -> float:
    """How far a smoothing term, or rounding to fewer digits, can lower one of these values."""
    step = next((10.0**-decimals for decimals in (1, 2) if (values.round(decimals) == values).all()), 0.0)
    return max(step / 2, _SMOOTHING * float(np.median(values)), 1e-6)
