"""The numbers of test samples, seeds and folds that a report states, against those that the results hold."""

import re
from collections.abc import Iterator

from glyphaudit.analysis.results import Analysis
from glyphaudit.model.words import listing
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.layout import SENTENCE_END
from glyphaudit.tracing.marks import Remark
from glyphaudit.tracing.vocabulary import COUNTS, CUES

SAMPLES, RUNS = "sample-count", "run-count"
_COUNT = r"(?<![\w.,-])(?<!\d )(\d{1,3}(?:[,\u202f]\d{3})+|\d{1,9})(?![\d%]|[.,]\d)"
_STATED = {
    kind: re.compile("|".join(pattern.replace("COUNT", _COUNT) for pattern in patterns), re.IGNORECASE)
    for kind, patterns in COUNTS.items()
}
_REMEDY = "Ask for the results that are missing, or have the report say which were left out, and why."


def _number(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def _sample_counts(analysis: Analysis) -> list[int]:
    """What "the test samples" may count, the likeliest first: samples, groups, rows or a slice."""
    tasks = [task for task in analysis.study.compared if not task.seeds and not task.suite]
    sizes = [len(task.samples) for task in tasks]
    if not sizes:
        return []
    sizes += [sum(sizes), *(size for score in analysis.scores for size in (score.n_samples, score.n_units))]
    sizes += [len(run.table) for run in analysis.study.runs if run.table]
    return sizes + [one.mean.n for one in analysis.slices]


def _run_counts(analysis: Analysis) -> list[int]:
    """The numbers of seeds or folds. Empty where each variant has one run, of which nothing more is known."""
    tasks = analysis.study.compared
    pooled = [len(one.seeds) for task in tasks for own in task.scores.values() for one in own.values()]
    return [size for size in (*(len(task.samples) for task in tasks if task.seeds), *pooled) if size > 1]


def _differing(document: Document, kind: str, held: list[int]) -> Iterator[tuple[int, str]]:
    """The line and the words of each stated count that is not among those `held`.

    A sentence that also gives a held count is passed over, as in "500 of the 10,000".
    """
    for line, text in document.prose if held else ():
        if CUES["elsewhere"].search(" ".join(document.headings_at(line)[-1:])):
            continue
        for sentence in SENTENCE_END.split(text):
            stated = _STATED[kind].search(sentence)
            if (
                not stated
                or CUES["elsewhere"].search(sentence)
                or CUES["part"].search(sentence[: stated.start()][-30:])
            ):
                continue
            if set(map(_number, re.findall(_COUNT, sentence))).isdisjoint(held):
                yield line, stated[0].strip()


def other_counts(analysis: Analysis, document: Document) -> Iterator[Remark]:
    for cause, kind, held in (
        (SAMPLES, "samples", _sample_counts(analysis)),
        (RUNS, "runs", _run_counts(analysis)),
    ):
        for line, words in _differing(document, kind, held):
            sizes = listing([f"{size:,}" for size in dict.fromkeys(held[:1] if cause == SAMPLES else held)])
            message = f'says "{words}", but the results hold {sizes}'
            yield Remark(cause, line, words, message, _REMEDY, lacks=("pairing",))
