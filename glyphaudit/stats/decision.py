"""Where an interval lies against a claimed range."""

import math

from msgspec import Struct

from glyphaudit.model import Estimate, Support
from glyphaudit.model.methods import MCNEMAR
from glyphaudit.model.words import count
from glyphaudit.stats.inputs import NOISE, unit_noun
from glyphaudit.stats.power import groups_to_survive, rounded_up


class Decision(Struct, frozen=True):
    support: Support
    note: str | None = None
    """Set where a guard turned "for" or "against" into "open"."""
    by_range_guard: bool = False
    """Whether that guard was the range guard. The note then says how much data would settle the claim."""


class _Side(Struct, frozen=True):
    """The statement that the true value lies above `threshold`, or below it."""

    threshold: float
    above: bool
    strict: bool
    noise: float

    def cleared_by(self, low: float | None, high: float | None) -> bool:
        """Whether the interval from `low` to `high` lies wholly on this side."""
        bound = low if self.above else high
        if bound is None:
            return False
        lead = bound - self.threshold if self.above else self.threshold - bound
        return lead > self.noise if self.strict else lead >= -self.noise

    @property
    def opposite(self) -> "_Side":
        return _Side(self.threshold, not self.above, not self.strict, self.noise)


def decide(
    estimate: Estimate, bounds: tuple[float | None, float | None], *, strict: bool = False
) -> Decision:
    """Compare an interval with the claimed range `bounds`, in which None is unbounded.

    "for" needs the interval and its guards inside the range, and "against" needs them wholly outside
    it. With `strict`, the ends of the range do not belong to it.
    """
    floor = -math.inf if bounds[0] is None else bounds[0]
    ceiling = math.inf if bounds[1] is None else bounds[1]
    if not floor <= ceiling or bounds[0] is bounds[1] is None:
        raise ValueError(f"bounds must be (low, high), in order and with at least one set, not {bounds!r}")
    low, high = estimate.low, estimate.high
    if low is None or high is None:
        return Decision("open")
    # Room for float32 rounding in the scores, but never a visible part of the interval.
    width = high - low
    noise = min(max(NOISE * max(abs(low), abs(high)), width / 1e5), width / 1e3)
    ends = ((floor, True), (ceiling, False))
    sides = [_Side(end, above, strict, noise) for end, above in ends if math.isfinite(end)]
    for side in sides:
        if side.opposite.cleared_by(low, high):
            return _objection(estimate, side.opposite, supports=False) or Decision("against")
    if not all(side.cleared_by(low, high) for side in sides):
        return Decision("open")
    objections = (_objection(estimate, side, supports=True) for side in sides)
    return next(filter(None, objections), Decision("for"))


def _objection(estimate: Estimate, side: _Side, supports: bool) -> Decision | None:
    """An "open" decision from the first guard that does not confirm the side; None if all do."""
    guard = estimate.range_guard
    if guard is not None and not side.cleared_by(guard.low, guard.high):
        return Decision("open", _range_note(estimate, side, supports), by_range_guard=True)
    doubt = None
    if estimate.guard == MCNEMAR:
        doubt = _mcnemar_doubt(estimate, side)
    elif estimate.guard is not None and not side.cleared_by(estimate.guard_low, estimate.guard_high):
        doubt = _bound_doubt(estimate, side)
    where = "on the claimed side" if supports else "against the claim"
    return None if doubt is None else Decision("open", f"The interval lies {where}, but {doubt}.")


def _mcnemar_doubt(estimate: Estimate, side: _Side) -> str | None:
    # Any statement that one variant is ahead implies "better", however it is worded.
    directional = side.threshold >= 0 if side.above else side.threshold <= 0
    alpha = 1 - estimate.level
    if not directional or estimate.p is None or estimate.p <= alpha:
        return None
    return (
        "too few pairs disagree to rule out chance: "
        f"the exact McNemar test gives p = {estimate.p:.3g}, above {alpha:.3g}"
    )


def _bound_doubt(estimate: Estimate, side: _Side) -> str:
    name, bound = ("lower", estimate.guard_low) if side.above else ("upper", estimate.guard_high)
    if bound is None:
        return f"there are too few {unit_noun(estimate.unit)}s to trust its {name} bound"
    size = count(estimate.n, unit_noun(estimate.unit))
    if estimate.variation:
        size = f"{estimate.variation.seeds} seeds and {size}"
    return f"allowing for possible skew on {size} moves its {name} bound to {_short(bound, 4)}"


def _range_note(estimate: Estimate, side: _Side, supports: bool) -> str:
    """Words for the lead, the failure rate that would erase it, and how much data would settle it."""
    guard, value = estimate.range_guard, estimate.estimate
    assert guard is not None
    assert value is not None
    unseen, edge = (guard.unseen_low, estimate.low) if side.above else (guard.unseen_high, estimate.high)
    assert edge is not None
    noun = unit_noun(estimate.unit)
    size = count(estimate.n, noun)
    lead, drop = abs(value - side.threshold), abs(side.threshold - unseen)
    if not supports:
        opening = f"The result misses {_short(side.threshold, 6)} by {_short(lead)} on these {size}"
    elif guard.difference and side.threshold == 0:
        opening = f"The lead is {_short(lead)} on these {size}"
    else:
        opening = f"The result clears {_short(side.threshold, 6)} by {_short(lead)} on these {size}"
    erased = lead
    if not lead or (drop / (lead + drop)) ** estimate.n < 1 - estimate.level:
        # Failures frequent enough to erase the whole lead would have been seen; with chance, fewer will do.
        erased = max(abs(edge - side.threshold), side.noise)
        opening += f" (as little as {_short(erased)} allowing for chance)"
    rate = erased / (erased + drop)
    what = (
        f"a difference of {_short(unseen, sign='+')}" if guard.difference else f"a score of {_short(unseen)}"
    )
    note = (
        f"{opening}, but one failure in {max(2, round(1 / rate)):,} ({what}) would erase that, "
        f"and {size} miss such a rate {_chance((1 - rate) ** estimate.n)} of the time."
    )
    if needed := groups_to_survive(estimate, lead, drop):
        enough = count(rounded_up(max(needed, estimate.n + 1)), noun)
        note += f" If the result holds, about {enough} would {'support' if supports else 'refute'} the claim."
    return note


def _short(value: float, digits: int = 3, sign: str = "") -> str:
    return f"{value:{sign}.{digits}g}".replace("-", "−")


def _chance(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.01 else "under 1%"
