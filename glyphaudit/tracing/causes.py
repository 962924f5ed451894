"""How a number differs from the value that it should be."""

import math
from collections.abc import Iterable, Iterator

from glyphaudit.tracing.outcome import Trace
from glyphaudit.tracing.sources.store import Origin, Store
from glyphaudit.tracing.stated import Stated


def _digits(value: float, decimals: int) -> str:
    return f"{abs(value):.{max(decimals, 0)}f}".replace(".", "")


def typing_errors(number: Stated, value: float) -> Iterator[str]:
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


def _drift(number: Stated, value: float) -> str | None:
    unit = 10.0**-number.decimals
    if abs(value - number.value) > unit * (1 + 1e-6) or (number.whole and value.is_integer()):
        return None
    if 0 < abs(value) - abs(number.value) < unit * (1 - 1e-6):
        return "it is cut off, not rounded"
    return "its last digit is off by one"


def scoring_mistakes(number: Stated, store: Store, at: int) -> list[str]:
    """The usual mistakes that would give the number in place of a metric recomputed from predictions."""
    fitting = [
        name for name, value in store.mistakes(at) if any(number.equals(value * s) for s in number.scales)
    ]
    return list(dict.fromkeys(fitting))


def mismatch(
    number: Stated, value: float, source: Origin, at: int | None = None, causes: Iterable[str] = ()
) -> Trace:
    """The trace of a number that differs: wrong, or traced with a caution if off by under 1 in its last
    digit.
    """
    if drift := _drift(number, value):
        place = f" in {source.path}" if source.path else ""
        caution = f"{drift}: it is {value:.{max(number.decimals, 0) + 2}f}{place}"
        return Trace("traced", value, source, at, caution=caution)
    return Trace("wrong", value, source, at, tuple(dict.fromkeys([*typing_errors(number, value), *causes])))
