"""What follows for each claim, and whether the sender's plan made that easier."""

from dataclasses import replace

from glyphaudit.checks.claims.conditions import judge_claims
from glyphaudit.checks.claims.relaxations import relaxations
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, warning
from glyphaudit.checks.rule import Extension, rule
from glyphaudit.model.verdict import RESTATE, verdict_findings
from glyphaudit.model.words import listing
from glyphaudit.storage.roles import PLAN


def _with_verdicts(facts: Facts, extension: Extension) -> Facts:
    sent = replace(facts, study=facts.as_sent.study, analysis=facts.as_sent) if facts.as_sent else facts
    return replace(facts, relaxed=relaxations(sent, extension), claims=tuple(judge_claims(facts)))


@rule(
    "claims.plan",
    "The package's own plan relaxes nothing",
    remedy=f"Read {PLAN}. If you accept it, adopt it with --plan.",
    idle="the plan is not the package's own",
    prepare=_with_verdicts,
)
def plan_rule(facts: Facts) -> Steps:
    """A sender cannot earn a pass by weakening the plan.

    A skipped rule, a looser level or method, `basis`, an unusual threshold, or dropped rows or files cap
    the status at unproven until the recipient adopts the plan, and never silence an error.
    """
    yield Outcome(examined=int(not facts.trusts_plan))
    if facts.relaxed:
        yield warning(
            "claims.plan.relaxed",
            f"The package's own plan relaxes the audit: {listing(facts.relaxed, 10)}",
            path=PLAN,
        )


@rule(
    "claims.verdict",
    "No claim is refuted",
    remedy=RESTATE,
    idle="nothing is claimed",
    needs=("variants", "seeds"),
)
def verdict(facts: Facts) -> Steps:
    """Each claim is tested against its interval and its conditions.

    It is refuted when the whole interval lies on the wrong side and no condition has failed. The finding
    says if another statistic would have passed.
    """
    for claim in facts.claims:
        yield Outcome(findings=tuple(verdict_findings(claim)), examined=len(claim.tests))
