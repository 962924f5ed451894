"""A task: runs that are scored on the same samples."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core.predictions import Predictions
from glyphaudit.core.repairs import Repair
from glyphaudit.core.run import Run
from glyphaudit.core.samples import SET_ASIDE, Samples
from glyphaudit.core.scores import RunScores
from glyphaudit.core.times import time_order
from glyphaudit.model.plan import Aggregate, Seeds
from glyphaudit.model.words import count
from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.inputs import Codes

P = TypeVar("P", bound=Predictions)
ByRow = TypeVar("ByRow", Run, RunScores)


@dataclass(frozen=True, eq=False)
class Task:
    """The runs that are scored on one data set; or a seed experiment, whose samples are training runs."""

    samples: Samples
    runs: dict[str, Run]
    name: str = ""
    truth: Run | None = None
    predictions: dict[str, Predictions] = field(default_factory=dict)
    """By variant, for the runs that could be joined with the truth."""
    scores: dict[str, dict[str, RunScores]] = field(default_factory=dict)
    """By variant, then metric."""
    other_scores: dict[str, dict[str, RunScores]] = field(default_factory=dict)
    """Like `scores`, for columns that are not shown but must not contradict a claim that names no metric."""
    baseline: str | None = None
    """None where the files do not say which variant is the baseline."""
    seeds: Seeds | None = None
    repairs: dict[str, Repair[Predictions]] = field(default_factory=dict)
    """By variant, the repair that was confirmed, where its predictions were exported wrongly."""
    by_run: "Task | None" = None
    """Where this task pools each variant's seeds: the same task with an entry for each single run."""
    suite: "Suite | None" = None
    """Set where this task is the aggregate of several tasks."""
    absent: tuple[str, ...] = ()
    """The runs that were read for other tasks, and have no results for this one."""
    unpaired: bool = False
    """Whether each variant has samples of its own, so that none is missing from another."""
    single_run_spread: float = 1.0
    """How much a variant with one run is taken to vary between seeds, relative to one with several."""

    @property
    def vary(self) -> Literal["sample", "seed"]:
        """What its intervals treat as random, such as the samples or the seeds."""
        return "sample" if self.seeds is None else "seed"

    @property
    def experiment(self) -> str | None:
        """The name of the seed experiment that it belongs to."""
        return None if self.seeds is None else self.seeds.name

    @property
    def first(self) -> Run:
        return next(iter(self.runs.values()))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for own in self.scores.values() for metric in own))

    @property
    def is_pooled(self) -> bool:
        """Whether each variant's scores combine several seeds or tasks. `predictions` are then one run's."""
        return bool(self.by_run or self.suite)

    @property
    def sources(self) -> "list[Task]":
        """The tasks of single runs that this one combines; only itself, unless it pools seeds or tasks."""
        return [task.by_run or task for task in (self.suite.tasks if self.suite else [self])]

    @cached_property
    def times(self) -> Codes | None:
        """Each sample's place in time, where a time is part of the samples' key."""
        return None if self.samples.time is None else time_order(self.samples.time)

    def expected(self, variant: str) -> Flags:
        """The samples that a variant or a run should have a result for: all, unless they are unpaired."""
        if not self.unpaired:
            return np.ones(len(self.samples), bool)
        if self.suite:
            return np.concatenate([task.expected(variant) for task in self.suite.tasks])
        own = [run for run in (self.by_run or self).runs.values() if variant in (run.name, run.variant)]
        return np.asarray(sum((run.copies for run in own), np.zeros(len(self.samples))) > 0)

    def of_kind(self, kind: type[P]) -> dict[str, P]:
        return {name: one for name, one in self.predictions.items() if isinstance(one, kind)}

    def under(self, changed: Mapping[str, Predictions]) -> "Task":
        """The task scored again, with some variants' predictions replaced."""
        scores = dict(self.scores)
        for name in changed.keys() & scores.keys():
            scores[name] = {metric: one.under(changed[name]) or one for metric, one in scores[name].items()}
        return replace(self, predictions={**self.predictions, **changed}, scores=scores)

    def among(self, keep: Flags) -> "Task":
        """The task with only the samples in `keep`, as if the others had never been expected."""
        place = np.where(keep, np.cumsum(keep) - 1, SET_ASIDE)

        def narrowed(one: ByRow) -> ByRow:
            sample = np.where(one.sample >= 0, place[one.sample.clip(0)], one.sample)
            return replace(one, sample=sample, n_samples=int(keep.sum()))

        def by_variant(scores: dict[str, dict[str, RunScores]]) -> dict[str, dict[str, RunScores]]:
            return {
                variant: {
                    m: replace(narrowed(s), pooled=s.pooled and narrowed(s.pooled)) for m, s in own.items()
                }
                for variant, own in scores.items()
            }

        return replace(
            self,
            samples=self.samples.take(keep),
            runs={name: narrowed(run) for name, run in self.runs.items()},
            truth=self.truth and narrowed(self.truth),
            scores=by_variant(self.scores),
            other_scores=by_variant(self.other_scores),
        )

    def scope(self, *variants: str) -> tuple[str, ...]:
        """The names under which findings about these variants are filed."""
        return (self.name,) if self.seeds else variants

    def main_scores(self, variant: str) -> RunScores | None:
        """A variant's scores under its first metric that has a value for each sample, or None."""
        return next((one for one in self.scores.get(variant, {}).values() if one.values is not None), None)

    def present(self, variant: str) -> Flags:
        required = [one.present for one in self.scores.get(variant, {}).values() if one.required]
        return np.asarray(np.logical_and.reduce([self.runs[variant].copies > 0, *required]))

    def fingerprint(self, variant: str, first: int | None = None) -> tuple[object, ...]:
        """A hash that two runs share if they predict the same for every sample, or for the `first` few."""
        rows = self.runs[variant].first_rows[:first]
        arrays = [rows >= 0, *self.predictions[variant].fingerprint(rows[rows >= 0])]
        return (*self.scores[variant], *map(_content_hash, arrays))

    def identical(self) -> list[list[Run]]:
        """The groups of scored runs whose predictions are identical."""
        suspects = {name: self.fingerprint(name, 1000) for name in self.scores if len(self.scores) > 1}
        times = Counter(suspects.values())
        alike: dict[tuple[object, ...], list[Run]] = {}
        for name in (name for name, start in suspects.items() if times[start] > 1):
            alike.setdefault(self.fingerprint(name), []).append(self.runs[name])
        return [runs for runs in alike.values() if len(runs) > 1]

    def blank_throughout(self, metric: str) -> Flags:
        """The samples for which every variant has a row and none a result, as for an absent organ."""
        blank = [
            (self.runs[variant].copies > 0) & ~own[metric].present
            for variant, own in self.scores.items()
            if metric in own
        ]
        return np.asarray(np.logical_and.reduce(blank))


def _content_hash(array: NDArray[Any]) -> int:
    """A hash of an array's values, also for objects, whose bytes are only pointers."""
    return hash(repr(array.tolist()) if array.dtype.hasobject else array.tobytes())


@dataclass(frozen=True, eq=False)
class Suite:
    """How several tasks make one score."""

    how: Aggregate
    tasks: tuple[Task, ...]
    metrics: dict[str, tuple[str, ...]]
    """Each metric of the suite, with its name in every task."""
    ranges: tuple[tuple[float, float], ...] | None = None
    """For each task, the scores that are normalised to 0 and 1."""
    by_metric: dict[str, Aggregate] = field(default_factory=dict)
    """The metrics that are aggregated in a way of their own."""

    def of(self, metric: str) -> "Suite":
        """The suite as it aggregates this metric, which may have a way of its own."""
        return replace(self, how=self.by_metric.get(metric, self.how))

    @property
    def description(self) -> str:
        how = {"weighted": "sample-weighted mean", "iqm": "interquartile mean"}.get(self.how, self.how)
        return f"{how} over {count(len(self.tasks), 'normalised task' if self.ranges else 'task')}"

    def members(self, metric: str) -> list[tuple[Task, str]]:
        """Each task, with its own name for a metric of the suite."""
        return list(zip(self.tasks, self.metrics[metric], strict=True))
