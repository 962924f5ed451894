"""Time BLEU or chrF with its interval beside sacrebleu's paired bootstrap, in CPU seconds.

python benchmarks/bleu.py [--metric bleu] [--segments 3000 20000] [--runs 5]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import translations
from detection import timed

OURS = "glyphaudit compare a.txt b.txt --truth ref.txt --metric {} --format json"
# Not its command line, which cannot write chrF's paired test as JSON.
PEER = """
import json, pathlib, sys
from sacrebleu.metrics import METRICS
from sacrebleu.significance import PairedTest
true, *systems = (pathlib.Path(f"{name}.txt").read_text().splitlines() for name in ("ref", "a", "b"))
metric = METRICS[sys.argv[1].upper()](references=[true])
_, results = PairedTest(list(zip("ab", systems)), {sys.argv[1]: metric}, None, "bs", 1000)()
print(json.dumps([one.score for one in list(results.values())[1]]))
"""


def write_inputs(folder, segments):
    rng = np.random.default_rng(0)
    true = translations.references(rng, segments)
    sides = {
        n: [translations.output(rng, one, rate) for one in true] for n, rate in (("a", 0.4), ("b", 0.38))
    }
    for name, lines in (sides | {"ref": true}).items():
        (folder / f"{name}.txt").write_text("".join(translations.sentence(line) + "\n" for line in lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, nargs="+", default=[3000, 20_000])
    parser.add_argument("--metric", choices=["bleu", "chrf"], default="bleu")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    name = arguments.metric
    commands = ["-m", *OURS.format(name).split()], ["-c", PEER, name]
    for segments in arguments.segments:
        with tempfile.TemporaryDirectory() as scratch:
            write_inputs(Path(scratch), segments)
            turns = [
                [timed([sys.executable, *command], Path(scratch)) for command in commands]
                for _ in range(arguments.runs)
            ]
        ours, peer = turns[0]
        values = [score["mean"] for score in ours["output"]["scores"]]
        gap = np.abs(np.subtract(values, peer["output"])).max()
        seconds = [statistics.median(one["seconds"] for one in side) for side in zip(*turns, strict=True)]
        print(f"Two systems, {segments:,} segments; {name} differs by {gap:.0e}")
        print(f"  glyphaudit, the whole audit  {seconds[0]:6.2f} s, {ours['megabytes']:.0f} MB")
        print(f"  sacrebleu, 1,000 resamples   {seconds[1]:6.2f} s, {peer['megabytes']:.0f} MB")
        print(f"  glyphaudit is {seconds[1] / seconds[0]:.1f} times as fast")


if __name__ == "__main__":
    main()
