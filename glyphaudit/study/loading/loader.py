"""From a variant's files to its runs, whatever their format."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, structs

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import ids, recipes
from glyphaudit.meaning.claims import Claim
from glyphaudit.meaning.folder import path_columns
from glyphaudit.meaning.measured import NAMELESS
from glyphaudit.meaning.paths import SEED_IN_PATH
from glyphaudit.meaning.training import is_tracker_export
from glyphaudit.meaning.variants import Rows
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, Variant, names
from glyphaudit.model.words import canonical, listing, natural_order
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.masks import MaskOutputs
from glyphaudit.readers import cells, registry, trackers
from glyphaudit.readers.arrays import pictures
from glyphaudit.readers.detections import yolo
from glyphaudit.readers.lmeval import layout
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import UNNAMED, Table, stacked
from glyphaudit.readers.tabular import outcomes
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers import tables as tracker_tables
from glyphaudit.storage.files import Absent, Files, attempt
from glyphaudit.storage.stream import naming
from glyphaudit.study import logs
from glyphaudit.study.loading import arrays, axes, segments, tables
from glyphaudit.study.loading.arrays import ArrayFile, Arrays, Want


class Series(Struct, frozen=True):
    """Training logs, which are read once it is known which metric is wanted."""

    path: str


Started = Run | Rows | Series
"""A variant's files, as far as they can be read without those of the other variants."""


@dataclass
class Loader:
    """Loads runs in two steps, `start` and `finish`. In between, all large arrays are read in parallel."""

    files: Files
    plan: Plan
    diagnostics: Diagnostics
    arrays: Arrays
    in_memory: Mapping[str, Any]
    """Tables and arrays from Python, by the name that stands for their path."""
    reads_lines: bool
    """Whether files of no known format are lines of generated text."""
    parsed: dict[Any, Any]
    """What the files that were read hold, with their digests."""

    def under(self, plan: Plan) -> "Loader":
        lines = segments.reads_lines(self.files, plan)
        return replace(self, plan=plan, arrays=Arrays(self.files, plan), reads_lines=lines)

    @cached_property
    def own_recipes(self) -> Sequence[recipes.Recipe]:
        """The recipes that --recipe names."""
        self.diagnostics.use("recipe")
        return recipes.load_own(self.files, names(self.plan.results.recipe))

    def files_of(self, spec: Variant) -> list[str]:
        """The files that a variant's paths stand for; none if they cannot be listed."""
        paths = names(spec.path)
        found = (
            attempt(self._expand, paths)
            if paths and paths[0] not in self.in_memory
            else [(p, "") for p in paths]
        )
        return [] if isinstance(found, ReadError) else [ref for ref, _ in found]

    def start_seeds(self, name: str, spec: Variant) -> list[Started]:
        """What `start` gives, but for each seed separately where the paths name seeds."""
        paths = names(spec.path)
        refs = [ref for ref, _ in self._expand(paths)] if paths and paths[0] not in self.in_memory else []
        if self._holds_series(refs):
            return [Series(paths[0])]
        if scores := self._arrays_of_scores(refs):
            return [Rows(name, spec, tuple(refs), _one_table(scores, with_paths=True))]
        if pattern := self.plan.samples.seed_pattern:
            return self._by_seed(name, spec, refs, pattern)
        is_array = [ref.lower().endswith(arrays.SUFFIXES) and re.search(SEED_IN_PATH, ref) for ref in refs]
        if (
            len(refs) < 2
            or not all(is_array)
            or len({re.sub(SEED_IN_PATH, r"\1", ref) for ref in refs}) < len(refs)
        ):
            started = self.start(name, spec)
            if not axes.repeat_by_seed_in_paths([one for one in started if isinstance(one, Run)], self.plan):
                return started
        self.diagnostics.infer("each seed in the file names is a training run")
        return self._by_seed(name, spec, refs, SEED_IN_PATH)

    def _arrays_of_scores(self, refs: list[str]) -> list[Table]:
        """A table for each .npy file of numbers, where a claim names its metric and no truth is given."""
        plan = self.plan
        is_named = any(isinstance(claim, Claim) and claim.sentence and claim.metric for claim in plan.claims)
        if (
            not is_named
            or plan.truth.path
            or plan.samples.metadata
            or not all(ref.endswith(".npy") for ref in refs)
        ):
            return []
        held = {ref: self.arrays.plain(ref) for ref in refs}
        if not all(array.ndim == 1 and array.dtype.kind in "biuf" for array in held.values()):
            return []
        return [Table.of({NAMELESS: array}, ref) for ref, array in held.items()]

    def _holds_series(self, refs: list[str]) -> bool:
        """Whether these files hold a series for each run. A single table is judged by its key instead."""
        if len(refs) == 1 and refs[0].lower().endswith((".csv", ".tsv")):
            return False
        is_asked = self.plan.results.pick or self.plan.results.step
        if is_asked and refs and all(ref.lower().endswith((".csv", ".tsv")) for ref in refs):
            return not path_columns.count_steps(refs, self.plan.results.step)
        return self.holds_logs(refs)

    def holds_logs(self, refs: list[str]) -> bool:
        """Whether a tracker wrote any of these files."""
        is_named = any(posixpath.basename(ref) in tracker_tables.NAMES for ref in refs)
        return trackers.holds_training_logs(self.files, refs) or (is_named and self._has_steps(refs))

    def _has_steps(self, refs: list[str]) -> bool:
        """Whether a tracker's table has a step column and under three rows, as a log of a test has."""
        found = attempt(
            self.table, next(ref for ref in refs if posixpath.basename(ref) in tracker_tables.NAMES)
        )
        return isinstance(found, Table) and len(found) < 3 and tracker_tables.step_column(found) is not None

    def _by_seed(self, name: str, spec: Variant, refs: list[str], pattern: str) -> list[Started]:
        if not (matching := [ref for ref in refs if re.search(pattern, ref)]):
            return self.start(name, spec)
        self.diagnostics.use("seed_pattern")
        # A file of another kind than the runs' own, such as a README, is no run.
        kinds = {posixpath.splitext(ref)[1] for ref in matching}
        refs = [ref for ref in refs if posixpath.splitext(ref)[1] in kinds]
        by_seed: dict[str, list[str]] = {}
        for ref, seed in zip(refs, cells.names(captured(Texts(refs), pattern, "seed")), strict=True):
            by_seed.setdefault(seed, []).append(ref)
        started = [
            (seed, one)
            for seed, own in by_seed.items()
            for one in self.start(name, structs.replace(spec, path=tuple(own)))
        ]
        if not (held := [(seed, one) for seed, one in started if isinstance(one, Rows)]):
            return [replace(one, seed=seed) if isinstance(one, Run) else one for seed, one in started]
        table = stacked([path_columns.with_column(one.table, "seed", [seed]) for seed, one in held])
        return [Rows(name, spec, tuple(refs), table)]

    def start(self, name: str, spec: Variant, truth: bool = False) -> list[Started]:
        """A variant's files, read as far as they can be without the other variants'. Arrays stay unloaded."""
        if not spec.path:
            raise Absent("has no path in the plan and no role in the manifest", name)
        paths = names(spec.path)
        found = [(paths[0], "")] if paths[0] in self.in_memory else self._expand(paths)
        refs = [ref for ref, _ in found]
        threshold = self.plan.masks.truth_threshold if truth else self.plan.masks.threshold
        base = Run(name, tuple(refs), ArrayFile(refs[0], threshold), spec=spec)
        single = [self.files.ref(path) for path in paths] == refs[:1]
        if self._is_array(refs[0]) and segments.is_wanted(self.plan):
            return [segments.run_of_array(base, self.in_memory[refs[0]])]
        as_lines = refs[0] not in self.in_memory and self.reads_lines
        if as_lines and (run := segments.run_of_lines(base, self.files, self.plan, truth, self.diagnostics)):
            return [run]
        if truth and len(paths) > 1:
            raise UsageError("--truth is given more than once, which only files of reference text allow.")
        tabular = [
            ref
            for ref in refs
            if ref not in self.in_memory and recipes.takes(self.files, ref, self.own_recipes)
        ]
        if tabular:
            return self._read(replace(base, paths=tuple(tabular)), truth)
        if single and (refs[0].lower().endswith(arrays.SUFFIXES) or self._is_array(refs[0])):
            return [base]
        if not single and yolo.is_folder(self.files, refs):
            return [replace(base, outputs=yolo.read_folder(self.files, refs, scored=not truth))]
        if samples := layout.sample_files(self.files, refs):
            base = replace(base, paths=tuple(samples))
            return [*logs.read_samples(base, self.files, samples != refs, self.plan, self.diagnostics)]
        if masks := [(ref, name) for ref, name in found if ref.lower().endswith(pictures.SUFFIXES)]:
            return [self._mask_files(base, masks, single)]
        suffixes = () if single else registry.suffixes()
        readable = [ref for ref in refs if single or ref.lower().endswith(suffixes)]
        if not readable:
            kinds = listing(sorted({posixpath.splitext(ref)[1] or "suffixless" for ref in refs}))
            raise ReadError(
                f"holds only {kinds} files, which glyphaudit does not read",
                paths[0],
                f"Masks may be {listing(pictures.SUFFIXES, 20, 'or')}; JPEG blurs their edges. "
                f"Other results may be {listing(registry.suffixes(), 20, 'or')}.",
            )
        return self._read(replace(base, paths=tuple(readable)), truth)

    def wants(self, run: Run) -> list[Want]:
        wanted: list[Want] = []
        if isinstance(run.outputs, ArrayFile) and not self._is_array(run.outputs.ref):
            wanted.append((run.outputs.ref, False, run.outputs.threshold))
        if run.spec.inputs:
            wanted.append((self.files.ref(run.spec.inputs), True, None))
        return wanted

    def finish(self, run: Run, truth: bool = False) -> Run:
        """The run with its arrays, its ids and its logits filled in."""
        if run.spec.index:
            run = replace(run, ids=arrays.as_texts(self.arrays.plain(self.files.ref(run.spec.index))))
        if isinstance(file := run.outputs, ArrayFile):
            if self._is_array(file.ref):
                loaded: Any = {"values": self.in_memory[file.ref]}
            else:
                loaded = self.arrays.get(file.ref, file.threshold)
            run = arrays.filled(run, file, loaded, self.plan, truth, self.diagnostics)
        if run.spec.logits:
            run = self._with_logits(run, self.files.ref(run.spec.logits))
        if run.ids is not None and len(run.ids) != len(run):
            raise ReadError(f"holds {len(run):,} rows for {len(run.ids):,} ids", run.path)
        return run

    def table(self, path: str) -> Table:
        """The table in a file that can hold only one, such as the metadata."""
        ref = self.files.ref(path)
        content = self.in_memory[ref] if ref in self.in_memory else registry.read_table(self.files, ref)
        if isinstance(content, Table):
            return content
        if content.ndim != 1:
            raise UsageError(f"{ref} is an array with no column names. Give it as a DataFrame.")
        return Table.of({UNNAMED: np.arange(len(content)), NAMELESS: content}, ref)

    def _expand(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        return [pair for path in paths for pair in self.files.expand(path)]

    def _is_array(self, ref: str) -> bool:
        return isinstance(self.in_memory.get(ref), np.ndarray)

    def _with_logits(self, run: Run, ref: str) -> Run:
        logits = self.arrays.plain(ref)
        if logits.ndim != 2 or len(logits) != len(run) or logits.dtype.kind != "f":
            raise ReadError(
                f"has the shape {logits.shape}, not one row of logits for each of {len(run)} rows", ref
            )
        if not isinstance(run.outputs, Answers):
            raise ReadError(f"holds logits, and {run.path} holds no labels that they could belong to", ref)
        outputs = replace(run.outputs, class_scores=logits.astype(np.float64))
        return replace(run, outputs=outputs, paths=(*run.paths, ref))

    def _mask_files(self, base: Run, masks: list[tuple[str, str]], single: bool) -> Run:
        # In number order, as the export loop most likely ran: a shift then shows as one.
        masks = sorted(masks, key=lambda mask: natural_order(mask[1]))
        stems = Texts(pictures.stem(name) for _, name in masks)
        if pattern := self.plan.samples.id_pattern:
            self.diagnostics.use("id_pattern")
            stems = captured(Texts(name for _, name in masks), pattern, "id")
        refs = tuple(ref for ref, _ in masks)
        outputs = MaskOutputs(files=refs)
        return replace(base, paths=refs, outputs=outputs, ids=None if single else cells.names(stems))

    def _read(self, base: Run, truth: bool) -> list[Started]:
        content = self.content(base.paths, truth)
        if found_logs := [(ref, one) for ref, one in content if isinstance(one, Log)]:
            return [*logs.as_runs(base, found_logs, self.plan, self.diagnostics)]
        for ref, one in content:
            if isinstance(one, Run):
                return [replace(one, name=base.name, spec=base.spec)]
            if not isinstance(one, Table):
                return [replace(base, paths=(ref,), outputs=one, ids=getattr(one, "ids", None))]
        by_variant: dict[str | None, list[Table]] = {}
        for _, table in content:
            by_variant.setdefault(table.variant, []).append(table)
        with naming(base.path):
            return [self._rows(base, name, parts, truth) for name, parts in by_variant.items()]

    def _rows(self, base: Run, variant: str | None, parts: list[Table], truth: bool) -> Started:
        table = self._completed(_one_table(parts, with_paths=not truth))
        if truth:
            return tables.truth_in(base, table, self.plan, self.diagnostics)
        if is_tracker_export(table):
            return Series(table.path)
        if table.omitted:
            self.diagnostics.add(
                "schema.readable.no-records",
                f"{table.path} {table.omitted}",
                "warning",
                path=table.path,
                remedy="Check that no variant or sample is lost with it.",
            )
        name = base.name
        if variant is not None:
            name = variant if len(self.plan.variants) == 1 else f"{base.name}/{variant}"
        return Rows(name, base.spec, base.paths, table)

    def _completed(self, table: Table) -> Table:
        """The table with a failed row for each other sample of the metadata, if it lists only successes."""
        if not table.only_successes:
            return table
        if not self.plan.samples.metadata:
            raise UsageError(
                f"{table.path} lists its successes, and not every sample that failed. "
                "Give --metadata a table with the id of every sample."
            )
        metadata = self.table(self.plan.samples.metadata)
        return outcomes.with_failures(table, ids.of_metadata(metadata, self.plan, True, self.diagnostics))

    def content(self, refs: Sequence[str], truth: bool = False) -> list[tuple[str, Any]]:
        """What these files hold, each item with its file. No file is read twice."""
        if refs[0] in self.in_memory:
            held = self.in_memory[refs[0]]
            return [(refs[0], recipes.declared(held, self.own_recipes) if isinstance(held, Table) else held)]
        if any(ref.lower().endswith((".json", ".xlsx")) for ref in refs):
            self.diagnostics.use("records")
        records = None if truth else self.plan.results.records
        return self.read_together(refs, records).items

    def read_together(self, refs: Sequence[str], records: str | None) -> recipes.Contents:
        """What these files hold when they are read as one set, which a tool's recipe may need."""
        how = records, names(self.plan.results.recipe)
        key = tuple(refs), how
        if key not in self.parsed and len(refs) > 1 and all(((ref,), how) in self.parsed for ref in refs):
            items = [item for ref in refs for item in self.read_together([ref], records).items]
            return recipes.Contents(items, {})
        if key not in self.parsed:
            before = set(self.files.used)
            read = recipes.read(self.files, tuple(refs), records, self.own_recipes)
            used = (self.files.used - before) | (set(refs) - read.left_out.keys())
            self.parsed[key] = read, [self.files.digests[ref] for ref in used if ref in self.files.digests]
        contents: recipes.Contents = self.parsed[key][0]
        for digest in self.parsed[key][1]:
            self.files.accept(digest)
        return contents


def _one_table(parts: list[Table], with_paths: bool) -> Table:
    """The files' rows, with a column for each part in which their paths differ."""
    first, *rest = ({*map(canonical, table.header)} - {"id"} for table in parts)
    for table, own in zip(parts[1:], rest, strict=True):
        if own != first and not own & first:
            raise UsageError(
                f"{parts[0].path} and {table.path} share no column, so they are not parts of one table. "
                "Name the file of results, or give a quoted glob."
            )
    return path_columns.added(stacked(parts), parts) if with_paths else stacked(parts)


def captured(texts: Texts, pattern: str, what: str) -> Texts:
    """The pattern's first capture in each text, or else its whole match."""
    search = re.compile(pattern).search

    def capture(text: str) -> str:
        if (match := search(text)) is None:
            raise UsageError(f'The {what} pattern "{pattern}" does not match {text}.')
        return match[1 if match.groups() else 0] or ""

    return Texts(map(capture, texts))
