"""Time every command, kind of metric, reader and output format, at a usual size and at ten times that.

    python benchmarks/every_job.py [--work DIR] [--worst 7] [--usual-only] [PATTERN]

Times are CPU seconds of one run. The gap is the large job's time over that of a process that only reads its
files. "In a running Python" is the call's time in a process that has made it before, as in a notebook.
Every job's row goes to standard error as it is measured, and the table of docs/benchmarks.md to standard
output. PATTERN picks jobs by name. Measuring memory needs Linux.
"""

import argparse
import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
IN_PYTHON = """
import json, os, sys, time, glyphaudit
function, files, options, usual, large = json.loads(sys.argv[1])
for folder in (usual, usual, large):
    os.chdir(folder)
    start = time.process_time()
    getattr(glyphaudit, function)(*files, **options)
    print(time.process_time() - start)
"""
FUNCTIONS = {"compare": "compare", "seeds": "seeds", "trace": "trace", "check": "audit"}
ALWAYS_SHOWN = ("Scores in CSV", "Scores in JSON Lines", "`report`")
HEADER = (
    "| Job | Large size | From the shell | Gap | In a running Python | Memory |\n|---|---|---|---|---|---|"
)


@dataclass
class Job:
    name: str
    inputs: str
    """The function of job_inputs.py that writes its files."""
    size: int
    """The usual size."""
    command: str
    options: dict = field(default_factory=dict)
    counts: str = "rows"
    """What the size counts."""

    def arguments(self):
        found = self.command.split()
        for key, value in self.options.items():
            for one in value if isinstance(value, list) else [value]:
                found += [f"--{key.replace('_', '-')}", str(one)]
        return found


def pair(name, inputs, size, suffix=".csv", counts="rows", **options):
    return Job(name, inputs, size, f"compare a{suffix} b{suffix}", options, counts)


def readers():
    for name, inputs, suffix in (
        ("CSV", "csv", ".csv"),
        ("quoted CSV", "csv_quoted", ".csv"),
        ("CSV with decimal commas", "csv_decimal_comma", ".csv"),
        ("Parquet", "parquet", ".parquet"),
        ("JSON Lines", "json_lines", ".jsonl"),
        ("JSON Lines whose keys vary", "json_lines_uneven", ".jsonl"),
        ("a JSON list", "json_records", ".json"),
        ("a JSON map by id", "json_by_id", ".json"),
    ):
        yield pair(f"Scores in {name}", inputs, 20_000, suffix)
    yield pair("Lists of ids by outcome", "outcome_lists", 20_000, ".json", "ids")
    yield pair("Scores in Excel", "xlsx", 2000, ".xlsx")
    yield pair("A JSON file for each sample", "record_folders", 1000, "", "files")
    yield pair("lm-evaluation-harness", "lm_eval", 2000, "", "samples")
    yield pair("Inspect", "inspect", 2000, ".eval", "samples")
    yield pair("A recipe: promptfoo", "promptfoo", 2000, ".jsonl", "tests")


def metrics():
    for name, metric in {
        "Accuracy, F1 and MCC": ["accuracy", "f1", "mcc"],
        "AUROC": "auroc",
        "Average precision": "average_precision",
        "Brier score, log loss and ECE": ["brier", "log_loss", "ece"],
    }.items():
        yield pair(name, "binary", 20_000, metric=metric)
    yield pair("Labels of 200 classes", "labels", 20_000)
    yield pair("Logits of 20 classes", "logit_arrays", 10_000, ".npy", truth="truth.npy")
    yield pair("Several labels a sample", "multi_label", 10_000, label="y_*", prediction="p_*")
    yield pair("Regression", "values", 20_000, metric=["mae", "rmse", "r2", "pearson", "spearman"])
    yield pair("Forecasts", "forecasts", 2000, ".npy", "windows", truth="truth.npy")
    yield pair("pass@K", "attempts", 20_000, metric=["pass@10", "pass^3"])
    yield pair("Perplexity", "likelihoods", 20_000, metric="perplexity")
    yield Job("Win rate", "votes", 20_000, "compare votes.csv")
    for name in ("BLEU", "chrF", "WER", "CER"):
        yield pair(name, "text", 2000, ".txt", "segments", truth="truth.txt", metric=name.lower())
    for name, inputs, size in (("PNG", "png_masks", 100), ("NIfTI", "nifti_masks", 10)):
        yield pair(f"Overlap of {name} masks", inputs, size, "", "masks", truth="truth")
        surfaces = {"truth": "truth", "metric": ["hd95", "assd"]}
        yield pair(f"Surface distances of {name} masks", inputs, size, "", "masks", **surfaces)
    yield pair("Detections in COCO's format", "coco", 300, ".json", "images", truth="truth.json")
    yield pair("Detections in YOLO's format", "yolo", 300, "", "images", truth="truth")
    yield pair("Entities", "tagged_sentences", 2000, ".conll", "sentences")
    yield pair("Ranked documents", "trec_runs", 200, ".run", "queries", truth="qrels.txt")


def analyses():
    yield pair(
        "A claim with groups and slices", "csv", 20_000, claim="mean better", group="patient", by="site"
    )
    yield pair("A claim on the median", "csv", 20_000, claim="median better")
    yield pair("A claim on AUROC", "binary", 20_000, claim="mean better", metric="auroc")
    yield Job("A sentence on a folder of tables", "csv", 20_000, "compare .", {"claim": "b beats a"})
    by_model = {"variant": "model"}
    yield Job("A leaderboard", "leaderboard", 30, "compare all.csv", by_model, "variants of 500")
    tasks = by_model | {"task_column": "task", "aggregate": "iqm"}
    yield Job("A suite", "suite", 20, "compare all.csv", tasks, "tasks of 300")
    yield Job("Five seeds with samples", "seeds_and_samples", 4000, "compare all.csv", by_model, "samples")
    chosen = {"baseline": "c0", "candidate": "c1"}
    yield Job("`seeds` on a wide table", "wide_seed_table", 200, "seeds runs.csv", chosen, "columns")
    yield Job("`seeds` on run folders", "run_folders", 500, "seeds a/* b/*", {"pick": "last"}, "steps")
    for name, inputs, path in (
        ("CSV logs", "run_folders", "."),
        ("TensorBoard's logs", "event_files", "."),
        ("Hugging Face's logs", "trainer_states", "."),
        ("MLflow's folders", "mlflow_folders", "mlruns"),
        ("MLflow's database", "mlflow_database", "mlflow.db"),
    ):
        last = {"claim": "b beats a", "pick": "last"}
        yield Job(f"A sentence on {name}", inputs, 500, f"compare {path}", last, "steps")
    yield Job("`trace`", "repository", 200, "trace .", counts="files")


def commands():
    yield Job("`check`", "package", 20_000, "check new")
    for form in ("json", "markdown", "html", "junit", "sarif"):
        yield Job(f"`check --format {form}`", "package", 20_000, f"check new --format {form}")
    yield Job("`check` of an MD5SUMS", "checksum_list", 1000, "check .", counts="files")
    yield Job("`init`", "unplanned", 20_000, "init . --force")
    yield Job("`report`", "package", 20_000, "report old")
    yield Job("`pack`", "package", 20_000, "pack new --output ../packed.zip")
    yield Job("`diff`", "package", 20_000, "diff old new")
    yield Job("`review`", "package", 20_000, "review new --note seen --review ../review.json")


def run(command, folder):
    """The CPU seconds, peak megabytes and output of Python with these arguments."""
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
    """The folder of these inputs, which are written once, and read now so that the page cache holds them."""
    folder, unfinished = work / f"{inputs}-{size}" / "files", work / f"{inputs}-{size}" / "unfinished"
    if not folder.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        run([HERE / "job_inputs.py", inputs, str(size)], unfinished)
        unfinished.rename(folder)
    for path in filter(Path.is_file, folder.rglob("*")):
        path.read_bytes()
    return folder


@cache
def reading_seconds(folder):
    return run([HERE / "only_read.py"], folder)[0]


def python_seconds(job, usual, large):
    """The call's time at both sizes. Empty for a job that has no Python function."""
    command, *files = job.command.split()
    if command not in FUNCTIONS or "--format" in files:
        return []
    call = json.dumps([FUNCTIONS[command], files, job.options, str(usual), str(large)])
    return list(map(float, run(["-c", IN_PYTHON, call], usual)[2].split()[-2:]))


@dataclass
class Result:
    job: Job
    seconds: list[float]
    """From the shell, at the usual size and the large one."""
    python_seconds: list[float]
    gap: float
    megabytes: int

    def __str__(self):
        job, in_python = self.job, f"{self.python_seconds[1]:.1f} s " if self.python_seconds else ""
        gap = f"{self.gap:.0f}×" if self.gap >= 10 else f"{self.gap:.1f}×"
        return (
            f"| {job.name} | {10 * job.size:,} {job.counts} | {self.seconds[1]:.1f} s | {gap} "
            f"| {in_python}| {self.megabytes} MB |"
        )


def measured(job, work):
    usual, large = (written(work, job.inputs, size) for size in (job.size, 10 * job.size))
    shell = [run(["-m", "glyphaudit", *job.arguments()], folder) for folder in (usual, large)]
    seconds = [one[0] for one in shell]
    gap = seconds[1] / reading_seconds(large)
    return Result(job, seconds, python_seconds(job, usual, large), gap, shell[1][1])


def usual_time(job, work):
    seconds, _, _ = run(["-m", "glyphaudit", *job.arguments()], written(work, job.inputs, job.size))
    return f"{job.name}: {seconds:.1f} s"


def summary(results, worst):
    ranked = sorted(results, key=lambda one: -one.gap)
    shown = ranked[:worst] + [one for one in ranked[worst:] if one.job.name in ALWAYS_SHOWN]
    lines = [HEADER, *map(str, shown), "", f"{len(results)} jobs. Ten times the input takes at most:"]
    for where, field_name in (("from the shell", "seconds"), ("in Python", "python_seconds")):
        timed = [(getattr(one, field_name), one.job.name) for one in results]
        if growths := [(seconds[1] / seconds[0], name) for seconds, name in timed if seconds]:
            lines.append("- {:.1f} times as long {where} ({})".format(*max(growths), where=where))
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--work", type=Path, help="keep the generated inputs here")
    parser.add_argument("--worst", type=int, default=7, help="how many of the worst gaps the table shows")
    parser.add_argument("--usual-only", action="store_true", help="only run each job once, at its usual size")
    arguments = parser.parse_args()
    compileall.compile_dir(HERE.parent / "glyphaudit", quiet=1)  # an installed copy has its bytecode
    jobs = [*readers(), *metrics(), *analyses(), *commands()]
    results, failed = [], []
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        for job in (job for job in jobs if re.search(arguments.pattern, job.name)):
            try:
                results.append((usual_time if arguments.usual_only else measured)(job, work))
                print(results[-1], file=sys.stderr)
            except RuntimeError as error:
                failed.append(job.name)
                print(f"{job.name} FAILED with {error}", file=sys.stderr)
    if not arguments.usual_only:
        print(summary(results, arguments.worst))
    if failed:
        raise SystemExit(f"These jobs failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
