"""From files to a study: its runs, aligned into tasks and scored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from msgspec import Struct, field, structs

from glyphaudit.core import Diagnostics, Run, Task
from glyphaudit.meaning import baseline
from glyphaudit.meaning import claims as sentences
from glyphaudit.meaning.claims import Claim
from glyphaudit.metrics import registry
from glyphaudit.model import Finding, Question, ReadError, Request, UsageError
from glyphaudit.model.plan import Plan, Results, Seeds, Variant
from glyphaudit.model.reading import Reading
from glyphaudit.model.unused_options import refuse_unused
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
from glyphaudit.study import experiments, failures, logs, pooling, repairs, scoring, suites
from glyphaudit.study.describe import describe
from glyphaudit.study.documents import Documents, load_documents
from glyphaudit.study.loading import axes, segments
from glyphaudit.study.loading.arrays import Arrays
from glyphaudit.study.loading.loader import Loader
from glyphaudit.study.loading.variant_names import default_names
from glyphaudit.study.plans import ChosenPlan, Origin
from glyphaudit.study.reading import Read, Reader
from glyphaudit.study.samples import contents
from glyphaudit.study.samples.alignment import align


class Study(Struct):
    request: Request
    package: Package
    plan: Plan
    """The plan with all that the reading settled, such as each claim's variants and metric."""
    written_plan: Plan
    """The plan as it was given. A review is bound to this one."""
    origin: Origin
    documents: Documents
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    runs: list[Run] = field(default_factory=list)
    """Every run of a variant that could be read, aligned or not."""
    tasks: list[Task] = field(default_factory=list)
    waiting: list[ReadError] = field(default_factory=list)
    """The error of each file that was needed and could not be used."""
    compared: list[Task] = field(default_factory=list)
    """The tasks as they are compared: with each variant's seeds pooled, and then each suite's aggregate."""
    reading: Reading = field(default_factory=Reading)
    surveyed: Plan | None = None
    """The written plan with the variants, the truth and the metadata that its folders turned out to hold."""
    unclaimed: dict[str, float | None] = field(default_factory=dict)
    """The variants that were set aside since no claim names them, each with its score if that is known."""
    summaries: dict[str, Table] = field(default_factory=dict)
    """By file of results whose rows are all audited: the one row of metrics that lies in its folder."""
    claimed_parts: dict[str, list[str]] = field(default_factory=dict)
    """By claim id, the names of its tasks, where the claims are on different rows."""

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
        """The thresholds at which the runs' own files say that their masks were cut."""
        found = (masks_of(run) for run in self.runs)
        return [masks.threshold for masks in found if masks is not None and masks.threshold is not None]

    def refuse(self, error: ReadError, *blocks: str) -> None:
        """Record an unusable file as an error, and block the variants or experiments named in `blocks`."""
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
    """The study: the plan's files read, paired and scored. A file that cannot be used is a finding."""
    plan, files = chosen.plan, package.files
    study = Study(request, package, plan, plan, chosen.origin, load_documents(package, plan))
    for error in filter(None, (chosen.fault, *study.documents.errors)):
        study.refuse(error)
    for ref, (_, sha256) in request.in_memory.items():
        files.accept(Digest(ref, sha256, 0))
    in_memory = {ref: content for ref, (content, _) in request.in_memory.items()}
    parsed = {} if request.parsed is None else request.parsed
    loader = Loader(files, plan, study.diagnostics, Arrays(files), in_memory, False, parsed)
    claims, reads = sentences.of_plan(plan), list[Read]()
    study.plan = structs.replace(plan, seeds=())
    try:
        for experiment, own in _to_read(plan, claims):
            reads.append(Read(structs.replace(experiment[1], claims=tuple(own)), own))
            _add(
                study,
                loader,
                reads[-1],
                experiment[0],
                several=_are_on_different_rows(claims, experiment[0], plan),
            )
        resolved = {claim.id: claim for read in reads for claim in read.claims}
        study.plan = structs.replace(
            study.plan, claims=tuple(resolved.get(claim.id, claim) for claim in claims)
        )
        _add_compared(study, loader)
    except UsageError as error:
        raise error.with_reading(describe(reads, [])) from error
    arrow.POOL.release_unused()
    files.used -= {path for read in reads for path in read.unused} - {
        path for read in reads for path in read.files
    }
    further = [said for said in study.diagnostics.inferred if said not in study.diagnostics.shown]
    study.reading = describe(reads, study.tasks, further)
    if unreadable := [claim for claim in claims if not sentences.is_readable(claim)]:
        question = sentences.unreadable(unreadable[0], study.reading.variants, study.reading.metrics)
        raise question.with_reading(study.reading)
    if study.evaluations and not study.diagnostics.blocked:
        refuse_unused(plan, study.diagnostics.used, stored=study.origin != "options")
    return study


def _experiment_of(claim: Claim, plan: Plan) -> str | None:
    """The seed experiment that a claim is about; None for the plan's variants."""
    if claim.seeds and claim.seeds not in plan.experiments:
        raise UsageError(f'The plan has no seed experiment "{claim.seeds}" for the claim "{claim.text}".')
    return claim.seeds or (plan.seeds[0].name if len(plan.seeds) == 1 and not plan.variants else None)


def _to_read(plan: Plan, claims: list[Claim]) -> Iterator[tuple[tuple[Seeds | None, Plan], list[Claim]]]:
    """The variants and each seed experiment, once for every choice of rows that the claims on them make."""
    for spec in [None] * bool(plan.variants) + list(plan.seeds):
        own = [
            c for c in claims if _experiment_of(c, plan) == (spec and spec.name) and sentences.is_readable(c)
        ]
        for on in dict.fromkeys(claim.on for claim in own) or [()]:
            of_files = experiments.as_plan(spec, plan) if spec else plan
            yield (spec, of_files), [claim for claim in own if claim.on == on]


def _are_on_different_rows(claims: list[Claim], spec: Seeds | None, plan: Plan) -> bool:
    return len({claim.on for claim in claims if _experiment_of(claim, plan) == (spec and spec.name)}) > 1


def _add(study: Study, loader: Loader, read: Read, spec: Seeds | None, several: bool) -> None:
    """Reads the files, and adds their tasks. `several` says that other claims read other rows of them."""
    label = f"on {', '.join(read.claims[0].on)}" if several and read.claims[0].on else ""
    name = spec.name if spec else "seeds" if "seeds" not in study.written_plan.experiments else "runs"
    name = f"{name} {label}".strip()
    keep_all = bool(study.documents.reports or study.written_plan.comparisons)

    def refuse(error: ReadError, variant: str) -> None:
        study.refuse(error, name if spec else variant)

    if spec:  # a list of numbers holds each run's score
        held = {path: loader.table(path) for path in spec.paths if path in loader.in_memory}
        loader = replace(loader, in_memory={**loader.in_memory, **held})
    before, relaxed = len(study.tasks), dict(study.diagnostics.relaxations)
    with study.needed_by(*([name] if spec else [])):
        Reader(
            loader.under(read.plan), refuse, spec and structs.replace(spec, name=name), name, keep_all
        ).read(read)
    study.unclaimed |= read.unclaimed
    study.surveyed = study.surveyed if spec else read.surveyed
    read.claims = [sentences.with_variants(claim, read.denoted) for claim in read.claims]
    if several:  # one --by holds for all tasks, and these rows may be the only ones that have the column
        samples = structs.replace(read.plan.samples, by=study.written_plan.samples.by)
        read.plan = structs.replace(read.plan, samples=samples)
    if read.trainings:
        _add_experiments(study, read, read.trainings[0][2])
    elif spec and not read.runs:
        _add_experiments(study, read, structs.replace(spec, name=name))
    elif spec and (study.written_plan.variants or len(study.written_plan.seeds) > 1):
        raise UsageError(f'The seed experiment "{name}" holds test samples. List it under [[variants]].')
    else:
        read.claims = [structs.replace(claim, seeds=None) for claim in read.claims]
        _add_evaluations(study, loader.under(read.plan), read, label)
    read.parts = [task.name for task in study.tasks[before:]]
    if not read.plan.samples.where:
        study.summaries |= read.summaries
    added = len(study.request.terms.claims) if study.request.terms else 0
    of_recipient = study.written_plan.claim_ids[len(study.written_plan.claims) - added :]
    if label and all(claim.id in of_recipient for claim in read.claims):
        study.diagnostics.relaxations = (
            relaxed  # the rows that the recipient chooses do not count against the sender
        )
    if several:
        study.claimed_parts |= {claim.id or "": read.parts for claim in read.claims}


def _add_evaluations(study: Study, loader: Loader, read: Read, label: str) -> None:
    plan, written = read.plan, study.written_plan
    # A group that the key implies settles no doubt about another, as a declared one does.
    samples = structs.replace(plan.samples, group=written.samples.group)
    study.plan = structs.replace(plan, samples=samples, seeds=study.plan.seeds, skip=written.skip)
    runs, truth = _finished(study, loader, read)
    runs = axes.named_by_seed(runs, study.diagnostics)
    waiting = [run for run in runs if run.variant in study.diagnostics.blocked]
    runs, truth = with_samples_as_rows([run for run in runs if run not in waiting], truth, study.diagnostics)
    study.runs += [*runs, *waiting]
    by_task: dict[tuple[str | None, str | None], list[Run]] = {}
    for run in runs:
        if run.variant not in study.diagnostics.blocked:
            by_task.setdefault((run.task, run.filter), []).append(run)
    with study.needed_by(*study.variants):
        metadata = loader.table(plan.samples.metadata) if plan.samples.metadata else None
        for key, own in progress.counted(by_task.items(), "pairing and scoring"):
            task = align(own, *axes.references(key[0], truth, metadata, plan), plan, study.diagnostics)
            name = ", ".join(text for text in (*key, label) if text and text != "none")
            task = contents.marked(failures.marked(_scored(study, replace(task, name=name), plan)))
            absent = tuple(dict.fromkeys(run.name for run in runs if run.name not in task.runs))
            study.tasks.append(replace(task, baseline=_baseline(study, task, read), absent=absent))


def _finished(study: Study, loader: Loader, read: Read) -> tuple[list[Run], Run | None]:
    """The runs with their arrays, and the truth."""
    plan = read.plan
    started = logs.reconciled(read.runs, study.diagnostics)
    truth, truth_error = None, None
    try:
        found = loader.start("the truth", Variant(path=plan.truth.path), True) if plan.truth.path else []
        truths = [run for run in found if isinstance(run, Run)]
        loader.arrays.load(want for run in (*truths, *started) for want in loader.wants(run))
        truth = loader.finish(truths[0], True) if truths else None
        read.truth_files = truth.paths if truth else ()
    except ReadError as error:
        truth_error = error
    runs = []
    for run in started:
        with study.needed_by(run.name):
            runs.append(loader.finish(run))
            if run.spec.inputs:
                runs[-1] = replace(runs[-1], inputs=loader.arrays.inputs(loader.files.ref(run.spec.inputs)))
    segments.require_ids_throughout(runs, truth)
    if truth_error:
        # Classifiers whose labels are in the metadata do not need the true masks.
        spared = (Precomputed, Answers) if plan.samples.metadata and plan.results.label else Precomputed
        study.refuse(truth_error, *(run.name for run in runs if not isinstance(run.outputs, spared)))
    return runs, truth


def _add_experiments(study: Study, read: Read, spec: Seeds) -> None:
    written = next((one for one in study.written_plan.seeds if one.name == spec.name), None)
    variants = study.plan.variants if written or study.runs else ()
    study.plan = structs.replace(study.plan, variants=variants, seeds=(*study.plan.seeds, written or spec))
    read.claims = [structs.replace(claim, seeds=spec.name) for claim in read.claims]
    if spec.name in study.diagnostics.blocked:
        return
    if blocked := [
        error for name, error in study.diagnostics.blocked.items() if not written and not study.runs
    ]:
        study.diagnostics.blocked[spec.name] = blocked[0]
    first = next((claim.baseline for claim in read.claims if claim.sentence and claim.baseline), None)
    for task_name, runs, used in read.trainings:
        with study.needed_by(spec.name):
            task = _experiment(study, used, runs, task_name)
            used = structs.replace(used, baseline=used.baseline or first)
            is_ordered = used.variant is None and not read.is_divided
            study.tasks.append(failures.marked(experiments.with_roles(task, used, is_ordered)))


def _experiment(study: Study, spec: Seeds, runs: list[Run], task_name: str | None) -> Task:
    direction = Results(higher_is_better=spec.higher_is_better, lower_is_better=spec.lower_is_better)
    plan = Plan(version=1, results=direction)
    runs = [replace(run, task=task_name) for run in runs]
    task = align(runs, None, None, plan, replace(study.diagnostics, findings=[]))
    if spec.folds:
        experiments.require_whole_splits(task, spec.folds)
    unit = "fold" if spec.folds else "seed"
    task = replace(
        task,
        name=_part_name(study, spec, task_name),
        samples=replace(task.samples, unit=unit, individuals={}, unknown={}),
    )
    return _scored(study, task, plan)


def _part_name(study: Study, spec: Seeds, task: str | None) -> str:
    """The name of a seed experiment's task, with the experiment's own name if the plan holds more."""
    if task is None:
        return spec.name
    return (
        f"{spec.name}: {task}"
        if study.runs or len(study.written_plan.seeds) > 1 or " on " in spec.name
        else task
    )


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


def _baseline(study: Study, task: Task, read: Read) -> str | None:
    plan, blocked, variants = read.plan, study.diagnostics.blocked, study.variants
    claimed = [claim.baseline for claim in read.claims if claim.sentence and claim.baseline]
    if claimed and not plan.results.baseline:
        return claimed[0]
    # In a table of votes the baseline is the opponent, which has no run of its own.
    if (given := plan.results.baseline) and "baseline" not in study.diagnostics.used:
        if given not in variants and not blocked:
            raise Question(
                f'There is no variant "{given}". Give --baseline with {listing(variants, 40, "or")}.',
                [{"baseline": name} for name in variants],
            )
        return given
    if plan.results.variant or read.is_divided:
        return baseline.named(list(dict.fromkeys(run.variant for run in task.runs.values())))
    if (first := default_names(plan.variants)[0]) in blocked:
        return first
    return None if baseline.contradicts_order(variants) else variants[0]
