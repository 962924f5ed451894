"""Time two TREC runs with their intervals beside ir_measures with none, in CPU seconds of whole processes.

python benchmarks/retrieval.py [--queries 1000] [--depth 1000] [--runs 3]
"""

import argparse
import compileall
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from detection import timed

OURS = ["-m", "glyphaudit", "compare", "a.run", "b.run", "--truth", "qrels.txt", "--format", "json"]
PEER = """
import json, ir_measures
from ir_measures import AP, RR, R, nDCG
measures = {"ndcg@10": nDCG@10, "ap": AP, "mrr": RR, "recall@10": R@10}
evaluator = ir_measures.evaluator(measures.values(), ir_measures.read_trec_qrels("qrels.txt"))
found = {run: evaluator.calc_aggregate(ir_measures.read_trec_run(f"{run}.run")) for run in "ab"}
print(json.dumps({run: {name: own[one] for name, one in measures.items()} for run, own in found.items()}))
"""
COLLECTION, JUDGED = 8_800_000, 100


def write_inputs(folder, queries, depth):
    """Documents come from a collection as large as MS MARCO's, so few are retrieved twice."""
    rng = np.random.default_rng(0)
    lines = {"a.run": [], "b.run": [], "qrels.txt": []}
    for query in range(queries):
        documents = rng.choice(COLLECTION, 2 * depth, replace=False)
        grades = np.r_[rng.choice(4, JUDGED, p=[0.6, 0.2, 0.1, 0.1]), np.zeros(2 * depth - JUDGED, int)]
        lines["qrels.txt"] += [f"q{query} 0 D{documents[n]} {grades[n]}\n" for n in range(JUDGED)]
        for name, gain in (("a", 0.6), ("b", 0.7)):
            scores = 10 + rng.normal(size=2 * depth) + gain * grades
            best = np.argsort(-scores)[:depth]
            ranked = enumerate(zip(documents[best].tolist(), scores[best].tolist(), strict=True), 1)
            lines[f"{name}.run"] += [
                f"q{query} Q0 D{one} {rank} {score:.4f} {name}\n" for rank, (one, score) in ranked
            ]
    for name, own in lines.items():
        (folder / name).write_text("".join(own))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--depth", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    compileall.compile_dir(Path(__file__).parents[1] / "glyphaudit", quiet=1)  # as an installed copy is
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch), arguments.queries, arguments.depth)
        turns = [
            [timed([sys.executable, *command], Path(scratch)) for command in (OURS, ["-c", PEER])]
            for _ in range(arguments.runs)
        ]
    ours, peer = turns[0]
    gap = max(abs(s["mean"] - peer["output"][s["variant"]][s["metric"]]) for s in ours["output"]["scores"])
    seconds = [statistics.median(one["seconds"] for one in side) for side in zip(*turns, strict=True)]
    print(f"Two runs of {arguments.queries * arguments.depth:,} lines; four metrics differ by {gap:.0e}")
    print(f"  glyphaudit, the whole audit  {seconds[0]:6.2f} s")
    print(f"  ir_measures, no intervals    {seconds[1]:6.2f} s")
    print(f"  glyphaudit takes {seconds[0] / seconds[1]:.2f} times as long")


if __name__ == "__main__":
    main()
