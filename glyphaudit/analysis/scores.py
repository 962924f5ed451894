"""Each variant's own scores, and its counts of present, missing and repeated samples."""

import numpy as np
from msgspec.structs import replace

from glyphaudit import stats
from glyphaudit.analysis import missing
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.pooled import OverSeeds, seeds_of
from glyphaudit.analysis.ranking import ranked
from glyphaudit.core import UNKNOWN, Task
from glyphaudit.model import Denominator, Score
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count
from glyphaudit.stats.range_guard import Range
from glyphaudit.storage import progress


def scores_of(task: Task, plan: Plan, suite: Task | None = None) -> list[Score]:
    """Each variant's score in each metric of a task, with ranks.

    `suite` is the aggregate that the task is a part of.
    """
    scores = [
        _score(task, plan, variant, metric)
        for variant, own in progress.counted(task.scores.items(), "computing intervals")
        for metric in own
    ]
    if suite and suite.suite:
        ends = suite.suite.ranges[suite.suite.tasks.index(task)] if suite.suite.ranges else None
        scores = [replace(score, suite=suite.name, normalised_by=ends) for score in scores]
    return ranked(task, plan, scores)


def _score(task: Task, plan: Plan, variant: str, metric: str) -> Score:
    own, target = task.scores[variant][metric], missing.estimand(task, plan, metric, variant)
    keep, run = target.keep, task.runs[variant]
    score = Score(
        variant=variant,
        metric=metric,
        part=task.name,
        task=run.task,
        filter=run.filter,
        unit=task.samples.unit,
        n_samples=int(keep.sum()),
        n_units=target.n_units,
        mean=target.value,
        higher_is_better=own.metric.higher_is_better is not False,
        direction_known=own.metric.higher_is_better is not None,
        convention=own.convention,
        note=_note(target, plan),
    )
    if not keep.any():
        return score
    interval = Range(own.metric.bounds, difference=False).clip(target.estimate())
    score = replace(score, interval=interval, by_seed=_by_seed(target))
    if not target.is_mean:
        return score
    means = stats.group_means(target.series, target.groups)
    classification = None
    if own is task.main_scores(variant) and run.copies.max() == 1 and not own.seeds:
        kept_rows = run.by_row(keep, False)
        classification = task.predictions[variant].classification(kept_rows, run.sample, task.samples.ids)
    return replace(
        score,
        sample_mean=float(target.series.mean()),
        unit_mean=float(means.mean()),
        unit_median=float(np.median(means)),
        sd=float(means.std(ddof=1)) if len(means) > 1 else None,
        pooled=own.pooled.value(keep) if own.pooled else None,
        classification=classification,
    )


def _by_seed(target: Estimand) -> dict[str, float] | None:
    if not isinstance(target, OverSeeds) or target.value is None:
        return None
    seeds = seeds_of(target)[0]
    if target.task.vary == "seed":
        # A seed has a score on the whole suite only if every task ran with it.
        held = {tuple(sorted(task.samples.ids.tolist())) for task in target.task.sources}
        seeds = list(held.pop()) if len(held) == 1 and target.keep.all() else []
    if len(seeds) < 2:
        return None
    return dict(zip(map(str, seeds), target.run_values[0].tolist(), strict=True))


def _note(target: Estimand, plan: Plan) -> str | None:
    keep, policy = target.keep, missing.policy(target.task, plan)
    present = target.task.scores[target.variants[0]][target.metric.name].present
    if imputed := int((keep & ~present).sum()):
        return f"{count(imputed, 'missing sample')} scored worst"
    expected = target.task.expected(target.variants[0])
    if not (left := int((expected & ~keep).sum())):
        return None
    if present[expected].all() and policy != "drop":
        return f"{count(left, 'sample')} skipped, on which {target.metric.name} is undefined"
    return f"{left:,} of {expected.sum():,} {'dropped' if policy == 'drop' else 'missing'}"


def denominators_of(task: Task) -> list[Denominator]:
    everywhere = np.logical_and.reduce([run.copies > 0 for run in task.runs.values()])
    return [
        Denominator(
            part=task.name,
            variant=name,
            expected=int(task.expected(name).sum()),
            present=int(task.present(name).sum()),
            missing=int((task.expected(name) & (run.copies == 0)).sum()),
            repeated=int((run.copies > 1).sum()),
            blank=int(((run.copies > 0) & ~task.present(name)).sum()),
            extra=int((run.sample == UNKNOWN).sum()),
            only_here=0 if task.unpaired else int(((run.copies > 0) & ~everywhere).sum()),
        )
        for name, run in task.runs.items()
    ]
