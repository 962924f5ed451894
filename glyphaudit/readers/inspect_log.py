"""Inspect logs: one JSON document, or an .eval zip with header.json and a member per sample and epoch."""

import hashlib
import json
import math
from collections import defaultdict
from typing import Any

import numpy as np
from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.model.words import count
from glyphaudit.readers import cells, reducers
from glyphaudit.readers.logs import Headline, Log
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import from_records
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import limits, parsing, zips

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Grade(Struct):
    value: Any = None
    answer: str | None = None


class Output(Struct):
    completion: str | None = None


class Sample(Struct):
    id: int | str
    epoch: int = 1
    input: Any = None
    target: Any = None
    choices: Any = None
    output: Output | None = None
    scores: dict[str, Grade] | None = None
    metadata: dict[str, Any] | None = None
    error: Any = None


class Dataset(Struct):
    sample_ids: list[int | str] | None = None


class Config(Struct):
    epochs: int | None = None


class Spec(Struct):
    task: str
    model: str
    dataset: Dataset
    config: Config


class Stated(Struct):
    name: str
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, Grade] = {}


class Results(Struct):
    total_samples: int = 0
    scores: list[Stated] = []


class EvalLog(Struct):
    eval: Spec
    status: str = "started"
    results: Results | None = None
    samples: list[Sample] | None = None


def is_log(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "plan" in document


def read_json_log(path: str, document: Any) -> Log:
    log = parsing.typed(document, EvalLog, "Inspect log")
    return _run(path, log, log.samples or [])


def read_eval_log(path: str, data: bytes) -> Log:
    archive = zips.open_zip(data, limits.ARCHIVE_BYTES)
    # A retried sample is written again under the same name, and the last one counts.
    names = list(dict.fromkeys(archive.namelist()))

    def parsed(name: str) -> Any:
        return parsing.parse_json(parsing.text(zips.member(archive, name)))

    header = next((name for name in ("header.json", "_journal/start.json") if name in names), None)
    if header is None:
        raise ReadError("is not an Inspect log: it has no header.json")
    members = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
    samples = [parsing.typed(parsed(name), Sample, f"Inspect log ({name})") for name in members]
    return _run(path, parsing.typed(parsed(header), EvalLog, "Inspect log"), samples)


def _run(path: str, log: EvalLog, samples: list[Sample]) -> Log:
    if not samples:
        raise ReadError(
            f'holds no samples (its status is "{log.status}")', remedy="Run it with sample logging on."
        )
    samples = sorted(samples, key=lambda sample: sample.epoch)
    scores: dict[str, cells.Floats] = defaultdict(lambda: np.full(len(samples), math.nan))
    for row, sample in enumerate(samples):
        for scorer, grade in (sample.scores or {}).items():
            values = grade.value if isinstance(grade.value, dict) else {scorer: grade.value}
            for name, value in values.items():
                scores[name][row] = _number(value, sample)
    if not scores:
        raise ReadError(
            f"is unscored: none of its {count(len(samples), 'sample')} has a score (its status is "
            f'"{log.status}")',
            remedy="Log `inspect score` on it.",
        )
    epochs = max(log.eval.config.epochs or 1, *(sample.epoch for sample in samples))
    ids = Texts(str(sample.id) for sample in samples)
    run = Log(
        model=log.eval.model,
        task=log.eval.task.rsplit("/", 1)[-1],
        filter=None,
        ids=Texts(f"{s.id}#{s.epoch}" for s in samples) if epochs > 1 else ids,
        groups=ids if epochs > 1 else None,
        scores=dict(scores),
        fields=from_records([_shown(sample) for sample in samples], range(1, len(samples) + 1), "sample"),
        questions=Texts(map(_question, samples)),
    )
    expected = log.results.total_samples if log.results else len(log.eval.dataset.sample_ids or ()) * epochs
    held = f"{len(samples)} of {count(expected, 'sample')}" if expected else count(len(samples), "sample")
    if log.status != "success":
        run.faults.append((path, f'is an unfinished run: its status is "{log.status}", and it holds {held}'))
    elif expected and expected != len(samples):
        run.faults.append((path, f"holds {held}"))
    elif log.results:
        _follow_results(run, path, log.results, ids)
    return run


def _number(value: Any, sample: Sample) -> float:
    """As Inspect's value_to_float, except that it counts an unreadable value as 0 and we refuse it."""
    try:
        if isinstance(value, str):
            value = _GRADES.get(value, _WORDS.get(value.lower(), value))
        number = math.nan if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if math.isinf(number):
        raise ReadError(
            f"gives sample {sample.id} the score {cells.cell(value)}, which is not a number or a grade"
        )
    return number


def _prompt(sample: Sample) -> Any:
    """Chat messages carry random ids, so only their content identifies the question."""
    if isinstance(sample.input, list):
        return [message.get("content") if isinstance(message, dict) else message for message in sample.input]
    return sample.input


def _question(sample: Sample) -> str:
    # Choices may be shuffled from run to run, which moves the target's letter but not its text.
    choices = sample.choices if isinstance(sample.choices, list) else []
    by_letter = {chr(ord("A") + place): choice for place, choice in enumerate(choices)}
    targets = sample.target if isinstance(sample.target, list) else [sample.target]
    target = [sorted(map(str, choices)), sorted(str(by_letter.get(str(one), one)) for one in targets)]
    return hashlib.sha256(json.dumps([_prompt(sample), target], sort_keys=True).encode()).hexdigest()


def _shown(sample: Sample) -> dict[str, object]:
    answers = [grade.answer for grade in (sample.scores or {}).values() if grade.answer]
    error = sample.error.get("message") if isinstance(sample.error, dict) else sample.error
    return {
        **(sample.metadata or {}),
        "input": _prompt(sample),
        "target": sample.target,
        "answer": answers[0] if answers else None,
        "response": sample.output.completion if sample.output else None,
        "error": error,
    }


def _follow_results(run: Log, path: str, results: Results, ids: Texts) -> None:
    """Inspect reduces a sample's scored epochs, then averages the samples.

    Each reducer but the mean is a metric of its own, in which every epoch holds its sample's score.
    """
    raw, averaged, reduced = dict(run.scores), set[str](), set[str]()
    for stated in results.scores:
        if stated.name not in raw:
            continue
        how = stated.reducer or "mean" if run.groups is not None else "mean"
        if (reduce := reducers.reducer(how)) is None:
            run.notes.append(
                f'the reducer "{how}" is unknown, so epochs are averaged and its headline is not checked'
            )
            continue
        scores, name = raw[stated.name], stated.name if how == "mean" else f"{stated.name}_{how}"
        samples = reducers.by_sample(reduce, scores, ids)
        (averaged if how == "mean" else reduced).add(stated.name)
        if how != "mean":
            run.scores[name] = np.where(np.isnan(scores), np.nan, [samples.get(one, np.nan) for one in ids])
        figure = stated.metrics.get("accuracy") or stated.metrics.get("mean")
        known = [score for score in samples.values() if not math.isnan(score)]
        if known and figure is not None and isinstance(figure.value, int | float):
            run.headlines.append(Headline(path, name, figure.value, float(np.mean(known))))
    for name in reduced - averaged:
        del run.scores[name]


def _read(file: InputFile) -> list[Log]:
    if file.suffix == ".eval":
        return [read_eval_log(file.ref, file.data)]
    return [read_json_log(file.ref, file.json)]


READER = Reader(
    "Inspect",
    (".eval", ".json"),
    read=_read,
    matches=lambda file: file.suffix == ".eval" or is_log(file.json),
    gives_tables=False,
)
