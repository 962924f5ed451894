"""A claim, and what was measured for it, in words."""

from glyphaudit.analysis.amounts import on_files_scale
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.judging import Judge
from glyphaudit.analysis.targets import Target
from glyphaudit.model import Estimate
from glyphaudit.model.plan import names
from glyphaudit.model.relation import quantile_of
from glyphaudit.model.words import count, interval, listing, percent
from glyphaudit.stats.inputs import unit_noun


def claim_sentence(judge: Judge, targets: list[Target]) -> str:
    """The claim as it is tested, with every choice spelt out.

    Review records store this sentence to recognise a claim, so its wording must not change.
    """
    spec, relation = judge.spec, judge.relation
    metric = listing(dict.fromkeys(target.metric for target in targets)) or spec.metric or "the score"
    directions = {target.definition.higher_is_better for target in targets}
    if relation.directional and directions in ({True}, {False}):
        metric += f" ({'higher' if directions.pop() else 'lower'} is better)"
    who = _each([target.candidate for target in targets] or [*names(spec.candidate)]) or "the candidate"
    baseline = _each([target.baseline for target in targets])
    if not targets and not relation.own:
        baseline = spec.baseline or "the baseline"
    subject, how = _subject(relation.statistic, metric, who, baseline, targets)
    amount = _amount(judge, targets)
    by = "" if relation.strict else f" by at least {amount}"
    text = {
        ">=": f"{subject} is at least {amount}",
        "<=": f"{subject} is at most {amount}",
        "better": f"{who} is better than {baseline} in {metric}{by}, {how}",
        "higher": f"{who} has higher {metric} than {baseline}{by}, {how}",
        "lower": f"{who} has lower {metric} than {baseline}{by}, {how}",
        "non-inferior": f"{who} is at most {amount} worse than {baseline} in {metric}, {how}",
        "equivalent": f"{who} is within {amount} of {baseline} in {metric}, {how}",
    }[relation.kind]
    tasks = dict.fromkeys(target.task.name for target in targets if target.task.first.task)
    where = f", on each of {listing(f'({name})' for name in tasks)}" if len(tasks) > 1 else ""
    return text + where + (", on this test set alone." if spec.basis == "observed" else ".")


def _each(variants: list[str]) -> str:
    distinct = dict.fromkeys(variants)
    return ("each of " if len(distinct) > 1 else "") + listing(distinct)


def _amount(judge: Judge, targets: list[Target]) -> str:
    """The claim's margin as it was written, and in brackets as it is tested where that differs."""
    relation = judge.relation
    if not relation.scale:
        return f"{relation.value:g}"
    tested = {on_files_scale(relation, judge.estimand(target)) for target in targets}
    if any(one.scale for one in tested):
        return f"{100 * relation.value:g}% (relative)"
    values = {one.value for one in tested}
    is_fraction = values == {relation.value}
    return f"{relation.amount} ({relation.value:g})" if is_fraction else relation.amount


def _subject(statistic: str, metric: str, who: str, baseline: str, targets: list[Target]) -> tuple[str, str]:
    """What a threshold is about, and the phrase that says how two variants are compared."""
    units = {target.task.samples.unit for target in targets} - {"sample"}
    over = f" per {units.pop()}" if units and not quantile_of(statistic) else ""
    suite = targets[0].task.suite if targets else None
    is_mean = not targets or any(t.task.scores[t.candidate][t.metric].values is not None for t in targets)
    if not baseline:
        if suite:
            return f"The {metric} of {who}, by the {suite.description},", ""
        return f"The {f'{statistic} {metric}{over}' if is_mean else metric} of {who}", ""
    difference = f"{who} - {baseline} in {metric}"
    if suite:
        how = f"by the {suite.of(targets[0].metric).description}"
        return f"The difference {difference}, {how},", how
    if not is_mean:
        return f"The difference {difference}", "over all samples"
    if quantile_of(statistic) or any(target.task.unpaired for target in targets):
        how = f"by each variant's {statistic}"
        return f"The difference {difference}, {how},", how
    return f"The {statistic}{over} of {difference}", f"by the {statistic} difference{over}"


def measured_sentence(judge: Judge, pair: Estimand, estimate: Estimate) -> str:
    """The estimate, with its interval, method and number of samples."""
    statistic = judge.relation.statistic
    if len(pair.variants) == 1:
        what = f"{f'{statistic} ' if pair.is_mean else ''}{pair.metric.name} of {pair.name}"
    elif quantile_of(statistic) or (pair.task.unpaired and pair.has_sample_scores):
        what = f"difference in {statistic}, {pair.name},"
    else:
        what = f"{statistic} of {pair.name}" if pair.is_mean else f"difference {pair.name}"
    size = count(estimate.n, noun := unit_noun(estimate.unit))
    if noun != estimate.unit:
        size += f" by {estimate.unit}"
    if estimate.variation:
        size = f"{count(estimate.variation.seeds, 'seed')}, {size}"
    method = "no" if estimate.low is None else f"{percent(estimate.level)} {estimate.method}"
    corrected = f", corrected for {judge.family} comparisons" if judge.family > 1 else ""
    where = f"On {pair.task.name}, the" if pair.task.first.task else "The"
    if pair.task.suite:
        where = f"In the {pair.task.suite.of(pair.metric.name).description}, the"
    shown = interval(estimate, signed=len(pair.variants) > 1)
    return f"{where} {what} is {shown} ({method} interval{corrected}; {size})."
