"""How many n-grams each output shares with its references, counted for many segments at once."""

from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.intp]


def shared(tokens: Counts, lengths: Counts, orders: int) -> Iterator[tuple[Counts, Counts]]:
    """For n from 1 to `orders`: the output's n-grams that each reference has, and that any of them has.

    `lengths` is (segments, texts), with the output first, and `tokens` holds all texts in that order. The
    results are (segments, references) and (segments,). An n-gram counts as often as both sides have it.
    """
    segments, texts = lengths.shape
    sizes, vocabulary = lengths.ravel(), tokens.max(initial=0) + 1
    segment, text = np.divmod(np.repeat(np.arange(sizes.size), sizes), texts)
    starts = np.arange(len(tokens))
    room = np.repeat(sizes.cumsum(), sizes) - starts
    grams = segment
    for n in range(orders):
        # An n-gram's number stands for its segment, the (n − 1)-gram before its last token, and that token.
        fits = room[starts] > n
        starts = starts[fits]
        distinct, grams = np.unique(grams[fits] * vocabulary + tokens[starts + n], return_inverse=True)
        owner = np.zeros(len(distinct), np.intp)
        owner[grams] = segment[starts]
        counts = np.bincount(text[starts] * len(distinct) + grams, minlength=texts * len(distinct))
        output, *references = counts.reshape(texts, -1)
        matches = [np.minimum(output, reference) for reference in references]
        each = np.column_stack([_by_segment(owner, one, segments) for one in matches])
        yield each, _by_segment(owner, np.maximum.reduce(matches), segments)


def _by_segment(owner: Counts, matches: Counts, segments: int) -> Counts:
    return np.bincount(owner, matches, segments).astype(np.intp)


def totals(lengths: Counts, orders: int) -> Counts:
    """The number of n-grams in texts of these lengths, with n along a new last axis."""
    return np.asarray((lengths[..., None] - np.arange(orders)).clip(0))


def of_words(texts: Sequence[Sequence[str]]) -> tuple[Counts, Counts]:
    """All tokens as numbers, and each text's length."""
    numbers: dict[str, int] = {}
    tokens = map(numbers.setdefault, chain.from_iterable(texts), count())
    return np.fromiter(tokens, np.intp), np.array(list(map(len, texts)), np.intp)


def of_characters(texts: Sequence[str]) -> tuple[Counts, Counts]:
    """The same, where each character is a token."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    return points.astype(np.intp), np.array(list(map(len, texts)), np.intp)
