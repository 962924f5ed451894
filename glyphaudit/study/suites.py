"""A suite: several tasks with one overall score."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from glyphaudit.core import Diagnostics, Metric, RunScores, Samples, Suite, Task
from glyphaudit.meaning.direction import in_percent
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Aggregate, Plan, names
from glyphaudit.model.words import listing
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.study.pooling import by_variant

NAME = "suite"
_MIXED = "score"
"""The suite's metric, where each task has a main metric of its own."""


def declared_by_group(tasks: Sequence[Task], plan: Plan, diagnostics: Diagnostics) -> dict[str, Aggregate]:
    """By metric: how lm-evaluation-harness averages the group that --task names."""
    wanted = names(plan.samples.task)
    logs = [run.source for task in tasks for run in task.runs.values() if isinstance(run.source, Log)]
    groups = [group for log in logs for group in log.task_groups if (group.name,) == wanted and group.scores]
    if groups:
        diagnostics.infer(f"the suite is the group {wanted[0]}, averaged as in its results file")
    metrics = dict.fromkeys(score.metric for group in groups for score in group.scores)
    return {m: "weighted" if any(group.weighted(m) for group in groups) else "mean" for m in metrics}


def suite_of(
    tasks: Sequence[Task],
    how: Aggregate | dict[str, Aggregate],
    scales: Table | None,
    name: str,
    diagnostics: Diagnostics,
) -> Task:
    """The task that aggregates these tasks.

    `how` may differ by metric, as a group's can. `scales` is the table that --normalise names.
    """
    named = [task.first.task for task in tasks]
    if None in named:
        raise UsageError(
            "--aggregate needs tasks: give tables with --task-column COL, or logs that name their tasks."
        )
    if twice := [task.first.filter or "none" for task in tasks if named.count(task.first.task) > 1]:
        raise Question(
            "A task counts once in a suite, and some have several filters. "
            f"Give --filter with {listing(dict.fromkeys(twice), 20, 'or')}.",
            [{"filter": name} for name in dict.fromkeys(twice)],
        )
    if how == "weighted" and tasks[0].seeds:
        raise UsageError(
            "--aggregate weighted counts each task's samples, which a table of runs does not hold."
        )
    if tasks[0].seeds and tasks[0].seeds.margin:
        raise UsageError('--margin has no effect with --aggregate. Claim "mean equivalent D" instead.')
    if any(task.name == name for task in tasks):
        raise UsageError(f'A task is named "{name}", which is the name of the aggregate. Rename the task.')
    if scales is not None:
        diagnostics.relax(f"the scores are normalised by {scales.path}")
    ranges = None if scales is None else _ranges(scales, list(map(str, named)))
    usual, by_metric = (how, {}) if isinstance(how, str) else (next(iter(how.values())), how)
    suite = Suite(usual, tuple(tasks), _metrics(tasks, diagnostics), ranges, by_metric)
    if ranges is None:
        _require_one_scale(suite)
    return _joined(suite, name)


def _require_one_scale(suite: Suite) -> None:
    """Raise UsageError if some tasks are in percent and others are fractions.

    A task in percent would outweigh a hundred that are fractions. Zeros are the same on either scale.
    """
    for metric in suite.metrics:
        members = [
            (task.name, held[own])
            for task, own in suite.members(metric)
            for held in task.scores.values()
            if own in held and held[own].value(held[own].usable)
        ]
        by_top = {one.metric.range[1]: name for name, one in members}
        # An error rate has no upper end, so only its values show its scale.
        rates = {name: one.values for name, one in members if one.metric.percent and one.values is not None}
        if percents := [by_top[100]] if {1, 100} <= by_top.keys() else in_percent(rates, bounded=False):
            raise UsageError(
                f'The {metric} of "{percents[0]}" is in percent, and another task seems to give a fraction. '
                "Put the tasks on one scale, or give --normalise FILE with each task's low and high."
            )


def remade(task: Task, change: Callable[[Task], Task]) -> Task:
    """The task rebuilt, with `change` made to each task of single runs that lies behind it."""
    if task.suite:
        return _joined(
            replace(task.suite, tasks=tuple(remade(t, change) for t in task.suite.tasks)), task.name
        )
    return by_variant(change(task.by_run or task))


def _ranges(table: Table, tasks: list[str]) -> tuple[tuple[float, float], ...]:
    if not all(map(table.has, ("task", "low", "high"))):
        raise UsageError(f"--normalise needs the columns task, low and high; it has {listing(table.header)}.")
    held = table.names("task").tolist()
    ranges = dict(zip(held, zip(table.numbers("low"), table.numbers("high"), strict=True), strict=True))
    for task in tasks:
        if held.count(task) != 1:
            raise ReadError(
                f'must have one row for the task "{task}", and has {held.count(task)}', table.path
            )
        if not ranges[task][0] < ranges[task][1]:
            raise ReadError(f'must give "{task}" a low that is below its high', table.path)
    return tuple((float(ranges[task][0]), float(ranges[task][1])) for task in tasks)


def _metrics(tasks: Sequence[Task], diagnostics: Diagnostics) -> dict[str, tuple[str, ...]]:
    """Each metric of the suite, with its name in every task."""
    own = [{m: one.metric for held in task.scores.values() for m, one in held.items()} for task in tasks]
    shared = {name: (name,) * len(tasks) for name in own[0] if all(name in metrics for metrics in own)}
    main = [[name for name, metric in metrics.items() if metric.primary] or list(metrics) for metrics in own]
    if not shared and all(len(one) == 1 for one in main):
        shared = {_MIXED: tuple(one[0] for one in main)}
        diagnostics.infer(f"the suite's {_MIXED} is each task's own {listing(dict.fromkeys(shared[_MIXED]))}")
    if not shared:
        offered = listing(dict.fromkeys(name for metrics in own for name in metrics), 20)
        raise UsageError(
            f"The tasks share no metric. Give --metric, or --score once for the metric of each task; "
            f"they have {offered}."
        )
    for members in shared.values():
        if len({metrics[name].higher_is_better for metrics, name in zip(own, members, strict=True)}) > 1:
            raise UsageError(
                f"The tasks' {listing(dict.fromkeys(members))} are not known to improve in one direction, "
                "so they cannot be aggregated. Choose tasks with --task."
            )
    return shared


def _joined(suite: Suite, name: str) -> Task:
    """One task that holds every task's samples. A variant that lacks a task or a seed gets no score."""
    tasks, first = suite.tasks, suite.tasks[0]
    samples = _samples(tasks)
    starts = np.cumsum([0, *(len(task.samples) for task in tasks)])
    runs, scores = {}, {}
    for variant in dict.fromkeys(name for task in tasks for name in task.runs):
        held = [
            (task.runs[variant], at) for task, at in zip(tasks, starts, strict=False) if variant in task.runs
        ]
        sample = np.concatenate([np.where(run.sample >= 0, run.sample + at, run.sample) for run, at in held])
        runs[variant] = replace(held[0][0], task=NAME, filter=None, sample=sample, n_samples=len(samples))
        found = {metric: _scores(suite, variant, metric) for metric in suite.metrics}
        if whole := {metric: one for metric, one in found.items() if one}:
            scores[variant] = whole
    baseline = next((task.baseline for task in tasks if task.baseline), None)
    predictions = {variant: first.predictions[variant] for variant in scores}
    task = Task(samples, runs, name, None, predictions, scores, {}, baseline, first.seeds)
    return replace(task, suite=suite, unpaired=first.unpaired, single_run_spread=first.single_run_spread)


def _samples(tasks: Sequence[Task]) -> Samples:
    """The samples of all tasks together.

    A group, such as a patient, or a seed counts once across the tasks.
    """

    def within(task: Task, own: Texts) -> Texts:
        return Texts(f"{task.name}/{name}" for name in own.tolist())

    shared = [name for name in tasks[0].samples.columns if all(name in t.samples.columns for t in tasks)]
    columns = {name: Texts.concat([task.samples.columns[name] for task in tasks]) for name in shared}
    samples = Samples(Texts.concat([within(task, task.samples.ids) for task in tasks]), columns=columns)
    if not tasks[0].seeds and all(task.samples.groups is None for task in tasks):
        return samples
    unit = next((task.samples.unit for task in tasks if task.samples.unit != "sample"), "sample")
    units = []
    for task in tasks:
        own = task.samples.unit_names(np.arange(len(task.samples)))
        units.append(within(task, own) if task.samples.unit == "sample" else own)
    groups, group_names = Texts.concat(units).factorize(sort=True)
    return replace(samples, unit=unit, groups=groups, group_names=group_names)


def _scores(suite: Suite, variant: str, metric: str) -> RunScores | None:
    """The suite's metric, and which samples have a result. Its value comes from the tasks' own scores."""
    found = [task.scores.get(variant, {}).get(own) for task, own in suite.members(metric)]
    parts = [one for one in found if one]
    if len(parts) < len(found) or len({tuple(one.seeds) for one in parts}) > 1:
        return None
    present = np.concatenate([one.present for one in parts])
    usable = np.concatenate([one.usable for one in parts])
    joined = RunScores.of_values(_metric(suite, metric, parts), np.where(usable, 0.0, np.nan), present)
    return replace(joined, required=parts[0].required, convention=suite.of(metric).description)


def _metric(suite: Suite, name: str, parts: list[RunScores]) -> Metric:
    ends = np.array([one.metric.range for one in parts])
    if suite.ranges:
        low, high = np.transpose(suite.ranges)[..., None]
        ends = (ends - low) / (high - low)
    widest = float(ends.min()), float(ends.max())
    return replace(parts[0].metric, name=name, range=widest, is_mean=False, statistics=None)
