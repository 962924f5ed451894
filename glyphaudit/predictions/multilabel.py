"""Multi-label classification: any number of labels a sample, with or without a score for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.flaws import UNPREDICTED, Flaw, never_predicted
from glyphaudit.core.repairs import Candidate, Repair, Skill, Trial, confirmed
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.predictions import binary, label_sets
from glyphaudit.predictions.answers import Answers, distinct, truth_of
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.predictions.label_sets import NOT_MEASURED, Split
from glyphaudit.readers.texts import Texts

_MOST_CELLS = 500_000_000
_FAR_ABOVE_CHANCE = 0.3


@dataclass(frozen=True, eq=False)
class MultiLabels(Predictions):
    classes: tuple[str, ...]
    true: Flags
    predicted: Flags
    """Each is (rows, classes)."""
    present: Flags
    split: Split
    """Splits a cell of the truth into its labels."""
    scores: Floats | None = None
    """Each label's probability or logit."""
    positive: int | None = None
    """The one label that --positive names."""
    unmeasured: Flags | None = None
    """The cells whose truth is blank, if any. They are not scored, and are False in `true`."""

    @property
    def measured(self) -> Flags:
        return np.ones_like(self.true) if self.unmeasured is None else ~self.unmeasured

    @property
    def flagged(self) -> Flags:
        """The predicted labels whose truth is known."""
        return self.predicted if self.unmeasured is None else self.predicted & ~self.unmeasured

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
        true, predicted = self.true[row], self.flagged[row]
        shown = {"prediction": predicted, "missed": true & ~predicted, "added": predicted & ~true}
        named = {key: ", ".join(np.array(self.classes)[flags]) or "none" for key, flags in shown.items()}
        return named if self.present[row] else {}

    def wrong_rows(self) -> Flags:
        return np.asarray((self.true != self.flagged).any(axis=1) & self.present)

    def output_keys(self) -> Floats:
        """A random weighted sum of each row's labels or scores, which only equal rows share."""
        outputs = self.predicted if self.scores is None else self.scores
        return np.asarray(np.einsum("ij,j->i", outputs, np.random.default_rng(0).random(len(self.classes))))

    def describe_output(self, row: int) -> str:
        if self.scores is not None:
            return "the same scores"
        return listing(np.array(self.classes)[self.predicted[row]]) or "no label"

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        """The labels that are never predicted, although the others are found.

        Scores that stay under the threshold are usual for a hard label, so only constant ones count.
        """
        true, flagged = self.true[self.present], self.flagged[self.present]
        absent = never_predicted(true.sum(axis=0), flagged.sum(axis=0), (true & flagged).sum(axis=0))
        if self.scores is not None and absent.any():
            absent &= np.ptp(np.nan_to_num(self.scores[self.present]), axis=0) == 0
        if absent.any():
            names = np.array(self.classes)[absent].tolist()
            sign = f"never predicts {listing(names)}, although it finds the other labels"
            yield Flaw(
                UNPREDICTED, sign, f"{listing(names)} is left out", undo=partial(_without_labels, names)
            )

    def repair(self, trial: Trial) -> "Repair[MultiLabels] | None":
        shifts = {1: "its label columns are one too far left", -1: "its label columns are one too far right"}
        candidates = (
            Candidate(Repair("shifted", cause, _shifted(self, by)), _skill, _FAR_ABOVE_CHANCE)
            for by, cause in shifts.items()
        )
        return confirmed(self, candidates, trial)

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        swapped = replace(self, true=self.flagged, predicted=self.true, scores=None)
        yield "the truth and the predictions swapped", swapped
        if self.scores is not None:
            yield "hard labels for scores", replace(self, scores=self.predicted.astype(np.float64))

    def imputations(self, truth: Texts, runs: Mapping[Predictions, Index]) -> Iterator[Self]:
        true, unmeasured = _flags(truth, self.split, self.classes)
        unmeasured = np.vstack([~self.measured, unmeasured])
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
                unmeasured=unmeasured if unmeasured.any() else None,
            )


def _without_labels(names: list[str], labels: MultiLabels) -> MultiLabels:
    unmeasured = ~labels.measured | np.isin(labels.classes, names)
    return replace(labels, true=labels.true & ~unmeasured, unmeasured=unmeasured)


def _shifted(labels: MultiLabels, by: int) -> MultiLabels:
    scores = None if labels.scores is None else np.roll(labels.scores, by, axis=1)
    return replace(labels, predicted=np.roll(labels.predicted, by, axis=1), scores=scores)


def _skill(labels: MultiLabels, rows: Index) -> Skill:
    """The correlation of the predictions with the truth, once each label's frequency is taken out."""
    sides = labels.true[rows], labels.predicted[rows] & labels.measured[rows]
    true, predicted = (side - side.mean(axis=0) for side in sides)
    by_row = (true * predicted).sum(axis=1)
    if by_row.sum() <= 0:
        return Skill(0, 0)
    correlation = by_row.sum() / np.sqrt((true**2).sum() * (predicted**2).sum())
    return Skill(float(correlation), float(by_row.sum() ** 2 / (by_row**2).sum() / 2))


def _are_logits(scores: Floats) -> bool:
    return bool(np.nanmin(scores) < 0)


def _as_chances(scores: Floats) -> Floats:
    return (1 + np.tanh(scores / 2)) / 2 if _are_logits(scores) else scores


def _names(cells: Texts, split: Split) -> set[str]:
    return {name.removesuffix(NOT_MEASURED) for value in cells.distinct() if value for name in split(value)}


def _flags(cells: Texts, split: Split, classes: tuple[str, ...]) -> tuple[Flags, Flags]:
    """For each row and label: whether the cell names it, and whether it calls it not measured."""
    if len(cells) * len(classes) > _MOST_CELLS:
        raise UsageError(
            f"{len(cells):,} rows of {len(classes):,} labels pass the limit of {_MOST_CELLS:,} cells."
        )
    numbers = {name: number for number, name in enumerate([*classes, *(c + NOT_MEASURED for c in classes)])}
    codes, values = cells.factorize()
    flags = np.zeros((len(values), len(numbers)), bool)
    for row, value in enumerate(values):
        flags[row, [numbers[name] for name in (split(value) if value else ())]] = True
    return flags[codes, : len(classes)], flags[codes, len(classes) :]


def _accepts(task: Task, _setup: Setup, run: Run) -> bool:
    """Whether a run is multi-label: the truth holds lists, and so do its answers, or it has class scores.

    Lists of true labels beside one answer a row may as well be the answers that count as right.
    """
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
    by_row, positive = run.texts_by_row(truth), binary.given_positive(list(classes), setup)
    number = None if positive is None else classes.index(positive)
    true, unmeasured = _flags(by_row, split, classes)
    if answers.class_scores is not None:
        known = np.asarray(~(np.isnan(answers.class_scores) & ~unmeasured).any(axis=1))
    labels = MultiLabels(classes, true, predicted, known & (by_row != ""), split, scores, number)
    return _with_blanks(labels, unmeasured, setup)


def _with_blanks(labels: MultiLabels, unmeasured: Flags, setup: Setup) -> MultiLabels:
    """The labels with the truth's blank cells accounted for.

    If only whole rows are blank, those rows have no truth. Otherwise each blank cell is left unscored.
    """
    blank_rows = unmeasured.all(axis=1)
    if not unmeasured[~blank_rows].any():
        return replace(labels, present=labels.present & ~blank_rows)
    setup.diagnostics.infer("each label is scored on the samples whose truth for it is not blank")
    return replace(labels, unmeasured=unmeasured)


def _from_names(
    run: Run, answers: Answers, true: set[str], split: Split
) -> tuple[tuple[str, ...], Flags, Flags]:
    """The classes, each row's predicted labels, and which rows have a result.

    A blank cell is a missing result, and [] is no label.
    """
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
    predicted, blank = _flags(answers.texts, split, classes)
    return classes, predicted, (answers.texts != "") & ~blank.any(axis=1)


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
