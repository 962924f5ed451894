"""What to tell the reader about a traced report."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from glyphaudit.model import Finding, TracedNumber
from glyphaudit.model.words import cause_hint
from glyphaudit.tracing.outcome import Trace

if TYPE_CHECKING:
    from glyphaudit.tracing.marks import Remark

RULE, TITLE = "claims.figures", "Stated numbers follow from the files"


def wrong_number(number: TracedNumber, code: str = f"{RULE}.wrong") -> Finding:
    line = f" line {number.source_line}" if number.source_line else ""
    place = f" ({number.source_path}{line})" if number.source_path else ""
    message = (
        f"{number.path} line {number.line} states {number.text}, "
        f"but {number.quantity} is {number.recomputed}{place}{cause_hint(number.slips)}"
    )
    subject = f"{number.text} for {number.quantity}"
    details = {"path": number.path, "line": number.line, "expected": number.recomputed, "found": number.text}
    return Finding.of(code, "error", message, subject=subject, **details)


def doubtful_number(number: TracedNumber) -> Finding:
    traced = f", which is {number.quantity}" if number.status == "traced" else ""
    message = f"{number.path} line {number.line} states {number.text}{traced}, but {number.caution}"
    details = {"path": number.path, "line": number.line, "subject": number.text}
    return Finding.of(f"{RULE}.caution", "warning", message + cause_hint(number.slips), **details)


def of_remark(path: str, remark: "Remark") -> Finding:
    message = f"{path} line {remark.line} {remark.message}"
    details = {"path": path, "line": remark.line, "subject": remark.subject, "remedy": remark.remedy}
    return Finding.of(f"{RULE}.{remark.cause}", remark.severity, message, lacks=remark.lacks, **details)


def of_numbers(traced: Iterable[tuple[TracedNumber, Trace]]) -> Iterator[Finding]:
    for number, outcome in traced:
        if number.status == "wrong":
            yield wrong_number(number)
        elif number.caution and not outcome.is_unconfirmed:
            yield doubtful_number(number)
