"""Find what a name in a claim denotes, among the names that the files hold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile

EXACT, ANY_CASE, ANY_PUNCTUATION, SOME_WORDS, NO_MATCH = range(5)
"""How well a name matches, the best first."""
_WORD = re.compile(r"(?:[^\W_]|\+|(?<=\d)\.(?=\d))+")
"""One word of a name. A plus belongs to it, since unet++ is not unet, and so does a decimal point."""
_NEGATED = re.compile(r"\b(no|non|not|wo|w o|without)$")
"""Words that deny the next one: non-smoker is not smoker, and wo_attention is not attention."""


@lru_cache(maxsize=2**14)
def words(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(name.casefold()))


def closeness(typed: str, held: str) -> int:
    """How well the typed name matches one that the files hold."""
    if typed == held:
        return EXACT
    if typed.casefold() == held.casefold():
        return ANY_CASE
    if (span := _span(typed, held)) is None:
        return NO_MATCH
    if _NEGATED.search(" ".join(words(held)[: span[0]])):
        return NO_MATCH
    return ANY_PUNCTUATION if span == (0, len(words(held))) else SOME_WORDS


def _span(typed: str, held: str) -> tuple[int, int] | None:
    """Where the run of whole words that spells the typed name starts and ends, among the held name's."""
    wanted, own = "".join(words(typed)), words(held)
    if not wanted or wanted not in "".join(own):
        return None
    spans = ((start, end) for start in range(len(own)) for end in range(len(own), start, -1))
    return next(((start, end) for start, end in spans if "".join(own[start:end]) == wanted), None)


def without(typed: str, held: str) -> str:
    """The held name less the typed one: prediction_bert without bert is prediction."""
    if (span := _span(typed, held)) is None:
        return held
    return "_".join(words(held)[: span[0]] + words(held)[span[1] :])


def closest(typed: str, things: Mapping[str, Iterable[str]]) -> list[str]:
    """The things that the typed name matches best. Each is given with all the names that it goes by."""
    own = {
        thing: min((closeness(typed, one) for one in aliases), default=NO_MATCH)
        for thing, aliases in things.items()
    }
    best = min(own.values(), default=NO_MATCH)
    return [thing for thing in things if own[thing] == best != NO_MATCH]


def matches(typed: str, held: Iterable[str]) -> list[str]:
    """Those of the held names that the typed one matches best."""
    return closest(typed, {name: [name] for name in held})


def telling_parts(held: Sequence[str]) -> list[str]:
    """Each name without the words that all start or end with: bow_preds and bert_preds give bow and bert."""
    split = [re.findall(r"[^\s_]+[\s_]*", name) for name in held]
    if len(set(held)) < 2 or not all(split):
        return list(held)
    head = _shared([own[:-1] for own in split])
    tail = _shared([own[:head:-1] for own in split])
    return ["".join(own[head : len(own) - tail]).strip(" _") for own in split]


def _shared(split: list[list[str]]) -> int:
    """How many words every name starts with."""
    places = zip(*split, strict=False)
    return len(list(takewhile(lambda place: len({word.strip(" _").lower() for word in place}) == 1, places)))
