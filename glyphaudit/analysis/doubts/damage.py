"""A lead that rests on damage: blocks of failed rows, and the flaws that each kind of prediction can see."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pyarrow.compute as pc

from glyphaudit.analysis.doubts.blocks import Series, blocks_in
from glyphaudit.analysis.doubts.doubt import Doubt, is_meant_to_guess, rival_of, warning, without
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Flags, Floats, Index, Task
from glyphaudit.core.flaws import UNPREDICTED, Flaw
from glyphaudit.model import Finding
from glyphaudit.model.words import count, listing
from glyphaudit.readers import arrow
from glyphaudit.study.load import Study

Found = dict[str, dict[str, list[Flaw]]]
"""By task, then by run."""

_RIGHT = "right"
"""Stands in for a metric that has no score for one row."""
_BY_NUMBER, _BY_TEXT = " in the order of the ids", " in the alphabetical order of the ids"
_THINNED = 5000
"""A longer run is searched at this many evenly spread rows first."""
_REMEDY = (
    "Run it again, or export it again. If this is the model's own doing, waive schema.damage in a review."
)


@doubt_rule(
    "schema.damage",
    "No verdict rests on damaged results",
    remedy=_REMEDY,
    idle="no variant was scored",
    needs=("variants", "seeds"),
)
def examined(study: Study) -> int:
    """A broken baseline makes anything win. Damage is a block of empty, equal or worst results, in the order
    of the file or of the ids; one error text under many ids; padding left in the outputs; detections that are
    listed twice or were not scored; and a class that is never predicted. A claim is tested again without it,
    and is inconclusive if the verdict differs.

    A claim is inconclusive too where a variant gives one output throughout, where its score is pinned at a
    bound, and where its outputs copy the truth's lengths or edges.
    """
    return sum(len(task.runs[name]) for task in study.tasks for name in task.scores)


def find(study: Study) -> Iterator[Doubt]:
    """One doubt for each variant, so that the lead must survive without all of its damage at once."""
    by_variant: dict[tuple[str, bool], Found] = {}
    for task in study.evaluations:
        search = _BlockSearch(task)
        for name in (name for name in task.scores if name not in task.repairs):
            rival, variant = rival_of(task, study.plan, name), task.runs[name].variant
            flaws = list(task.predictions[name].flaws(task.predictions[rival] if rival else None))
            recorded = _damaged_rows(task, name, [])
            flaws = [flaw for flaw in flaws if flaw.rows is None or not recorded[flaw.rows].all()]
            flaws += search.flaws(name, rival, _damaged_rows(task, name, flaws))
            for flaw in flaws:
                if flaw.code == UNPREDICTED and is_meant_to_guess(variant):
                    continue
                can_undo = flaw.rows is not None or flaw.undo is not None
                found = by_variant.setdefault((variant, can_undo), {})
                found.setdefault(task.name, {}).setdefault(name, []).append(flaw)
    tasks = {task.name: task for task in study.evaluations}
    for (_, can_undo), found in by_variant.items():
        flaws = [flaw for runs in found.values() for own in runs.values() for flaw in own]
        reading = listing(dict.fromkeys(flaw.reading for flaw in flaws), 3)
        yield Doubt(
            _finding(tasks, found), tuple(found), reading, partial(_without, found) if can_undo else None
        )


def _damaged_rows(task: Task, name: str, flaws: list[Flaw]) -> Flags:
    """The rows that a flaw or a recorded failure already accounts for."""
    run = task.runs[name]
    known = [*(flaw.rows for flaw in flaws if flaw.rows is not None), *(one.rows for one in run.failures)]
    return np.asarray(np.logical_or.reduce([np.zeros(len(run), bool), *known]))


def _finding(tasks: dict[str, Task], found: Found) -> Finding:
    every = [(tasks[part], name, flaw) for part in found for name, own in found[part].items() for flaw in own]
    told = [f"{name}{f' on {task.name}' if task.name else ''} {flaw.sign}" for task, name, flaw in every]
    more = f"; and {count(len(told) - 3, 'more such sign')}" if len(told) > 3 else ""
    task, name, first = every[0]
    return warning(
        f"schema.damage.{first.code}",
        "; ".join(told[:3]) + more,
        _REMEDY,
        path=task.runs[name].content_path,
        variants=tuple(dict.fromkeys(name for _, name, _ in every)),
        samples=task.samples.names(_damaged_samples(task, found)) if len(found) == 1 else (),
    )


def _damaged_samples(task: Task, found: Found) -> Flags:
    damaged = np.zeros(len(task.samples), bool)
    for name, flaws in found[task.name].items():
        for rows in (flaw.rows for flaw in flaws if flaw.rows is not None):
            damaged[task.runs[name].sample[rows & (task.runs[name].sample >= 0)]] = True
    return damaged


def _without(found: Found, task: Task) -> Task:
    """The task without the damage. A metric that cannot be computed so is gone, which leaves a claim open."""
    for name, flaws in found[task.name].items():
        for undo in (flaw.undo for flaw in flaws if flaw.undo):
            alike = task.of_kind(type(task.predictions[name]))
            redone = task.under({other: undo(own) for other, own in alike.items()})
            scores = {
                other: {
                    m: one for m, one in own.items() if other not in alike or one is not task.scores[other][m]
                }
                for other, own in redone.scores.items()
            }
            task = replace(redone, scores=scores)
    return without(task, _damaged_samples(task, found))


class _BlockSearch:
    """Looks for blocks in the runs of one task."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def flaws(self, name: str, rival: str | None, explained: Flags) -> Iterator[Flaw]:
        run = self.task.runs[name]
        for series, describe in self._series(name, rival):
            for order, rows in self._blocks(series, run.sample):
                if 2 * explained[rows].sum() > len(rows):
                    continue
                flags = np.zeros(len(run), bool)
                flags[rows] = explained[rows] = True
                first, last = self.task.samples.names(run.sample[rows[[0, -1]]])
                sign = (
                    f"{describe(rows[0])} in {len(rows):,} consecutive rows{order}, from {first} to {last}, "
                    "and far less often elsewhere"
                )
                yield Flaw("block", sign, "the damaged samples are left out", rows=flags)

    def _series(self, name: str, rival: str | None) -> Iterator[tuple[Series, Callable[[int], str]]]:
        """The run's outputs and its scores, each with the words for what one row holds."""
        task, run, own = self.task, self.task.runs[name], self.task.predictions[name]
        rows = np.flatnonzero(run.by_row(task.present(name), False))
        samples, groups = run.sample[rows], task.samples.groups
        units = samples if groups is None else groups[samples]
        classes = None if self._classes is None else self._classes[samples]
        scores, theirs = _row_scores(task, name), _row_scores(task, rival) if rival else {}

        def of_rival(metric: str) -> Floats | None:
            if rival is None or metric not in theirs:
                return None
            first_rows = task.runs[rival].first_rows[samples]
            return np.where(first_rows >= 0, theirs[metric][1][first_rows], np.nan)

        keys, wrong = own.output_keys(), own.wrong_rows()
        if keys is not None and wrong is not None:
            series = Series(rows, keys[rows], wrong[rows], units, of_rival(next(iter(scores), "")), classes)
            yield series, lambda row: f"gives {own.describe_output(row)}"
        for metric, (values, quality) in scores.items():
            held = values[rows]
            if not np.isfinite(held).any():
                continue
            # Easy samples come in runs of the best score. Only 0 is also what stands in for no result.
            counts = (held == 0) | (quality[rows] < np.nanmax(quality[rows]))
            series = Series(rows, held, counts, units, of_rival(metric), classes, quality[rows])
            yield series.take(np.isfinite(held)), partial(_has_score, metric, values)

    @cached_property
    def _classes(self) -> Index | None:
        label = self.task.samples.label
        return None if label is None else label.factorize()[0]

    def _blocks(self, series: Series, sample: Index) -> Iterator[tuple[str, Index]]:
        """The rows of each block, with the order in which they are consecutive."""
        n = len(series.rows)
        if n > _THINNED:
            thinned = series.take(np.linspace(0, n - 1, _THINNED).astype(np.intp))
            if next(self._blocks(thinned, sample), None) is None:
                return
        for words, order in self._orders(series, sample).items() if n else ():
            yield from ((words, rows) for rows in blocks_in(series.take(order)))

    def _orders(self, series: Series, sample: Index) -> dict[str, Index]:
        """The order of the file, unless it is sorted by the result, and that of the ids."""
        ids, as_written = self.task.samples.ids[sample[series.rows]], np.arange(len(series.rows))
        as_text = ids.argsort()
        as_numbers = as_text[np.argsort(arrow.to_numpy(pc.utf8_length(ids.arrow))[as_text], kind="stable")]
        follows_ids = (as_numbers == as_written).all() or (as_text == as_written).all()
        orders = {} if follows_ids else {_BY_NUMBER: as_numbers}
        if not follows_ids and (as_text != as_numbers).any():
            orders[_BY_TEXT] = as_text
        # One step is what a sound run of 0/1 scores shows that broke off, unless the ids were moved too.
        steps = np.diff(series.keys)
        is_sorted = series.quality is not None and ((steps >= 0).all() or (steps <= 0).all())
        if is_sorted and (np.count_nonzero(steps) > 1 or not follows_ids):
            return orders
        return {"": as_written} | orders


def _has_score(metric: str, values: Floats, row: int) -> str:
    return "is wrong" if metric == _RIGHT else f"has {metric} = {values[row]:g}"


def _row_scores(task: Task, name: str) -> dict[str, tuple[Floats, Floats]]:
    """By metric, each row's score, and the same with higher being better.

    All metrics of one set of predictions fail together, so the first serves for them all.
    """
    own, found = task.predictions[name], {}
    for metric, scores in task.scores[name].items():
        if (values := scores.statistics.per_row) is not None and (own.precomputed or not found):
            found[metric] = values, -values if scores.metric.higher_is_better is False else values
    if not found and (stand_in := own.stand_in()):
        found[stand_in[0]] = stand_in[1], stand_in[1]
    if not found and (wrong := own.wrong_rows()) is not None:
        found[_RIGHT] = 1.0 - wrong, 1.0 - wrong
    return found
