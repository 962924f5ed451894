"""Are the predictions coded as the truth is?"""

from glyphaudit.analysis.missing import estimand
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule, scored_variants
from glyphaudit.core import Task
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import listing, number

_AFTER = ("pairing.rows", "pairing.repeats", "pairing.agreement", "pairing.order")


@rule(
    "pairing.coding",
    "Predictions use the truth's classes and units",
    remedy="Export the predictions again, with the truth's classes and on its scale.",
    idle="there are no predictions to try repairs on",
    needs=("variants",),
    after=_AFTER,
    contradicts="pairing",
)
def coding(facts: Facts) -> Steps:
    """A broken baseline makes anything win. The usual repairs are tried on each variant: labels that are
    inverted, off by one or permuted; the other class's probability, or the winning class's; label and score
    columns that are swapped; values that are standardised, in another unit or on a log scale; detections with
    other category ids, image ids or another format of boxes.

    A repair is fitted on half of the rows. If it lifts the other half from chance, or worse, to far above it,
    that is an error, which gives the corrected score. A model that is merely weak raises nothing.
    """
    scored, waiting = scored_variants(facts, _AFTER)
    by_cause: dict[tuple[Task, str], list[str]] = {}
    for task, run in scored:
        if not task.predictions[run.name].precomputed:
            yield waiting
            yield Outcome(examined=len(run))
        if repair := task.repairs.get(run.name):
            by_cause.setdefault((task, repair.cause), []).append(run.name)
    for (task, cause), names in by_cause.items():
        sentences = [f"In {listing(names)}{f' on {task.name}' if task.name else ''}, {cause}"]
        sentences += filter(None, (_corrected(task, facts.study.plan, name) for name in names[:3]))
        if len(names) == len(task.scores) > 1:
            sentences.append("Every variant is off in the same way, so the truth may be what is wrong")
        yield error(
            f"pairing.coding.{task.repairs[names[0]].code}",
            ". ".join(sentences),
            path=task.runs[names[0]].content_path,
            variants=tuple(names),
            subject=task.name,
        )


def _corrected(task: Task, plan: Plan, variant: str) -> str | None:
    """The score as written and once repaired, under the metric that the plan names or else the first."""
    repaired = task.under({variant: task.repairs[variant].predictions})
    offered = [m for m, one in task.scores[variant].items() if repaired.scores[variant][m] is not one]
    asked = [name for name in offered if any(registry.same(name, one) for one in plan.metrics)]
    for metric in asked or offered:
        before, after = (number(estimand(one, plan, metric, variant).value) for one in (task, repaired))
        if task.repairs[variant].predictions is task.predictions[variant]:
            return f"Read the right way round, as in every score here, the {metric} of {variant} is {after}"
        if before != after:
            return f"Once that is fixed, the {metric} of {variant} is {after}, not {before}"
    return None
