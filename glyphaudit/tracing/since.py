"""The numbers that were traced at an earlier revision, and no longer are."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from glyphaudit.model import Finding, TracedNumber
from glyphaudit.tracing import stated
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.findings import RULE
from glyphaudit.tracing.outcome import Trace
from glyphaudit.tracing.sources.store import Store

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


def value_now(old: Trace, then: Store, now: Store) -> float | None:
    """What the key that a number was traced to holds now, on the number's scale; None if the key is gone."""
    if old.stored_at is None or old.value is None or not len(now):
        return None
    [at], stored = now.find(then.codes[[old.stored_at]]), then.values[old.stored_at]
    return None if at < 0 else float(now.values[at] * (old.value / stored if stored else 1))


def lost_numbers(before: Places, now: Places) -> Iterator[tuple[TracedNumber, TracedNumber]]:
    """Each number that was traced, is still stated, and is now untraced: as it was, and as it is."""
    for place, numbers in now.items():
        earlier = before.get(place, [])
        kept = {number.text for number in numbers if number.status == "traced"}
        gone = [number for number in earlier if number.status == "traced" and number.text not in kept]
        never = {number.text for number in earlier if number.status != "traced"}
        untraced = [number for number in numbers if number.status == "untraced" and number.text not in never]
        yield from zip(gone, untraced, strict=False)


def against_old_source(old: TracedNumber, new: TracedNumber, value: float | None) -> TracedNumber:
    """The trace of an untraced number against the `value` that its old source now holds."""
    written = [number for _, number in stated.in_prose(new.text)]
    if value is None or not written:
        return new
    status = "traced" if written[0].equals(value) else "wrong"
    source = {"quantity": old.quantity, "source": old.source, "source_path": old.source_path}
    return replace(new, status=status, recomputed=written[0].styled(value), caution=None, **source)


def lost_finding(old: TracedNumber, new: TracedNumber, revision: str) -> Finding:
    message = f"{new.path} line {new.line} states {new.text}, "
    if new.status == "wrong":
        place = f" ({new.source_path})" if new.source_path else ""
        message += f"but {new.quantity} is now {new.recomputed}{place}. At {revision} it was {old.text}"
    else:
        message += f"which no file gives. At {revision} it was {old.text}, traced to {old.source}"
    return Finding.of(
        f"{RULE}.lost",
        "error",
        message,
        path=new.path,
        line=new.line,
        expected=new.recomputed,
        found=new.text,
        subject=f"{new.text} for {old.quantity}",
        remedy="Update the number, or commit the result file that gives it.",
    )
