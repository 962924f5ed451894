"""Signs that an id may not mean the same sample in every variant."""

import re
from collections.abc import Iterator

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, warning
from glyphaudit.core import Index, Run
from glyphaudit.meaning import prose, side_columns
from glyphaudit.model.words import count
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers.logs import Log
from glyphaudit.readers.texts import Texts
from glyphaudit.study.load import Study

_SAME_SAMPLES = 'Score both on the same samples. If the column holds their outputs, name it "output".'
_LOOKED_AT, _FEWEST, _RELATED = 100, 5, 0.7


def find(study: Study) -> Iterator[Doubt]:
    yield from _other_true_sizes(study)
    yield from _unrelated_texts(study)


def _unrelated_texts(study: Study) -> Iterator[Doubt]:
    """A doubt for each variant whose text column is unrelated to the first variant's under the same ids.

    The column may hold each model's output, or a prompt in its own template, so it need not be equal.
    """
    for task in study.evaluations:
        runs = [task.runs[name] for name in task.of_kind(Precomputed) if task.runs[name].source is None]
        for run in runs[1:]:
            if title := _unrelated_column(runs[0], run):
                message = (
                    f'Under the same ids, the column "{title}" holds unrelated texts in {runs[0].name} and '
                    f"{run.name}, so these may be different samples"
                )
                finding = warning("pairing.agreement.texts", message, _SAME_SAMPLES, **about(task, run.name))
                yield Doubt(finding, (task.name,), "other samples could explain the difference")


def _unrelated_column(first: Run, second: Run) -> str | None:
    """The first column whose texts under one id are unrelated in the two runs."""
    if first.table is None or second.table is None:
        return None
    for title in side_columns.loose_texts(first.table, second.table):
        held = (first.first_rows >= 0) & (second.first_rows >= 0)
        ours, theirs = first.table.names(title), second.table.names(title)
        if _are_unrelated(ours[first.first_rows[held]], theirs[second.first_rows[held]]):
            return title
    return None


def _are_unrelated(ours: Texts, theirs: Texts) -> bool:
    """Whether the texts under one id seem to belong to different samples.

    They do if a text is another sample's, or is no more like its partner than like another sample's text. A
    neighbouring sample may be on the same topic, so its text must be clearly the closer one to count.
    """
    rows = np.flatnonzero((ours != theirs) & (ours != "") & (theirs != ""))
    rows = rows[:: len(rows) // _LOOKED_AT + 1]
    own = ours[rows]
    are_sentences = prose.has_spaces(own) or prose.is_prose(own.tolist())
    if len(rows) < _FEWEST or len(own.distinct()) < 0.8 * len(rows) or not are_sentences:
        return False
    partner = np.array(list(map(_overlap, own, theirs[rows])))
    partner[own.isin(theirs)] = -1

    def closer_than(others: Index) -> float:
        other = np.array(list(map(_overlap, own, theirs[others % len(theirs)])))
        return float(np.mean(1 + np.sign(partner - other)) / 2)

    by_neighbours = min(closer_than(rows - 1), closer_than(rows + 1))
    return closer_than(rows + len(theirs) // 2) < _RELATED or by_neighbours < 1 - _RELATED


def _overlap(first: str, second: str) -> float:
    """The share of their words that both hold. A Chinese or Japanese character counts as a word."""
    one, other = (set(re.findall(r"[\u3040-\u9fff]|\w+", text.casefold())) for text in (first, second))
    return len(one & other) / max(len(one | other), 1)


def _other_true_sizes(study: Study) -> Iterator[Doubt]:
    """A doubt for each log whose true masks differ in size from the first log's.

    It is no error, since resampling the same masks to another grid changes their voxel counts too.
    """
    for task in study.evaluations:
        logs = [(run, run.source) for run in task.runs.values() if isinstance(run.source, Log)]
        sized = [(run, log.true_sizes[run.first_rows]) for run, log in logs if log.true_sizes is not None]
        for run, sizes in sized[1:]:
            first, expected = sized[0]
            differing = np.flatnonzero((first.copies > 0) & (run.copies > 0) & (sizes != expected))
            if not differing.size:
                continue
            finding = warning(
                "pairing.agreement.true-sizes",
                f"In {count(len(differing), 'case')} the true mask of {run.name} has another size than "
                f"that of {first.name}",
                "Evaluate both against the same masks. If only the grid differs, waive pairing.agreement "
                "in a review.",
                samples=task.samples.names(differing),
                expected=f"{expected[differing[0]][:100]} in {task.samples.ids[differing[0]]}",
                found=sizes[differing[0]][:100],
                **about(task, run.name),
            )
            yield Doubt(finding, (task.name,), "another ground truth could explain the difference")
