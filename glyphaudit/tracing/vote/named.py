"""Weigh the evidence that a row, a column or a whole table holds the values that its labels name.

The labels choose before the values are looked at. So where several of them choose right, even a zero is
confirmed, and a label that chooses another value shows a wrong number.
"""

import math
from collections import Counter

import numpy as np
from msgspec import Struct, field

from glyphaudit.tracing.labels.keys import LARGEST_FAMILY, Keys
from glyphaudit.tracing.sources.values import Floats, Index
from glyphaudit.tracing.vocabulary import is_about_other_data, label_words
from glyphaudit.tracing.vote.candidates import Candidates

_FAMILIES_TRIED = 4
_RIGHT = 0.8
"""The share of labels that are supposed to choose right, in a family that the numbers do come from."""
_UNNAMED = -0.3
"""The evidence of a label that resembles no key of the family, as a quoted row's does."""
_MOST_TIES, _MOST_NAMESAKES, _CHANCE_OF_RUNNER_UP = 3, 100, 0.02


class Naming(Struct):
    """What the labels of some numbers choose in one family. Each mapping goes from a number to a value."""

    evidence: float = 0.0
    fits: dict[int, int] = field(default_factory=dict)
    differs: dict[int, int] = field(default_factory=dict)
    """Where the label leaves no doubt, and the value is another."""


def likely_families(candidates: Candidates, numbers: list[int], names: Floats) -> list[int]:
    """The families that hold most of these numbers under keys that their labels resemble."""
    pairs = candidates.pairs_of(numbers)
    pairs = pairs[names[pairs] > 0]
    ids, sizes = candidates.store.families(candidates.at[pairs])
    small = (sizes > 1) & (sizes <= LARGEST_FAMILY)
    pairs, ids, sizes = np.broadcast_to(pairs, ids.shape)[small], ids[small], sizes[small]
    order = np.argsort(-candidates.preference[pairs], kind="stable")
    best = order[
        np.unique((ids * len(candidates.values) + candidates.of[pairs])[order], return_index=True)[1]
    ]
    gains = candidates.weights[candidates.of[pairs]] + candidates.preference[pairs] - np.log(sizes) / 20
    families, family = np.unique(ids[best], return_inverse=True)
    scores = np.bincount(family, gains[best]) * (np.bincount(family) > 1)
    chosen = np.argsort(-scores, kind="stable")[:_FAMILIES_TRIED]
    return [int(families[one]) for one in chosen if scores[one] > 0]


class _Reader:
    """Compares each number with the stored value whose key its label names, within one family."""

    def __init__(self, candidates: Candidates, keys: Keys, labels: dict[int, str]) -> None:
        self.candidates, self.keys, self.labels = candidates, keys, labels
        self.choices = {number: keys.choice(label) for number, label in labels.items()}
        density = candidates.density(np.sort(candidates.store.values[keys.members]), list(labels))
        self.chances = np.maximum(candidates.chance[list(labels)], density)
        self.fits: dict[int, int] = {}
        """From a number to a position among the family's members, as is `misses`."""
        self.misses: dict[int, Index] = {}
        self.gains: dict[float, float] = {}
        """By value, since one that is written twice is one piece of evidence."""
        self.losses = 0.0
        self._common: list[int] = []
        """The fits that chance might explain."""
        for number, chance in zip(labels, self.chances.tolist(), strict=True):
            self._read(number, chance)
        self._drop_lookalikes()

    def _fitting(self, number: int, positions: Index) -> Index:
        return positions[self.candidates.fit(np.array([number]), self.keys.members[positions])]

    def _read(self, number: int, chance: float) -> None:
        scores = self.choices[number].scores
        named = np.flatnonzero(scores > 0)
        if not len(named):
            self.losses += _UNNAMED
            return
        # Between keys that have the label's words, the one with the fewest others is meant.
        ranks = scores - self.keys.lengths / 1000
        fitting = self._fitting(number, named)
        if len(fitting):
            best = int(fitting[ranks[fitting].argmax()])
            tried = int((ranks >= ranks[best]).sum())
            is_first = scores[best] == scores.max() and (tried <= _MOST_TIES or tried * chance <= 0.2)
            if is_first or tried * chance <= _CHANCE_OF_RUNNER_UP:
                self.fits[number] = best
                self._gain(number, tried * chance)
                self._common += [number] * (tried * chance > _CHANCE_OF_RUNNER_UP)
                return
        self.misses[number] = np.flatnonzero(scores == scores.max())
        self.losses += math.log(1 - _RIGHT)

    def _gain(self, number: int, chance: float) -> None:
        value, gain = float(self.candidates.values[number]), math.log(_RIGHT / min(1, chance) + 1 - _RIGHT)
        self.gains[value] = max(gain, self.gains.get(value, 0))

    def _rivals(self) -> float:
        """The log of the number of families whose keys resemble the labels as much as this one's do."""
        if len(self.fits) > 2 and not any(self._unmatched(*pair)[0] for pair in self.fits.items()):
            return 0.0  # the keys have every word of the labels, so no other family is named better
        names, counts = self.candidates.store.names, []
        titles = label_words(" ".join(self.candidates.layout.titles))
        for number, position in list(self.fits.items())[:5]:
            choice = self.choices[number]
            words = (choice.words | titles) & self.keys.words(position)
            counts.append(
                names.with_words(words).bit_count() / (choice.scores >= choice.scores[position]).sum()
            )
        return math.log(max(1, min(counts)))

    def _unmatched(self, number: int, position: int) -> tuple[frozenset[str], frozenset[str]]:
        return self.keys.unmatched(self.choices[number], position)

    def _drop_lookalikes(self) -> None:
        """Drop a round number's match if its label and its key each have a name that the other lacks."""
        unmatched = {number: self._unmatched(number, position) for number, position in self.fits.items()}
        times = [
            Counter(word for words in side for word in words)
            for side in zip(*unmatched.values(), strict=True)
        ]
        for number in self._common:
            sides = zip(unmatched[number], times, strict=True)
            if all(any(2 * own[word] < len(unmatched) for word in words) for words, own in sides):
                del self.fits[number]

    def _meant(self) -> dict[int, int]:
        """For each number that does not match, the one unmatched key that its label would name.

        That key differs from the label only in the ways in which the matched keys differ from theirs.
        """
        usual = [self._unmatched(*pair) for pair in self.fits.items()]
        known = [frozenset[str]().union(*side) for side in zip(*usual, strict=True)]
        # Where many labels, or many keys, have words of their own, another such word means nothing.
        loose = [len(usual) >= 3 and 2 * len(set(side)) > len(usual) for side in zip(*usual, strict=True)]
        taken, found = set(self.fits.values()), {}
        for number, positions in self.misses.items():
            new = {
                position: [
                    words - seen for words, seen in zip(self._unmatched(number, position), known, strict=True)
                ]
                for position in positions[:_MOST_NAMESAKES].tolist()
            }
            meant = [position for position, (own, others) in new.items() if not own and not others]
            if not meant and len(new) == 1 and len(self.fits) >= 4 * len(self.misses) - 1:
                [(position, (own, others))] = new.items()
                is_plain = not is_about_other_data(self.labels[number])
                meant = [position] * ((loose[0] and is_plain and not others) or (loose[1] and not own))
            values = self.candidates.store.values[self.keys.members[meant]]
            if meant and np.ptp(values) == 0 and not taken.intersection(meant):
                found[number] = meant[0]
        times = np.bincount(list(found.values()))
        return {number: position for number, position in found.items() if times[position] == 1}

    def _swapped(self) -> dict[int, int]:
        """The unmatched numbers that hold each other's values. Each counts as evidence, as a match does."""
        found = {}
        few = [number for number, positions in self.misses.items() if len(positions) <= _MOST_TIES][:30]
        chances = dict(zip(self.labels, self.chances.tolist(), strict=True))
        for first, second in ((a, b) for a in few for b in few if a != b and a not in found):
            own = self._fitting(second, self.misses[first])
            if len(own) and len(self._fitting(first, self.misses[second])):
                found[first] = int(own[0])
                self.losses -= math.log(1 - _RIGHT)
                self._gain(first, chances[first] * len(self.labels) * len(self.misses[second]))
        return found

    def naming(self) -> Naming:
        """What the labels choose in this family, and the evidence for it."""
        swapped = self._swapped() if self.fits else {}
        if len(self.gains) < 2 or not self.fits:
            return Naming()
        others = len(self.misses) - len(swapped)
        differs = (self._meant() if len(self.fits) + len(swapped) >= 2 * others else {}) | swapped
        fits, differs = (
            {number: int(self.keys.members[position]) for number, position in one.items()}
            for one in (self.fits, differs)
        )
        # One miss is what is looked for, so it is no evidence against the family.
        losses = self.losses - math.log(1 - _RIGHT) * (len(differs) > len(swapped))
        return Naming(sum(self.gains.values()) + losses - self._rivals(), fits, differs)


def read_labels(candidates: Candidates, keys: Keys, labels: dict[int, str]) -> Naming:
    """The stored values that the numbers' labels name.

    `labels` holds the label of each number that is to be read.
    """
    return _Reader(candidates, keys, labels).naming()
