"""A rule: a stable id, its own explanation, what it needs, and a pure function from facts to an outcome."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from glyphaudit.analysis.doubts.rule import DoubtRule
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps
from glyphaudit.core import Run, Task
from glyphaudit.model import CheckResult, Finding, ReadError, Stage
from glyphaudit.model.report import stage_of, with_distinct_keys

Need = Literal["manifest", "variants", "seeds", "documents"]
ConditionName = Literal["checkpoint", "pairing", "selection", "metric", "scope"]
Check = Callable[[Facts], Outcome]
Prepare = Callable[[Facts, "Extension"], Facts]


class Rule(Struct, frozen=True):
    id: str
    title: str
    remedy: str
    idle: str
    """Why the rule is skipped when it finds nothing to examine."""
    needs: tuple[Need, ...]
    after: tuple[str, ...]
    """Rules that a variant must have passed, or this one would report the same cause again."""
    contradicts: ConditionName | None
    """The claim condition that an error from this rule contradicts."""
    check: Check
    prepare: Prepare | None = None
    """Runs before the rule, and adds to the facts what can be worked out only from earlier findings."""

    @property
    def stage(self) -> Stage:
        return stage_of(self.id)

    @property
    def why(self) -> str:
        return " ".join((inspect.getdoc(self.check) or "").split())


class Extension(Struct, frozen=True):
    """What a package format adds to the rules."""

    checks: Mapping[str, Callable[[Facts], Steps]] = field(default_factory=dict)
    """Further checks, by rule id. Where one records a requirement that the rule records too, it replaces
    that.
    """
    relaxations: Callable[[Facts], list[str]] = lambda _: []
    """The ways in which a package's own plan departs from the format."""


REGISTRY: list[Rule] = []


def rule(
    rule_id: str,
    title: str,
    *,
    remedy: str,
    idle: str,
    needs: tuple[Need, ...] = (),
    after: tuple[str, ...] = (),
    contradicts: ConditionName | None = None,
    prepare: Prepare | None = None,
) -> Callable[[Callable[[Facts], Steps]], Check]:
    """Register a function that yields the pieces of an outcome, and make it return their sum.

    Its docstring says what the rule checks and why; `glyphaudit explain` prints it.
    """

    def register(steps: Callable[[Facts], Steps]) -> Check:
        @wraps(steps)
        def check(facts: Facts) -> Outcome:
            return Outcome.of(steps(facts))

        REGISTRY.append(Rule(rule_id, title, remedy, idle, needs, after, contradicts, check, prepare))
        return check

    return register


def of_doubt(declared: DoubtRule) -> Rule:
    """The rule that reports a doubt. The analysis made the findings, so it only counts what it examined."""

    def check(facts: Facts) -> Outcome:
        return Outcome(examined=declared.examined(facts.study))

    check.__doc__ = declared.examined.__doc__
    return Rule(declared.id, declared.title, declared.remedy, declared.idle, declared.needs, (), None, check)


def scored_variants(facts: Facts, after: tuple[str, ...]) -> tuple[list[tuple[Task, Run]], Outcome]:
    """The scored runs that passed the rules `after`, and an outcome that is blocked if any run did not."""
    passed, waits_for = [], None
    for task in facts.study.evaluations:
        for name in task.scores:
            if failed := [other for other in after if facts.in_error([name], [other])]:
                waits_for = f"{name} must first pass {failed[0]}"
            else:
                passed.append((task, task.runs[name]))
    return passed, Outcome(waits_for=waits_for)


def run_rule(one: Rule, facts: Facts, extension: Extension | None = None) -> tuple[CheckResult, Outcome]:
    """Run a rule, and return its result and outcome.

    They include the extension's checks, and the findings that loading and the doubts filed under its id.
    """
    result = CheckResult(rule=one.id, stage=one.stage, title=one.title, outcome="skipped")
    if facts.skips(one.id):
        return replace(result, reason="the plan skips it"), Outcome()
    own, extra = one.check(facts), Outcome()
    if extension and one.id in extension.checks:
        extra = Outcome.of(extension.checks[one.id](facts))
    whole = Outcome.of(iter([extra, own, *_found_earlier(one, facts)]))
    restated = {(term.path, term.term): term for term in extra.contracts}
    contracts = (*(restated.get((term.path, term.term), term) for term in own.contracts), *extra.contracts)
    findings = tuple(_completed(one, whole.findings))
    errors = sum(found.severity == "error" for found in findings)
    unusable = next(filter(None, (_waits_for(facts, need) for need in one.needs)), None)
    waits_for = whole.waits_for or (unusable.need if unusable else None)
    result = replace(result, examined=max(whole.examined, errors), reason=whole.reason)
    if errors:
        result = replace(result, outcome="failed")
    elif waits_for:
        result = replace(result, outcome="blocked", reason=waits_for)
    elif whole.examined:
        result = replace(result, outcome="passed")
    else:
        result = replace(result, reason=whole.reason or one.idle)
    return result, Outcome(
        findings, result.examined, result.reason, waits_for, tuple(dict.fromkeys(contracts))
    )


def _found_earlier(one: Rule, facts: Facts) -> Steps:
    """What loading and the doubts have filed under this rule."""
    # A warning of the loading that a doubt has taken up is told once, with the doubt's outcome.
    doubted = {found.key for found in facts.analysis.findings if found.rule == one.id}
    loaded = [found for found in facts.study.diagnostics.findings if not doubted or found.key not in doubted]
    for found in (*loaded, *facts.analysis.findings):
        if found.rule == one.id:
            condition = condition_resting_on(facts, found.path, one.contradicts)
            yield Outcome(findings=(replace(found, contradicts=condition),))


def _completed(one: Rule, findings: tuple[Finding, ...]) -> Iterator[Finding]:
    """Each finding once, with the rule's defaults."""
    for found in with_distinct_keys(findings):
        yield replace(
            found,
            remedy=found.remedy or one.remedy,
            contradicts=(found.contradicts or one.contradicts) if found.severity == "error" else None,
        )


def _waits_for(facts: Facts, need: Need) -> ReadError | None:
    study = facts.study
    if need == "manifest":
        return study.package.fault
    if need == "documents":
        return next(iter(study.documents.errors), None)
    experiments = study.plan.experiments
    waits = (
        error
        for name, error in study.diagnostics.blocked.items()
        if (name in experiments) == (need == "seeds")
    )
    return next(waits, study.package.fault if not study.tasks else None)


def condition_resting_on(facts: Facts, path: str | None, otherwise: str | None = None) -> str | None:
    """The name of the claim condition that is not met if this file is bad, or None."""
    kinds = facts.package.kinds
    if path in facts.checkpoint_digests or path in kinds["load_record"]:
        return "checkpoint"
    if path in kinds["training_log"]:
        return "selection"
    if path in facts.study.documents.card_paths:
        return "scope"
    needed = path in facts.files.used or any(
        error.path == path for error in facts.study.diagnostics.blocked.values()
    )
    return otherwise or ("pairing" if needed or (path or "").startswith("data:") else None)
