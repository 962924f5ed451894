"""Rows kept aside while an array streams past, in memory when few and in a temporary file when many."""

import math
import tempfile
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

_IN_MEMORY = 16 * 2**20


class RowStore:
    """Rows of one shape and type, appended in chunks and read back in any order."""

    def __init__(self, content: bytes = b"", row: NDArray[Any] | None = None) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - closed with the store
        weakref.finalize(self, self._file.close)
        self._file.write(content)
        self._row = row
        self._lock = threading.Lock()
        self.size = len(content) // row.nbytes if row is not None else 0

    def __reduce__(self) -> tuple[type["RowStore"], tuple[bytes, NDArray[Any] | None]]:
        self._file.seek(0)
        return RowStore, (self._file.read(), self._row)

    def append(self, rows: NDArray[Any]) -> None:
        if self._row is None:
            self._row = np.zeros_like(rows[0])
        self._file.write(np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data)
        self.size += len(rows)

    def take(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        """The rows with these numbers, in this order."""
        firsts = rows[np.diff(rows, prepend=-2) != 1].tolist()
        lasts = rows[np.diff(rows, append=-2) != 1].tolist()
        return self.spans([(first, last + 1) for first, last in zip(firsts, lasts, strict=True)])

    def spans(self, spans: list[tuple[int, int]]) -> NDArray[Any]:
        """The rows from each start up to its stop, one span after the other."""
        assert self._row is not None
        out = np.empty((sum(stop - start for start, stop in spans), *self._row.shape), self._row.dtype)
        target, size, done = out.reshape(-1).view(np.uint8).data, self._row.nbytes, 0
        with self._lock:
            for start, stop in spans:
                self._file.seek(start * size)
                done += self._file.readinto(target[done : done + (stop - start) * size])
        return out


class BitStore:
    """Masks as packed bits. Words of 64 zero bits are not stored, since most of a mask is background."""

    def __init__(self) -> None:
        self._flags, self._words = RowStore(), RowStore()
        self._ends = [0]
        self._shape: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return self._flags.size

    def append(self, packed: NDArray[np.uint8]) -> None:
        self._shape, flat = packed.shape[1:], packed.reshape(len(packed), -1)
        if padding := -flat.shape[1] % 8:
            flat = np.pad(flat, ((0, 0), (0, padding)))
        words = flat.view(np.uint64)
        used = words != 0
        flags = np.packbits(used, axis=1)
        self._flags.append(flags)
        self._ends += (self._ends[-1] + np.bitwise_count(flags).sum(1, dtype=np.int64).cumsum()).tolist()
        if used.any():
            self._words.append(words[used])

    def words(self, rows: NDArray[np.intp]) -> NDArray[np.uint64]:
        """These masks, each as one row of 64-bit words."""
        used = np.unpackbits(self._flags.take(rows), axis=1, count=-(-math.prod(self._shape) // 8)).view(bool)
        words = np.zeros(used.shape, np.uint64)
        if self._words.size:
            words[used] = self._words.spans([(self._ends[row], self._ends[row + 1]) for row in rows.tolist()])
        return words

    def row(self, row: int) -> NDArray[np.uint8]:
        """One mask as packed bits, in the shape in which it was appended."""
        return self.words(np.array([row])).view(np.uint8)[0, : math.prod(self._shape)].reshape(self._shape)
