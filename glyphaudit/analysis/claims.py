"""Test a claim, test it again under each doubt, and say how sensitive the answer is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis import advice, missing, pooled_notes
from glyphaudit.analysis.amounts import on_files_scale, require_clear_amount
from glyphaudit.analysis.claim_meaning import require_meaning
from glyphaudit.analysis.comparisons import compare, own_score, seed_family
from glyphaudit.analysis.doubts import Doubt
from glyphaudit.analysis.estimands import Estimand, Statistic
from glyphaudit.analysis.judging import Judge, combined
from glyphaudit.analysis.sentences import claim_sentence, measured_sentence
from glyphaudit.analysis.targets import Coverage, Target
from glyphaudit.core import Task
from glyphaudit.model import (
    Alternative,
    Claim,
    ClaimTest,
    Comparison,
    Influence,
    SecondReading,
    UsageError,
    parse_relation,
)
from glyphaudit.model.methods import UNGROUPED
from glyphaudit.model.plan import ClaimSpec, Plan
from glyphaudit.model.relation import quantile_of
from glyphaudit.stats.inputs import pass_score


def measure_claim(
    plan: Plan,
    spec: ClaimSpec,
    claim_id: str,
    covered: Coverage,
    made: list[Comparison],
    doubts: Sequence[Doubt],
) -> Claim:
    """The claim with its test results. Its conditions, and so its final verdict, are added by the checks."""
    targets = covered.targets
    judge = Judge(plan, spec, parse_relation(spec.claim), _family(spec, covered))
    doubts = [doubt for doubt in doubts if any(map(doubt.concerns, targets))]
    for target in targets:
        # Where a doubt leaves the claim open in any case, asking for the direction would be needless.
        _require_meaning(judge, target, needs_direction=all(doubt.reread for doubt in doubts))
    tests = tuple(_test(judge, target, made, covered) for target in targets)
    whole = bool(tests) and not covered.unmeasured
    observed = {test.observed for test in tests}
    if any(test.support == "against" for test in tests):
        doubts = [doubt for doubt in doubts if doubt.lifts_refutation]
    return Claim(
        id=claim_id,
        verdict="unverified",
        observed=False if False in observed else (whole and observed == {True}) or None,
        support=combined([test.support for test in tests], whole),
        sentence=claim_sentence(judge, targets),
        relation=str(judge.relation),
        basis=spec.basis,
        conditions=(),
        tests=tests,
        doubts=tuple(_second_reading(judge, doubt, doubts, targets, tests, whole) for doubt in doubts),
        unmeasured=covered.unmeasured,
        variants=covered.scope,
    )


def _family(spec: ClaimSpec, covered: Coverage) -> int:
    """How many comparisons the level is corrected for.

    Tests that a sentence names must all hold, so only a declared family corrects them.
    """
    experiments = [target.task for target in covered.targets if target.task.seeds]
    if covered.named:
        return max([spec.family or 1, *(task.seeds.family or 1 for task in experiments if task.seeds)])
    return max(spec.family or 1, len(covered.targets), *map(seed_family, experiments))


def _require_meaning(judge: Judge, target: Target, needs_direction: bool) -> None:
    relation, own = judge.relation, judge.estimand(target)
    if quantile_of(relation.statistic) and not own.has_sample_scores:
        whole = f"The {target.metric} of a suite" if target.task.suite else target.metric
        raise UsageError(f"{whole} has no score per sample, so it has no {relation.statistic}.")
    require_clear_amount(
        relation, own, judge.spec.text, lambda one: replace(judge, relation=one)(own).support
    )
    require_meaning(replace(judge, relation=on_files_scale(relation, own)), target, needs_direction)


def _reread(task: Task, doubt: Doubt, doubts: list[Doubt]) -> Task:
    """The task as the doubt would read it. In a suite, all tasks with the same doubt change together."""
    task, done = doubt.applied(task), set(doubt.tasks)
    for other in doubts if task.suite else ():
        if other.finding.code == doubt.finding.code and done.isdisjoint(other.tasks):
            task = other.applied(task)
            done.update(other.tasks)
    return task


def _second_reading(
    judge: Judge,
    doubt: Doubt,
    doubts: list[Doubt],
    targets: list[Target],
    tests: tuple[ClaimTest, ...],
    whole: bool,
) -> SecondReading:
    """The result of testing the claim again, with the files read as the doubt suspects they should be."""
    if doubt.reread is None:
        return SecondReading(
            finding=doubt.finding.key, reading=doubt.reading, settled_by=doubt.finding.remedy
        )
    sides, shown, repeated = [], None, 0
    for position, (target, test) in enumerate(zip(targets, tests, strict=True)):
        if not doubt.concerns(target):
            sides.append(test.support)
            continue
        task = _reread(target.task, doubt, doubts)
        if not all(target.metric in task.scores.get(name, ()) for name in target.variants):
            sides.append("open")
            continue
        judged = judge(judge.estimand(replace(target, task=task)))
        sides.append(judged.support)
        if shown is None or judged.support != test.support:
            shown, repeated = judged.estimate, position
    return SecondReading(
        finding=doubt.finding.key,
        reading=doubt.reading,
        settled_by=doubt.finding.remedy,
        support=combined(sides, whole),
        estimate=shown,
        test=repeated,
        options=doubt.options,
    )


def _test(judge: Judge, target: Target, made: list[Comparison], covered: Coverage) -> ClaimTest:
    pair = judge.estimand(target)
    judged, level = judge(pair), judge.level(pair)
    alternatives = tuple(_alternatives(judge, pair))
    if judge.relation.directional and pair.metric.higher_is_better is None:
        follows = f"Nothing says whether a higher or a lower {target.metric} is better."
        judged, alternatives = replace(judged, support="open", follows=follows, observed=None), ()
    elif judged.support == "open" and not missing.gaps(pair, judge.plan).any():
        judged = replace(judged, follows=judged.follows + advice.to_settle(judge, pair, judged))
    elif covered.named and len({one.variants for one in covered.targets}) == 1:
        note = advice.if_chosen_afterwards(judge, pair, judged, covered.others)
        judged = replace(judged, follows=judged.follows + note)
    key = (target.task.name, target.metric, *target.variants, level, judge.family)
    same = (c for c in made if (c.part, c.metric, c.baseline, c.candidate, c.mean.level, c.family) == key)
    measure = compare if target.baseline else own_score
    return ClaimTest(
        comparison=next(same, None) or measure(pair, judge.plan, level, judge.family),
        estimate=judged.estimate,
        bounds=judged.bounds,
        support=judged.support,
        observed=judged.observed,
        measured=measured_sentence(judge, pair, judged.estimate),
        follows=judged.follows,
        influential=_influential(pair, judge.relation.statistic),
        alternatives=alternatives,
        pooling=pooled_notes.variation_note(pair, judged.estimate),
    )


def _alternatives(judge: Judge, pair: Estimand) -> Iterator[Alternative]:
    found = {name: judge.as_kept(other) for name, other in _conventions(pair, judge.plan)}
    if pair.has_sample_scores and judge.relation.statistic == "median":
        found["the mean instead"] = judge.as_kept(pair, "mean")
    elif pair.has_sample_scores and judge.relation.statistic == "mean" and not _is_pass_or_fail(pair):
        found["the median instead"] = judge.as_kept(pair, "median")
    for name, judged in found.items():
        if judged.estimate.low is not None or judge.spec.basis == "observed":
            yield Alternative(name, judged.estimate, judged.support)


def _is_pass_or_fail(pair: Estimand) -> bool:
    """Whether each independent sample either passes or fails, so that a median says nothing."""
    return pair.groups is None and pass_score(*pair.scores, bounds=pair.metric.bounds) is not None


def _conventions(pair: Estimand, plan: Plan) -> Iterator[tuple[str, Estimand]]:
    """The other reasonable ways to compute the same comparison."""
    if not pair.keep.any() or pair.task.suite:
        return
    if pair.groups is not None:
        yield UNGROUPED, replace(pair, grouped=False, weight="sample")
        if pair.is_mean and len(set(np.bincount(pair.groups).tolist()) - {0}) > 1:
            by_group = pair.weight == "sample"
            other = replace(pair, weight="group") if by_group else replace(pair, weight="sample")
            yield f"each {other.weight} weighted equally", other
    task = pair.task
    offered = {name: task.predictions[name].conventions() for name in pair.variants}
    conventions = dict.fromkeys(name for own in offered.values() for name in own)
    for name in conventions if pair.is_mean and not task.by_run else ():
        changed = {variant: own[name] for variant, own in offered.items() if name in own}
        yield name, missing.estimand(task.under(changed), plan, pair.metric.name, *pair.variants)
    has_gaps = missing.policy(task, plan) != "worst" and missing.gaps(pair, plan).any()
    if has_gaps and (worst := missing.scored_worst(pair)):
        yield "missing samples scored worst", worst


def _influential(pair: Estimand, statistic: Statistic) -> tuple[Influence, ...]:
    """The samples or groups whose removal moves the estimate most."""
    if not pair.is_mean or quantile_of(statistic) or pair.keep.sum() < 2:
        return ()
    movers = stats.influence(pair.series, groups=pair.groups, statistic=statistic, weight=pair.weight)
    names = pair.task.samples.unit_names(np.flatnonzero(pair.keep)[[row for row, *_ in movers]])
    return tuple(Influence(name, *mover[1:]) for name, mover in zip(names, movers, strict=True))


def control_passes() -> bool:
    """A self-test of the statistics: whether a built-in example of three scenes gives its known answer.

    In it, the median of the differences and the difference of the medians have opposite signs.
    """
    scenes, spread = np.repeat(np.arange(3), 2), np.tile([0.05, -0.05], 3)
    clean, corrupt = np.repeat([0.9, 0.5, 0.4], 2) + spread, np.repeat([0.8, 0.6, 0.3], 2) - 3 * spread
    paired = stats.paired_effect(corrupt, clean, groups=scenes, statistic="median").estimate
    medians = np.median(stats.group_means(clean, scenes)) - np.median(stats.group_means(corrupt, scenes))
    return paired is not None and bool(np.allclose([paired, medians], [0.1, -0.1]))
