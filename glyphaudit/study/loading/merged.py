"""Two tables that were merged into one, so that their shared columns stand twice, under suffixes."""

import re
from collections import defaultdict
from dataclasses import replace

from glyphaudit.model import ReadError
from glyphaudit.model.words import fold
from glyphaudit.readers.table import Table
from glyphaudit.study.meaning import titles

_MUST_AGREE = re.compile(r"(patient|subject|speaker|participant)(_?id)?|labels?|y_true|truth")
"""Of others, such as target_x and target_y, the suffixes may be coordinates."""
_DESCRIBES = titles.any_of(
    titles.INDIVIDUAL, titles.MAYBE_INDIVIDUAL, titles.CLUSTER, titles.LABEL, titles.FOLD
)


def with_shared_columns(table: Table) -> Table:
    """With `patient` where `patient_x` and `patient_y` are equal, so that it counts as it did before."""
    by_stem: dict[str, dict[str, str]] = defaultdict(dict)
    for title in table.header:
        if match := re.fullmatch(r"(.+)[_.](\w+)", fold(title)):
            by_stem[match[1]][match[2]] = title
    for stem, by_suffix in by_stem.items():
        if len(by_suffix) < 2 or table.has(stem) or not _DESCRIBES.fullmatch(stem):
            continue
        first, *others = map(table.labels, by_suffix.values())
        if all((first == other).all() for other in others):
            table = replace(table, header=(*table.header, stem), arrays=(*table.arrays, first.arrow))
        elif by_suffix.keys() == {"x", "y"} and _MUST_AGREE.fullmatch(stem):
            _require_agreement(table, by_suffix["x"], by_suffix["y"])
    return table


def _require_agreement(table: Table, first: str, second: str) -> None:
    """An outer merge leaves blanks where one table lacked the sample."""
    left, right = table.labels(first), table.labels(second)
    if (differing := (left != right) & (left != "") & (right != "")).any():
        raise ReadError(
            f'has "{first}" and "{second}" that differ at {table.place(int(differing.argmax()))}',
            table.path,
            "The tables that were merged disagree about their samples. Compare the same samples.",
        )
