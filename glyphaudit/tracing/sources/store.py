"""Every keyed value of a folder, indexed by value, by key and by the words of its key."""

import hashlib
import posixpath
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from glyphaudit.tracing.diagnosis import Alternatives
from glyphaudit.tracing.outcome import Origin
from glyphaudit.tracing.sources.names import Names
from glyphaudit.tracing.sources.statistics import SD
from glyphaudit.tracing.sources.values import STEP, Field, Flags, Floats, Index, Values, numbered

T = TypeVar("T", bound=Hashable)
Codes = NDArray[np.uint64]

_TOKEN = re.compile(r"[^\W_]+(?:\.\d+)?|[^\w\s.\-]")
_SUMMARY_ROWS, _SAMPLE = 150, 50_000


@lru_cache(2**16)
def _token_code(token: str, position: int) -> int:
    data = f"{position} {token}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


@lru_cache(2**16)
def _step_code(step: str, position: int) -> int:
    return sum(_token_code(token, position) for token in _TOKEN.findall(step))


def _codes(keys: Iterable[Sequence[str]], first: int) -> Codes:
    """A number for each key: the sum of its steps' codes, so that keys can be subtracted from each other."""
    sums = [sum(_step_code(step, i) for i, step in enumerate(key, first)) % 2**64 for key in keys]
    return np.array(sums, np.uint64)


def _merged(names: list[Sequence[T]], positions: list[Index]) -> tuple[list[T], Index]:
    """One list of distinct names, and each value's position in it."""
    distinct, codes = numbered(list(chain.from_iterable(names)))
    starts = accumulate(map(len, names), initial=0)
    shifted = [at + start for at, start in zip(positions, starts, strict=False)]
    return distinct, codes[np.concatenate([np.empty(0, np.intp), *shifted])]


class Store:
    """All the numbers that the result files hold.

    A value is known by its position. Its key has three parts: a file, a record and a field.
    """

    def __init__(self, files: Sequence[Values], in_whole: Index | None = None) -> None:
        """`in_whole` holds the values' positions in the store that this one is a part of."""
        self._files = files
        self.titles = {file.paths[0]: file.title for file in files if file.title}
        self.paths, self.file = _merged([f.paths for f in files], [f.file for f in files])
        self.records, self.record = _merged([f.records for f in files], [f.record for f in files])
        self.fields: list[Field]
        self.fields, self.field = _merged([f.fields for f in files], [f.field for f in files])
        self.values: Floats = np.concatenate([np.empty(0), *(f.values for f in files)])
        self.lines: Index = np.concatenate([np.empty(0, np.intp), *(f.lines for f in files)])
        self.in_whole = np.arange(len(self.values)) if in_whole is None else in_whole
        self.count_steps = lru_cache(None)(self._count_steps)
        self._by_family: dict[int, tuple[Index, Index]] = {}

    def __len__(self) -> int:
        return len(self.values)

    def source(self, at: int) -> Origin:
        record, field = self.records[self.record[at]].replace(STEP, "."), self.fields[self.field[at]]
        if field.statistic:
            key = f"{field} for {record}" if record else str(field)
        else:
            key = ".".join(filter(None, [record, field.name]))
        value = None if field.statistic else float(self.values[at])
        recomputed = bool(field.statistic or self._file_of(at).mistakes or not self.paths[self.file[at]])
        return Origin(self.paths[self.file[at]], key, int(self.lines[at]) or None, value, None, recomputed)

    def steps(self, at: int) -> list[str]:
        """The steps of a value's record, such as the names of the rows that a mean is over."""
        record = self.records[self.record[at]]
        return record.split(STEP) if record else []

    def same_record(self, first: int, second: int) -> bool:
        return bool(self.file[first] == self.file[second] and self.record[first] == self.record[second])

    def _file_of(self, at: int) -> Values:
        return self._files[int(np.searchsorted(self._ends, at, "right"))]

    def scoring_mistakes(self, at: int) -> Alternatives:
        """What the usual scoring mistakes would give in place of a value that was recomputed."""
        file = self._file_of(at)
        key = self.records[self.record[at]], self.fields[self.field[at]].name
        return file.mistakes(*key) if file.mistakes else ()

    @cached_property
    def _ends(self) -> Index:
        return np.cumsum([len(file.values) for file in self._files], dtype=np.intp)

    @cached_property
    def statistics(self) -> NDArray[np.object_]:
        """Which statistic each value is; blank for one that a file states."""
        return np.array([field.statistic for field in self.fields], object)[self.field]

    def has_statistic(self, *kinds: str) -> Flags:
        """Whether each value is one of these statistics; "" stands for a value that a file states."""
        return np.array([field.statistic in kinds for field in self.fields], bool)[self.field]

    @cached_property
    def spread_count(self) -> int:
        """How many standard deviations and standard errors there are."""
        return 3 * int(self.has_statistic(SD).sum())

    @cached_property
    def by_value(self) -> tuple[Index, Floats]:
        order = np.argsort(self.values)
        return order, self.values[order]

    @cached_property
    def _name_codes(self) -> tuple[Codes, Codes, Codes]:
        files = _codes((path.split("/")[::-1] for path in self.paths), 1000)
        return files, _codes((record.split(STEP) for record in self.records), 2), _codes(self.fields, 0)

    def part_codes(self, at: Index | slice) -> tuple[Codes, Codes, Codes]:
        """The codes of the file, the record and the field of each of these values."""
        files, records, fields = self._name_codes
        return files[self.file[at]], records[self.record[at]], fields[self.field[at]]

    @cached_property
    def codes(self) -> Codes:
        """A number for each value's key, such that keys can be added and subtracted.

        If a, b and c are three corners of a rectangle in a table, b + c − a is the code of the fourth.
        """
        files, records, fields = self.part_codes(slice(None))
        return files + records + fields

    @cached_property
    def _by_code(self) -> tuple[Index, Codes]:
        order = np.argsort(self.codes)
        return order, self.codes[order]

    def find(self, codes: Codes) -> Index:
        """The position of the value with each code; −1 where there is none, or more than one."""
        order, ordered = self._by_code
        start = np.searchsorted(ordered, codes)
        alone = np.searchsorted(ordered, codes, "right") == start + 1
        return np.where(alone, order[np.minimum(start, len(order) - 1)], -1)

    def other_statistic(self, at: Index, own: str, other: str) -> Index:
        """For values that are the statistic `own`, the `other` statistic of the same numbers, or −1."""
        codes = _codes([Field("", own), Field("", other)], 0)
        return self.find(self.codes[at] - codes[0] + codes[1])

    def _count_steps(self, step: int) -> int:
        """How many pairs of keys differ by this step. In a large store it is estimated from a sample."""
        ordered = self._by_code[1]
        stride = len(ordered) // _SAMPLE + 1
        moved = ordered[::stride] + np.uint64(step)
        return stride * max(1, int((ordered[np.searchsorted(ordered, moved) % len(ordered)] == moved).sum()))

    def families(self, at: Index) -> tuple[NDArray[np.int64], Index]:
        """Each value's families, as an id and a size for each.

        A family is a set of values whose keys differ in one part. The first is the value's record.
        """
        kinds = self._family_kinds
        ids = np.stack([ids[at] * len(kinds) + kind for kind, (ids, _) in enumerate(kinds)])
        return ids, np.stack([sizes[ids[at]] for ids, sizes in kinds])

    def shared_family(self, at: Index, most: int) -> int | None:
        """The smallest family that holds all these values; None if it has more than `most` members."""
        ids, sizes = self.families(at)
        shared = np.flatnonzero((ids == ids[:, :1]).all(axis=1) & (sizes[:, 0] <= most))
        return int(ids[shared[sizes[shared, 0].argmin()], 0]) if len(shared) else None

    def family_members(self, family: int) -> Index:
        number, kind = divmod(family, len(self._family_kinds))
        ids, sizes = self._family_kinds[kind]
        if kind not in self._by_family:
            self._by_family[kind] = np.argsort(ids, kind="stable"), sizes.cumsum()
        order, ends = self._by_family[kind]
        return order[ends[number] - sizes[number] : ends[number]]

    @cached_property
    def _family_kinds(self) -> list[tuple[Index, Index]]:
        folders = np.unique([posixpath.dirname(path) for path in self.paths], return_inverse=True)[1]
        outermost = np.unique([record.partition(STEP)[0] for record in self.records], return_inverse=True)[1]
        parents = np.unique([record.rpartition(STEP)[0] for record in self.records], return_inverse=True)[1]
        pairs = (
            (self.file, self.record),
            (self.file, self.field),
            (self.record, self.field),
            (self.file, outermost[self.record]),
            (self.file, parents[self.record]),
            (folders[self.file], self.field),
        )
        kinds = [*(dense_ids(a * (b.max(initial=0) + 1) + b) for a, b in pairs), self.file, self.field]
        return [(ids, np.bincount(ids)) for ids in kinds]

    @cached_property
    def summaries(self) -> "Store | None":
        """A store of only what short tables and records state; None unless that is a small part.

        Searching it first keeps a short table from looking like chance among many large files.
        """
        is_excerpt = np.array([file.is_excerpt for file in self._files], bool)
        is_stated = self.has_statistic("") & ~is_excerpt.repeat(np.diff(self._ends, prepend=0))
        column = dense_ids(self.file * len(self.fields) + self.field)
        is_stated &= np.bincount(column)[column] <= _SUMMARY_ROWS
        if not 0 < is_stated.sum() < len(self) / 3:
            return None
        chosen = zip(self._files, np.split(is_stated, self._ends[:-1]), strict=True)
        return Store([file.take(own) for file, own in chosen if own.any()], np.flatnonzero(is_stated))

    @cached_property
    def names(self) -> Names:
        return Names(self)


def dense_ids(keys: Index) -> Index:
    """Small ids that are equal where the keys are. Keys that are small already need no sorting."""
    return keys if keys.max(initial=0) <= 8 * len(keys) else np.unique(keys, return_inverse=True)[1]
