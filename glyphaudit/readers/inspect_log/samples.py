"""From an Inspect log's samples to rows, and whether they are all there."""

import math
from typing import Any

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.model.words import count, listing
from glyphaudit.readers.inspect_log.schema import EvalLog, EvalSample
from glyphaudit.readers.inspect_log.scores import add_scores
from glyphaudit.readers.inspect_log.settings import settings
from glyphaudit.readers.logs import Failure, Log, Problem, digest
from glyphaudit.readers.table import from_records
from glyphaudit.readers.texts import Texts

_CUT_OFF = {"max_tokens": "were cut off at max_tokens", "model_length": "were cut off at the context length"}
_REMOVED_IMAGE = "<base64-data-removed>"


def as_log(path: str, source: EvalLog) -> Log:
    """An Inspect log as ours, with a row for each sample and epoch. Raises ReadError if none is scored."""
    samples = sorted(source.samples or (), key=lambda sample: sample.epoch)
    if not samples:
        raise ReadError(
            f'holds no samples (its status is "{source.status}")', remedy="Run it with sample logging on."
        )
    if not any(sample.scores for sample in samples):
        raise ReadError(
            f"is unscored: none of its {count(len(samples), 'sample')} has a score (its status is "
            f'"{source.status}")',
            remedy="Run `inspect score` on it.",
        )
    declared = source.eval.config.get("epochs")
    epochs = max(declared if isinstance(declared, int) else 1, samples[-1].epoch)
    log = Log(
        model=source.eval.model,
        task=source.eval.task.rsplit("/", 1)[-1],
        filter=None,
        ids=Texts(str(sample.id) for sample in samples),
        epochs=[sample.epoch for sample in samples] if epochs > 1 else None,
        fields=from_records([_shown(sample) for sample in samples], range(1, len(samples) + 1), "sample"),
        questions=Texts(map(_question, samples)),
        contents=Texts(map(_content, samples)),
        failures=_cut_off(samples),
        settings=settings(source, epochs),
    )
    add_scores(log, path, source, samples)
    _check_count(log, path, source, epochs)
    _blank_invalidated(log, path, samples)
    return log


def _prompt(sample: EvalSample) -> Any:
    """A sample's input, without the random ids that chat messages carry."""
    if isinstance(sample.input, list):
        return [message.get("content") if isinstance(message, dict) else message for message in sample.input]
    return sample.input


def _question(sample: EvalSample) -> str:
    # Choices may be shuffled from run to run, which moves the target's letter but not its text.
    choices = sample.choices if isinstance(sample.choices, list) else []
    by_letter = {chr(ord("A") + place): choice for place, choice in enumerate(choices)}
    targets = sample.target if isinstance(sample.target, list) else [sample.target]
    target = sorted(str(by_letter.get(str(one), one)) for one in targets)
    return digest(_prompt(sample), sorted(map(str, choices)), target)


def _content(sample: EvalSample) -> str:
    """A digest of all that makes up a sample, or "" if its input is not logged.

    Agents' tasks often share their input, and differ in the files and metadata around it.
    """
    if not sample.input or _REMOVED_IMAGE in str(sample.input):
        return ""
    parts = (sample.choices, sample.target, sample.metadata, sample.sandbox, sample.files, sample.setup)
    return digest(_prompt(sample), *parts)


def _shown(sample: EvalSample) -> dict[str, object]:
    answers = [score.answer for score in (sample.scores or {}).values() if score.answer]
    error = sample.error.get("message") if isinstance(sample.error, dict) else sample.error
    return {
        **(sample.metadata or {}),
        "input": _prompt(sample),
        "target": sample.target,
        "answer": answers[0] if answers else None,
        "response": sample.output.completion if sample.output else None,
        "error": error,
    }


def _cut_off(samples: list[EvalSample]) -> list[Failure]:
    stops = [s.output.choices[0].stop_reason if s.output and s.output.choices else None for s in samples]
    return [Failure(cause, np.array(stops, object) == reason) for reason, cause in _CUT_OFF.items()]


def _check_count(log: Log, path: str, source: EvalLog, epochs: int) -> None:
    results, dataset = source.results, source.eval.dataset
    planned = results.total_samples if results else len(dataset.sample_ids or ()) * epochs
    stopped = len(results.early_stopping.early_stops) if results and results.early_stopping else 0
    rows = len(log.ids)
    held = f"{rows} of {count(planned, 'sample')}" if planned else count(rows, "sample")
    if source.status != "success" or (planned and rows not in (planned, planned - stopped)):
        unfinished = f'is an unfinished run: its status is "{source.status}", and it holds {held}'
        log.mark_incomplete(path, f"holds {held}" if source.status == "success" else unfinished)
    elif stopped:
        remedy = "A rule that stops on the scores so far can bias their mean. Check it, or run every sample."
        log.problems.append(
            Problem("stopped-early", path, f"was stopped early, after {held}", "warning", remedy)
        )
    elif dataset.samples and 0 < planned // epochs < dataset.samples:
        share = f"{planned // epochs:,} of the {dataset.samples:,} samples of {log.task}"
        log.problems.append(Problem.limited(path, share))


def _blank_invalidated(log: Log, path: str, samples: list[EvalSample]) -> None:
    """Make the scores of invalidated samples missing, and add a warning.

    Inspect's headline still counts them, so it is checked first.
    """
    invalid = np.array([sample.invalidation is not None for sample in samples])
    if not invalid.any():
        return
    log.optional = []
    log.scores = {metric: np.where(invalid, math.nan, scores) for metric, scores in log.scores.items()}
    for metric, one in log.corpus.items():
        items = [None if gone else item for gone, item in zip(invalid, one.items, strict=True)]
        log.corpus[metric] = one._replace(items=items, stated=None)
    given = ((sample.invalidation or {}).get("reason") for sample in samples)
    reasons = dict.fromkeys(f'"{reason}"' for reason in given if reason)
    cause = f"has {invalid.sum()} of {count(len(samples), 'sample')} invalidated"
    if reasons:
        cause += f" ({listing(reasons, 3)})"
    cause += ". Its headline counts them; here they are missing"
    remedy = "Run them again with `inspect eval-retry`."
    ids = tuple(log.ids[invalid].distinct())
    log.problems.append(Problem("invalidated", path, cause, "warning", remedy, ids))
