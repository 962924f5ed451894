"""The rows of a table whose measurement failed: error codes, impossible values and unusable answers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core import Floats, Run, Task
from glyphaudit.meaning import failures
from glyphaudit.metrics import registry
from glyphaudit.model.words import canonical
from glyphaudit.predictions.error_codes import error_codes
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers.logs import Failure
from glyphaudit.storage.files import attempt
from glyphaudit.study.failing_values import failing_values

_PERFECT_PSNR = 100


def marked(task: Task) -> Task:
    """The task with the failed rows of each run marked. Runs from logs were marked by their reader."""
    runs = dict(task.runs)
    for name in task.scores.keys() - task.repairs.keys():
        if runs[name].source is None:
            found = tuple(one for one in _of_run(task, name) if one.rows.any())
            known = np.logical_or.reduce([np.zeros(len(runs[name]), bool), *(one.rows for one in found)])
            found += tuple(one for one in failing_values(task, name) if not known[one.rows].all())
            runs[name] = replace(runs[name], failures=found) if found else runs[name]
    return replace(task, runs=runs)


def _of_run(task: Task, name: str) -> Iterator[Failure]:
    run, own = task.runs[name], task.predictions[name]
    if own.precomputed:
        columns = run.other_scores | score_columns(run)
        for metric in (metric for metric in task.scores[name] if metric in columns):
            if not task.scores[name][metric].metric.is_negated:
                yield from _impossible_scores(run, metric, columns[metric])
    yield from own.failures(failures.is_no_answer)
    if task.vary == "sample" and run.table is not None and len(run.table) == len(run):
        yield from failures.stated(
            run.table, run.columns_of("status"), run.columns_of("ignored"), own.precomputed
        )


def _impossible_scores(run: Run, name: str, scores: Floats) -> Iterator[Failure]:
    known = registry.of_column(name)
    if known and known.bounds:
        return  # schema.values reports a value out of range
    if known and known.range[0] == 0 and (scores < -1e-6).any():
        lowest = np.nanmin(scores)
        yield Failure(f"have an impossible {name}, such as {lowest:g}", scores < -1e-6, (name,), True)
    elif not (known and registry.same(known.name, "reward")):
        for code in error_codes(scores):
            yield Failure(f"have the error code {code} as their {name}", scores == code, (name,), True)
    if known and known.name == "psnr":
        cause = f"have a {name} of {_PERFECT_PSNR} or more, a placeholder for infinity"
        yield Failure(cause, scores >= _PERFECT_PSNR, (name,), True)
    if run.table is not None and (title := failures.overlap_beside(run.table, name)):
        overlaps = attempt(run.table.numbers, title)
        if isinstance(overlaps, np.ndarray):
            cause = f"have {canonical(title)} = 0 beside {name} = 0, which marks a missed object"
            yield Failure(cause, (scores == 0) & (overlaps == 0), (name,), True)
