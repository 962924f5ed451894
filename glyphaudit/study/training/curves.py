"""From a run's logs to one score: resumed logs joined, restarts kept apart, and one step picked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from glyphaudit.meaning.settings import is_budget
from glyphaudit.model import UsageError
from glyphaudit.readers.trackers.log import FINISHED, RunLog, Series
from glyphaudit.study.training.configurations import varying
from glyphaudit.study.training.evaluations import has_no_steps, is_same

_NO_CURVES = {"epoch", "hp_metric"}
"""Keys that show no training, since Lightning also logs them in a run that only tests."""
_NO_POINTS = Series(np.empty(0), np.empty(0))
SAME_LENGTH = 0.98
"""A run that got this far, as a share of another's steps, is as long as that one."""


class Pick(Struct, frozen=True):
    """The last step, the one at which the metric `by` is best, or the mean of all."""

    by: str | None = None
    highest: bool = True
    mean: bool = False


@dataclass(frozen=True, eq=False)
class Attempt:
    """One training from its start. Its log holds each step once, in order."""

    log: RunLog
    seed: str
    metric: str
    pick: Pick
    watched: dict[str, bool]
    """The metrics that could have stopped it early, each with whether higher is better."""
    cut_short: bool = False

    @property
    def curve(self) -> Series:
        return self.log.series.get(self.metric, _NO_POINTS)

    @property
    def progress(self) -> np.ndarray:
        """The epoch at each point of the curve where that is logged, since batch sizes may differ."""
        epochs = self.log.series.get("epoch")
        return self.curve.steps if epochs is None else np.interp(self.curve.steps, *epochs)

    @property
    def unit(self) -> str:
        """The word for what `progress` counts, such as "epoch"."""
        return "epoch" if "epoch" in self.log.series or self.log.step_name == "epoch" else "step"

    @property
    def problem(self) -> str | None:
        """Why it has no score, as the end of a sentence that starts with "the run"."""
        if self.log.status not in ("", FINISHED):
            return f"is {self.log.status}" if self.log.status != "failed" else "failed"
        if not len(self.curve.steps):
            return f"logged no {self.metric}"
        if self.cut_short:
            return f"ends early, at {self.log.step_name} {self.curve.steps[-1]:.10g}"
        if math.isnan(self.score()):
            return f"has no finite {self.pick.by if self.pick.by and self.picked() is None else self.metric}"
        return None

    def picked(self, limit: float = math.inf) -> int | None:
        """The place of the picked step on the curve, up to `limit`. Of equally good steps, the first."""
        steps = self.curve.steps[self.progress <= limit]
        if self.pick.mean or not len(steps):
            return None
        if self.pick.by is None:
            return len(steps) - 1
        by = self.log.series.get(self.pick.by, _NO_POINTS)
        _, places, rows = np.intersect1d(steps, by.steps, return_indices=True)
        if np.isnan(values := by.values[rows]).all():
            return None
        return int(places[np.nanargmax(values if self.pick.highest else -values)])

    def score(self, limit: float = math.inf) -> float:
        if self.pick.mean:
            values = self.curve.values[self.progress <= limit]
            return float(values.mean()) if len(values) else math.nan
        place = self.picked(limit)
        return math.nan if place is None else float(self.curve.values[place])

    @property
    def waited(self) -> dict[str, int]:
        """For each watched metric, how often it was logged after its best. Early stopping counts the same."""
        found = {}
        for name in self.watched.keys() & self.log.series.keys():
            values = self.log.series[name].values * (1 if self.watched[name] else -1)
            if np.isfinite(values[-1]):
                found[name] = len(values) - 1 - int(np.nanargmax(values))
        return found


def attempts(logs: Sequence[RunLog], metric: str) -> list[RunLog]:
    """One seed's logs joined into attempts. A log that starts at a later step resumes the one before."""
    found: list[RunLog] = []
    for log in (part for whole in logs for part in _restarts(whole, metric)):
        if found and _only_evaluates(found[-1], log, metric):
            continue
        if found and _continues(found[-1], log, metric):
            found[-1] = _joined(found[-1], log, metric)
        else:
            found.append(log)
    return [replace(log, series={name: _latest(one) for name, one in log.series.items()}) for log in found]


def _restarts(log: RunLog, metric: str) -> Iterator[RunLog]:
    """The log split wherever its steps start over. Only the last part keeps the log's status."""
    if metric not in log.series:
        yield log
        return
    steps, values = log.series[metric]
    if has_no_steps(log.series[metric]):
        numbers = np.arange(len(steps), dtype=float)
        alike = {name: one.values for name, one in log.series.items() if len(one.values) == len(steps)}
        yield replace(log, series={name: Series(numbers, own) for name, own in alike.items()})
        return
    if np.count_nonzero((np.diff(steps) == 0) & (values[1:] != values[:-1])) * 3 > len(steps):
        raise UsageError(
            f"{log.path} holds several values of {metric} at each {log.step_name} of one run. "
            "Log them under different names. In a table, give the column that tells them apart to --variant "
            "or --id, or keep one with --where."
        )
    parts = {name: _parts(one) for name, one in log.series.items()}
    total = len(parts[metric])
    for back in range(total, 0, -1):
        series = {name: own[-back] for name, own in parts.items() if len(own) >= back}
        yield replace(log, series=series, status=log.status if back == 1 else "")


def _parts(series: Series) -> list[Series]:
    starts = np.flatnonzero((series.steps[1:] <= series.steps[0]) & (np.diff(series.steps) < 0)) + 1
    return list(map(Series, np.split(series.steps, starts), np.split(series.values, starts)))


def _only_evaluates(before: RunLog, log: RunLog, metric: str) -> bool:
    """Whether a log has no curve, and only scores a checkpoint of the run before it once more."""
    if metric not in log.series or metric not in before.series or varying([before, log]):
        return False
    earlier = before.series[metric].values
    has_curves = any(len(own.steps) > 1 for name, own in log.series.items() if name not in _NO_CURVES)
    return not has_curves and len(earlier) > 1 and bool(is_same(earlier, log.series[metric].values[0]).any())


def _continues(before: RunLog, log: RunLog, metric: str) -> bool:
    """Whether a log resumes a run or adds other metrics to it, as against training anew."""
    if "deleted" in (before.status, log.status) or not all(map(is_budget, varying([before, log]))):
        return False
    if not (before.series and log.series):
        return before.name == log.name and before.path != log.path and not (before.status or log.status)
    if any(one.status not in ("", FINISHED) and metric not in one.series for one in (before, log)):
        return False
    for name in before.series.keys() & log.series.keys() - _NO_CURVES:
        old, new = before.series[name].steps, log.series[name].steps
        # Two results, each logged once, are two runs wherever they stand.
        are_single = name == metric and len(old) == len(new) == 1
        starts_over = new[0] <= old[0] and (name == metric or len(old) > 1)
        if are_single or starts_over:
            return False
    return True


def _joined(before: RunLog, log: RunLog, metric: str) -> RunLog:
    # A finished run that is evaluated once more at its last step may have loaded its best checkpoint.
    is_final = before.status == FINISHED and _end(log, metric) <= _end(before, metric)
    resumes = metric in log.series and not is_final
    main, other = (log, before) if resumes else (before, log)
    series = before.series | log.series
    for name in before.series.keys() & log.series.keys():
        both = Series(*np.hstack([before.series[name], log.series[name]]))
        series[name] = both if resumes and metric in before.series else main.series[name]
    return replace(main, series=series, config=other.config | main.config)


def _end(log: RunLog, metric: str) -> float:
    return float(log.series[metric].steps[-1]) if metric in log.series else -math.inf


def _latest(series: Series) -> Series:
    """The series without the values that a resumed run replaced by logging their steps again."""
    later = np.minimum.accumulate(series.steps[::-1])[::-1]
    keep = series.steps < np.append(later[1:], np.inf)
    return Series(series.steps[keep], np.where(np.abs(series.values) < 1e100, series.values, np.nan)[keep])
