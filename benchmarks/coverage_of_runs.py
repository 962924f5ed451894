"""The coverage study's scenarios with several runs: seeds with samples, folds, suites and ranks.

Each is a function of (rng, runs) that draws one data set. It returns the truth, glyphaudit's estimate,
and the usual method's bounds.
"""

from functools import partial

import numpy as np
from scipy import stats

from glyphaudit.stats import (
    AllPairs,
    Runs,
    SuiteScore,
    aggregate,
    over_folds,
    paired_effect,
    rank_intervals,
    runs_effect,
    suite_effect,
    suite_of_samples,
)

UNIT_RANGE = (0.0, 1.0)
RESAMPLES = 500
TASKS = 12


def t_bounds(values):
    reach = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
    return values.mean() - reach, values.mean() + reach


def seeds_with_samples(rng, k, *, seed_sd, paired, samples=500):
    """Two equal models answer questions of varying difficulty. Usual: t on the seed-averaged samples."""
    skill = rng.normal(0, seed_sd, (2, k, 1)) + paired * rng.normal(0, seed_sd, (k, 1))
    ease = rng.normal(0.5, 1, samples) + rng.normal(0, 0.5, (2, 1, samples))
    right = 1.0 * (skill + ease > rng.normal(size=(2, k, samples)))
    runs = Runs.of_means(right.reshape(2 * k, -1), bounds=UNIT_RANGE)
    ours = runs_effect(runs, range(k), range(k, 2 * k), paired=paired)
    return 0.0, ours, t_bounds(right[1].mean(0) - right[0].mean(0))


def seeds_with_rmse(rng, k, samples=100):
    """Two equal regressors whose error varies by seed. Usual: t over the seeds alone."""
    errors = rng.normal(size=samples) + rng.normal(size=(2, 1, samples)) + rng.normal(size=(2, k, samples))
    squares = np.square(errors * rng.normal(1, 0.03, (2, k, 1))).reshape(2 * k, -1)
    values, without = np.sqrt(squares.mean(1)), np.sqrt((squares.sum(1)[:, None] - squares) / (samples - 1))
    runs = Runs.of_jackknife(values, without, np.ones(samples), samples=samples)
    return 0.0, runs_effect(runs, range(k), range(k, 2 * k)), t_bounds(values[k:] - values[:k])


def repeated_folds(rng, repeats, folds=5, samples=200):
    """Two least-squares lines, each on one of two equally useful features. Usual: t over all folds."""
    x = rng.normal(size=(2, samples))
    y = x.sum(0) + rng.normal(size=samples)
    test = np.vstack([np.eye(folds)[:, rng.permutation(samples) % folds] for _ in range(repeats)])
    slopes = (x * y) @ (1 - test).T / ((x * x) @ (1 - test).T)
    a, b = (np.square(y - slopes[..., None] * x[:, None]) * test).sum(-1) / test.sum(1)
    return 0.0, over_folds(paired_effect(a, b, continuous=True), folds), t_bounds(b - a)


def resampled_aggregate(rng, table, how):
    """The aggregate of each stratified resample of a (runs, tasks) table, as rliable draws them."""
    draws = table[rng.integers(len(table), size=(RESAMPLES, *table.shape)), np.arange(table.shape[1])]
    if how == "iqm":
        return stats.trim_mean(draws.reshape(RESAMPLES, -1), 0.25, axis=1)
    return getattr(np, how)(draws.mean(1), axis=1)


def suite_of_runs(rng, k, *, how, shared_sd=0.0):
    """Equal models on tasks of unequal level and noise. Usual: the stratified percentile bootstrap."""
    noise = rng.normal(size=(2, k, TASKS)) * rng.uniform(0.03, 0.2, TASKS)
    a, b = rng.uniform(size=TASKS) + noise + rng.normal(0, shared_sd, (2, k, 1))
    usual = resampled_aggregate(rng, b, how) - resampled_aggregate(rng, a, how)
    return 0.0, suite_effect(SuiteScore.of(a, how), SuiteScore.of(b, how)), np.quantile(usual, [0.025, 0.975])


def suite_of_questions(rng, k, *, how):
    """Accuracy on tasks of 10k to 40k questions, with gains that vary. Usual: t over the tasks."""
    rates = rng.uniform(0.3, 0.85, TASKS) + np.array([[0.0], [1.0]]) * rng.normal(0.03, 0.04, TASKS)
    tasks = []
    for rate, size in zip(rates.T, rng.integers(10 * k, 40 * k, TASKS), strict=True):
        luck = np.where(rng.random(size) < 0.7, rng.random(size), rng.random((2, size)))
        tasks.append(Runs.of_means(luck < rate[:, None], bounds=UNIT_RANGE))
    truth = aggregate(rates[1].clip(0, 1), how) - aggregate(rates[0], how)
    usual = t_bounds(np.array([task.values[1] - task.values[0] for task in tasks]))
    return truth, runs_effect(suite_of_samples(tasks, how), [0], [1]), usual


SCENARIOS = {
    "Seeds and samples, paired": partial(seeds_with_samples, seed_sd=0.1, paired=True),
    "Seeds and samples, unpaired": partial(seeds_with_samples, seed_sd=0.1, paired=False),
    "Seeds and samples, seeds dominate": partial(seeds_with_samples, seed_sd=0.5, paired=False),
    "Seeds and samples, RMSE": seeds_with_rmse,
    "Five folds, repeated": repeated_folds,
    **{f"Suite of runs, {how}": partial(suite_of_runs, how=how) for how in ("mean", "median", "iqm")},
    "Suite of runs, a seed moves every task": partial(suite_of_runs, how="mean", shared_sd=0.1),
    **{
        f"Suite of questions, {how}": partial(suite_of_questions, how=how)
        for how in ("mean", "median", "iqm")
    },
}


def ranks(rng, k, variants, spread):
    """Whether all rank intervals hold the true ranks: glyphaudit's, and those of bootstrapped ranks.

    Each variant has `k` runs on 200 samples. The true scores are evenly spaced over `spread`.
    """
    skill = np.linspace(spread, 0, variants)
    seed_sd = rng.uniform(0.005, 0.05, (variants, 1, 1))
    scores = skill[:, None, None] + rng.normal(size=(variants, k, 1)) * seed_sd + rng.normal(0, 0.3, 200)
    scores = scores + rng.normal(0, 0.2, (variants, 1, 200)) + rng.normal(0, 0.2, (variants, k, 200))
    rows = np.arange(variants * k).reshape(variants, k).tolist()
    ours = rank_intervals(AllPairs.of_runs(Runs.of_means(scores.reshape(-1, 200)), rows).ahead())
    resampled = rng.multinomial(200, np.full(200, 1 / 200), RESAMPLES) @ scores.mean(1).T
    usual = np.quantile(1 + np.argsort(np.argsort(-resampled)), [0.025, 0.975], axis=0)
    true = np.arange(1, variants + 1)
    return [bool(((low <= true) & (true <= high)).all()) for low, high in (ours, usual)]
