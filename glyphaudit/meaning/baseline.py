"""Which variant is the baseline: the first, unless the names say otherwise."""

import re
from collections.abc import Sequence

from glyphaudit.metrics.registry import words
from glyphaudit.model.words import canonical

_WHOLE_NAMES = {"a", "base", "reference", "ref", "original", "vanilla"}
"""Names that mark the baseline only as a whole. As one word they do not: bert-base is a size."""
_BASELINE_WORDS = {"baseline", "control", "old", "before", "previous"}
_CANDIDATE_WORDS = {"ours", "our", "mine", "proposed", "new", "candidate", "after", "treatment", "improved"}
_VERSION = re.compile(r"(?<![a-z])(?:v|ver_?|version_?)\d+(?:[._]\d+)*|20\d\d_?[01]\d_?[0-3]\d(?:[_t]?\d+)*")


def is_baseline(name: str) -> bool:
    own = set(words(name))
    return canonical(name) in _WHOLE_NAMES or bool(own & _BASELINE_WORDS and not own & _CANDIDATE_WORDS)


def is_candidate(name: str) -> bool:
    return bool(set(words(name)) & _CANDIDATE_WORDS)


def named(variants: Sequence[str]) -> str | None:
    """The one variant whose name calls it the baseline, or that is left beside the candidates."""
    found = list(filter(is_baseline, variants)) or [name for name in variants if not is_candidate(name)]
    return found[0] if len(found) == 1 and len(variants) > 1 else None


def contradicts_order(variants: Sequence[str]) -> bool:
    """Whether the names say that the first variant is not the baseline. A and B are only labels."""
    first, *rest = variants
    if is_candidate(first):
        return not all(map(is_candidate, rest))
    is_named = any(is_baseline(name) and canonical(name) != "a" for name in rest)
    return not is_baseline(first) and (is_named or _is_newest_first(variants))


def _is_newest_first(variants: Sequence[str]) -> bool:
    """Whether the names differ only in a version or a date, and the first has the latest."""
    if len({_VERSION.sub("", canonical(name)) for name in variants}) > 1:
        return False
    first, *rest = (
        list(map(int, re.findall(r"\d+", " ".join(_VERSION.findall(canonical(n)))))) for n in variants
    )
    return bool(rest) and first > max(rest)


def without_role(title: str, variant: str) -> str:
    """A column's title without the words that only say whose it is: unet_dice and new_dice give dice."""
    roles = {*words(variant), *_BASELINE_WORDS, *_CANDIDATE_WORDS}
    return "_".join(word for word in words(title) if word not in roles)
