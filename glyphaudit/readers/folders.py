"""A folder that holds one JSON record for each sample, as a table."""

import posixpath
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from glyphaudit.readers.registry import InputFile, reader_of
from glyphaudit.readers.table import Table, from_records
from glyphaudit.readers.tabular import nested
from glyphaudit.readers.tabular.nested import ID_KEY
from glyphaudit.storage.stream import naming


def are_sample_records(inputs: Sequence[InputFile]) -> bool:
    """Whether each of these JSON files is the record of one sample, judging by two of them.

    Such records share their keys, whereas the parts of one map by id do not.
    """
    if len(inputs) < 2 or not all(file.ref.endswith(".json") or file.suffix == ".json" for file in inputs):
        return False
    pair = inputs[len(inputs) // 2 - 1], inputs[len(inputs) // 2]
    if any(reader_of(file) is not nested.JSON or not isinstance(file.json, dict) for file in pair):
        return False
    first, second = (file.json for file in pair)
    shared = first.keys() & second.keys()
    if len(shared) * 2 <= min(len(first), len(second)) or nested.holds_table(first):
        return False
    # Two runs' maps by id share their keys too, but ids mostly hold digits.
    return len(shared) < 4 or sum(bool(re.search(r"\d", key)) for key in shared) * 2 <= len(shared)


def sample_records(waiting: deque[InputFile]) -> Table:
    """A table with a row for each file. The queue is emptied, so that each file lets go of its bytes.

    Where no field tells the records apart, the file's name is the id.
    """
    refs, records = [file.ref for file in waiting], []
    while waiting:
        file = waiting.popleft()
        with naming(file.ref):
            records.append(nested.flat(file.json))
    keys = filter(ID_KEY.fullmatch, records[len(records) // 2])
    # Not all need differ, so that a sample that was saved twice shows as a repeated id.
    has_ids = any(len({repr(one.get(key)) for one in records}) > max(1, len(refs) * 0.8) for key in keys)
    if not has_ids:
        for record, name in zip(records, names_below(refs), strict=True):
            record["id"] = name
    table = from_records(records, range(1, len(refs) + 1), "file")
    return replace(
        table, path=common_folder(refs) or ".", row_files=tuple(refs), ids_are_file_names=not has_ids
    )


def names_below(refs: list[str]) -> list[str]:
    """Each file's path below the files' common folder, without its suffix.

    If all files have the same name, such as result.json, that is left out too.
    """
    paths = [posixpath.splitext(ref)[0] for ref in refs]
    if len(set(map(posixpath.basename, paths))) == 1:
        paths = list(map(posixpath.dirname, paths))
    folder = common_folder(paths)
    return [path.removeprefix(folder).lstrip("/") for path in paths]


def common_folder(paths: list[str]) -> str:
    return posixpath.commonprefix(paths).rpartition("/")[0]
