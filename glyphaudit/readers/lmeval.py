"""lm-evaluation-harness: samples_<task>_<time>.jsonl beside results_<time>.json.

The harness writes one row per document and filter. `results` holds "<metric>,<filter>" figures, and
`n-samples.effective` the number of documents that were run.
"""

import hashlib
import json
import math
import posixpath
import re
from collections import defaultdict
from typing import Any

import numpy as np
from msgspec import Struct, field

from glyphaudit.model import ReadError
from glyphaudit.model.words import count
from glyphaudit.readers.logs import Headline, Log
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import from_records
from glyphaudit.readers.texts import Texts
from glyphaudit.storage import parsing
from glyphaudit.storage.stream import naming

_TIME = r"\d{4}-\d\d-\d\dT[\d.\-]+"
SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<time>{_TIME})\.jsonl")
RESULTS = re.compile(rf"results_(?P<time>{_TIME})\.json")
# The harness gives these per sample as numbers, but aggregates them by something other than the mean.
_NOT_MEANS = frozenset({"perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "bypass"})


class Results(Struct):
    results: dict[str, dict[str, Any]]
    n_samples: dict[str, dict[str, int]] = field(default_factory=dict, name="n-samples")
    n_shot: dict[str, int | None] = field(default_factory=dict, name="n-shot")
    higher_is_better: dict[str, dict[str, bool | None]] = {}
    configs: dict[str, dict[str, Any]] = {}
    model_name: str | None = None


class Sample(Struct):
    doc_id: int | str
    doc: Any = None
    target: Any = None
    filtered_resps: Any = None
    filter: str = "none"
    metrics: list[str] | None = None
    doc_hash: str = ""
    target_hash: str = ""
    prompt_hash: str = ""


def is_samples(data: bytes) -> bool:
    first = data[: data.find(b"\n") + 1 or len(data)]
    return b'"doc_id"' in first and b'"filtered_resps"' in first


def read_results(data: bytes) -> Results:
    return parsing.typed(parsing.parse_json(parsing.text(data)), Results, "lm-eval results file")


def read_samples(data: bytes, task: str, results: Results | None, results_path: str) -> list[Log]:
    by_filter: dict[str, list[tuple[int, Sample, dict[str, Any]]]] = defaultdict(list)
    for line, record in parsing.json_lines(data):
        sample = parsing.typed(record, Sample, f"lm-eval samples file (line {line})")
        by_filter[sample.filter].append((line, sample, record))
    if not by_filter:
        raise ReadError("has no rows")
    runs = [_run(task, name, rows, results) for name, rows in by_filter.items()]
    if results:
        _compare(runs, results, results_path)
    return runs


def _run(
    task: str, name: str, rows: list[tuple[int, Sample, dict[str, Any]]], results: Results | None
) -> Log:
    lines, samples, records = zip(*rows, strict=True)
    metrics = samples[0].metrics or [key for key in records[0] if key not in Sample.__struct_fields__]
    declared = results.configs.get(task, {}).get("metric_list") or [] if results else []
    other = _NOT_MEANS | {
        str(entry.get("metric"))
        for entry in declared
        if isinstance(entry, dict) and entry.get("aggregation", "mean") not in ("mean", "nanmean")
    }
    means = [
        m
        for m in metrics
        if m not in other and all(isinstance(r.get(m), int | float | None) for r in records)
    ]
    if not means:
        raise ReadError(f"has no metric that is a mean of sample scores, among {', '.join(metrics)}")
    shown = [
        {
            **(s.doc if isinstance(s.doc, dict) else {"doc": s.doc}),
            "target": s.target,
            "response": s.filtered_resps,
        }
        for s in samples
    ]
    directions = results.higher_is_better.get(task, {}) if results else {}
    return Log(
        model=results.model_name or "" if results else "",
        task=task,
        filter=name,
        ids=Texts(str(sample.doc_id) for sample in samples),
        scores={m: np.array([math.nan if r.get(m) is None else r[m] for r in records], float) for m in means},
        fields=from_records(shown, lines, "line"),
        questions=Texts(map(_question, samples)),
        prompts=Texts(sample.prompt_hash for sample in samples),
        higher_is_better={m: direction for m, direction in directions.items() if direction is not None},
        shots=results.n_shot.get(task) if results else None,
        tasks_run=tuple(results.n_samples) if results else (),
        notes=[
            f"{task}: {m} is not a mean of sample scores, so it is left out"
            for m in metrics
            if m not in means and samples[0].metrics
        ],
    )


def _question(sample: Sample) -> str:
    """The harness's own hashes, and the content that they should stand for."""
    content = json.dumps(
        [sample.doc, str(sample.target), sample.doc_hash, sample.target_hash], sort_keys=True
    )
    return hashlib.sha256(content.encode()).hexdigest() if sample.doc or sample.doc_hash else ""


def _compare(runs: list[Log], results: Results, path: str) -> None:
    task = runs[0].task
    stated = results.results.get(task, {})
    expected = results.n_samples.get(task, {}).get("effective")
    absent = sorted(
        {key.split(",", 1)[1] for key in stated if "," in key} - {run.filter or "" for run in runs}
    )
    # Before 0.4.6 rows did not name their filter.
    if runs[0].filter == "none" and len(absent) == 1:
        runs[0].filter = absent.pop()
    for run in runs:
        held = len(set(run.ids))
        faults = (
            [f"says {count(expected, 'document')} of {task} were run; the samples hold {held}"]
            if (expected is not None and held != expected)
            else []
        )
        faults += [f"gives figures for the filter {name}, which no sample has" for name in absent]
        if faults:
            run.faults.append((path, ", and it ".join(faults)))
        for metric, scores in run.scores.items():
            value = stated.get(f"{metric},{run.filter}")
            if isinstance(value, int | float) and not faults and np.isfinite(scores).any():
                run.headlines.append(Headline(path, metric, value, float(np.nanmean(scores))))


def _read(file: InputFile) -> list[Log]:
    match = SAMPLES.fullmatch(posixpath.basename(file.ref))
    results, results_ref = None, ""
    if match:
        results_ref = posixpath.join(posixpath.dirname(file.ref), f"results_{match['time']}.json")
    if match and (file.files.size(results_ref) or results_ref in file.files.expected):
        content = file.files.read(results_ref)
        with naming(results_ref):
            results = read_results(content)
    runs = read_samples(file.data, match["task"] if match else "task", results, results_ref)
    if results is None:
        for run in runs:
            run.notes.insert(
                0, f"{file.ref} has no results file beside it, so its count and headline are not checked"
            )
    return runs


READER = Reader("lm-eval", (".jsonl",), _read, lambda file: is_samples(file.data), gives_tables=False)
