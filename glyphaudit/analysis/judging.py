"""Which side of a claim one estimand lies on, whatever its missing samples hold."""

from dataclasses import dataclass, replace

from glyphaudit import stats
from glyphaudit.analysis import missing
from glyphaudit.analysis.estimands import Estimand, Statistic
from glyphaudit.analysis.targets import Target
from glyphaudit.model import Estimate, Relation, Support
from glyphaudit.model.plan import ClaimSpec, Plan
from glyphaudit.model.words import count, number

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True)
class Judgement:
    estimate: Estimate
    support: Support
    follows: str
    by_range_guard: bool = False


@dataclass(frozen=True)
class Judge:
    """Tests one claim. `family` counts the comparisons that it covers or that were tried."""

    plan: Plan
    spec: ClaimSpec
    relation: Relation
    family: int

    def estimand(self, target: Target) -> Estimand:
        found = missing.estimand(target.task, self.plan, target.metric, *target.variants)
        return replace(found, max_drop=self.spec.max_drop)

    def level(self, target: Estimand) -> float:
        return target.level(self.family, self.spec.level)

    def bounds(self, target: Estimand) -> Bounds:
        return self.relation.bounds(target.metric.higher_is_better is not False)

    def meets(self, target: Estimand, value: float | None) -> bool | None:
        if value is None:
            return None
        (low, high), slack = self.bounds(target), target.noise
        if self.relation.strict:
            return (low is None or value > low + slack) and (high is None or value < high - slack)
        return (low is None or value >= low - slack) and (high is None or value <= high + slack)

    def as_kept(self, target: Estimand, statistic: Statistic | None = None) -> Judgement:
        """On the samples that the estimand keeps."""
        method = target.bootstrap if self.spec.interval == "bootstrap" else target.estimate
        estimate = method(statistic or self.relation.statistic, self.level(target))
        if self.spec.basis == "observed" and (met := self.meets(target, estimate.estimate)) is not None:
            follows = (
                f"The observed {target.noun} {'meets' if met else 'misses'} the claim. "
                "It says nothing about other samples."
            )
            return Judgement(estimate, "for" if met else "against", follows)
        decision = stats.decide(estimate, self.bounds(target), strict=self.relation.strict)
        follows = decision.note or _follows(estimate, decision.support, self.bounds(target))
        return Judgement(estimate, decision.support, follows, decision.by_range_guard)

    def __call__(self, target: Estimand) -> Judgement:
        """A verdict must hold however the missing samples are imputed."""
        judged = self.as_kept(target)
        if not (gaps := int(missing.gaps(target, self.plan).sum())):
            return judged
        if (extremes := missing.extremes(target, self.plan)) is None:
            follows = f"The {count(gaps, 'missing sample')} could move this value either way."
            return Judgement(judged.estimate, "open", follows)
        low, high = map(self.as_kept, extremes)
        least, most = low.estimate.estimate, high.estimate.estimate
        floor, ceiling = self.bounds(target)
        # An equivalence that fails on opposite sides holds somewhere in between.
        straddles = (
            floor is not None and ceiling is not None and (least or 0) < floor and (most or 0) > ceiling
        )
        support: Support = low.support if low.support == high.support and not straddles else "open"
        outcome = {"for": "holds under", "against": "fails under", "open": "is not settled under"}[support]
        signed = len(target.variants) > 1
        seen = missing.assumption(target)
        follows = (
            f"The claim {outcome} every imputation of the {count(gaps, 'missing sample')}{seen}: "
            f"the {target.noun} lies between {number(least, signed)} and {number(most, signed)}."
        )
        return Judgement(judged.estimate, support, follows)


def combined(sides: list[Support], whole: bool = True) -> Support:
    """A claim over several comparisons must hold for each. `whole` says that all of them were measured."""
    if "against" in sides:
        return "against"
    return "for" if whole and set(sides) == {"for"} else "open"


def _follows(estimate: Estimate, support: Support, bounds: Bounds) -> str:
    if estimate.low is None:
        return f"There is no interval, so nothing follows. {estimate.reason}"
    edge = " to ".join(f"{bound:g}" for bound in bounds if bound is not None)
    if None not in bounds:
        inside, outside, spans = "within", "outside", "is not within"
    elif bounds[1] is None:
        inside, outside, spans = "above", "below", "reaches"
    else:
        inside, outside, spans = "below", "above", "reaches"
    if support == "open":
        return f"The interval {spans} {edge}, so the data allow both answers."
    return f"The whole interval lies {inside if support == 'for' else outside} {edge}."
