"""What a table's other cells say of one cell: its row gives the source, and its column the field."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glyphaudit.tracing.sources.values import Flags, Index
from glyphaudit.tracing.vote.candidates import Candidates

_MOST_WITNESSES, _MOST_FIELDS = 6, 20
_SAME_FIELD, _CHANCE_OF_SWAP = 4.0, 0.005
_ESTABLISHED = 6.0
"""The evidence, from values and names, that a row and a column each need to call a number wrong."""


class Pointer(NamedTuple):
    """The stored value that a number's row and column point to."""

    number: int
    at: int
    fits: bool
    is_certain: bool


def _lines(candidates: Candidates, found: Index) -> tuple[list[list[int]], list[list[int]]]:
    """The traced numbers of each row and of each column, the rarest values first."""
    order = [
        number for number in np.argsort(-candidates.weights, kind="stable").tolist() if found[number] >= 0
    ]
    rows: list[list[int]] = [[] for _ in candidates.layout.rows]
    columns: list[list[int]] = [[] for _ in candidates.layout.columns]
    for number in order:
        rows[candidates.rows[number]].append(number)
        columns[candidates.columns[number]].append(number)
    return rows, columns


def _support(candidates: Candidates, found: Index, witnesses: set[int], label: str) -> float:
    numbers = sorted(witnesses)
    named = candidates.store.names.resemblance(label, found[numbers]).max()
    distinct = np.unique(candidates.values[numbers], return_index=True)[1]
    return float(candidates.weights[numbers][distinct].sum() + min(3, 3 * named))


def fourth_corners(candidates: Candidates, found: Index, numbers: list[int]) -> Iterator[Pointer]:
    """For each of `numbers`, the stored value that three traced cells predict for it.

    They are a cell in its row, one in its column, and the one that completes their rectangle.
    """
    if not numbers:
        return
    layout, store = candidates.layout, candidates.store
    rows, columns = _lines(candidates, found)
    traced = {(layout.numbers[n].row, layout.numbers[n].column): n for line in rows for n in line}
    for number in numbers:
        cell = layout.numbers[number]
        corners = [
            (beside, above, opposite)
            for beside in rows[cell.row][:_MOST_WITNESSES]
            for above in columns[cell.column][:_MOST_WITNESSES]
            if number not in (beside, above)
            if (opposite := traced.get((layout.numbers[above].row, layout.numbers[beside].column)))
            is not None
        ]
        if not corners:
            continue
        codes = store.codes[found[np.array(corners)]]
        at = store.find(codes[:, 0] + codes[:, 1] - codes[:, 2])
        fits = candidates.fit(np.array([number]), at)
        votes = Counter(at[fits if fits.any() else at >= 0].tolist())
        if not votes:
            continue
        best, times = votes.most_common(1)[0]
        own = [corner for corner, one in zip(corners, at.tolist(), strict=True) if one == best]
        supports = (
            _support(candidates, found, {corner[side] for corner in own}, label)
            for side, label in enumerate((layout.rows[cell.row], layout.columns[cell.column].label))
        )
        is_certain = (
            not fits.any() and 2 * times > votes.total() and min(supports) + 2 * (times > 1) >= _ESTABLISHED
        )
        yield Pointer(number, best, bool(fits.any()), is_certain)


def odd_fields(candidates: Candidates, taken: Index, line: list[int], labels: list[str]) -> Iterator[Pointer]:
    """The numbers of a column that were taken from another field, record or statistic than its others.

    `labels` are those of their rows. A row whose label names its own field keeps it.
    """
    store = candidates.store
    labels = [label for label, number in zip(labels, line, strict=True) if taken[number] >= 0]
    numbers = np.array([number for number in line if taken[number] >= 0], np.intp)
    at = taken[numbers]
    if len(at) < 3:
        return
    # Where each row has a file of its own, the column chooses the record too.
    files, records, fields = store.part_codes(at)
    ways = [(files + records, fields)]
    if len(np.unique(files)) == len(at):
        ways.append((files, records + fields))
    options = [
        store.find(of_row + np.uint64(code))
        for of_row, of_column in ways
        for code, _ in Counter(of_column.tolist()).most_common(4)
    ]
    usual = max(options, key=lambda option: (candidates.fit(numbers, option).sum(), (option >= 0).sum()))
    fits = candidates.fit(numbers, usual)
    if len(np.unique(candidates.values[numbers[fits]])) < 2 or 3 * fits.sum() < 2 * (usual >= 0).sum():
        return
    for position in np.flatnonzero((usual >= 0) & (usual != at)).tolist():
        own, other = store.names.resemblance(labels[position], np.array([at[position], usual[position]]))
        if fits[position] or own <= other:
            yield Pointer(int(numbers[position]), int(usual[position]), bool(fits[position]), True)


def same_field(candidates: Candidates, numbers: Index, anchors: Index) -> Iterator[Pointer]:
    """The stored values of a column's numbers, if they are one field of their rows' records.

    `anchors` holds a stored value to which another number of each row was traced.
    """
    store = candidates.store
    steps: list[int] = []
    rarest = np.argsort(-candidates.weights[numbers], kind="stable")[:3]
    for position, record in zip(rarest.tolist(), store.families(anchors[rarest])[0][0].tolist(), strict=True):
        fields = store.family_members(record)
        fitting = fields[candidates.fit(numbers[[position]], fields)][:_MOST_FIELDS]
        steps += (store.codes[fitting] - store.codes[anchors[[position]]]).tolist()
    label = candidates.layout.label(candidates.layout.numbers[numbers[0]])

    def evidence(at: Index) -> float:
        fits = candidates.fit(numbers, at)
        distinct = np.unique(candidates.values[numbers[fits]], return_index=True)[1]
        if len(distinct) < 2 or 3 * fits.sum() < 2 * (at >= 0).sum():
            return 0.0
        named = store.names.resemblance(label, np.array([at[fits][0], anchors[fits][0]]))
        return float(candidates.weights[numbers[fits]][distinct].sum() + np.clip(named[0] - named[1], -1, 1))

    options = [store.find(store.codes[anchors] + np.uint64(step)) for step in dict.fromkeys(steps)]
    best = max(options, key=evidence, default=None)
    if best is not None and evidence(best) >= _SAME_FIELD + math.log(len(fields)):
        for position in np.flatnonzero(candidates.fit(numbers, best)).tolist():
            yield Pointer(int(numbers[position]), int(best[position]), True, True)


def swapped(
    candidates: Candidates, found: Index, is_firm: Flags, meant: dict[int, int]
) -> Iterator[tuple[int, int, int]]:
    """The numbers that hold each other's values, each with the value that it should be and the one it is.

    `meant` holds the value that each untraced number's row and column point to, however weakly. The same is
    looked up here for a traced number that holds such a value, and for one whose match is not firm.
    """
    holds = np.isin(found, list(meant.values()))
    pointers = list(fourth_corners(candidates, np.where(holds, -1, found), np.flatnonzero(holds).tolist()))
    loose = np.flatnonzero((found >= 0) & ~is_firm).tolist()
    pointers += fourth_corners(candidates, np.where(is_firm, found, -1), loose)
    meant = meant | {pointer.number: pointer.at for pointer in pointers if not pointer.fits}
    owners = {at: number for number, at in meant.items()}
    for number, at in meant.items():
        for held in owners.keys() & set(candidates.at[candidates.pairs_of([number])].tolist()):
            other = owners[held]
            is_unlikely = candidates.chance[[number, other]].prod() <= _CHANCE_OF_SWAP
            if other != number and is_unlikely and candidates.fit(np.array([other]), np.array([at]))[0]:
                yield number, at, held
