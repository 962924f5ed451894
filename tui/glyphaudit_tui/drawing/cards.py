"""A finding, a claim and a comparison in words."""

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.model import Claim, Comparison, Finding
from glyphaudit.model.words import interval, number
from glyphaudit.render import phrases
from glyphaudit_tui.drawing.ink import badge, labelled, plain


def state_of(finding: Finding) -> str:
    return "waived" if finding.waived else finding.severity


def finding_facts(finding: Finding) -> RenderableType:
    # Ids can be long, and must not push the remedy out of a short box.
    facts = sorted(phrases.details(finding), key=lambda fact: fact[0] == "affects")
    return labelled((label, plain(text, "cyan" if label == "to do" else "")) for label, text in facts)


def finding_card(finding: Finding) -> RenderableType:
    return Group(plain(finding.message, "bold"), finding_facts(finding))


def claim_facts(claim: Claim, every_condition: bool = False) -> RenderableType:
    rows: list[tuple[str, str | Text | None]] = []
    for test in claim.tests:
        rows += [("measured", test.measured), ("conclusion", test.follows)]
    rows += [("doubt", text) for text in phrases.doubts(claim)]
    rows.append(("not measured", claim.unmeasured))
    rows += [
        (one.name, Text.assemble(badge(one.evidence), " ", plain(one.detail)))
        for one in claim.conditions
        if every_condition or one.evidence in ("missing", "failed", "attested")
    ]
    return labelled([*rows, ("not covered", "; ".join(claim.not_covered))])


def comparison_name(comparison: Comparison) -> str:
    return f"{comparison.difference} in {phrases.metric_name(comparison)}"


def statistic(c: Comparison) -> str:
    """The label for a comparison's estimate: "mean" if it is one, else "difference" or the metric's name."""
    return "mean" if c.median else "difference" if c.baseline else c.metric


def comparison_facts(c: Comparison) -> RenderableType:
    median = phrases.median_difference(c)
    return labelled(
        [
            ("median", f"{interval(median)} ({phrases.method(median)})" if median else ""),
            ("scores", f"{c.baseline} {number(c.baseline_mean)}, {c.candidate} {number(c.candidate_mean)}"),
            ("method", c.mean.why),
            ("remarks", " ".join(phrases.remarks(c))),
        ]
    )
