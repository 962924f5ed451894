"""Files to study."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from glyphaudit.model import ReadError, Request, UsageError
from glyphaudit.model.plan import Masks, Plan, Variant, names
from glyphaudit.model.words import listing
from glyphaudit.readers.registry import read_table
from glyphaudit.readers.table import Table, fold
from glyphaudit.storage.files import Absent, Blocked
from glyphaudit.storage.package import Package
from glyphaudit.study import known, masks, samples, scoring
from glyphaudit.study.arrays import Arrays
from glyphaudit.study.papers import Papers, load_papers
from glyphaudit.study.plans import ChosenPlan, Origin
from glyphaudit.study.records import Fault, Notebook, Part, Rows
from glyphaudit.study.seeds import load_seeds
from glyphaudit.study.variants import Reader, default_names

_LONG_NAME = 24


@dataclass
class Study:
    request: Request
    package: Package
    plan: Plan
    origin: Origin
    notebook: Notebook = field(default_factory=Notebook)
    papers: Papers = field(default_factory=Papers)
    variants: list[Rows] = field(default_factory=list)
    """Every variant that could be read, aligned or not."""
    parts: list[Part] = field(default_factory=list)
    waiting: list[ReadError] = field(default_factory=list)
    """Every file that something needed and could not use."""

    @property
    def evaluations(self) -> list[Part]:
        return [part for part in self.parts if part.seeds is None]

    @property
    def experiments(self) -> list[Part]:
        return [part for part in self.parts if part.seeds is not None]

    def refuse(self, error: ReadError, *blocks: str) -> None:
        """One bad file blocks only what depends on it."""
        if isinstance(error, Absent) and self.package.files.root is None:
            raise UsageError(
                f"{error}. {error.remedy}".replace("is missing", "does not exist").strip()
            ) from error
        self.waiting.append(error)
        self.notebook.blocked |= dict.fromkeys(blocks, error)
        if isinstance(error, Blocked):
            return
        faults = self.notebook.faults
        fault = Fault("schema.readable.file", str(error), error.path, blocks, remedy=error.remedy)
        for position, told in enumerate(faults):
            if (told.rule, told.message) == (fault.rule, fault.message):
                faults[position] = replace(told, variants=tuple(dict.fromkeys(told.variants + blocks)))
                return
        faults.append(fault)

    @contextmanager
    def needed_by(self, *blocks: str) -> Iterator[None]:
        try:
            yield
        except ReadError as error:
            self.refuse(error, *blocks)


def load_study(request: Request, package: Package, chosen: ChosenPlan) -> Study:
    study = Study(request, package, chosen.plan, chosen.origin)
    study.papers = load_papers(package, study.plan)
    for error in filter(None, (chosen.fault, *study.papers.errors)):
        study.refuse(error)
    _load_variants(study)
    for spec in study.plan.seeds:
        with study.needed_by(spec.name):
            study.parts.append(load_seeds(spec, package.files, study.notebook))
    return study


def _load_variants(study: Study) -> None:
    plan, files = study.plan, study.package.files
    reader = Reader(files, plan, study.notebook, Arrays(files))
    variant_names = default_names(plan.variants)
    started: list[Rows] = []
    for name, spec in zip(variant_names, plan.variants, strict=True):
        with study.needed_by(name):
            started += reader.start(name, spec)
    _name_by_model(started, study.notebook)
    truths: list[Rows] = []
    truth_error = None
    try:
        truths = reader.start("the truth", Variant(path=plan.truth.path), True) if plan.truth.path else []
        reader.arrays.load(
            [
                *(w for t in truths for w in reader.wants(t, True)),
                *(w for r in started for w in reader.wants(r)),
            ]
        )
        truths = [reader.finish(truth, True) for truth in truths]
    except ReadError as error:
        truths, truth_error = [], error
    for rows in started:
        with study.needed_by(rows.name):
            study.variants.append(reader.finish(rows))
    for rows in study.variants:
        if rows.spec.inputs:
            with study.needed_by(rows.name):
                rows.inputs = reader.arrays.inputs(files.ref(rows.spec.inputs))
    if truth_error:
        # Classifiers whose labels are in the metadata do not need the true masks.
        labelled = bool(plan.samples.metadata and plan.results.label)
        needy = [r.name for r in study.variants if r.stack or r.mask_files or not (labelled or r.scores)]
        study.refuse(truth_error, *needy)
    with study.needed_by(*(rows.name for rows in study.variants)):
        ref = files.ref(plan.samples.metadata) if plan.samples.metadata else None
        _add_parts(study, next(iter(truths), None), read_table(files, ref) if ref else None)


def _name_by_model(variants: list[Rows], notebook: Notebook) -> None:
    """A log's model makes a better name than its time-stamped file. Runs of one model are numbered."""
    models = {rows.name: rows.run.model for rows in variants if rows.run and not rows.spec.name}
    if len(set(models.values())) < len(models) and max(map(len, models)) > _LONG_NAME:
        models = {name: model and f"{model}#{n}" for n, (name, model) in enumerate(models.items(), 1)}
        for name, model in models.items():
            notebook.infer(f"{model or name} is {name}")
    if all(models.values()) and len(set(models.values())) == len(models):
        for rows in variants:
            rows.name = models.get(rows.name, rows.name)


def _add_parts(study: Study, truth: Rows | None, metadata: Table | None) -> None:
    plan, notebook = study.plan, study.notebook
    by_part: dict[tuple[str | None, str | None], list[Rows]] = {}
    for rows in study.variants:
        if rows.name not in notebook.blocked:
            by_part.setdefault((rows.run.task, rows.run.filter) if rows.run else (None, None), []).append(
                rows
            )
    for (task, filter_), variants in by_part.items():
        own_truth = replace(truth) if truth else None
        table = samples.align(variants, own_truth, metadata, plan, notebook)
        name = ", ".join(text for text in (task, filter_) if text and text != "none")
        part = Part(table, {rows.name: rows for rows in variants}, name, task, filter_, own_truth)
        _score(study, part)
        part.baseline = _baseline(study, part)
        study.parts.append(part)


def _score(study: Study, part: Part) -> None:
    plan, notebook = study.plan, study.notebook
    chosen = [fold(name) for name in names(plan.results.metric)]
    wanted = {*chosen, *(fold(claim.metric) for claim in plan.claims if claim.metric and not claim.seeds)}
    ignored = plan.masks.ignore_label if part.samples.label is not None else None
    unused = plan.masks != Masks(threshold=plan.masks.threshold, ignore_label=ignored) and not any(
        r.stack or r.mask_files for r in study.variants
    )
    if (
        plan.masks.threshold is not None
        and all(rows.scores for rows in study.variants)
        and not notebook.blocked
    ):
        raise UsageError("--threshold is for soft predictions, and these files hold ready scores.")
    if unused and not notebook.blocked:
        raise UsageError(
            "--class, --truth-threshold and --empty are for masks, and --ignore-label for masks or labels. "
            "These files hold none; --where chooses a table's rows."
        )
    masks.score_masks(part, study.package.files, plan, wanted, notebook)
    for rows in part.rows.values():
        with study.needed_by(rows.name):
            if rows.scores:
                part.measures[rows.name] = scoring.score_numbers(part, rows, plan, notebook)
            elif rows.prediction is not None or rows.class_scores is not None:
                part.measures[rows.name] = scoring.score_predictions(part, rows, plan, wanted, notebook)
    offered = dict.fromkeys(metric for measures in part.measures.values() for metric in measures)
    unknown = [name for name in chosen if name not in map(fold, offered)]
    if unknown and offered and not notebook.blocked and part.task is None:
        raise UsageError(
            f'These files do not give "{unknown[0]}". Give --metric with {listing(offered, 20, "or")}.'
            + " For auroc, give --prediction a column of probabilities." * (unknown[0] == "auroc")
        )
    # In a package every metric stays, or its plan could hide a figure from report tracing.
    for variant, measures in part.measures.items() if chosen and study.origin != "package" else ():
        part.measures[variant] = {
            name: measure
            for name, measure in measures.items()
            if {fold(name), name.rstrip("0123456789")[:-1]} & wanted
        }
    part.measures = {name: part.measures[name] for name in part.rows if part.measures.get(name)}
    ready = [name for name in part.measures if len(part.rows[name].scores) == 1 and not part.rows[name].run]
    if len(ready) == len(part.measures) and len(offered) > 1 and len(ready) > 1:
        raise UsageError(
            f"The files name their scores differently: {listing(offered)}. "
            "If these are one metric, give it a name with --metric NAME."
        )


def _baseline(study: Study, part: Part) -> str | None:
    given, variants = study.plan.results.baseline, list(dict.fromkeys(rows.name for rows in study.variants))
    if given and given not in variants and not study.notebook.blocked:
        raise UsageError(
            f'There is no variant "{given}". Give --baseline with {listing(variants, 40, "or")}.'
        )
    if given or not study.plan.results.variant:
        failed_first = study.plan.variants and default_names(study.plan.variants)[0] in study.notebook.blocked
        return given or (default_names(study.plan.variants)[0] if failed_first else variants[0])
    return next((name for name in part.rows if known.BASELINE.fullmatch(fold(name))), None)
