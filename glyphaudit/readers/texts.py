"""A column of strings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from glyphaudit.readers import arrow, hashes
from glyphaudit.readers.arrow import ArrowArray

Flags = NDArray[np.bool_]
Index = NDArray[np.intp]

_BLANK = arrow.scalar("")
_BATCH = 4096
_FEW = 10
_MANY_ROWS, _LONGEST_ID = 2**15, 80


class Texts:
    """An immutable column of strings, held by Arrow and indexed like a NumPy vector. A blank is ""."""

    __slots__ = ("_encoded", "_pieces")

    def __init__(self, values: Iterable[str] = ()) -> None:
        """From strings, or from an Arrow array, whose nulls become blanks."""
        if isinstance(values, pa.Array | pa.ChunkedArray):
            array = values.cast(pa.large_string())
        else:
            array = values.arrow if isinstance(values, Texts) else arrow.from_strings(values)
        self._pieces = array.fill_null(_BLANK) if array.null_count else array
        self._encoded: ArrowArray | None = None

    @property
    def arrow(self) -> ArrowArray:
        """As one Arrow array. The pieces that `concat` leaves are joined only when this is needed."""
        self._pieces = arrow.contiguous(self._pieces)
        return self._pieces

    @staticmethod
    def concat(parts: Sequence["Texts"]) -> "Texts":
        """The columns, one after the other."""
        return Texts(pa.chunked_array([part.arrow for part in parts], pa.large_string()))

    @staticmethod
    def where(flags: Flags, chosen: "Texts | str", otherwise: "Texts | str") -> "Texts":
        """For each row, `chosen` where it is flagged and `otherwise` where it is not."""
        if isinstance(otherwise, Texts) and not flags.any():
            return otherwise
        return Texts(pc.if_else(arrow.from_numpy(flags), _operand(chosen), _operand(otherwise)))

    def __len__(self) -> int:
        return len(self._pieces)

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _BATCH):
            yield from self.arrow.slice(start, _BATCH).to_pylist()

    def __contains__(self, value: object) -> bool:
        return isinstance(value, str) and bool((self == value).any())

    def __repr__(self) -> str:
        return f"Texts({self[:10].tolist()}, length={len(self)})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.tolist(), dtype or np.dtypes.StringDType())

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> str: ...
    @overload
    def __getitem__(self, rows: slice | NDArray[Any] | list[int]) -> "Texts": ...
    def __getitem__(self, rows: Any) -> "str | Texts":
        if isinstance(rows, int | np.integer):
            return str(self.arrow[int(rows)].as_py())
        if isinstance(rows, slice) and rows.step is None:
            return Texts(self.arrow[rows])
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        return Texts(arrow.selection(rows, len(self))(self.arrow))

    def __eq__(self, other: "Texts | str") -> Flags:  # type: ignore[override]
        if not isinstance(other, Texts | str):
            return NotImplemented
        return arrow.to_numpy(pc.equal(self.arrow, _operand(other)))

    def __ne__(self, other: "Texts | str") -> Flags:  # type: ignore[override]
        return ~(self == other) if isinstance(other, Texts | str) else NotImplemented

    def tolist(self) -> list[str]:
        values: list[str] = self.arrow.to_pylist()
        return values

    def isin(self, values: Iterable[str]) -> Flags:
        return arrow.to_numpy(pc.is_in(self.arrow, value_set=Texts(values).arrow))

    def argsort(self) -> Index:
        """The row numbers in the stable order that Python's `sorted` gives."""
        return arrow.to_numpy(pc.sort_indices(self.arrow)).astype(np.intp)

    def distinct(self) -> list[str]:
        """Each value once, in order of first appearance."""
        return Texts(self._dictionary().dictionary).tolist()

    def _dictionary(self) -> ArrowArray:
        """The column in Arrow's dictionary encoding.

        It is remembered if the values are few, as labels are.
        """
        if self._encoded is not None:
            return self._encoded
        encoded = arrow.contiguous(pc.dictionary_encode(self._pieces, memory_pool=arrow.POOL))
        if len(encoded.dictionary) * _FEW <= len(self):
            self._encoded = encoded
        return encoded

    def factorize(self, sort: bool = False) -> tuple[Index, "Texts"]:
        """Each row's code, and the distinct values that the codes index: sorted, or as they first appear."""
        if self._looks_like_many_ids():
            codes, distinct = self._factorized_by_sorting()
        else:
            encoded = self._dictionary()
            codes, distinct = np.from_dlpack(encoded.indices).astype(np.intp), Texts(encoded.dictionary)
        if not sort:
            return codes, distinct
        order = distinct.argsort()
        return np.argsort(order)[codes], distinct[order]

    def _looks_like_many_ids(self) -> bool:
        """Whether this is a long column of short texts, whose first rows are nearly all different."""
        if len(self) < 8 * _MANY_ROWS or len(pc.unique(self._pieces[:_MANY_ROWS])) < 0.99 * _MANY_ROWS:
            return False
        return bool(pc.max(pc.binary_length(self._pieces, memory_pool=arrow.POOL)).as_py() <= _LONGEST_ID)

    def _factorized_by_sorting(self) -> tuple[Index, "Texts"]:
        """What `factorize` returns, in less time and memory than Arrow's hash table needs for many values."""
        joined = Texts(self._pieces)  # a copy in one piece, which is freed on return
        first = hashes.first_rows(hashes.of_texts(joined))
        is_first = first == np.arange(len(self), dtype=first.dtype)
        later = np.flatnonzero(~is_first)
        blocks = np.array_split(later, len(later) // _MANY_ROWS + 1)
        collided = np.concatenate([rows[joined[rows] != joined[first[rows]]] for rows in blocks])
        if collided.size:  # different texts with one hash, which Arrow tells apart
            codes = arrow.to_numpy(joined[collided]._dictionary().indices)
            first[collided] = collided[np.unique(codes, return_index=True)[1]][codes]
            is_first[first[collided]] = True
        numbers = np.cumsum(is_first, dtype=first.dtype) - 1
        # Mostly the first file holds every id, and then its column serves without a copy.
        count = int(numbers[-1]) + 1
        distinct = Texts(self._pieces[:count]) if is_first[:count].all() else joined[is_first]
        return numbers[first].astype(np.intp), distinct

    def replaced(self, flags: Flags, values: "Texts") -> "Texts":
        """A copy with `values`, in order, in place of the flagged rows."""
        if not flags.any():
            return self
        if flags.all():
            return values
        return Texts(pc.replace_with_mask(self.arrow, arrow.from_numpy(flags), values.arrow))

    def map(self, function: Callable[[str], str]) -> "Texts":
        """Apply a function to every row, calling it once for each distinct value."""
        codes, distinct = self.factorize()
        return Texts(map(function, distinct))[codes]


def _operand(value: Texts | str) -> Any:
    return value.arrow if isinstance(value, Texts) else arrow.scalar(value)
