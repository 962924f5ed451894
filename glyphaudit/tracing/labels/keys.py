"""Which stored keys a label names: among all values, or among the members of one family."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache, partial

import numpy as np
from msgspec import Struct

from glyphaudit.tracing.labels.lexicon import names_in
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.sources.values import Floats, Index
from glyphaudit.tracing.vocabulary import GENERIC, IGNORED, label_words, name_words

LARGEST_FAMILY = 4000
_MOST_NAMESAKES = 200


def value_named(store: Store, names: frozenset[str]) -> int | None:
    """The one value whose key has these names and no other; None if there is none, or several."""
    having = store.names.values_with(names, _MOST_NAMESAKES)
    keys = {at: store.names.text(at) for at in having}
    # A star stands for all the models or all the tasks, of which the label says nothing.
    found = [at for at, key in keys.items() if names_in(key) == names and "*" not in key]
    return found[0] if len(found) == 1 else None


def field_named(store: Store, field: frozenset[str], others: frozenset[str]) -> int | None:
    """The one stated value whose field has just these names, and whose key has the `others`; or None."""
    having = store.names.values_with(field | others, _MOST_NAMESAKES)
    found = [at for at in having if names_in(store.fields[store.field[at]].name) == field]
    found = [at for at in found if not store.statistics[at]]
    return found[0] if len(found) == 1 else None


class Choice(Struct, frozen=True):
    """How well one label fits each key of a family."""

    label: str
    scores: Floats
    """For each key, the weight of the words that it shares with the label. Rare words weigh more."""
    words: frozenset[str]
    """The words of the keys that the label has, in full or cut short."""


class Keys:
    """The keys of some stored values, the `members`. A position counts among these."""

    def __init__(self, store: Store, members: Index) -> None:
        self._names, self.members = store.names, members
        self.lengths = store.names.length(members)
        self._having = cache(partial(store.names.having, parts=store.names.parts[:, members]))
        self.choice = lru_cache(256)(self._choice)

    def words(self, position: int) -> frozenset[str]:
        return self._names.words(self.members[position]) - IGNORED

    def _choice(self, label: str) -> Choice:
        words = {word for word in label_words(label) if len(self._having(word))}
        for word in set(name_words(label)) - IGNORED - words:
            words.update(other for other in self._names.alike(word) if len(self._having(other)))
        scores = np.zeros(len(self.members))
        for word in sorted(words):
            scores[self._having(word)] += math.log(len(self.members) / len(self._having(word)))
        return Choice(label, scores.round(6), frozenset(words))

    def unmatched(self, choice: Choice, position: int) -> tuple[frozenset[str], frozenset[str]]:
        """The words of the label that the key lacks, and those of the key that the label lacks."""
        key, written = self.words(position), name_words(choice.label)
        shared, initials = choice.words & key, "".join(word[0] for word in written)
        lacking = {
            word
            for word in set(written) - GENERIC
            if not any(word in one or (one.isalpha() and word.startswith(one)) for one in shared)
            and not any(len(one) > 1 and one in initials and word[0] in one for one in shared)
        }
        return frozenset(lacking), key - shared

    def misnamed(self, found: Index, labels: list[str]) -> Iterator[tuple[int, int]]:
        """The labels whose numbers were found under another label's key, each with the value that it names.

        `found` holds the stored value of each label's number, and a label is given by its place in the list.
        It counts where two labels have changed places, or where nearly all others name their own values.
        """
        positions = np.searchsorted(self.members, found)
        choices = list(map(self.choice, labels))
        differing = [n for n, one in enumerate(choices) if one.scores[positions[n]] < one.scores.max()]
        agreeing = [n for n, one in enumerate(choices) if 0 < one.scores[positions[n]] == one.scores.max()]
        favourites = {n: choices[n].scores[positions] for n in differing}
        for number, scores in favourites.items():
            for other in np.flatnonzero((scores == scores.max()) & (scores > scores[number])).tolist():
                back = favourites.get(other)
                if back is not None and back[other] < back[number] == back.max():
                    yield number, int(found[other])
                    break
            else:
                if len(agreeing) >= max(3, 4 * len(differing)):
                    meant = self._spelled_out(choices[number], [(choices[n], positions[n]) for n in agreeing])
                    yield from [(number, int(self.members[meant]))] if meant is not None else ()

    def _spelled_out(self, choice: Choice, others: list[tuple[Choice, int]]) -> int | None:
        """The one unmatched key that has all the label's words, and no further word that `others` lack."""
        usual = frozenset[str]().union(*(self.unmatched(*pair)[1] for pair in others[:_MOST_NAMESAKES]))
        best = np.flatnonzero(choice.scores == choice.scores.max())[:_MOST_NAMESAKES].tolist()
        gaps = {position: self.unmatched(choice, position) for position in best}
        meant = [position for position, (lacking, extra) in gaps.items() if not lacking and extra <= usual]
        is_free = len(meant) == 1 and all(position != meant[0] for _, position in others)
        return meant[0] if is_free else None
