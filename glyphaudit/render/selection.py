"""Choose the results to show. A suite's tasks and a leaderboard's pairs are kept out of the main tables."""

from collections.abc import Iterable

from glyphaudit.model import Comparison, Report, Score, SeedExperiment


def _suite_of_part(report: Report) -> dict[str, str]:
    return {score.part: score.suite for score in report.scores if score.suite}


def spans(report: Report) -> dict[str, float]:
    """For each normalised task of a suite, the difference that counts as 1."""
    return {s.part: s.normalised_by[1] - s.normalised_by[0] for s in report.scores if s.normalised_by}


def scores(report: Report) -> list[Score]:
    return [score for score in report.sample_scores if not score.suite]


def _by_metric(scores: Iterable[Score]) -> list[list[Score]]:
    found: dict[tuple[str, str], list[Score]] = {}
    for score in scores:
        found.setdefault((score.part, score.metric), []).append(score)
    return [sorted(own, key=lambda score: score.rank or 0) for own in found.values()]


def in_order(scores: Iterable[Score]) -> list[Score]:
    """Each metric's scores together, by rank."""
    return [score for own in _by_metric(scores) for score in own]


def experiments(report: Report) -> list[SeedExperiment]:
    suites = _suite_of_part(report)
    return [experiment for experiment in report.seeds if experiment.name not in suites]


def comparisons(report: Report, among: list[Comparison] | None = None) -> list[Comparison]:
    """The comparisons to show: not those of a suite's tasks, nor every pair of a leaderboard."""
    suites = _suite_of_part(report)
    ranked = {(score.part, score.metric) for score in scores(report) if score.rank_low is not None}
    return [
        c
        for c in (report.sample_comparisons if among is None else among)
        if c.part not in suites and not (c.family > 1 and (c.part, c.metric) in ranked)
    ]


def by_task(report: Report) -> list[tuple[Comparison, list[Comparison]]]:
    """Each shown or claimed comparison on a suite, paired with that comparison on each of its tasks."""
    suites = _suite_of_part(report)
    claimed = report.claimed_differences
    wholes = {(c.part, c.metric, c.difference): c for c in (*comparisons(report), *claimed)}
    found = [
        (c, tasks_of(report, c, report.comparisons)) for c in wholes.values() if c.part in suites.values()
    ]
    return [(whole, own) for whole, own in found if own]


def tasks_of(report: Report, whole: Comparison, among: Iterable[Comparison]) -> list[Comparison]:
    """A suite's comparison on each of its tasks, the lowest last."""
    suites, span = _suite_of_part(report), spans(report)
    own = [c for c in among if (suites.get(c.part), c.difference) == (whole.part, whole.difference)]
    own = [c for c in own if c.metric == whole.metric] or own
    return sorted(own, key=lambda c: -(c.mean.estimate or 0) / span.get(c.part, 1))


def rankings(report: Report) -> list[list[Score]]:
    """The scores of each leaderboard, the leader first."""
    return _by_metric(score for score in report.scores if score.rank_low is not None and not score.suite)
