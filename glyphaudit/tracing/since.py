"""The numbers that were traced at an earlier revision, and no longer are."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from glyphaudit.model import Finding, TracedNumber
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.findings import RULE

Places = dict[tuple[str, str], list[TracedNumber]]


def by_place(numbers: Sequence[TracedNumber], documents: Mapping[str, Document]) -> Places:
    """The numbers by a key that survives moving them: a cell's labels, or the words of a line of prose."""
    places, words = defaultdict(list), dict[tuple[str, int], str]()
    for number in numbers:
        line = number.path, number.line
        if number.label is None and line not in words:
            words[line] = re.sub(r"[\d\s.,*]+", " ", documents[number.path].lines[number.line - 1])
        places[number.path, words[line] if number.label is None else number.label].append(number)
    return dict(places)


def lost_numbers(before: Places, now: Places, revision: str) -> Iterator[Finding]:
    """An error for each number that was traced at `revision`, is still stated, and is now untraced."""
    for place, numbers in now.items():
        earlier = before.get(place, [])
        kept = {number.text for number in numbers if number.status == "traced"}
        gone = [number for number in earlier if number.status == "traced" and number.text not in kept]
        never = {number.text for number in earlier if number.status != "traced"}
        untraced = [number for number in numbers if number.status == "untraced" and number.text not in never]
        for old, new in zip(gone, untraced, strict=False):
            message = (
                f"{new.path} line {new.line} states {new.text}, which no file gives. "
                f"At {revision} it was {old.text}, traced to {old.source}"
            )
            yield Finding.of(
                f"{RULE}.lost",
                "error",
                message,
                path=new.path,
                line=new.line,
                found=new.text,
                subject=f"{new.text} for {old.quantity}",
                remedy="Update the number, or commit the result file that gives it.",
            )
