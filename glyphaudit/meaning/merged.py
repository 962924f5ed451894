"""Two tables that were merged into one, so that their shared columns stand twice, under suffixes."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from glyphaudit.meaning import profile, titles
from glyphaudit.metrics import registry
from glyphaudit.model import ReadError
from glyphaudit.model.words import canonical
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_MUST_AGREE = re.compile(r"(patient|subject|speaker|participant)(_?id)?|labels?|y_true|truth")
"""The titles whose two copies must be equal. In others, such as target_x, _x may be a coordinate."""
_HAS_ROLE = titles.any_of(titles.LABEL, titles.PREDICTED, titles.PROBABILITY)


def with_shared_columns(table: Table, taken: Collection[str] = ()) -> Table:
    """The table with one column patient in place of equal columns patient_x and patient_y.

    `taken` holds the canonical titles to which an option gives a role.
    """
    by_stem: dict[str, dict[str, str]] = defaultdict(dict)
    for title in table.header:
        match = re.fullmatch(r"(.+)[_.](\w+)", canonical(title))
        if match and match[0] not in taken and not _HAS_ROLE.fullmatch(match[0]):
            by_stem[match[1]][match[2]] = title
    for stem, by_suffix in by_stem.items():
        if len(by_suffix) < 2 or table.has(stem) or not _could_describe(table, stem, by_suffix.values()):
            continue
        first, *others = map(table.labels, by_suffix.values())
        rows = [row for other in others if (row := _first_difference(first, other)) is not None]
        if not rows:
            table = table.with_column(stem, first)
        elif by_suffix.keys() == {"x", "y"} and _MUST_AGREE.fullmatch(stem):
            raise ReadError(
                f'has "{by_suffix["x"]}" and "{by_suffix["y"]}" that differ at {table.place(rows[0])}',
                table.path,
                "The tables that were merged disagree about their samples. Compare the same samples.",
            )
    return table


def _could_describe(table: Table, stem: str, columns: Collection[str]) -> bool:
    """Whether the column could describe the samples. One of results could not, even if both are equal."""
    is_result = any(registry.of_column(title) or profile.is_measurement(table, title) for title in columns)
    is_result = is_result and not titles.LABEL.fullmatch(stem)
    return not is_result and all(table.header.count(title) == 1 for title in columns)


def _first_difference(left: Texts, right: Texts) -> int | None:
    """The first row in which the two columns differ, blanks aside; None if they agree.

    An outer merge leaves blanks where one table lacked the sample.
    """
    rows = np.flatnonzero((left != right) & (left != "") & (right != ""))
    pairs = zip(rows, left[rows], right[rows], strict=True)
    return next((int(row) for row, *own in pairs if not cells.same_value(*own)), None)
