"""Time every command, kind of metric, reader and output format, at a usual size and at ten times that.

    python benchmarks/every_job.py [--work DIR] [--python] [--large-only] [PATTERN]

Times are CPU seconds of one run. The gap is the large job's time over that of a process that only reads its
files; the worst gap comes first. --python times the call inside a Python process that has already run an
audit, as in a notebook. PATTERN picks jobs by name. Measuring memory needs Linux.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
IN_PYTHON = """
import json, sys, time, glyphaudit
glyphaudit.compare([0, 1, 1, 0] * 9, [0, 1, 0, 0] * 9, truth=[0, 1, 0, 1] * 9, metric=["accuracy", "f1"])
function, files, options = json.loads(sys.argv[1])
start = time.process_time()
getattr(glyphaudit, function)(*files, **options)
print(time.process_time() - start)
"""
FUNCTIONS = {"compare": "compare", "seeds": "seeds", "trace": "trace", "check": "audit"}


@dataclass
class Job:
    name: str
    inputs: str
    """A function of job_inputs.py."""
    size: int
    command: str
    options: dict = field(default_factory=dict)

    def arguments(self):
        found = self.command.split()
        for key, value in self.options.items():
            for one in value if isinstance(value, list) else [value]:
                found += [f"--{key.replace('_', '-')}", str(one)]
        return found


def pair(name, inputs, size, suffix=".csv", **options):
    return Job(name, inputs, size, f"compare a{suffix} b{suffix}", options)


def readers():
    suffixes = {"csv": ".csv", "csv_quoted": ".csv", "csv_decimal_comma": ".csv", "parquet": ".parquet"}
    suffixes |= {"json_lines": ".jsonl", "json_lines_uneven": ".jsonl"}
    suffixes |= {"json_records": ".json", "json_by_id": ".json", "outcome_lists": ".json"}
    for inputs, suffix in suffixes.items():
        yield pair(f"read {inputs}", inputs, 20_000, suffix)
    for inputs, suffix in {"xlsx": ".xlsx", "record_folders": "", "lm_eval": "", "inspect": ".eval"}.items():
        yield pair(f"read {inputs}", inputs, 2000, suffix)


def metrics():
    for metric in (["accuracy", "f1", "mcc"], "auroc", "average_precision", ["brier", "log_loss"], "ece"):
        yield pair(f"binary {metric}", "binary", 20_000, metric=metric)
    yield pair("200 classes", "labels", 20_000)
    yield pair("20 classes' logits", "logit_arrays", 10_000, ".npy", truth="truth.npy")
    yield pair("multi-label", "multi_label", 10_000, label="y_*", prediction="p_*")
    for metric in (["mae", "rmse", "r2", "pearson"], "spearman"):
        yield pair(f"values {metric}", "values", 20_000, metric=metric)
    yield pair("pass@K", "attempts", 20_000, metric=["pass@10", "pass^3"])
    yield pair("perplexity", "likelihoods", 20_000, metric="perplexity")
    yield Job("win_rate", "votes", 20_000, "compare votes.csv")
    for metric in ("bleu", "chrf", "wer", "cer"):
        yield pair(metric, "text", 2000, ".txt", truth="truth.txt", metric=metric)
    for inputs, size in (("png_masks", 100), ("nifti_masks", 10)):
        yield pair(f"{inputs} overlap", inputs, size, "", truth="truth")
        yield pair(f"{inputs} surfaces", inputs, size, "", truth="truth", metric=["hd95", "assd"])
    yield pair("detections", "coco", 300, ".json", truth="truth.json")
    yield pair("detections in YOLO's format", "yolo", 300, "", truth="truth")
    yield pair("entities", "tagged_sentences", 2000, ".conll")


def analyses():
    yield pair("claim, groups and slices", "csv", 20_000, claim="mean better", group="patient", by="site")
    yield pair("claim with a doubt", "csv", 20_000, claim="median better")
    yield pair("claim on auroc", "binary", 20_000, claim="mean better", metric="auroc")
    yield Job("leaderboard", "leaderboard", 30, "compare all.csv", {"variant": "model"})
    tasks = {"variant": "model", "task_column": "task", "aggregate": "iqm"}
    yield Job("suite", "suite", 20, "compare all.csv", tasks)
    yield Job("seeds with samples", "seeds_and_samples", 4000, "compare all.csv", {"variant": "model"})
    yield Job("seeds, wide", "wide_seed_table", 200, "seeds runs.csv", {"baseline": "c0", "candidate": "c1"})
    yield Job("seeds, run folders", "run_folders", 500, "seeds a/* b/*", {"pick": "last"})
    for inputs, size in (("run_folders", 500), ("event_files", 500), ("trainer_states", 500)):
        yield Job(
            f"a sentence on {inputs}", inputs, size, "compare .", {"claim": "b beats a", "pick": "last"}
        )
    yield Job("a sentence on a folder of tables", "csv", 20_000, "compare .", {"claim": "b beats a"})
    yield Job("trace", "repository", 200, "trace .")


def commands():
    for form in ("text", "json", "markdown", "html", "junit", "sarif"):
        yield Job(f"check as {form}", "package", 20_000, f"check new --format {form}")
    yield Job("init", "csv", 20_000, "init . --force")
    yield Job("report", "package", 20_000, "report old")
    yield Job("pack", "package", 20_000, "pack new --output ../packed.zip")
    yield Job("diff", "package", 20_000, "diff old new")
    yield Job("review", "package", 20_000, "review new --note seen --review ../review.json")


def run(command, folder):
    """CPU seconds, peak megabytes and the output."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([sys.executable, *command], cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read().decode()
    if process.returncode not in (0, 3):
        raise RuntimeError(f"exit code {process.returncode}: {printed[:300]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, printed


def written(work, inputs, size):
    folder = work / f"{inputs}-{size}" / "files"
    if not folder.exists():
        folder.mkdir(parents=True)
        run([HERE / "job_inputs.py", inputs, str(size)], folder)
    return folder


def timed(job, folder, in_python):
    if not in_python:
        return run(["-m", "glyphaudit", *job.arguments()], folder)[:2]
    command, *words = job.command.split()
    files = words[:1] if command == "check" else words
    _, peak, printed = run(["-c", IN_PYTHON, json.dumps([FUNCTIONS[command], files, job.options])], folder)
    return float(printed), peak


def measured(job, work, arguments):
    large = written(work, job.inputs, 10 * job.size)
    seconds, peak = timed(job, large, arguments.python)
    gap = seconds / run([HERE / "only_read.py"], large)[0]
    row = f"| {job.name} | {10 * job.size:,} | {seconds:.2f} s | {peak} MB | {gap:.1f}× |"
    if not arguments.large_only:
        usual, _ = timed(job, written(work, job.inputs, job.size), arguments.python)
        row += f" {usual:.2f} s | {seconds / usual:.1f}× |"
    return gap, row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--work", type=Path, help="keep the generated inputs here")
    parser.add_argument("--python", action="store_true")
    parser.add_argument("--large-only", action="store_true")
    arguments = parser.parse_args()
    jobs = [*readers(), *metrics(), *analyses(), *commands()]
    if arguments.python:
        jobs = [
            job
            for job in jobs
            if job.command.split()[0] in FUNCTIONS and not job.name.startswith("check as ")
        ]
        jobs.append(Job("check", "package", 20_000, "check new"))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for job in (job for job in jobs if re.search(arguments.pattern, job.name)):
            try:
                rows.append(measured(job, (arguments.work or Path(scratch)).resolve(), arguments))
            except RuntimeError as error:
                rows.append((float("inf"), f"| {job.name} | FAILED with {error} |"))
            print(rows[-1][1], file=sys.stderr)
    print(
        "| Job | Large size | Time | Memory | Gap | Time at a tenth | Growth |\n|---|---|---|---|---|---|---|"
    )
    print("\n".join(row for _, row in sorted(rows, reverse=True)))


if __name__ == "__main__":
    main()
