"""64-bit hashes of a column of short texts, several times faster than Arrow can number a million of them."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glyphaudit.readers import arrow

if TYPE_CHECKING:
    from glyphaudit.readers.texts import Texts

Index = NDArray[np.intp]
Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([2 ** (8 * n) - 1 for n in range(9)], np.uint64)
_FILTER_BITS = 22
_BLOCK = 2**13
"""This many texts are hashed at a time, so that the work stays in the processor's cache."""


def of_texts(texts: "Texts") -> Hashes:
    """A hash for each text, equal for equal texts."""
    offsets, content = arrow.text_buffers(texts.arrow)
    hashes = np.empty(len(texts), np.uint64)
    for start in range(0, len(texts), _BLOCK):
        own = offsets[start : start + _BLOCK + 1]
        hashes[start : start + _BLOCK] = _of_block(content[own[0] : own[-1]].data, own - own[0])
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
    """One hash for each pair of hashes."""
    both = first * _ODD
    both ^= second
    both *= _ODD
    both ^= both >> np.uint64(32)
    return both


def first_rows(hashes: Hashes) -> NDArray[np.int32]:
    """For each row, the first row whose hash has the same leading bits. `hashes` is overwritten.

    Rows with different hashes are seldom joined, but the caller must check for it.
    """
    # Each row's number takes the place of its hash's last bits, as `sort` is far faster than `argsort`.
    row_bits = np.uint64(2 ** len(hashes).bit_length() - 1)
    hashes &= ~row_bits
    hashes |= np.arange(len(hashes), dtype=np.uint32)
    hashes.sort()
    starts = np.flatnonzero(np.r_[True, (hashes[1:] ^ hashes[:-1]) > row_bits])
    hashes &= row_bits
    rows, first = hashes.view(np.intp), np.empty(len(hashes), np.int32)
    first[rows] = np.repeat(rows[starts].astype(np.int32), np.diff(starts, append=len(rows)))
    return first


def places(hashes: Hashes, among: Hashes) -> tuple[Index, Index]:
    """The positions in `hashes` of those that `among` also holds, and their positions in `among`."""
    # A table of their last bits rules most of them out before the slower search.
    last_bits = np.uint64(2**_FILTER_BITS - 1)
    is_possible = np.zeros(2**_FILTER_BITS, bool)
    is_possible[(among & last_bits).view(np.intp)] = True
    own, order = np.flatnonzero(is_possible[(hashes & last_bits).view(np.intp)]), np.argsort(among)
    theirs = order[np.searchsorted(among[order], hashes[own]).clip(max=len(among) - 1)]
    found = among[theirs] == hashes[own]
    return own[found], theirs[found]
