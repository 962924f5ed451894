"""What a rule returns, and the pieces that it is put together from."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from glyphaudit.model import Contract, Finding, Severity


class Outcome(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    examined: int = 0
    reason: str | None = None
    """Why the rule examined nothing, or could not tell."""
    waits_for: str | None = None
    """What blocks the rule."""
    contracts: tuple[Contract, ...] = ()

    @staticmethod
    def of(steps: "Steps") -> "Outcome":
        """The sum of several outcomes: their findings, counts and contracts add up, and the last reason is
        kept.
        """
        pieces = list(steps)
        return Outcome(
            findings=tuple(one for piece in pieces for one in piece.findings),
            examined=sum(piece.examined for piece in pieces),
            reason=next((piece.reason for piece in reversed(pieces) if piece.reason), None),
            waits_for=next((piece.waits_for for piece in reversed(pieces) if piece.waits_for), None),
            contracts=tuple(one for piece in pieces for one in piece.contracts),
        )


Steps = Iterator[Outcome]
"""The pieces of an outcome, as a check yields them."""


def finding(severity: Severity, code: str, message: str, **details: Any) -> Outcome:
    """One finding, filed under the rule that its code starts with. `details` are fields of `Finding`."""
    return Outcome(findings=(Finding.of(code, severity, message, **details),))


error = partial(finding, "error")
warning = partial(finding, "warning")
note = partial(finding, "note")


def term(path: str, name: str, expected: object, found: object, ok: bool) -> Outcome:
    """An outcome that shows the reviewer one requirement of a file's format, as expected and as found."""
    return Outcome(contracts=(Contract(path, name, str(expected), str(found), bool(ok)),))
