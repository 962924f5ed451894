"""A leaderboard: each variant's rank, and the ranks that the data allow it."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from glyphaudit import stats
from glyphaudit.analysis import missing, pooled
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.core import Flags, Task
from glyphaudit.model import Score
from glyphaudit.model.plan import Plan


def ranked(task: Task, plan: Plan, scores: list[Score]) -> list[Score]:
    """The same scores, with ranks for each metric of known direction that three or more variants have."""
    found: dict[tuple[str, str], Score] = {}
    for metric in task.metrics:
        own = [s for s in scores if s.metric == metric and s.mean is not None and s.direction_known]
        if len(own) >= 3:
            found |= {(one.variant, metric): one for one in _of_metric(task, plan, own)}
    return [found.get((score.variant, score.metric), score) for score in scores]


def _of_metric(task: Task, plan: Plan, scores: list[Score]) -> list[Score]:
    higher = scores[0].higher_is_better
    merit = np.array([score.mean for score in scores], np.float64) * (1 if higher else -1)
    ranks = 1 + (merit - merit[:, None] > 1e-12 * np.abs(merit)).sum(1)
    ahead = _ahead(missing.estimand(task, plan, scores[0].metric, *(score.variant for score in scores)))
    better = ahead if higher else ahead.T
    # Where samples are missing, the pairs rest on fewer of them than the scores, and may not overrule those.
    better = better & (ranks[:, None] < ranks)
    low, high = stats.rank_intervals(better)
    behind = better[np.argmin(ranks)]
    return [
        structs.replace(score, rank=rank, rank_low=best, rank_high=worst, behind_leader=beaten)
        for score, rank, best, worst, beaten in zip(
            scores, ranks.tolist(), low.tolist(), high.tolist(), behind.tolist(), strict=True
        )
    ]


def _ahead(everyone: Estimand) -> Flags:
    """A matrix that says whether variant i is shown to score higher than variant j."""
    everyone, seeds = everyone.in_time_blocks or everyone, everyone.task.seeds
    try:
        if seeds and isinstance(everyone, pooled.OverTasks):
            pairs = stats.AllPairs.of_suites(everyone.scores_over_runs)
        else:
            pairs = stats.AllPairs.of_runs(pooled.runs_of(everyone), pooled.rows_of(everyone))
    except pooled.NoIntervalError:
        return np.zeros((len(everyone.sides),) * 2, bool)
    if seeds and seeds.folds:
        pairs = replace(pairs, se=pairs.se * stats.fold_correction(int(everyone.keep.sum()), seeds.folds))
    return pairs.ahead(everyone.level())
