"""A doubt: a warning together with a second way to read the files, under which each claim is tested again."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from msgspec import Struct, field

from glyphaudit.analysis.amounts import on_files_scale
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.targets import Target
from glyphaudit.core import Flags, RunScores, Task
from glyphaudit.model import Finding, parse_relation
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import canonical
from glyphaudit.study.suites import remade

_GUESSES = re.compile(
    r"dummy|random(?!_?forest)|majority|^pop$|popular|(top|most)_?pop|most_?frequent|^(constant|mean|median)$|chance|guess|stratified|uniform|shuffled"
    r"|permuted|naive(?!_?bayes)"
)


class Doubt(Struct, frozen=True):
    finding: Finding
    """The warning. Its key is unique, and its remedy says what settles the doubt."""
    tasks: tuple[str, ...]
    """The names of the tasks that it is about. The finding's `variants`, if any, narrow it further."""
    reading: str
    """The second reading, as a clause that makes sense alone: "the samples are grouped by patient_id"."""
    reread: Callable[[Task], Task] | None = None
    """Gives a task under that reading. None where that cannot be computed; a claim is then inconclusive."""
    settled_by: str | None = None
    """How the plan has settled the doubt. It is then not raised, but counts against a sender's own plan."""
    options: dict[str, str] = field(default_factory=dict)
    """The options, by key, that adopt the second reading."""
    configuration: str | None = None
    """In a seed experiment, the variant that it is about."""
    metrics: tuple[str, ...] = ()
    """The metrics that it is about; empty for all."""
    lifts_refutation: bool = True
    """Whether it can turn a refuted claim into an inconclusive one, and not only a supported claim."""

    def concerns(self, target: Target) -> bool:
        if self.configuration and self.configuration not in target.variants:
            return False
        suite = target.task.suite
        if self.metrics and set(self.metrics).isdisjoint(
            suite.metrics[target.metric] if suite else [target.metric]
        ):
            return False
        named, sources = set(self.finding.variants), target.task.sources
        runs = {run.name for task in sources for run in task.runs.values() if run.variant in target.variants}
        tasks = {task.name for task in sources}
        return not tasks.isdisjoint(self.tasks) and (
            not named or bool(named & (runs | tasks | set(target.variants)))
        )

    def applied(self, task: Task) -> Task:
        """A task under the second reading, even one that pools seeds or tasks."""
        return remade(task, lambda one: self.reread(one) if self.reread and one.name in self.tasks else one)


def warning(code: str, message: str, remedy: str, **details: Any) -> Finding:
    return Finding.of(code, "warning", message, remedy=remedy, **details)


def about(task: Task, *variants: str) -> dict[str, Any]:
    """The details that file a finding under these variants, their task, and the first one's file."""
    return {"path": task.runs[variants[0]].path, "variants": variants, "subject": task.name}


def sides_of(task: Task, plan: Plan) -> list[list[str]]:
    """Pairs of run names: the baseline's with each other variant's, the claimed ones first.

    A task with one variant gives that run alone.
    """
    runs = {task.runs[name].variant: name for name in reversed(task.scores)}
    claimed = [name for claim in plan.claims for name in names(claim.candidate)]
    variants = dict.fromkeys([task.baseline, *claimed, *reversed(runs)])
    first, *others = [runs[one] for one in variants if one in runs] or [""]
    return [[first, other] for other in others] or [[first]]


def is_baseline(task: Task, plan: Plan, name: str) -> bool:
    """Whether some claim or comparison sets another variant against this run."""
    variant = task.runs[name].variant
    named = {one.baseline for one in plan.claims} | {one.baseline for one in plan.comparisons}
    # "B is best" names no baseline, and sets B against every other variant.
    is_beaten = any(
        one.candidate and not one.baseline and variant not in names(one.candidate) for one in plan.claims
    )
    return len(task.scores) > 1 and (variant in {task.baseline, *named} or is_beaten)


def is_candidate(task: Task, plan: Plan, name: str) -> bool:
    """Whether some claim is about this run's variant. One that names none is about all but its baseline."""
    variant = task.runs[name].variant
    return any(
        variant in names(one.candidate) if one.candidate else variant != (one.baseline or task.baseline)
        for one in plan.claims
    )


def rival_of(task: Task, plan: Plan, name: str) -> str | None:
    """A scored run of the variant that this run is compared with: by a claim, or else as the baseline."""
    variant = task.runs[name].variant
    pairs = [(one.baseline, other) for one in plan.claims for other in names(one.candidate)]
    claimed = [other for pair in pairs if variant in pair or not pair[0] for other in pair]
    for wanted in (*claimed, task.baseline):
        if wanted and wanted != variant and (found := _first_run(task, wanted)):
            return found
    return next((other for other in task.scores if task.runs[other].variant != variant), None)


def _first_run(task: Task, variant: str) -> str | None:
    """The name of a variant's first scored run. A variant with one run is found without a search."""
    if variant in task.scores and task.runs[variant].variant == variant:
        return variant
    return next((name for name in task.scores if task.runs[name].variant == variant), None)


def is_meant_to_guess(variant: str) -> bool:
    return bool(_GUESSES.search(canonical(variant)))


def thresholds(plan: Plan, compared: Estimand) -> list[float]:
    """The values of the estimate at which some claim's verdict changes. With no claim, 0 for a difference."""
    higher, found = compared.metric.higher_is_better is not False, []
    for spec in plan.claims:
        relation = on_files_scale(parse_relation(spec.claim), compared)
        unit = abs(compared.values[0] or 0) if relation.scale else 1
        found += [bound * unit for bound in relation.bounds(higher) if bound is not None]
    return found or [0.0] * (len(compared.sides) - 1)


def without(task: Task, samples: Flags) -> Task:
    """The task without these samples. If none is left it has no scores, which makes a claim inconclusive."""
    return replace(task, scores={}) if samples.all() else task.among(~samples)


def without_runs(names: list[str], task: Task) -> Task:
    kept: dict[str, Any] = {}
    for key in ("runs", "predictions", "scores", "other_scores"):
        kept[key] = {name: own for name, own in getattr(task, key).items() if name not in names}
    return replace(task, **kept)


def with_scores(metric: str, changed: dict[str, RunScores], task: Task) -> Task:
    """The task with some variants' scores in this metric replaced."""
    scores = {name: task.scores[name] | {metric: own} for name, own in changed.items()}
    return replace(task, scores=task.scores | scores)
