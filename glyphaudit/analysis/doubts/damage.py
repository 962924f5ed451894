"""A lead that rests on damage: blocks of failed rows, and the flaws that each kind of prediction can see."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.analysis.doubts.block_search import BLOCK, block_flaws
from glyphaudit.analysis.doubts.doubt import Doubt, is_meant_to_guess, rival_of, warning, without
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Flags, Task
from glyphaudit.core.flaws import UNPREDICTED, Flaw
from glyphaudit.model import Finding
from glyphaudit.model.words import count, listing
from glyphaudit.study.load import Study

Found = dict[str, dict[str, list[Flaw]]]
"""Flaws by task, then by run."""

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
        for name in (name for name in task.scores if name not in task.repairs):
            rival, variant = rival_of(task, study.plan, name), task.runs[name].variant
            flaws = list(task.predictions[name].flaws(task.predictions[rival] if rival else None))
            recorded = _damaged_rows(task, name, [])
            flaws = [flaw for flaw in flaws if flaw.rows is None or not recorded[flaw.rows].all()]
            flaws += block_flaws(task, name, rival, _damaged_rows(task, name, flaws))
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
            _finding(tasks, found),
            tuple(found),
            reading,
            partial(_without, found) if can_undo else None,
            # These may also be where a model truly fails, and a claim must not escape refutation by them.
            lifts_refutation=any(flaw.code not in (BLOCK, UNPREDICTED) for flaw in flaws),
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
