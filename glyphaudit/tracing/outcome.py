"""What tracing finds out about one number."""

from dataclasses import dataclass
from typing import Literal

from glyphaudit.tracing.sources.store import Source


@dataclass(frozen=True)
class Outcome:
    status: Literal["traced", "wrong", "untraced"]
    value: float | None = None
    """What the number should be, on the scale that it is written in."""
    source: Source | None = None
    stored_at: int | None = None
    """The position in the store, where the source is a stored value."""
    causes: tuple[str, ...] = ()
    is_best_seed: bool = False
    """Whether a wrong number is what the best run gives."""
    caution: str | None = None
    text: str | None = None
    """What is judged, where that is more than the number: "± 0.02", or both ends of an interval."""
    recomputed: str | None = None
    """What that text should be. Left out, it is `value` in the number's style."""


UNTRACED = Outcome("untraced")
PART_OF_ANOTHER = Outcome("untraced", text="")
"""For a number that is judged together with another, as the upper end of an interval is."""
