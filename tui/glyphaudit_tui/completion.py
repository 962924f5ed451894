"""What can come next in a claim that is being typed."""

import re
from collections.abc import Iterator, Sequence

from glyphaudit.model.sentence import quoted

_FORMS = [
    form.split("|")
    for form in (
        "VARIANT|beats|VARIANT|in|METRIC|by",
        "VARIANT|beats|VARIANT|by",
        "VARIANT|has higher|METRIC|than|VARIANT|by",
        "VARIANT|has lower|METRIC|than|VARIANT|by",
        "VARIANT|is at most|AMOUNT|worse than|VARIANT|in|METRIC",
        "VARIANT|is within|AMOUNT|of|VARIANT|in|METRIC",
        "VARIANT|is best|in|METRIC",
        "VARIANT|has|METRIC|>=",
        "VARIANT|has|METRIC|<=",
    )
]
_LONGEST = 300


def completions(text: str, variants: Sequence[str], metrics: Sequence[str]) -> tuple[int, list[str]]:
    """The position in `text` at which its unfinished words start, and the completions for them."""
    names = {"VARIANT": variants, "METRIC": metrics, "AMOUNT": ()}
    starts = [0, *(space.end() for space in re.finditer(" +", text))] if len(text) < _LONGEST else []
    for start in starts:
        before, begun = text[:start], text[start:].casefold().lstrip('"')
        offered = [
            name
            for part in _next_parts(before)
            for name in (map(quoted, names[part]) if part in names else [part])
            if not before.startswith(f"{name} ")
        ]
        found = [name for name in offered if name.casefold().lstrip('"').startswith(begun)]
        found += [name for name in offered if re.search(rf"[\W_]{re.escape(begun)}", name.casefold())]
        if found:
            return start, list(dict.fromkeys(found))
    return len(text), []


def _next_parts(before: str) -> list[str]:
    """What comes next in each of the claim forms that best match the words typed so far."""
    reached = list(_reached(before))
    furthest = max((matched for matched, _ in reached), default=None)
    return [part for matched, part in reached if matched == furthest and part]


def _reached(before: str) -> Iterator[tuple[tuple[int, int], str]]:
    """For each form that starts with these words: (keywords matched, parts matched), and its next part."""
    for form in _FORMS:
        for n, part in enumerate([*form, ""]):
            pattern = "".join(r"\S.*? " if one.isupper() else f"{re.escape(one)} " for one in form[:n])
            if re.fullmatch(pattern, re.sub(" +", " ", before), re.IGNORECASE):
                yield (sum(len(one.split()) for one in form[:n] if not one.isupper()), n), part
