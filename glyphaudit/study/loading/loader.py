"""From a variant's files to its runs, whatever their format."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning.measured import NAMELESS
from glyphaudit.meaning.rows import metadata_ids
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, Variant, names
from glyphaudit.model.words import fold, listing, natural_order
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.masks import MaskOutputs
from glyphaudit.readers import cells, folders, registry
from glyphaudit.readers.arrays import pictures
from glyphaudit.readers.detections import yolo
from glyphaudit.readers.lmeval import layout
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import UNNAMED, Table, stacked
from glyphaudit.readers.tabular import outcomes
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import Absent, Files
from glyphaudit.storage.stream import naming
from glyphaudit.study import logs
from glyphaudit.study.loading import arrays, axes, segments, tables
from glyphaudit.study.loading.arrays import ArrayFile, Arrays, Want


@dataclass
class Loader:
    """Loads in two steps, `start` and `finish`, so that all large arrays are read side by side in between."""

    files: Files
    plan: Plan
    diagnostics: Diagnostics
    arrays: Arrays
    in_memory: Mapping[str, Any]
    """Tables and arrays from Python, by the name that stands for their path."""
    reads_lines: bool
    """Whether files of no known format are lines of generated text."""

    def start_seeds(self, name: str, spec: Variant) -> list[Run]:
        """As `start`, for each seed that the plan's pattern, or the usual one, finds in the paths."""
        if pattern := self.plan.samples.seed_pattern:
            return self._by_seed(name, spec, pattern)
        runs = self.start(name, spec)
        if not axes.repeat_by_seed_in_paths(runs, self.plan):
            return runs
        self.diagnostics.infer("each seed in the file names is a training run")
        return self._by_seed(name, spec, axes.SEED_IN_PATH)

    def _by_seed(self, name: str, spec: Variant, pattern: str) -> list[Run]:
        paths = names(spec.path)
        refs = [ref for ref, _ in self._expand(paths)] if paths and paths[0] not in self.in_memory else []
        if not (matching := [ref for ref in refs if re.search(pattern, ref)]):
            return self.start(name, spec)
        self.diagnostics.use("seed_pattern")
        # A file of another kind than the runs' own, such as a README, is no run.
        kinds = {posixpath.splitext(ref)[1] for ref in matching}
        refs = [ref for ref in refs if posixpath.splitext(ref)[1] in kinds]
        by_seed: dict[str, list[str]] = {}
        for ref, seed in zip(refs, cells.names(captured(Texts(refs), pattern, "seed")), strict=True):
            by_seed.setdefault(seed, []).append(ref)
        return [
            replace(run, seed=seed)
            for seed, own in by_seed.items()
            for run in self.start(name, structs.replace(spec, path=tuple(own)))
        ]

    def start(self, name: str, spec: Variant, truth: bool = False) -> list[Run]:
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
        if single and (refs[0].lower().endswith(arrays.SUFFIXES) or self._is_array(refs[0])):
            return [base]
        if not single and yolo.is_folder(self.files, refs):
            return [replace(base, outputs=yolo.read_folder(self.files, refs, scored=not truth))]
        if samples := layout.sample_files(self.files, refs):
            base = replace(base, paths=tuple(samples))
            return logs.read_samples(base, self.files, samples != refs, self.plan, self.diagnostics)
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
        """A file that can only be one table, as metadata is."""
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
        ids = Texts(pictures.stem(name) for _, name in masks)
        if pattern := self.plan.samples.id_pattern:
            self.diagnostics.use("id_pattern")
            ids = captured(Texts(name for _, name in masks), pattern, "id")
        refs = tuple(ref for ref, _ in masks)
        outputs = MaskOutputs(files=refs)
        return replace(base, paths=refs, outputs=outputs, ids=None if single else cells.names(ids))

    def _read(self, base: Run, truth: bool) -> list[Run]:
        content = self._content(base.paths, truth)
        if found_logs := [(ref, one) for ref, one in content if isinstance(one, Log)]:
            return logs.as_runs(base, found_logs, self.plan, self.diagnostics)
        for ref, one in content:
            if isinstance(one, Run):
                return [replace(one, name=base.name, spec=base.spec)]
            if not isinstance(one, Table):
                return [replace(base, paths=(ref,), outputs=one, ids=getattr(one, "ids", None))]
        by_variant: dict[str | None, list[Table]] = {}
        for _, table in content:
            by_variant.setdefault(table.variant, []).append(table)
        with naming(base.path):
            return [
                run for name, parts in by_variant.items() for run in self._runs_in(base, name, parts, truth)
            ]

    def _runs_in(self, base: Run, variant: str | None, parts: list[Table], truth: bool) -> list[Run]:
        table = self._completed(_one_table(parts))
        if truth:
            return [tables.truth_in(base, table, self.plan, self.diagnostics)]
        if table.omitted:
            self.diagnostics.add(
                "schema.readable.no-records",
                f"{table.path} {table.omitted}",
                "warning",
                path=table.path,
                remedy="Check that no variant or sample is lost with it.",
            )
        runs = tables.runs_in(base, table, self.plan, self.diagnostics)
        if variant is None:
            return runs
        name = variant if len(self.plan.variants) == 1 else f"{base.name}/{variant}"
        return [replace(run, name=name if run.name == base.name else f"{name}/{run.name}") for run in runs]

    def _completed(self, table: Table) -> Table:
        """With a row for every sample of the metadata, if the file lists only its successes."""
        if not table.only_successes:
            return table
        if not self.plan.samples.metadata:
            raise UsageError(
                f"{table.path} lists its successes, and not every sample that failed. "
                "Give --metadata a table with the id of every sample."
            )
        metadata = self.table(self.plan.samples.metadata)
        return outcomes.with_failures(table, metadata_ids(metadata, self.plan, True, self.diagnostics))

    def _content(self, refs: Sequence[str], truth: bool) -> list[tuple[str, Any]]:
        if refs[0] in self.in_memory:
            return [(refs[0], self.in_memory[refs[0]])]
        if any(ref.lower().endswith((".json", ".xlsx")) for ref in refs):
            self.diagnostics.use("records")
        return list(folders.read_files(self.files, refs, None if truth else self.plan.results.records))


def _one_table(parts: list[Table]) -> Table:
    first, *rest = ({*map(fold, table.header)} - {"id"} for table in parts)
    for table, own in zip(parts[1:], rest, strict=True):
        if own != first and not own & first:
            raise UsageError(
                f"{parts[0].path} and {table.path} share no column, so they are not parts of one table. "
                "Name the file of results, or give a quoted glob."
            )
    return stacked(parts)


def captured(texts: Texts, pattern: str, what: str) -> Texts:
    """The pattern's first capture in each text, or else its whole match."""
    search = re.compile(pattern).search

    def capture(text: str) -> str:
        if (match := search(text)) is None:
            raise UsageError(f'The {what} pattern "{pattern}" does not match {text}.')
        return match[1 if match.groups() else 0] or ""

    return Texts(map(capture, texts))


def default_names(specs: Sequence[Variant]) -> list[str]:
    """The shortest telling part of each variant's path: its stem, else its folder, else its position."""

    def parts(spec: Variant) -> list[str]:
        path = os.path.commonprefix(list(names(spec.path))) if spec.path else ""  # noqa: RUF071
        steps = [step for step in os.path.abspath(path).split("/") if step]  # noqa: PTH100
        stem = re.sub(r"\.(nii\.gz|[A-Za-z]\w{1,6})$", "", steps[-1]) if steps else ""
        steps[-1:] = [re.sub(r"\[.*?\](?=.*[*?])|[*?]", "", stem).strip("_-. ")]
        return [step for step in reversed(steps) if step.strip("*")] or ["results"]

    paths = [parts(spec) for spec in specs]
    for depth in range(3):
        chosen = [
            spec.name or path[min(depth, len(path) - 1)] for spec, path in zip(specs, paths, strict=True)
        ]
        if len(set(chosen)) == len(chosen):
            return chosen
    return [spec.name or f"{path[0]}#{i}" for i, (spec, path) in enumerate(zip(specs, paths, strict=True), 1)]
