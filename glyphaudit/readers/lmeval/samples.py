"""A samples file: one row for each document and filter."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from glyphaudit.model.words import count, listing
from glyphaudit.readers.lmeval.aggregations import add_metric
from glyphaudit.readers.lmeval.results import ResultsFile
from glyphaudit.readers.logs import Failure, Log, Problem, digest
from glyphaudit.readers.table import from_records
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits, parsing

_NO_MATCH = "[invalid]"
_OWN_IDS = frozenset({"id", "idx", "index", "ind", "uid", "uuid", "qid", "question_id", "sample_id"})


class _Sample(Struct):
    doc_id: int | str
    doc: Any = None
    target: Any = None
    arguments: Any = None
    resps: Any = None
    filtered_resps: Any = None
    filter: str | None = None
    metrics: list[str] | None = None
    doc_hash: str = ""
    target_hash: str = ""
    prompt_hash: str = ""


class _Record(NamedTuple):
    place: int
    sample: _Sample
    values: dict[str, Any]
    """By metric."""


def read_samples(path: str, data: bytes, task: str, results: ResultsFile | None) -> list[Log]:
    """The logs in one task's samples file: one for each filter."""
    word, records = _records(data)
    filters = results.filters(task) if results else []
    by_filter = _by_filter([_row(place, record, word) for place, record in records], filters)
    logs = [_log(task, name, rows, results, word) for name, rows in by_filter.items()]
    for log, rows in zip(logs, by_filter.values(), strict=True):
        if results:
            _check_count(log, rows, results, [name for name in filters if name not in by_filter])
        else:
            note = f"{path} has no results file beside it, so its count and headline are not checked"
            log.notes.append(note)
    return logs


def _records(data: bytes) -> tuple[str, list[tuple[int, Any]]]:
    """Each record with its place, and the word for such a place."""
    if not parsing.is_json_list(data):  # up to 0.4.2 the file is one list, despite its suffix
        return "line", parsing.json_lines(data)
    records = parsing.json_value(data)
    limits.within(len(records), limits.ROWS, "records")
    return "record", list(enumerate(records, 1))


def _row(place: int, record: Any, word: str) -> _Record:
    sample = parsing.typed(record, _Sample, f"lm-eval samples file ({word} {place})")
    metrics = sample.metrics or [key for key in record if key not in _Sample.__struct_fields__]
    return _Record(place, sample, {metric: record.get(metric) for metric in metrics})


def _by_filter(rows: list[_Record], filters: list[str]) -> dict[str, list[_Record]]:
    """The rows of each filter.

    Before 0.4.6 rows do not name their filter, and a document's nth row is that of the nth filter.
    """
    by_filter: dict[str, list[_Record]] = defaultdict(list)
    seen: Counter[int | str] = Counter()
    names = filters or ["none"]
    for row in rows:
        name = row.sample.filter or names[min(seen[row.sample.doc_id], len(names) - 1)]
        seen[row.sample.doc_id] += 1
        by_filter[name].append(row)
    return by_filter


def _log(task: str, name: str, rows: list[_Record], results: ResultsFile | None, word: str) -> Log:
    samples = [row.sample for row in rows]
    questions = [_question(sample) for sample in samples]
    log = Log(
        model=results.model if results else "",
        task=task,
        filter=name,
        ids=Texts(str(sample.doc_id) for sample in samples),
        fields=from_records([_shown(sample) for sample in samples], [row.place for row in rows], word),
        questions=Texts(questions),
        contents=Texts(map(_content, samples, questions)),
        failures=_failures(samples, results.steps(task, name) if results else []),
        prompts=None if results and results.chat_template else Texts(s.prompt_hash for s in samples),
        settings=results.settings(task, name) if results else {},
        higher_is_better=results.directions(task) if results else {},
        invocation=results,
    )
    metrics = list(dict.fromkeys(metric for row in rows for metric in row.values))
    limits.filled_enough(len(rows), len(metrics), sum(len(row.values) for row in rows))
    for metric in metrics:
        add_metric(log, metric, [row.values.get(metric) for row in rows], results, metrics)
    return log


def _shown(sample: _Sample) -> dict[str, object]:
    document = sample.doc if isinstance(sample.doc, dict) else {"doc": sample.doc}
    return {**document, "target": sample.target, "response": sample.filtered_resps}


def _question(sample: _Sample) -> str:
    """A digest of a sample's document and target, with the harness's hashes of them; "" if it has none."""
    if not sample.doc and not sample.doc_hash:
        return ""
    return digest(sample.doc, str(sample.target), sample.doc_hash, sample.target_hash)


def _content(sample: _Sample, question: str) -> str:
    """A key that copies of a document share.

    Documents that differ only in an id of their own are copies if they led to the same requests.
    """
    if not isinstance(sample.doc, dict) or not sample.arguments or _OWN_IDS.isdisjoint(sample.doc):
        return question
    rest = {key: value for key, value in sample.doc.items() if key not in _OWN_IDS}
    return digest(rest, sample.target, sample.arguments)


def _failures(samples: list[_Sample], steps: list[dict[str, Any]]) -> list[Failure]:
    """The samples with an empty response, and those with an unparsed answer.

    The harness does not log why a generation stopped, so a cut output shows only as an unparsed one.
    """
    fallback = next((step["fallback"] for step in steps if "fallback" in step), _NO_MATCH)
    empty = np.array([_only(sample.resps) == "" for sample in samples])
    unparsed = np.array([_only(sample.filtered_resps) == fallback for sample in samples])
    return [
        Failure("have an empty response", empty),
        Failure(f'have the unparsed answer "{fallback}"', unparsed & ~empty),
    ]


def _only(responses: Any) -> Any:
    """The one response inside the harness's nested lists of requests and repeats, if there is only one."""
    while isinstance(responses, list) and len(responses) == 1:
        responses = responses[0]
    return responses.strip() if isinstance(responses, str) else responses


def _check_count(log: Log, rows: list[_Record], results: ResultsFile, absent_filters: list[str]) -> None:
    sizes = results.n_samples.get(str(log.task), {})
    held, stated = len(log.ids.distinct()), sizes.get("effective")
    # Later versions count the documents of the commonest metric, which need not be all of them.
    commonest = max(Counter(metric for row in rows for metric in row.values).values(), default=0)
    causes = []
    if stated is not None and stated not in (held, commonest):
        causes.append(f"says {count(stated, 'document')} of {log.task} were run; the samples hold {held}")
    if absent_filters:
        causes.append(f"gives scores for the filter {listing(absent_filters)}, which no sample has")
    if lost := _lost_metrics(log, results):
        causes.append(f"gives {log.task} a score for {listing(lost)}, which no sample has")
    if causes:
        log.mark_incomplete(results.path, ", and it ".join(causes))
    elif held < sizes.get("original", 0) or (not sizes and results.config.get("limit")):
        of = f"{held:,} of the {sizes['original']:,}" if sizes else f"the first {held:,}"
        log.problems.append(Problem.limited(results.path, f"{of} documents of {log.task}"))


def _lost_metrics(log: Log, results: ResultsFile) -> list[str]:
    held = {*log.scores, *log.corpus, *log.left_out}
    return [m for m, name in results.scores(str(log.task)) if name == log.filter and m not in held]
