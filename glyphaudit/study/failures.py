"""The rows of a table whose measurement failed: error codes, impossible values and unusable answers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core import Floats, Run, Task
from glyphaudit.meaning import failures
from glyphaudit.metrics import registry
from glyphaudit.model.words import canonical
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.scores import Precomputed, score_columns
from glyphaudit.predictions.values import Regressions
from glyphaudit.readers.logs import Failure
from glyphaudit.storage.files import attempt
from glyphaudit.study.failing_values import failing_values

_LOW_CODES, _HIGH_CODES = (-1, -9, -99, -100, -999, -9999), (999, 9999, 99999, 999999)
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
    if isinstance(own, Precomputed):
        columns = run.other_scores | score_columns(run)
        for metric in (metric for metric in task.scores[name] if metric in columns):
            if not task.scores[name][metric].metric.is_negated:
                yield from _impossible_scores(run, metric, columns[metric])
    elif isinstance(own, Regressions):
        for code in (code for code in _error_codes(own.predicted) if code not in own.true):
            yield Failure(f"have the error code {code} as their prediction", own.predicted == code, (), True)
    elif isinstance(own, Classifications):
        never_true = np.flatnonzero(np.bincount(own.true[own.true >= 0], minlength=len(own.classes)) == 0)
        for number, label in ((one, own.classes[one]) for one in never_true[:1000]):
            if label == "-1" or failures.is_no_answer(label):
                yield Failure(f'have the unparsed answer "{label}"', own.predicted == number)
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
        for code in _error_codes(scores):
            yield Failure(f"have the error code {code} as their {name}", scores == code, (name,), True)
    if known and known.name == "psnr":
        cause = f"have a {name} of {_PERFECT_PSNR} or more, a placeholder for infinity"
        yield Failure(cause, scores >= _PERFECT_PSNR, (name,), True)
    if run.table is not None and (title := failures.overlap_beside(run.table, name)):
        overlaps = attempt(run.table.numbers, title)
        if isinstance(overlaps, np.ndarray):
            cause = f"have {canonical(title)} = 0 beside {name} = 0, which marks a missed object"
            yield Failure(cause, (scores == 0) & (overlaps == 0), (name,), True)


def _error_codes(values: Floats) -> list[int]:
    """The usual error codes, such as -1, that lie far from the other values of a column."""
    known = values[np.isfinite(values)]
    ends = known.min(initial=np.inf), known.max(initial=-np.inf)
    codes = [code for code in (*_LOW_CODES, *_HIGH_CODES) if code in ends]
    rest = known[~np.isin(known, codes)] if codes else known[:0]
    if len(np.unique(rest[:10_000])) < 3:
        return []
    return [code for code in codes if (code < 0 <= rest.min()) or abs(code) > 5 * np.abs(rest).max()]
