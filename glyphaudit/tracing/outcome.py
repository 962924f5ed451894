"""What tracing finds out about one number."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from glyphaudit.tracing.stated import Stated


class Cause(Enum):
    """The likely causes of a wrong number that decide how it is reported. Any other is only a text."""

    BEST_SEED = "the best seed"
    DDOF_0 = "ddof 0"
    PERCENT = "percent for fraction"

    def __str__(self) -> str:
        return self.value


class Origin(Struct, frozen=True):
    """Where the value behind a number stands, or what it was computed from."""

    path: str
    key: str
    line: int | None = None
    value: float | None = None
    """None for a statistic of several values."""
    task: str | None = None
    """For a recomputed quantity: the name of its task."""
    is_recomputed: bool = True
    """False for a number that a file states outright."""

    def __str__(self) -> str:
        place = f"{self.path} line {self.line}" if self.line else self.path
        return f"{place}: {self.key}" if place else self.key


@dataclass(frozen=True)
class Trace:
    """Whether a number was traced, to what, and why it differs if it does."""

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

    @property
    def has_source(self) -> bool:
        """Whether the files show what the number should be, whether or not it is that."""
        return self.status != "untraced" or (self.is_unconfirmed and self.source is not None)

    def right_text(self, number: "Stated") -> str | None:
        """What the report should say in place of the number; None where it has no source."""
        return self.recomputed if self.value is None else self.recomputed or number.styled(self.value)


UNTRACED = Trace("untraced")
PART_OF_ANOTHER = Trace("untraced", text="")
"""For a number that is judged together with another, as the upper end of an interval is."""
