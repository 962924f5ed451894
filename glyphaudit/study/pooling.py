"""A task's runs, pooled over the seeds of each variant."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glyphaudit.core import Floats, Index, Means, RunScores, Samples, Statistics, Task
from glyphaudit.model import UsageError
from glyphaudit.readers.texts import Texts
from glyphaudit.study.samples.attributes import grouped


class _SeedAverage(Statistics):
    """The average over seeds of a metric that is not a mean. Its rows are the samples."""

    def __init__(self, seeds: list[RunScores]) -> None:
        self.seeds, own = seeds, [one.statistics for one in seeds]
        self.present = np.logical_and.reduce([one.present for one in seeds])
        self.sizes = np.mean([one.sizes for one in seeds], axis=0)
        self.discrete, self.most_groups = own[0].discrete, own[0].most_groups
        self.chance = own[0].chance
        self.no_interval = next(filter(None, (one.no_interval for one in own)), None)

    def aggregate(self, weights: Floats) -> Floats:
        return np.asarray(np.mean([one.aggregate(weights) for one in self.seeds], axis=0))

    def without_each(self, groups: Index, count: int, weights: Floats) -> Floats:
        return np.asarray(
            np.mean([one.without_each(groups, count, weights > 0) for one in self.seeds], axis=0)
        )


def averaged(seeds: dict[str, RunScores]) -> RunScores:
    """One variant's scores from those of its runs, by run name. A sample counts only if every run has it."""
    first, *_ = own = list(seeds.values())
    statistics: Statistics
    if first.values is None:
        statistics = _SeedAverage(own)
    else:
        present = np.logical_and.reduce([one.present for one in own])
        statistics = Means(np.mean([np.asarray(one.values) for one in own], axis=0), present)
    return replace(first, statistics=statistics, sample=np.arange(first.n_samples), pooled=None, seeds=seeds)


def _joined(seeds: dict[str, RunScores]) -> RunScores:
    """One variant's scores from those of its unpaired runs, each of which has samples of its own."""
    first, *_ = own = list(seeds.values())
    if first.values is None:
        raise UsageError(
            f"{first.metric.name} has no score per sample, so unpaired runs cannot be pooled. "
            "Give one run of each variant, or a table with one score for each run."
        )
    values = np.fmax.reduce([np.asarray(one.values) for one in own])
    statistics = Means(values, np.logical_or.reduce([one.present for one in own]))
    return replace(first, statistics=statistics, sample=np.arange(first.n_samples), pooled=None)


def _grouped_by_run(task: Task, runs: dict[str, list[str]]) -> Samples:
    """The samples with a group for each run, where a variant has several unpaired runs."""
    samples = task.samples
    groups = samples.unit_names(np.arange(len(samples)))
    for name in (name for own in runs.values() if len(own) > 1 for name in own):
        groups = Texts.where(task.runs[name].copies > 0, name, groups)
    return grouped(samples, "run", groups) if any(len(own) > 1 for own in runs.values()) else samples


def by_variant(task: Task) -> Task:
    """The task as it is compared: with one entry for each variant, however many seeds that has."""
    if all(run.name == run.variant for run in task.runs.values()):
        return task
    runs: dict[str, list[str]] = {}
    for name, run in task.runs.items():
        runs.setdefault(run.variant, []).append(name)
    runs = {variant: sorted(own, key=lambda name: (len(name), name)) for variant, own in runs.items()}
    pool = _joined if task.unpaired else averaged
    return replace(
        task,
        samples=_grouped_by_run(task, runs) if task.unpaired else task.samples,
        runs={variant: replace(task.runs[own[0]], name=variant) for variant, own in runs.items()},
        predictions={v: task.predictions[own[0]] for v, own in runs.items() if own[0] in task.predictions},
        scores=_pooled(task.scores, runs, pool),
        other_scores=_pooled(task.other_scores, runs, pool),
        by_run=task,
    )


def _pooled(
    scores: dict[str, dict[str, RunScores]],
    runs: dict[str, list[str]],
    pool: Callable[[dict[str, RunScores]], RunScores],
) -> dict[str, dict[str, RunScores]]:
    found = {}
    for variant, own in runs.items():
        if not all(name in scores for name in own):
            continue
        shared = [metric for metric in scores[own[0]] if all(metric in scores[name] for name in own)]
        pooled = {metric: pool({name: scores[name][metric] for name in own}) for metric in shared}
        found[variant] = pooled if len(own) > 1 else scores[own[0]]
    return found
