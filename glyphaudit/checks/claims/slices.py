"""Does a gain on the whole hide a loss on a part?"""

from glyphaudit import stats
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, warning
from glyphaudit.checks.rule import rule
from glyphaudit.model import Slice
from glyphaudit.model.words import count, listing, number

_ALPHA = 0.05


@rule(
    "claims.slices",
    "A gain on the whole hides no loss on a slice",
    remedy="Report that slice beside the whole.",
    idle="no --by column divides a comparison",
    needs=("variants",),
)
def slices(facts: Facts) -> Steps:
    """A model can be better overall and worse at one site, or for one group of people. With --by, a slice in
    which the candidate is worse, after Holm's correction for the number of slices, is a warning.
    """
    by_comparison: dict[tuple[str, str, str | None], list[Slice]] = {}
    for one in facts.analysis.slices:
        by_comparison.setdefault((one.part, one.metric, one.difference), []).append(one)
    for whole in facts.analysis.comparisons:
        own = by_comparison.get((whole.part, whole.metric, whole.difference), [])
        yield Outcome(examined=len(own))
        sign = 1 if whole.higher_is_better else -1
        if not own or not whole.direction_known or sign * (whole.mean.estimate or 0) <= 0:
            continue
        adjusted = stats.holm([one.mean.p for one in own], len(own) * whole.family)
        worse = [
            f"{one.value} ({number(one.mean.estimate, True)})"
            for one, p in zip(own, adjusted, strict=True)
            if p is not None and p < _ALPHA and sign * (one.mean.estimate or 0) < 0
        ]
        if worse:
            yield warning(
                "claims.slices.worse",
                f"{whole.candidate} is ahead of {whole.baseline} in {whole.metric} on the whole "
                f"({number(whole.mean.estimate, True)}), and worse where {own[0].column} is "
                f"{listing(worse, word='or')}, after correction for {count(len(own), 'slice')}",
                variants=(whole.baseline, whole.candidate),
                subject=f"{whole.metric} {whole.part}".strip(),
            )
