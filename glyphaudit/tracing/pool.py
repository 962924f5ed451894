"""Every recomputed value, for the figures that no label ties."""

from collections.abc import Iterator
from dataclasses import dataclass

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import Comparison, Estimate, Score, parse_relation
from glyphaudit.tracing.labels import Meaning

Named = tuple[str, float | None]


@dataclass(frozen=True)
class Known:
    name: str
    value: float
    variants: tuple[str, ...] = ()
    metric: str | None = None
    cue: str | None = None
    """A word without which the value is not meant.

    There are so many recalls and runs that one always fits.
    """

    def suits(self, meaning: Meaning) -> bool:
        other_variant = meaning.variants and self.variants and not set(meaning.variants) & set(self.variants)
        other_metric = meaning.metric and self.metric and meaning.metric != self.metric and not meaning.torn
        return not other_variant and not other_metric and (self.cue is None or self.cue in meaning.cues)


def _estimate(name: str, estimate: Estimate | None) -> Iterator[Named]:
    if estimate is not None:
        yield name, estimate.estimate
        yield from ((f"a bound of {name}", bound) for bound in (estimate.low, estimate.high))
        yield f"the p-value of {name}", estimate.p
        yield f"the standard error of {name}", estimate.se


def _of_comparison(c: Comparison) -> Iterator[Named]:
    name = f"{c.difference} in {c.metric}"
    yield from _estimate(f"the paired median of {name}", c.median)
    yield from _estimate(f"the mean of {name}", c.mean)
    yield from _estimate(f"the bootstrap mean of {name}", c.bootstrap)
    yield f"the difference of medians of {name}", c.difference_of_medians
    yield f"the group average of {name}", c.group_average
    yield f"the Holm p-value of {name}", c.holm_p
    yield f"the smallest detectable effect of {name}", c.detectable


def _of_score(score: Score) -> Iterator[Named]:
    name = f"{score.variant} in {score.metric}"
    yield from ((f"the mean of {name}", value) for value in (score.mean, score.sample_mean, score.unit_mean))
    yield from _estimate(f"the mean of {name}", score.interval)
    yield f"the median of {name}", score.unit_median
    yield f"the standard deviation of {name}", score.sd
    yield f"the pooled figure of {name}", score.pooled


def _settings(figures: Analysis) -> Iterator[Named]:
    study, masks = figures.study, figures.study.plan.masks
    yield from (("a claim's threshold", parse_relation(claim.claim).value) for claim in study.plan.claims)
    yield from (
        ("a seed experiment's alpha or margin", v) for s in study.plan.seeds for v in (s.alpha, s.margin)
    )
    yield from (("the mask threshold", threshold) for threshold in study.stated_thresholds)
    yield from (("the mask threshold", value) for value in (masks.threshold, masks.truth_threshold))
    for path, log in study.documents.training_logs.items():
        yield from (
            (f"the validation loss in {path}", e.val_loss)
            for e in log.epochs
            if e.epoch == log.selected_epoch
        )


def pool(figures: Analysis) -> Iterator[Known]:
    def known(
        values: Iterator[Named], *variants: str, metric: str | None = None, cue: str | None = None
    ) -> Iterator[Known]:
        return (Known(name, value, variants, metric, cue) for name, value in values if value is not None)

    yield from known(_settings(figures))
    comparisons = [
        *(test.comparison for claim, _ in figures.claims for test in claim.tests),
        *figures.comparisons,
    ]
    for c in comparisons:
        yield from known(_of_comparison(c), c.baseline, c.candidate, metric=c.metric)
    for score in figures.scores:
        yield from known(_of_score(score), score.variant, metric=score.metric)
        recalls = score.classification.recall if score.classification else ()
        yield from known(
            ((f"a recall of {score.variant}", value) for value in recalls), score.variant, cue="class"
        )
    for one in figures.slices:
        yield from known(_estimate(f"the slice {one.column} = {one.value}", one.mean), metric=one.metric)
    for experiment in figures.experiments:
        for name, runs in experiment.runs.items():
            yield from known(((f"a run of {name}", value) for value in runs), name, cue="run")
    yield from (Known("an interval's level", level) for level in {0.95, *(c.mean.level for c in comparisons)})
