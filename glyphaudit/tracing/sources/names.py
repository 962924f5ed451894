"""The words of the stored keys, and how much a label resembles each."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.tracing.sources.values import Flags, Floats, Index
from glyphaudit.tracing.vocabulary import key_words, label_words, numbered_words

if TYPE_CHECKING:
    from glyphaudit.tracing.sources.store import Store

_DAMPING = 0.6
"""The words of one name tend to come together, so each says less than it would alone."""
_SHORTEST_STEM = 4


class Names:
    """Which keys a label resembles. The names of files, records and fields are numbered in one list."""

    def __init__(self, store: "Store") -> None:
        stems = [posixpath.splitext(path)[0] for path in store.paths]
        self.texts = [*stems, *store.records, *map(str, store.fields)]
        first_field = len(stems) + len(store.records)
        self.parts = np.stack([store.file, store.record + len(stems), store.field + first_field])
        self._total = len(store)
        self._uses = np.bincount(self.parts.ravel(), minlength=len(self.texts))
        self._having: dict[str, list[int]] = defaultdict(list)
        self._words = list(map(key_words, self.texts))
        self._lengths = np.array(list(map(len, self._words)))
        for number, path in enumerate(store.paths):
            self._words[number] |= key_words(store.titles.get(path, ""))
        for number, words in enumerate(self._words):
            for word in words:
                self._having[word].append(number)
        self._word = lru_cache(None)(self._weigh_word)
        self._members = lru_cache(2048)(self._find_members)

    def _weigh_word(self, word: str) -> tuple[Index, float]:
        having = np.array(self._having[word], np.intp)
        return having, max(0.1, math.log(self._total / max(1, self._uses[having].sum())))

    def resemblance(self, label: str, at: Index) -> Floats:
        """The log of the factor by which the label's words narrow the choice to each of these values."""
        shared = [self._word(word) for word in sorted(label_words(label)) if word in self._having]
        if not shared or not len(at):
            return np.zeros(len(at))
        parts = self.parts[:, at]
        if parts.size * len(shared) * 20 < len(self.texts):  # quicker than scoring every name
            hits = (weight * (one[np.searchsorted(one, parts) % len(one)] == parts) for one, weight in shared)
            scores = sum(hits, np.zeros(parts.shape))
        else:
            by_name = np.zeros(len(self.texts))
            for having, weight in shared:
                by_name[having] += weight
            scores = by_name[parts]
        found: Floats = scores.sum(axis=0) * _DAMPING
        return found

    def length(self, at: Index) -> Index:
        """The number of words in each key."""
        lengths: Index = self._lengths[self.parts[:, at]].sum(axis=0)
        return lengths

    def words(self, at: int) -> frozenset[str]:
        return frozenset[str]().union(*(self._words[part] for part in self.parts[:, at].tolist()))

    @cached_property
    def _numbered(self) -> dict[str, list[int]]:
        """The names that hold each word with a number after it. They tell pass@4 from gpt-4."""
        having = defaultdict(list)
        for number, text in enumerate(self.texts):
            for word in numbered_words(text):
                having[word].append(number)
        return having

    def having(self, word: str, parts: Index) -> Index:
        """Whether each of some values has the word in its key. `parts` gives their file, record and field."""
        names = (
            self._word(word)[0] if word in self._having else np.array(self._numbered.get(word, ()), np.intp)
        )
        if not len(names):
            return names
        is_having = np.zeros(len(self.texts), bool)
        is_having[names] = True
        return np.flatnonzero(is_having[parts].any(axis=0))

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for word in filter(str.isalpha, self._having):
            stems[word[:_SHORTEST_STEM]].append(word)
        return stems

    def alike(self, word: str) -> list[str]:
        """The words of keys that start with this one, or that it starts with."""
        others = self._by_stem.get(word[:_SHORTEST_STEM], ())
        return [other for other in others if other.startswith(word) or word.startswith(other)]

    def text(self, at: int) -> str:
        return " ".join(self.texts[part] for part in self.parts[:, at])

    def bits(self, mask: Flags) -> int:
        """A set of values as one integer, which is quick to intersect and count."""
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    def _find_members(self, word: str) -> int:
        having = np.zeros(len(self.texts), bool)
        having[self._having[word]] = True
        return self.bits(having[self.parts[0]] | having[self.parts[1]] | having[self.parts[2]])

    def with_words(self, words: Iterable[str]) -> int:
        """The values whose keys hold all these words, as `bits`."""
        words = list(words)
        found = (1 << self._total) - 1 if all(word in self._having for word in words) else 0
        for word in words:
            found = found and found & self._members(word)
        return found

    def values_with(self, words: frozenset[str], most: int) -> list[int]:
        """The values whose keys hold all these words; none if there are more than `most`, or no words."""
        having = self.with_words(words) if words else 0
        if not 0 < having.bit_count() <= most:
            return []
        data = np.frombuffer(having.to_bytes(self._total // 8 + 1, "little"), np.uint8)
        found: list[int] = np.flatnonzero(np.unpackbits(data, bitorder="little")).tolist()
        return found
