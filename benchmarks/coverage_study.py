"""How often nominal 95% intervals cover the truth, and how often they support a false claim.

    python benchmarks/coverage_study.py [--sets N] [--only WORD] > docs/coverage.csv

Prints a CSV row for each scenario, size and method, in percent.
Coverage is over the data sets that get an interval. False support is for a claim of at least, or at most,
the true value; the worse direction is shown. docs/coverage.md describes the columns.
"""

import argparse
import csv
import sys
import warnings
import zlib
from dataclasses import dataclass

import coverage_dependence
import coverage_detection
import coverage_of_runs
import coverage_predictions
import numpy as np
from coverage_means import MEANS, UNIT_RANGE
from coverage_metrics import METRICS
from msgspec.structs import replace
from scipy import stats

from glyphaudit.model import Estimate
from glyphaudit.stats import decide, jackknife, paired_effect

SEED = 20261020
SIZES = (10, 30, 100)
GAINS = (0.02, 0.05, 0.1, 0.2)
RUNS = (3, 5, 10)
RANKINGS = {"Ranks, 10 nearly equal variants": (10, 0.001), "Ranks, 50 close variants": (50, 0.3)}
RESAMPLES = 999
LEAST_COVERAGE, MOST_FALSE = 0.93, 0.035
COLUMNS = (
    "scenario",
    "size",
    "of",
    "method",
    "coverage",
    "false_support",
    "no_interval",
    "supported",
    "target",
)


@dataclass(frozen=True)
class Result:
    coverage: float
    false: float
    absent: float

    @classmethod
    def of(cls, estimates, truth):
        return cls.of_pairs([(e, truth) for e in estimates])

    @classmethod
    def of_pairs(cls, pairs):
        """From (estimate, truth) pairs."""
        given = [(e, truth) for e, truth in pairs if e.low is not None]
        covered = sum(e.low - 1e-9 <= truth <= e.high + 1e-9 for e, truth in given)
        false = max(
            sum(decide(e, (truth + 1e-9, None), strict=True).support == "for" for e, truth in given),
            sum(decide(e, (None, truth - 1e-9), strict=True).support == "for" for e, truth in given),
        )
        return cls(covered / max(1, len(given)), false / len(pairs), 1 - len(given) / len(pairs))

    def cell(self, mark=False):
        """Its CSV fields. `mark` adds whether it meets the targets, for glyphaudit's own intervals."""
        fields = {"coverage": percent(self.coverage), "false_support": percent(self.false)}
        if self.absent >= 0.01:
            fields["no_interval"] = f"{100 * self.absent:.0f}"
        if mark:
            fields["target"] = (
                "missed" if self.coverage < LEAST_COVERAGE or self.false > MOST_FALSE else "met"
            )
        return fields


def percent(share):
    return f"{100 * share:.1f}"


def plain(lows, highs):
    """Another method's bounds as unguarded estimates."""
    return [
        Estimate(estimate=None, low=low, high=high) if np.isfinite(low + high) else Estimate(estimate=None)
        for low, high in zip(lows, highs, strict=True)
    ]


def stream(name, n):
    """A stream for each cell, so that --only prints the same numbers as the whole study."""
    return np.random.default_rng([SEED, zlib.crc32(name.encode()), n])


def scipy_bootstraps(scenario, rows, sizes, rng):
    """SciPy's percentile and BCa intervals over groups, from the same resamples."""
    totals = np.add.reduceat(rows, np.cumsum(sizes) - sizes, axis=1)
    percentile, bca = [], []
    for chunk in np.array_split(totals, -(-len(totals) // 50)):
        if sizes.min() == sizes.max():
            data, statistic = (chunk / sizes,), getattr(np, scenario.statistic)
        else:
            data = chunk, np.broadcast_to(sizes, chunk.shape)

            def statistic(total, size, axis):
                return total.sum(axis) / size.sum(axis)

        with warnings.catch_warnings(action="ignore"):
            result = stats.bootstrap(
                data, statistic, paired=len(data) > 1, axis=-1, n_resamples=RESAMPLES, random_state=rng
            )
        bca += plain(*result.confidence_interval)
        percentile += plain(*np.quantile(result.bootstrap_distribution, [0.025, 0.975], axis=-1))
    return percentile, bca


def naive_t(rows):
    """Student's t on the rows, ignoring groups."""
    reach = stats.t.ppf(0.975, rows.shape[1] - 1) * stats.sem(rows, axis=1)
    return plain(rows.mean(axis=1) - reach, rows.mean(axis=1) + reach)


def mean_row(scenario, n, sets):
    rng, sizes = stream(scenario.name, n), scenario.sizes(n)
    groups = np.repeat(np.arange(n), sizes)
    rows = scenario.draw(rng, sets, groups)
    options = {"groups": groups, "statistic": scenario.statistic, "bounds": scenario.bounds}
    ours = [paired_effect(np.maximum(-d, 0), np.maximum(d, 0), **options) for d in rows]
    peers = scipy_bootstraps(scenario, rows[: max(1, sets // 2)], sizes, rng)
    cells = [Result.of(ours, scenario.truth).cell(mark=True)]
    unguarded = Result.of([replace(e, range_guard=None) for e in ours], scenario.truth)
    cells.append({"false_support": percent(unguarded.false)} if any(e.range_guard for e in ours) else None)
    cells += [Result.of(peer, scenario.truth).cell() for peer in peers]
    return [*cells, Result.of(naive_t(rows), scenario.truth).cell() if scenario.statistic == "mean" else None]


def metric_row(name, n, sets):
    (truth, draw, options), rng = METRICS[name], stream(name, n)
    ours, percentile = [], []
    for _ in range(max(1, sets // 2)):
        metric, shares = draw(rng, n)
        with np.errstate(invalid="ignore"):
            value, without = metric(np.ones((1, n)))[0], metric(1 - np.eye(n))
            picks = rng.integers(n, size=(RESAMPLES, n)) + n * np.arange(RESAMPLES)[:, None]
            resampled = metric(np.bincount(picks.ravel(), minlength=picks.size).reshape(-1, n).astype(float))
        ours.append(jackknife(value, without, shares, samples=n, **options))
        percentile.append(np.nanquantile(resampled, [0.025, 0.975]))
    peer = plain(*np.transpose(percentile))
    return [Result.of(ours, truth).cell(mark=True), Result.of(peer, truth).cell()]


def pair_row(module, scenario, n, sets):
    """A difference and one variant's own score, from a module of scenarios."""
    rng = stream(scenario.name, n)
    drawn = [module.intervals(rng, scenario, n) for _ in range(max(1, sets // 4))]
    pairs = zip(zip(*drawn, strict=True), module.true_values(scenario), strict=True)
    return [Result.of(estimates, truth).cell(mark=True) for estimates, truth in pairs]


def runs_row(name, draw, k, sets):
    rng, ours, usual = stream(name, k), [], []
    for _ in range(max(1, sets // 2)):
        truth, estimate, bounds = draw(rng, k)
        ours.append((estimate, truth))
        usual.append((plain(bounds[:1], bounds[1:])[0], truth))
    return [Result.of_pairs(ours).cell(mark=True), Result.of_pairs(usual).cell()]


def support_rows(scenarios, word, sets):
    """How often each of a scenario's ways of judging supports "better"."""
    for name, draw in scenarios.items():
        if word in name.lower():
            rng = stream(name, 0)
            shares = np.mean([draw(rng) for _ in range(max(1, sets // 2))], axis=0)
            yield [name, "", *({"supported": percent(share)} for share in shares)]


def ranks_row(name, k, sets):
    rng = stream(name, k)
    covered = [coverage_of_runs.ranks(rng, k, *RANKINGS[name]) for _ in range(max(1, sets // 4))]
    return [{"coverage": percent(share)} for share in np.mean(covered, axis=0)]


def guard_cost(n, sets):
    """How often normal differences are supported at the effect where plain t has 80% power."""
    effect = (stats.t.ppf(0.975, n - 1) + stats.t.ppf(0.8, n - 1)) / n**0.5
    estimates = [paired_effect(np.zeros(n), d) for d in stream("power", n).normal(effect, size=(sets, n))]
    guarded = np.mean([decide(e, (0.0, None), strict=True).support == "for" for e in estimates])
    return [{"supported": percent(share)} for share in (np.mean([e.low > 0 for e in estimates]), guarded)]


def range_guard_cost(n, gain, sets):
    """How often a true gain in a 0-to-1 score is supported, without and with the range guard."""
    rows = stream("range guard", n).normal(gain, 0.05, (sets, n))
    estimates = [paired_effect(np.full(n, 0.5), 0.5 + d, bounds=UNIT_RANGE) for d in rows]
    powers = (
        np.mean([decide(e, (0.0, None), strict=True).support == "for" for e in chosen])
        for chosen in ([replace(e, range_guard=None) for e in estimates], estimates)
    )
    return [{"supported": percent(power)} for power in powers]


def table(header, rows):
    """Print each row's cells. `header` says what the size counts, and then names each cell's method."""
    counted, *methods = header
    writer = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
    for scenario, size, *cells in rows:
        for method, cell in zip(methods, cells, strict=True):
            if cell:
                writer.writerow({"scenario": scenario, "size": size, "of": counted, "method": method, **cell})
        sys.stdout.flush()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=2000, help="data sets a cell; bootstraps get half")
    parser.add_argument("--only", default="", help="run only the scenarios whose name holds this word")
    args = parser.parse_args()
    sets, word = args.sets, args.only.lower()
    print(",".join(COLUMNS))
    table(
        ["groups", "glyphaudit", "without the range guard", "percentile", "BCa", "naive t"],
        ([s.name, n, *mean_row(s, n, sets)] for s in MEANS if word in s.name.lower() for n in SIZES),
    )
    table(
        ["groups", "glyphaudit", "percentile"],
        ([name, n, *metric_row(name, n, sets)] for name in METRICS if word in name.lower() for n in SIZES),
    )
    detectors = [s for s in coverage_detection.SCENARIOS if word in s.name.lower()]
    table(
        ["groups", "glyphaudit", "glyphaudit, one variant"],
        ([s.name, n, *pair_row(coverage_detection, s, n, sets)] for s in detectors for n in SIZES),
    )
    predictors = [s for s in coverage_predictions.SCENARIOS if word in s.name.lower()]
    table(
        ["groups", "glyphaudit", "glyphaudit, one variant"],
        (
            [s.name, n, *pair_row(coverage_predictions, s, n, round(sets * s.share))]
            for s in predictors
            for n in SIZES
        ),
    )
    names = [name for name in coverage_of_runs.SCENARIOS if word in name.lower()]
    table(
        ["runs", "glyphaudit", "usual"],
        (
            [name, k, *runs_row(name, coverage_of_runs.SCENARIOS[name], k, sets)]
            for name in names
            for k in RUNS
        ),
    )
    table(
        ["runs", "glyphaudit", "bootstrapped ranks"],
        ([name, k, *ranks_row(name, k, sets)] for name in RANKINGS if word in name.lower() for k in RUNS),
    )
    dependent = {name: own for name, own in coverage_dependence.SCENARIOS.items() if word in name.lower()}
    table(
        ["samples", "glyphaudit", "usual"],
        (
            [name, n, *runs_row(name, draw, n, sets)]
            for name, (draw, sizes) in dependent.items()
            for n in sizes
        ),
    )
    table(["", "without the doubt", "glyphaudit"], support_rows(coverage_dependence.DOUBTS, word, sets))
    table(
        ["", "a drop of 0", "half the range", "glyphaudit"],
        support_rows(coverage_dependence.PATIENTS, word, sets),
    )
    if word in "power":
        table(
            ["groups", "without the skew guard", "glyphaudit"],
            (["Power, where t has 80%", n, *guard_cost(n, sets)] for n in (5, *SIZES)),
        )
        table(
            ["groups", "without the range guard", "glyphaudit"],
            (
                [f"Power, a gain of {gain}", n, *range_guard_cost(n, gain, sets // 4)]
                for gain in GAINS
                for n in (*SIZES, 300)
            ),
        )


if __name__ == "__main__":
    main()
