"""Failed measurements, such as unparsed answers, of which one variant has more than another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import UNKNOWN, Flags, Index, Task
from glyphaudit.model import Finding
from glyphaudit.model.words import count, listing
from glyphaudit.study.load import Study

_CHANCE = 0.05
"""One variant has clearly more failures once the p-value of an exact sign test is below this."""


@doubt_rule(
    "schema.measurements",
    "No verdict rests on failed measurements",
    remedy="Fix the cause and measure again.",
    idle="the files record no failed measurement",
)
def examined(study: Study) -> int:
    """An answer that could not be parsed, or that was cut off at the token limit, scores as wrong whatever
    the model knew. A value of any column counts as such a failure if it occurs mostly in one variant, and
    always with its worst score. Where one variant has clearly more failures than another, a claim is tested
    again with them as missing samples, and is inconclusive if the verdict differs. One impossible value is
    enough for that: an error code such as -1 among ratings or distances, or a distance of 0 with a Dice of 0.
    """
    return sum(len(run) for task in study.evaluations for run in task.runs.values() if run.failures)


def find(study: Study) -> Iterator[Doubt]:
    """One doubt for each variant, over all the tasks on which it fails more often than another.

    An impossible value counts however few there are.
    """
    found: dict[str, list[tuple[Task, str]]] = {}
    for task in study.tasks:
        if not any(task.runs[name].failures for name in task.scores):
            continue
        failed = {name: _failed(task, name) for name in task.scores}
        in_order = sorted(failed, key=lambda name: int(failed[name].sum()))
        for name in failed:
            fewest = next((other for other in in_order if other != name), name)
            held = (task.runs[name].copies > 0) & (task.runs[fewest].copies > 0)
            impossible = failed[name].any() and any(one.impossible for one in task.runs[name].failures)
            if impossible or _more_often(failed[name][held], failed[fewest][held]):
                found.setdefault(name, []).append((task, fewest))
    for name, places in found.items():
        tasks, reread = tuple(task.name for task, _ in places), partial(_as_missing, name)
        yield Doubt(_finding(name, places), tasks, "the failed samples count as missing", reread)


def _more_often(failed: Flags, other: Flags) -> bool:
    if failed.sum() <= other.sum():
        return False
    test = stats.mcnemar(other.astype(float), failed.astype(float))
    return test is not None and test.p < _CHANCE


def _causes(task: Task, variant: str, metric: str | None = None) -> Index:
    """For each sample, the position in `run.failures` of the first failure that spoils its score, or -1.

    A sample with the best possible score is not spoilt. With no `metric`, any of the variant's metrics
    counts.
    """
    run, causes = task.runs[variant], np.full(len(task.samples), -1)
    for (place, failure), name in product(
        enumerate(run.failures), [metric] if metric else task.scores[variant]
    ):
        if failure.metrics and name not in failure.metrics:
            continue
        scores, failed = task.scores[variant][name], run.sample[failure.rows & (run.sample >= 0)]
        bounds, higher = scores.metric.bounds, scores.metric.higher_is_better
        if scores.values is not None and bounds and higher is not None and not failure.impossible:
            failed = failed[scores.values[failed] != bounds[higher]]
        causes[failed[causes[failed] < 0]] = place
    return causes


def _failed(task: Task, variant: str, metric: str | None = None) -> Flags:
    return _causes(task, variant, metric) >= 0


def _finding(variant: str, places: list[tuple[Task, str]]) -> Finding:
    causes = Counter(
        task.runs[variant].failures[place].cause
        for task, _ in places
        for place in np.sort(_causes(task, variant)[_failed(task, variant)])
    )
    first = places[0][0]
    total = count(sum(len(task.samples) for task, _ in places), "sample" if first.vary == "sample" else "run")
    where = f" in {first.name if len(places) == 1 else count(len(places), 'task')}" if first.name else ""
    others = listing(dict.fromkeys(other for _, other in places), 3)
    theirs = sum(int(_failed(task, other).sum()) for task, other in places)
    message = f"Of {variant}'s {total}{where}, {listing(f'{n:,} {cause}' for cause, n in causes.items())}"
    if others != variant:
        message += f". {others} has {count(theirs, 'failed measurement')}, "
        message += "so the scores may differ for that reason alone"
    return warning(
        "schema.measurements.failed",
        message,
        "Fix the cause and measure again. If these failures are the model's own, waive "
        "schema.measurements in a review.",
        path=first.runs[variant].path,
        variants=(variant,),
        samples=first.samples.names(_failed(first, variant)) if len(places) == 1 else (),
    )


def _as_missing(variant: str, task: Task) -> Task:
    own = {}
    for metric, scores in task.scores[variant].items():
        failed = task.runs[variant].by_row(_failed(task, variant, metric), False)
        own[metric] = replace(scores, sample=np.where(failed, UNKNOWN, scores.sample))
    return replace(task, scores={**task.scores, variant: own})
