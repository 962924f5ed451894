"""The report's tables of numbers, labelled in words that the tracer ties to quantities."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from glyphaudit.handoff.report.validator import Validator
from glyphaudit.model import Comparison, Estimate, Report, Score, SeedExperiment
from glyphaudit.model.words import interval, listing, number, percent

Result = TypeVar("Result", Score, Comparison)


def _cell(value: float | None, signed: bool = False) -> str:
    return "" if value is None else number(value, signed)


def _with_span(estimate: Estimate | None, signed: bool) -> str:
    return interval(estimate, signed) if estimate and estimate.estimate is not None else ""


def _label(result: Score | Comparison, name: str) -> str:
    return f"{result.part}: {name}" if result.part else name


def _counts(result: Score | Comparison) -> list[str]:
    return [str(result.n_samples), str(result.n_units) if result.n_units != result.n_samples else ""]


def _by_metric(results: Sequence[Result]) -> dict[str, list[Result]]:
    found: dict[str, list[Result]] = {}
    for result in results:
        found.setdefault(result.metric, []).append(result)
    return found


def _scores(scores: Sequence[Score], validator: Validator) -> Iterator[str]:
    """Scores that are not means of sample scores, such as AUROC, share one table."""
    for metric, own in _by_metric([score for score in scores if score.unit_mean is not None]).items():
        per = " per group" if any(score.n_units != score.n_samples for score in own) else ""
        rows = [
            [
                _label(score, score.variant),
                _with_span(score.interval, False),
                "" if score.classification else _cell(score.unit_median),
                *_counts(score),
            ]
            for score in own
        ]
        yield validator.table([metric, "mean (interval)", f"median{per}", "n samples", "n groups"], rows)
    others = _by_metric([score for score in scores if score.unit_mean is None and score.mean is not None])
    cells = {(_label(s, s.variant), s.metric): _cell(s.mean) for own in others.values() for s in own}
    labels = dict.fromkeys(label for label, _ in cells)
    yield validator.table(
        ["variant", *others], [[n, *(cells.get((n, m), "") for m in others)] for n in labels]
    )


def _differences(comparisons: Sequence[Comparison], validator: Validator) -> Iterator[str]:
    header = ["mean (interval)", "paired median (interval)", "difference of medians", "n samples", "n groups"]
    for metric, own in _by_metric(comparisons).items():
        rows = [
            [
                _label(c, f"{c.candidate} − {c.baseline}"),
                _with_span(c.mean, True),
                _with_span(c.median, True) if c.mcnemar is None else "",
                _cell(c.difference_of_medians, True) if c.mcnemar is None else "",
                *_counts(c),
            ]
            for c in own
        ]
        yield validator.table([metric, *header], rows)


def _runs(experiment: SeedExperiment, report: Report, validator: Validator) -> Iterator[str]:
    runs = experiment.runs
    comparisons = [c for c in report.comparisons if c.part == experiment.name]
    names = [f"{c.candidate} − {c.baseline}" for c in comparisons]
    yield validator.sentences([f"{experiment.path} holds {experiment.metric} for each training run."])
    rows = []
    for row, seed in enumerate(experiment.seeds):
        gaps = [_cell(experiment.difference(c, row), True) for c in comparisons]
        rows.append([seed, *(_cell(values[row]) for values in runs.values()), *gaps])
    yield validator.table(["seed", *runs, *names], rows)
    rows = [
        [_label(s, s.variant), _with_span(s.interval, False) or _cell(s.mean), _cell(s.sd)]
        for s in report.scores
        if s.part == experiment.name
    ]
    rows += [[_label(c, n), _with_span(c.mean, True), ""] for c, n in zip(comparisons, names, strict=True)]
    yield validator.table([experiment.metric, "mean (interval)", "sd"], rows)


def _methods(comparisons: Sequence[Comparison], validator: Validator) -> str:
    methods: dict[str, dict[str, None]] = {}
    for c in comparisons:
        method = (
            f"{percent(c.mean.level)} {c.mean.method} interval" if c.mean.low is not None else "No interval"
        )
        methods.setdefault(method, {})[c.metric] = None
    return validator.sentences(
        [f"{method} for the mean difference in {listing(own, 20)}." for method, own in methods.items()]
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
        pieces.append(_methods([c for c in report.comparisons if c.part == experiment.name], validator))
    return "\n\n".join(filter(None, pieces))
