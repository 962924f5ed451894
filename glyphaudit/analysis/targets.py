"""Which comparisons a claim covers."""

from dataclasses import dataclass

from glyphaudit.core import Metric, Task
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError, parse_relation
from glyphaudit.model.plan import ClaimSpec, names
from glyphaudit.model.words import fold, listing
from glyphaudit.study.load import Study


@dataclass(frozen=True)
class Target:
    task: Task
    metric: str
    baseline: str
    """Empty where the claim is about the candidate's own score."""
    candidate: str
    rivals: tuple[str, ...] = ()
    """The other metrics that the claim could mean as well, since it names none."""

    @property
    def variants(self) -> tuple[str, ...]:
        return (self.baseline, self.candidate) if self.baseline else (self.candidate,)

    @property
    def definition(self) -> Metric:
        return self.task.scores[self.variants[0]][self.metric].metric


@dataclass(frozen=True)
class Coverage:
    targets: list[Target]
    scope: tuple[str, ...]
    """The variants, or the seed experiment, that the claim rests on."""
    unmeasured: str | None
    named: bool = False
    """Whether a sentence named the variants."""
    others: tuple[float | None, ...] = ()
    """The score of each variant that no claim names; None where it was not computed."""


def coverage(study: Study, spec: ClaimSpec) -> Coverage:
    blocked, experiment = study.diagnostics.blocked, _experiment(study, spec)
    tasks = [task for task in study.compared if task.experiment == experiment]
    tasks = [task for task in tasks if task.suite] or _without_suite(study, experiment, tasks)
    variant_of = {run.name: run.variant for run in study.runs}
    everyone = dict.fromkeys(name for task in tasks for name in task.runs)
    everyone |= dict.fromkeys(
        variant_of.get(n, n) for n in blocked if not experiment and n not in study.plan.experiments
    )
    baseline = spec.baseline or next((task.baseline for task in tasks if task.baseline), None)
    candidates = names(spec.candidate) or tuple(
        t.seeds.candidate for t in tasks if t.seeds and t.seeds.candidate
    )
    candidates = candidates or tuple(name for name in everyone if name != baseline)
    scope = (experiment,) if experiment else tuple(filter(None, (baseline, *candidates)))
    # Findings are filed under the names of single runs, and of a seed experiment's tasks.
    behind = [one.name for task in tasks for one in task.sources] if experiment else []
    behind += [name for name, variant in variant_of.items() if variant in scope and not experiment]
    scope = tuple(dict.fromkeys([*scope, *behind]))
    if waits := [blocked[name] for name in scope if name in blocked] or ([] if tasks else study.waiting):
        return Coverage([], scope, waits[0].need)
    baseline, candidates = _sides(spec, baseline, candidates, list(everyone))
    if unknown := [name for name in (baseline, *candidates) if name and name not in everyone]:
        if study.waiting:
            return Coverage([], scope, study.waiting[0].need)
        raise UsageError(f'The claim names "{unknown[0]}", but the variants are {listing(everyone, 40)}.')
    targets, lacking = [], []
    for task in tasks:
        for candidate in candidates:
            absent = [name for name in (baseline, candidate) if name and name not in task.scores]
            if not absent and (found := _metrics(study, task, spec, baseline, candidate, len(tasks) > 1)):
                targets.append(Target(task, found[0], baseline, candidate, tuple(found[1:])))
            elif absent and (not spec.candidate or len(absent) == 1):
                lacking.append(f"{absent[0]} has no scores for {_lacked(task, absent[0])}")
    if not targets and not lacking:
        raise UsageError(f'No task gives the metric "{spec.metric}" that the claim names.')
    return Coverage(targets, scope, listing(lacking) or None)


def _without_suite(study: Study, experiment: str | None, tasks: list[Task]) -> list[Task]:
    """A claim about an aggregate that could not be formed is not about its tasks instead."""
    options = next((seeds for seeds in study.plan.seeds if seeds.name == experiment), study.plan.results)
    return [] if options.aggregate and study.waiting else tasks


def _lacked(task: Task, variant: str) -> str:
    absent = [one.name for one in task.suite.tasks if variant not in one.scores] if task.suite else []
    return listing(absent) or task.name or "it"


def _experiment(study: Study, spec: ClaimSpec) -> str | None:
    experiments = [seeds.name for seeds in study.plan.seeds]
    if spec.seeds and spec.seeds not in experiments:
        raise UsageError(f'The plan has no seed experiment "{spec.seeds}" for the claim "{spec.claim}".')
    return spec.seeds or (experiments[0] if len(experiments) == 1 and not study.plan.variants else None)


def _sides(
    spec: ClaimSpec, baseline: str | None, candidates: tuple[str, ...], everyone: list[str]
) -> tuple[str, tuple[str, ...]]:
    """The baseline and the candidates. A threshold on the only variant has no baseline."""
    if len(everyone) == 1 and not spec.baseline and parse_relation(spec.claim).kind in (">=", "<="):
        return "", names(spec.candidate) or (everyone[0],)
    if baseline is None and len(everyone) > 1:
        raise Question(
            "The claim needs a baseline, and the names and the order of the variants "
            "do not settle which it is. "
            f"Give --baseline with {listing(everyone, 40, 'or')}.",
            [{"baseline": name} for name in everyone],
        )
    if baseline is None or not candidates or baseline in candidates:
        raise UsageError(
            f'The claim "{spec.claim}" is about a difference, so it needs two variants. '
            "Where one table holds several, give --variant COL, or --score once for each. "
            'Of one variant alone, claim a threshold: "mean >= 0.5".'
        )
    return baseline, candidates


def _metrics(
    study: Study, task: Task, spec: ClaimSpec, baseline: str, candidate: str, several_tasks: bool
) -> list[str]:
    """The metrics that the claim may be about, the likeliest first."""
    first = task.scores[baseline or candidate]
    shared = {name: one for name, one in first.items() if name in task.scores[candidate]}
    if spec.metric:
        found = [name for name in shared if fold(name) == fold(spec.metric)]
        found = found or [name for name in shared if registry.same(name, spec.metric)][:1]
    else:
        found = [name for name in shared if any(registry.same(name, m) for m in study.plan.results.metrics)]
        found = found or [name for name, one in shared.items() if one.metric.primary] or list(shared)
    if found or (spec.metric and several_tasks):
        return found
    if not shared:
        own = (f"{name} has {listing(task.scores[name])}" for name in (baseline, candidate))
        raise UsageError(f"The variants have no metric in common: {'; '.join(own)}.")
    raise which_metric(spec, list(shared))


def which_metric(spec: ClaimSpec, offered: list[str], why: str = "") -> Question:
    return Question(
        f'Which metric is the claim "{spec.claim}" about? {why}Give --metric with '
        f"{listing(offered, 20, 'or')}.",
        [{"metric": name} for name in offered],
    )
