"""The messages that `report` and `pack` print."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer

from glyphaudit.cli import session
from glyphaudit.model.words import visible

_MOST_REASONS = 30


def say(lines: Iterable[str]) -> None:
    session.emit("".join(f"{visible(line)}\n" for line in lines))


@contextmanager
def refusals() -> Iterator[None]:
    from glyphaudit.handoff.unsealed import Refused

    try:
        yield
    except Refused as refusal:
        reasons = [f"  {reason}" for reason in refusal.reasons[:_MOST_REASONS]]
        if (left := len(refusal.reasons) - _MOST_REASONS) > 0:
            reasons.append(f"  and {left:,} more")
        for line in (f"glyphaudit: {refusal.message}", *reasons, refusal.remedy):
            print(visible(line), file=sys.stderr)
        raise typer.Exit(1) from refusal
