"""Wording shared by findings, verdicts and renderers."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from glyphaudit.model.results import Estimate

# Control characters, line separators, bidirectional overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """The text with control characters written as escapes, so that no terminal or document acts on them."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@lru_cache(maxsize=2**16)
def canonical(name: str) -> str:
    """The name in lower case, trimmed, and with one underscore for each space or hyphen."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "_", name.casefold()).strip("_")


def natural_order(name: str) -> str:
    """A sort key that puts run2 before run10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 6, word: str = "and") -> str:
    """ "a, b and c", cut short after `most` items."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        return f"{', '.join(texts[:most])} {word} {len(texts) - most:,} more"
    return f" {word} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def shortened(text: str, most: int) -> str:
    """The first `most` characters, with an ellipsis if there are more."""
    return text if len(text) <= most else f"{text[:most]}…"


def number(value: float | None, signed: bool = False) -> str:
    """The value with four decimals, or with four significant digits if it is very small or very large."""
    if value is None:
        return "n/a"
    if abs(value) < 1e-15:
        return "0.0000"
    style = ".4f" if 1e-3 <= abs(value) < 1e6 else ".4g"
    return format(value, ("+" if signed else "") + style)


def number_or_blank(value: float | None, signed: bool = False) -> str:
    return "" if value is None else number(value, signed)


def cause_hint(causes: Iterable[str]) -> str:
    """The ending ". Likely cause: ..." for a message about a wrong number, or "" if no cause is known."""
    named = listing(causes, word="or")
    return f". Likely cause: {named}" if named else ""


def percent(level: float) -> str:
    """A confidence level as a percentage, with enough digits to tell it from 100%."""
    digits = 4 if not 0.9999 < level < 1 else 2 - math.floor(math.log10(1 - level))
    return f"{level * 100:.{digits}g}%"


def interval(estimate: Estimate, signed: bool = True) -> str:
    """ "+0.0741 [+0.0165, +0.1317]", or the point alone where there is no interval."""
    if estimate.low is None or estimate.high is None:
        return number(estimate.estimate, signed)
    # Summing the same scores in another order leaves a difference such as -3e-15.
    is_rounding_error = estimate.estimate and abs(estimate.estimate) < 1e-9 * (estimate.high - estimate.low)
    point = number(0.0 if is_rounding_error else estimate.estimate, signed)
    return f"{point} [{number(estimate.low, signed)}, {number(estimate.high, signed)}]"
