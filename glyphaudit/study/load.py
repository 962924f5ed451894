"""From files to a study: its runs, aligned into tasks and scored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from msgspec import structs

from glyphaudit.core import Diagnostics, Run, Task
from glyphaudit.meaning import baseline
from glyphaudit.metrics import registry
from glyphaudit.model import Finding, Question, ReadError, Request, UsageError
from glyphaudit.model.options import refuse_unused
from glyphaudit.model.plan import Plan, Results, Seeds, Variant
from glyphaudit.model.reading import Reading
from glyphaudit.model.words import listing
from glyphaudit.predictions import Setup, with_samples_as_rows
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.masks import masks_of
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers import arrow
from glyphaudit.readers.table import Table
from glyphaudit.storage import progress
from glyphaudit.storage.files import Absent, Blocked
from glyphaudit.storage.package import Package
from glyphaudit.storage.stream import Digest
from glyphaudit.study import experiments, failures, folds, logs, pooling, repairs, scoring, seeds, suites
from glyphaudit.study.documents import Documents, load_documents
from glyphaudit.study.loading import axes, segments
from glyphaudit.study.loading.arrays import Arrays
from glyphaudit.study.loading.loader import Loader, default_names
from glyphaudit.study.loading.side_by_side import start_variants
from glyphaudit.study.plans import ChosenPlan, Origin
from glyphaudit.study.samples import contents
from glyphaudit.study.samples.alignment import align


@dataclass
class Study:
    request: Request
    package: Package
    plan: Plan
    """With all that the reading settled: each claim has its variants, its metric and its relation."""
    written_plan: Plan
    """As it was given. A review is bound to this one."""
    origin: Origin
    documents: Documents
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    runs: list[Run] = field(default_factory=list)
    """Every run of a variant that could be read, aligned or not."""
    tasks: list[Task] = field(default_factory=list)
    waiting: list[ReadError] = field(default_factory=list)
    """Every file that something needed and could not use."""
    compared: list[Task] = field(default_factory=list)
    """The tasks as they are compared: with each variant's seeds pooled, and then each suite's aggregate."""

    reading: Reading = field(default_factory=Reading)

    @property
    def evaluations(self) -> list[Task]:
        return [task for task in self.tasks if task.vary == "sample"]

    @property
    def experiments(self) -> list[Task]:
        return [task for task in self.tasks if task.vary == "seed"]

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(run.variant for run in self.runs))

    @property
    def stated_thresholds(self) -> list[float]:
        """Those that the runs' own files say their masks were cut at."""
        found = (masks_of(run) for run in self.runs)
        return [masks.threshold for masks in found if masks is not None and masks.threshold is not None]

    def refuse(self, error: ReadError, *blocks: str) -> None:
        """One bad file blocks only what depends on it."""
        if isinstance(error, Absent) and self.package.files.root is None:
            raise UsageError(f"{error}. {error.remedy}".strip()) from error
        self.waiting.append(error)
        self.diagnostics.blocked |= dict.fromkeys(blocks, error)
        if isinstance(error, Blocked):
            return
        findings = self.diagnostics.findings
        new = Finding.of("schema.readable.file", "error", str(error), path=error.path, remedy=error.remedy)
        for position, told in enumerate(findings):
            if structs.replace(told, variants=()) == new:
                variants = tuple(dict.fromkeys(told.variants + blocks))
                findings[position] = structs.replace(told, variants=variants)
                return
        findings.append(structs.replace(new, variants=blocks))

    @contextmanager
    def needed_by(self, *blocks: str) -> Iterator[None]:
        try:
            yield
        except ReadError as error:
            self.refuse(error, *blocks)


def load_study(request: Request, package: Package, chosen: ChosenPlan) -> Study:
    plan, files = chosen.plan, package.files
    study = Study(request, package, plan, plan, chosen.origin, load_documents(package, plan))
    for error in filter(None, (chosen.fault, *study.documents.errors)):
        study.refuse(error)
    for ref, (_, sha256) in request.in_memory.items():
        files.accept(Digest(ref, sha256, 0))
    in_memory = {ref: content for ref, (content, _) in request.in_memory.items()}
    loader = Loader(
        files, plan, study.diagnostics, Arrays(files, plan), in_memory, segments.reads_lines(files, plan)
    )
    truth = _load_runs(study, loader)
    study.runs = axes.named_by_seed(study.runs, study.diagnostics)
    study.runs, truth = with_samples_as_rows(study.runs, truth, study.diagnostics)
    with study.needed_by(*study.variants):
        _add_evaluations(study, truth, loader.table(plan.samples.metadata) if plan.samples.metadata else None)
    for spec in plan.seeds:
        with study.needed_by(spec.name):
            for task, runs, used in experiments.runs_by_task(spec, loader):
                _add_experiment(study, used, runs, task)
    _add_compared(study, loader)
    arrow.POOL.release_unused()
    if study.evaluations and not study.diagnostics.blocked:
        refuse_unused(plan, study.diagnostics.used, stored=study.origin != "options")
    return study


def _load_runs(study: Study, loader: Loader) -> Run | None:
    """Fills `study.runs`, and returns the truth."""
    plan = study.plan
    started: list[Run] = []
    for name, runs in start_variants(loader):
        if isinstance(runs, ReadError):
            study.refuse(runs, name)
        else:
            started += runs
    started = logs.reconciled(started, study.diagnostics)
    truth, truth_error = None, None
    try:
        truths = loader.start("the truth", Variant(path=plan.truth.path), True) if plan.truth.path else []
        loader.arrays.load(want for run in (*truths, *started) for want in loader.wants(run))
        truth = loader.finish(truths[0], True) if truths else None
    except ReadError as error:
        truth_error = error
    for run in started:
        with study.needed_by(run.name):
            study.runs.append(loader.finish(run))
            if run.spec.inputs:
                inputs = loader.arrays.inputs(loader.files.ref(run.spec.inputs))
                study.runs[-1] = replace(study.runs[-1], inputs=inputs)
    segments.require_ids_throughout(study.runs, truth)
    if truth_error:
        # Classifiers whose labels are in the metadata do not need the true masks.
        spared = (Precomputed, Answers) if plan.samples.metadata and plan.results.label else Precomputed
        study.refuse(truth_error, *(run.name for run in study.runs if not isinstance(run.outputs, spared)))
    return truth


def _add_evaluations(study: Study, truth: Run | None, metadata: Table | None) -> None:
    by_task: dict[tuple[str | None, str | None], list[Run]] = {}
    for run in study.runs:
        if run.variant not in study.diagnostics.blocked:
            by_task.setdefault((run.task, run.filter), []).append(run)
    for key, runs in progress.counted(by_task.items(), "pairing and scoring"):
        task = align(
            runs, *axes.references(key[0], truth, metadata, study.plan), study.plan, study.diagnostics
        )
        name = ", ".join(text for text in key if text and text != "none")
        task = contents.marked(failures.marked(_scored(study, replace(task, name=name), study.plan)))
        study.tasks.append(replace(task, baseline=_baseline(study, task)))


def _add_experiment(study: Study, spec: Seeds, runs: list[Run], task_name: str | None) -> None:
    direction = Results(higher_is_better=spec.higher_is_better, lower_is_better=spec.lower_is_better)
    plan = Plan(version=1, results=direction)
    runs = [replace(run, task=task_name) for run in runs]
    task = align(runs, None, None, plan, replace(study.diagnostics, findings=[]))
    if spec.folds:
        folds.require_whole_splits(task, spec.folds)
    unit = "fold" if spec.folds else "seed"
    task = replace(
        task,
        name=_part_name(study, spec, task_name),
        samples=replace(task.samples, unit=unit, individuals={}),
    )
    study.tasks.append(failures.marked(seeds.with_roles(_scored(study, task, plan), spec)))


def _part_name(study: Study, spec: Seeds, task: str | None) -> str:
    """A task of a seed experiment carries the experiment's name too, where the plan holds more."""
    if task is None:
        return spec.name
    return f"{spec.name}: {task}" if study.plan.variants or len(study.plan.seeds) > 1 else task


def _add_compared(study: Study, loader: Loader) -> None:
    study.compared = [pooling.by_variant(task) for task in study.tasks]
    for spec in (None, *study.plan.seeds):
        options = spec or study.plan.results
        own = [task for task in study.compared if task.experiment == (spec and spec.name)]
        how = options.aggregate or suites.declared_by_group(own, study.plan, study.diagnostics)
        if options.normalise and not how:
            raise UsageError("--normalise has an effect only with --aggregate.")
        if not how or not own or not all(task.scores for task in own):
            continue
        with study.needed_by(*([spec.name] if spec else study.variants)):
            scales = loader.table(options.normalise) if options.normalise else None
            name = _part_name(study, spec, suites.NAME) if spec else suites.NAME
            study.compared.append(suites.suite_of(own, how, scales, name, study.diagnostics))


def _scored(study: Study, task: Task, plan: Plan) -> Task:
    wanted = tuple(metric for name in plan.metrics for metric in registry.named(name))
    setup = Setup(plan, study.package.files, study.diagnostics, wanted)
    predictions = {}
    for name, joined in scoring.joined(task, setup).items():
        if isinstance(joined, ReadError):
            study.refuse(joined, name)
        else:
            predictions[name] = joined
    # In a package every metric stays, or its plan could hide a number from report tracing.
    task = scoring.scored(task, predictions, setup, hide_unasked=study.origin != "package")
    return repairs.with_repairs(task, setup)


def _baseline(study: Study, task: Task) -> str | None:
    plan, blocked, variants = study.plan, study.diagnostics.blocked, study.variants
    # In a table of votes the baseline is the opponent, which has no run of its own.
    if (given := plan.results.baseline) and "baseline" not in study.diagnostics.used:
        if given not in variants and not blocked:
            raise Question(
                f'There is no variant "{given}". Give --baseline with {listing(variants, 40, "or")}.',
                [{"baseline": name} for name in variants],
            )
        return given
    if plan.results.variant:
        return baseline.named(list(dict.fromkeys(run.variant for run in task.runs.values())))
    if (first := default_names(plan.variants)[0]) in blocked:
        return first
    return None if baseline.contradicts_order(variants) else variants[0]
