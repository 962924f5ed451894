"""Tagged sentences as CoNLL writes them: a line a word, its tags last, and a blank line after a sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.readers import fields
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.texts import Index, Texts
from glyphaudit.storage import limits, parsing

TAG = re.compile(r"O|[BIESLUM](?:[-_]\S+)?")
_NEW_DOCUMENT = "-DOCSTART-"
_COMMENT = re.compile(r"# \S+ ?=|# id\b")
_MOSTLY = 0.9


@dataclass(frozen=True, eq=False)
class Tagged:
    """A file's words. As a run's outputs, it has a row for each sentence."""

    words: Texts
    tags: Texts
    """Each line's last field."""
    tags_before: Texts | None
    """The field before that, where it is a tag throughout. conlleval has the truth there."""
    sentence: Index
    """Each word's sentence."""
    documents: Index
    """Each sentence's document."""

    def __len__(self) -> int:
        return len(self.documents)

    @property
    def ids(self) -> Texts:
        return Texts(map(str, range(1, len(self) + 1)))

    def describe(self) -> str:
        return "tagged sentences"


def is_tagged(data: bytes) -> bool:
    """Whether the first lines end in tags, such as O and B-PER, and form sentences."""
    lines = [line for line in fields.first_lines(data) if not _COMMENT.match(line)]
    tags = [line.rpartition(" ")[2] for line in lines if line]
    if "O" not in tags or "" not in lines[:-1]:
        return False
    # A table of classes such as B and O may end in blank lines, but has none between its rows.
    is_parted = any(lines[lines.index("") :]) or any(tag.startswith("B-") for tag in tags)
    return is_parted and sum(map(bool, map(TAG.fullmatch, tags))) > _MOSTLY * len(tags)


def _read(file: InputFile) -> Sequence[Tagged]:
    limits.within(file.data.count(b"\n"), limits.ROWS, "lines")
    rows: list[list[str]] = []
    numbers, sentence, documents = [], [], []
    document, is_first = 0, True
    for number, line in enumerate(parsing.text(file.data).split("\n"), 1):
        row = line.split()
        if not row or row[0] == _NEW_DOCUMENT:
            document, is_first = document + bool(row), True
        elif not (is_first and _COMMENT.match(line)):
            if is_first:
                documents.append(document)
            rows.append(row)
            numbers.append(number)
            sentence.append(len(documents) - 1)
            is_first = False
    tags, before = Texts(row[-1] for row in rows), Texts(row[-2] if len(row) > 1 else "" for row in rows)
    has_truth = _share_of_tags(before) > _MOSTLY
    for column in (tags, before) if has_truth else (tags,):
        _require_tags(column, numbers)
    words = Texts(row[0] for row in rows)
    return [Tagged(words, tags, before if has_truth else None, np.array(sentence), np.array(documents))]


def _share_of_tags(column: Texts) -> float:
    return float(column.isin(filter(TAG.fullmatch, column.distinct())).mean())


def _require_tags(column: Texts, numbers: list[int]) -> None:
    if odd := [value for value in column.distinct() if not TAG.fullmatch(value)]:
        raise ReadError(
            f'has "{odd[0][:40]}" for a tag in line {numbers[int((column == odd[0]).argmax())]:,}',
            remedy="Write O, or a tag such as B-PER, for each word. Leave out padding and word pieces.",
        )


READER = Reader("CoNLL", (), _read, lambda file: is_tagged(file.data), gives_tables=False)
