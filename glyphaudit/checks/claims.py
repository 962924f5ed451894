"""What follows for each claim, and whether the sender's plan made that easier."""

from msgspec.structs import replace

from glyphaudit.checks.conditions import conditions_of, not_covered
from glyphaudit.checks.context import Context
from glyphaudit.checks.relaxations import relaxations
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.model.words import listing
from glyphaudit.storage.roles import PLAN
from glyphaudit.verdict import claim_verdict


@rule(
    "claims.plan",
    "The package's own plan relaxes nothing",
    remedy=f"Read {PLAN}. If you accept it, adopt it with --plan.",
    idle="the plan is not the package's own",
)
def plan_rule(context: Context, sheet: Sheet) -> None:
    """A sender cannot earn a pass by weakening the plan.

    A skipped rule, a looser level or method, `basis`, an unusual threshold, or dropped rows or files cap
    the status at unproven until the recipient adopts the plan, and never silence an error.
    """
    sheet.examined = int(not context.trusts_plan)
    if relaxed := relaxations(context):
        sheet.warn(
            "claims.plan.relaxed",
            f"The package's own plan relaxes the audit: {listing(relaxed, 10)}",
            path=PLAN,
        )


@rule(
    "claims.verdict",
    "No claim is refuted",
    remedy="Withdraw the claim, or state what the interval supports.",
    idle="nothing is claimed",
    needs=("variants", "seeds"),
)
def verdict(context: Context, sheet: Sheet) -> None:
    """Each claim is tested against its interval and its conditions.

    It is refuted when the whole interval lies on the wrong side and no condition has failed. The finding
    says if another statistic would have passed.
    """
    for spec, (claim, covered) in zip(context.study.plan.claims, context.figures.claims, strict=True):
        conditions = conditions_of(context, spec, covered)
        claim = replace(
            claim,
            conditions=conditions,
            verdict=claim_verdict(claim.support, conditions),
            not_covered=not_covered(context, covered, conditions),
        )
        context.claims.append(claim)
        sheet.examined += len(claim.tests)
        for test in claim.tests:
            holds = [other.convention for other in test.alternatives if other.support == "for"]
            only = f" It holds only with {listing(holds)}." if holds else ""
            if claim.verdict == "refuted" and test.support == "against":
                sheet.error(
                    "claims.verdict.refuted",
                    f"{claim.id} is refuted. {test.measured} {test.follows}{only}".rstrip("."),
                    expected=claim.relation,
                    variants=covered.scope,
                    subject=claim.id,
                )
            elif claim.verdict == "inconclusive" and test.observed is False and holds:
                sheet.warn(
                    "claims.verdict.unmet",
                    f"{claim.id} is not met even by the estimate. {test.measured}{only}".rstrip("."),
                    expected=claim.relation,
                    variants=covered.scope,
                    subject=claim.id,
                )
