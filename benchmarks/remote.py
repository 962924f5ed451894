"""Time the audit of a 1 GB package on an S3 server beside its download: whole processes, taking turns.

python benchmarks/remote.py [--runs 1] [--megabytes 1024] [folder zip]

The server is moto's, on loopback. It needs 4 GB of disk.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import buckets
from two_tables import PLAN

GLYPHAUDIT = [sys.executable, "-m", "glyphaudit"]
SHARDS = 16
DOWNLOAD = "import s3fs, sys; s3fs.S3FileSystem(max_concurrency={}).get(sys.argv[1], 'copy/', recursive=True)"
DOWNLOADS = {"s3fs": DOWNLOAD.format(10), "s3fs in one request a file": DOWNLOAD.format(1)}


def write_package(folder: Path, megabytes: int) -> None:
    """Two tables of 10,000 scores, and shards that do not compress, as weights do not."""
    random = np.random.default_rng(0)
    folder.mkdir()
    (folder / "audit.toml").write_text(PLAN)
    for name, level in (("old", 0.5), ("new", 0.55)):
        rows = (f"s{n},{score:.4f}\n" for n, score in enumerate(level + random.random(10_000) / 3))
        (folder / f"{name}.csv").write_text("id,dice\n" + "".join(rows))
    for shard in range(SHARDS):
        (folder / f"shard{shard}.bin").write_bytes(random.bytes(megabytes * 2**20 // SHARDS))
    subprocess.run([*GLYPHAUDIT, "pack", folder], check=True, stdout=subprocess.DEVNULL)


def stored_zip(folder: Path) -> Path:
    with zipfile.ZipFile(archive := folder.with_suffix(".zip"), "w") as zipped:
        for file in folder.iterdir():
            zipped.write(file, file.name)
    return archive


def seconds(command: list[str], work: Path) -> float:
    (work / "copy").mkdir()
    start = time.perf_counter()
    subprocess.run(command, cwd=work, check=True, stdout=subprocess.DEVNULL)
    taken = time.perf_counter() - start
    shutil.rmtree(work / "copy")
    return taken


def measure(url: str, runs: int, work: Path) -> None:
    commands = {name: [sys.executable, "-c", code, url] for name, code in DOWNLOADS.items()}
    commands["audit"] = [*GLYPHAUDIT, "check", "--headless", url]
    rounds = [{name: seconds(command, work) for name, command in commands.items()} for _ in range(runs)]
    medians = {name: statistics.median(one[name] for one in rounds) for name in commands}
    audit = medians["audit"]
    beside = (f"{audit / medians[name]:.2f} times {name} ({medians[name]:.1f} s)" for name in DOWNLOADS)
    print(f"{url}: the audit takes {audit:.1f} s; {'; '.join(beside)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forms", nargs="*", default=["folder", "zip"])
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--megabytes", type=int, default=1024)
    asked = parser.parse_args()
    compileall.compile_dir(Path(__file__).resolve().parents[1] / "glyphaudit", quiet=1)
    with tempfile.TemporaryDirectory() as scratch, buckets.s3_server() as endpoint:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            del os.environ[name]
        os.environ |= buckets.environment(endpoint)
        work = Path(scratch)
        write_package(work / "sent", asked.megabytes)
        if "folder" in asked.forms:
            measure(buckets.upload(work / "sent", "s3://deliveries/folder"), asked.runs, work)
        if "zip" in asked.forms:
            measure(buckets.upload(stored_zip(work / "sent"), "s3://deliveries/sent.zip"), asked.runs, work)


if __name__ == "__main__":
    main()
