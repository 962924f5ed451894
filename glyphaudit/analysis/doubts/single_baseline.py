"""One run of a variant against several seeds of another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Task
from glyphaudit.model.words import listing
from glyphaudit.study.load import Study

TIMES_AS_MUCH = 2


@doubt_rule(
    "pairing.single-run",
    "A lead does not rest on one run of a variant whose seeds may vary",
    remedy="Add more seeds of the variant that has one run.",
    idle="no variant has several seeds",
)
def examined(study: Study) -> int:
    """One run shows nothing of how its variant varies between seeds, so it is taken to vary as the other
    variant does. A less stable baseline may have had one unlucky run. A claim is therefore tested again with
    the single run varying twice as much, and is inconclusive if the verdict differs.
    """
    return sum(task.by_run is not None for task in study.compared)


def find(study: Study) -> Iterator[Doubt]:
    tasks: dict[str, list[str]] = {}
    for task in study.evaluations:
        runs = Counter(run.variant for run in task.runs.values())
        for variant in (name for name, n in runs.items() if n == 1 and max(runs.values()) > 1):
            tasks.setdefault(variant, []).append(task.name)
    for variant, own in tasks.items():
        where = f" on {listing(own)}" if any(own) else ""
        finding = warning(
            "pairing.single-run.unknown-spread",
            f"{variant} has one run{where}, so its variation between seeds is unknown",
            f"Add more seeds of {variant}, or waive this warning if it has no seed to vary.",
            subject=variant,
        )
        reading = f"{variant} varies between seeds twice as much as the other variant"
        yield Doubt(finding, tuple(own), reading, _less_stable, configuration=variant)


def _less_stable(task: Task) -> Task:
    return replace(task, single_run_spread=TIMES_AS_MUCH)
