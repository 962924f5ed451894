"""Plain text with one segment a line, as translation and speech tools write it."""

import re
from collections.abc import Sequence

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.storage import limits, parsing

_FEWEST_IDS = 3
_WITH_IDS = (
    re.compile(r"(?P<id>\S*\d\S*)(?:\s+(?P<text>.*))?"),  # Kaldi
    re.compile(r"(?P<text>.*?)\s*\((?P<id>[^\s()]*\d[^\s()]*)\)"),  # sclite's .trn
)


class Lines(Struct, frozen=True):
    texts: list[str]
    ids: list[str] | None = None


def read_lines(data: bytes) -> list[str]:
    """A text file's lines, blank ones included.

    As in sacrebleu, only a line feed ends a line, unless the file has none.
    """
    limits.within(data.count(b"\n"), limits.ROWS, "lines")
    if not (text := parsing.text(data)):
        raise ReadError("is empty")
    end = "\n" if "\n" in text else "\r"
    return [line.rstrip() for line in text.removesuffix(end).split(end)]


def with_ids(lines: Sequence[str]) -> Lines | None:
    """The texts and their ids, if every line starts with an utterance id or ends with one in brackets."""
    filled = [line for line in lines if line]
    for pattern in _WITH_IDS:
        if len(filled) >= _FEWEST_IDS and all(map(pattern.fullmatch, filled)):
            matches = [match for line in filled if (match := pattern.fullmatch(line))]
            if any(match["text"] for match in matches):
                return Lines([match["text"] or "" for match in matches], [match["id"] for match in matches])
    return None
