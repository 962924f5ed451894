"""Markdown in which text from files stays text, on GitHub and GitLab too."""

import re
from collections.abc import Iterable, Sequence

from glyphaudit.model.words import visible

# GitHub and GitLab link mentions, issue numbers and URLs even after a backslash, but never inside code.
_LIVE = re.compile(
    r"((?:@[\w./-]*|[#!]\d+|\bGH-\d+|\b(?:https?|ftp)://[\w./-]*|://|\bwww\.[\w./-]*)+)", re.IGNORECASE
)
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
_OPENS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+](?: |$)|[-=][-= ]*$))")


def escape(text: str) -> str:
    pieces = _LIVE.split(visible(text).strip())
    inline = "".join(
        f"`{piece}`" if place % 2 else _ACTIVE.sub(r"\\\g<0>", piece) for place, piece in enumerate(pieces)
    )
    return _OPENS_A_BLOCK.sub(r"\1\\", inline)


def grid(header: Sequence[str], rows: Iterable[Sequence[str]], names: int) -> str:
    """A table of cells that are already escaped. Columns after the first `names` are right-aligned."""
    rule = ["---" if column < names else "---:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
