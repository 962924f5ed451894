"""AlpacaEval's annotations."""

from dataclasses import replace

import numpy as np

from glyphaudit.readers import arrow
from glyphaudit.readers.table import Table


def with_win_rate(table: Table) -> Table:
    """The table with a win_rate column from 0 to 1.

    A preference runs from 1, for the reference's answer, to 2. Older versions write 0 for a draw.
    """
    written = table.numbers("preference")
    preference = np.where(written == 0, 1.5, written)
    preference[(preference < 1) | (preference > 2)] = np.nan
    columns = dict(zip(table.header, table.arrays, strict=True))
    columns |= {
        "preference": arrow.from_numpy(preference),
        "win_rate": arrow.from_numpy(preference - 1),
    }
    return replace(table, header=tuple(columns), arrays=tuple(columns.values()))
