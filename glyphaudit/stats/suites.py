"""One score for a fixed set of tasks. The intervals cover other samples or runs, not other tasks."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct, structs
from numpy.typing import ArrayLike

from glyphaudit.model import Estimate
from glyphaudit.stats.distributions import critical
from glyphaudit.stats.formulas import Fit, bell_mccaffrey, norm, skew_of_sum
from glyphaudit.stats.guards import with_skew_guard
from glyphaudit.stats.inputs import NOISE, Codes, Floats, check_options
from glyphaudit.stats.means import fitted
from glyphaudit.stats.range_guard import Bounds
from glyphaudit.stats.resampling import SEED
from glyphaudit.stats.runs import Runs, satterthwaite
from glyphaudit.stats.seeds import SeedNoise

AGGREGATES = ("mean", "weighted", "median", "iqm")
_DRAWS = 2000
_LINEAR = ("mean", "weighted")


def aggregate(scores: ArrayLike, how: str, weights: ArrayLike | None = None) -> float:
    """One value for scores of shape (runs, tasks). `weights`, a weight a task, are for "weighted".

    The mean and median are those of the task means. The interquartile mean pools all runs and tasks.
    """
    table = np.atleast_2d(np.asarray(scores, dtype=np.float64))
    shares = _task_shares(how, table.shape[1], weights)
    if how in _LINEAR:
        return float(table.mean(0) @ shares)
    return float(_middle_mean(table.ravel() if how == "iqm" else table.mean(0), how))


def probability_of_improvement(baseline: ArrayLike, candidate: ArrayLike) -> float:
    """The chance that a candidate run outscores a baseline run on a random task, a tie counting half.

    Both have shape (runs, tasks).
    """
    first, second = (np.atleast_2d(np.asarray(side, dtype=np.float64)) for side in (baseline, candidate))
    return float((1 + np.mean([np.sign(run - first).mean() for run in second])) / 2)


def suite_of_samples(
    tasks: Sequence[Runs],
    how: str,
    weights: ArrayLike | None = None,
    shared_units: Sequence[Codes] | None = None,
) -> Runs:
    """Each run's aggregate over `tasks`, which hold the same runs in the same order.

    Where a group, such as a patient, occurs in several tasks, `shared_units` gives each task's groups their
    numbers in the whole suite.
    """
    values = np.column_stack([task.values for task in tasks])
    parts = np.broadcast_to(_task_shares(how, len(tasks), weights), values.shape)
    if how not in _LINEAR:
        parts = _middle_shares(values, how)

    def joined(blocks: list[Floats]) -> Floats:
        whole = np.hstack(blocks)
        if shared_units is None:
            return whole
        return np.array([np.bincount(np.concatenate(shared_units), row) for row in whole])

    weighed = [(task, parts[:, [i]]) for i, task in enumerate(tasks)]
    shares = joined([task.shares[None] * part.mean() for task, part in weighed])[0]
    if how not in _LINEAR:
        terms = _simulated_terms(values, _sample_errors(tasks, shared_units), how)
        task_df = [sum(task.task_df.sum() for task in tasks)]
    else:
        terms = joined([task.terms * part for task, part in weighed])
        task_df = [task.task_df.sum() for task in tasks] if shared_units is None else [bell_mccaffrey(shares)]
    widths = [task.terms.shape[1] for task in tasks] if len(task_df) > 1 else [terms.shape[1]]
    steps = [task.step * float(part.max()) for task, part in weighed]
    return Runs(
        values=(values * parts).sum(1),
        terms=terms,
        deviations=joined([task.deviations * part for task, part in weighed]),
        shares=shares,
        units=sum(task.units for task in tasks) if shared_units is None else len(shares),
        task_of_term=np.repeat(np.arange(len(widths)), widths),
        task_df=np.array(task_df),
        bounds=_widest([task.bounds for task in tasks]),
        step=max(steps) if shared_units is None else sum(steps),
    )


class SuiteScore(Struct, frozen=True):
    """One variant's aggregate over tasks with several runs each, and how it varies between runs."""

    value: float
    noise: SeedNoise
    runs: int
    seeds_move_together: bool = False
    """Whether a seed that does well on one task does well on the others, as one trained model would."""

    @classmethod
    def of(cls, scores: ArrayLike, how: str, weights: ArrayLike | None = None) -> "SuiteScore":
        """A variant's aggregate, from finite scores of shape (runs, tasks) with at least two runs."""
        table = np.asarray(scores, dtype=np.float64)
        if table.ndim != 2 or len(table) < 2 or not np.isfinite(table).all():
            raise ValueError("scores must be finite, and of shape (runs, tasks) with at least two runs")
        (k, tasks), value = table.shape, aggregate(table, how, weights)
        effective = _winsorised(table) if how == "iqm" else table
        terms = (effective - effective.mean(0)) / math.sqrt(k * (k - 1))
        if not terms.any():
            return cls(value, SeedNoise(0.0, k - 1.0, 0.0, 0.0), k)
        shares = _task_shares(how, tasks, weights)
        variances = np.square(terms * shares / norm(terms * shares)).sum(0)
        df = satterthwaite(variances, np.full(tasks, k - 1.0))
        together = _move_together(terms * shares, df)
        if how == "median":
            noise = _median_noise(table.mean(0), terms, together)
        elif together:
            noise = SeedNoise(norm(terms @ shares), k - 1.0, skew_of_sum(terms @ shares), 0.0)
        else:
            noise = SeedNoise(norm(terms * shares), df, skew_of_sum(terms * shares), 0.0)
        return cls(value, noise, k, together)


def suite_effect(
    baseline: SuiteScore | None, candidate: SuiteScore, *, level: float = 0.95, unit: str = "seed"
) -> Estimate:
    """candidate − baseline over other runs on the same tasks; with no baseline, the candidate's score."""
    check_options(level=level)
    sides = [side for side in (baseline, candidate) if side is not None]
    value = candidate.value - (baseline.value if baseline else 0.0)
    noise = candidate.noise.minus(baseline.noise) if baseline else candidate.noise
    blank = Estimate(estimate=value, level=level, unit=unit, n=min(side.runs for side in sides))
    if noise.se <= NOISE * max(abs(side.value) for side in sides):
        reason = f"Every {unit} gives the same scores, so there is no spread to build an interval on."
        return structs.replace(blank, reason=reason)
    why = "The tasks are fixed, and each task's runs are independent."
    if any(side.seeds_move_together for side in sides):
        why = f"A {unit} moves all tasks together, so each {unit} counts once for the whole suite."
    fit = Fit(value, noise.se, noise.df, noise.skew)
    return with_skew_guard(fitted(blank, fit, "stratified t", why), fit)


def _task_shares(how: str, tasks: int, weights: ArrayLike | None) -> Floats:
    if how not in AGGREGATES:
        raise ValueError(f"the aggregate must be one of {', '.join(AGGREGATES)}, not {how!r}")
    if how != "weighted":
        return np.full(tasks, 1 / tasks)
    sizes = np.asarray(weights, dtype=np.float64)
    if sizes.shape != (tasks,) or not (sizes > 0).all():
        raise ValueError(f"a weighted mean needs a positive weight for each of the {tasks} tasks")
    return np.asarray(sizes / sizes.sum())


def _middle(count: int, how: str) -> slice:
    """The sorted positions that the median or the interquartile mean averages."""
    cut = count // 4 if how == "iqm" else (count - 1) // 2
    return slice(cut, count - cut)


def _middle_mean(values: Floats, how: str) -> Floats:
    return np.asarray(np.sort(values)[..., _middle(values.shape[-1], how)].mean(-1))


def _middle_shares(values: Floats, how: str) -> Floats:
    """Each task's weight in each run's aggregate. Both arrays have shape (runs, tasks)."""
    kept = np.argsort(values, kind="stable")[:, _middle(values.shape[1], how)]
    shares = np.zeros(values.shape)
    np.put_along_axis(shares, kept, 1 / kept.shape[1], axis=1)
    return shares


def _winsorised(table: Floats) -> Floats:
    """Scores whose mean varies as the interquartile mean does."""
    kept = np.sort(table.ravel())[_middle(table.size, "iqm")]
    return np.clip(table, kept[0], kept[-1]) * table.size / len(kept)


def _move_together(terms: Floats, df: float) -> bool:
    """Whether a seed that does well on one task does well on the others, by an F test at the 10% level."""
    from scipy.special import fdtri

    seeds = len(terms)
    if df <= seeds - 1:
        return False
    totals, whole = norm(terms.sum(1)), norm(terms)
    tasks = df / (seeds - 1)
    # The totals are part of the whole, so they are compared with what is left without them.
    ratio = (totals / whole) ** 2
    return bool(ratio * (tasks - 1) > fdtri(seeds - 1, df - seeds + 1, 0.9) * (tasks - ratio))


def _small_sample_factor(df: float) -> float:
    return critical(0.95, df) / critical(0.95)


def _median_noise(means: Floats, terms: Floats, together: bool) -> SeedNoise:
    """The error that seeds give the median over tasks. It is simulated, since the median is not smooth."""
    rng, seeds = np.random.default_rng(SEED), len(terms)
    if together:
        errors = rng.normal(size=(_DRAWS, seeds)) @ terms
    else:
        errors = rng.normal(size=(_DRAWS, len(means))) * np.array([norm(column) for column in terms.T])
    se = norm(_simulated_terms(means[None], errors[None], "median"))
    if together:
        return SeedNoise(se, seeds - 1.0, 0.0, 0.0)
    # Each task that may lie in the middle adds its own runs to the degrees of freedom.
    in_the_middle = _middle_shares(means + errors, "median").mean(0)
    variances = np.square(in_the_middle * terms / norm(terms)).sum(0)
    return SeedNoise(se, satterthwaite(variances, np.full(len(means), seeds - 1.0)), 0.0, 0.0)


def _sample_errors(tasks: Sequence[Runs], shared_units: Sequence[Codes] | None) -> Floats:
    """Draws of each run's error on each task, shape (runs, draws, tasks), correlated as the data are."""
    rng = np.random.default_rng(SEED)
    if shared_units is not None:
        noise = rng.standard_normal((max(map(np.max, shared_units)) + 1, _DRAWS), dtype=np.float32)
        errors = [task.terms @ noise[units] for task, units in zip(tasks, shared_units, strict=True)]
    else:
        # Runs take their draws in the order of their values, so the variants' order changes nothing.
        places = np.argsort(np.lexsort([task.values for task in tasks]))
        errors = [
            _covariance_root(task.terms) @ rng.normal(size=(len(places), _DRAWS))[places] for task in tasks
        ]
    widened = [_small_sample_factor(task.task_df.sum()) for task in tasks]
    return np.asarray(np.stack(errors, axis=-1) * widened)


def _covariance_root(terms: Floats) -> Floats:
    """The symmetric square root of the runs' covariance, which no order of the terms can change."""
    variances, axes = np.linalg.eigh(terms @ terms.T)
    return np.asarray(axes * np.sqrt(variances.clip(0)) @ axes.T)


def _simulated_terms(values: Floats, errors: Floats, how: str) -> Floats:
    """Terms whose squares sum to the mean squared error, bias included, of each run's aggregate."""
    moved = _middle_mean(values[:, None] + errors, how) - _middle_mean(values, how)[:, None]
    return moved / math.sqrt(_DRAWS)


def _widest(ranges: Sequence[Bounds | None]) -> Bounds | None:
    known = [bounds for bounds in ranges if bounds is not None]
    if len(known) < len(ranges):
        return None
    return min(low for low, _ in known), max(high for _, high in known)
