"""From a variant's files to its rows, whatever their format."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, Variant, names
from glyphaudit.model.words import listing
from glyphaudit.readers import artifact, cells, pictures, registry
from glyphaudit.readers.runs import Run
from glyphaudit.readers.table import Table, fold, stacked
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import Absent, Files
from glyphaudit.storage.stream import naming
from glyphaudit.study import arrays, columns, logs
from glyphaudit.study.arrays import Arrays, Want
from glyphaudit.study.records import Notebook, Rows


@dataclass
class Reader:
    """Reads in two steps, so that every large array of the study is loaded side by side in between."""

    files: Files
    plan: Plan
    notebook: Notebook
    arrays: Arrays

    def start(self, name: str, spec: Variant, truth: bool = False) -> list[Rows]:
        """Rows whose `n` is -1 wait for their array, which is the last of their paths."""
        if not spec.path:
            raise Absent("has no path in the plan and no role in the manifest", name)
        found = [pair for path in names(spec.path) for pair in self.files.expand(path)]
        refs = [ref for ref, _ in found]
        base = Rows(name, tuple(refs), -1, spec)
        single = [self.files.ref(path) for path in names(spec.path)] == refs[:1]
        if single and refs[0].lower().endswith(arrays.SUFFIXES):
            return [base]
        samples = logs.lmeval_samples(self.files, refs)
        masks = [(ref, name) for ref, name in found if ref.lower().endswith(pictures.SUFFIXES)]
        if masks and not samples:
            return [self._mask_files(base, masks, single)]
        readable = samples or [ref for ref in refs if single or ref.lower().endswith(registry.suffixes())]
        if not readable:
            kinds = listing(sorted({posixpath.splitext(ref)[1] or "suffixless" for ref in refs}))
            raise ReadError(
                f"holds only {kinds} files, which glyphaudit does not read",
                names(spec.path)[0],
                f"Masks may be {listing(pictures.SUFFIXES, 20, 'or')}; JPEG blurs their edges. "
                f"Results may be {listing(registry.suffixes(), 20, 'or')}.",
            )
        return self._records(replace(base, paths=tuple(readable)), truth, whole=readable != refs)

    def wants(self, rows: Rows, truth: bool = False) -> list[Want]:
        wanted: list[Want] = [(rows.paths[-1], False, self._threshold(rows, truth))] if rows.n < 0 else []
        return wanted + ([(self.files.ref(rows.spec.inputs), True, None)] if rows.spec.inputs else [])

    def finish(self, rows: Rows, truth: bool = False) -> Rows:
        spec = rows.spec
        if spec.index:
            rows = replace(rows, ids=arrays.as_texts(self.arrays.plain(self.files.ref(spec.index))))
        if rows.n < 0:
            loaded = self.arrays.get(rows.paths[-1], self._threshold(rows, truth))
            rows = arrays.fill(rows, rows.paths[-1], loaded, self.plan, truth, self.notebook)
        if rows.artifact and rows.stack is None:
            raise ReadError("holds no masks: it has too few dimensions", rows.paths[-1])
        if spec.logits:
            ref = self.files.ref(spec.logits)
            logits = self.arrays.plain(ref)
            if logits.ndim != 2 or len(logits) != rows.n or logits.dtype.kind != "f":
                raise ReadError(
                    f"has the shape {logits.shape}, not one row of logits for each of {rows.n} rows", ref
                )
            rows = replace(rows, class_scores=logits.astype(np.float64), paths=(*rows.paths, ref))
        if rows.ids is not None and len(rows.ids) != rows.n:
            raise ReadError(f"holds {rows.n:,} rows for {len(rows.ids):,} ids", rows.path)
        return rows

    def _threshold(self, rows: Rows, truth: bool) -> float | None:
        return (
            self.plan.masks.truth_threshold if truth else None if rows.artifact else self.plan.masks.threshold
        )

    def _mask_files(self, base: Rows, masks: list[tuple[str, str]], single: bool) -> Rows:
        # In number order, as the export loop most likely ran: a shift then shows as one.
        masks = sorted(masks, key=lambda mask: re.sub(r"\d+", lambda digits: digits[0].zfill(20), mask[1]))
        ids = [pictures.stem(name) for _, name in masks]
        if pattern := self.plan.samples.id_pattern:
            matches = [re.search(pattern, name) for _, name in masks]
            if None in matches:
                raise UsageError(
                    f'The id pattern "{pattern}" does not match {masks[matches.index(None)][0]}.'
                )
            ids = [match[1 if match.groups() else 0] or "" for match in matches if match]
        refs = [ref for ref, _ in masks]
        return replace(
            base,
            paths=tuple(refs),
            n=len(refs),
            mask_files=refs,
            ids=None if single else cells.names(Texts(ids)),
        )

    def _records(self, base: Rows, truth: bool, whole: bool) -> list[Rows]:
        runs: list[tuple[str, Run]] = []
        found: list[Table] = []
        records = self.plan.results.records
        for ref in base.paths:
            for content in registry.read_content(self.files, ref, None if truth else records):
                if isinstance(content, artifact.Artifact):
                    return [self._artifact(base, ref, content)]
                if isinstance(content, Table):
                    found.append(content)
                else:
                    runs.append((ref, content))
        if runs:
            if whole and not self.plan.samples.task:
                logs.note_lost_tasks(runs)
            return logs.as_rows(base, runs, self.plan, self.notebook)
        titles = [set(map(fold, table.header)) - {"id"} for table in found]
        if odd := [
            table.path
            for table, own in zip(found, titles, strict=True)
            if own ^ titles[0] and not own & titles[0]
        ]:
            raise UsageError(
                f"{found[0].path} and {odd[0]} share no column, so they are not parts of one table. "
                "Name the file of results, or give a quoted glob."
            )
        base = replace(base, table=stacked(found))
        with naming(base.path):
            if truth:
                return [self._truth_table(base)]
            return columns.variants_in(base, self.plan, len(self.plan.variants) == 1, self.notebook)

    def _truth_table(self, base: Rows) -> Rows:
        table, given = base.table, self.plan.samples.id
        assert table is not None
        id_name = columns.id_column(
            table, self.plan, given if given and table.has(given) else None, "--id", self.notebook
        )
        label = columns.label_column(table, self.plan, [id_name], self.notebook)
        ids = columns.read_ids(table, id_name) if id_name else None
        return replace(
            base, n=len(table), ids=ids, prediction=cells.labels(table.column(label)), column=label
        )

    def _artifact(self, base: Rows, ref: str, found: artifact.Artifact) -> Rows:
        rows = found.predictions
        mask_file = self.files.ref(found.mask_file)
        if self.files.root is None:
            # Outside its package, the mask file can only be the one beside the artifact.
            mask_file = posixpath.join(
                posixpath.dirname(ref), posixpath.basename(mask_file.replace("\\", "/"))
            )
        keys = [
            Texts(str(row.index) for row in rows),
            cells.names(Texts(cells.cell(row.scene_id) for row in rows)),
            cells.names(Texts(cells.cell(row.view_id) for row in rows)),
        ]
        header = ("index", artifact.GROUP, artifact.VIEW)
        table = Table.of(dict(zip(header, keys, strict=True)), ref)
        return replace(base, paths=(ref, mask_file), ids=keys[0], table=table, artifact=found)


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
