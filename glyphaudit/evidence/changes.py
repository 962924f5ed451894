"""The samples on which a candidate does worse or better than its baseline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from glyphaudit.analysis.missing import estimand
from glyphaudit.core import Floats, Index, RunScores, Sums, Task
from glyphaudit.metrics import registry
from glyphaudit.model import ChangedSample, ChangedSamples, Comparison, Report
from glyphaudit.readers.texts import Texts
from glyphaudit.study import scoring
from glyphaudit.study.load import Study

TIE = 1e-12
_MOST_COMPARISONS = 4
_MOST_NAMED = 5


class SampleScores(NamedTuple):
    metric: str
    """The metric itself, or what stands in for one that has no value for a single sample."""
    values: Floats
    higher_is_better: bool | None


class Paired(Struct, frozen=True):
    """A comparison's samples, each with the baseline's and the candidate's score."""

    metric: str
    numbers: Index
    """The samples' numbers in their task."""
    task_ids: Texts
    baseline: Floats
    candidate: Floats
    higher_is_better: bool

    @property
    def gains(self) -> Floats:
        """How much better the candidate does on each sample. A regression is negative."""
        return self.candidate - self.baseline if self.higher_is_better else self.baseline - self.candidate

    @property
    def ids(self) -> Texts:
        return self.task_ids[self.numbers]

    def take(self, places: Index) -> "Paired":
        baseline, candidate = self.baseline[places], self.candidate[places]
        return Paired(
            self.metric, self.numbers[places], self.task_ids, baseline, candidate, self.higher_is_better
        )

    def worst_first(self) -> "Paired":
        return self.take(np.argsort(self.gains, kind="stable"))


def sample_scores(task: Task, variant: str, scores: RunScores) -> SampleScores | None:
    """Each sample's own score under a metric, or a stand-in. None where there is neither."""
    metric, predictions = scores.metric, task.predictions.get(variant)
    if task.suite:
        return None
    if scores.values is not None:
        return SampleScores(metric.name, scores.values, metric.higher_is_better)
    if scores.seeds or predictions is None:
        return None
    run = task.runs[variant]
    if isinstance(scores.statistics, Sums) and predictions.row_name:
        with np.errstate(invalid="ignore", divide="ignore"):
            own = np.nan_to_num(scores.statistics.formula(scores.statistics.counts), posinf=1)
        values = np.where(scores.present, own[run.first_rows], np.nan)
        return SampleScores(f"{predictions.row_name} {metric.name}", values, metric.higher_is_better)
    if stand_in := predictions.stand_in():
        return SampleScores(
            stand_in[0], np.where(run.first_rows >= 0, stand_in[1][run.first_rows], np.nan), True
        )
    # A mean of the same predictions shows which samples moved: accuracy for F1, and MAE for RMSE.
    for other in registry.for_kind(predictions):
        if other.is_mean and other.shown(predictions) and not other.slow:
            found = task.scores[variant].get(other.name) or scoring.compute(other, predictions, run)
            if found and found.values is not None:
                return SampleScores(other.name, found.values, other.higher_is_better)
    return None


def paired(study: Study, comparison: Comparison) -> Paired | None:
    """The samples of a comparison in their own order. None where no sample has a score on both sides."""
    task = next(task for task in study.compared if task.name == comparison.part)
    if not comparison.baseline or task.unpaired or task.suite:
        return None
    pair = estimand(task, study.plan, comparison.metric, comparison.baseline, comparison.candidate)
    a, b = (sample_scores(task, name, side) for name, side in zip(pair.variants, pair.sides, strict=True))
    if a is None or b is None or a.metric != b.metric:
        return None
    numbers = np.flatnonzero(pair.keep & np.isfinite(a.values) & np.isfinite(b.values))
    if not numbers.size:
        return None
    higher = a.higher_is_better is not False
    return Paired(a.metric, numbers, task.samples.ids, a.values[numbers], b.values[numbers], higher)


def changed_samples(study: Study, report: Report) -> tuple[ChangedSamples, ...]:
    """For each claimed comparison, the numbers of samples that got better and worse, and the worst of them.

    With no claim, it takes each pair's first comparison.
    """
    found = {(one.part, one.difference, one.metric): one for one in _summaries(study, _chosen(report))}
    return tuple(found.values())


def _chosen(report: Report) -> list[Comparison]:
    first_of_pair = {(one.part, one.difference): one for one in reversed(report.comparisons)}
    chosen = report.claimed_differences or list(reversed(first_of_pair.values()))
    chosen = [one for one in chosen if one.direction_known and not report.is_seeded(one.part)]
    # Of many pairs that nobody asked about, any few would be arbitrary.
    return chosen[:_MOST_COMPARISONS] if report.claims or len(chosen) <= _MOST_COMPARISONS else []


def _summaries(study: Study, comparisons: Sequence[Comparison]) -> Iterator[ChangedSamples]:
    for comparison in comparisons:
        if (samples := paired(study, comparison)) is None:
            continue
        gains = samples.gains
        worse, better = np.flatnonzero(gains < -TIE), int(np.count_nonzero(gains > TIE))
        worst = samples.take(worse[_lowest(gains[worse], _MOST_NAMED)])
        yield ChangedSamples(
            part=comparison.part,
            metric=samples.metric,
            difference=comparison.difference,
            baseline=comparison.baseline,
            candidate=comparison.candidate,
            worse=len(worse),
            better=better,
            same=len(gains) - len(worse) - better,
            worst=tuple(map(ChangedSample, worst.ids, worst.baseline.tolist(), worst.candidate.tolist())),
        )


def _lowest(values: Floats, most: int) -> Index:
    """The positions of the lowest values, in order, without sorting them all. Of equal values, the first
    wins.
    """
    edge = np.partition(values, most - 1)[most - 1] if len(values) > most else np.inf
    places = np.r_[np.flatnonzero(values < edge), np.flatnonzero(values == edge)[:most]]
    return np.asarray(places[np.argsort(values[places], kind="stable")][:most])
