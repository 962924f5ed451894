"""What scikit-learn's cross_validate returns."""

from collections import Counter

import numpy as np

from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.readers.texts import Texts

_COUNTERS = ("fold", "split", "seed", "repeat", "run")


def with_folds(table: Table) -> Table:
    """The table with a `fold` column that numbers each model's rows, unless one does already."""
    if any(word in title.lower() for title in table.header for word in _COUNTERS):
        return table
    if table.has(UNNAMED) and table.is_numeric(UNNAMED):  # pandas' index keeps the order of a sorted frame
        order = np.argsort(table.numbers(UNNAMED), kind="stable")
    else:
        order = np.arange(len(table))
    names = [table.column(title).tolist() for title in table.header if not table.is_numeric(title)]
    names = [column for column in names if len(set(column)) * 2 <= len(table)]
    seen: Counter[tuple[str, ...]] = Counter()
    folds = [""] * len(table)
    for row in order.tolist():
        model = tuple(column[row] for column in names)
        folds[row] = str(seen[model])
        seen[model] += 1
    return table.with_column("fold", Texts(folds))
