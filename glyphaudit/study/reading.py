"""From a plan's paths and claims to runs: the one way in for every command."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from msgspec import Struct, field, structs

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import claims as sentences
from glyphaudit.meaning import draws, paths, selection, votes
from glyphaudit.meaning import names as matching
from glyphaudit.meaning.claims import Claim
from glyphaudit.meaning.folder import path_columns
from glyphaudit.meaning.infer import Given, Inference, infer
from glyphaudit.meaning.measured import NAMELESS
from glyphaudit.meaning.variants import Rows
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan, Seeds, Variant, names
from glyphaudit.model.sentence import reworded
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers.table import Table
from glyphaudit.storage.stream import naming
from glyphaudit.study import experiments, file_checks
from glyphaudit.study.experiments import TaskRuns
from glyphaudit.study.loading import tables
from glyphaudit.study.loading.loader import Loader, Series
from glyphaudit.study.loading.side_by_side import start_variants
from glyphaudit.study.loading.survey import survey, which_truth
from glyphaudit.study.loading.variant_names import default_names
from glyphaudit.study.samples import splits
from glyphaudit.study.training.settings_beside import with_seeds, with_settings


class Read(Struct):
    """What one plan of variants, or one seed experiment, turned out to hold."""

    plan: Plan
    """The plan with the variants, the truth and the options that the reading settled."""
    claims: list[Claim]
    runs: list[Run] = field(default_factory=list)
    """The runs whose rows are test samples. Their large arrays are still to be read."""
    trainings: list[TaskRuns] = field(default_factory=list)
    """The runs whose rows are training runs or folds, by task."""
    tables: list[Rows] = field(default_factory=list)
    inference: Inference | None = None
    denoted: dict[str, str] = field(default_factory=dict)
    unclaimed: dict[str, float | None] = field(default_factory=dict)
    """The variants that no claim names, each with its score if that is plain to see."""
    unused: dict[str, str] = field(default_factory=dict)
    """The files that are not used, each with the reason."""
    settings: set[str] = field(default_factory=set)
    """The configuration files that gave the runs' settings."""
    summaries: dict[str, Table] = field(default_factory=dict)
    """By file of results, the one row of metrics that lies beside it."""
    files: list[str] = field(default_factory=list)
    """The files that the variants' paths stand for."""
    surveyed: Plan | None = None
    """The plan once its folders were looked at, with the variants that no claim names too."""
    is_divided: bool = False
    """Whether the variants are those of one folder, whose order means nothing."""
    truth_files: Sequence[str] = ()
    parts: list[str] = field(default_factory=list)
    """The names of the tasks that were made of it."""


class Reader(Struct, frozen=True):
    """Reads one plan of variants, or one seed experiment, into a `Read`."""

    loader: Loader
    refuse: Callable[[ReadError, str], None]
    """Blocks a variant whose file cannot be used."""
    experiment: Seeds | None
    """Set where the plan says that the rows are training runs."""
    name: str
    """The name that a seed experiment gets."""
    keep_all: bool
    """Whether the variants that no claim names are read too."""

    def read(self, found: Read) -> None:
        """Fills `found` step by step, so that a question can show how far the reading got."""
        surveyed = survey(self.loader, found.claims)
        found.is_divided = len(surveyed.plan.variants) > len(found.plan.variants)
        found.plan, found.unused, found.denoted = surveyed.plan, surveyed.unused, surveyed.denoted
        found.surveyed, found.summaries = surveyed.plan, surveyed.summaries
        self._among_arguments(found)
        loader = self.loader.under(found.plan)
        series = []
        found.files = [
            ref for spec in found.plan.variants for ref in loader.files_of(spec) if ref not in found.unused
        ]
        if surveyed.possible_truths:
            raise which_truth(surveyed.possible_truths, is_package=loader.files.root is not None)
        for name, started in start_variants(loader):
            if isinstance(started, ReadError):
                self.refuse(started, name)
                continue
            found.runs += [one for one in started if isinstance(one, Run)]
            found.tables += [one for one in started if isinstance(one, Rows)]
            series += [one for one in started if isinstance(one, Series)]
        if series and found.runs:
            raise UsageError(f"{series[0].path} holds training logs, and other paths hold other results.")
        if series:
            self._training_logs(found, loader, None)
        elif found.tables:
            self._tables(found, loader)
        else:
            self._on_references(found, loader)
        self._among_runs(found)

    def _among_arguments(self, found: Read) -> None:
        """Match the claims' variant names to the given paths, and set aside the paths that no claim names."""
        listed = found.plan.variants
        if len(listed) < 2 or not sentences.typed_names(found.claims) or found.plan.results.variant:
            return
        labels = default_names(listed)
        if not found.denoted:
            own = [{label, *_names_in(spec)} for label, spec in zip(labels, listed, strict=True)]
            shared = set.intersection(*own)
            short = matching.telling_parts(labels)
            things = {
                label: (held - shared) | {part} for label, held, part in zip(labels, own, short, strict=True)
            }
            found.denoted = sentences.find_names(found.claims, things) or {}
        if not found.denoted:
            return
        kept = self._claimed(found, labels)
        found.unclaimed |= {label: None for label in labels if label not in kept}
        for label, spec in zip(labels, listed, strict=True):
            if label not in kept:
                found.unused |= dict.fromkeys(self.loader.files_of(spec), f"no claim names {label}")
        by_label = dict(zip(labels, listed, strict=True))
        variants = tuple(structs.replace(by_label[label], name=label) for label in kept)
        found.plan = structs.replace(found.plan, variants=variants)

    def _claimed(self, found: Read, everyone: Sequence[str]) -> list[str]:
        """The variants that are audited, the first baseline first."""
        named = list(dict.fromkeys(found.denoted.values()))
        if self.keep_all or sentences.need_every_variant(found.claims) or not named:
            return list(everyone)
        return named

    def _inferred(self, found: Read, loader: Loader) -> Inference:
        plan, spec = found.plan, self.experiment
        tables = [with_seeds(rows, loader) for rows in found.tables]
        found.tables = path_columns.settled(tables, plan, found.claims, of_runs=spec is not None)
        given = Given(
            found.tables,
            plan,
            found.claims,
            found.denoted,
            [loader.table(plan.samples.metadata)] if plan.samples.metadata and _chooses_rows(found) else [],
            of_runs=spec is not None,
            pair_named=bool(spec and spec.baseline and spec.candidate),
            keep_all=self.keep_all,
        )
        with naming(found.tables[0].table.path):
            notes = Diagnostics()
            try:
                return infer(given, notes)
            finally:
                notes.shown = set(notes.inferred)
                loader.diagnostics.extend(notes)

    def _tables(self, found: Read, loader: Loader) -> None:
        _as_the_tables_have_it(found)
        file_checks.check_names(found.tables, loader.diagnostics)
        try:
            found.inference = inference = self._inferred(found, loader)
        except ReadError as error:
            for rows in found.tables:
                self.refuse(error, rows.name)
            return
        if inference.rows == "steps":
            self._training_logs(found, loader, inference)
            return
        found.denoted |= inference.division.denoted
        found.unclaimed |= inference.unclaimed
        for rows in found.tables:
            file_checks.check_run_folders(rows, self.name if inference.rows == "runs" else None, loader)
        if inference.rows == "runs":
            spec = self.experiment or experiments.from_options(found.plan, self.name)
            found.trainings = [
                (task, [with_settings(run, loader, found.settings) for run in runs], used)
                for task, runs, used in experiments.of_tables(inference, spec, loader.diagnostics)
            ]
            return
        found.plan = plan = inference.plan
        loader.diagnostics.use(
            "id", "variant", "task_column", *(["seed"] if inference.key.of("seed") else [])
        )
        for table, keep in inference.kept:
            splits.check_individuals(table, keep, plan, loader.diagnostics, [inference.key.id])
        for sheet in inference.sheets:
            try:
                with naming(sheet.rows.table.path):
                    runs = tables.runs_of_samples(sheet, plan, loader.diagnostics)
                found.runs += [with_settings(run, loader, found.settings) for run in runs]
            except ReadError as error:
                self.refuse(error, sheet.rows.name)

    def _training_logs(self, found: Read, loader: Loader, inference: Inference | None) -> None:
        spec = self.experiment or experiments.from_options(found.plan, self.name)
        if inference and inference.division.column:
            found.denoted |= inference.division.denoted
            spec = structs.replace(spec, variant=inference.division.column)
        found.runs = []
        if inference and (held := _series_in(found, inference)):
            found.denoted |= inference.division.denoted
            loader = _of_tables(loader, held)
        if inference and (step := inference.key.of("step")) and inference.key.parts[step].basis != "name":
            spec = structs.replace(spec, step=step)
        found.trainings = list(experiments.of_logs(loader, spec, found.claims, found.denoted))

    def _on_references(self, found: Read, loader: Loader) -> None:
        """Apply a claim's "on" to results that are no tables. It names values of the metadata, or tasks."""
        if not _chooses_rows(found):
            return
        samples, values = found.plan.samples, found.claims[0].on
        where, rest = selection.rows_on(values, [loader.table(samples.metadata)] if samples.metadata else [])
        held = {
            run.name: {run.task or "", run.filter or "", *paths.names_of(run.paths)} for run in found.runs
        }
        for value in rest:
            chosen = [run for run in found.runs if _is_on(run, value, found.runs)]
            if {run.name for run in chosen} != held.keys():
                tasks = dict.fromkeys(run.task for run in found.runs if run.task)
                raise Question(
                    f'The claim is "on {value}", but no task, column or path holds that value.',
                    [{"claim": reworded(found.claims[0].written, value, task)} for task in tasks],
                )
        if rest:
            by_field = [
                [v for v in rest if any(matching.matches(v, [getattr(r, key) or ""]) for r in found.runs)]
                for key in ("task", "filter")
            ]
            kept = [
                run
                for run in found.runs
                if all(not own or any(_is_on(run, v, found.runs) for v in own) for own in by_field)
            ]
            if len(kept) < len(found.runs):
                loader.diagnostics.relax(f"only {', '.join(rest)} is audited")
            found.runs = kept
        found.plan = structs.replace(
            found.plan, samples=structs.replace(samples, where={**samples.where, **where})
        )

    def _among_runs(self, found: Read) -> None:
        """Match the claims' names to the runs, such as to the model that a log names, and drop the others."""
        runs = [*found.runs, *(run for _, own, _ in found.trainings for run in own)]
        is_blocked = bool(self.loader.diagnostics.blocked)
        if not found.denoted and sentences.typed_names(found.claims) and not is_blocked:
            things: dict[str, set[str]] = {}
            for run in runs:
                things.setdefault(run.name, set()).update(
                    {run.name, run.alias, run.column, *paths.names_of(run.paths)}
                )
            shared = set.intersection(*things.values()) if len(things) > 1 else set()
            things = {name: (own - shared) | {name} for name, own in things.items()}
            if (denoted := sentences.find_names(found.claims, things)) is None:
                raise sentences.unknown_name(found.claims, things)
            found.denoted = denoted
        kept = self._claimed(found, [run.name for run in runs])
        found.unclaimed |= {run.name: _mean(run) for run in runs if run.name not in kept}
        found.runs = [run for run in found.runs if run.name in kept]
        found.trainings = [
            (task, [r for r in own if r.name in kept], spec) for task, own, spec in found.trainings
        ]
        found.trainings = [one for one in found.trainings if one[1]]


def _series_in(found: Read, inference: Inference) -> dict[str, Table]:
    """Each variant's series as a table of its own; empty if the files can be read as logs directly."""
    metric, step = next((claim.metric for claim in found.claims), None), inference.key.of("step")
    if not step:
        return {rows.name: draws.as_series(rows.table, metric) for rows in found.tables}
    if inference.division.variants[0].own_titles:
        return {one.name: _own_columns(one, metric) for one in inference.division.variants}
    first = found.tables[0]
    if first.table.has(step) and not first.table.is_numeric(step):
        return {rows.name: _with_numbers(rows.table, step) for rows in found.tables}
    is_shared = bool(inference.division.column) and len(first.paths) > 1
    return (
        {rows.name: rows.table for rows in found.tables}
        if is_shared or step in first.table.path_parts
        else {}
    )


def _with_numbers(table: Table, step: str) -> Table:
    """The table with plain numbers in its column of steps: 300 for ckpt_300.pt."""
    numbers = table.column(step).map(lambda text: "".join(re.findall(r"\d+", text)))
    return table.without(step).with_column(step, numbers)


def _own_columns(rows: Rows, metric: str | None) -> Table:
    """One variant's part of a table that has columns for each, titled without its name."""
    table = reduce(Table.without, rows.foreign_titles, rows.table)
    titles = {title: rest or metric or NAMELESS for title, rest in rows.own_titles.items()}
    return replace(table, header=tuple(titles.get(title, title) for title in table.header))


def _of_tables(loader: Loader, tables: dict[str, Table]) -> Loader:
    """A loader whose variants are these tables, for steps that their files do not hold."""
    held = {f"<{name}>": replace(table, path=f"<{name}>") for name, table in tables.items()}
    listed = tuple(Variant(name=name, path=path) for name, path in zip(tables, held, strict=True))
    return replace(
        loader, in_memory={**loader.in_memory, **held}, plan=structs.replace(loader.plan, variants=listed)
    )


def _as_the_tables_have_it(found: Read) -> None:
    """Reword the claims in `found` to suit the table: p95_latency, recall with a column k, or votes."""
    first = found.tables[0]
    claims = [sentences.as_titled(claim, first.table.header) for claim in found.claims]
    results, samples = found.plan.results, found.plan.samples
    cut = {selection.cut_off(first.table, claim.metric or "", list(first.table.header)) for claim in claims}
    if len(cut) == 1 and (at := cut.pop()) and not first.table.has(claims[0].metric or ""):
        claims = [structs.replace(claim, metric=at[0]) for claim in claims]
        samples = structs.replace(samples, where={**samples.where, at[1]: (at[2],)})
    if len(found.tables) == len(claims) == 1 and (voted := votes.as_win_rate(first.table, claims[0])):
        table, claims[0], opponent = voted
        assert claims[0].sentence is not None
        name = claims[0].sentence.candidate
        own = replace(first, table=table, name=name, spec=structs.replace(first.spec, name=name))
        found.tables, found.denoted = [own], {name: name}
        results = structs.replace(results, baseline=opponent)
    found.claims, found.plan = (
        claims,
        structs.replace(found.plan, claims=tuple(claims), results=results, samples=samples),
    )


def _mean(run: Run) -> float | None:
    columns = list(score_columns(run).values())
    return float(columns[0].mean()) if len(columns) == 1 and not (columns[0] != columns[0]).any() else None


def _is_on(run: Run, value: str, everyone: list[Run]) -> bool:
    """Whether the run's task or filter is the one that the value names best, or its path holds the value."""
    held = matching.matches(value, {text for one in everyone for text in (one.task, one.filter) if text})
    return bool(
        {run.task, run.filter} & set(held) if held else matching.matches(value, paths.names_of(run.paths))
    )


def _chooses_rows(found: Read) -> bool:
    return bool(found.claims and found.claims[0].on)


def _names_in(spec: Variant) -> set[str]:
    return paths.names_of([path.replace("*", "") for path in names(spec.path)])
