"""The report's tables of numbers, labelled so that an audit can trace each number by its labels."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from glyphaudit.handoff.report.validator import Validator
from glyphaudit.model import Comparison, Estimate, Report, Score, SeedExperiment
from glyphaudit.model.words import interval, listing, number_or_blank, percent

Result = TypeVar("Result", Score, Comparison)


def _with_span(estimate: Estimate | None, signed: bool) -> str:
    return interval(estimate, signed) if estimate and estimate.estimate is not None else ""


def _label(result: Score | Comparison, name: str) -> str:
    return f"{result.part}: {name}" if result.part else name


def _pair(comparison: Comparison) -> str:
    return f"{comparison.candidate} − {comparison.baseline}"


def _counts(result: Score | Comparison) -> list[str]:
    return [str(result.n_samples), str(result.n_units) if result.n_units != result.n_samples else ""]


def _by_metric(results: Sequence[Result]) -> dict[str, list[Result]]:
    found: dict[str, list[Result]] = {}
    for result in results:
        found.setdefault(result.metric, []).append(result)
    return found


def _scores(scores: Sequence[Score], validator: Validator) -> Iterator[str]:
    """A table for each metric. Only a mean of sample scores has a median, so AUROC has none."""
    for metric, own in _by_metric([score for score in scores if score.mean is not None]).items():
        per = " per group" if any(score.n_units != score.n_samples for score in own) else ""
        value = "mean" if own[0].unit_mean is not None else "value"
        rows = []
        for score in own:
            median = "" if score.classification else number_or_blank(score.unit_median)
            rows.append(
                [_label(score, score.variant), _with_span(score.interval, False), median, *_counts(score)]
            )
        yield validator.table([metric, f"{value} (interval)", f"median{per}", "n samples", "n groups"], rows)


def _differences(comparisons: Sequence[Comparison], validator: Validator) -> Iterator[str]:
    header = ["mean (interval)", "paired median (interval)", "difference of medians", "n samples", "n groups"]
    for metric, own in _by_metric(comparisons).items():
        rows = []
        for c in own:
            medians = [_with_span(c.median, True), number_or_blank(c.difference_of_medians, True)]
            medians = medians if c.mcnemar is None else ["", ""]
            rows.append([_label(c, _pair(c)), _with_span(c.mean, True), *medians, *_counts(c)])
        yield validator.table([metric, *header], rows)


def _runs(experiment: SeedExperiment, report: Report, validator: Validator) -> Iterator[str]:
    runs = experiment.runs
    comparisons = report.comparisons_in(experiment.name)
    yield validator.sentences([f"{experiment.path} holds {experiment.metric} for each training run."])
    rows = []
    for row, seed in enumerate(experiment.seeds):
        gaps = [number_or_blank(experiment.difference(c, row), True) for c in comparisons]
        rows.append([seed, *(number_or_blank(values[row]) for values in runs.values()), *gaps])
    yield validator.table(["seed", *runs, *map(_pair, comparisons)], rows)
    rows = []
    for score in (score for score in report.scores if score.part == experiment.name):
        mean = _with_span(score.interval, False) or number_or_blank(score.mean)
        rows.append([_label(score, score.variant), mean, number_or_blank(score.sd)])
    rows += [[_label(c, _pair(c)), _with_span(c.mean, True), ""] for c in comparisons]
    yield validator.table([experiment.metric, "mean (interval)", "sd"], rows)


def _methods(comparisons: Sequence[Comparison], validator: Validator) -> str:
    methods: dict[str, dict[str, None]] = {}
    for c in comparisons:
        method = "No" if c.mean.low is None else f"{percent(c.mean.level)} {c.mean.method}"
        methods.setdefault(method, {})[c.metric] = None
    return validator.sentences(
        f"{method} interval for the mean difference in {listing(own, 20)}." for method, own in methods.items()
    )


def tables(report: Report, validator: Validator) -> str:
    claimed = {test.comparison.metric for claim in report.claims for test in claim.tests}
    comparisons = [c for c in report.sample_comparisons if c.median or c.metric in claimed]
    pieces = []
    if scores := report.sample_scores:
        pieces += ["### Scores", *_scores(scores, validator)]
    if comparisons:
        pieces += ["### Paired differences", *_differences(comparisons, validator)]
        pieces.append(_methods(comparisons, validator))
    for experiment in report.seeds:
        pieces += ["### Seed repeats", *_runs(experiment, report, validator)]
        pieces.append(_methods(report.comparisons_in(experiment.name), validator))
    return "\n\n".join(filter(None, pieces))
