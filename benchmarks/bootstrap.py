"""Time and peak memory of the stratified bootstrap of a few-valued mean, beside SciPy's.

    python benchmarks/bootstrap.py [--samples N] [--resamples B] [--peer-resamples B]

SciPy's time grows in proportion to the resamples, so by default it runs a tenth and is scaled up.
"""

import argparse
import time
import tracemalloc

import numpy as np
from scipy import stats

from glyphaudit.stats import stratified_bootstrap

SEED = 20261020
PEER_BATCH = 50


def measure(run, repeats):
    """The result, the median seconds, and the peak megabytes allocated in a separate, traced run."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = run()
        seconds.append(time.perf_counter() - start)
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, float(np.median(seconds)), peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--resamples", type=int, default=10_000)
    parser.add_argument("--peer-resamples", type=int, default=1_000)
    args = parser.parse_args()
    rng = np.random.default_rng(SEED)
    values = rng.choice([-1, -0.5, 0, 0.5, 1], args.samples, p=[0.02, 0.05, 0.8, 0.09, 0.04])
    strata = rng.integers(0, 3, args.samples)

    def ours():
        estimate = stratified_bootstrap(values, strata=strata, resamples=args.resamples)
        return estimate.low, estimate.high

    def peer():
        # SciPy resamples each of several samples separately, which is what stratifying means.
        return stats.bootstrap(
            [values[strata == k] for k in np.unique(strata)],
            lambda *pools, axis: sum(pool.sum(axis) for pool in pools) / args.samples,
            n_resamples=args.peer_resamples,
            batch=PEER_BATCH,
            method="percentile",
            random_state=np.random.default_rng(SEED),
        ).confidence_interval

    print(f"{args.samples:,} samples, 5 values, 3 strata, {args.resamples:,} resamples")
    (low, high), seconds, peak = measure(ours, 7)
    print(f"glyphaudit  {seconds:8.4f} s  {peak:6.1f} MB  [{low:.5f}, {high:.5f}]")
    (low, high), timed, peak = measure(peer, 1)
    scaled = timed * args.resamples / args.peer_resamples
    print(f"SciPy       {scaled:8.4f} s  {peak:6.1f} MB  [{low:.5f}, {high:.5f}]")
    if args.peer_resamples != args.resamples:
        print(f"SciPy's time is scaled from {timed:.2f} s for {args.peer_resamples:,} resamples.")
    print(f"glyphaudit is {scaled / seconds:,.0f} times as fast")


if __name__ == "__main__":
    main()
