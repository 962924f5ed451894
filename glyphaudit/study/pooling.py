"""A task's runs, pooled over the seeds of each variant."""

from dataclasses import replace

import numpy as np

from glyphaudit.core import Floats, Index, Means, RunScores, Statistics, Task


class _SeedAverage(Statistics):
    """The average over seeds of a metric that is not a mean. Its rows are the samples."""

    def __init__(self, seeds: list[RunScores]) -> None:
        self.seeds, own = seeds, [one.statistics for one in seeds]
        self.present = np.logical_and.reduce([one.present for one in seeds])
        self.sizes = np.mean([one.sizes for one in seeds], axis=0)
        self.discrete, self.most_groups = own[0].discrete, own[0].most_groups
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


def by_variant(task: Task) -> Task:
    """The task as it is compared: with one entry for each variant, however many seeds that has."""
    if all(run.name == run.variant for run in task.runs.values()):
        return task
    runs: dict[str, list[str]] = {}
    for name, run in task.runs.items():
        runs.setdefault(run.variant, []).append(name)
    runs = {variant: sorted(own, key=lambda name: (len(name), name)) for variant, own in runs.items()}
    return replace(
        task,
        runs={variant: replace(task.runs[own[0]], name=variant) for variant, own in runs.items()},
        predictions={v: task.predictions[own[0]] for v, own in runs.items() if own[0] in task.predictions},
        scores=_pooled(task.scores, runs),
        other_scores=_pooled(task.other_scores, runs),
        by_run=task,
    )


def _pooled(
    scores: dict[str, dict[str, RunScores]], runs: dict[str, list[str]]
) -> dict[str, dict[str, RunScores]]:
    found = {}
    for variant, own in runs.items():
        if not all(name in scores for name in own):
            continue
        shared = [metric for metric in scores[own[0]] if all(metric in scores[name] for name in own)]
        pooled = {metric: averaged({name: scores[name][metric] for name in own}) for metric in shared}
        found[variant] = pooled if len(own) > 1 else scores[own[0]]
    return found
