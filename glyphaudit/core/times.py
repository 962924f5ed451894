"""The order of dates and times, as files write them."""

import re
import warnings

import numpy as np

from glyphaudit.readers.texts import Texts
from glyphaudit.stats.inputs import Codes, Floats

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d([-/.]\d\d([ T]\d\d.*)?)?")
_NUMBER = re.compile(r"-?\d+(\.\d*)?")


def time_order(times: Texts) -> Codes:
    """Each row's place among the distinct times, from 0. Times that cannot be read keep the file's order."""
    codes, distinct = times.factorize()
    written = distinct.tolist()
    if all(map(_NUMBER.fullmatch, written)):
        order = np.argsort(np.array(written, np.float64))
    elif all(map(_YEAR_FIRST.fullmatch, written)):
        order = distinct.argsort()
    else:
        order = np.argsort(_seconds(written), kind="stable")
    return np.argsort(order)[codes]


def _seconds(written: list[str]) -> Floats:
    """Dates as seconds, or zeros if they cannot be read.

    Of day first and month first, it takes the order that reads every date and leaves the smaller gaps.
    """
    import pandas as pd

    readings = []
    for day_first in (False, True):
        with warnings.catch_warnings(action="ignore"):
            parsed = pd.to_datetime(written, dayfirst=day_first, errors="coerce", utc=True)
        if not parsed.hasnans:
            readings.append(np.asarray((parsed - parsed[0]).total_seconds(), np.float64))
    return min(readings, key=lambda one: np.diff(np.sort(one)).max(initial=0), default=np.zeros(len(written)))
