"""The inputs of every interval: checking scores and options, and sorting samples into groups.

Groups, such as patients, are what an interval takes as independent. Without any, each sample is a group of
one. An Estimate's `unit` is the word for them: "sample", "patient" or "seed".
"""

import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from glyphaudit.model import Estimate

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Labels = ArrayLike | Iterable[object]

# Two float32 scores, each rounded once in arithmetic and once on the way to a table.
NOISE = 2 * float(np.finfo(np.float32).eps)
# Sums of squares of anything larger could overflow.
_LARGEST = 1e140


def check_fraction(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}")


def check_options(*, level: float = 0.95, statistic: str = "mean", weight: str = "sample") -> None:
    """Raise ValueError if an option has a value that is not allowed."""
    check_fraction("level", level)
    if statistic not in ("mean", "median"):
        raise ValueError(f'statistic must be "mean" or "median", not {statistic!r}')
    if weight not in ("sample", "group"):
        raise ValueError(f'weight must be "sample" or "group", not {weight!r}')


def as_scores(values: ArrayLike, name: str = "values") -> Floats:
    """The values as a vector of floats. Raises ValueError, which calls them `name`, if they are not one."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        scores = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    if scores.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, not of shape {scores.shape}")
    return scores


def as_pairs(baseline: ArrayLike, candidate: ArrayLike) -> tuple[Floats, Floats]:
    """Both variants' scores as vectors of equal length. Two pandas Series are aligned by their index."""
    first = as_scores(baseline, "baseline")
    second = as_scores(aligned(baseline, candidate, "candidate"), "candidate")
    if len(first) != len(second):
        raise ValueError(f"baseline has {len(first)} scores and candidate has {len(second)}")
    return first, second


def aligned(reference: object, other: Any, name: str) -> Any:
    """`other` in the order of `reference` where both are pandas Series, and otherwise as it is."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(reference, pandas.Series) or not isinstance(other, pandas.Series):
        return other
    wanted, held = reference.index, other.index
    for index in (wanted, held):
        if index.has_duplicates:
            repeated = index[index.duplicated()].tolist()[0]
            raise ValueError(f"Series are aligned by index, and the label {repeated!r} is repeated")
    if wanted.equals(held):
        return other
    unmatched = wanted[~wanted.isin(held)].tolist() + held[~held.isin(wanted)].tolist()
    if unmatched:
        raise ValueError(
            f"Series are aligned by index, and that of {name} differs from the other's in "
            f"{len(unmatched):,} labels, such as {unmatched[0]!r}"
        )
    return other.reindex(wanted)


def pass_score(*columns: Floats, bounds: tuple[float, float] | None = None) -> float | None:
    """The score of a pass, such as 1 or 100, where every score is that or 0; otherwise None."""
    if not all(len(column) for column in columns):
        return None
    if bounds is not None and math.isfinite(bounds[1] - bounds[0]):
        top = bounds[1] if bounds[0] == 0 else math.nan
    else:
        top = max(float(column.max()) for column in columns) or 1.0
        # A score that never varies shows nothing of its scale, unless it is a customary one.
        if top not in (1, 100) and all(column.min() == column.max() for column in columns):
            return None
    if 0 < top <= _LARGEST and all(((column == 0) | (column == top)).all() for column in columns):
        return top
    return None


def rescaled(estimate: Estimate, factor: float) -> Estimate:
    """The estimate with its value, bounds and standard error multiplied by `factor`."""
    fields = ("estimate", "low", "high", "se", "guard_low", "guard_high")
    changes = {f: factor * v for f in fields if (v := getattr(estimate, f)) is not None}
    if guard := estimate.range_guard:
        ends = {f: factor * getattr(guard, f) for f in ("low", "high", "unseen_low", "unseen_high")}
        changes["range_guard"] = replace(guard, **ends)
    return replace(estimate, **changes)


def shifted(estimate: Estimate, amount: float) -> Estimate:
    """The same estimate with `amount` added. Its p-value, which is against zero, no longer applies."""
    fields = ("estimate", "low", "high", "guard_low", "guard_high")
    changes = {f: amount + v for f in fields if (v := getattr(estimate, f)) is not None}
    if guard := estimate.range_guard:
        ends = {f: amount + getattr(guard, f) for f in ("low", "high", "unseen_low", "unseen_high")}
        changes["range_guard"] = replace(guard, **ends)
    return replace(estimate, p=None, **changes)


def is_percent_binary(*columns: Floats) -> bool:
    """Whether the scores are pass and fail, written as 100 and 0."""
    return pass_score(*columns) == 100


def is_binary(*columns: Floats) -> bool:
    return all(((column == 0) | (column == 1)).all() for column in columns)


def unusable(*columns: Floats) -> str | None:
    """Why no estimate can be computed from these scores, or None if one can."""
    if any(len(column) == 0 for column in columns):
        return "There are no scores."
    if all(np.abs(column).max() <= _LARGEST for column in columns):
        return None
    broken = sum(int((~np.isfinite(column)).sum()) for column in columns)
    if broken:
        return f"{broken:,} {'score is' if broken == 1 else 'scores are'} NaN or infinite."
    return "The scores are too large to compute with."


def only_one(unit: str) -> str:
    """The reason that an estimate has no interval, where there is only one sample, group or seed."""
    return f"There is only one {unit}, and an interval needs at least two."


def unit_name(unit: str | None, groups: Labels | None) -> str:
    """The word for what is independent: the one given, or else "group" or "sample"."""
    return unit or ("sample" if groups is None else "group")


def unit_noun(unit: str) -> str:
    """A word for `unit` that has a plural. A column's title, such as "scene_id", gives "group"."""
    return unit if unit in ("sample", "seed", "fold", "run") else "group"


def encode(labels: Labels, length: int, name: str) -> Codes:
    """Each label's number, from 0, in the labels' sorted order. None and NaN share one number."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise ValueError(f"{name} must hold one label for each sample")
    array = np.asarray(labels) if hasattr(labels, "__array__") else np.fromiter(labels, dtype=object)
    if array.shape != (length,):
        raise ValueError(f"{name} has shape {array.shape}, but there are {length} samples")
    if length == 0:
        return np.zeros(0, dtype=np.intp)
    if array.dtype.kind in "iu" and int(array.min()) >= 0 and int(array.max()) <= 4 * length:
        # Counting is several times faster than the sort inside np.unique.
        codes = array.astype(np.intp, copy=False)
        present = np.bincount(codes) > 0
        return codes if present.all() else (np.cumsum(present) - 1)[codes]
    if array.dtype.kind in "OUST":
        import pandas as pd

        return np.asarray(pd.factorize(array.astype(object), sort=True, use_na_sentinel=False)[0], np.intp)
    return np.unique(array, return_inverse=True)[1]


class Groups(Struct, frozen=True):
    """The group of each sample, and the size of each group. `codes` is None where there are no groups."""

    codes: Codes | None
    sizes: Codes

    @classmethod
    def of(cls, groups: Labels | None, n_samples: int) -> "Groups":
        if groups is None:
            return cls(None, np.ones(n_samples, dtype=np.intp))
        codes = encode(groups, n_samples, "groups")
        return cls(codes, np.bincount(codes))

    @property
    def n(self) -> int:
        return len(self.sizes)

    @property
    def largest(self) -> int:
        return int(self.sizes.max())

    @property
    def equal(self) -> bool:
        return int(self.sizes.min()) == self.largest

    def means(self, values: Floats) -> Floats:
        """Each group's mean, from a value for each sample."""
        if self.codes is None:
            return values
        return np.asarray(np.bincount(self.codes, weights=values) / self.sizes, dtype=np.float64)

    def weights(self, weight: str) -> Floats:
        """Each group's share of the overall mean. The shares sum to 1."""
        if weight == "group":
            return np.full(self.n, 1 / self.n)
        return self.sizes / float(self.sizes.sum())

    def average(self, means: Floats, weight: str) -> float:
        """The overall mean, from the groups' means. `weight` says whether samples or groups count equally."""
        if weight == "group" or self.equal:
            return float(means.mean())
        return float((means * self.sizes).sum() / self.sizes.sum())

    def strata(self, strata: Labels | None) -> Codes | None:
        """Each group's stratum, from one for each sample. None if some group lies in several."""
        if strata is None:
            return np.zeros(self.n, dtype=np.intp)
        per_sample = encode(strata, int(self.sizes.sum()), "strata")
        if self.codes is None:
            return per_sample
        per_unit = np.empty(self.n, dtype=np.intp)
        per_unit[self.codes] = per_sample
        return per_unit if np.array_equal(per_unit[self.codes], per_sample) else None

    def all_equal(self, means: Floats, *scores: Floats) -> bool:
        """Whether the groups' means are all equal, but for the rounding of float32.

        The allowance follows the size of the `scores` behind each mean, since a small difference of large
        scores inherits their rounding.
        """
        if np.ptp(means) > 2 * NOISE * max(np.abs(column).max() for column in scores):
            return False
        noise = NOISE * self.means(np.abs(scores).max(axis=0))
        return bool((means - noise).max() <= (means + noise).min())


def group_means(values: ArrayLike, groups: Labels | None) -> Floats:
    """The mean of `values`, shape (samples,), in each group, in sorted label order."""
    scores = as_scores(values)
    return Groups.of(aligned(values, groups, "groups"), len(scores)).means(scores)
