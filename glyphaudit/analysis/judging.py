"""Decide whether one score or difference meets a claim, allowing for any missing samples."""

from dataclasses import dataclass, replace

from glyphaudit import stats
from glyphaudit.analysis import missing, relative
from glyphaudit.analysis.amounts import on_files_scale
from glyphaudit.analysis.estimands import Estimand, Statistic
from glyphaudit.analysis.targets import Target
from glyphaudit.model import Estimate, Relation, Support
from glyphaudit.model.plan import ClaimSpec, Plan
from glyphaudit.model.words import count, interval, number
from glyphaudit.stats.inputs import shifted

Bounds = tuple[float | None, float | None]
_UNDER_IMPUTATION = {"for": "holds whatever", "against": "fails whatever", "open": "may depend on what"}


@dataclass(frozen=True)
class Judgement:
    estimate: Estimate
    support: Support
    follows: str
    """The conclusion, in a sentence or two."""
    bounds: Bounds
    """The claimed range, on the scale of `estimate`."""
    observed: bool | None
    """Whether the estimate itself meets the claim."""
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

    def as_kept(self, target: Estimand, statistic: Statistic | None = None) -> Judgement:
        """The judgement on the samples that have results, with no imputation of the missing ones."""
        statistic, relation = statistic or self.relation.statistic, on_files_scale(self.relation, target)
        bounds = relation.bounds(target.metric.higher_is_better is not False)
        if relation.scale:
            return self._relative(target, statistic, bounds)
        return self._decided(target, self._estimate(target, statistic), bounds)

    def _estimate(self, target: Estimand, statistic: Statistic) -> Estimate:
        method = target.bootstrap if self.spec.interval == "bootstrap" else target.estimate
        return method(statistic, self.level(target))

    def _decided(self, target: Estimand, estimate: Estimate, bounds: Bounds) -> Judgement:
        met = _meets(estimate.estimate, bounds, target.noise, self.relation.strict)
        if self.spec.basis == "observed" and met is not None:
            follows = (
                f"The observed {target.noun} {'meets' if met else 'misses'} the claim. "
                "This says nothing about other samples."
            )
            return Judgement(estimate, "for" if met else "against", follows, bounds, met)
        decision = stats.decide(estimate, bounds, strict=self.relation.strict)
        follows = decision.note or _follows(estimate, decision.support, bounds)
        return Judgement(estimate, decision.support, follows, bounds, met, decision.by_range_guard)

    def _relative(self, pair: Estimand, statistic: Statistic, shares: Bounds) -> Judgement:
        """The judgement of a claim whose bounds are `shares` of the baseline. Each is tested separately."""
        plain, baseline = (
            self._estimate(pair, statistic),
            self._estimate(pair.each_side[0], statistic),
        )
        size = baseline.estimate or 0.0
        holds_zero = (
            baseline.low is not None and baseline.high is not None and baseline.low <= 0 <= baseline.high
        )
        if plain.estimate is None or not size or (holds_zero and self.spec.basis == "interval"):
            follows = (
                f"The baseline, at {interval(baseline, signed=False)}, may be zero, "
                "so a percentage of it means nothing. Write the margin as a plain number."
            )
            low, high = (None if share is None else share * abs(size) for share in shares)
            return Judgement(plain, "open", follows, (low, high), None)
        edges: list[float | None] = [None, None]
        tests: list[tuple[Judgement, float]] = []
        for end, share in enumerate(shares):
            if share is None:
                continue
            factor = relative.factor_for(share, size)
            scaled = self._estimate(relative.with_baseline_times(pair, factor), statistic)
            # Moving the interval and its threshold together shows the test on the scale of the files.
            edges[end] = edge = plain.estimate - (scaled.estimate or 0.0)
            bounds = (None, edge) if end else (edge, None)
            tests.append((self._decided(pair, shifted(scaled, edge), bounds), factor))
        judged, factor = min(tests, key=lambda test: _weakest_first(test[0]))
        ratio = None if statistic == "median" else relative.ratio(pair, statistic, self.level(pair), factor)
        follows = (
            f"{judged.follows} The margin is {100 * abs(factor - 1):.6g}% of the baseline's {number(size)}."
        )
        if ratio and self.spec.basis == "interval":
            follows += f" The ratio {' / '.join(pair.variants[::-1])} is {interval(ratio, signed=False)}."
        return replace(judged, follows=follows, bounds=(edges[0], edges[1]))

    def __call__(self, target: Estimand) -> Judgement:
        """The judgement of one target, which must hold however the missing samples are imputed."""
        judged = self.as_kept(target)
        if not (gaps := int(missing.gaps(target, self.plan).sum())):
            return judged
        if (extremes := missing.extremes(target, self.plan)) is None:
            follows = f"The {count(gaps, 'missing sample')} could move this value either way."
            return replace(judged, support="open", follows=follows, by_range_guard=False)
        low, high = map(self.as_kept, extremes)
        least, most = low.estimate.estimate, high.estimate.estimate
        floor, ceiling = judged.bounds
        # An equivalence that fails on opposite sides holds somewhere in between.
        straddles = (
            floor is not None and ceiling is not None and (least or 0) < floor and (most or 0) > ceiling
        )
        support: Support = low.support if low.support == high.support and not straddles else "open"
        signed = len(target.variants) > 1
        seen = missing.assumption(target)
        follows = (
            f"The claim {_UNDER_IMPUTATION[support]} the {count(gaps, 'missing sample')} would score{seen}: "
            f"the {target.noun} lies between {number(least, signed)} and {number(most, signed)}."
        )
        return replace(judged, support=support, follows=follows, by_range_guard=False)


def combined(sides: list[Support], whole: bool = True) -> Support:
    """The support for a claim over several comparisons, which must hold for each.

    `whole` says that all of them were measured.
    """
    if "against" in sides:
        return "against"
    return "for" if whole and set(sides) == {"for"} else "open"


def _meets(value: float | None, bounds: Bounds, noise: float, strict: bool) -> bool | None:
    """Whether `value` lies within the bounds. Within `noise` of one, it counts as lying on it."""
    if value is None:
        return None
    low, high = bounds
    if strict:
        return (low is None or value > low + noise) and (high is None or value < high - noise)
    return (low is None or value >= low - noise) and (high is None or value <= high + noise)


def _weakest_first(judged: Judgement) -> tuple[int, float]:
    """A sort key for the ends of an equivalence: the one that decides it comes first."""
    edge = next(bound for bound in judged.bounds if bound is not None)
    return ("against", "open", "for").index(judged.support), abs((judged.estimate.estimate or 0) - edge)


def _follows(estimate: Estimate, support: Support, bounds: Bounds) -> str:
    if estimate.low is None:
        return f"Without an interval the claim cannot be decided. {estimate.reason}"
    edge = " to ".join(f"{bound:g}" for bound in bounds if bound is not None)
    if None not in bounds:
        inside, outside, spans = "within", "outside", "is not within"
    elif bounds[1] is None:
        inside, outside, spans = "above", "below", "includes"
    else:
        inside, outside, spans = "below", "above", "includes"
    if support == "open":
        return f"The interval {spans} {edge}, so the claim may be true or false."
    if support == "against":
        return f"The whole interval lies {outside} {edge}, which contradicts the claim."
    return f"The whole interval lies {inside} {edge}."
