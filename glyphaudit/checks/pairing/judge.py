"""Is the judge one of the contestants?"""

import re

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Run
from glyphaudit.meaning import settings
from glyphaudit.model.words import canonical

_LOOKED_AT = 200


@rule(
    "pairing.judge",
    "The judge is none of the contestants",
    remedy="Have another model judge some of the samples too.",
    idle="no judge is named",
    needs=("variants",),
)
def judge(facts: Facts) -> Steps:
    """A model that judges tends to prefer its own answers. No file shows by how much, so it is a warning."""
    for task in facts.study.evaluations:
        for run in task.runs.values():
            if not (judges := _judges(run)):
                continue
            yield Outcome(examined=1)
            if both := sorted(judges & _contestants(run)):
                yield warning(
                    "pairing.judge.contestant",
                    f"The judge of {run.name} is {both[0]}, a contestant, which may favour its own answers",
                    path=run.path,
                    variants=(run.name,),
                )


def _names(text: str) -> set[str]:
    """The models that a cell names, perhaps in a list, without their providers."""
    return {canonical(one.rpartition("/")[2]) for one in re.findall(r"[\w./:-]+", text) if not one.isdigit()}


def _judges(run: Run) -> set[str]:
    named = [value for key, value in run.settings.items() if settings.is_judge(key)]
    if run.table is not None:
        for title in filter(settings.is_judge, run.table.header):
            named += run.table.column(title)[:_LOOKED_AT].distinct()
    return _names(" ".join(named))


def _contestants(run: Run) -> set[str]:
    """The normalised names that may be contestants: the run's own, and those in columns such as model_a."""
    named = [run.variant, run.alias]
    if run.table is not None:
        start = run.table.head(_LOOKED_AT)
        columns = [start.column(title).distinct() for title in start.header if not settings.is_judge(title)]
        named += [value for values in columns if len(values) <= 3 for value in values if " " not in value]
    return {canonical(name.rpartition("/")[2]) for name in named if name}
