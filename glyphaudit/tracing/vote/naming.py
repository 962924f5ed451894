"""Labels that name one stored value beyond doubt."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import and_

import numpy as np

from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import STEP, Index
from glyphaudit.tracing.vocabulary import GENERIC, key_words, telling_words

_LARGEST_FAMILY = 2000
_MOST_NAMESAKES = 200


def _spellings(words: Iterable[str]) -> tuple[str, str]:
    """Two forms of a name: the first ignores punctuation, and the second the order of its words."""
    words = list(words)
    return "".join(words), " ".join(["", *sorted(set(words))])


def _without(words: tuple[str, ...], shared: Counter[str]) -> list[str]:
    """The words without the `shared` ones.

    Each shared word is taken out as often as it is shared, so the 4 of gpt-4 leaves that of pass@4.
    """
    left = list(words)
    for word in shared.elements():
        if word in left:
            left.remove(word)
    return left


def named_members(store: Store, members: Index, labels: list[str]) -> list[int]:
    """For each label, the one member of a family whose key it spells out, or −1.

    Words that all the members' keys share may be left out of a label.
    """
    if len(members) > _LARGEST_FAMILY:
        return [-1] * len(labels)
    keys = {at: telling_words(store.names.text(at)) for at in members.tolist()}
    shared = reduce(and_, map(Counter, keys.values()))
    index: dict[str, set[int]] = defaultdict(set)
    for at, words in keys.items():
        first_step = telling_words(store.records[store.record[at]].partition(STEP)[0])
        for name in (words, first_step):
            for spelling in _spellings(_without(name, shared)):
                index[spelling].add(at)
    found = []
    for label in labels:
        words = telling_words(label)
        numbered = [word for word in words if word not in shared or word.isdecimal()]
        spellings = [*_spellings(numbered), *_spellings(_without(words, shared))]
        named = set().union(*(index[spelling] for spelling in spellings if spelling))
        found.append(named.pop() if len(named) == 1 else -1)
    return found


def misnamed(store: Store, found: Index, labels: list[str]) -> dict[int, int]:
    """By position, the value that a label spells out, where its number was found under an unlike name.

    That counts only if most labels spell out their own values, or if two have changed places.
    """
    if len(found) < 2:
        return {}
    family = store.shared_family(found)
    members = found if family is None else store.family_members(family)
    named = np.array(named_members(store, members, labels))
    agree, differ = named == found, (named >= 0) & (named != found)
    is_custom = agree.sum() >= max(3, 4 * differ.sum())
    wrong = {}
    for position in np.flatnonzero(differ & ~np.isin(named, found[agree])).tolist():
        # convnext_base may be short for convnext_base_w.
        is_short = set(telling_words(labels[position])) <= key_words(store.names.text(found[position]))
        if found[position] in named or (is_custom and not is_short):
            wrong[position] = int(named[position])
    return wrong


def named_value(store: Store, label: str) -> int | None:
    """The one value whose key has all the label's words and, beyond generic ones, no other."""
    words = set(telling_words(label))
    telling = words - GENERIC
    having = store.names.with_words(telling) if len(telling) > 1 else 0
    if having.bit_count() > _MOST_NAMESAKES:
        return None
    found = []
    while having:
        at = having.bit_length() - 1
        having ^= 1 << at
        if set(telling_words(store.names.text(at), GENERIC)) == telling:
            found.append(at)
    return found[0] if len(found) == 1 else None
