"""Percentile bootstraps over groups."""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from glyphaudit.model import Estimate
from glyphaudit.stats.inputs import (
    NOISE,
    Codes,
    Floats,
    Groups,
    Labels,
    as_scores,
    check_options,
    only_one,
    unit_name,
    unit_noun,
    unusable,
)
from glyphaudit.stats.resampling import SEED, draw_groups, percentiles, replicate, standard_error

MOST_DRAWS = 2e8
"""The most groups × resamples that `stratified_bootstrap` draws one by one: a few seconds' work."""

_FEW_GROUPS = 30


def stratified_bootstrap(
    values: ArrayLike,
    *,
    groups: Labels | None = None,
    strata: Labels | None = None,
    statistic: str = "mean",
    weight: str = "group",
    level: float = 0.95,
    resamples: int = 2000,
    seed: int = SEED,
    unit: str | None = None,
) -> Estimate:
    """The percentile interval of a mean or median, resampling groups within each stratum.

    `values`, `groups` and `strata` have shape (samples,), and each group lies in one stratum. Up to 2,000
    groups the random stream is that of a plain loop over resamples and strata, with both strata and groups in
    sorted label order. Unlike the other intervals it is not widened for skew or unseen failures, since it is
    there to reproduce published ones.
    """
    check_options(level=level, statistic=statistic, weight=weight)
    _check_resamples(resamples)
    scores = as_scores(values)
    grouped = Groups.of(groups, len(scores))
    group_strata = grouped.strata(strata)
    blank = Estimate(estimate=None, level=level, unit=unit_name(unit, groups), n=grouped.n, seed=seed)
    if reason := unusable(scores):
        return replace(blank, reason=reason)
    means = grouped.means(scores)
    point = float(np.median(means)) if statistic == "median" else grouped.average(means, weight)
    blank = replace(blank, estimate=point)
    if group_strata is None or grouped.n == 1:
        return replace(blank, reason=_cannot_resample(blank))
    weights = grouped.weights("group" if statistic == "median" else weight)
    replicates = replicate(
        means, weights / weights.min(), group_strata, statistic, resamples, seed, MOST_DRAWS
    )
    if replicates is None:
        return replace(
            blank,
            reason=f"Resampling {grouped.n:,} {unit_noun(blank.unit)}s {resamples:,} times would exceed "
            f"the limit of {MOST_DRAWS:,.0f} draws.",
        )
    noise = 2 * NOISE * float(np.median(np.abs(scores)))
    why = f"{_scheme(blank, group_strata, resamples)}, as published intervals often are."
    return _of_replicates(replace(blank, why=why), replicates, group_strata, "stratified bootstrap", noise)


def group_bootstrap(
    statistic: Callable[[Floats], ArrayLike],
    n_samples: int,
    *,
    groups: Labels | None = None,
    strata: Labels | None = None,
    level: float = 0.95,
    resamples: int = 2000,
    seed: int = SEED,
    unit: str | None = None,
) -> Estimate:
    """The percentile interval of a statistic that is not a mean.

    `statistic` maps sample multiplicities, shape (batch, n_samples), to values, shape (batch,), with NaN
    where it is undefined. `groups` and `strata` have shape (n_samples,), and each group lies in one stratum.
    """
    check_options(level=level)
    _check_resamples(resamples)
    grouped = Groups.of(groups, n_samples)
    group_strata = grouped.strata(strata)
    blank = Estimate(estimate=None, level=level, unit=unit_name(unit, groups), n=grouped.n, seed=seed)
    if n_samples == 0:
        return replace(blank, reason="There are no samples.")
    point = float(_evaluate(statistic, np.ones((1, n_samples)))[0])
    if not math.isfinite(point):
        return replace(blank, reason="The metric is undefined on these samples.")
    blank = replace(blank, estimate=point)
    if group_strata is None or grouped.n == 1:
        return replace(blank, reason=_cannot_resample(blank))
    draws = draw_groups(group_strata, resamples, seed, n_samples)
    replicates = np.concatenate([_evaluate(statistic, _multiplicities(picks, grouped)) for picks in draws])
    replicates = replicates[np.isfinite(replicates)]
    undefined = 1 - len(replicates) / resamples
    if undefined > 0.2:
        return replace(blank, reason=f"The metric is undefined in {undefined:.0%} of the resamples.")
    if undefined > 0.01:
        caution = f"The metric is undefined in {undefined:.0%} of the resamples, which are left out."
        blank = replace(blank, cautions=(caution,))
    why = f"The metric is not a mean of sample scores. {_scheme(blank, group_strata, resamples)}."
    # The value may be a difference, whose own size says nothing of the rounding in its two terms.
    return _of_replicates(replace(blank, why=why), replicates, group_strata, "group bootstrap", 1e-12)


def _of_replicates(blank: Estimate, replicates: Floats, strata: Codes, method: str, noise: float) -> Estimate:
    """`blank` with the percentile interval, unless that is no wider than `noise` or than rounding."""
    low, high = percentiles(replicates, blank.level)
    if high - low <= max(noise, 2 * NOISE * max(abs(low), abs(high))):
        reason = "Nearly every resample gives the same value, so the interval would have no width."
        return replace(blank, why="", reason=reason)
    cautions = _cautions(blank, strata) + blank.cautions
    return replace(blank, low=low, high=high, method=method, se=standard_error(replicates), cautions=cautions)


def _check_resamples(resamples: int) -> None:
    if resamples < 2:
        raise ValueError(f"resamples must be at least 2, not {resamples!r}")


def _evaluate(statistic: Callable[[Floats], ArrayLike], weights: Floats) -> Floats:
    # A resample that lacks a class divides by zero as a matter of course.
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.asarray(statistic(weights), dtype=np.float64)
    if values.shape != (len(weights),):
        raise ValueError(f"statistic must return shape ({len(weights)},), not {values.shape}")
    return values


def _multiplicities(picks: Codes, grouped: Groups) -> Floats:
    """How often each sample is drawn, shape (batch, samples), from the drawn groups, (batch, groups)."""
    cells = picks + grouped.n * np.arange(len(picks))[:, None]
    counts = np.bincount(cells.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.float64)
    return counts if grouped.codes is None else counts.take(grouped.codes, axis=1)


def _cannot_resample(blank: Estimate) -> str:
    if blank.n == 1:
        return only_one(blank.unit)
    return f"At least one {blank.unit} lies in several strata, so it cannot be resampled within one."


def _scheme(blank: Estimate, strata: Codes, resamples: int) -> str:
    within = f" within {int(strata.max()) + 1:,} strata" if strata.any() else ""
    return f"The data are resampled {resamples:,} times by {blank.unit}{within}"


def _cautions(blank: Estimate, strata: Codes) -> tuple[str, ...]:
    cautions = []
    if blank.n < _FEW_GROUPS:
        cautions.append(
            f"A bootstrap interval tends to be too narrow below {_FEW_GROUPS} {unit_noun(blank.unit)}s; "
            f"there are {blank.n}."
        )
    if alone := int((np.bincount(strata) == 1).sum()):
        who = "One stratum holds" if alone == 1 else f"{alone:,} strata hold"
        cautions.append(f"{who} a single {blank.unit}, whose variation resampling cannot show.")
    return tuple(cautions)
