"""Find what a package declares about its samples, in the files that no result was read from."""

import json
import posixpath
from collections.abc import Iterator

from glyphaudit.model import ReadError
from glyphaudit.readers import splits
from glyphaudit.readers.registry import read_table
from glyphaudit.readers.splits import Splits
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Files
from glyphaudit.storage.inventory import MANIFEST_FILES
from glyphaudit.study.load import Study

_SUFFIXES = (".json", ".txt", ".lst", ".csv", ".tsv")
_MOST_FILES = 200
_SMALL_BYTES = 2**20


def _candidates(files: Files) -> list[str]:
    """Small files, and larger ones whose names say that they hold splits. The named ones come first."""
    unused = [
        path
        for path in files.present
        if path.lower().endswith(_SUFFIXES) and path not in files.used and path not in MANIFEST_FILES
    ]
    named = [path for path in unused if splits.is_named_for_splits(path) or splits.is_list_of_a_split(path)]
    named = [path for path in named if files.size(path) <= limits.SOURCE_BYTES]
    small = [path for path in unused[: 10 * _MOST_FILES] if files.size(path) <= _SMALL_BYTES]
    return list(dict.fromkeys([*sorted(named, key=lambda path: path.count("/")), *small]))[:_MOST_FILES]


def declared_splits(study: Study) -> Iterator[Splits]:
    """Each division of the samples that a card or another file of the package gives."""
    files, lists = study.package.files, {}
    for card in study.documents.cards:
        yield from splits.in_document(card.path, card.fields)
        if not card.structured:
            yield from splits.in_prose(card.path, _text(files, card.path))
    for path in _candidates(files):
        suffix = posixpath.splitext(path)[1].lower()
        try:
            if suffix == ".json":
                yield from splits.in_document(path, json.loads(_text(files, path)))
            elif splits.is_list_of_a_split(path):
                lists[path] = _text(files, path)
            elif suffix in (".csv", ".tsv") and "train" in _text(files, path).lower():
                yield from splits.in_table(path, read_table(files.unread(), path))
        except (ReadError, ValueError, RecursionError):
            continue  # a file that cannot be read declares nothing
    yield from splits.in_lists(lists)


def _text(files: Files, path: str) -> str:
    return parsing.text(files.read(path, limits.SOURCE_BYTES, document=True))
