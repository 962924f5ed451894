"""64-bit hashes of a column of short texts, several times faster than Arrow can number a million of them."""

import numpy as np
from numpy.typing import NDArray

from glyphaudit.readers.texts import Index, Texts

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([2 ** (8 * n) - 1 for n in range(9)], np.uint64)
_FILTER_BITS = 22
_BLOCK = 2**13
"""This many texts are hashed at a time, so that the work stays in the processor's cache."""


def of_texts(texts: Texts) -> Hashes:
    """A hash for each text, equal for equal texts."""
    array = texts.arrow
    _, offset_bytes, content = array.buffers()
    offsets = np.frombuffer(offset_bytes, np.int64)[array.offset : array.offset + len(array) + 1]
    hashes = np.empty(len(array), np.uint64)
    for start in range(0, len(array), _BLOCK):
        own = offsets[start : start + _BLOCK + 1]
        hashes[start : start + _BLOCK] = _of_block(memoryview(content)[own[0] : own[-1]], own - own[0])
    return hashes


def _of_block(content: memoryview, offsets: Index) -> Hashes:
    """A hash of each text in a buffer.

    Each step takes the next eight bytes of every text that is long enough.
    """
    padded = b"".join([content, bytes(8)])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, left = offsets[:-1], np.diff(offsets)
    hashes = mixed(left.astype(np.uint64), words[starts] & _FIRST_BYTES[np.minimum(left, 8)])
    rows, done = np.flatnonzero(left > 8), 8
    while rows.size:
        word = words[starts[rows] + done] & _FIRST_BYTES[np.minimum(left[rows] - done, 8)]
        hashes[rows] = mixed(hashes[rows], word)
        done += 8
        rows = rows[left[rows] > done]
    return hashes


def mixed(first: Hashes, second: Hashes) -> Hashes:
    """The hash of each pair."""
    both = first * _ODD
    both ^= second
    both *= _ODD
    both ^= both >> np.uint64(32)
    return both


def places(hashes: Hashes, among: Hashes) -> tuple[Index, Index]:
    """The places of the hashes that `among` holds, and where it holds them."""
    # A table of their last bits rules most of them out before the slower search.
    last_bits = np.uint64(2**_FILTER_BITS - 1)
    is_possible = np.zeros(2**_FILTER_BITS, bool)
    is_possible[(among & last_bits).view(np.intp)] = True
    own, order = np.flatnonzero(is_possible[(hashes & last_bits).view(np.intp)]), np.argsort(among)
    theirs = order[np.searchsorted(among[order], hashes[own]).clip(max=len(among) - 1)]
    found = among[theirs] == hashes[own]
    return own[found], theirs[found]
