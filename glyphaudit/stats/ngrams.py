"""How many n-grams each output shares with its references, counted for many segments at once."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.intp]


def shared(tokens: Counts, lengths: Counts, orders: int) -> Iterator[tuple[Counts, Counts]]:
    """For n from 1 to `orders`: the output's n-grams that each reference has, and that any of them has.

    `lengths` is (segments, texts), with the output first, and `tokens` holds all texts in that order. The
    results are (segments, references) and (segments,). An n-gram counts as often as both sides have it.
    """
    segments, texts = lengths.shape
    sizes, vocabulary, text_bits = lengths.ravel(), int(tokens.max(initial=0)) + 1, (texts - 1).bit_length()
    text = np.repeat(np.tile(np.arange(texts), segments), sizes)
    room = np.repeat(sizes.cumsum(), sizes) - np.arange(len(tokens))
    # The n-gram that starts at each token is one number, whose digits are its segment and then its tokens.
    grams, highest = np.repeat(np.arange(segments), lengths.sum(axis=1)), segments
    for n, per_segment in enumerate(totals(lengths, orders).sum(axis=1).T):
        if (highest * vocabulary) << text_bits >= 2**63:
            grams, highest = np.unique(grams, return_inverse=True)[1], len(grams)
        grams, highest = grams * vocabulary, highest * vocabulary
        grams[: len(tokens[n:])] += tokens[n:]
        keys = (grams << text_bits | text)[room > n]
        keys.sort()
        yield _matches(keys, text_bits, texts, per_segment)


def _matches(keys: Counts, text_bits: int, texts: int, per_segment: Counts) -> tuple[Counts, Counts]:
    """One result of `shared`, from sorted keys that hold an n-gram and, in their last bits, its text."""
    gram_ends = np.flatnonzero(np.diff(keys >> text_bits, append=-1)) + 1
    text = keys & (2**text_bits - 1)
    references = [_sums(text == number, gram_ends) for number in range(1, texts)]
    output = np.diff(gram_ends, prepend=0) - sum(references)
    matches = [np.minimum(output, reference) for reference in references]
    segment_ends = np.searchsorted(gram_ends, per_segment.cumsum(), side="right")
    each = np.column_stack([_sums(one, segment_ends) for one in matches])
    return each, each[:, 0] if len(matches) == 1 else _sums(np.maximum.reduce(matches), segment_ends)


def _sums(values: NDArray[Any], ends: Counts) -> Counts:
    """The sum of each stretch of values, given where each ends. A stretch may be empty."""
    running = np.zeros(len(values) + 1, np.intp)
    np.cumsum(values, out=running[1:])
    return np.diff(running[ends], prepend=0)


def totals(lengths: Counts, orders: int) -> Counts:
    """The number of n-grams in texts of these lengths, with n along a new last axis."""
    return np.asarray((lengths[..., None] - np.arange(orders)).clip(0))


def of_words(texts: Sequence[Sequence[str]]) -> tuple[Counts, Counts]:
    """All tokens as numbers, and each text's length."""
    numbers: dict[str, int] = {}
    tokens = map(numbers.setdefault, chain.from_iterable(texts), count())
    return np.fromiter(tokens, np.intp), np.array(list(map(len, texts)), np.intp)


def of_characters(texts: Sequence[str]) -> tuple[Counts, Counts]:
    """All characters as numbers, and each text's length."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    return points.astype(np.intp), np.array(list(map(len, texts)), np.intp)
