"""Which comparisons a claim covers."""

from dataclasses import dataclass

from msgspec import Struct, structs

from glyphaudit.core import Metric, Task
from glyphaudit.meaning.claims import Claim, metrics_named
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError, parse_relation
from glyphaudit.model.plan import ClaimSpec, names
from glyphaudit.model.sentence import reworded
from glyphaudit.model.words import listing
from glyphaudit.study.load import Study


@dataclass(frozen=True)
class Target:
    """One comparison that a claim covers: a task, a metric and one or two variants."""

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


class Coverage(Struct, frozen=True):
    """All the comparisons that a claim covers, and why any could not be made."""

    targets: list[Target]
    scope: tuple[str, ...]
    """The variants, or the seed experiment, that the claim rests on."""
    unmeasured: str | None
    named: bool = False
    """Whether a sentence named the variants."""
    others: tuple[float | None, ...] = ()
    """The score of each variant that no claim names; None where it was not computed."""


def coverage(study: Study, spec: ClaimSpec) -> Coverage:
    blocked, experiment = study.diagnostics.blocked, spec.seeds
    tasks = [task for task in study.compared if task.experiment == experiment]
    if spec.id in study.claimed_parts:
        tasks = [
            task for task in tasks if all(one.name in study.claimed_parts[spec.id] for one in task.sources)
        ]
    tasks = [task for task in tasks if task.suite] or _without_suite(study, experiment, tasks)
    variant_of = {run.name: run.variant for run in study.runs}
    everyone = dict.fromkeys(name for task in tasks for name in task.runs)
    everyone |= dict.fromkeys(
        variant_of.get(n, n) for n in blocked if not experiment and n not in study.plan.experiments
    )
    sentence = spec.sentence if isinstance(spec, Claim) else None
    if sentence and not spec.candidate:  # the files that would say who is meant cannot be read
        return Coverage(
            [], tuple(everyone), study.waiting[0].need if study.waiting else "no variant was read"
        )
    if sentence and not spec.baseline:
        return _without_baseline(study, spec, tasks, list(everyone), sentence.is_against_all)
    return _against_baseline(study, spec, tasks, list(everyone))


def _without_baseline(
    study: Study, spec: ClaimSpec, tasks: list[Task], everyone: list[str], against_all: bool
) -> Coverage:
    """The coverage of a claim about the candidate's own score, or that it beats every other variant."""
    rivals = [name for name in everyone if name != spec.candidate] if against_all else [""]
    if not rivals and study.waiting:
        return Coverage([], tuple(everyone), study.waiting[0].need)
    if not rivals:
        raise UsageError(
            f'The claim "{spec.text}" needs other variants, and the files hold only {spec.candidate}.'
        )
    each = [
        _against_baseline(study, structs.replace(spec, baseline=name), tasks, everyone) for name in rivals
    ]
    return Coverage(
        [target for one in each for target in one.targets],
        tuple(dict.fromkeys(name for one in each for name in one.scope)),
        listing(dict.fromkeys(one.unmeasured for one in each if one.unmeasured)) or None,
        named=True,
    )


def _against_baseline(study: Study, spec: ClaimSpec, tasks: list[Task], everyone: list[str]) -> Coverage:
    """The comparisons that a claim covers. An empty `spec.baseline` stands for none at all."""
    blocked, experiment = study.diagnostics.blocked, spec.seeds
    variant_of = {run.name: run.variant for run in study.runs}
    baseline = (
        spec.baseline
        if spec.baseline is not None
        else next((task.baseline for task in tasks if task.baseline), None)
    )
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
    targets, lacking, named = [], [], isinstance(spec, Claim) and spec.sentence is not None
    for task in tasks:
        for candidate in candidates:
            absent = [name for name in (baseline, candidate) if name and name not in task.scores]
            if not absent and (found := _metrics(study, task, spec, baseline, candidate, len(tasks) > 1)):
                targets.append(Target(task, found[0], baseline, candidate, tuple(found[1:])))
            elif absent and (not spec.candidate or len(absent) == 1):
                lacking.append(f"{absent[0]} has no scores for {_unscored_tasks(task, absent[0])}")
    if not targets and not lacking and not any(name in task.scores for task in tasks for name in scope):
        return Coverage(
            [], scope, f"no sample of {listing(filter(None, (baseline, *candidates)))} was scored"
        )
    if not targets and not lacking:
        raise UsageError(f'No task gives the metric "{spec.metric}" that the claim names.')
    return Coverage(targets, scope, listing(lacking) or None, named, tuple(study.unclaimed.values()))


def _without_suite(study: Study, experiment: str | None, tasks: list[Task]) -> list[Task]:
    """The tasks that a claim is about; none if it is about an aggregate that could not be formed."""
    options = next((seeds for seeds in study.plan.seeds if seeds.name == experiment), study.plan.results)
    return [] if options.aggregate and study.waiting else tasks


def _unscored_tasks(task: Task, variant: str) -> str:
    """The names of the tasks on which the variant has no scores."""
    absent = [one.name for one in task.suite.tasks if variant not in one.scores] if task.suite else []
    return listing(absent) or task.name or "it"


def _sides(
    spec: ClaimSpec, baseline: str | None, candidates: tuple[str, ...], everyone: list[str]
) -> tuple[str, tuple[str, ...]]:
    """The baseline and the candidates. A threshold on the only variant has no baseline."""
    relation = parse_relation(spec.claim)
    if relation.own or (len(everyone) == 1 and not spec.baseline and relation.kind in (">=", "<=")):
        return "", names(spec.candidate) or tuple(everyone)
    if baseline is None and len(everyone) > 1:
        raise Question(
            "Which variant is the baseline? The claim, the names and their order do not settle it. "
            f"Give --baseline with {listing(everyone, 40, 'or')}.",
            [{"baseline": name} for name in everyone],
        )
    if baseline is None or not candidates or baseline in candidates:
        raise UsageError(
            f'The claim "{spec.text}" is about a difference, so it needs two variants. '
            "Where one table holds several, give --variant COL, or --score once for each. "
            'For a single variant, claim a threshold: "mean >= 0.5".'
        )
    return baseline, candidates


def _metrics(
    study: Study, task: Task, spec: ClaimSpec, baseline: str, candidate: str, several_tasks: bool
) -> list[str]:
    """The metrics that the claim may be about, the likeliest first."""
    first = task.scores[baseline or candidate]
    shared = {name: one for name, one in first.items() if name in task.scores[candidate]}
    if spec.metric:
        found = [name for name in metrics_named(spec.metric, task) if name in shared]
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
    if isinstance(spec, Claim) and spec.sentence and spec.sentence.metric:
        return Question(
            f'Which metric is "{spec.metric}"? {why}The files give {listing(offered, 20)}.',
            [{"claim": reworded(spec.text, spec.sentence.metric, name)} for name in offered],
        )
    return Question(
        f'Which metric is the claim "{spec.text}" about? {why}Give --metric with '
        f"{listing(offered, 20, 'or')}.",
        [{"metric": name} for name in offered],
    )
