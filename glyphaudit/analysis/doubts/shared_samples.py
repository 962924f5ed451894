"""A suite whose tasks are the same samples over again, as translations or corruptions of one set are."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.analysis import missing
from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.core import Task
from glyphaudit.model import Finding
from glyphaudit.model.plan import Plan, names
from glyphaudit.readers.texts import Texts
from glyphaudit.study.load import Study
from glyphaudit.study.samples.attributes import grouped

_STANDARD_ERRORS = 3.0
_LEAST_RATIO = 1.2
_MOST_VARIANTS = 10


def find(study: Study) -> Iterator[Doubt]:
    """Row numbers repeat across unrelated tasks too, so equal ids count only if they move together."""
    for task in study.compared:
        if not task.suite or task.samples.groups is not None or not _ids_move_together(task, study.plan):
            continue
        finding = Finding.of(
            "pairing.independence.across-tasks",
            "warning",
            "Samples with the same id move together from task to task, so they may be one sample, "
            "which the suite would count many times",
            subject=task.name,
            remedy="Give --group-pattern '(.+)' to count each id once, or --independent if they differ.",
        )
        independent = study.plan.samples.independent
        settled_by = "it declares the tasks' samples independent" if independent else None
        tasks = tuple(one.name for one in task.suite.tasks)
        yield Doubt(finding, tasks, "each id counts once across the tasks", _by_id, settled_by)


def _ids_move_together(task: Task, plan: Plan) -> bool:
    first = task.baseline if task.baseline in task.scores else next(iter(task.scores), "")
    claimed = [name for claim in plan.claims for name in names(claim.candidate) if name in task.scores]
    others = [name for name in dict.fromkeys([*claimed, *task.scores]) if name != first]
    for metric in task.scores.get(first, ()):
        for other in (name for name in others[:_MOST_VARIANTS] if metric in task.scores[name]):
            pair = missing.estimand(task, plan, metric, first, other)
            if isinstance(pair, OverTasks) and _varies_more_by_id(pair):
                return True
    return False


def _varies_more_by_id(pair: OverTasks) -> bool:
    """Whether the ids' total differences vary clearly more than those of independent samples would."""
    members = [
        one for one in pair.members if one.is_mean and one.keep.any() and np.ptp(one.series) > one.noise
    ]
    if len(members) < 2:
        return False
    codes, _ = Texts.concat([one.task.samples.ids[one.keep] for one in members]).factorize()
    centred = [one.series - one.series.mean() for one in members]
    scaled = np.concatenate([own / own.std() for own in centred])
    squares = np.bincount(codes, scaled**2)
    products = np.bincount(codes, scaled) ** 2 - squares
    chance = _STANDARD_ERRORS * math.sqrt(np.square(products - products.mean()).sum())
    return bool(products.sum() > max(chance, (_LEAST_RATIO - 1) * squares.sum()))


def _by_id(task: Task) -> Task:
    return replace(task, samples=grouped(task.samples, "id", task.samples.ids))
