"""What tracing finds out about one number."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from glyphaudit.tracing.sources.store import Origin


class Cause(Enum):
    """The likely causes of a wrong number that decide how it is reported. Any other is only a text."""

    BEST_SEED = "the best seed"
    DDOF_0 = "ddof 0"
    PERCENT = "percent for fraction"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Trace:
    status: Literal["traced", "wrong", "untraced"]
    value: float | None = None
    """What the number should be, on the scale that it is written in."""
    source: Origin | None = None
    stored_at: int | None = None
    """The position in the store, where the source is a stored value."""
    causes: tuple[Cause | str, ...] = ()
    caution: str | None = None
    text: str | None = None
    """What is judged, where that is more than the number: "± 0.02", or both ends of an interval."""
    recomputed: str | None = None
    """What that text should be. Left out, it is `value` in the number's style."""
    is_unconfirmed: bool = False
    """Whether the files should give this number and do not. Its table has one finding for all such."""


UNTRACED = Trace("untraced")
PART_OF_ANOTHER = Trace("untraced", text="")
"""For a number that is judged together with another, as the upper end of an interval is."""
