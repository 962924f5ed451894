"""The study's results as keyed values, for the numbers whose labels name no quantity."""

from collections.abc import Iterator

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import Comparison, Estimate, Score
from glyphaudit.tracing.sources.values import Field, Values, from_items, joined

Item = tuple[str, Field, float | None]


def _estimate(record: str, metric: str, name: str, estimate: Estimate | None) -> Iterator[Item]:
    if estimate is not None:
        values = {
            name: estimate.estimate,
            f"lower bound of the {name}": estimate.low,
            f"upper bound of the {name}": estimate.high,
            f"lower bound of the guard of the {name}": estimate.guard_low,
            f"upper bound of the guard of the {name}": estimate.guard_high,
            f"p-value of the {name}": estimate.p,
            f"se of the {name}": estimate.se,
        }
        yield from ((record, Field(metric, statistic), value) for statistic, value in values.items())


def _of_comparison(comparison: Comparison) -> Iterator[Item]:
    record, metric = joined(comparison.part, comparison.difference), comparison.metric
    yield from _estimate(record, metric, "paired median", comparison.median)
    yield from _estimate(record, metric, "mean difference", comparison.mean)
    yield from _estimate(record, metric, "bootstrap mean difference", comparison.bootstrap)
    values = {
        "difference of medians": comparison.difference_of_medians,
        "group average": comparison.group_average,
        "Holm p-value": comparison.holm_p,
        "McNemar p-value": comparison.mcnemar.p if comparison.mcnemar else None,
        "smallest detectable effect": comparison.detectable,
        "gain or loss": abs(comparison.mean.estimate or 0) or None,
    }
    yield from ((record, Field(metric, statistic), value) for statistic, value in values.items())


def _of_score(score: Score) -> Iterator[Item]:
    record = joined(score.part, score.variant)
    yield from _estimate(record, score.metric, "mean", score.interval or Estimate(estimate=score.mean))
    values = {"median": score.unit_median, "sd": score.sd, "pooled score": score.pooled}
    if score.sample_mean != score.unit_mean:
        values |= {"sample mean": score.sample_mean, "group mean": score.unit_mean}
    yield from ((record, Field(score.metric, statistic), value) for statistic, value in values.items())
    if found := score.classification:
        for name, recall in zip(found.classes, found.recall, strict=True):
            yield record, Field(f"class {name}", "recall"), recall


def _items(analysis: Analysis) -> Iterator[Item]:
    tested = [
        test.comparison for claim, _ in analysis.claims for test in claim.tests if test.comparison.baseline
    ]
    for comparison in (*tested, *analysis.comparisons):
        yield from _of_comparison(comparison)
    for score in analysis.scores:
        yield from _of_score(score)
    for one in analysis.slices:
        record = joined(one.part, one.variant or one.difference or "", f"{one.column} = {one.value}")
        yield from _estimate(record, one.metric, "mean", one.mean)
    for experiment in analysis.experiments:
        for name, runs in experiment.runs.items():
            for seed, value in zip(experiment.seeds, runs, strict=True):
                yield joined(experiment.name, name, f"seed {seed}"), Field(experiment.metric), value


def study_values(analysis: Analysis) -> Values:
    """The study's recomputed numbers, as values to trace to.

    They belong to no one file, so their path is empty.
    """
    distinct = dict.fromkeys(
        (record, field, value) for record, field, value in _items(analysis) if value is not None
    )
    return from_items("", distinct)
