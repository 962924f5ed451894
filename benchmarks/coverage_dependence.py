"""The coverage study's scenarios with dependent or unpaired samples, percentiles and relative margins.

They go through the estimands and doubts that an audit uses.
"""

from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
from coverage_predictions import by_group
from scipy import optimize, signal, stats
from scipy.special import expit

from glyphaudit.analysis import missing, relative
from glyphaudit.analysis.doubts import independence, single_baseline
from glyphaudit.core import Metric, Run, RunScores, Samples, Task
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.predictions.labels import Classifications
from glyphaudit.readers.texts import Texts
from glyphaudit.stats import Runs, decide, runs_effect
from glyphaudit.stats.aggregates import Sums
from glyphaudit.study.scoring import compute

PLAN = Plan(version=1)
SCORE = Metric(name="m", higher_is_better=True, primary=True)


@cache
def numbers(n):
    return Texts(map(str, range(n)))


def mean(values, metric=SCORE):
    return RunScores.of_values(metric, 1.0 * values)


def accuracy(values):
    """Passes where a normal value is above −0.5."""
    return mean(np.where(np.isnan(values), np.nan, values > -0.5), replace(SCORE, range=(0.0, 1.0)))


def rmse(errors):
    sums = Sums(np.column_stack([errors**2, np.ones(len(errors))]), lambda s: np.sqrt(s[:, 0] / s[:, 1]))
    return RunScores(SCORE, sums, np.arange(len(errors)), len(errors))


def task_of(a, b, unpaired=False, **samples):
    n, sides = a.n_samples, {"a": a, "b": b}
    held = {name: np.flatnonzero(side.present) for name, side in sides.items()}
    runs = {name: Run(name, (name,), rows, sample=rows, n_samples=n) for name, rows in held.items()}
    scores = {
        name: {"m": replace(side, metric=replace(side.metric, name="m"))} for name, side in sides.items()
    }
    return Task(Samples(numbers(n), **samples), runs, scores=scores, unpaired=unpaired)


def difference(task):
    return missing.estimand(task, PLAN, "m", "a", "b")


def bare(estimate):
    return (np.nan, np.nan) if estimate.low is None else (estimate.low, estimate.high)


def autocorrelated(rng, n, r):
    """Standard normal values, each correlated by `r` with the one before."""
    return signal.lfilter([np.sqrt(1 - r * r)], [1, -r], rng.normal(size=n + 200))[200:]


def time_series(rng, n, *, r, scores=mean):
    """Two equal forecasters. Usual: the rows as independent."""
    a, b = (scores(autocorrelated(rng, n, r)) for _ in "ab")
    return (
        0.0,
        difference(task_of(a, b, time=numbers(n))).estimate(),
        bare(difference(task_of(a, b)).estimate()),
    )


def unpaired_task(a, b, scores=mean):
    first, second = np.r_[a, np.full(len(b), np.nan)], np.r_[np.full(len(a), np.nan), b]
    return task_of(scores(first), scores(second), unpaired=True)


def unpaired_means(rng, n):
    """Equal means: exponential values against three times as many steadier ones. Usual: Welch, unguarded."""
    found = difference(unpaired_task(rng.exponential(size=n), rng.normal(1, 0.3, 3 * n))).estimate()
    return 0.0, found, bare(found)


def unpaired_scores(rng, n, *, scores):
    """Usual: the normal interval."""
    found = difference(unpaired_task(rng.normal(size=n), rng.normal(size=3 * n), scores)).estimate()
    reach = 1.96 * (found.se or np.nan)
    return 0.0, found, (found.estimate - reach, found.estimate + reach)


def resampled_percentiles(rng, values):
    return np.quantile(rng.choice(values, (200, len(values))), 0.95, axis=1)


def one_percentile(rng, n, *, r=0.0):
    """The p95 of lognormal latencies. Usual: the percentile bootstrap."""
    values = np.exp(autocorrelated(rng, n, r))
    found = missing.estimand(task_of(mean(values), mean(values)), PLAN, "m", "b").estimate("p95")
    return (
        np.exp(stats.norm.ppf(0.95)),
        found,
        np.quantile(resampled_percentiles(rng, values), [0.025, 0.975]),
    )


def two_percentiles(rng, n, *, paired):
    """Equal p95s of lognormal latencies. Usual: the percentile bootstrap."""
    a, b = np.exp(paired * 0.9 * rng.normal(size=n) + rng.normal(0, 0.44 if paired else 1, (2, n)))
    task = task_of(mean(a), mean(b)) if paired else unpaired_task(a, b)
    rows = rng.integers(n, size=(2, 200, n))
    usual = np.quantile(b[rows[0]], 0.95, axis=1) - np.quantile(a[rows[int(not paired)]], 0.95, axis=1)
    return 0.0, difference(task).estimate("p95"), np.quantile(usual, [0.025, 0.975])


def relative_margin(rng, n, *, scores, factor=0.8):
    """The candidate's value is `factor` of the baseline's. Usual: the margin from the observed baseline."""
    if scores is accuracy:
        a = rng.normal(size=n)
        b = np.where(rng.random(n) < factor, a, -1.0)
    else:
        a = rng.lognormal(0, 0.5, n)
        b = factor * a * rng.normal(1, 0.1, n) / (np.sqrt(1.01) if scores is rmse else 1)
    pair = difference(task_of(scores(a), scores(b)))
    usual = np.array(bare(pair.estimate())) - (factor - 1) * pair.values[0]
    return 0.0, relative.with_baseline_times(pair, factor).estimate(), usual


SCENARIOS = {
    "Time series, r = 0.5": (partial(time_series, r=0.5), (100, 1000)),
    "Time series, r = 0.9": (partial(time_series, r=0.9), (100, 1000)),
    "Time series, r = 0.9, 0/1": (partial(time_series, r=0.9, scores=accuracy), (100, 1000)),
    "Time series, r = 0.9, RMSE": (partial(time_series, r=0.9, scores=rmse), (100, 1000)),
    "Unpaired, one side exponential": (unpaired_means, (10, 30, 100)),
    "Unpaired, 0/1": (partial(unpaired_scores, scores=accuracy), (10, 100)),
    "Unpaired, RMSE": (partial(unpaired_scores, scores=rmse), (10, 100)),
    "Percentile, p95": (one_percentile, (100, 1000)),
    "Percentile, p95 in bursts": (partial(one_percentile, r=0.8), (1000, 5000)),
    "Percentile, paired difference of p95": (partial(two_percentiles, paired=True), (100, 1000)),
    "Percentile, unpaired difference of p95": (partial(two_percentiles, paired=False), (100, 1000)),
    "Relative margin, mean": (partial(relative_margin, scores=mean), (10, 100)),
    "Relative margin, 0/1": (partial(relative_margin, scores=accuracy), (30, 100)),
    "Relative margin, RMSE": (partial(relative_margin, scores=rmse), (10, 100)),
}
"""Each is a function of (rng, samples), as those of coverage_of_runs.py are, with the sizes to run it at."""


def is_supported(estimate):
    return decide(estimate, (0.0, None), strict=True).support == "for"


def under_doubts(task):
    """Whether "better" is supported as the task stands, and under every doubt about its independence too."""
    if not is_supported(difference(task).estimate()):
        return False, False
    doubts = independence.find(SimpleNamespace(plan=PLAN, compared=[task], evaluations=[task]))
    return True, all(is_supported(difference(doubt.applied(task)).estimate()) for doubt in doubts)


def with_unknown_columns(rng, *, icc, levels, scores=mean, gain=0.0, n=400):
    """One of 20 columns is a group. With a gain it is a fixed stratum, whose gains vary by half the mean."""
    columns = [rng.integers(k, size=n) for k in (levels, *rng.choice([2, 4, 6, 10, 25, 60], 19))]
    own = rng.normal(0, np.sqrt(icc), levels) + gain * rng.uniform(0.5, 1.5, levels)
    a, b = rng.normal(0, np.sqrt((1 - icc) / 2), (2, n))
    b = b * np.exp(own[columns[0]]) if scores is rmse else b + own[columns[0]]
    # The mean of exp(2x) is exp(2 var), so this leaves equal RMSEs.
    b /= np.exp(icc) if scores is rmse else 1
    unknown = {str(i): numbers(60)[codes] for i, codes in enumerate(columns)}
    return under_doubts(task_of(scores(a), scores(b), unknown=unknown))


def with_no_time_column(rng, *, r, gain=0.0, scores=mean, n=400):
    return under_doubts(task_of(scores(autocorrelated(rng, n, r)), scores(gain + autocorrelated(rng, n, r))))


def with_a_single_run(rng, *, times, gain=0.0, seeds=5, n=2000):
    """The baseline's seeds vary `times` as much as the candidate's."""
    skill = np.r_[rng.normal(0, 0.1 * times), rng.normal(gain, 0.1, seeds)]
    right = 1.0 * (skill[:, None] + rng.normal(0.5, 1, n) > rng.normal(0, 0.5, (1 + seeds, n)))
    effect = partial(runs_effect, Runs.of_means(right, bounds=(0.0, 1.0)), [0], range(1, 1 + seeds))
    return is_supported(effect()), is_supported(effect(single_run_spread=single_baseline.TIMES_AS_MUCH))


DOUBTS = {
    "Unknown group, 8 levels, ICC 0.1": partial(with_unknown_columns, icc=0.1, levels=8),
    "Unknown group, 8 levels, ICC 0.5": partial(with_unknown_columns, icc=0.5, levels=8),
    "Unknown group, 40 levels, ICC 0.1": partial(with_unknown_columns, icc=0.1, levels=40),
    "Unknown group, 40 levels, ICC 0.5": partial(with_unknown_columns, icc=0.5, levels=40),
    "Unknown group, 8 levels, RMSE": partial(with_unknown_columns, icc=0.1, levels=8, scores=rmse),
    "Unknown strata, a true gain": partial(with_unknown_columns, icc=0.0, levels=8, gain=0.15),
    "No time column, r = 0.5": partial(with_no_time_column, r=0.5),
    "No time column, r = 0.9": partial(with_no_time_column, r=0.9),
    "No time column, r = 0.9, RMSE": partial(with_no_time_column, r=0.9, scores=rmse),
    "No time column, independent rows, a true gain": partial(with_no_time_column, r=0.0, gain=0.2),
    "Single run, as stable as the other": partial(with_a_single_run, times=1),
    "Single run, a third as stable": partial(with_a_single_run, times=3),
    "Single run, a sixth as stable": partial(with_a_single_run, times=6),
    "Single run, a true gain of 10 seed deviations": partial(with_a_single_run, times=1, gain=1.0),
}
"""Each is a function of rng that says whether "better" is supported, without and with the doubt."""


def patients(rng, metric, count, gaps, collapse=0.0, size=100):
    """Two classifiers. On a share `collapse` of the patients, the second knows nothing of the truth."""
    group, odds = np.repeat(np.arange(count), size), np.log(0.3 / 0.7)
    n, sides = len(group), []
    true = (rng.random(n) < expit(odds + by_group(rng, group, 0.5))).astype(np.intp)
    guessed = np.where((rng.random(count) < collapse)[group], rng.random(n) < 0.3, true)
    ease, noise = by_group(rng, group, 0.3), 0.95 * rng.normal(size=n)
    for gap, seen in zip(gaps, (true, guessed), strict=True):
        evidence = (gap + ease + by_group(rng, group, 0.1)) * (seen - 0.5) + noise + rng.normal(0, 0.31, n)
        chance = expit(gap * evidence + odds)
        scores = np.column_stack([1 - chance, chance])
        labels = Classifications(("0", "1"), true, scores.argmax(1), scores, positive=1)
        run = Run("", ("",), group, sample=np.arange(n), n_samples=n)
        sides.append(compute(registry.computed(metric, labels), labels, run))
    return difference(task_of(*sides, groups=group, label=numbers(2)[true]))


@cache
def gap_for(metric, gap, collapse, gain):
    """The second classifier's separation at which it truly gains `gain`."""

    def excess(second):
        return patients(np.random.default_rng(0), metric, 20_000, (gap, second), collapse, 10).value - gain

    return optimize.brentq(excess, gap, 6, xtol=2e-3)


def with_patients(rng, *, metric, gap=1.5, collapse=0.0, gain=0.0, size=100):
    """Whether "better" is supported on 30 patients: with a drop of 0, of half the range, and as it is."""
    pair = patients(rng, metric, 30, (gap, gap_for(metric, gap, collapse, gain)), collapse, size)
    return [is_supported(replace(pair, max_drop=drop).estimate()) for drop in (0.0, 0.5, None)]


PATIENTS = {
    "Patients, AUROC 0.85, 8% collapse": partial(with_patients, metric="auroc", collapse=0.085),
    "Patients, AUROC 0.92, 8% collapse": partial(with_patients, metric="auroc", gap=2.05, collapse=0.085),
    "Patients, F1 0.65, 8% collapse": partial(with_patients, metric="f1", collapse=0.085),
    "Patients, F1 0.87, 8% collapse": partial(with_patients, metric="f1", gap=2.9, collapse=0.085),
    "Patients, average precision, 8% collapse": partial(
        with_patients, metric="average_precision", collapse=0.085
    ),
    "Patients, AUROC, a true gain of 0.065": partial(with_patients, metric="auroc", gain=0.065, size=20),
    "Patients, F1, a true gain of 0.08": partial(with_patients, metric="f1", gain=0.08, size=20),
}
