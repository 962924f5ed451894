"""Every sample's results side by side, as the columns of one table."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from glyphaudit.core import Floats, Run, Task
from glyphaudit.evidence.changes import sample_scores
from glyphaudit.model import Report
from glyphaudit.predictions.answers import Answers
from glyphaudit.readers import arrow
from glyphaudit.readers.texts import Texts
from glyphaudit.study.load import Study


def sample_table(study: Study, report: Report) -> pa.Table:
    """A row a sample, with columns such as id, truth, old.prediction, old.dice and "new - old.dice".

    The rows of several tasks follow each other, and `part` names the task. A missing result is null.
    """
    tasks = [task for task in study.compared if not task.suite]
    tables = []
    for task in tasks:
        columns: dict[str, Texts | Floats] = {}
        if len(tasks) > 1:
            columns["part"] = Texts([task.name])[np.zeros(len(task.samples), np.intp)]
        for name, values in _descriptions(task):
            columns.setdefault(name, values)
        for name, scores in _scores(task, report):
            columns.setdefault(name, scores)
        tables.append(pa.Table.from_arrays(list(map(_as_arrow, columns.values())), list(columns)))
    if not tables:
        return pa.Table.from_arrays([Texts().arrow], ["id"])
    return pa.concat_tables(tables, promote_options="default")


def _descriptions(task: Task) -> Iterator[tuple[str, Texts]]:
    samples = task.samples
    yield "id", samples.ids
    if samples.groups is not None:
        yield "group", samples.unit_names(np.arange(len(samples)))
    if samples.label is not None:
        yield "truth", samples.label
    for name, run in () if task.is_pooled else task.runs.items():
        if (answers := _answers(run)) is not None:
            yield f"{name}.prediction", answers
    yield from (
        (f"sample.{name}", values) for name, values in samples.columns.items() if name != samples.unit
    )


def _answers(run: Run) -> Texts | None:
    """Each sample's label, value or text as it was written. None where a sample has several."""
    if not isinstance(run.outputs, Answers) or run.outputs.texts is None or run.copies.max(initial=0) > 1:
        return None
    return Texts.where(run.first_rows >= 0, run.outputs.texts[run.first_rows.clip(0)], "")


def _scores(task: Task, report: Report) -> Iterator[tuple[str, Floats]]:
    """By metric: each variant's score, then the difference of each pair that the report compares."""
    by_metric: dict[str, dict[str, Floats]] = {}
    for variant, own in task.scores.items():
        for scores in own.values():
            if found := sample_scores(task, variant, scores):
                by_metric.setdefault(found.metric, {})[variant] = found.values
    pairs = {one.difference: one for one in report.comparisons_in(task.name) if not task.unpaired}
    for metric, values in by_metric.items():
        yield from ((f"{variant}.{metric}", own) for variant, own in values.items())
        for name, pair in pairs.items():
            if pair.baseline in values and pair.candidate in values:
                yield f"{name}.{metric}", values[pair.candidate] - values[pair.baseline]


def _as_arrow(column: Texts | Floats) -> arrow.ArrowArray:
    if isinstance(column, Texts):
        return column.arrow
    known = pa.py_buffer(np.packbits(~np.isnan(column), bitorder="little"))
    values = pa.py_buffer(np.ascontiguousarray(column, np.float64))
    return pa.Array.from_buffers(pa.float64(), len(column), [known, values])
