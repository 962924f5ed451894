"""Time glyphaudit beside its peers: whole processes, taking turns, with a warm page cache.

python benchmarks/speed.py [--work DIR] [--runs 5] [masks files tables json_lines long classifiers ...]

It needs 3 GB of disk in the work folder (12 GB with scaling), and Linux to measure memory.
"""

import argparse
import compileall
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent
GLYPHAUDIT = str(BIN / "glyphaudit")
FILE_DIGEST = """
import hashlib, pathlib
for path in pathlib.Path("data").rglob("*.*"):
    hashlib.file_digest(path.open("rb"), "sha256")
"""
PANDAS_MERGE = """
import pandas as pd
a, b = (pd.read_csv(name, dtype={"id": str}) for name in ("a.csv", "b.csv"))
both = a.merge(b, on="id")
print((both.score_y - both.score_x).mean())
"""
PANDAS_JSON = PANDAS_MERGE.replace("read_csv(name,", "read_json(name, lines=True,").replace(".csv", ".jsonl")
PANDAS_PIVOT = """
import pandas as pd
both = pd.read_csv("long.csv", dtype={"id": str}).pivot(index="id", columns="model", values="score")
print((both.b - both.a).mean())
"""
SKLEARN_AUROC = """
import pandas as pd
from sklearn.metrics import roc_auc_score
a, b = (pd.read_csv(name, dtype={"id": str}) for name in ("m000.csv", "m001.csv"))
both = a.merge(b, on="id")
print(roc_auc_score(both.label_x, both.probability_x), roc_auc_score(both.label_y, both.probability_y))
"""
CHECK_MASKS = [GLYPHAUDIT, "check", "--headless", "data/delivery"]
COMPARE = [GLYPHAUDIT, "compare", "a.csv", "b.csv", "--group", "group"]
BAGIT = [sys.executable, "-m", "bagit", "--quiet", "--validate", "."]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float


def once(command: list[str], folder: Path) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} exited with {process.returncode}")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def race(title: str, commands: dict[str, list[str]], folder: Path, runs: int) -> None:
    """Ours is the first command. The first round only warms the cache."""
    rounds = [[once(command, folder) for command in commands.values()] for _ in range(runs + 1)][1:]
    typical = list(map(_typical, zip(*rounds, strict=True)))
    ours = typical[0]
    print(title)
    for name, timing in zip(commands, typical, strict=True):
        line = f"  {name:<22}{timing.seconds:6.2f} s {timing.cpu_seconds:6.2f} s of CPU"
        line += f"{timing.megabytes:6.0f} MB"
        if timing is not ours:
            line += f"  ours takes {ours.seconds / timing.seconds:.2f}x its time"
            line += f", and {ours.cpu_seconds / timing.cpu_seconds:.2f}x its CPU time"
        print(line, flush=True)


def _typical(timings: tuple[Timing, ...]) -> Timing:
    """The median times and the peak memory."""
    return Timing(
        statistics.median(timing.seconds for timing in timings),
        statistics.median(timing.cpu_seconds for timing in timings),
        max(timing.megabytes for timing in timings),
    )


def _make(kind: str, folder: Path, *sizes: int) -> None:
    import workloads

    getattr(workloads, kind)(folder, *sizes)


def made(work: Path, kind: str, *sizes: int) -> Path:
    """In another process, since a child's peak memory starts from its parent's."""
    folder = work / "-".join(map(str, (kind, *sizes)))
    if not folder.exists():
        maker = multiprocessing.Process(target=_make, args=(kind, folder, *sizes))
        maker.start()
        maker.join()
    return folder


def masks(work: Path, runs: int) -> None:
    commands = {
        "glyphaudit check": CHECK_MASKS,
        "hashlib.file_digest": [sys.executable, "-c", FILE_DIGEST],
        "sha256sum -c": ["sha256sum", "-c", "manifest-sha256.txt"],
        "bagit --validate": BAGIT,
    }
    race("3,000 masks of 512x512, two variants and truth", commands, made(work, "masks", 3000), runs)


def files(work: Path, runs: int) -> None:
    ours = [GLYPHAUDIT, "check", "--headless", "--fail-on", "error", "data"]
    commands = {"glyphaudit check": ours, "bagit --validate": BAGIT}
    race("A manifest of 20,000 small files", commands, made(work, "small_files", 20_000), runs)


def tables(work: Path, runs: int) -> None:
    commands = {"glyphaudit compare": COMPARE, "read_csv and merge": [sys.executable, "-c", PANDAS_MERGE]}
    commands["the same as Parquet"] = [word.replace(".csv", ".parquet") for word in COMPARE]
    race("Two CSVs of 1,000,000 rows with groups", commands, made(work, "tables", 1_000_000), runs)


def json_lines(work: Path, runs: int) -> None:
    ours = [word.replace(".csv", ".jsonl") for word in COMPARE]
    commands = {"glyphaudit compare": ours, "read_json and merge": [sys.executable, "-c", PANDAS_JSON]}
    race("Two JSON Lines files of 1,000,000 rows", commands, made(work, "json_lines", 1_000_000), runs)


def long(work: Path, runs: int) -> None:
    ours = [GLYPHAUDIT, "compare", "long.csv", "--claim", "b beats a"]
    commands = {"glyphaudit compare": ours, "read_csv and pivot": [sys.executable, "-c", PANDAS_PIVOT]}
    race("A long table of two models on 1,000,000 samples", commands, made(work, "long", 1_000_000), runs)


def _auroc_of(folder: Path) -> list[str]:
    return [GLYPHAUDIT, "compare", *map(str, sorted(folder.iterdir())), "--metric", "auroc"]


def classifiers(work: Path, runs: int) -> None:
    for variants, n in ((2, 100_000), (20, 10_000), (200, 1000)):
        ours = _auroc_of(made(work, "classifiers", n, variants))
        commands = {"glyphaudit compare": ours, "two score tables": COMPARE}
        race(f"AUROC of {variants} classifiers of {n:,} rows", commands, made(work, "tables", 100_000), runs)


def auroc(work: Path, runs: int) -> None:
    folder = made(work, "classifiers", 1_000_000, 2)
    commands = {
        "glyphaudit compare": _auroc_of(folder),
        "scikit-learn": [sys.executable, "-c", SKLEARN_AUROC],
    }
    race("AUROC of two classifiers of 1,000,000 rows", commands, folder, runs)


def scaling(work: Path, runs: int) -> None:
    for kind, command, sizes in (
        ("masks", CHECK_MASKS, (100, 1000, 10_000)),
        ("tables", COMPARE, (100_000, 1_000_000)),
    ):
        for n in sizes:
            race(f"{kind}, {n:,} rows", {"glyphaudit": command}, made(work, kind, n), runs)


def demo(work: Path, runs: int) -> None:
    commands = {
        "glyphaudit demo": [GLYPHAUDIT, "demo", "--headless"],
        "import numpy, pandas": [sys.executable, "-c", "import numpy, pandas"],
    }
    race("The shipped example", commands, work, runs * 2)


def main() -> None:
    rows: dict[str, Callable[[Path, int], None]] = {
        row.__name__: row
        for row in (masks, files, tables, json_lines, long, classifiers, auroc, demo, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="|".join(rows))
    parser.add_argument("--work", type=Path, help="keep the generated inputs here")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    # An installed copy has its bytecode; a checkout may not.
    compileall.compile_dir(Path(__file__).resolve().parents[1] / "glyphaudit", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        work.mkdir(exist_ok=True)
        for name in arguments.rows or rows:
            rows[name](work, arguments.runs)


if __name__ == "__main__":
    main()
