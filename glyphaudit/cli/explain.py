import difflib
import textwrap
from typing import Annotated

from glyphaudit.cli.options import argument, switch
from glyphaudit.cli.session import emit
from glyphaudit.model import UsageError
from glyphaudit.model.words import listing
from glyphaudit.render.rules import reference


def explain(
    rule: Annotated[
        str | None,
        argument("RULE", "An id such as pairing.order, or a stage such as pairing. Default: list all."),
    ] = None,
    markdown: Annotated[bool, switch("--markdown", "Write the whole rule reference as Markdown.")] = False,
) -> None:
    """Say what a rule checks, why it matters and how to fix it."""
    from glyphaudit.checks import RULES

    if markdown:
        emit(reference(RULES))
    elif rule is None:
        emit("".join(f"{one.id:<22}{one.title}\n" for one in RULES))
    elif chosen := [one for one in RULES if rule.lower() in (one.id, one.stage)]:
        paragraphs = (
            text for one in chosen for text in (f"{one.id}: {one.title}", one.why, f"To fix it: {one.remedy}")
        )
        emit("\n\n".join(textwrap.fill(text, 80) for text in paragraphs) + "\n")
    else:
        near = listing(difflib.get_close_matches(rule, [one.id for one in RULES], cutoff=0.5), word="or")
        raise UsageError(
            f'There is no rule "{rule}". '
            + (f"Did you mean {near}?" if near else "`glyphaudit explain` lists them.")
        )
