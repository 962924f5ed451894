"""What must be established before a claim is tested: its metric, its direction and its scale."""

from dataclasses import replace

import numpy as np

from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.judging import Judge
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.analysis.targets import Target, which_metric
from glyphaudit.meaning.direction import require_direction
from glyphaudit.meaning.measured import EQUAL
from glyphaudit.model import Question, Relation, Support, UsageError
from glyphaudit.model.sentence import quoted
from glyphaudit.model.words import interval

_WORDS = {"for": "holds", "against": "fails", "open": "is not settled"}


def require_meaning(judge: Judge, target: Target, needs_direction: bool) -> None:
    """Raise UsageError if the claim makes no sense for this metric, or a Question if it is ambiguous."""
    own = judge.estimand(target)
    if judge.relation.statistic == "median" and target.task.suite:
        raise UsageError(
            'A claim about a suite cannot say "median". For the median over tasks, give --aggregate median.'
        )
    if judge.relation.statistic == "median" and not own.has_sample_scores:
        raise UsageError(
            f"{target.metric} has no score per sample, so it has no median. Claim the value itself."
        )
    if judge.relation.directional and needs_direction:
        require_direction(own.metric)
    unscaled_tasks = own.members if isinstance(own, OverTasks) and not own.suite.ranges else ()
    for one in (own, *unscaled_tasks):
        (_require_scale if target.baseline else _require_own_scale)(judge.relation, one)
    _require_agreement(judge, target, own)
    _ask_if_own_score(judge, target, own)


def _ask_if_own_score(judge: Judge, target: Target, difference: Estimand) -> None:
    """Raise a Question if a threshold may be meant for the candidate's own score, not for the difference.

    It asks only where the claim names no baseline and the two verdicts differ.
    """
    spec, relation, (low, high) = judge.spec, judge.relation, difference.metric.range
    is_threshold = relation.kind in (">=", "<=") and not relation.scale and low <= relation.value <= high
    if (
        not (is_threshold and spec.candidate and target.baseline)
        or spec.baseline
        or judge.plan.results.baseline
    ):
        return
    own_score = judge.estimand(replace(target, baseline=""))
    as_difference, as_own = judge(difference), judge(own_score)
    if as_difference.support != as_own.support:
        own = f"{quoted(target.candidate)} has {quoted(target.metric)} {relation.kind} {relation.amount}"
        raise Question(
            f'Is the claim "{spec.text}" about the difference {difference.name}, which is '
            f"{interval(as_difference.estimate)}, or about {target.candidate}'s own {target.metric}, "
            f"which is {interval(as_own.estimate, False)}? "
            f'Give the claim a baseline, or write it as "{own}".',
            [{"baseline": target.baseline}, {"claim": own}],
        )


def _require_scale(relation: Relation, target: Estimand) -> None:
    """Raise UsageError for a margin as wide as the metric's range, which would pass anything."""
    metric, bounds = target.metric, target.metric.bounds
    unscaled = metric.percent or metric.range == (-np.inf, np.inf)
    if bounds is None and unscaled and target.is_mean and target.keep.any():
        scores = np.concatenate(target.scores)
        bounds = (0.0, 1.0) if scores.min() >= 0 and 0.1 < scores.max() <= 1 else None
    elif bounds is None and metric.percent and all((value or 0) <= 1 for value in target.values):
        bounds = (0.0, 1.0)
    if bounds is None or abs(relation.value) < bounds[1] - bounds[0]:
        return
    hint = f" For {abs(relation.value):g} in percentage points, write {relation.value / 100:g}."
    raise UsageError(
        f"The claim's margin, {relation.amount}, spans the whole range of {metric.name}, "
        f"which lies between {bounds[0]:g} and "
        f"{bounds[1]:g} in these files, so no data could decide it.{hint if bounds[1] == 1 else ''}"
    )


def _require_own_scale(relation: Relation, target: Estimand) -> None:
    """Raise UsageError for a threshold in percent on scores that are fractions, or the reverse."""
    metric, threshold, value = target.metric, relation.value, target.value
    if value is None:
        return
    low, high = metric.range
    is_percent = high == 100 or (metric.percent and low == 0)
    if is_percent and 0 < threshold < 1 and value > max(2, 10 * threshold):
        raise UsageError(
            f"{metric.name} is {value:.4g} in these files, in percent, and the threshold {relation.amount} "
            f"seems to be a fraction. Write {100 * threshold:g}, or give the scores as fractions."
        )
    is_fraction = high == 1 or (metric.percent and low == 0 and high > 100 and value <= 1)
    if not low <= threshold <= high or (is_fraction and threshold > 1):
        hint = f" For {threshold:g}%, write {threshold / 100:g}." if is_fraction and threshold > 1 else ""
        raise UsageError(
            f"The claim's threshold, {relation.amount}, is not on the scale of {metric.name}, "
            f"which is {value:.4g} in these files.{hint}"
        )


def _require_agreement(judge: Judge, target: Target, own: Estimand) -> None:
    """Raise a Question if a claim names no metric, and the metrics that fit disagree on its verdict."""
    task = target.task
    others = [] if judge.spec.metric else list(task.other_scores.get(target.variants[0], ()))
    if not target.rivals and not others:
        return
    support = judge(own).support
    readings = [(replace(target, metric=name), True) for name in target.rivals]
    with_other_scores = replace(task, scores=task.other_scores)
    readings += [(replace(target, task=with_other_scores, metric=name), False) for name in others]
    for reading, is_rival in readings:
        other = judge.estimand(reading)
        if judge.relation.statistic != "mean" and not other.has_sample_scores:
            continue
        if is_rival and judge.relation.directional and other.metric.higher_is_better is None:
            raise which_metric(judge.spec, [target.metric, *target.rivals])
        judged = judge.as_kept(other)
        contradicts = is_rival or _contradicts(judge, own, other, support, judged.support)
        if judged.support != support and contradicts:
            values = [interval(one.estimate, bool(target.baseline)) for one in (judge.as_kept(own), judged)]
            why = (
                f"It {_WORDS[support]} for {target.metric}, at {values[0]}, "
                f"and {_WORDS[judged.support]} for {reading.metric}, at {values[1]}. "
            )
            offered = dict.fromkeys([target.metric, *target.rivals, reading.metric])
            if reading.metric == EQUAL:
                raise _ask_grade_or_exact_match(judge, target, why)
            raise which_metric(judge.spec, list(offered), why)


def _ask_grade_or_exact_match(judge: Judge, target: Target, why: str) -> Question:
    prediction = next(iter(target.task.first.columns_of("prediction")), "COL")
    return Question(
        f'What is the claim "{judge.spec.text}" about? {why}Give --metric {target.metric} for that column, '
        f"or --prediction {prediction} to count the answers that equal their reference.",
        [{"metric": target.metric}, {"prediction": prediction}],
    )


def _contradicts(judge: Judge, own: Estimand, other: Estimand, first: Support, second: Support) -> bool:
    """Whether one of two metrics supports the claim and the other refutes it."""
    # A threshold means the same for both only if they have the same range and direction.
    alike = len({(one.metric.range, one.metric.higher_is_better) for one in (own, other)}) == 1
    return {first, second} == {"for", "against"} and (judge.relation.kind == "better" or alike)
