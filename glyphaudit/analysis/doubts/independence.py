"""Samples that are not independent, although the plan does not group them."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, sides_of, warning
from glyphaudit.analysis.doubts.time_order import file_order_doubt
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.groupings import Grouping, groupings_of, likeliest_group
from glyphaudit.analysis.leads import leads_of
from glyphaudit.analysis.missing import estimand
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.core import Floats, Task
from glyphaudit.model import Finding
from glyphaudit.model.options import flag
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.clusters import FEWEST_LEVELS
from glyphaudit.study.load import Study
from glyphaudit.study.samples.attributes import grouped

_STANDARD_ERRORS, _LEAST_RATIO, _MOST_VARIANTS = 3, 1.2, 10


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations:
        for name in _split_individuals(task):
            column = Grouping(name, {task.name: task.samples.individuals[name]}, {"group": name})
            yield _group_doubt(task, study.plan, column, "samples that share one may not be independent")
    for task in study.compared:
        if task.suite and task.samples.groups is None and not task.unpaired:
            yield from _in_suite(task, study.plan)
    yield from {doubt.finding.key: doubt for doubt in _shown_by_the_results(study)}.values()


def _shown_by_the_results(study: Study) -> Iterator[Doubt]:
    """For each claim, a doubt if grouping by some column, or by the rows' order, would undo its lead."""
    plan, groupings = study.plan, cache(partial(groupings_of, study.plan))
    for lead in leads_of(study):
        task = lead.estimand.task
        column = likeliest_group(lead, groupings(task))
        if column and column.n_values >= FEWEST_LEVELS:
            yield _group_doubt(task, plan, column, "the results of samples that share one move together")
            continue
        # A file that is sorted by an individual has that as the cause of its order.
        has_individuals = any(_split_individuals(one) for one in task.sources)
        if not has_individuals and (doubt := file_order_doubt(lead, plan)):
            yield doubt
        elif column and not plan.samples.independent:
            yield _too_few_values(task, column)


def _split_individuals(task: Task) -> list[str]:
    """The columns that name individuals whose samples are counted as independent."""
    return [name for name, values in task.samples.individuals.items() if _is_split(task, values)]


def _too_few_values(task: Task, column: Grouping) -> Doubt:
    values = count(column.n_values, "value")
    finding = Finding.of(
        "pairing.independence.few-values",
        "note",
        f"The result differs between the {values} of {column.name}, and some go the other way. "
        f"It holds for this mix of them, and may not hold for another {column.name}",
        subject=f"{column.name} {task.name}".strip(),
    )
    return Doubt(finding, tasks=(), reading="")


def _group_doubt(task: Task, plan: Plan, column: Grouping, evidence: str) -> Doubt:
    name, by_task, options = column.name, column.by_task, column.options
    settled_by, where = None, f" of {task.name}" if task.name else ""
    if plan.samples.independent:
        settled_by = f"it declares the samples independent, although {name} repeats"
    elif plan.samples.group or plan.samples.group_pattern:
        settled_by = f"it groups by {task.samples.unit}, which separates samples with the same {name}"
    [(key, value)] = options.items()
    values = {value for own in by_task.values() for value in own.distinct()} - {""}
    finding = warning(
        "pairing.independence.undeclared",
        f"The {count(len(task.samples), 'sample')}{where} come from "
        f"{count(len(values), 'value')} of {name}, and {evidence}",
        f"Give {flag(key)} {shlex.quote(value)}, or --independent if that makes no difference to a score.",
        subject=f"{name} {task.name}".strip(),
    )
    reading = f"the samples are grouped by {name}"
    return Doubt(finding, tuple(by_task), reading, partial(_by_task, name, by_task), settled_by, options)


def _in_suite(suite: Task, plan: Plan) -> Iterator[Doubt]:
    """A doubt where a suite's tasks share their samples, by the first column that shows it or else by id."""
    shared = set.intersection(*(set(task.samples.individuals) for task in suite.sources))
    for column in (*sorted(shared), None):
        if (column and _spans_tasks(suite, column)) or any(
            _varies_by(column, one) for one in _estimands(suite, plan)
        ):
            yield _across_tasks(suite, plan, column)
            return


def _across_tasks(suite: Task, plan: Plan, column: str | None) -> Doubt:
    """The doubt that a suite's tasks hold the same samples, as translations of one test set do."""
    name = column or "id"
    key, value = ("group", column) if column else ("group_pattern", "(.+)")
    finding = warning(
        "pairing.independence.across-tasks",
        f"Samples with the same {name} occur in several tasks and seem not to be independent, "
        "so the suite would count them many times",
        f"Give {flag(key)} {shlex.quote(value)} to count each {name} once, or --independent if they differ.",
        subject=suite.name,
    )
    settled_by = "it declares the tasks' samples independent" if plan.samples.independent else None
    tasks = tuple(one.name for one in suite.sources)
    reading = f"each {name} counts once across the tasks"
    return Doubt(finding, tasks, reading, partial(_by_column, column), settled_by, {key: value})


def _is_split(task: Task, values: Texts) -> bool:
    """Whether there are several individuals, and some have several samples that count as independent."""
    known = values != ""
    codes, distinct = values[known].factorize()
    if len(distinct) < 2:
        return False
    groups = task.samples.groups
    pairs = len(codes) if groups is None else len(np.unique(groups[known] * len(distinct) + codes))
    return pairs > len(distinct)


def _estimands(task: Task, plan: Plan) -> Iterator[Estimand]:
    for sides, metric in product(sides_of(task, plan)[:_MOST_VARIANTS], task.metrics):
        if all(metric in task.scores.get(name, ()) for name in sides):
            yield estimand(task, plan, metric, *sides)


def _spans_tasks(suite: Task, column: str) -> bool:
    held = Texts.concat([_keys(one, column).factorize()[1] for one in suite.sources])
    return _is_split(suite, held)


def _contributions(target: Estimand) -> Floats:
    """How much each kept sample adds to the estimate; empty where samples cannot be left out one by one."""
    if target.is_mean:
        return target.series
    units, blocks, count = target.blocks()
    if count < units or units < 2:
        return np.empty(0)
    *baseline, candidate = (side.without_each(blocks, count, target.keep) for side in target.sides)
    return np.asarray(sum(baseline) - candidate)


def _varies_by(column: str | None, suite: Estimand) -> bool:
    """Whether results under one id, or of one individual, go together across the tasks beyond luck.

    Ids that are only row numbers show no such effect.
    """
    assert isinstance(suite, OverTasks)
    parts = {
        one: own for one in suite.members if (own := _contributions(one)).size and np.ptp(own) > one.noise
    }
    if len(parts) < 2:
        return False
    codes, _ = Texts.concat([_keys(one.task, column)[one.keep] for one in parts]).factorize()
    scaled = np.concatenate([(own - own.mean()) / own.std() for own in parts.values()])
    squares = np.bincount(codes, scaled**2)
    products = np.bincount(codes, scaled) ** 2 - squares
    by_luck = _STANDARD_ERRORS * np.linalg.norm(products - products.mean())
    return bool(products.sum() > max(by_luck, (_LEAST_RATIO - 1) * squares.sum()))


def _by_task(name: str, by_task: dict[str, Texts], task: Task) -> Task:
    return replace(task, samples=grouped(task.samples, name, by_task[task.name]))


def _keys(task: Task, column: str | None) -> Texts:
    """Each sample's individual, or its id where it names none."""
    if column is None:
        return task.samples.ids
    individuals = task.samples.individuals[column]
    return Texts.where(individuals == "", task.samples.ids, individuals)


def _by_column(column: str | None, task: Task) -> Task:
    return _by_task(column or "id", {task.name: _keys(task, column)}, task)
