"""Regression: one number a sample."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.flaws import ChanceSign
from glyphaudit.core.repairs import Repair, Trial
from glyphaudit.predictions.answers import Answers, as_numbers, distinct, has_fractions, truth_of
from glyphaudit.predictions.error_codes import error_codes
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.predictions.labels import Classifications
from glyphaudit.readers import cells
from glyphaudit.readers.logs import Failure
from glyphaudit.readers.texts import Texts

_FEWEST_VALUES = 10


@dataclass(frozen=True, eq=False)
class Regressions(Predictions):
    has_unit = True
    true: Floats
    predicted: Floats
    """NaN, here or in `true`, is a missing result."""

    @property
    def errors(self) -> Floats:
        return self.predicted - self.true

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        return [np.nan_to_num(self.predicted[rows], nan=np.inf)]

    def repair(self, trial: Trial) -> "Repair[Regressions] | None":
        from glyphaudit.predictions.repairs import values as value_repairs

        return value_repairs.repair(self, trial)

    def wrong_rows(self) -> Flags:
        """Which predictions differ from the truth by more than float32, or rounding to two decimals,
        explains.
        """
        known = np.isfinite(self.errors)
        if not known.any():
            return known
        some = self.predicted[known][:99]
        step = next((10.0**-decimals for decimals in range(2, 7) if (some.round(decimals) == some).all()), 0)
        slack = min(0.51 * step, 0.01 * np.ptp(self.true[known]))
        return np.asarray(known & (np.abs(self.errors) > slack + 1e-6 * np.abs(self.true)))

    def output_keys(self) -> Floats:
        return self.predicted

    def describe_output(self, row: int) -> str:
        return f"the value {self.predicted[row]:g}"

    def continuous_outputs(self) -> Floats:
        return self.predicted

    def failures(self, is_no_answer: Callable[[str], bool]) -> Iterator[Failure]:
        for code in error_codes(self.predicted):
            if code not in self.true:
                yield Failure(
                    f"have the error code {code} as their prediction", self.predicted == code, (), True
                )

    def signs_of_chance(
        self, trial: Trial, rivals: Mapping[str, Self], is_baseline: bool
    ) -> Iterator[ChanceSign]:
        from glyphaudit.predictions.chance.values import signs

        if is_baseline:
            yield from signs(self, trial, rivals.values())

    def sign_of_copy(self) -> str | None:
        is_continuous = len(np.unique(self.true)) >= _FEWEST_VALUES
        return "which no model of a continuous value achieves" if is_continuous else None

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        yield "the truth and the predictions swapped", replace(self, true=self.predicted, predicted=self.true)
        if np.isin(np.nan_to_num([self.true, self.predicted]), np.arange(256)).all():
            for errors in (self.errors, -self.errors):
                yield "an 8-bit overflow", replace(self, predicted=self.true + errors % 256)
            yield "an 8-bit overflow", replace(self, predicted=self.true + np.sqrt(self.errors**2 % 256))

    def imputations(self, truth: Texts, runs: Mapping[Predictions, Index]) -> Iterator[Self]:
        """These predictions with the missing samples added, in the best and the worst ways.

        The best is the truth, or for a correlation the same quantile of the predictions.

        An error has no bound, so the worst is the far end of the predictions, or the largest of any run.
        """
        true, known = cells.numbers(truth, str), ~np.isnan(self.errors)
        own_true, own = np.sort(self.true[known]), np.sort(self.predicted[known])
        if not own.size:
            return
        miss = max(np.nanmax(np.abs(run.errors), initial=0) for run in runs if isinstance(run, Regressions))
        for predicted in (
            true,
            np.interp(true, own_true, own),
            np.where(true > own_true.mean(), own[0], own[-1]),
            np.where(true > (own[0] + own[-1]) / 2, own[0], own[-1]),
            np.where(true > own_true.mean(), true - miss, true + miss),
        ):
            yield replace(self, true=np.r_[self.true, true], predicted=np.r_[self.predicted, predicted])


def _accepts(task: Task, setup: Setup, run: Run) -> bool:
    answers = run.outputs
    if not isinstance(answers, Answers) or answers.class_scores is not None or task.samples.label is None:
        return False
    if setup.wants(Regressions):
        return True
    truth = distinct(task.samples.label)
    if setup.wants(Classifications) or truth <= {"0", "1"}:
        return False
    if not answers.numeric or not all(map(cells.is_number, truth)):
        return False
    if any(value.isalpha() and value.lower() not in cells.BLANKS for value in truth):
        return False  # yes and no count as numbers only among scores
    # Every variant counts: a tree that predicts only whole numbers is still a regression beside a line.
    everyone = [other.outputs.given for other in task.runs.values() if isinstance(other.outputs, Answers)]
    return any(map(has_fractions, [truth, *everyone]))


def _join(task: Task, setup: Setup, run: Run) -> Regressions:
    assert isinstance(run.outputs, Answers)
    assert run.outputs.texts is not None
    if not setup.wanted:
        setup.diagnostics.infer("the predictions are regression values")
    predicted = as_numbers(run, run.outputs.texts, "prediction")
    return Regressions(as_numbers(run, run.texts_by_row(truth_of(task, run)), "true value"), predicted)


KIND = Kind(_accepts, one_by_one(_join))
