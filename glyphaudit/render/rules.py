"""The rule reference, from the rules' own text."""

from collections.abc import Sequence
from typing import Protocol

from glyphaudit.model import STAGES


class Described(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def why(self) -> str: ...
    @property
    def remedy(self) -> str: ...
    @property
    def after(self) -> tuple[str, ...]: ...


_PREAMBLE = """# Rules

Each rule has a stable id, `stage.name`. It ends as passed, failed, skipped (with the reason) or blocked
(naming what it needs), and says how many items it examined; a rule that examined nothing has not passed.
Each finding has a `code`, the rule's id followed by the cause, such as `pairing.rows.missing`.
`glyphaudit explain RULE` prints one entry, and `glyphaudit explain --markdown` writes this page.
"""


def reference(rules: Sequence[Described]) -> str:
    pages = [_PREAMBLE]
    for stage in STAGES:
        pages.append(f"## {stage.capitalize()}\n")
        for rule in (rule for rule in rules if rule.id.startswith(f"{stage}.")):
            after = (
                f" It runs on the variants that pass {' and '.join(f'`{a}`' for a in rule.after)}."
                if rule.after
                else ""
            )
            pages.append(
                f"### `{rule.id}`\n\n**{rule.title}.** {rule.why}{after}\n\nTo fix it: {rule.remedy}\n"
            )
    return "\n".join(pages)
