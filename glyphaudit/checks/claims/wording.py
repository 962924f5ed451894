"""Is the sentence in the report the one that was tested?"""

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule


@rule(
    "claims.wording",
    "The report claims what the plan tests",
    remedy="Give the plan the claim that the report states, or correct the report.",
    idle="the report does not restate a claim by its id",
    needs=("documents", "variants"),
)
def wording(facts: Facts) -> Steps:
    """A sentence of the report that opens with a claim's id may state no other metric, statistic, order of
    subtraction, threshold or winner than the plan tests. Otherwise a supported verdict would be about another
    sentence than the one that people read.
    """
    if facts.study.origin == "recipient":
        yield Outcome(reason="the claims are yours, not the report's")
        return
    for claim in (claim for claim in facts.claims if claim.tests and facts.reports):
        from glyphaudit.checks.claims._restated import difference_from, sentences_about

        assert facts.tracer.recomputed is not None
        lexicon = facts.tracer.recomputed.lexicon
        suites = {task.name: task.suite.how for task in facts.study.compared if task.suite}
        aggregate = suites.get(claim.tests[0].comparison.part)
        for path, document in facts.reports.items():
            for line, text in sentences_about(document.prose, claim.id):
                yield Outcome(examined=1)
                if stated_instead := difference_from(text, claim, lexicon, aggregate):
                    tested = claim.sentence.rstrip(".")
                    message = (
                        f"{path} line {line} gives {claim.id} {stated_instead}, but the audit tests: {tested}"
                    )
                    yield error("claims.wording.differs", message, path=path, line=line, subject=claim.id)
