"""Compare a number with the value that it should be, and say why it differs.

Every number is judged here, whether its value was recomputed, stored in a file or derived from other cells.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from glyphaudit.tracing.outcome import Cause, Origin, Trace
from glyphaudit.tracing.stated import Stated

Alternatives = Iterable[tuple[Cause | str, float | None]]
"""Other values that someone might have written, each after the reason why."""


@dataclass(frozen=True)
class Expected:
    """The value that a number should be."""

    value: float
    source: Origin
    scale: float = 1.0
    """What the report multiplies the value by: 100 for a percentage."""
    stored_at: int | None = None
    find_mistakes: Callable[[], Alternatives] = tuple
    """Gives what each usual mistake would produce. It may be slow, so is called only for a wrong number."""
    is_unsigned: bool = False
    """Whether the number gives only the size of a difference."""
    is_strict: bool = False
    """Whether even a number that is cut off, or rounded twice, is wrong. It is so in an audit."""

    def is_written_as(self, number: Stated, value: float | None) -> bool:
        """Whether `value`, written on this scale, rounds to the number."""
        if value is None:
            return False
        value = abs(value) if self.is_unsigned else value
        if self.scale == 100:
            return number.fits(value, percent=True)
        return replace(number, percent=False).fits(value * self.scale)

    @cached_property
    def _mistakes(self) -> Alternatives:
        return list(self.find_mistakes())

    def mistakes_giving(self, number: Stated) -> list[Cause | str]:
        """The usual mistakes that would give the number."""
        return [cause for cause, value in self._mistakes if self.is_written_as(number, value)]


def _digits(value: float, decimals: int) -> str:
    return f"{abs(value):.{max(decimals, 0)}f}".replace(".", "")


def _typing_errors(number: Stated, value: float) -> Iterator[str]:
    """The typing errors that would turn the value, on the number's scale, into the number."""
    if value and number.value and number.equals(-value):
        yield "a flipped sign"
    if value * number.value > 0 and len(_digits(number.value, number.decimals).strip("0")) > 1:
        shift = round(math.log10(abs(number.value)) - math.log10(abs(value)))
        if 0 < abs(shift) < 100 and number.equals(value * 10.0**shift):
            yield "a shifted decimal point"
    written, right = _digits(number.value, number.decimals), _digits(value, number.decimals)
    if written != right and sorted(written) == sorted(right):
        changed = [i for i, (a, b) in enumerate(zip(written, right, strict=True)) if a != b]
        if changed == [changed[0], changed[0] + 1]:
            yield "swapped digits"


def _excess(number: Stated, value: float) -> float:
    """How much further from zero the number is than the value, in steps of its last digit."""
    return (number.value - value) * math.copysign(10.0**number.decimals, value)


def _rounding_error(number: Stated, value: float) -> str | None:
    """How careless rounding turns the value into the number; None if it cannot."""
    excess = _excess(number, value)
    if -1 + 1e-6 < excess < 0:
        return "cut off, not rounded"
    # 0.4445 becomes 0.445, then 0.45 and then 0.5.
    return "rounded twice" if 0 < excess <= 5 / 9 else None


def diagnose(number: Stated, expected: Expected) -> Trace:
    """The trace of a number against the value that it should be, with the likely causes if it differs."""
    value, source = expected.value * expected.scale, expected.source
    traced = Trace("traced", value, source, expected.stored_at)
    if expected.is_written_as(number, expected.value):
        return traced
    rounding = _rounding_error(number, value)
    is_count = number.whole and value.is_integer()
    if not expected.is_strict and not is_count and abs(_excess(number, value)) < 1.5:
        unrounded = f"{value:.{max(number.decimals, 0) + 2}f}"
        if rounding:
            return replace(traced, caution=f"it is {rounding}: {source} is {unrounded}")
        # It may be a sum of rounded numbers, so it is not called wrong.
        return unconfirmed(traced, f"its last digit is off by one: {source} is {unrounded}")
    causes = expected.mistakes_giving(number) or [*_typing_errors(number, value), *filter(None, [rounding])]
    return replace(traced, status="wrong", causes=tuple(dict.fromkeys(causes)))


def unconfirmed(outcome: Trace, reason: str) -> Trace:
    """The trace of a number that the files should give and do not. Its report does not pass."""
    return replace(outcome, status="untraced", caution=outcome.caution or reason, is_unconfirmed=True)


def excused(outcome: Trace, number: Stated, reason: str) -> Trace:
    """The trace of a wrong number, lowered to a warning as the files cannot rule out that it is right."""
    if outcome.status != "wrong" or outcome.source is None:
        return outcome
    caution = f"{outcome.source.key} is {outcome.right_text(number)}; {reason}"
    return replace(outcome, status="untraced", caution=caution)
