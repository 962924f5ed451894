"""The time to rank many variants, beside that to compare two variants with as many rows in all.

    python benchmarks/leaderboard.py [--variants V] [--samples N] [--runs R]

Each time is the median CPU time of whole processes that take turns.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 20261020


def write(path, variants, samples, metric):
    rng = np.random.default_rng(SEED)
    skill = (
        rng.normal(0, 0.5, (variants, 1)) + rng.normal(size=samples) + rng.normal(size=(variants, samples))
    )
    scores = (skill > 0).astype(int) if metric == "accuracy" else (1 / (1 + np.exp(-skill))).round(5)
    names = np.repeat([f"model{i}" for i in range(variants)], samples)
    ids = np.tile([f"s{i}" for i in range(samples)], variants)
    pd.DataFrame({"model": names, "id": ids, metric: scores.ravel()}).to_csv(path, index=False)
    return path


def seconds(path, form):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    command = [Path(sys.executable).with_name("glyphaudit"), "compare", path, "--variant", "model"]
    subprocess.run([*command, "--format", form], check=True, stdout=subprocess.DEVNULL)
    return used() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--variants", type=int, default=200)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print(f"| Scores | Output | {args.variants:,} variants | Two variants | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for metric, form in (("accuracy", "text"), ("dice", "text"), ("dice", "json")):
            many = write(Path(folder, "many.csv"), args.variants, args.samples, metric)
            two = write(Path(folder, "two.csv"), 2, args.variants * args.samples // 2, metric)
            turns = [(seconds(many, form), seconds(two, form)) for _ in range(args.runs)]
            ours, pair = map(statistics.median, zip(*turns, strict=True))
            print(f"| {metric} | {form} | {ours:.2f} s | {pair:.2f} s | {ours / pair:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
