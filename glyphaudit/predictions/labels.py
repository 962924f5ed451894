"""Classification: one class a sample, with or without a score for each class."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.diagnostics import USUAL_THRESHOLD
from glyphaudit.core.repairs import Repair, Trial
from glyphaudit.model import Classification, Question, UsageError
from glyphaudit.model.words import listing
from glyphaudit.order import reorderings
from glyphaudit.order.matching import Probe
from glyphaudit.predictions import class_scores, label_checks
from glyphaudit.predictions.answers import Answers, as_numbers, distinct, has_fractions, truth_of
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.predictions.repairs import labels as label_repairs
from glyphaudit.predictions.repairs import probabilities
from glyphaudit.readers.texts import Texts

_CONFUSION_CLASSES = 100
_FAILURES = 50
_IGNORE_INDEX = "-100"


@dataclass(frozen=True, eq=False)
class Classifications(Predictions):
    classes: tuple[str, ...]
    true: Index
    predicted: Index
    """Class numbers; -1, here or in `true`, is a missing result."""
    scores: Floats | None = None
    """(rows, k), for the first k classes."""
    decided: bool = True
    """False where the scores have no known cut-off, so that only their order means anything."""

    @property
    def present(self) -> Flags:
        return (self.true >= 0) & (self.predicted >= 0)

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        if self.scores is not None:
            return [np.nan_to_num(self.scores[rows], nan=np.inf)]
        return [np.array([*map(hash, self.classes), 0])[self.predicted[rows]]]

    def view(self, row: int) -> dict[str, str]:
        return {"prediction": self.classes[self.predicted[row]]} if self.decided and self.present[row] else {}

    def repair(self, trial: Trial) -> "Repair[Classifications] | None":
        if self.scores is not None and self.scores.shape[1] == 2:
            return probabilities.repair(self, trial)
        return label_repairs.repair(self, trial)

    def imputed(self, truth: Texts, best: bool) -> Self:
        true = _numbered(truth, self.classes)
        commonest = np.argsort(-np.bincount(self.true[self.present], minlength=2))
        predicted = true if best else np.where(true == commonest[0], commonest[1], commonest[0])
        scores = self.scores
        if scores is not None:
            certain = np.eye(scores.shape[1])[predicted]
            if not class_scores.are_probabilities(scores):
                certain *= 2 * np.ptp(scores[np.isfinite(scores)]) + 1
            elif np.nanmax(scores) > 1:
                certain *= 100
            scores = np.vstack([scores, certain])
        true, predicted = np.r_[self.true, true], np.r_[self.predicted, predicted]
        return replace(self, true=true, predicted=predicted, scores=scores)

    def probe_order(self, rows: Index, ids: Texts, units: int) -> Probe | None:
        if not self.decided:
            return None
        true = self.true[rows]
        cause = reorderings.probe_labels(true, self.predicted[rows], ids, units) if len(rows) > 2 else None
        if cause is None:
            return Probe("ordered", 0)
        way, order = cause
        return Probe("misordered", 0, way, np.flatnonzero(true[order] != true), order)

    def rematched(self, rows: Index, truth_rows: Index) -> Self:
        source = np.arange(len(self.true))
        source[truth_rows] = rows
        scores = None if self.scores is None else self.scores[source]
        return replace(self, predicted=self.predicted[source], scores=scores)

    def classification(self, keep: Flags, sample: Index, ids: Texts) -> Classification:
        keep, n = keep & self.present, len(self.classes)
        true, predicted = self.true[keep], self.predicted[keep]
        totals, hits = np.bincount(true, minlength=n), np.bincount(true, true == predicted, n)
        failures = np.sort(sample[keep][true != predicted])
        matrix = []
        if n <= _CONFUSION_CLASSES:
            matrix = np.bincount(true * n + predicted, minlength=n * n).reshape(n, n).tolist()
        return Classification(
            classes=self.classes,
            recall=tuple(float(h / total) if total else None for h, total in zip(hits, totals, strict=True)),
            confusion=tuple(map(tuple, matrix)),
            n_failures=len(failures),
            failures=tuple(ids[failures[:_FAILURES]].tolist()),
        )


def _numbered(names: Texts, classes: tuple[str, ...]) -> Index:
    numbers = {name: number for number, name in enumerate(classes)}
    codes, held = names.factorize()
    return np.array([numbers.get(name, -1) for name in held.tolist()], np.intp)[codes]


def _join(task: Task, setup: Setup, run: Run) -> Classifications:
    answers, truth = run.outputs, truth_of(task, run)
    assert isinstance(answers, Answers)
    if (truth == _IGNORE_INDEX).any():
        raise Question(
            f"The truth holds {_IGNORE_INDEX}, which PyTorch takes for no label. "
            f"Give --ignore-label {_IGNORE_INDEX} to leave those samples out, or else rename the class.",
            [{"ignore_label": _IGNORE_INDEX}],
        )
    threshold = setup.plan.masks.threshold
    if answers.class_scores is not None:
        return _from_class_scores(task, setup, run, answers)
    classes = distinct(truth)
    soft = has_fractions(answers.given - classes) or threshold is not None
    if classes <= {"0", "1"} and answers.numeric and soft:
        return _from_one_score(task, setup, run, answers)
    assert answers.texts is not None
    label_checks.check_labels(task, setup, run, answers)
    return _classified(task, run, answers.texts)


def _from_class_scores(task: Task, setup: Setup, run: Run, answers: Answers) -> Classifications:
    scores = answers.class_scores
    assert scores is not None
    columns = answers.classes or tuple(map(str, range(scores.shape[1])))
    if unknown := sorted(set(truth_of(task, run).distinct()) - {"", *columns}):
        raise UsageError(
            f"{run.path} has class scores for {listing(columns)}, "
            f"but the truth also holds {listing(unknown)}. "
            "Number the labels from 0, or name a column after each class and give --prediction 'p_*'."
        )
    known = ~np.isnan(scores).any(1) & np.isfinite(scores.max(1))
    predicted = Texts.where(known, Texts(columns)[scores.argmax(1)], "")
    if answers.texts is not None:
        label_checks.check_against_logits(task, setup, run, answers.texts, predicted)
        predicted = answers.texts
    elif setup.plan.masks.threshold is not None:
        if set(columns) != {"0", "1"}:
            raise UsageError(
                f"--threshold is for the probability of class 1 against 0, and {run.name} has other classes. "
                "Leave it out, and the largest score is the prediction."
            )
        predicted = _above_threshold(scores[:, ::-1] if columns == ("1", "0") else scores, setup)
    return _classified(task, run, predicted, scores, columns)


def _from_one_score(task: Task, setup: Setup, run: Run, answers: Answers) -> Classifications:
    """The score of class 1."""
    assert answers.texts is not None
    values = as_numbers(run, answers.texts, "prediction")
    low, high = np.nanmin(values), np.nanmax(values)
    if low >= 0 and (high <= 1 or 50 < high <= 100):
        scores = np.column_stack([(1 if high <= 1 else 100) - values, values])
        if high > 1:
            setup.diagnostics.infer(f"the predictions of {run.name} are percentages")
    elif low < 0:
        scores = np.column_stack([-values, values]) / 2
        setup.diagnostics.infer(f"the predictions of {run.name} are logits of class 1")
    elif setup.wants(Classifications) == ["auroc"]:
        unknown = Texts.where(np.isnan(values), "", "1")
        ranked = _classified(task, run, unknown, np.column_stack([-values, values]), ("0", "1"))
        return replace(ranked, decided=False)
    else:
        raise Question(
            f"{run.name} scores class 1 from {low:g} to {high:g}, and nothing says where that class begins. "
            "Save probabilities or logits, or give --metric auroc, which needs only their order.",
            [{"metric": "auroc"}],
        )
    return _classified(task, run, _above_threshold(scores, setup), scores, ("0", "1"))


def _above_threshold(scores: Floats, setup: Setup) -> Texts:
    given = setup.plan.masks.threshold
    threshold = USUAL_THRESHOLD if given is None else given
    setup.diagnostics.use("threshold")
    setup.diagnostics.threshold(
        f"class 1 is predicted where its probability is above {threshold:g}", threshold
    )
    chances = class_scores.second_probability(scores)
    return Texts(["0", "1", ""])[np.where(np.isnan(chances), 2, chances > threshold)]


def _classified(
    task: Task, run: Run, predicted: Texts, scores: Floats | None = None, columns: tuple[str, ...] = ()
) -> Classifications:
    truth = truth_of(task, run)
    others = {*truth.distinct(), *predicted[run.sample >= 0].distinct()} - {"", *columns}
    in_order = sorted(others, key=lambda name: (0, len(name), name) if name.isdigit() else (1, 0, name))
    classes = (*columns, *in_order)
    true = run.by_row(_numbered(truth, classes), -1)
    return Classifications(classes, true, _numbered(predicted, classes), scores)


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Answers), one_by_one(_join))
