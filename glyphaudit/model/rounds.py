"""For a second version of a package: which of the reviewer's requests are met, and which text changed."""

from typing import Literal

from msgspec import Struct

State = Literal["open", "withdrawn", "unchecked", "fixed"]
"""What became of a request. "withdrawn" is a claim that is gone or reworded; "unchecked" needs a person."""


class Ask(Struct, frozen=True, kw_only=True):
    """One thing that the note to the sender asked for."""

    kind: Literal["error", "claim", "warning", "note"]
    text: str
    state: State
    now: str = ""
    """What the new version shows."""
    finding: str | None = None
    """The key of the finding in the new audit that keeps it open."""
    claim: str | None = None
    """The id of the claim in the new audit."""


class TextChange(Struct, frozen=True):
    """A line that one version of a report or card has, and the other lacks."""

    path: str
    change: Literal["added", "removed"]
    line: int
    text: str
