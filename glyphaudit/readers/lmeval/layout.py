"""Which of lm-evaluation-harness's files belong together.

From 0.4.3 a run writes samples_<task>_<time>.jsonl beside results_<time>.json, or beside x_<time>.json under
`--output_path x.json`. Earlier it wrote <model arguments>_<task>.jsonl beside a file with no time.
"""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from glyphaudit.storage.files import Absent, Files
from glyphaudit.storage.stream import naming

if TYPE_CHECKING:
    from glyphaudit.readers.lmeval.results import ResultsFile

_TIME = r"\d{4}-\d\d-\d\dT[\d.\-]+"
SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<time>{_TIME})\.jsonl")
RESULTS = re.compile(rf"(?P<name>.+)_(?P<time>{_TIME})\.json")
_OLD_SAMPLES = re.compile(r"(.+__.+)?_.+\.jsonl")
"""The harness wrote the "=" of the model arguments as "__"."""


def sample_files(files: Files, refs: list[str]) -> list[str]:
    """The samples files among `refs`. A results file on its own stands for the samples beside it."""
    if found := [ref for ref in refs if _time(SAMPLES, ref)]:
        return found
    for ref in refs:
        if time := _time(RESULTS, ref):
            own = [other for other in _in_same_folder(files, ref) if _time(SAMPLES, other) == time]
            if not own and _is_named_results(ref):
                raise Absent("has no samples file beside it", ref, "Run lm-eval again with --log_samples.")
            found += own
    alone = len(refs) == 1 and refs[0].endswith(".json")
    candidates = _in_same_folder(files, refs[0]) if alone else refs
    old = [ref for ref in candidates if _OLD_SAMPLES.fullmatch(posixpath.basename(ref))]
    if found or not old:
        return found
    known = _old_samples(files, refs)
    return [ref for ref in old if ref in known]


def output_files(folder: list[str]) -> list[str]:
    """The samples and results among one folder's files, going by their names."""
    times = {time for ref in folder if (time := _time(SAMPLES, ref))}
    return [
        ref for ref in folder if _time(SAMPLES, ref) or _time(RESULTS, ref) in times or _is_named_results(ref)
    ]


def _is_named_results(ref: str) -> bool:
    match = RESULTS.fullmatch(posixpath.basename(ref))
    return match is not None and match["name"] == "results"


def task_and_results(files: Files, ref: str) -> tuple[str, ResultsFile | None]:
    """The task that a samples file holds, and the results of its run if they lie beside it."""
    if match := SAMPLES.fullmatch(posixpath.basename(ref)):
        own = [other for other in _in_same_folder(files, ref) if _time(RESULTS, other) == match["time"]]
        return match["task"], _read(files, own[0]) if own else None
    neighbours = _in_same_folder(files, ref) if _OLD_SAMPLES.fullmatch(posixpath.basename(ref)) else []
    return _old_samples(files, neighbours).get(ref, ("task", None))


def _time(pattern: re.Pattern[str], ref: str) -> str | None:
    match = pattern.fullmatch(posixpath.basename(ref))
    return match["time"] if match else None


def _in_same_folder(files: Files, ref: str) -> list[str]:
    """The files of the same folder, with those that a manifest lists there."""
    folder = posixpath.dirname(ref)
    listed = [other for other in files.expected if posixpath.dirname(other) == folder]
    return sorted({*files.siblings(ref), *listed})


def _read(files: Files, ref: str) -> ResultsFile:
    from glyphaudit.readers.lmeval.results import read_results

    data = files.read(ref)
    with naming(ref):
        return read_results(ref, data)


def _old_samples(files: Files, refs: list[str]) -> dict[str, tuple[str, ResultsFile]]:
    """The samples files that the results among `refs` would have, each with its task and those results."""
    found = {}
    for ref in refs:
        if ref.endswith(".json") and b'"n-shot"' in files.read(ref, document=True):
            results = _read(files, ref)
            model = re.sub("[/=]", "__", str(results.config.get("model_args") or ""))
            for task in results.tasks:
                found[posixpath.join(posixpath.dirname(ref), f"{model}_{task}.jsonl")] = task, results
    return found
