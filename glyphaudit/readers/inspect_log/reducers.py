"""How Inspect turns the values of a sample's epochs into one score."""

import math
import re
import statistics
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from glyphaudit.readers.logs import agrees

Reducer = Callable[[Sequence[Any]], float]
"""Gives a sample's score from its logged values. They are in epoch order, which breaks the mode's ties."""

DEFAULT_THRESHOLD = 1.0
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_COUNTING = re.compile(r"(at_least|pass_at|pass_k)_([1-9]\d{0,5})")


def as_number(value: Any) -> float | None:
    """A score as a number: NaN if it was left unscored, and None if it is neither a number nor a grade."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return math.nan
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def to_float(value: Any) -> float:
    """A score's value as a number. As in Inspect, an unreadable one is 0."""
    number = as_number(value)
    return 0.0 if number is None else number


def _numbers(values: Sequence[Any]) -> list[float]:
    return [number for number in map(to_float, values) if not math.isnan(number)]


def _statistic(function: Callable[[list[float]], float], values: Sequence[Any]) -> float:
    numbers = _numbers(values)
    return function(numbers) if numbers else math.nan


def _commonest(values: Sequence[Any], share: float) -> float:
    """The commonest value, if more than this share of the epochs gave it. I and N are different votes."""
    votes = Counter(value for value in values if not math.isnan(to_float(value))).most_common(1)
    return to_float(votes[0][0]) if votes and votes[0][1] > share * len(values) else math.nan


def _count_passes(kind: str, k: int, threshold: float, scores: list[float]) -> float:
    n, passed = len(scores), sum(score >= threshold for score in scores)
    if kind == "at_least":
        return float(passed >= k)
    if n < k:
        return math.nan
    # Among all draws of k epochs: those that all pass, or those that do not all fail.
    draws = math.comb(passed, k) if kind == "pass_k" else math.comb(n, k) - math.comb(n - passed, k)
    return draws / math.comb(n, k)


mean: Reducer = partial(_statistic, statistics.fmean)
_PLAIN: dict[str, Reducer] = {
    "mean": mean,
    "median": partial(_statistic, statistics.median),
    "max": partial(_statistic, max),
    "min": partial(_statistic, min),
    "mode": partial(_commonest, share=0),
    "majority": partial(_commonest, share=0.5),
}


def built_in(name: str, threshold: float = DEFAULT_THRESHOLD) -> Reducer | None:
    """Inspect's reducer of this name.

    None for a reducer of the user's own, and for `collect`, which gives no number.
    """
    if match := _COUNTING.fullmatch(name):
        return partial(_statistic, partial(_count_passes, match[1], int(match[2]), threshold))
    return _PLAIN.get(name)


def has_threshold(name: str) -> bool:
    return bool(_COUNTING.fullmatch(name))


def depends_on_epochs(name: str) -> bool:
    """Whether more epochs alone would move the score, as they raise the best of them."""
    return name != "mean" and not name.startswith(("pass_at_", "pass_k_"))


def fit_threshold(name: str, epochs: list[list[Any]], reduced: list[float]) -> tuple[float, float] | None:
    """The range (above, at most) of the pass thresholds that give each sample its `reduced` score.

    The log does not record the threshold. None if no threshold above 0 fits.
    """
    steps = sorted({DEFAULT_THRESHOLD, *(n for values in epochs for n in _numbers(values) if n > 0)})

    def scores(threshold: float) -> list[float]:
        reduce = built_in(name, threshold)
        assert reduce is not None
        return [reduce(values) for values in epochs]

    def shortfall(threshold: float) -> float:
        """The sum of the stated scores minus that under this threshold. It rises with the threshold."""
        gaps = [stated - own for stated, own in zip(reduced, scores(threshold), strict=True)]
        return round(math.fsum(gap for gap in gaps if not math.isnan(gap)), 9)

    first, end = bisect_left(steps, 0.0, key=shortfall), bisect_right(steps, 0.0, key=shortfall)
    if first == end or not all(map(agrees, reduced, scores(steps[first]))):
        return None
    return steps[first - 1] if first else 0.0, steps[end - 1]
