"""A file of metrics that states another figure than the rows in its folder give."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec import Struct

from glyphaudit.analysis.doubts.doubt import Doubt, warning, with_scores
from glyphaudit.core import RunScores, Task
from glyphaudit.meaning.folder import statements
from glyphaudit.model.words import listing
from glyphaudit.readers.table import Table
from glyphaudit.study.load import Study

_NEAR = 0.01
"""A stated figure may be off by this share, beyond its rounding."""


class _Mismatch(Struct, frozen=True):
    path: str
    """The file of metrics."""
    message: str
    gap: float
    """The stated figure less the one that the rows give."""


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations if study.summaries else ():
        for metric in task.metrics:
            found = {
                name: mismatch
                for name, run in task.runs.items()
                if len(run.paths) == 1 and run.path in study.summaries and metric in task.scores.get(name, ())
                if (mismatch := _mismatch(study.summaries[run.path], run.path, task.scores[name][metric]))
            }
            if found:
                yield _doubt(task, metric, found)


def _mismatch(summary: Table, results: str, scores: RunScores) -> _Mismatch | None:
    """How the summary's figure for this metric differs from the rows'. None if it states none, or agrees."""
    stated = statements.stated_figures(summary, scores.metric.name, results) if scores.metric.is_mean else {}
    value = scores.value(scores.present) if stated else None
    if value is None or any(_agrees(text, value) for text in stated.values()):
        return None
    title, text = next(iter(stated.items()))
    gap = min(float(text) - value, float(text) / 100 - value, key=abs)  # it may be in percent
    return _Mismatch(
        summary.path, f"{summary.path} states {title} = {text}, but {results} gives {value:.4g}", gap
    )


def _agrees(text: str, value: float) -> bool:
    """Whether the text states this value, as a fraction or in percent."""
    rounding = 0.5 * 10.0 ** -len(text.partition(".")[2])
    return bool(np.isclose(float(text), [value, 100 * value], rtol=_NEAR, atol=rounding).any())


def _doubt(task: Task, metric: str, found: dict[str, _Mismatch]) -> Doubt:
    finding = warning(
        "schema.derived.summary-beside",
        listing((one.message for one in found.values()), 2),
        "Check that both files are from the same run, checkpoint and split. If the summary is out of date, "
        "remove it.",
        path=next(iter(found.values())).path,
        variants=tuple(found),
        subject=metric,
    )
    moved = {name: _moved(task.scores[name][metric], one.gap) for name, one in found.items()}
    reread = partial(with_scores, metric, moved)
    reading = "the summary file's figures are taken as right"
    return Doubt(finding, (task.name,), reading, reread, metrics=(metric,), lifts_refutation=False)


def _moved(scores: RunScores, gap: float) -> RunScores:
    """The scores with `gap` added to each, so that their mean is the stated figure."""
    assert scores.values is not None
    return RunScores.of_values(scores.metric, scores.values + gap, scores.present)
