"""The rows of a table whose measurement failed: error codes, impossible values and unusable answers."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core import Flags, Floats, Run, Task
from glyphaudit.meaning import titles
from glyphaudit.metrics import registry
from glyphaudit.model.words import fold
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.scores import Precomputed, score_columns
from glyphaudit.predictions.values import Regressions
from glyphaudit.readers.logs import Failure
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt

_LOW_CODES, _HIGH_CODES = (-1, -9, -99, -100, -999, -9999), (999, 9999, 99999, 999999)
_DISTANCE = re.compile(r"hd(_?95)?|95hd|hausdorff(_?95|_distance)?|assd|asd|masd")
_OVERLAP = re.compile(r"dice|dsc|iou|jaccard")
_FINISH = re.compile(r"(.*[./])?(finish|stop|done)_?reason")
_STOPPED_EARLY = re.compile(
    r"length|max_(output_|new_)?tokens|model_length|content_filter|safety|error|timeout"
)
_CALL_ENDED = re.compile(r"ok|success(ful)?|succeeded|completed?|done|finished|20\d")
_CALL_FAILED = re.compile(
    r"(\w+_)?(error|timeout)|timed_out|failed|exception|crashed|oom|rate_limit(ed)?|[45]\d\d"
)
_ERROR = re.compile(r"(api_)?(error|exception)(_(message|msg|type))?")
_SERVICE_FAILED = re.compile(
    r"rate.?limit|quota|overloaded|connection|unavailable|api.?(status|timeout)?error|request timed out"
    r"|out of memory|(status|code|http)\W+(429|5\d\d)",
    re.IGNORECASE,
)
"""Any other message, such as a failed assertion, may be the model's own result."""
_RESPONSE = titles.any_of(titles.PREDICTED, re.compile("(model_)?(response|completion|generation)"))
_PERFECT_PSNR = 100
_NOT_PARSED = re.compile(r"(parse|parsing|extraction|format|judge)_(error|failed|failure)|(is_)?unparsed")
_PARSED = re.compile(r"(is_)?parsed|(parse|parsing|extraction)_(ok|success)")
_EXTRACTED = re.compile(
    r"(extracted|parsed|filtered|model|pred(icted)?)_(answer|pred(iction)?|choice|resps?)"
)
_NO_ANSWER = re.compile(
    r"[\[<(]?(invalid|unparsed|unpars[e]?able|(parse|parsing|extraction)_(error|failed)|no_?answer|error|failed"
    r"|none|null|n/a)[\]>)]?"
)


def marked(task: Task) -> Task:
    """A log's reader has marked its own."""
    runs = dict(task.runs)
    for name in task.scores.keys() - task.repairs.keys():
        if runs[name].source is None:
            found = tuple(one for one in _of_run(task, name) if one.rows.any())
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
            if label == "-1" or _NO_ANSWER.fullmatch(fold(label)):
                yield Failure(f'have the unparsed answer "{label}"', own.predicted == number)
    if task.vary == "sample" and run.table is not None and len(run.table) == len(run):
        yield from _recorded(run.table)
        yield from _failed_calls(run.table)
        if own.precomputed:
            yield from _unparsed(run.table)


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
        cause = f"have a {name} of {_PERFECT_PSNR} or more, which stands in for an infinite one"
        yield Failure(cause, scores >= _PERFECT_PSNR, (name,), True)
    if _DISTANCE.search(name) and run.table is not None and (title := _overlap_column(run.table, name)):
        overlaps = attempt(run.table.numbers, title)
        if isinstance(overlaps, np.ndarray):
            cause = f"have {fold(title)} = 0 beside {name} = 0, which is a miss and no perfect distance"
            yield Failure(cause, (scores == 0) & (overlaps == 0), (name,), True)


def _error_codes(values: Floats) -> list[int]:
    """The usual codes that stand apart from the other values, of which there must be several."""
    known = values[np.isfinite(values)]
    ends = known.min(initial=np.inf), known.max(initial=-np.inf)
    codes = [code for code in (*_LOW_CODES, *_HIGH_CODES) if code in ends]
    rest = known[~np.isin(known, codes)] if codes else known[:0]
    if len(np.unique(rest[:10_000])) < 3:
        return []
    return [code for code in codes if (code < 0 <= rest.min()) or abs(code) > 5 * np.abs(rest).max()]


def _overlap_column(table: Table, distance: str) -> str | None:
    """The Dice or IoU of the same class and variant: dice_liver for hd95_liver."""

    def rest(title: str, metric: re.Pattern[str]) -> set[str]:
        return set(registry.words(metric.sub("", fold(title)))) - {"mm", "px", "score"}

    overlaps = [title for title in table.header if _OVERLAP.search(fold(title))]
    return next((title for title in overlaps if rest(title, _OVERLAP) == rest(distance, _DISTANCE)), None)


def _recorded(table: Table) -> Iterator[Failure]:
    """What the table's own columns say went wrong."""
    for title in titles.matching(table, _FINISH):
        reasons = table.names(title)
        for reason in reasons.distinct():
            if _STOPPED_EARLY.fullmatch(fold(reason)):
                yield Failure(f'were cut off, with the {title} "{reason}"', reasons == reason)
    for title in (title for title in titles.matching(table, _ERROR) if not table.is_numeric(title)):
        errors = table.names(title)
        failed_calls = errors.isin(filter(_SERVICE_FAILED.search, errors.distinct()))
        yield Failure(f'did not finish, by the column "{title}"', failed_calls)
    for pattern, failed in ((_NOT_PARSED, "1"), (_PARSED, "0")):
        for title in titles.matching(table, pattern):
            flags = table.labels(title)
            if set(flags.distinct()) <= {"", "0", "1"}:
                yield Failure(f'could not be parsed, by the column "{title}"', flags == failed)


def _failed_calls(table: Table) -> Iterator[Failure]:
    """A status of "passed" or "failed" is the result. Beside "ok", it says that there was none."""
    for title in titles.matching(table, titles.STATUS):
        statuses = table.labels(title)
        held = statuses.distinct()[:100]
        failed = [status for status in held if _CALL_FAILED.fullmatch(fold(status))]
        others = [status for status in held if status and status not in failed]
        if failed and all(_CALL_ENDED.fullmatch(fold(status)) for status in others):
            rows = statuses.isin(failed)
            if not _is_the_score(table, rows):
                yield Failure(f'did not finish, by the column "{title}"', rows)


def _is_the_score(table: Table, failed: Flags) -> bool:
    """Whether a column of 0 and 1 says no more than the status, as for an agent's "success"."""
    columns = (attempt(table.numbers, title) for title in table.header if registry.of_column(title))
    return any(isinstance(own, np.ndarray) and np.array_equal(own, ~failed) for own in columns)


def _unparsed(table: Table) -> Iterator[Failure]:
    """The answers beside precomputed scores."""
    true = {one for title in titles.matching(table, titles.LABEL) for one in table.names(title).distinct()}
    for title in titles.matching(table, _EXTRACTED) or titles.matching(table, _RESPONSE):
        answers = table.names(title)
        if not (answers == "").all():
            yield Failure(f'have no answer in the column "{title}"', answers == "")
        for answer in answers.distinct():
            if len(answer) < 20 and answer not in true and _NO_ANSWER.fullmatch(fold(answer)):
                yield Failure(f'have the unparsed answer "{answer}"', answers == answer)
