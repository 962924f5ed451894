"""Every pair of many variants at once, and the ranks that the pairs allow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphaudit.stats.distributions import critical
from glyphaudit.stats.inputs import NOISE, Codes, Floats, check_options
from glyphaudit.stats.range_guard import Range
from glyphaudit.stats.runs import Runs
from glyphaudit.stats.seeds import SeedNoise
from glyphaudit.stats.suites import SuiteScore


@dataclass(frozen=True)
class AllPairs:
    """The variants' `values`, and for each pair the standard error of its difference and its df."""

    values: Floats
    se: Floats
    df: Floats

    @classmethod
    def of_runs(
        cls, runs: Runs, variants: Sequence[Sequence[int]] | None = None, max_drop: float | None = None
    ) -> "AllPairs":
        """All pairs of variants, from their runs on the same samples.

        `variants` lists each variant's rows of `runs`, one for each seed. By default each row is a variant.
        Each standard error allows for one unseen group, as the range guard does for a single pair.
        """
        rows = [list(own) for own in variants or [[row] for row in range(len(runs.values))]]
        values = np.array([runs.values[own].mean() for own in rows])
        terms = np.array([runs.terms[own].mean(0) for own in rows])
        df = float(np.median([runs.df(row - terms[0]) for row in terms[1:]]))
        # Taking out what all variants share keeps the subtraction below accurate.
        terms -= terms.mean(0)
        products = terms @ terms.T
        variance = np.maximum(0.0, _sums(np.diag(products)) - 2 * products)
        drop = Range(runs.bounds, max_drop).drop
        variance += 2 * max(runs.step, drop * runs.unseen_share if math.isfinite(drop) else 0.0) ** 2
        if max(map(len, rows)) == 1:
            return cls(values, np.sqrt(variance), np.full(variance.shape, df))
        noises = _seed_noises(runs, rows)
        seed_variance, seed_df = _independent(noises)
        shared = _sums(np.square([noise.shared for noise in noises]))
        total = np.maximum(variance, seed_variance + np.maximum(0.0, variance - shared))
        return cls(values, np.sqrt(total), np.where(seed_variance > 0, np.minimum(df, seed_df), df))

    @classmethod
    def of_suites(cls, scores: Sequence[SuiteScore]) -> "AllPairs":
        variance, df = _independent([score.noise for score in scores])
        return cls(np.array([score.value for score in scores]), np.sqrt(variance), df)

    def ahead(self, level: float = 0.95) -> NDArray[np.bool_]:
        """A matrix that is true where the row's variant is shown to score higher than the column's.

        The tests are corrected by Holm's method.
        """
        from scipy.special import stdtr

        check_options(level=level)
        first, second = np.triu_indices(len(self.values), 1)
        gaps, se = self.values[first] - self.values[second], self.se[first, second]
        # A pair with no spread has no interval, and so is never told apart.
        sizes = np.maximum(np.abs(self.values[first]), np.abs(self.values[second]))
        t = np.divide(np.abs(gaps), se, out=np.zeros(len(se)), where=se > NOISE * sizes)
        # No pair passes below the normal quantile, and among very many variants most lie there.
        p, near = np.ones(len(t)), t > critical(level)
        p[near] = 2 * stdtr(self.df[first[near], second[near]], -t[near])
        order = np.argsort(p)
        shown = order[np.logical_and.accumulate(p[order] * np.arange(len(p), 0, -1) <= 1 - level)]
        ahead = np.zeros(self.se.shape, dtype=bool)
        ahead[first[shown], second[shown]] = gaps[shown] > 0
        ahead[second[shown], first[shown]] = gaps[shown] < 0
        return ahead


def rank_intervals(better: NDArray[np.bool_]) -> tuple[Codes, Codes]:
    """Each variant's best and worst possible rank, given where the row's variant beats the column's."""
    return 1 + better.sum(0), len(better) - better.sum(1)


def _sums(values: Floats) -> Floats:
    return np.add.outer(values, values)


def _seed_noises(runs: Runs, rows: list[list[int]]) -> list[SeedNoise]:
    """How much each variant varies between seeds.

    A variant with a single run is assumed to vary as much as the most variable of the others.
    """
    known = {i: SeedNoise.of(runs.values[own], runs.terms[own]) for i, own in enumerate(rows) if len(own) > 1}
    widest = max(known.values(), key=lambda noise: noise.se**2 * (noise.df + 1))
    seeds = math.sqrt(widest.df + 1)
    single = SeedNoise(widest.se * seeds, widest.df, 0.0, widest.shared * seeds)
    return [known.get(i, single) for i in range(len(rows))]


def _independent(noises: Sequence[SeedNoise]) -> tuple[Floats, Floats]:
    """The variance and degrees of freedom of each difference of two independent means, by Welch."""
    own, dfs = np.square([noise.se for noise in noises]), np.array([noise.df for noise in noises])
    variance = _sums(own)
    share = np.divide(own[:, None], variance, out=np.full(variance.shape, 0.5), where=variance > 0)
    return variance, 1 / (share**2 / dfs[:, None] + (1 - share) ** 2 / dfs)
