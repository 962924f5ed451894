"""The family of stored values, such as one record or one field, that a row or a column draws on."""

import math
from dataclasses import dataclass

import numpy as np

from glyphaudit.tracing.sources.values import Floats, Index
from glyphaudit.tracing.vote.candidates import Candidates

_SHARES = (0.9, 0.5, 0.15)
"""The shares of a line's numbers that a family is supposed to hold. The likeliest is used."""
_SAMPLE = 1000
_LEAST_WEIGHT = 5.0


@dataclass(frozen=True)
class Family:
    id: int
    evidence: float
    """A first estimate of the log likelihood ratio against chance, less `rivals`."""
    rivals: float
    """The log of the number of families that might have been found in its place."""
    pairs: Index
    """The candidates that belong to the family, the most preferred first."""


def best_family(
    candidates: Candidates, numbers: list[int], own_names: Floats, shared_names: Floats
) -> Family | None:
    """The family that best explains the numbers of a row or column; None if under two have candidates.

    For each candidate, `own_names` says how much its key resembles the label of its own cell, and
    `shared_names` how much it resembles the label of the whole row or column.
    """
    distinct = _distinct(candidates, numbers)
    pairs = candidates.pairs_of(distinct)
    if len(np.unique(candidates.of[pairs])) < 2 or candidates.weights[distinct].sum() < _LEAST_WEIGHT:
        return None
    ids, sizes = candidates.store.families(candidates.at[pairs])
    chances = _chances(candidates, pairs, sizes, own_names).ravel()
    of = np.broadcast_to(candidates.of[pairs], ids.shape).ravel()
    matches = ids.ravel() * len(candidates.values) + of
    order = np.argsort(matches + chances / 2)
    best = order[np.flatnonzero(np.diff(matches[order], prepend=-1))]
    starts = np.flatnonzero(np.diff(ids.ravel()[best], prepend=-1))
    ratios = [
        np.add.reduceat(np.log1p(share / (1 - share) / chances[best]), starts)
        + len(distinct) * math.log(1 - share)
        for share in _SHARES
    ]
    named = np.minimum.reduceat((shared_names + candidates.title_names)[pairs][best % len(pairs)], starts)
    rivals = np.maximum(np.log(len(ids) * len(candidates.store) / sizes.ravel()[best[starts]]) - named, 0)
    evidence = np.max(ratios, axis=0) - rivals
    evidence[np.diff(starts, append=len(best)) < 2] = -math.inf
    ties = np.add.reduceat(candidates.tie_break[pairs][best % len(pairs)], starts) / len(distinct)
    winner = int(np.argmax(evidence + ties + named / 20))
    chosen = best[starts[winner]]
    family = int(ids.ravel()[chosen])
    pairs = candidates.pairs_of(numbers)
    pairs = pairs[candidates.store.families(candidates.at[pairs])[0][chosen // ids.shape[1]] == family]
    pairs = pairs[np.argsort(-candidates.preference[pairs], kind="stable")]
    return Family(family, float(evidence[winner]), float(rivals[winner]), pairs)


def _chances(candidates: Candidates, pairs: Index, sizes: Index, names: Floats) -> Floats:
    tried = np.maximum(1, sizes * np.exp(-names[pairs]))
    chances: Floats = -np.expm1(-tried * candidates.chance[candidates.of[pairs]])
    return chances


def _distinct(candidates: Candidates, numbers: list[int]) -> Index:
    """The numbers with one for each distinct value, since a value written twice is evidence only once."""
    return np.array(numbers)[np.unique(candidates.values[numbers], return_index=True)[1]]


def confirm(candidates: Candidates, family: Family, labels: dict[int, str]) -> tuple[float, Floats]:
    """The evidence for a family, and the chance of each of its pairs by accident, judged by its own members.

    `labels` has the label of each number of the line. A family's values crowd together more than the store's
    do, and its keys share words, so the first estimate is too high.
    """
    store, of = candidates.store, candidates.of[family.pairs]
    members = store.family_members(family.id)
    sample = members[:: len(members) // _SAMPLE + 1]
    density = np.maximum(candidates.chance, candidates.density(np.sort(store.values[members])))
    chances = np.ones(len(of))
    order = np.argsort(of, kind="stable")
    numbers, starts = np.unique(of[order], return_index=True)
    for number, own in zip(numbers.tolist(), np.split(order, starts[1:]), strict=False):
        at = candidates.at[family.pairs[own]]
        odds = np.exp(store.names.resemblance(labels[number], np.concatenate([at, sample])))
        tried = np.maximum(1, len(members) * odds[len(at) :].mean() / odds[: len(at)])
        chances[own] = tried * density[number]
    distinct = _distinct(candidates, list(labels))
    odds_for = np.zeros(len(density))
    np.maximum.at(odds_for, of, 1 / chances)
    ratios = [np.log(share * odds_for[distinct] + 1 - share).sum() for share in _SHARES]
    return max(ratios) - family.rivals, chances
