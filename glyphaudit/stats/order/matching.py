"""The order probe: whether each row of one array belongs to the row of another at the same position.

Rows are reduced to sketches, centred and correlated. Equal reference rows form one class, so ties are never
errors. A poor model also matches some other row better than its own, so each test weighs a match against
luck.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from glyphaudit.stats.order import reorderings
from glyphaudit.stats.order.reorderings import Order

Matrix = NDArray[np.float32]
Take = Callable[[Order], NDArray[Any]]

FULL = 1500
"""Up to this many rows are all compared with each other; beyond it, the worst and a sample."""
_BLOCK = 1024
_GAIN = 0.25
"""How much better another row must fit before a row counts as out of place."""
_STILL_FITS = 0.3
_LUCK = 1e-4


class Probe(Struct, frozen=True):
    outcome: Literal["ordered", "misordered", "unclear"]
    correlation: float
    way: str = ""
    """How the rows have moved, in words that follow "the rows are"."""
    moved: Order = field(default_factory=lambda: np.empty(0, np.intp))
    order: Order | None = None
    """The whole order, where it could be recovered."""
    corrected: float | None = None
    """The correlation once the rows are put back in order."""


class _Side:
    """Sketches as unit vectors. What all samples share is removed, so look-alikes are told apart."""

    def __init__(self, take: Take, sample: Order) -> None:
        self.take = take
        rows = take(sample)
        self.common = rows.mean(0, dtype=np.float32) if len(_classes(rows)[1]) >= 8 else np.float32(0)

    def __call__(self, rows: Order) -> Matrix:
        raw = self.take(rows)
        centred = raw - self.common
        centred -= centred.mean(1, keepdims=True)
        length = np.sqrt(np.einsum("ij,ij->i", centred, centred))
        length[(raw.min(1) == raw.max(1)) | (length < 1e-6)] = np.inf
        return np.asarray(centred / length[:, None], np.float32)


def _classes(rows: NDArray[Any]) -> tuple[Order, Order]:
    """Each row's class of equal rows, and the first row of each class."""
    seen: dict[bytes, int] = {}
    codes = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
    return codes, np.unique(codes, return_index=True)[1]


def _paired(x: Matrix, y: Matrix) -> Matrix:
    return np.asarray(np.einsum("ij,ij->i", x, y))


def _blocks(n: int) -> list[Order]:
    return [np.arange(start, min(n, start + _BLOCK)) for start in range(0, n, _BLOCK)]


def probe(rows: Take, reference: Take, ids: Sequence[str]) -> Probe:
    """Whether the rows are in the reference's order, and if not, how they have moved.

    `rows` and `reference` take sample numbers below len(ids), and give a float32 sketch for each.
    """
    n = len(ids)
    if n < 3:
        return Probe("unclear", 0.0)
    rng = np.random.default_rng(0)
    sample = np.arange(n) if n <= FULL else np.sort(rng.choice(n, FULL // 3, replace=False))
    x, y = _Side(rows, sample), _Side(reference, sample)
    own = np.concatenate([_paired(x(block), y(block)) for block in _blocks(n)])
    found = _search(reference, x, y, own, sample, ids)
    if (
        found.outcome == "misordered"
        and own[found.moved].mean() > _STILL_FITS
        and not _every_row_gains(found, x, y, own)
    ):
        # Neighbours overlap, so a prediction that is a little off looks like its neighbour's.
        return Probe("unclear", found.correlation)
    return found


def _every_row_gains(found: Probe, x: _Side, y: _Side, own: Matrix) -> bool:
    """Whether each moved row fits its new partner better than its own.

    This tells shifted rows from predictions that are just slightly misplaced. Under a real shift, the last
    rows wrap round to the first and fit there too.
    """
    order = found.order
    blocks = (found.moved[block] for block in _blocks(len(found.moved)))
    return order is not None and all((_paired(x(rows), y(order[rows])) > own[rows]).all() for rows in blocks)


def _search(reference: Take, x: _Side, y: _Side, own: Matrix, sample: Order, ids: Sequence[str]) -> Probe:
    n, level = len(ids), float(own[own != 0].mean()) if own.any() else 0.0
    if own.min() > 1 - _GAIN:
        return Probe("ordered", level)
    if level < 0.85 and (cause := _usual_cause(x(sample), y, sample, own[sample], ids)):
        way, order, corrected = cause
        moved = [block[(reference(block) != reference(order[block])).any(1)] for block in _blocks(n)]
        return Probe("misordered", level, way, np.concatenate(moved), order, corrected)
    subset = sample if n <= FULL else np.union1d(sample, np.argsort(np.where(own == 0, 1, own))[: FULL // 3])
    classes, first = _classes(reference(subset))
    fit = x(subset) @ y(subset[first]).T
    assigned = _reassigned(fit, classes)
    if (assigned != classes).any():
        order = np.arange(n)
        order[subset] = subset[_rows_of(assigned, classes)]
        corrected = float(fit[np.arange(len(subset)), assigned].mean())
        whole = n <= FULL or level > 0.25
        way = _describe(assigned, classes) if n <= FULL else "out of order"
        return Probe(
            "misordered", level, way, subset[assigned != classes], order if whole else None, corrected
        )
    if slipped := _partial_shift(x, y, own):
        return Probe("misordered", level, *slipped)
    if n > FULL and level < 0.2 and _matches_are_mutual(x, y, sample, n):
        return Probe("misordered", level, "shuffled", np.arange(n))
    return Probe("ordered" if level >= 0.25 and len(first) > 2 else "unclear", level)


def _usual_cause(
    x: Matrix, y: _Side, sample: Order, own: Matrix, ids: Sequence[str]
) -> tuple[str, Order, float] | None:
    scored = ((way, order, _paired(x, y(order[sample]))) for way, order in reorderings.usual(ids))
    way, order, fit = max(scored, key=lambda cause: cause[2].mean())
    old, new = y.take(sample), y.take(order[sample])
    changed = (old != new).any(1) & ((fit != 0) | (own != 0))
    # Views of one scene are not independent, so each reference row gives one gain.
    gains = (fit - own)[changed][_classes(new[changed])[1]] if changed.any() else np.empty(0)
    if len(gains) < 5 or gains.mean() < 0.2 or fit[fit != 0].mean() < 0.3:
        return None
    from scipy.special import stdtr

    t = gains.mean() / max(float(gains.std(ddof=1)), 0.05) * math.sqrt(len(gains))
    unlucky = stdtr(len(gains) - 1, -t) < _LUCK / 30 and np.mean(gains > 0) >= 0.8
    return (way, order, float(fit.mean())) if unlucky else None


def _reassigned(fit: Matrix, classes: Order) -> Order:
    """Each row's class once the moves that luck cannot explain are made. `fit` is (rows, classes)."""
    rows = np.arange(len(fit))
    own = fit[rows, classes]
    failing = fit.max(1) - own > _GAIN
    # A move takes two rows of different classes, each fitting a class that has a failing row.
    suspects = np.unique(classes[failing])
    if len(suspects) < 2 or np.sum((fit[failing][:, suspects].max(1) - own[failing]) > _GAIN) < 2:
        return classes
    open_rows = rows[fit.max(1) - own > 0.05]
    if _matches_seldom_collide(fit[open_rows], classes[open_rows]):
        return _assignment(fit, classes, rows, 0.02)
    if not _has_cycle(fit, classes, failing):
        return classes
    assigned = _assignment(fit, classes, rows[np.isin(classes, suspects)], _GAIN / 2)
    return np.where(_beyond_luck(fit, classes, assigned, failing), assigned, classes)


def _has_cycle(fit: Matrix, classes: Order, failing: NDArray[np.bool_]) -> bool:
    """Whether the failing rows' good matches close a loop. Mostly they do not, which saves the assignment."""
    rows, targets = np.nonzero(fit[failing] >= fit[failing].max(1, keepdims=True) - 0.1)
    sources = classes[failing][rows]
    while not (kept := np.isin(targets, sources)).all():
        sources, targets = sources[kept], targets[kept]
    return bool(sources.size)


def _assignment(fit: Matrix, classes: Order, rows: Order, stay: float) -> Order:
    from scipy.optimize import linear_sum_assignment

    places = classes[rows]
    value = fit[np.ix_(rows, places)] + stay * (places[:, None] == places)
    assigned = classes.copy()
    assigned[rows] = places[linear_sum_assignment(value, maximize=True)[1]]
    return assigned


def _matches_seldom_collide(fit: Matrix, classes: Order) -> bool:
    """Whether the rows' best matches collide less often than chance allows.

    Shuffled rows each have a match of their own, whereas a poor model's rows crowd onto the same few.
    """
    vacant = np.bincount(classes, minlength=fit.shape[1])
    if np.count_nonzero(vacant) < 10 or fit.max(1).mean() < 0.3:
        return False
    crowded = np.maximum(np.bincount(fit.argmax(1), minlength=len(vacant)) - vacant, 0).sum()
    luck = np.maximum(np.random.default_rng(0).multinomial(len(fit), vacant / len(fit), 400) - vacant, 0).sum(
        1
    )
    return bool(crowded <= min(luck.mean() - 4 * luck.std(), luck.mean() / 2))


def _cycles(assigned: Order, classes: Order) -> list[Order]:
    """The moved rows, split into sets that trade places only among themselves."""
    moved = np.flatnonzero(assigned != classes)
    circle = np.arange(classes.max() + 1)
    for row in moved:
        circle[circle == circle[assigned[row]]] = circle[classes[row]]
    return [moved[circle[classes[moved]] == one] for one in np.unique(circle[classes[moved]])]


def _beyond_luck(
    fit: Matrix, classes: Order, assigned: Order, failing: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Flags for the rows whose move luck cannot explain.

    Such rows trade places in a cycle, and fit their new places as well as the model's other rows fit theirs.
    """
    rows = np.arange(len(fit))
    matched, own = fit[rows, assigned], fit[rows, classes]
    strangers = np.ones(fit.shape, bool)
    strangers[rows, classes] = strangers[rows, assigned] = False
    in_place = (own >= np.maximum(fit.max(1) - 0.1, 0.3)) & (assigned == classes)
    settled = own[in_place]
    usual = float(np.quantile(settled, 0.1)) if settled.size else 1.0
    cycles = [
        cycle
        for cycle in _cycles(assigned, classes)
        if np.mean(matched[cycle] - own[cycle]) >= _GAIN
        and np.mean(matched[cycle] >= fit[cycle].max(1) - 0.1) >= 0.75
        and matched[cycle].mean() >= max(0.8 * usual, 0.3)
    ]
    moved = np.isin(rows, np.concatenate([rows[:0], *cycles]))
    astray = failing & ~moved
    if not cycles or np.sum(~moved & ~in_place & (own != 0)) > len(settled) / 2:
        return np.zeros_like(moved)
    if not astray.any() and matched[moved].min() > max(0.9, fit[strangers].max(initial=0) + _GAIN):
        return moved
    if len(np.unique(classes[in_place])) < max(4, len(np.unique(classes[moved])) / 2):
        return np.zeros_like(moved)
    # A model may fail on samples that resemble each other, so luck is also measured among the failing rows.
    among = strangers & failing[:, None] & np.isin(np.arange(fit.shape[1]), classes[failing])
    pools = np.sort(fit[strangers]), np.sort(fit[among])
    others = len(np.unique(classes[astray]))
    luck = min(_expected_cycles(matched[cycle], classes[cycle], pools, others) for cycle in cycles)
    # Where the moves explain every failing row, the model has shown no habit of guessing.
    return moved if luck < (_LUCK / 10 if others else _LUCK * 100) else np.zeros_like(moved)


def _expected_cycles(matched: Matrix, classes: Order, pools: tuple[Matrix, Matrix], others: int) -> float:
    """How many cycles that fit this well luck would give, by Fisher's method.

    They are counted among these classes and `others` more.
    """
    from scipy.special import gammaincc

    levels = [matched[classes == step].mean() for step in np.unique(classes)]
    anywhere, nearby = (len(pool) - np.searchsorted(pool, levels) for pool in pools)
    shares = np.maximum((anywhere + 1) / (len(pools[0]) + 1), nearby / max(len(pools[1]), 200))
    chance = max(float(gammaincc(len(levels), -np.log(shares).sum())), 1e-300)
    ways = math.lgamma(len(levels) + others + 1) - math.lgamma(others + 1) - math.log(len(levels))
    return math.exp(min(ways + math.log(chance), 0))


def _rows_of(assigned: Order, classes: Order) -> Order:
    """Turn class moves into row moves, keeping the order within a class."""
    order = np.arange(len(classes))
    moved = np.flatnonzero(assigned != classes)
    order[moved[np.argsort(assigned[moved], kind="stable")]] = moved[
        np.argsort(classes[moved], kind="stable")
    ]
    return order


def _describe(assigned: Order, classes: Order) -> str:
    n = len(classes)
    agreement = [np.mean(np.roll(classes, -by) == assigned) for by in range(n)]
    by = int(np.argmax(agreement))
    if by and agreement[by] >= 0.9:
        return reorderings.shifted(n, by if by <= n // 2 else by - n)[0]
    if np.mean(classes[::-1] == assigned) >= 0.9:
        return "reversed"
    if all(len(np.unique(classes[cycle])) == 2 for cycle in _cycles(assigned, classes)):
        return "swapped"
    moved = assigned != classes
    by = max(range(-8, 9), key=lambda by: np.sum((np.roll(classes, -by) == assigned)[moved]) - abs(by) / 10)
    if moved.sum() > 4 and np.mean((np.roll(classes, -by) == assigned)[moved]) >= 0.7:
        return f"in part {reorderings.shifted(n, by)[0]}"
    return "shuffled" if moved.mean() > 0.8 else "out of order"


def _partial_shift(x: _Side, y: _Side, own: Matrix) -> tuple[str, Order] | None:
    """Words for a shift of only some rows, as after a dropped row, and those rows. None if there is none."""
    n, good = len(own), float(np.quantile(own, 0.75))
    failing = np.flatnonzero((own != 0) & (own < good - _GAIN))
    if good < 0.4 or len(failing) < 4:
        return None
    tried = failing[:: -(-len(failing) // 200)]
    queries = x(tried)
    tops = np.max([(queries @ y(block).T).max(1) for block in _blocks(n)], axis=0)
    enough = np.maximum(tops - 1e-4, np.maximum(own[tried] + _GAIN, 0.6 * good))[:, None]
    matches = np.hstack(
        [np.nonzero(queries @ y(block).T >= enough) + np.array([[0], [block[0]]]) for block in _blocks(n)]
    )
    if not matches.size:
        return None
    offsets = matches[1] - tried[matches[0]]
    by = int(np.argmax(np.bincount(offsets + n))) - n
    # Views of one scene are not independent, so scenes are counted. Each could match in this many places.
    hits = len(_classes(y.take(tried[matches[0][offsets == by]]))[1])
    scenes, places = len(_classes(y.take(tried))[1]), 2 * matches.shape[1] / len(np.unique(matches[0]))
    if hits < 4 or 2 * n * math.comb(scenes, hits) * min(places / n, 1) ** hits > _LUCK * 10:
        return None
    rows = failing[(failing + by >= 0) & (failing + by < n)]
    gains = np.concatenate([_paired(x(rows[b]), y(rows[b] + by)) - own[rows[b]] for b in _blocks(len(rows))])
    return f"in part {reorderings.shifted(n, by)[0]}", rows[gains > _GAIN]


def _matches_are_mutual(x: _Side, y: _Side, sample: Order, n: int) -> bool:
    """Whether nearly every row is the best match of its own best match, as when rows are shuffled.

    By luck about half are.
    """

    def best(queries: Matrix, side: _Side) -> tuple[Order, Matrix]:
        found, top = np.zeros(len(queries), np.intp), np.full(len(queries), -1, np.float32)
        for block in _blocks(n):
            fit = queries @ side(block).T
            better = fit.max(1) > top
            found[better], top[better] = block[fit.argmax(1)[better]], fit.max(1)[better]
        return found, top

    queries = x(sample[:: max(1, len(sample) // 200)])
    matches, forward = best(queries[queries.any(1)], y)
    if len(np.unique(matches)) < 100 or forward.mean() < 0.5:
        return False
    return bool(np.mean(best(y(matches), x)[1] <= forward + 1e-5) >= 0.9)
