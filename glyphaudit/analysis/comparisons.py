"""Paired differences, corrected as a family where several are tried."""

import math
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from glyphaudit import stats
from glyphaudit.analysis import missing
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.pooled_notes import with_notes
from glyphaudit.core import Task
from glyphaudit.model import Comparison, Score, Slice, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import count, listing, number
from glyphaudit.storage import progress

MOST_SLICES = 200
MOST_VARIANTS_IN_PAIRS = 50
"""Up to this many variants, every pair is listed."""


def planned_pairs(task: Task, plan: Plan) -> tuple[list[tuple[str, str]], bool]:
    """The (baseline, candidate) pairs to compare, and whether their intervals are corrected together."""
    baseline = task.baseline or next(iter(task.runs), "")
    others = [name for name in task.runs if name != baseline]
    if task.seeds:
        return [(baseline, name) for name in others if task.seeds.candidate in (None, name)], True
    declared = [(pair.baseline, pair.candidate) for pair in plan.comparisons]
    claimed = [
        (c.baseline, one) for c in plan.claims if c.baseline and not c.seeds for one in names(c.candidate)
    ]
    if declared or (claimed and len(others) < 2):
        return list(dict.fromkeys(declared + claimed)), False
    return [(b, a) if (b, a) in claimed else (a, b) for a, b in combinations([baseline, *others], 2)], True


def seed_family(task: Task) -> int:
    """How many comparisons to correct for: one for each variant but the baseline, or --family if more."""
    assert task.seeds is not None
    return max(task.seeds.family or 1, len(task.runs) - 1)


def _pairs_with(metric: str, task: Task, plan: Plan, pairs: list[tuple[str, str]]) -> list[Estimand]:
    usable = (pair for pair in pairs if all(metric in task.scores.get(name, ()) for name in pair))
    return [missing.estimand(task, plan, metric, *pair) for pair in usable]


def _reported_pairs(task: Task, pairs: list[tuple[str, str]], scores: list[Score]) -> list[tuple[str, str]]:
    """The pairs to report.

    With very many variants, only pairs that include the baseline or the leader are kept. In a task of a
    suite, only those that include the baseline.
    """
    in_suite = any(score.suite for score in scores)
    if task.seeds or (len(task.runs) <= MOST_VARIANTS_IN_PAIRS and not in_suite):
        return pairs
    leader = next((score.variant for score in scores if score.rank == 1 and not in_suite), None)
    wanted = {task.baseline or next(iter(task.runs)), leader}
    return [pair for pair in pairs if pair[0] in wanted or pair[1] in wanted]


def comparisons_of(task: Task, plan: Plan, scores: list[Score]) -> list[Comparison]:
    found = []
    planned, one_family = planned_pairs(task, plan)
    for metric in progress.counted(task.metrics, "comparing"):
        own = [score for score in scores if score.metric == metric]
        pairs = _pairs_with(
            metric, task, plan, _reported_pairs(task, planned, own) if one_family else planned
        )
        family = max(math.comb(len(own), 2), 1) if one_family else 1
        if task.seeds:
            family = seed_family(task)
        made = [
            compare(pair, plan, pair.level(family), family)
            for pair in progress.counted(pairs, f"comparing by {metric}")
        ]
        if family > 1:
            adjusted = stats.holm([comparison.mean.p for comparison in made], family)
            made = [replace(comparison, holm_p=p) for comparison, p in zip(made, adjusted, strict=True)]
        found += made
    return found


def own_score(own: Estimand, plan: Plan, level: float, family: int) -> Comparison:
    """One variant's score in the form of a comparison, for a claim that has no baseline."""
    comparison = _estimated(own, level, family)
    if own.is_mean and own.keep.any() and not own.task.suite:
        comparison = replace(comparison, median=own.estimate("median", level))
    return replace(comparison, filled=_imputed_range(own, plan))


def any_pair(task: Task, plan: Plan, metric: str, baseline: str, candidate: str) -> Comparison:
    """The comparison of a pair that is picked from the ranking, corrected for all possible pairs."""
    family = math.comb(sum(metric in own for own in task.scores.values()), 2)
    family = max(family, seed_family(task)) if task.seeds else family
    pair = missing.estimand(task, plan, metric, baseline, candidate)
    return compare(pair, plan, pair.level(family), family)


def compare(pair: Estimand, plan: Plan, level: float, family: int) -> Comparison:
    """The difference between two variants, with its interval, its other summaries and its notes."""
    comparison = _estimated(pair, level, family)
    mean, effect = comparison.mean, abs(comparison.mean.estimate or 0)
    is_open = mean.low is not None and mean.high is not None and mean.low <= 0 <= mean.high
    # Finding the sample size that is needed is slow, and of no use for each pair of very many variants.
    is_planned = is_open and effect > pair.noise and family <= math.comb(MOST_VARIANTS_IN_PAIRS, 2)
    comparison = replace(
        comparison,
        detectable=stats.detectable_effect(mean) if is_open else None,
        units_needed=stats.units_needed(mean, effect) if is_planned else None,
        notes=_missing_note(pair),
    )
    if pair.keep.any() and pair.is_mean:
        comparison = _with_summaries(comparison, pair, level)
    elif pair.keep.any() and pair.has_sample_scores:
        comparison = replace(comparison, difference_of_medians=pair.estimate("median", level).estimate)
    return with_notes(_with_missing_bounds(comparison, pair, plan), pair)


def _estimated(pair: Estimand, level: float, family: int) -> Comparison:
    task, two = pair.task, len(pair.variants) > 1
    nothing = pair.without_interval(None, level, "The variants share no sample.")
    return Comparison(
        metric=pair.metric.name,
        difference=pair.name,
        baseline=pair.variants[0] if two else "",
        candidate=pair.variants[-1],
        part=task.name,
        task=task.first.task,
        filter=task.first.filter,
        unit=pair.unit,
        n_samples=int(pair.keep.sum()),
        n_units=pair.n_units,
        higher_is_better=pair.metric.higher_is_better is not False,
        direction_known=pair.metric.higher_is_better is not None,
        baseline_mean=pair.values[0] if two else None,
        candidate_mean=pair.values[-1],
        mean=pair.estimate("mean", level) if pair.keep.any() else nothing,
        family=family,
    )


def _missing_note(pair: Estimand) -> tuple[str, ...]:
    lacking = missing.lacking(pair)
    if not lacking.any():
        return ()
    if (lacking & pair.keep).any():
        return (f"Missing results are scored worst in {count(int(lacking.sum()), 'sample')}.",)
    return (f"{lacking.sum():,} of {count(len(lacking), 'sample')} are dropped, since a variant lacks them.",)


def _with_summaries(comparison: Comparison, pair: Estimand, level: float) -> Comparison:
    """The comparison with its medians, group average, bootstrap and McNemar's test added."""
    a, b = pair.scores
    means_a, means_b = stats.group_means(a, pair.groups), stats.group_means(b, pair.groups)
    median, of_medians = pair.estimate("median", level), float(np.median(means_b) - np.median(means_a))
    group_average, sample_mean = float((means_b - means_a).mean()), float((b - a).mean())
    notes = list(comparison.notes)
    if unequal := abs(group_average - sample_mean) > pair.noise:
        notes.append(
            f"Groups differ in size: the mean difference is {number(sample_mean, True)} over samples, "
            f"and {number(group_average, True)} with each group weighted equally."
        )
    three = {
        "the median of differences": median.estimate,
        "the difference of medians": of_medians,
        "the mean difference": comparison.mean.estimate,
    }
    if len({value > 0 for value in three.values() if value is not None and abs(value) > pair.noise}) > 1:
        told = listing(f"{name} is {number(value, True)}" for name, value in three.items())
        notes.append(f"The summaries disagree in sign: {told}.")
    return replace(
        comparison,
        median=median,
        difference_of_medians=of_medians,
        group_average=group_average if unequal else None,
        bootstrap=None if pair.strata is None else pair.bootstrap(level=level),
        mcnemar=stats.mcnemar(a, b) if pair.task.vary == "sample" and not pair.task.by_run else None,
        notes=tuple(notes),
    )


def _imputed_range(target: Estimand, plan: Plan) -> tuple[float, float] | None:
    """The lowest and highest value over the imputations of the missing samples, if there are any."""
    extremes = missing.extremes(target, plan) if missing.gaps(target, plan).any() else None
    low, high = (one.value for one in extremes) if extremes else (None, None)
    return None if low is None or high is None else (low, high)


def _with_missing_bounds(comparison: Comparison, pair: Estimand, plan: Plan) -> Comparison:
    if missing.policy(pair.task, plan) == "error" or not (filled := _imputed_range(pair, plan)):
        return comparison
    note = (
        f"Whatever the missing results are{missing.assumption(pair)}, "
        f"the {'mean ' if pair.is_mean else ''}difference lies between "
        f"{number(filled[0], True)} and {number(filled[1], True)}."
    )
    return replace(comparison, filled=filled, notes=(*comparison.notes, note))


def slices_of(task: Task, plan: Plan) -> list[Slice]:
    """The results for each value of --by: the differences, or with no pair each variant's score."""
    column = plan.samples.by
    if column is None or task.vary == "seed":
        return []
    codes, values = task.samples.columns[column].factorize(sort=True)
    if len(values) > MOST_SLICES:
        raise UsageError(f'--by "{column}" gives {len(values):,} slices; the most is {MOST_SLICES}.')
    found, pairs = [], _reported_pairs(task, planned_pairs(task, plan)[0], [])
    for metric in task.metrics:
        having = {name: own[metric] for name, own in task.scores.items() if metric in own}
        asked = plan.results.metric or metric in plan.metrics
        if not asked and not any(one.metric.primary for one in having.values()):
            continue
        wholes = _pairs_with(metric, task, plan, pairs) or [
            missing.estimand(task, plan, metric, n) for n in having
        ]
        found += [
            _slice(whole.among(codes == code), column, value)
            for code, value in enumerate(progress.counted(values, "slicing"))
            for whole in wholes
        ]
    # A slice that some task lacks has no aggregate.
    return [one for one in found if not task.suite or one.mean.estimate is not None]


def _slice(target: Estimand, column: str, value: str) -> Slice:
    paired = len(target.variants) == 2
    return Slice(
        column=column,
        value=value,
        variant=None if paired else target.name,
        difference=target.name if paired else None,
        metric=target.metric.name,
        part=target.task.name,
        n_samples=int(target.keep.sum()),
        mean=target.estimate(),
    )
