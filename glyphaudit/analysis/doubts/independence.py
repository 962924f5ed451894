"""Samples that are not independent, although no group says so."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, sides_of, thresholds, warning
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.missing import estimand
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.core import Floats, Task
from glyphaudit.meaning import titles
from glyphaudit.model.options import flag
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count
from glyphaudit.readers.texts import Texts
from glyphaudit.study.load import Study
from glyphaudit.study.samples.attributes import grouped

_PERIODS = {"day": r"\d{4}-\d\d-\d\d", "month": r"\d{4}-\d\d"}
_BY_LUCK, _STANDARD_ERRORS, _LEAST_RATIO = 0.005, 3, 1.2
_MOST_VARIANTS, _FEW = 10, 30


def find(study: Study) -> Iterator[Doubt]:
    plan = study.plan
    for task in study.evaluations:
        for column, values in task.samples.individuals.items():
            if not _parts_individuals(task, column, values):
                continue
            if not titles.is_cluster(column) or _move_together(task, plan, values):
                yield _doubt(task, plan, column, values, {"group": column})
        for period, pattern in _PERIODS.items() if re.search(_PERIODS["day"], task.samples.ids[0]) else ():
            values = Texts("".join(re.findall(pattern, one)[:1]) for one in task.samples.ids)
            if _move_together(task, plan, values):
                yield _doubt(task, plan, period, values, {"group_pattern": pattern})
                break
    for task in study.compared:
        if task.suite and task.samples.groups is None:
            yield from _in_suite(task, plan)


def _in_suite(suite: Task, plan: Plan) -> Iterator[Doubt]:
    """The first column that ties the tasks' samples together, or else the ids."""
    shared = set.intersection(*(set(task.samples.individuals) for task in suite.sources))
    for column in (*sorted(shared), None):
        is_individual = column and not titles.is_cluster(column) and _spans_tasks(suite, column)
        if is_individual or any(_varies_by(column, one) for one in _estimands(suite, plan)):
            yield _across_tasks(suite, plan, column)
            return


def _doubt(task: Task, plan: Plan, unit: str, values: Texts, options: dict[str, str]) -> Doubt:
    settled_by, where = None, f" of {task.name}" if task.name else ""
    if plan.samples.independent:
        settled_by = f"it declares the samples independent, although {unit} repeats"
    elif plan.samples.group or plan.samples.group_pattern:
        settled_by = f"it groups by {task.samples.unit}, which parts the samples of one {unit}"
    [(key, value)] = options.items()
    finding = warning(
        "pairing.independence.undeclared",
        f"The {count(len(task.samples), 'sample')}{where} come from "
        f"{count(len(set(values.distinct()) - {''}), 'value')} of {unit}, "
        "and samples that share one may not be independent",
        f"Give {flag(key)} {shlex.quote(value)}, or --independent if that makes no difference to a score.",
        subject=f"{unit} {task.name}".strip(),
    )
    reading = f"the samples are grouped by {unit}"
    return Doubt(finding, (task.name,), reading, partial(_by, unit, values), settled_by, options)


def _across_tasks(suite: Task, plan: Plan, column: str | None) -> Doubt:
    """The tasks are the same samples over again, as translations or corruptions of one set are."""
    unit = column or "id"
    key, value = ("group", column) if column else ("group_pattern", "(.+)")
    finding = warning(
        "pairing.independence.across-tasks",
        f"Samples with the same {unit} occur in several tasks and seem not to be independent, "
        "so the suite would count them many times",
        f"Give {flag(key)} {shlex.quote(value)} to count each {unit} once, or --independent if they differ.",
        subject=suite.name,
    )
    settled_by = "it declares the tasks' samples independent" if plan.samples.independent else None
    tasks = tuple(one.name for one in suite.sources)
    reading = f"each {unit} counts once across the tasks"
    return Doubt(finding, tasks, reading, partial(_by_column, column), settled_by, {key: value})


def _parts_individuals(task: Task, column: str, values: Texts) -> bool:
    """Whether there are several individuals, and any of them has samples in several units."""
    known = values != ""
    codes, distinct = values[known].factorize()
    if len(distinct) < 2 or titles.is_school_subject(column, distinct[:20].tolist()):
        return False
    groups = task.samples.groups
    pairs = len(codes) if groups is None else len(np.unique(groups[known] * len(distinct) + codes))
    return pairs > len(distinct)


def _move_together(task: Task, plan: Plan, values: Texts) -> bool:
    """Whether results that share a value vary together, more than luck explains. Declared groups settle it.

    Any few sites or kinds of sample differ, which casts no doubt on a claim that holds in each.
    """
    if task.samples.groups is not None or not 2 < len(distinct := values.distinct()) < len(values):
        return False
    regrouped = _by("group", values, task)
    for whole in _estimands(task, plan):
        if len(distinct) <= _FEW:
            parts = [part for one in distinct if (part := whole.among(values == one).value) is not None]
            if not any(min(parts, default=edge) < edge < max(parts) for edge in thresholds(plan, whole)):
                continue
        if _widens(whole, estimand(regrouped, plan, whole.metric.name, *whole.variants)):
            return True
    return False


def _estimands(task: Task, plan: Plan) -> Iterator[Estimand]:
    for sides, metric in product(sides_of(task, plan)[:_MOST_VARIANTS], task.metrics):
        if all(metric in task.scores.get(name, ()) for name in sides):
            yield estimand(task, plan, metric, *sides)


def _spans_tasks(suite: Task, column: str) -> bool:
    held = Texts.concat([_keys(one, column).factorize()[1] for one in suite.sources])
    return _parts_individuals(suite, column, held)


def _moves(target: Estimand) -> Floats:
    """Each kept sample's part in the value; empty where samples cannot be left out one by one."""
    if target.is_mean:
        return target.series
    units, blocks, count = target.blocks()
    if count < units or units < 2:
        return np.empty(0)
    *baseline, candidate = (side.without_each(blocks, count, target.keep) for side in target.sides)
    return np.asarray(sum(baseline) - candidate)


def _varies_by(column: str | None, suite: Estimand) -> bool:
    """Whether each id's or individual's total varies clearly more than by luck. Mere row numbers do not."""
    assert isinstance(suite, OverTasks)
    moves = {one: own for one in suite.members if (own := _moves(one)).size and np.ptp(own) > one.noise}
    if len(moves) < 2:
        return False
    codes, _ = Texts.concat([_keys(one.task, column)[one.keep] for one in moves]).factorize()
    scaled = np.concatenate([(own - own.mean()) / own.std() for own in moves.values()])
    squares = np.bincount(codes, scaled**2)
    products = np.bincount(codes, scaled) ** 2 - squares
    by_luck = _STANDARD_ERRORS * np.linalg.norm(products - products.mean())
    return bool(products.sum() > max(by_luck, (_LEAST_RATIO - 1) * squares.sum()))


def _widens(plain: Estimand, regrouped: Estimand) -> bool:
    """An F test of the variance with groups against the variance without."""
    from scipy.special import fdtri

    narrow, wide = plain.estimate(), regrouped.estimate()
    if not narrow.se or not wide.se:
        return False
    by_luck = fdtri(wide.n - 1, narrow.n - 1, 1 - _BY_LUCK)
    return bool((wide.se / narrow.se) ** 2 > max(by_luck, _LEAST_RATIO))


def _by(unit: str, values: Texts, task: Task) -> Task:
    return replace(task, samples=grouped(task.samples, unit, values))


def _keys(task: Task, column: str | None) -> Texts:
    """Each sample's individual, or its id where it names none."""
    if column is None:
        return task.samples.ids
    individuals = task.samples.individuals[column]
    return Texts.where(individuals == "", task.samples.ids, individuals)


def _by_column(column: str | None, task: Task) -> Task:
    return _by(column or "id", _keys(task, column), task)
