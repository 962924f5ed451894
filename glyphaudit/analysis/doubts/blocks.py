"""Find the blocks of consecutive rows that share one result, where luck cannot explain their length.

A block is compared with the rest of its run under each innocent explanation: the result may be common
everywhere, common nearby, common in bursts, or common in the block's class. The likeliest explanation counts.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from glyphaudit.core import Flags, Floats, Index

_BY_LUCK = 1e-3
_SHORTEST, _MOST_BLOCKS, _MOST_VALUES = 5, 4, 3
_LONGEST_GAP, _ROWS_PER_GAP = 2, 8
_FEWEST_NEARBY = 20
_CLOSE = 0.35
"""A score counts as close to a block's if it is within this share of the usual distance from it."""
_ODDS_PER_SD = 3.0
"""The rise in a result's log odds for each standard deviation that a rival's scores move towards it."""


@dataclass(frozen=True)
class Series:
    """A run's rows in some order. Every array has an entry for each."""

    rows: Index
    keys: Floats
    """Each row's score or output. NaN equals nothing."""
    counts: Flags
    """Whether each row could be damaged. A row that is right neither adds to a block nor ends it."""
    units: Index
    """Each row's group or sample. Consecutive rows of the same one count once."""
    rival: Floats | None = None
    """How well another variant does on the same sample. Higher is better."""
    classes: Index | None = None
    quality: Floats | None = None
    """Where `keys` are scores: those scores, with the sign that makes higher better."""

    def take(self, chosen: Index | Flags | slice) -> "Series":
        return replace(self, **{key: own[chosen] for key, own in vars(self).items() if own is not None})


def blocks_in(series: Series) -> Iterator[Index]:
    """The rows of each block."""
    starts, ends = _runs(series.keys)
    counted = np.r_[0, np.cumsum(series.counts)]
    sizes = counted[ends] - counted[starts]
    long = np.flatnonzero(sizes >= _SHORTEST)
    longest_first = long[np.argsort(-sizes[long], kind="stable")][: _MOST_BLOCKS * _MOST_VALUES]
    for key in list(dict.fromkeys(series.keys[starts[longest_first]].tolist()))[:_MOST_VALUES]:
        own = np.flatnonzero((series.keys[starts] == key) & (sizes > 0))
        unbroken = starts[own], ends[own]
        for spans in (_longest(*_bridged(*unbroken), counted), _longest(*unbroken, counted)):
            if found := _beyond_luck(series, spans):
                yield from (series.rows[span] for span in found)
                break


def _longest(starts: Index, ends: Index, counted: Index) -> list[slice]:
    sizes = counted[ends] - counted[starts]
    chosen = np.argsort(-sizes, kind="stable")[:_MOST_BLOCKS]
    return [slice(starts[one], ends[one]) for one in chosen if sizes[one] >= _SHORTEST]


def _bridged(starts: Index, ends: Index) -> tuple[Index, Index]:
    """The stretches of one result joined over short gaps, since a few requests succeed even in an outage."""
    lengths = ends - starts
    is_joined = _ROWS_PER_GAP * (starts[1:] - ends[:-1]) <= lengths[1:] + lengths[:-1]
    is_joined &= starts[1:] - ends[:-1] <= _LONGEST_GAP
    return starts[np.r_[True, ~is_joined]], ends[np.r_[~is_joined, True]]


def _beyond_luck(series: Series, spans: list[slice]) -> list[slice]:
    """The first few `spans`, as many as are all too long to be chance.

    They are tested together, since two blocks would each make the other look usual.
    """
    for n_blocks in range(len(spans), 0, -1):
        blocks = spans[:n_blocks]
        if all(_is_beyond_luck(series, block, blocks) for block in reversed(blocks)):
            return blocks
    return []


def _runs(keys: Floats | Index) -> tuple[Index, Index]:
    """Where each stretch of equal keys starts and ends."""
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    return starts, np.r_[starts[1:], len(keys)]


def _is_beyond_luck(series: Series, block: slice, set_aside: list[slice]) -> bool:
    same = series.keys == series.keys[block.start]
    elsewhere = series.counts | ~same
    for span in set_aside:
        # The rows on either side differ because the block ends there, which is no evidence.
        elsewhere[max(span.start - 1, 0) : span.stop + 1] = False
    if (elsewhere & ~same).sum() < _SHORTEST:
        return False
    length = len(_runs(series.units[block][(series.counts & same)[block]])[0])
    gaps = int((~same[block]).sum())
    # Runs usually break off at the end, so the ends get as much of the allowance as all other places.
    places = 4 if block.start == 0 or block.stop == len(same) else 2 * len(same)
    rates = _rates(series, block, same, elsewhere)
    ways = math.log(places) + math.lgamma(length + gaps + 1) - math.lgamma(length + 1) - math.lgamma(gaps + 1)
    return all(ways + _log_luck(length, float(np.sum(one)), len(one)) < math.log(_BY_LUCK) for one in rates)


def _log_luck(length: int, times: float, trials: int) -> float:
    """The log probability of `length` in a row, of something that happened `times` in as many `trials`."""
    longer = math.lgamma(times + 1 + length) - math.lgamma(trials + 2 + length)
    return longer - math.lgamma(times + 1) + math.lgamma(trials + 2)


def _rates(series: Series, block: slice, same: Flags, elsewhere: Flags) -> Iterator[Flags | Floats]:
    """For each innocent explanation: the rows that show its rate, and whether each has the block's result."""
    overall = same[elsewhere]
    yield overall
    places = np.flatnonzero(elsewhere)
    reach, middle = max(block.stop - block.start, _FEWEST_NEARBY), int(np.searchsorted(places, block.start))
    nearby = places[max(middle - reach, 0) : middle + reach]
    close = _close(series, block, same, elsewhere)
    yield close[nearby]
    for side in (places[max(middle - _FEWEST_NEARBY, 0) : middle], places[middle : middle + _FEWEST_NEARBY]):
        if _is_commoner(close[side], close[elsewhere].mean()):
            yield close[side]
    if harder := _how_much_harder(series, block, nearby):
        odds = (close[nearby].sum() + 1) / ((~close[nearby]).sum() + 1) * math.exp(_ODDS_PER_SD * harder)
        yield np.full(len(nearby), odds / (1 + odds))
    if _is_commoner(after_one := overall[1:][overall[:-1]], overall.mean()):
        yield after_one
    keys = series.keys[elsewhere]
    repeats, by_luck = keys[1:] == keys[:-1], np.mean(keys == np.random.default_rng(0).permutation(keys))
    if repeats.mean() > by_luck + (1 - by_luck) / 4 and _is_commoner(repeats, by_luck):
        yield repeats
    if series.classes is not None:
        own = np.unique(series.classes[block][series.counts[block]])
        # A weak model may fail on several whole classes. One output for them all is no such weakness.
        if len(own) == 1 or (series.quality is not None and _SHORTEST * len(own) <= block.stop - block.start):
            yield same[elsewhere & np.isin(series.classes, own)]


def _is_commoner(happened: Flags, usual: float) -> bool:
    return bool(
        happened.sum() > len(happened) * usual + 2 * math.sqrt(len(happened) * usual * (1 - usual)) + 1
    )


def _close(series: Series, block: slice, same: Flags, elsewhere: Flags) -> Flags:
    """Which rows have the block's result or nearly so, as where scores sink gradually towards it."""
    if series.quality is None or not (others := elsewhere & ~same).any():
        return same
    distances = np.abs(series.keys - series.keys[block.start])
    return np.asarray(distances <= _CLOSE * np.quantile(distances[others], 0.75))


def _how_much_harder(series: Series, block: slice, nearby: Index) -> float:
    """By how many standard deviations the rival's scores move the same way in the block; 0 if not clearly."""
    if series.rival is None:
        return 0.0
    inside, outside = (one[np.isfinite(one)] for one in (series.rival[block], series.rival[nearby]))
    if min(len(inside), len(outside)) < 2 or not (spread := np.r_[inside, outside].std()):
        return 0.0
    is_worse = series.quality is None or series.quality[block.start] <= series.quality[nearby].mean()
    shift = float(outside.mean() - inside.mean()) / spread * (1 if is_worse else -1)
    return shift if shift > 2 * math.sqrt(1 / len(inside) + 1 / len(outside)) else 0.0
