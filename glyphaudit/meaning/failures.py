"""The columns whose titles and words say that a measurement failed."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from glyphaudit.core import Flags
from glyphaudit.meaning import titles
from glyphaudit.metrics import registry
from glyphaudit.model.words import canonical
from glyphaudit.readers.logs import Failure
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt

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
"""Errors of a service. Any other, such as a failed assertion, may be the model's own result."""
_FOUND_WRONG = re.compile(r"assertion|wrong.?answer|incorrect|tests?.?failed", re.IGNORECASE)
_RESPONSE = titles.any_of(titles.PREDICTED, re.compile("(model_)?(response|completion|generation)"))
_NOT_PARSED = re.compile(r"(parse|parsing|extraction|format|judge)_(error|failed|failure)|(is_)?unparsed")
_PARSED = re.compile(r"(is_)?parsed|(parse|parsing|extraction)_(ok|success)")
_EXTRACTED = re.compile(
    r"(extracted|parsed|filtered|model|pred(icted)?)_(answer|pred(iction)?|choice|resps?)"
)
_NO_ANSWER = re.compile(
    r"[\[<(]?(invalid|unparsed|unpars[e]?able|(parse|parsing|extraction)_(error|failed)|no_?answer|error|failed"
    r"|none|null|n/a)[\]>)]?"
)


def overlap_beside(table: Table, distance: str) -> str | None:
    """The column of Dice or IoU for the same class and variant: dice_liver for hd95_liver."""

    def rest(title: str, metric: re.Pattern[str]) -> set[str]:
        return set(registry.words(metric.sub("", canonical(title)))) - {"mm", "px", "score"}

    overlaps = [
        title for title in table.header if _OVERLAP.search(canonical(title)) and _DISTANCE.search(distance)
    ]
    return next((title for title in overlaps if rest(title, _OVERLAP) == rest(distance, _DISTANCE)), None)


def is_no_answer(text: str) -> bool:
    """Whether this is what a script writes where it found no answer, such as "[invalid]"."""
    return bool(_NO_ANSWER.fullmatch(canonical(text)))


def is_graders_verdict(text: str) -> bool:
    """Whether this says that an answer was tested and is wrong, which is a result like any other."""
    return bool(_FOUND_WRONG.search(text))


def stated(table: Table, statuses: list[str], ignored: list[str], has_scores: bool) -> Iterator[Failure]:
    """The failures that columns of a known title, and the `statuses`, put into words."""
    yield from _recorded(table, ignored)
    yield from _failed_calls(
        table, dict.fromkeys([*titles.matching(table, titles.STATUS, ignored), *statuses])
    )
    if has_scores:
        yield from _unparsed(table, ignored)


def _recorded(table: Table, ignored: list[str]) -> Iterator[Failure]:
    """The failures that columns of errors, finish reasons or parsing flags record."""
    for title in titles.matching(table, _FINISH, ignored):
        reasons = table.names(title)
        for reason in reasons.distinct():
            if _STOPPED_EARLY.fullmatch(canonical(reason)):
                yield Failure(f'were cut off, with the {title} "{reason}"', reasons == reason)
    for title in (title for title in titles.matching(table, _ERROR, ignored) if not table.is_numeric(title)):
        errors = table.names(title)
        failed_calls = errors.isin(filter(_SERVICE_FAILED.search, errors.distinct()))
        yield Failure(f'did not finish, by the column "{title}"', failed_calls)
    for pattern, failed in ((_NOT_PARSED, "1"), (_PARSED, "0")):
        for title in titles.matching(table, pattern, ignored):
            flags = table.labels(title)
            if set(flags.distinct()) <= {"", "0", "1"}:
                yield Failure(f'could not be parsed, by the column "{title}"', flags == failed)


def _failed_calls(table: Table, columns: Iterable[str]) -> Iterator[Failure]:
    """The failures in a column of statuses.

    Beside "ok", "failed" says that there was no result. Beside "passed", it is the result.
    """
    for title in columns:
        statuses = table.labels(title)
        held = statuses.distinct()[:100]
        failed = [status for status in held if _CALL_FAILED.fullmatch(canonical(status))]
        others = [status for status in held if status and status not in failed]
        if failed and all(_CALL_ENDED.fullmatch(canonical(status)) for status in others):
            rows = statuses.isin(failed)
            if not _is_the_score(table, rows):
                yield Failure(f'did not finish, by the column "{title}"', rows)


def _is_the_score(table: Table, failed: Flags) -> bool:
    """Whether a column of 0 and 1 says no more than the status, as for an agent's "success"."""
    columns = (attempt(table.numbers, title) for title in table.header if registry.of_column(title))
    return any(isinstance(own, np.ndarray) and np.array_equal(own, ~failed) for own in columns)


def _unparsed(table: Table, ignored: list[str]) -> Iterator[Failure]:
    """The failures where an answer is blank or could not be parsed."""
    true = {one for title in titles.matching(table, titles.LABEL) for one in table.names(title).distinct()}
    for title in titles.matching(table, _EXTRACTED, ignored) or titles.matching(table, _RESPONSE, ignored):
        answers = table.names(title)
        if not (answers == "").all():
            yield Failure(f'have no answer in the column "{title}"', answers == "")
        for answer in answers.distinct():
            if len(answer) < 20 and answer not in true and _NO_ANSWER.fullmatch(canonical(answer)):
                yield Failure(f'have the unparsed answer "{answer}"', answers == answer)
