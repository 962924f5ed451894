"""A rule: a stable id, its own explanation, what it needs, and a function that fills in a sheet."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec.structs import replace

from glyphaudit.checks.context import Context
from glyphaudit.model import STAGES, Checked, CheckResult, Finding, ReadError, Severity, Stage
from glyphaudit.study.records import Part, Rows

Need = Literal["manifest", "variants", "seeds", "papers"]
Check = Callable[[Context, "Sheet"], None]


@dataclass(frozen=True)
class Rule:
    id: str
    title: str
    remedy: str
    idle: str
    """Why the rule is skipped when it finds nothing to examine."""
    needs: tuple[Need, ...]
    after: tuple[str, ...]
    """Rules that a variant must have passed, or this one would report the same cause again."""
    contradicts: str | None
    """The claim condition that an error from this rule contradicts."""
    check: Check

    @property
    def stage(self) -> Stage:
        return next(stage for stage in STAGES if self.id.startswith(f"{stage}."))

    @property
    def why(self) -> str:
        return " ".join((inspect.getdoc(self.check) or "").split())


REGISTRY: list[Rule] = []


def rule(
    rule_id: str,
    title: str,
    *,
    remedy: str,
    idle: str,
    needs: tuple[Need, ...] = (),
    after: tuple[str, ...] = (),
    contradicts: str | None = None,
) -> Callable[[Check], Check]:
    """The function's docstring says what the rule checks and why; `glyphaudit explain` prints it."""

    def register(check: Check) -> Check:
        REGISTRY.append(Rule(rule_id, title, remedy, idle, needs, after, contradicts, check))
        return check

    return register


@dataclass
class Sheet:
    """What one rule examined and found."""

    rule: Rule
    context: Context
    examined: int = 0
    reason: str | None = None
    waits_for: str | None = None
    findings: list[Finding] = field(default_factory=list)

    def add(
        self, severity: Severity, code: str, message: str, *, contradicts: str | None = None, **details: Any
    ) -> None:
        details["remedy"] = details.get("remedy") or self.rule.remedy
        finding = Finding(
            rule=self.rule.id, code=code, stage=self.rule.stage, severity=severity, message=message, **details
        )
        if finding not in self.findings:
            self.findings.append(finding)
            if severity == "error" and (condition := contradicts or self.rule.contradicts):
                self.context.contradicted.append((condition, finding))

    def error(self, code: str, message: str, **details: Any) -> None:
        self.add("error", code, message, **details)

    def warn(self, code: str, message: str, **details: Any) -> None:
        self.add("warning", code, message, **details)

    def note(self, code: str, message: str, **details: Any) -> None:
        self.add("note", code, message, **details)

    def variants(self) -> Iterator[tuple[Part, Rows]]:
        """The scored variants that have passed this rule's prerequisites."""
        for part in self.context.study.evaluations:
            for name in part.measures:
                if failed := [other for other in self.rule.after if self.context.in_error([name], [other])]:
                    self.waits_for = f"{name} must first pass {failed[0]}"
                else:
                    yield part, part.rows[name]


def _waits_for(context: Context, need: Need) -> ReadError | None:
    study = context.study
    if need == "manifest":
        return study.package.fault
    if need == "papers":
        return next(iter(study.papers.errors), None)
    experiments = study.plan.experiments
    waits = (
        error for name, error in study.notebook.blocked.items() if (name in experiments) == (need == "seeds")
    )
    return next(waits, study.package.fault if not study.parts else None)


def run_rule(one: Rule, context: Context) -> Checked:
    result = CheckResult(rule=one.id, stage=one.stage, title=one.title, outcome="skipped")
    if one.id in context.study.plan.skip and context.trusts_plan:
        return Checked(replace(result, reason="the plan skips it"), ())
    sheet = Sheet(one, context)
    one.check(context, sheet)
    for fault in context.study.notebook.faults:
        if fault.rule == one.id:
            details = {
                key: getattr(fault, key)
                for key in ("path", "variants", "samples", "expected", "found", "remedy", "subject")
            }
            sheet.add(
                fault.severity,
                fault.code,
                fault.message,
                contradicts=condition_resting_on(context, fault.path, one),
                **details,
            )
    errors = sum(finding.severity == "error" for finding in sheet.findings)
    error = next(filter(None, (_waits_for(context, need) for need in one.needs)), None)
    waits_for = sheet.waits_for or (error.need if error else None)
    result = replace(result, examined=max(sheet.examined, errors), reason=sheet.reason)
    if errors:
        result = replace(result, outcome="failed")
    elif waits_for:
        result = replace(result, outcome="blocked", reason=waits_for)
    else:
        result = (
            replace(result, outcome="passed")
            if sheet.examined
            else replace(result, reason=sheet.reason or one.idle)
        )
    context.findings += sheet.findings
    return Checked(result, tuple(sheet.findings))


def condition_resting_on(context: Context, path: str | None, one: Rule) -> str | None:
    """The claim condition that a bad file takes away."""
    kinds = context.package.kinds
    if path in context.checkpoint_digests or path in kinds["load_record"]:
        return "checkpoint"
    if path in kinds["training_log"]:
        return "selection"
    if path in context.study.papers.card_paths:
        return "scope"
    needed = path in context.files.used or any(
        error.path == path for error in context.study.notebook.blocked.values()
    )
    return one.contradicts or ("pairing" if needed or (path or "").startswith("data:") else None)
