"""Tagged sentences as CoNLL writes them: a line a word, its tags last, and a blank line after a sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.readers import fields
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.texts import Index, Texts
from glyphaudit.storage import limits

TAG = re.compile(r"O|[BIESLUM](?:[-_]\S+)?")
_NEW_DOCUMENT = "-DOCSTART-"
_COMMENT = re.compile(r"# \S+ ?=|# id\b")
_MOSTLY, _LONG_SENTENCE = 0.9, 100
_FULL_STOPS = (".", "!", "?", "。")


@dataclass(frozen=True, eq=False)
class Tagged:
    """The words and tags of a file. Its length is the number of sentences, which are the samples."""

    words: Texts
    tags: Texts
    """Each line's last field."""
    tags_before: Texts | None
    """Each line's last field but one, if those are tags too. conlleval has the true tags there."""
    sentence: Index
    """The number of each word's sentence."""
    documents: Index
    """The number of each sentence's document."""
    has_blank_lines: bool = True
    """Whether blank lines separate the sentences. If not, they were cut by us, perhaps inside an entity."""

    def __len__(self) -> int:
        return len(self.documents)

    @property
    def ids(self) -> Texts:
        return Texts(map(str, range(1, len(self) + 1)))

    def describe(self) -> str:
        return "tagged sentences"


def is_tagged(data: bytes) -> bool:
    """Whether the first lines end in tags, such as O and B-PER."""
    lines = [line for line in fields.first_lines(data) if not _COMMENT.match(line)]
    tags = [line.rpartition(" ")[2] for line in lines if line]
    if "O" not in tags or not TAG.fullmatch(tags[0]):
        return False
    # A column of classes such as B and O, for blood groups, has no types and no blank line between its rows.
    has_sentences = any(line and not before for before, line in pairwise(lines))
    has_types = any(len(tag) > 2 and TAG.fullmatch(tag) for tag in tags)
    return (has_sentences or has_types) and sum(map(bool, map(TAG.fullmatch, tags))) > _MOSTLY * len(tags)


def _read(file: InputFile) -> Sequence[Tagged]:
    limits.within(file.data.count(b"\n"), limits.ROWS, "lines")
    words, last_fields, fields_before, numbers, sentence, documents = [], [], [], [], [], []
    document, is_first = 0, True
    for number, row in fields.numbered_rows(file.data):
        if not row or row[0] == _NEW_DOCUMENT:
            document, is_first = document + bool(row), True
        elif not (is_first and _COMMENT.match(" ".join(row))):
            if is_first:
                documents.append(document)
            words.append(row[0])
            last_fields.append(row[-1])
            fields_before.append(row[-2] if len(row) > 1 else "")
            numbers.append(number)
            sentence.append(len(documents) - 1)
            is_first = False
    tags, before = Texts(last_fields), Texts(fields_before)
    has_truth = _share_of_tags(before) > _MOSTLY
    for column in (tags, before) if has_truth else (tags,):
        _require_tags(column, numbers)
    tagged = Tagged(
        Texts(words), tags, before if has_truth else None, np.array(sentence), np.array(documents)
    )
    return [tagged if len(tagged) > 1 else _cut_at_full_stops(tagged)]


def _cut_at_full_stops(tagged: Tagged) -> Tagged:
    """The words divided into sentences at full stops, or into equal stretches if there are too few."""
    ends = tagged.words.isin(_FULL_STOPS)[:-1]
    if ends.sum() * _LONG_SENTENCE < len(ends):
        ends = np.arange(1, len(ends) + 1) % _LONG_SENTENCE == 0
    sentence = np.r_[0, np.cumsum(ends)]
    return replace(
        tagged, sentence=sentence, documents=np.zeros(sentence[-1] + 1, np.intp), has_blank_lines=False
    )


def _share_of_tags(column: Texts) -> float:
    return float(column.isin(filter(TAG.fullmatch, column.distinct())).mean())


def _require_tags(column: Texts, numbers: list[int]) -> None:
    if odd := [value for value in column.distinct() if not TAG.fullmatch(value)]:
        raise ReadError(
            f'has "{odd[0][:40]}" for a tag in line {numbers[int((column == odd[0]).argmax())]:,}',
            remedy="Write O, or a tag such as B-PER, for each word. Leave out padding and word pieces.",
        )


READER = Reader("CoNLL", (), _read, lambda file: is_tagged(file.data), gives_tables=False)
