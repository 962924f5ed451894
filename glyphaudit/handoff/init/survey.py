"""Guess what each file in a folder of results is."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from glyphaudit.handoff.init.strays import FEW_ROWS, holds_samples, strays
from glyphaudit.handoff.init.training_runs import run_paths
from glyphaudit.meaning import resampling, titles
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Variant
from glyphaudit.model.words import count, fold, listing
from glyphaudit.readers import folders, registry, trackers
from glyphaudit.readers.arrays import pictures
from glyphaudit.readers.detections.objects import ObjectList
from glyphaudit.readers.lmeval import layout
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import Table
from glyphaudit.readers.trackers import mlflow, tables
from glyphaudit.storage import progress
from glyphaudit.storage.executor import Threads
from glyphaudit.storage.files import Files, attempt
from glyphaudit.storage.inventory import MANIFEST_FILES
from glyphaudit.storage.roles import PLAN, kind_of
from glyphaudit.study.loading.loader import default_names
from glyphaudit.study.training.exports import is_export

_TRUTH = re.compile(
    r"(test_|val_)?(truth|ground_?truth|gt|gold|labels?|labels(tr|ts)|targets?|answers|masks|y_true|y_test|references?|annotations)(_test|_masks|_labels)?"
)
_METADATA = re.compile(r"meta|metadata|samples|splits?|cases|dataset")
_INPUTS = re.compile(r"images|images(tr|ts)|imgs|inputs?|x_test|figures|plots")
_SHARD = re.compile(r"(?i)(.*[_\-.](?:session|part|shard|rank|fold|chunk)[_\-]?)\d+(\.\w+)")
_TABLE_RULE = re.compile(rb"\|\s*:?-+:?\s*\|")
_NOT_A_REPORT = re.compile(r"(?i)readme|licen[cs]e|source|changelog|contributing|notice")


@dataclass
class Survey:
    files: dict[str, str] = field(default_factory=dict)
    """What each file or folder is taken to be."""
    variants: dict[str, str] = field(default_factory=dict)
    """The path of each variant, and a few words on what it holds."""
    seeds: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    """A tracker's store, or for each variant a glob of run folders or a table of folds."""
    truth: str | None = None
    metadata: str | None = None
    report: str | None = None
    unclear: dict[str, str] = field(default_factory=dict)
    """Files that leave a choice, each with the question."""
    tables: dict[str, Table] = field(default_factory=dict)

    @property
    def has_test_split(self) -> bool:
        table = self.tables.get(self.metadata or "")
        return table is not None and table.has("split") and "test" in map(fold, table.column("split"))


def variant_names(paths: Iterable[str]) -> list[str]:
    return default_names([Variant(path=path) for path in paths])


def _name(path: str) -> str:
    return fold(posixpath.splitext(pictures.stem(posixpath.basename(path)))[0])


def survey(folder: Path) -> Survey:
    files, found = Files(folder, Threads()), Survey()
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in files.present:
        by_folder[posixpath.dirname(path)].append(path)
    for parent, paths in progress.counted(by_folder.items(), "looking at the folders"):
        if parent and _holds_sample_records(files, paths):
            _place(found, parent, count(len(paths), "JSON record"))
            continue
        masks = [path for path in paths if path.lower().endswith((*pictures.IMAGES, *pictures.VOLUMES))]
        arrays = [path for path in paths if path.lower().endswith(".npy")]
        masks = masks or (arrays if len(arrays) > 12 else [])
        if parent and masks:
            _place(found, parent, count(len(masks), "mask file"))
        logs = layout.output_files(paths)
        _lmeval(found, parent, logs)
        for path in progress.counted(paths, "looking at the files"):
            if path not in logs and not (parent and path in masks):
                _file(found, files, path)
    for path, question in found.unclear.items() if not found.variants else ():
        _place(found, path, question)
    _drop_strays(found)
    _training_runs(found, files)
    _folds(found)
    _join_shards(found)
    if report := _report(files):
        found.report, found.files[report] = report, "report"
    return found


def _report(files: Files) -> str | None:
    """The one Markdown file, or else a README with a table. None where a file's name marks the report."""
    if "report" in map(kind_of, files.present):
        return None
    pages = [path for path in files.present if path.lower().endswith(".md") and not kind_of(path)]
    if reports := [path for path in pages if not _NOT_A_REPORT.match(_name(path))]:
        return reports[0] if len(reports) == 1 else None
    return "README.md" if "README.md" in pages and _TABLE_RULE.search(files.read("README.md")) else None


def _holds_sample_records(files: Files, paths: list[str]) -> bool:
    """A few JSON files with the same keys are more likely summaries or configurations."""
    inputs = [registry.InputFile(files, path) for path in paths]
    return len(paths) > 12 and attempt(folders.are_sample_records, inputs) is True


def _place(found: Survey, path: str, content: str) -> None:
    name = _name(path)
    if _TRUTH.fullmatch(name) and not found.truth:
        found.truth, found.files[path] = path, f"the truth ({content})"
    elif _INPUTS.fullmatch(name) or _TRUTH.fullmatch(name):
        found.files[path] = "not used"
    else:
        found.variants[path], found.files[path] = content, "a variant"


def _lmeval(found: Survey, parent: str, logs: list[str]) -> None:
    """A folder for each model is the harness's own layout. In a shared folder, each run is a variant."""
    results = [path for path in logs if path.endswith(".json")]
    if parent and len(results) < 2 and logs:
        _place(found, parent, "lm-eval output")
    else:
        for path in results or logs:
            _place(found, path, "lm-eval output")


def _file(found: Survey, files: Files, path: str) -> None:
    found.files[path] = "not used"
    lower = path.lower()
    if kind := kind_of(path):
        found.files[path] = kind.replace("_", " ")
        if kind == "seed_table":
            found.seeds.append(path)
    elif path in (*MANIFEST_FILES, PLAN):
        found.files[path] = "plan" if path == PLAN else "manifest"
    elif lower.endswith((".npy", ".npz", ".eval")):
        _place(found, path, "Inspect log" if lower.endswith(".eval") else "array")
    elif lower.endswith(registry.suffixes()) and not (
        lower.endswith(".txt") or _NOT_A_REPORT.match(_name(path))
    ):
        try:
            _table(found, files, path)
        except UsageError as error:
            found.unclear[path] = str(error)
        except ReadError as error:
            found.files[path] = f"not used: it {error.cause}"


def _table(found: Survey, files: Files, path: str) -> None:
    table = registry.read_content(files, path)[0]
    if isinstance(table, Log):
        _place(found, path, "evaluation log")
        return
    if isinstance(table, ObjectList):
        if table.scores is not None:
            _place(found, path, count(len(table.scores), "detection"))
        elif not found.truth:
            found.truth, found.files[path] = path, f"the truth ({count(len(table.image_ids), 'image')})"
        return
    if not isinstance(table, Table):
        table = registry.read_table(files, path)
    found.tables[path] = table
    content = f"{count(len(table), 'row')}: {listing(table.header, 8)}"
    seeds = titles.matching(table, titles.SEED)
    per_sample = any(fold(title).endswith("id") for title in table.header if title not in seeds)
    if is_export(table) or ((seeds or table.has("run")) and not per_sample):
        found.seeds.append(path)
        found.files[path] = f"seed table ({content})"
    elif _METADATA.fullmatch(_name(path)) and not found.metadata:
        found.metadata, found.files[path] = path, f"the samples' metadata ({content})"
    else:
        _place(found, path, content)


def _drop_strays(found: Survey) -> None:
    held = {path: found.tables[path] for path in found.variants if path in found.tables}
    for path, reason in strays(held, len(held) < len(found.variants)):
        del found.variants[path]
        found.files[path] = f"not used: {reason}"


def _training_runs(found: Survey, files: Files) -> None:
    """Logs, with the plots and summaries beside them, are the results only if no test samples are here."""
    paths = run_paths(files.present)
    inside = {ref for path in paths for ref in trackers.files_below(files, path)}
    inside |= set(filter(mlflow.ARTIFACT.fullmatch, files.present))
    inside |= set(map(posixpath.dirname, inside))
    samples = {
        p for p, table in found.tables.items() if len(table) >= FEW_ROWS and not tables.step_column(table)
    }
    if not paths or found.truth or any(path not in inside or path in samples for path in found.variants):
        return
    found.runs, found.variants = paths, {}
    found.seeds = [path for path in found.seeds if path not in inside]
    kept = {path: what for path, what in found.files.items() if path not in inside}
    found.files = dict.fromkeys(paths, "training runs") | kept


def _folds(found: Survey) -> None:
    """Tables with a row for each fold are the results only if no test samples are here."""
    held = [found.tables.get(path) for path in found.variants]
    if held and all(one and _has_folds(one) and not holds_samples(one) for one in held):
        found.files |= {path: f"cross-validation ({content})" for path, content in found.variants.items()}
        found.runs, found.variants = list(found.variants), {}


def _has_folds(table: Table) -> bool:
    return bool(resampling.fold_columns(table)) or resampling.is_of_cross_validate(table)


def _join_shards(found: Survey) -> None:
    joined: dict[str, list[str]] = defaultdict(list)
    for path in found.variants:
        match = _SHARD.fullmatch(path)
        joined[f"{match[1]}*{match[2]}" if match else path].append(path)
    variants = {}
    for pattern, paths in joined.items():
        if len(paths) == 1:
            variants[paths[0]] = found.variants[paths[0]]
        else:
            found.files = {path: what for path, what in found.files.items() if path not in paths}
            variants[pattern] = count(len(paths), "file")
    found.variants = variants
