"""Forecasts: for each sample, a value for each of several steps ahead."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from glyphaudit.core import Flags, Floats, Index, Predictions, Run, Task
from glyphaudit.core.flaws import Flaw
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.kind import Kind, Setup, one_by_one
from glyphaudit.readers.texts import Texts

_MOST_HORIZONS, _FEWEST_VALUES, _LOOKED_AT = 12, 10, 200


class StepValues(Struct, frozen=True, eq=False):
    """An array of (samples, steps) or (samples, steps, series), as it was read."""

    values: Floats
    truth: Floats | None = None
    """The true values, where the same file holds them."""

    def __len__(self) -> int:
        return len(self.values)

    def describe(self) -> str:
        return "forecasts"


@dataclass(frozen=True, eq=False)
class Forecasts(Predictions):
    truth_name = "true values"
    true: Floats
    predicted: Floats
    """Each is (rows, steps, series). A NaN in `true` is not scored, and one here is a missing result."""
    horizons: tuple[int, ...] = ()
    """The steps that get a score of their own, counted from 1."""

    @property
    def present(self) -> Flags:
        is_blank = np.isnan(self.predicted) & ~np.isnan(self.true)
        return np.asarray(~is_blank.any(axis=(1, 2)))

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        return [np.nan_to_num(self.predicted[rows], nan=np.inf)]

    def view(self, row: int) -> dict[str, str]:
        sides = {"prediction": self.predicted[row, :, 0], "truth": self.true[row, :, 0]}
        return {name: listing((f"{value:.4g}" for value in own), 12) for name, own in sides.items()}

    def by_class(self) -> dict[str, Self]:
        return {f"h{step}": self.at_steps(slice(step - 1, step)) for step in self.horizons}

    def at_steps(self, steps: slice | Flags) -> Self:
        return replace(self, true=self.true[:, steps], predicted=self.predicted[:, steps], horizons=())

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        yield "the last step alone", self.at_steps(slice(-1, None))
        yield "the first step alone", self.at_steps(slice(0, 1))

    def _equal(self) -> Flags:
        """For each row and step, whether the forecast equals the truth, to the precision of float32."""
        return np.asarray(np.isclose(self.predicted, self.true, 1e-6, 0, equal_nan=True).all(axis=2))

    def wrong_rows(self) -> Flags:
        return np.asarray(self.present & ~self._equal().all(axis=1))

    def output_keys(self) -> Floats:
        flat = self.predicted.reshape(len(self.predicted), -1)
        return np.asarray(np.einsum("ij,j->i", flat, np.random.default_rng(0).random(flat.shape[1])))

    def describe_output(self, row: int) -> str:
        return "one forecast" if self.predicted[row].any() else "zeros"

    def flaws(self, rival: Predictions | None) -> Iterator[Flaw]:
        copied = np.asarray(self._equal()[self.present].all(axis=0))
        for step in np.flatnonzero(copied):
            copied[step] = len(np.unique(self.true[self.present, step])) >= _FEWEST_VALUES
        if copied.any():
            # The other steps are no safer: what saw one value of the future may have used it for them all.
            steps = "every step" if copied.all() else f"step {listing(np.flatnonzero(copied) + 1)}"
            sign = f"equals the truth at {steps} of every sample"
            yield Flaw("leak", sign, "a forecast may have been made from the values that it predicts")
        if _is_on_another_scale(self):
            sign = "is on another scale than the truth, as values are that were not transformed back"
            yield Flaw("scale", sign, "another scale could explain the difference")

    def imputations(self, truth: Texts, runs: Mapping[Predictions, Index]) -> Iterator[Self]:
        """These forecasts with the missing samples added: first exact, then with the largest error of any
        run.
        """
        others = [run for run in runs if isinstance(run, Forecasts)]
        miss = max(np.nanmax(np.abs(run.predicted - run.true), initial=0) for run in others)
        true = np.zeros((len(truth), *self.true.shape[1:]))
        for predicted in (true, true + miss):
            yield replace(
                self, true=np.vstack([self.true, true]), predicted=np.vstack([self.predicted, predicted])
            )


def _is_on_another_scale(forecasts: Forecasts) -> bool:
    """Whether the forecasts follow the truth closely, yet do worse than its mean by a factor or offset."""
    known = np.isfinite(forecasts.true + forecasts.predicted)
    true, predicted = forecasts.true[known], forecasts.predicted[known]
    if len(forecasts.true) < _FEWEST_VALUES or not true.size or not (true.std() and predicted.std()):
        return False
    error = np.mean((predicted - true) ** 2)
    # Noise alone lies around the line predicted = true. A wrong scale moves that line.
    systematic = np.mean((np.polyval(np.polyfit(true, predicted, 1), true) - true) ** 2)
    return bool(
        np.corrcoef(true, predicted)[0, 1] > 0.7 and error > 0.9 * true.var() and systematic > error / 4
    )


def are_values(truth: Floats) -> bool:
    """Whether a two-dimensional truth holds values other than 0 and 1, and so is not a table of labels."""
    return not np.isin(truth[~np.isnan(truth)], (0, 1)).all()


def as_forecasts(runs: list[Run], truth: Run | None) -> tuple[list[Run], Run | None]:
    """The runs and the truth, read as forecasts if the truth has several values for each sample."""
    if truth is None or (true := _values(truth)) is None:
        return runs, truth
    if not isinstance(truth.outputs, StepValues) and not are_values(true):
        return runs, truth
    converted = []
    for run in (*runs, truth):
        if (values := _values(run)) is None:
            raise UsageError(
                f"{truth.path} has {true.shape[1]} values for each sample, and {run.path} does not. "
                "Give each variant's forecasts as an array of the same shape."
            )
        converted.append(replace(run, outputs=StepValues(values)))
    return converted[:-1], converted[-1]


def with_times(task: Task, predictions: Mapping[str, Predictions]) -> Task:
    """The task with a time for each sample, if the samples are overlapping windows of one series."""
    for name, own in predictions.items():
        if isinstance(own, Forecasts) and _are_sliding_windows(own.true):
            times = Texts(map(str, task.runs[name].first_rows.tolist()))
            return replace(task, samples=replace(task.samples, time=times))
    return task


def _are_sliding_windows(true: Floats) -> bool:
    """Whether most rows repeat the end of the row before. Constant stretches would match by themselves."""
    earlier, later = true[:-1][:_LOOKED_AT, :, 0], true[1:][:_LOOKED_AT, :, 0]
    for stride in range(1, true.shape[1] - 1):
        repeated = (earlier[:, stride:] == later[:, :-stride]).all(axis=1)
        varies = np.ptp(earlier[:, stride:], axis=1) > 0
        if (repeated & varies).sum() > max(varies.sum() / 2, _FEWEST_VALUES):
            return True
    return False


def _values(run: Run) -> Floats | None:
    if isinstance(run.outputs, StepValues):
        return run.outputs.values
    return run.outputs.class_scores if isinstance(run.outputs, Answers) else None


def _with_series(values: Floats) -> Floats:
    return values.reshape(*values.shape[:2], -1)


def _truth(task: Task, run: Run) -> Floats:
    """The true values for each row of a run: from --truth, or else from the first file that holds them."""
    holders = [(one, one.outputs) for one in task.runs.values() if isinstance(one.outputs, StepValues)]
    sources = [(one, own.truth) for one, own in holders if own.truth is not None]
    if task.truth and isinstance(task.truth.outputs, StepValues):
        sources = [(task.truth, task.truth.outputs.values)]
    if not sources:
        raise UsageError(f"{run.path} holds forecasts. Give --truth an array of the true values.")
    (source, values), *others = sources
    rows = run.by_row(source.first_rows, -1)
    true = np.where(rows[:, None, None] >= 0, _with_series(values)[rows], np.nan)
    for own in (_with_series(own) for other, own in others if other is run):
        if own.shape != true.shape or not np.allclose(own[rows >= 0], true[rows >= 0], 1e-6, equal_nan=True):
            remedy = "Evaluate every variant on the same windows of the series."
            raise ReadError(f"has other true values than {source.path}", run.path, remedy)
    return true


def _horizons(steps: int, setup: Setup) -> tuple[int, ...]:
    """Every step of a short forecast; of a long one, each quarter and those that a metric's name asks for."""
    if steps <= _MOST_HORIZONS:
        return tuple(range(1, steps + 1))
    asked = {int(found[1]) for name in setup.plan.metrics if (found := re.search(r"_h(\d{1,6})$", name))}
    spread = {1, *(steps * quarter // 4 for quarter in range(1, 5))}
    return tuple(sorted(step for step in spread | asked if 0 < step <= steps))


def _join(task: Task, setup: Setup, run: Run) -> Forecasts:
    assert isinstance(run.outputs, StepValues)
    setup.diagnostics.use("truth")
    true, predicted = _truth(task, run), _with_series(run.outputs.values)
    if predicted.shape != true.shape:
        shapes = [" × ".join(str(n) for n in one.shape[1:] if n > 1) for one in (predicted, true)]
        raise ReadError(f"has {shapes[0]} values a sample, and the truth {shapes[1]}", run.path)
    if np.isinf(predicted).any() or np.isinf(true).any():
        raise ReadError("holds an infinite value, or its truth does", run.path, "Write NaN for no value.")
    setup.diagnostics.infer(f"each row is a forecast of {true.shape[1]:,} steps")
    return Forecasts(true, predicted, _horizons(true.shape[1], setup))


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, StepValues), one_by_one(_join))
