"""Test a claim, under each doubt's second reading too, and say how sensitive the answer is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis import missing, pooled_notes
from glyphaudit.analysis.claim_meaning import require_meaning
from glyphaudit.analysis.comparisons import alone, compare, seed_family
from glyphaudit.analysis.doubts import Doubt
from glyphaudit.analysis.estimands import Estimand, Statistic
from glyphaudit.analysis.judging import Judge, Judgement, combined
from glyphaudit.analysis.targets import Coverage, Target
from glyphaudit.core import Task
from glyphaudit.model import (
    Alternative,
    Claim,
    ClaimTest,
    Comparison,
    Estimate,
    Influence,
    SecondReading,
    parse_relation,
)
from glyphaudit.model.plan import ClaimSpec, Plan, names
from glyphaudit.model.words import count, interval, listing, number, percent


def measure_claim(
    plan: Plan,
    spec: ClaimSpec,
    claim_id: str,
    covered: Coverage,
    made: list[Comparison],
    doubts: Sequence[Doubt],
) -> Claim:
    """The claim with no conditions yet, and so with no final verdict."""
    targets = covered.targets
    family = max(spec.family or 1, len(targets), *(seed_family(t.task) for t in targets if t.task.seeds))
    judge = Judge(plan, spec, parse_relation(spec.claim), family)
    doubts = [doubt for doubt in doubts if any(map(doubt.concerns, targets))]
    for target in targets:
        # Where a doubt leaves the claim open in any case, asking for the direction would be needless.
        require_meaning(judge, target, needs_direction=all(doubt.reread for doubt in doubts))
    tests = tuple(_test(judge, target, made) for target in targets)
    whole = bool(tests) and not covered.unmeasured
    observed = {test.observed for test in tests}
    return Claim(
        id=claim_id,
        verdict="unverified",
        observed=False if False in observed else (whole and observed == {True}) or None,
        support=combined([test.support for test in tests], whole),
        sentence=_sentence(judge, targets),
        relation=str(judge.relation),
        basis=spec.basis,
        conditions=(),
        tests=tests,
        doubts=tuple(_second_reading(judge, doubt, doubts, targets, tests, whole) for doubt in doubts),
        unmeasured=covered.unmeasured,
        variants=covered.scope,
    )


def _reread(task: Task, doubt: Doubt, doubts: list[Doubt]) -> Task:
    """A doubt that is raised for several tasks of a suite is read into all of them at once."""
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


def _sentence(judge: Judge, targets: list[Target]) -> str:
    spec, relation = judge.spec, judge.relation
    metric = listing(dict.fromkeys(target.metric for target in targets)) or spec.metric or "the score"
    baseline = targets[0].baseline if targets else spec.baseline or "the baseline"
    candidates = (
        list(dict.fromkeys(t.candidate for t in targets)) or names(spec.candidate) or ["the candidate"]
    )
    who = ("each of " if len(candidates) > 1 else "") + listing(candidates)
    units = {target.task.samples.unit for target in targets} - {"sample"}
    over = f" per {units.pop()}" if units else ""
    directions = {t.definition.higher_is_better for t in targets}
    if relation.directional and directions in ({True}, {False}):
        metric += f" ({'higher' if directions.pop() else 'lower'} is better)"
    how = f"by the {relation.statistic} difference{over}"
    subject = f"The {relation.statistic}{over} of {who} - {baseline} in {metric}"
    if targets and all(t.task.scores[t.candidate][t.metric].values is None for t in targets):
        how, subject = "over all samples", f"The difference {who} - {baseline} in {metric}"
    if suite := next((target.task.suite for target in targets), None):
        how = f"by the {suite.of(targets[0].metric).description}"
        subject = f"The difference {who} - {baseline} in {metric}, {how},"
    if targets and not baseline:
        subject = _own_score(relation.statistic, metric, who, over, targets[0])
    value = f"{relation.value:g}"
    text = {
        ">=": f"{subject} is at least {value}",
        "<=": f"{subject} is at most {value}",
        "better": f"{who} is better than {baseline} in {metric}, {how}",
        "non-inferior": f"{who} is at most {value} worse than {baseline} in {metric}, {how}",
        "equivalent": f"{who} is within {value} of {baseline} in {metric}, {how}",
    }[relation.kind]
    tasks = dict.fromkeys(target.task.name for target in targets if target.task.first.task)
    where = f", on each of {listing(f'({name})' for name in tasks)}" if len(tasks) > 1 else ""
    return text + where + (", on this test set alone." if spec.basis == "observed" else ".")


def _own_score(statistic: str, metric: str, who: str, over: str, target: Target) -> str:
    if target.task.suite:
        return f"The {metric} of {who}, by the {target.task.suite.description},"
    if target.task.scores[target.candidate][target.metric].values is None:
        return f"The {metric} of {who}"
    return f"The {statistic} {metric}{over} of {who}"


def _test(judge: Judge, target: Target, made: list[Comparison]) -> ClaimTest:
    pair = judge.estimand(target)
    judged, level = judge(pair), judge.level(pair)
    observed = judge.meets(pair, judged.estimate.estimate)
    alternatives = tuple(_alternatives(judge, pair))
    if judge.relation.directional and pair.metric.higher_is_better is None:
        follows = f"Nothing says whether a higher or a lower {target.metric} is better."
        judged, observed, alternatives = Judgement(judged.estimate, "open", follows), None, ()
    elif judged.support == "open" and not missing.gaps(pair, judge.plan).any():
        judged = replace(judged, follows=judged.follows + _to_settle(judge, pair, judged))
    key = (target.task.name, target.metric, *target.variants, level, judge.family)
    same = (c for c in made if (c.part, c.metric, c.baseline, c.candidate, c.mean.level, c.family) == key)
    measure = compare if target.baseline else alone
    return ClaimTest(
        comparison=next(same, None) or measure(pair, judge.plan, level, judge.family),
        estimate=judged.estimate,
        bounds=judge.bounds(pair),
        support=judged.support,
        observed=observed,
        measured=_measured(judge, pair, judged.estimate),
        follows=judged.follows,
        influential=_influential(pair, judge.relation.statistic),
        alternatives=alternatives,
        pooling=pooled_notes.beside_claim(pair, judged.estimate),
    )


def _measured(judge: Judge, pair: Estimand, estimate: Estimate) -> str:
    what = f"{judge.relation.statistic} of {pair.name}" if pair.is_mean else f"difference {pair.name}"
    if len(pair.variants) == 1:
        what = f"{f'{judge.relation.statistic} ' if pair.is_mean else ''}{pair.metric.name} of {pair.name}"
    units = f"{count(estimate.n, 'unit')} of {pair.unit}"
    if pair.unit in ("sample", "seed", "fold", "group"):
        units = count(estimate.n, pair.unit)
    method = "no" if estimate.low is None else f"{percent(estimate.level)} {estimate.method}"
    corrected = f", corrected for {judge.family} comparisons" if judge.family > 1 else ""
    where = f"On {pair.task.name}, the" if pair.task.first.task else "The"
    if pair.task.suite:
        where = f"In the {pair.task.suite.of(pair.metric.name).description}, the"
    if estimate.variation:
        units = f"{count(estimate.variation.seeds, 'seed')}, {units}"
    shown = interval(estimate, signed=len(pair.variants) > 1)
    return f"{where} {what} is {shown} ({method} interval{corrected}; {units})."


def _to_settle(judge: Judge, pair: Estimand, judged: Judgement) -> str:
    """What follows the sentence about an open claim."""
    estimate, advice = judged.estimate, ""
    edges = [bound for bound in judge.bounds(pair) if bound is not None]
    distance = min(abs((estimate.estimate or 0) - edge) for edge in edges)
    if judged.by_range_guard:
        is_about_mean = pair.is_mean and judge.relation.statistic == "mean"
        if is_about_mean and judge.as_kept(pair, "median").support == "for":
            advice = " The median claim is supported."
    elif estimate.variation is not None:
        advice = f" {pooled_notes.to_settle(estimate, distance)}"
    elif judge.relation.statistic == "mean" and (detectable := stats.detectable_effect(estimate)):
        needed = stats.units_needed(estimate, distance) if distance > pair.noise else None
        advice = f" These units can detect a distance of {number(detectable)} from the threshold"
        if needed and needed > estimate.n:
            advice += f"; the observed distance would need about {count(needed, 'unit')}"
        advice += "."
    if judge.relation.kind in ("non-inferior", "equivalent") and judge.meets(pair, estimate.estimate):
        advice += " For a regression gate on this fixed test set, give --basis observed."
    return advice


def _alternatives(judge: Judge, pair: Estimand) -> Iterator[Alternative]:
    found = {name: judge.as_kept(other) for name, other in _conventions(pair, judge.plan)}
    if pair.is_mean:
        statistic: Statistic = "mean" if judge.relation.statistic == "median" else "median"
        found[f"the {statistic} instead"] = judge.as_kept(pair, statistic)
    for name, judged in found.items():
        if judged.estimate.low is not None or judge.spec.basis == "observed":
            yield Alternative(name, judged.estimate, judged.support)


def _conventions(pair: Estimand, plan: Plan) -> Iterator[tuple[str, Estimand]]:
    """The other reasonable ways to compute the same comparison."""
    if not pair.keep.any() or pair.task.suite:
        return
    if pair.groups is not None:
        yield "per sample, ignoring groups", replace(pair, grouped=False, weight="sample")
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
    if not pair.is_mean or pair.keep.sum() < 2:
        return ()
    movers = stats.influence(pair.series, groups=pair.groups, statistic=statistic, weight=pair.weight)
    units = pair.task.samples.unit_names(np.flatnonzero(pair.keep)[[row for row, *_ in movers]])
    return tuple(Influence(unit, *mover[1:]) for unit, mover in zip(units, movers, strict=True))


def control_passes() -> bool:
    """The three-scene control, through the code that every claim uses: the two kinds of median differ in
    sign.
    """
    scenes, spread = np.repeat(np.arange(3), 2), np.tile([0.05, -0.05], 3)
    clean, corrupt = np.repeat([0.9, 0.5, 0.4], 2) + spread, np.repeat([0.8, 0.6, 0.3], 2) - 3 * spread
    paired = stats.paired_effect(corrupt, clean, groups=scenes, statistic="median").estimate
    medians = np.median(stats.unit_means(clean, scenes)) - np.median(stats.unit_means(corrupt, scenes))
    return paired is not None and bool(np.allclose([paired, medians], [0.1, -0.1]))
