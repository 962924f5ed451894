"""What is said after a verdict: what would settle an open claim, and what would undo a supported one."""

from collections.abc import Sequence
from dataclasses import replace

from glyphaudit import stats
from glyphaudit.analysis import missing
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.judging import Judge, Judgement
from glyphaudit.model import Estimate
from glyphaudit.model.words import count, number
from glyphaudit.stats.inputs import unit_noun
from glyphaudit.stats.power import rounded_up


def to_settle(judge: Judge, pair: Estimand, judged: Judgement) -> str:
    """Advice for an inconclusive claim, such as how many samples would decide it. It starts with a space."""
    estimate, advice = judged.estimate, ""
    distance = min(abs((estimate.estimate or 0) - edge) for edge in judged.bounds if edge is not None)
    outcome = "support" if judged.observed else "refute"
    if judged.by_range_guard:
        is_about_mean = pair.is_mean and judge.relation.statistic == "mean"
        if is_about_mean and judge.as_kept(pair, "median").support == "for":
            advice = " The median claim is supported."
    elif judged.observed is None:
        return ""
    elif estimate.variation is not None:
        advice = _more_seeds_or_samples(estimate, distance, f"If the {pair.noun} holds", outcome)
    elif judge.relation.statistic == "mean" and (detectable := stats.detectable_effect(estimate)):
        noun, size = unit_noun(estimate.unit), f"about {number(detectable)}"
        is_from_zero = len(pair.variants) > 1 and not judge.relation.value
        what = f"a difference of {size}" if is_from_zero else f"a {pair.noun} {size} from the threshold"
        advice = f" {count(estimate.n, noun)} can detect {what}."
        needed = stats.units_needed(estimate, distance) if distance > pair.noise else None
        if needed and needed > estimate.n:
            enough = count(rounded_up(needed), noun)
            advice += f" If the observed {pair.noun} holds, about {enough} would {outcome} the claim."
    if judge.relation.kind in ("non-inferior", "equivalent") and judged.observed:
        advice += " For a regression gate on this fixed test set, give --basis observed."
    return advice


def _more_seeds_or_samples(estimate: Estimate, distance: float, condition: str, outcome: str) -> str:
    seeds, units = stats.seeds_or_samples_needed(estimate, distance)
    noun = unit_noun(estimate.unit)
    if not seeds and not units:
        return f" {condition}, it would take both more seeds and more {noun}s to {outcome} the claim."
    needed = {"seed": seeds, noun: units}
    enough = " or ".join(count(n, what) for what, n in needed.items() if n)
    useless = "".join(f"; more {what}s would not" for what, n in needed.items() if not n)
    return f" {condition}, about {enough} would {outcome} the claim{useless}."


def if_chosen_afterwards(
    judge: Judge, pair: Estimand, judged: Judgement, others: Sequence[float | None]
) -> str:
    """A note if the claim holds, but would not once corrected for every variant that beats the baseline.

    `others` are the scores of the variants that no claim names. One with no score counts as beating it.
    """
    is_lead = judge.relation.kind in ("better", "higher", "lower")
    if not is_lead or judged.support != "for" or judge.spec.basis == "observed":
        return ""
    task, metric, baseline = pair.task, pair.metric.name, pair.variants[0]
    rest = [name for name, own in task.scores.items() if metric in own and name not in pair.variants]
    scores = [*others, *(missing.estimand(task, judge.plan, metric, name).value for name in rest)]
    sign, to_beat = 1 if judged.bounds[1] is None else -1, pair.values[0] or 0.0
    ahead = 1 + sum(score is None or sign * (score - to_beat) > 0 for score in scores)
    if ahead <= judge.family or replace(judge, family=ahead)(pair).support == "for":
        return ""
    outcome = "the claim is inconclusive"
    if judge.relation.strict and (p := (judged.estimate.p or 0) * ahead) > 1 - judge.spec.level:
        outcome = f"p = {min(1, p):.2g}"
    return (
        f" If this pair was chosen after seeing the scores, {outcome}, "
        f"since {ahead:,} variants {'may ' if None in scores else ''}outscore {baseline}."
    )
