"""Multi-label classification: any number of labels a sample, with or without a score for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.predictions import binary, label_sets
from glyphaudit.predictions.answers import Answers, distinct, truth_of
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.predictions.label_sets import Split
from glyphaudit.readers.texts import Texts

_MOST_CELLS = 500_000_000


@dataclass(frozen=True, eq=False)
class MultiLabels(Predictions):
    classes: tuple[str, ...]
    true: Flags
    predicted: Flags
    """Each is (rows, classes)."""
    present: Flags
    split: Split
    """From a cell of the truth to its labels."""
    scores: Floats | None = None
    """Each label's probability or logit."""
    positive: int | None = None
    """The one label that --positive names."""

    @property
    def positive_given(self) -> bool:
        return self.positive is not None

    @property
    def chances(self) -> Floats | None:
        return None if self.scores is None else _as_chances(self.scores)

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        if self.scores is not None:
            return [np.nan_to_num(self.scores[rows], nan=np.inf)]
        return [self.predicted[rows] @ np.array([hash(name) for name in self.classes])]

    def view(self, row: int) -> dict[str, str]:
        true, predicted = self.true[row], self.predicted[row]
        shown = {"prediction": predicted, "missed": true & ~predicted, "added": predicted & ~true}
        named = {key: ", ".join(np.array(self.classes)[flags]) or "none" for key, flags in shown.items()}
        return named if self.present[row] else {}

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        swapped = replace(self, true=self.predicted, predicted=self.true, scores=None)
        yield "the truth and the predictions swapped", swapped
        if self.scores is not None:
            yield "hard labels for scores", replace(self, scores=self.predicted.astype(np.float64))

    def imputations(self, truth: Texts, runs: Mapping[Predictions, Index]) -> Iterator[Self]:
        true = _flags(truth, self.split, self.classes)
        for predicted in (true, ~true):
            scores = self.scores
            if scores is not None:
                surest = np.nanmax(np.abs(scores)) + 1
                certain = np.where(predicted, surest, -surest) if _are_logits(scores) else predicted
                scores = np.vstack([scores, certain])
            yield replace(
                self,
                true=np.vstack([self.true, true]),
                predicted=np.vstack([self.predicted, predicted]),
                present=np.r_[self.present, np.ones(len(truth), bool)],
                scores=scores,
            )


def _are_logits(scores: Floats) -> bool:
    return bool(np.nanmin(scores) < 0)


def _as_chances(scores: Floats) -> Floats:
    return (1 + np.tanh(scores / 2)) / 2 if _are_logits(scores) else scores


def _names(cells: Texts, split: Split) -> set[str]:
    return {name for value in cells.distinct() if value for name in split(value)}


def _flags(cells: Texts, split: Split, classes: tuple[str, ...]) -> Flags:
    if len(cells) * len(classes) > _MOST_CELLS:
        raise UsageError(
            f"{len(cells):,} rows of {len(classes):,} labels pass the limit of {_MOST_CELLS:,} cells."
        )
    numbers = {name: number for number, name in enumerate(classes)}
    codes, values = cells.factorize()
    flags = np.zeros((len(values), len(classes)), bool)
    for row, value in enumerate(values):
        flags[row, [numbers[name] for name in (split(value) if value else ())]] = True
    return flags[codes]


def _accepts(task: Task, _setup: Setup, run: Run) -> bool:
    """Lists of true labels beside one answer a row may as well be the answers that count as right."""
    answers, truth = run.outputs, task.samples.label
    if not isinstance(answers, Answers) or truth is None or not label_sets.splitter(distinct(truth)):
        return False
    return (
        answers.class_scores is not None or label_sets.splitter(answers.given | distinct(truth)) is not None
    )


def _join(task: Task, setup: Setup, run: Run) -> MultiLabels:
    answers, truth = run.outputs, truth_of(task, run)
    split = label_sets.splitter(distinct(truth))
    assert isinstance(answers, Answers)
    assert split is not None
    setup.diagnostics.infer("a sample may have several labels")
    if answers.class_scores is None:
        classes, predicted, known = _from_names(run, answers, _names(truth, split), split)
        scores = None
    else:
        classes, predicted, scores = _from_scores(run, answers, _names(truth, split), setup)
        known = np.asarray(~np.isnan(answers.class_scores).any(axis=1))
    by_row, positive = run.texts_by_row(truth), binary.given_positive(list(classes), setup)
    number = None if positive is None else classes.index(positive)
    true = _flags(by_row, split, classes)
    return MultiLabels(classes, true, predicted, known & (by_row != ""), split, scores, number)


def _from_names(
    run: Run, answers: Answers, true: set[str], split: Split
) -> tuple[tuple[str, ...], Flags, Flags]:
    """A blank cell is a missing result, and [] is no label."""
    assert answers.texts is not None
    split = label_sets.splitter(answers.given) or split
    given = _names(answers.texts, split)
    if given and not given & true:
        raise ReadError(
            f"predicts {listing(sorted(given), 4)}, "
            f"and none of these is a true label ({listing(sorted(true), 4)})",
            run.path,
            "Name the labels in the same way in the predictions and the truth.",
        )
    classes = tuple(sorted(true | given))
    return classes, _flags(answers.texts, split, classes), answers.texts != ""


def _from_scores(
    run: Run, answers: Answers, true: set[str], setup: Setup
) -> tuple[tuple[str, ...], Flags, Floats | None]:
    scores = answers.class_scores
    assert scores is not None
    classes = answers.classes or tuple(map(str, range(scores.shape[1])))
    if unknown := sorted(true - set(classes)):
        raise UsageError(
            f"{run.path} has scores for {listing(classes)}, but the truth also holds {listing(unknown)}. "
            "Number the labels from 0, or name a column after each label and give --prediction 'p_*'."
        )
    if np.isin(scores[np.isfinite(scores)], (0, 1)).all():
        return classes, scores == 1, None
    if _are_logits(scores):
        setup.diagnostics.infer(f"the predictions of {run.name} are logits")
    elif np.nanmax(scores) > 1:
        raise UsageError(f"The scores of {run.name} are neither probabilities from 0 to 1 nor logits.")
    return classes, _as_chances(scores) > binary.threshold(setup, "a label"), scores


KIND = Kind(_accepts, one_by_one(_join))
