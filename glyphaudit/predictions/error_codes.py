"""Numbers such as -1 and 9999, which scripts write in place of a result that failed."""

import numpy as np

from glyphaudit.core import Floats

_LOW_CODES, _HIGH_CODES = (-1, -9, -99, -100, -999, -9999), (999, 9999, 99999, 999999)


def error_codes(values: Floats) -> list[int]:
    """The usual error codes, such as -1, that lie far from the other values of a column."""
    known = values[np.isfinite(values)]
    ends = known.min(initial=np.inf), known.max(initial=-np.inf)
    codes = [code for code in (*_LOW_CODES, *_HIGH_CODES) if code in ends]
    rest = known[~np.isin(known, codes)] if codes else known[:0]
    if len(np.unique(rest[:10_000])) < 3:
        return []
    return [code for code in codes if (code < 0 <= rest.min()) or abs(code) > 5 * np.abs(rest).max()]
