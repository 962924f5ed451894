"""Intervals that also cover training: seeds together with samples, and cross-validation folds."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from glyphaudit.model import Estimate, Variation
from glyphaudit.model.methods import FOLDS, SKEW
from glyphaudit.stats.distributions import critical, quantile
from glyphaudit.stats.formulas import Fit, norm, skew_of_sum
from glyphaudit.stats.guards import skew_reach, with_skew_guard
from glyphaudit.stats.inputs import NOISE, Floats, check_options
from glyphaudit.stats.means import fitted
from glyphaudit.stats.power import MOST_GROUPS, fewest, groups_to_survive, rounded_up
from glyphaudit.stats.range_guard import Range, with_range_guard, without_spread
from glyphaudit.stats.runs import Runs, satterthwaite

_MOST_SEEDS = 1000


class SeedNoise(Struct, frozen=True):
    """How a mean over seeds varies."""

    se: float
    df: float
    skew: float
    shared: float
    """The part of `se` that is also in the variance over samples: each run's luck on each sample."""

    @classmethod
    def of(cls, values: Floats, terms: Floats) -> "SeedNoise":
        """The noise of two or more runs, from their entries in `Runs.values` and `Runs.terms`."""
        k, centred = len(values), values - values.mean()
        scale = math.sqrt(k * (k - 1))
        return cls(norm(centred) / scale, k - 1.0, skew_of_sum(centred), norm(terms - terms.mean(0)) / scale)

    def minus(self, other: "SeedNoise") -> "SeedNoise":
        """The noise of the difference between this mean and an independent one."""
        se = math.hypot(self.se, other.se)
        own, theirs = (self.se / se, other.se / se) if se else (0.0, 0.0)
        df = satterthwaite(np.square([own, theirs]), np.array([self.df, other.df]))
        skew = self.skew * own**3 - other.skew * theirs**3
        return SeedNoise(se, df, skew, math.hypot(self.shared, other.shared))


def runs_effect(
    runs: Runs,
    baseline: Sequence[int],
    candidate: Sequence[int],
    *,
    paired: bool = False,
    level: float = 0.95,
    unit: str = "sample",
    max_drop: float | None = None,
    single_run_spread: float = 1.0,
) -> Estimate:
    """The mean of the `candidate` rows of `runs` minus that of the `baseline` rows, a row a seed.

    With several seeds the interval covers both seeds and samples. `paired` says that the rows match seed
    by seed. An empty `baseline` gives the candidate's own score. A side with one run is taken to vary
    between seeds `single_run_spread` times as much as the other.
    """
    check_options(level=level)
    if paired and len(baseline) != len(candidate):
        raise ValueError(f"{len(baseline)} runs cannot be paired with {len(candidate)}")
    sides = [list(side) for side in (baseline, candidate)]

    def contrast(table: Floats) -> Floats:
        return np.asarray(table[sides[1]].mean(0) - (table[sides[0]].mean(0) if baseline else 0.0))

    value, terms = float(contrast(runs.values)), contrast(runs.terms)
    allowed = Range(runs.bounds, max_drop, difference=bool(baseline))
    if runs.step and not baseline and max_drop is None and math.isfinite(allowed.width):
        # As for a single run's pass rate, an unseen sample can fail outright.
        allowed = Range(runs.bounds, allowed.width, difference=False)
    blank = Estimate(estimate=value, level=level, unit=unit, n=runs.units)
    blank = with_range_guard(blank, contrast(runs.deviations), runs.shares, allowed, runs.unseen_share)
    se = runs.se(terms)
    samples = Fit(value, se, runs.df(terms), skew_of_sum(terms))
    seeds = _seed_noise(runs, sides[0], sides[1], paired, single_run_spread)
    rounding = NOISE * float(np.abs(runs.values[sides[0] + sides[1]]).max()) / math.sqrt(runs.units)
    if se <= rounding and (seeds is None or seeds.se <= rounding):
        return without_spread(
            blank, f"No {unit} differs from the rest, so there is no spread for an interval."
        )
    if seeds is None:
        why = f"Each {unit} is taken as independent."
        result = with_skew_guard(fitted(blank, samples, "t", why), samples)
    else:
        variation = Variation(
            seeds=min(len(side) for side in sides if len(side) > 1),
            paired=paired,
            seed_se=seeds.se,
            seed_df=seeds.df,
            sample_se=se,
            shared_se=seeds.shared,
        )
        result = _both_sources(replace(blank, variation=variation), samples, seeds)
    if 1 in map(len, sides) and seeds is not None and single_run_spread == 1:
        caution = "One variant has a single run, which is assumed to vary between seeds as the other's do."
        result = replace(result, cautions=(caution,))
    return allowed.clip(result)


def _seed_noise(
    runs: Runs, baseline: list[int], candidate: list[int], paired: bool, single_run_spread: float
) -> SeedNoise | None:
    if max(len(baseline), len(candidate)) < 2:
        return None
    if paired:
        return SeedNoise.of(*(table[candidate] - table[baseline] for table in (runs.values, runs.terms)))
    several = [side for side in (candidate, baseline) if len(side) > 1]
    first, *others = (SeedNoise.of(runs.values[side], runs.terms[side]) for side in several)
    if others:
        return first.minus(others[0])
    if not baseline:
        return first
    widened = math.sqrt(1 + len(several[0]))
    # The single run's luck on each sample is in the data, so only the rest of its noise is assumed.
    assumed = _without(first.se, first.shared) * math.sqrt(len(several[0]) * (single_run_spread**2 - 1))
    return SeedNoise(math.hypot(first.se * widened, assumed), first.df, 0.0, first.shared * widened)


def _both_sources(blank: Estimate, samples: Fit, seeds: SeedNoise) -> Estimate:
    """`blank` with an interval that covers the variation over samples and that over seeds."""
    assert samples.df is not None
    value, level, sample_df = samples.centre, blank.level, samples.df
    rest = _without(samples.se, seeds.shared)

    def half_width(alpha: float) -> float:
        over_samples = -quantile(alpha / 2, sample_df)
        both = math.hypot(quantile(alpha / 2, seeds.df) * seeds.se, over_samples * rest)
        # A few seeds may happen to agree, and that takes nothing from the variance over samples.
        return max(both, over_samples * samples.se)

    def guard_reach(sign: int) -> float:
        over_samples = skew_reach(sign * samples.skew, sample_df, level)
        # Each run's luck on each sample is a sum of many terms, so only the rest of its noise can be skewed.
        own = _without(seeds.se, seeds.shared)
        both = math.hypot(
            skew_reach(sign * seeds.skew, seeds.df, level) * own,
            critical(level, seeds.df) * _without(seeds.se, own),
            over_samples * rest,
        )
        # Seeds that happen to agree must not settle what the samples alone leave open.
        return max(both, over_samples * samples.se)

    # Runs with equal totals leave neither source any variance of its own.
    if not (seeds.se or rest):
        rest = samples.se
    se, reach = math.hypot(seeds.se, rest), half_width(1 - level)
    # The p-value is the level at which the interval reaches zero, to a thousandth of a decade.
    steps = bisect_left(range(100_000), True, key=lambda i: half_width(10 ** (-i / 1000)) >= abs(value))
    return replace(
        blank,
        low=value - reach,
        high=value + reach,
        method="seeds-and-samples t",
        why="Training again and drawing other samples would both move the result, so both are covered.",
        se=max(se, samples.se),
        df=satterthwaite(np.square([seeds.se / se, rest / se]), np.array([seeds.df, sample_df])),
        p=10 ** (-steps / 1000),
        guard=SKEW,
        guard_low=value - guard_reach(-1),
        guard_high=value + guard_reach(1),
    )


def _without(whole: float, part: float) -> float:
    """The standard error that is left once an independent `part` is taken out."""
    return whole * math.sqrt(1 - (part / whole) ** 2) if part < whole else 0.0


def seeds_or_samples_needed(
    estimate: Estimate, lead: float, power: float = 0.8
) -> tuple[int | None, int | None]:
    """How many seeds would show a true `lead` on these samples, and how many samples with these seeds.

    Grouped samples are counted by group. Either number is None where more of that kind alone would not do.
    """
    variation = estimate.variation
    if variation is None or lead <= 0:
        return None, None
    only_seeds = _without(variation.seed_se, variation.shared_se)
    only_samples = _without(variation.sample_se, variation.shared_se)
    guard, least = estimate.range_guard, 2
    if guard is not None:
        over_samples = replace(estimate, se=only_samples)
        drop = (guard.unseen_high - guard.unseen_low) / 2
        least = groups_to_survive(over_samples, lead, drop, power) or MOST_GROUPS + 1

    def enough(seeds: int, samples: int) -> bool:
        fewer = math.sqrt(estimate.n / samples)
        df = variation.seed_df * (seeds - 1) / (variation.seeds - 1)
        seed_se = math.hypot(only_seeds, variation.shared_se * fewer) * math.sqrt(variation.seeds / seeds)
        seed_reach = skew_reach(0.0, df, estimate.level) + quantile(power, df)
        sample_reach = critical(estimate.level, samples - 1) + quantile(power)
        return (
            samples >= least and math.hypot(seed_reach * seed_se, sample_reach * only_samples * fewer) <= lead
        )

    seeds = fewest(lambda k: enough(k, estimate.n), variation.seeds + 1, _MOST_SEEDS)
    samples = fewest(lambda n: enough(variation.seeds, n), estimate.n + 1)
    return seeds, samples and rounded_up(samples)


def fold_correction(results: int, folds: int) -> float:
    """How much larger the standard error of `results` from K-fold splits is than that of independent ones."""
    return math.sqrt(1 + results / (folds - 1))


def over_folds(estimate: Estimate, folds: int) -> Estimate:
    """A t interval over the results of K-fold splits, widened by Nadeau and Bengio's correction.

    `folds` is K. The results may come from several repetitions of the split.
    """
    if folds < 2:
        raise ValueError(f"folds must be at least 2, not {folds!r}")
    value, se = estimate.estimate, estimate.se
    if value is None or se is None:
        return estimate
    factor = fold_correction(estimate.n, folds)
    guards = {
        name: value + factor * (bound - value)
        for name in ("guard_low", "guard_high")
        if (bound := getattr(estimate, name)) is not None
    }
    why = "Folds share most of their training data, so their results are not independent."
    return replace(fitted(estimate, Fit(value, se * factor, estimate.df), FOLDS, why), **guards)
