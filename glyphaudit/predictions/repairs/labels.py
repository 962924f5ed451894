"""Classes that are inverted, off by one, or in another order than the truth's."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.core import Flags, Index
from glyphaudit.core.repairs import Candidate, Repair, Skill, Trial, confirmed
from glyphaudit.model.words import listing
from glyphaudit.predictions.repairs import skill

if TYPE_CHECKING:
    from glyphaudit.predictions.labels import Classifications

_FAR_ABOVE = 0.3
_FAR_ABOVE_IN_PART = 0.6
"""The skill required of a repair that exchanges only a few classes, which a model may honestly confuse."""
_COMMON, _LEAST_RECALL = 0.2, 0.3
_MOSTLY_RIGHT, _LEAST_GAIN = 0.25, 0.02


def repair(written: "Classifications", trial: Trial) -> "Repair[Classifications] | None":
    found = confirmed(written, _candidates(written, trial), trial)
    if found is None or found.code != "permuted":
        return found
    # Once the mistake stands, the order itself is read from both halves.
    found = _permuted(written, _best_order(written, trial.rows), trial.rows)
    return found if _finds_common_classes(found.predictions, trial.rows) else None


def _finds_common_classes(labels: "Classifications", rows: Index) -> bool:
    """Whether every common class is recalled well.

    An untrained network separates easy classes too, but usually loses one of them.
    """
    true = labels.true[rows]
    sizes, hits = np.bincount(true), np.bincount(true, true == labels.predicted[rows])
    common = sizes >= _COMMON * len(rows)
    return bool((hits[common] >= _LEAST_RECALL * sizes[common]).all())


def _candidates(written: "Classifications", trial: Trial) -> "Iterator[Candidate[Classifications]]":
    true, predicted = written.true[trial.rows], written.predicted[trial.rows]
    in_part = skill.of_labels(true, predicted).value > _MOSTLY_RIGHT
    orders = [(code, cause, order, 0.0) for code, cause, order in _usual_orders(written, true, predicted)]
    fitted = _best_order(written, trial.fit)
    moved = int((fitted != np.arange(len(fitted))).sum())
    if moved and not _is_biased(written, fitted, trial.rows):
        log_choices = math.lgamma(len(fitted) + 1) - math.lgamma(len(fitted) - moved + 1)
        orders.append(("permuted", "", fitted, log_choices))
    for code, cause, order, log_choices in orders:
        if np.mean(order[predicted] == true) < np.mean(predicted == true) + _LEAST_GAIN:
            continue
        yield Candidate(
            Repair(code, cause, _renamed(written, order)),
            partial(_skill, order[written.predicted] != written.predicted),
            _FAR_ABOVE_IN_PART if in_part else _FAR_ABOVE,
            log_choices=log_choices,
        )


def _skill(changed: Flags, labels: "Classifications", rows: Index) -> Skill:
    return skill.of_labels(labels.true[rows], labels.predicted[rows], changed[rows])


def _usual_orders(
    written: "Classifications", true: Index, predicted: Index
) -> Iterator[tuple[str, str, Index]]:
    """The usual mix-ups of class numbers, each as (name, cause, order).

    An order gives, for each class as it is written, the class that is meant.
    """
    classes = written.classes
    numbers = _class_numbers(classes)
    if numbers:
        place = {number: position for position, number in enumerate(numbers)}
        given, held = ({numbers[one] for one in np.unique(side)} for side in (predicted, true))
        for step, word in ((1, "high"), (-1, "low")):
            # Only a number beyond the truth's tells another start from a model that rates too high.
            beyond = max(given) > max(held) if step == 1 else min(given) < min(held)
            if beyond:
                moved = {place[n]: place[n - step] for n in numbers if n - step in place}
                yield "off-by-one", f"the class numbers are one too {word}", _completed(moved, len(classes))
    if len(classes) == 2:
        cause = f"the labels are inverted, with {classes[0]} and {classes[1]} swapped"
        yield "inverted", cause, np.array([1, 0])
    if len(numbers) > 10:
        by_number, by_text = np.argsort(numbers), np.argsort(classes)
        cause = "the classes are numbered in text order (1, 10, 2), as folders are listed"
        yield "text-order", cause, by_text[np.argsort(by_number)]


def _class_numbers(classes: tuple[str, ...]) -> list[int]:
    """The classes as integers, or [] unless every class is a whole number."""
    is_numbered = all(name.removeprefix("-").isdecimal() and len(name) < 10 for name in classes)
    return [int(name) for name in classes] if is_numbered else []


def _best_order(written: "Classifications", rows: Index) -> Index:
    """A one-to-one pairing of written with true classes, taking first those that meet most often beyond
    chance.
    """
    true, predicted, k = written.true[rows], written.predicted[rows], len(written.classes)
    pairs, counts = np.unique(predicted * k + true, return_counts=True)
    given, meant = np.divmod(pairs, k)
    excess = counts - np.bincount(predicted)[given] * np.bincount(true)[meant] / len(rows)
    likely = np.flatnonzero((excess > 0) & ((counts > 1) | (given == meant)))
    chosen: dict[int, int] = {}
    taken: set[int] = set()
    for pair in likely[np.argsort(-excess[likely], kind="stable")]:
        if given[pair] not in chosen and meant[pair] not in taken:
            chosen[int(given[pair])] = int(meant[pair])
            taken.add(int(meant[pair]))
    return _completed(chosen, k)


def _completed(chosen: dict[int, int], k: int) -> Index:
    """The pairing extended to all classes. Each unpaired class keeps its number if that is free."""
    order = np.arange(k)
    order[list(chosen)] = list(chosen.values())
    taken = set(chosen.values())
    order[sorted(taken - chosen.keys())] = sorted(chosen.keys() - taken)
    return order


def _is_biased(written: "Classifications", order: Index, rows: Index) -> bool:
    """Whether ratings that seem shifted come from a lenient or harsh model, and not from a coding mistake.

    Such a model moves every rating one way, and the last one does not wrap around.
    """
    numbers = np.array(_class_numbers(written.classes))
    if len(numbers) < 3:
        return False
    true, predicted = numbers[written.true[rows]], numbers[written.predicted[rows]]
    repaired = numbers[order[written.predicted[rows]]]
    moves = np.sign(predicted - repaired)
    if not np.isin(predicted, true).all() or abs(moves.sum()) < 0.7 * np.count_nonzero(moves):
        return False
    end = true.max() if moves.sum() > 0 else true.min()
    return bool((predicted[true == end] == end).sum() >= (repaired[true == end] == end).sum())


def _permuted(written: "Classifications", order: Index, rows: Index) -> "Repair[Classifications]":
    names = written.classes
    given, held = (np.unique(side[rows]) for side in (written.predicted, written.true))
    moved = given[(order[given] != given) & np.isin(order[given], held)]
    told = listing((f"{names[one]} stands for {names[order[one]]}" for one in moved), 4)
    return Repair("permuted", f"the classes are permuted ({told})", _renamed(written, order))


def _renamed(written: "Classifications", order: Index) -> "Classifications":
    scores = written.scores
    if scores is not None:
        columns = np.argsort(order)[: scores.shape[1]]
        scores = scores[:, columns] if columns.max() < scores.shape[1] else None
    return replace(written, predicted=np.append(order, -1)[written.predicted], scores=scores)
