"""What split files and cards declare: the ids in each split, or how many test samples there are."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular.delimited import read_delimited
from glyphaudit.readers.tabular.json_shapes import ID_KEY

_TRAIN = r"train(?:ing)?"
_TEST = r"test(?:ing)?|hold_?out|held_?out"
_OTHER = r"val|valid|validation|dev|eval|evaluation"
_ITEMS = r"samples|examples|images|cases|rows|items|instances|questions|documents|records"
_AROUND = rf"ids?|idx|idxs|indices|index|indexes|set|split|list|files|names|keys|data|{_ITEMS}"
_SPLIT = re.compile(
    rf"(?:(?:{_AROUND})_)?(?:(?P<train>{_TRAIN})|(?P<test>{_TEST})|{_OTHER})(?:_(?:{_AROUND}))*"
)
_COUNT = re.compile(rf"(?:n|num|number_of|total)(?:_(?:{_ITEMS}))?|(?:set_|sample_)?(?:size|count)|{_ITEMS}")
_NAMES_SPLITS = re.compile(r"split|partition|fold|size|count", re.IGNORECASE)
_NUMBER = r"(?<![\d.,])(\d{1,3}(?:,\d{3}){1,3}|\d{1,10})"
_IN_PROSE = re.compile(
    rf"{_NUMBER} (?:test|held-out) (?:{_ITEMS})\b"
    rf"|\btest (?:set|split)(?: of| has| holds| contains|:) {_NUMBER} (?:{_ITEMS})\b",
    re.IGNORECASE,
)
_DEPTH = 6


class Splits(Struct):
    """One division of the samples into a training split and held-out splits."""

    path: str
    train: set[str] = field(default_factory=set)
    held_out: dict[str, set[str]] = field(default_factory=dict)
    """The ids in each split other than the training one, by the split's name."""
    n_test: int | None = None

    @property
    def size_of_test(self) -> int | None:
        """The number of test samples that the file states, or else that it lists; None if it does neither."""
        listed = (len(ids) for name, ids in self.held_out.items() if _names_split(name, "test"))
        return self.n_test or (next(listed, None) if self.train or is_named_for_splits(self.path) else None)

    def add(self, name: str, ids: set[str]) -> None:
        if _names_split(name, "train"):
            self.train |= ids
        else:
            self.held_out.setdefault(name, set()).update(ids)


def _names_split(name: object, kind: str | int = 0) -> bool:
    """Whether a name is that of a split. With `kind` "train" or "test", whether it names that split."""
    match = _SPLIT.fullmatch(canonical(str(name)))
    return bool(match and match[kind])


def is_named_for_splits(path: str) -> bool:
    return _NAMES_SPLITS.search(path) is not None


def is_list_of_a_split(path: str) -> bool:
    """Whether the file is named as train.txt and test_ids.csv are."""
    return _names_split(posixpath.splitext(posixpath.basename(path))[0])


def _is_whole(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _ids(value: Any) -> set[str] | None:
    """The ids in a list of several distinct names or whole numbers; None for any other value."""
    if not isinstance(value, list) or not all(isinstance(one, str) or _is_whole(one) for one in value):
        return None
    return ids if len(ids := set(map(str, value))) == len(value) > 1 else None


def _test_count(path: str, document: dict[Any, Any], above: str) -> int | None:
    """The stated number of test samples, or None.

    It comes from n_test or test_size, or from n or num_examples in an object that is about the test split.
    """
    is_about_test = any(
        _names_split(name, "test") for name in (above, document.get("split"), document.get("name"))
    )
    for key, value in document.items():
        if _is_whole(value) and value > 1:
            rest, times = re.subn(rf"(?:^|_)(?:{_TEST})(?=_|$)", "", canonical(str(key)))
            if _COUNT.fullmatch(rest.strip("_")) and (times or is_about_test):
                return int(value)
            if times and not rest and is_named_for_splits(f"{path}/{above}"):
                return int(value)
    return None


def in_document(path: str, document: Any, above: str = "", depth: int = 0) -> Iterator[Splits]:
    """The splits that a JSON or YAML document declares, at any depth."""
    if depth > _DEPTH:
        return
    if isinstance(document, list):
        for item in document[:100]:
            yield from in_document(path, item, above, depth + 1)
    if not isinstance(document, dict):
        return
    found = Splits(path, n_test=_test_count(path, document, above))
    for key, value in document.items():
        if isinstance(value, str) and len(document) > 10 and _names_split(value):  # id: split
            found.add(value, {str(key)})
        elif isinstance(value, list) and _names_split(key) and (ids := _ids(value)):
            found.add(str(key), ids)
        elif isinstance(value, dict | list):
            yield from in_document(path, value, str(key), depth + 1)
    if found.held_out or found.train or found.n_test:
        yield found


def in_prose(path: str, text: str) -> Iterator[Splits]:
    """The sizes of the test split that a text states, as in "1,000 test images"."""
    for match in _IN_PROSE.finditer(text):
        yield Splits(path, n_test=int((match[1] or match[2]).replace(",", "")))


def _listed_ids(path: str, text: str) -> set[str] | None:
    """The first word of each line, or a table's ids. None unless they are several and all differ."""
    if not path.lower().endswith((".csv", ".tsv")):
        lines = filter(None, map(str.strip, text.splitlines()))
        return _ids([re.split(r"[\s,]", line, maxsplit=1)[0] for line in lines])
    try:
        table = read_delimited(text.encode())
        titles = [*table.header[:1], *filter(ID_KEY.fullmatch, table.header)]
        return next(filter(None, (_ids(table.names(title).tolist()) for title in titles)), None)
    except (ReadError, UsageError):  # a file that cannot be read declares nothing
        return None


def in_lists(texts: dict[str, str]) -> Iterator[Splits]:
    """The splits of each folder that has files such as train.txt and test.csv. `texts` is by path."""
    by_folder: dict[str, Splits] = {}
    for path, text in texts.items():
        folder, name = posixpath.split(path)
        if ids := _listed_ids(path, text):
            found = by_folder.setdefault(folder, Splits(""))
            found.add(posixpath.splitext(name)[0], ids)
            found.path = f"{folder}/" if folder else found.path or path
    yield from by_folder.values()


def in_table(path: str, table: Table) -> Iterator[Splits]:
    """The splits in a table that has a column of split names: one for each column that could hold ids."""
    for title in table.header:
        names = table.names(title)
        values = names.distinct() if len(set(names[: min(len(table), 100)].tolist())) < 6 else []
        if not (any(_names_split(value, "train") for value in values) and sum(map(_names_split, values)) > 1):
            continue
        for other in table.header:
            if len((ids := table.names(other)).distinct()) > 0.9 * len(table):
                found = Splits(path)
                for value in filter(_names_split, values):
                    found.add(value, set(ids[names == value].tolist()))
                yield found
