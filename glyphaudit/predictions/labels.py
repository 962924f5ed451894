"""Classification: one class a sample, with or without a score for each class."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.flaws import UNPREDICTED, ChanceSign, Flaw, never_predicted
from glyphaudit.core.repairs import Repair, Trial
from glyphaudit.model import Classification, Question, UsageError
from glyphaudit.model.words import listing
from glyphaudit.predictions import binary, class_scores, label_checks
from glyphaudit.predictions.answers import Answers, as_numbers, distinct, truth_of
from glyphaudit.predictions.extra_scores import matched_to_classes
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.predictions.point_adjustment import filled_segments
from glyphaudit.predictions.repairs import skill
from glyphaudit.readers.logs import Failure
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.order import reorderings
from glyphaudit.stats.order.matching import Probe

_CONFUSION_CLASSES = 100
_FAILURES = 50
_FEWEST_FOREIGN, _FOREIGN_SHARE = 5, 0.02
_IGNORE_INDEX = "-100"


@dataclass(frozen=True, eq=False)
class Classifications(Predictions):
    classes: tuple[str, ...]
    true: Index
    predicted: Index
    """Class numbers; -1, here or in `true`, is a missing result."""
    scores: Floats | None = None
    """The class scores, in shape (rows, k), for the first k of `classes`."""
    decided: bool = True
    """False where the scores have no known cut-off, so that no class is predicted."""
    order_only: bool = False
    """Whether the scores are neither probabilities nor logits, so that only their order means anything."""
    positive: int | None = None
    """The class that precision, recall and the like are about."""
    positive_given: bool = False
    names_classes: bool = False

    @property
    def present(self) -> Flags:
        return (self.true >= 0) & (self.predicted >= 0)

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        classes = np.array([*map(hash, self.classes), 0])[self.predicted[rows]]
        return [classes] if self.scores is None else [np.nan_to_num(self.scores[rows], nan=np.inf), classes]

    def view(self, row: int) -> dict[str, str]:
        return {"prediction": self.classes[self.predicted[row]]} if self.decided and self.present[row] else {}

    def repair(self, trial: Trial) -> "Repair[Classifications] | None":
        from glyphaudit.predictions.repairs import labels as label_repairs
        from glyphaudit.predictions.repairs import probabilities

        if self.scores is not None and self.scores.shape[1] == 2:
            return probabilities.repair(self, trial)
        return label_repairs.repair(self, trial)

    def wrong_rows(self) -> Flags:
        """Which rows are wrong. Where no class is predicted, only a score that equals the label is right."""
        if not self.decided:
            return np.asarray(self.present & (self.output_keys() != self.true))
        return np.asarray(self.present & (self.predicted != self.true))

    def output_keys(self) -> Floats:
        if self.scores is None:
            return self.predicted.astype(np.float64)
        if self.scores.shape[1] == 2:
            return self.scores[:, 1]
        return np.asarray(self.scores @ np.sqrt(np.arange(2, self.scores.shape[1] + 2)))

    def describe_output(self, row: int) -> str:
        return f"the class {self.classes[self.predicted[row]]}" if self.scores is None else "the same score"

    def continuous_outputs(self) -> Floats | None:
        return None if self.scores is None else self.scores[:, -1]

    def failures(self, is_no_answer: Callable[[str], bool]) -> Iterator[Failure]:
        never_true = np.flatnonzero(np.bincount(self.true[self.true >= 0], minlength=len(self.classes)) == 0)
        for number in never_true[:1000]:
            if (label := self.classes[number]) == "-1" or is_no_answer(label):
                yield Failure(f'have the unparsed answer "{label}"', self.predicted == number)

    def beats_chance(self) -> bool:
        return skill.of_labels(self.true[self.present], self.predicted[self.present]).surprise > skill.SOME

    def signs_of_chance(
        self, trial: Trial, rivals: Mapping[str, Self], is_baseline: bool
    ) -> Iterator[ChanceSign]:
        from glyphaudit.predictions.chance.labels import signs

        return signs(self, trial, rivals, is_baseline)

    def sign_of_copy(self) -> str | None:
        # Labels that follow from scores with many values are the model's own.
        if self.scores is None or len(np.unique(self.scores[:1000])) <= 2:
            return None
        return "" if (self.scores.argmax(1) == self.true)[self.present].all() else None

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        if not self.decided:
            return
        true, predicted, k = self.true[self.present], self.predicted[self.present], len(self.classes)
        counts = [np.bincount(one, minlength=k) for one in (true, predicted, true[true == predicted])]
        missed = never_predicted(*counts)
        if self.scores is not None:
            # A class whose score varies is known to the model, which only finds others likelier.
            for one in np.flatnonzero(missed[: self.scores.shape[1]]):
                missed[one] = not np.ptp(self.scores[self.present, one])
        # A model that names one class, or only a few, has not found the others either.
        if 0 < missed.sum() < np.count_nonzero(counts[1]):
            told = listing([self.classes[one] for one in np.flatnonzero(missed)], 5)
            sign = f"never predicts the class {told}, although it finds the others"
            rows = self.present & missed[self.true]
            yield Flaw(UNPREDICTED, sign, "the unpredicted class's samples are left out", rows=rows)
        foreign = counts[1] * (counts[0] == 0)
        # A class that the test set merely lacks takes a few rows, as each of the others does.
        if max(_FEWEST_FOREIGN, _FOREIGN_SHARE * len(true), foreign.sum() / 2) <= foreign.max() < len(true):
            label = int(foreign.argmax())
            sign = f'gives "{self.classes[label][:60]}" for {foreign.max():,} samples, which is no true label'
            yield Flaw("stock-text", sign, "the damaged samples are left out", rows=self.predicted == label)
        if k == 2 and self.scores is None and (segments := filled_segments(true, predicted)):
            sign = (
                f"marks each of the {segments} true segments either from edge to edge or not at all, while "
                "its false alarms are scattered, as labels are that were adjusted with the truth"
            )
            yield Flaw("true-edges", sign, "the predicted labels may have been taken from the truth")

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        if not self.decided:
            return
        swapped = replace(self, true=self.predicted, predicted=self.true, scores=None)
        yield "the truth and the predictions swapped", swapped
        if self.positive is not None and len(self.classes) == 2:
            yield "the other class as the positive one", replace(self, positive=1 - self.positive)
        if self.scores is not None:
            hard = (self.predicted[:, None] == np.arange(self.scores.shape[1])).astype(np.float64)
            yield "hard labels for scores", replace(self, scores=hard, order_only=False)

    def imputations(self, truth: Texts, runs: Mapping[Predictions, Index]) -> Iterator[Self]:
        """These predictions with the missing samples added: first all right, then wrong in the costliest
        ways. Errors cost most in the commonest class, in the positive one, or spread over the rarest few.
        """
        true, n = _numbered(truth, self.classes), len(self.classes)
        if n < 2:
            return
        yield self._with_rows(true, true)
        rarest = np.argsort(np.bincount(self.true[self.present], minlength=n), kind="stable")
        commonest_other = np.where(true == rarest[-1], rarest[-2], rarest[-1])
        yield self._with_rows(true, commonest_other)
        spreads = [rarest[:few] for few in np.unique(np.geomspace(1, n, 10).round().astype(int))]
        for classes in [*spreads, np.array([self.positive or 0])] if n > 2 else ():
            predicted = np.resize(classes, len(true))
            yield self._with_rows(true, np.where(predicted == true, commonest_other, predicted))

    def _with_rows(self, true: Index, predicted: Index) -> Self:
        """A copy with these rows added, each predicted with certainty."""
        scores = self.scores
        if scores is not None:
            certain = (predicted[:, None] == np.arange(scores.shape[1])).astype(np.float64)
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
    positive = binary.positive_class(truth, setup)
    labels = _as_classes(task, setup, run, answers, positive)
    labels = replace(labels, names_classes=labels.scores is None or answers.extra_scores is not None)
    if positive not in labels.classes:
        return labels
    given = setup.plan.results.positive is not None
    return replace(labels, positive=labels.classes.index(positive), positive_given=given)


def _as_classes(
    task: Task, setup: Setup, run: Run, answers: Answers, positive: str | None
) -> Classifications:
    if answers.class_scores is not None:
        return _from_class_scores(task, setup, run, answers)
    classes = distinct(truth_of(task, run))
    pair = binary.scored_pair(classes, positive)
    if pair and binary.are_scores(answers, classes, setup):
        return _from_one_score(task, setup, run, answers, pair)
    assert answers.texts is not None
    label_checks.check_labels(task, setup, run, answers)
    labels = _classified(task, run, answers.texts)
    found = matched_to_classes(run, answers, labels.classes, classes, pair, setup)
    if found is None:
        return labels
    known = Texts.where(np.isnan(found.scores.sum(axis=1)), "", answers.texts)
    return replace(_classified(task, run, known, found.scores, found.columns), order_only=found.order_only)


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


def _from_one_score(
    task: Task, setup: Setup, run: Run, answers: Answers, pair: tuple[str, str]
) -> Classifications:
    """The predictions from a column that holds the score of the second class of `pair`."""
    assert answers.texts is not None
    values = as_numbers(run, answers.texts, "prediction")
    if pair != ("0", "1"):
        setup.diagnostics.use("positive")
    scores, scale = binary.as_two_columns(values)
    if scale in ("percentages", "logits"):
        setup.diagnostics.infer(f"the predictions of {run.name} are {scale} of class {pair[1]}")
    if scale != "ranks":
        return _classified(task, run, _above_threshold(scores, setup, pair), scores, pair)
    if not setup.wanted or not all(metric.from_scores for metric in setup.wanted):
        raise Question(
            f"{run.name} scores class {pair[1]} from {np.nanmin(values):g} to {np.nanmax(values):g}, "
            "and the threshold for predicting that class is not known. "
            "Save probabilities or logits, or give --metric auroc, which needs only their order.",
            [{"metric": "auroc"}],
        )
    ranked = _classified(task, run, Texts.where(np.isnan(values), "", pair[1]), scores, pair)
    return replace(ranked, decided=False, order_only=True)


def _above_threshold(scores: Floats, setup: Setup, pair: tuple[str, str] = ("0", "1")) -> Texts:
    threshold = binary.threshold(setup, f"class {pair[1]}")
    chances = class_scores.second_probability(scores)
    return Texts([*pair, ""])[np.where(np.isnan(chances), 2, chances > threshold)]


def _classified(
    task: Task, run: Run, predicted: Texts, scores: Floats | None = None, columns: tuple[str, ...] = ()
) -> Classifications:
    truth = truth_of(task, run)
    codes, names = predicted.factorize()
    in_use = names[np.bincount(codes, run.sample >= 0, len(names)) > 0]
    others = {*truth.distinct(), *in_use} - {"", *columns}
    in_order = sorted(others, key=lambda name: (0, len(name), name) if name.isdigit() else (1, 0, name))
    classes = (*columns, *in_order)
    true = run.by_row(_numbered(truth, classes), -1)
    return Classifications(classes, true, _numbered(predicted, classes), scores)


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Answers), one_by_one(_join))
