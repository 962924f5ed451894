"""Runs that have the same results under different seeds, more often than luck explains."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning, without_runs
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Flags, Floats, Task
from glyphaudit.model import Finding
from glyphaudit.model.words import count, listing, number
from glyphaudit.study.load import Study

_LIKELY, _ALL_BY_LUCK, _SOME_BY_LUCK = 0.25, 0.05, 0.002
_MOST_ITEMS = 10_000
_REMEDY = "Check that the seed reaches the training. If it does, waive seeds.copies in a review."


@doubt_rule(
    "seeds.copies",
    "Each seed gives a run of its own",
    remedy="Check that the seed reaches the training.",
    idle="no variant has several seeds",
    needs=("variants", "seeds"),
)
def examined(study: Study) -> int:
    """Copies of one run make an interval too narrow. Where seeds share a score more often than rounding
    explains, a claim is tested again with each counted once. A candidate with one score under every seed
    leaves the claim inconclusive. For a baseline, which may well be deterministic, that is only a warning.
    """
    runs = [run for task in study.evaluations for run in task.runs.values()]
    return sum(len(task.samples) for task in study.experiments) + sum(run.name != run.variant for run in runs)


def find(study: Study) -> Iterator[Doubt]:
    suites = [task.sources for task in study.compared if task.suite and task.vary == "sample"]
    for tasks in suites or [[task] for task in study.evaluations]:
        yield from _of_samples(tasks)
    yield from _of_seed_tables(study)


def _ignores_seed(variant: str, sign: str, **about: Any) -> Finding:
    return warning(
        "seeds.copies.ignores-seed", f"{variant} {sign}, so it may ignore its seed", _REMEDY, **about
    )


def _of_samples(tasks: list[Task]) -> Iterator[Doubt]:
    """The doubts about a variant's runs that agree on every sample of a task, or of all a suite's `tasks`.

    Runs that are perfect throughout raise none.
    """
    task, parts = tasks[0], tuple(one.name for one in tasks)

    def fingerprint(name: str) -> tuple[object, ...]:
        return tuple(one.fingerprint(name) for one in tasks if name in one.scores)

    by_variant: dict[str, list[str]] = {}
    for name in task.scores:
        by_variant.setdefault(task.runs[name].variant, []).append(name)
    copies, where = [], f" of {task.name}" if task.name and len(tasks) == 1 else ""
    for variant, names in by_variant.items():
        originals = {fingerprint(name): name for name in reversed(names)} if len(names) > 1 else {}
        own = [name for name in names[1:] if name not in originals.values() and not _is_uniform(tasks, name)]
        if len(originals) > 1:
            copies += own
        elif own:
            sign = f"has the same results on every sample{where} under all {count(len(names), 'seed')}"
            finding = _ignores_seed(variant, sign, variants=tuple(names), subject=task.name)
            doubted = () if variant == task.baseline else parts
            yield Doubt(finding, doubted, f"the runs of {variant} may be copies of one run")
    if copies:
        message = f"The results of {listing(copies)} are those of an earlier seed on every sample{where}"
        finding = warning("seeds.copies.runs", message, _REMEDY, variants=tuple(copies), subject=task.name)
        yield Doubt(finding, parts, "each run is counted once", partial(without_runs, copies))


def _is_uniform(tasks: list[Task], name: str) -> bool:
    found = (task.main_scores(name) for task in tasks)
    return all(one is not None and len(np.unique(np.asarray(one.values)[one.usable])) < 2 for one in found)


def _of_seed_tables(study: Study) -> Iterator[Doubt]:
    for task in study.experiments:
        found = {name: task.main_scores(name) for name in task.scores}
        arms = {name: np.asarray(one.values) for name, one in found.items() if one}
        if (task.seeds and task.seeds.folds) or not arms or not np.isfinite(list(arms.values())).all():
            continue
        varying = {name: scores for name, scores in arms.items() if np.ptp(scores) > 0}
        step = _step(np.concatenate(list(arms.values())))
        for name in arms:
            if name not in varying and len(task.samples) > 1:
                yield from _constant(task, name, float(arms[name][0]), list(varying.values()), step)
        if varying and (copies := _copies(list(varying.values()), step)).any():
            seeds = task.samples.names(copies)
            message = (
                f"Seed {listing(seeds)} {'repeats' if len(seeds) == 1 else 'repeat'} an earlier seed's score "
                "to the last digit, and a copy is no new run"
            )
            finding = warning(
                "seeds.copies.runs",
                message,
                _REMEDY,
                path=task.first.path,
                samples=seeds,
                variants=(task.name,),
            )
            yield Doubt(finding, (task.name,), "each run is counted once", partial(Task.among, keep=~copies))


def _step(scores: Floats) -> float:
    """The largest step of which all the scores are multiples, such as 0.02 for accuracies on 50 items."""
    scores = np.unique(scores)[:50]
    decimals = next((d for d in range(12) if np.allclose(scores.round(d), scores, rtol=1e-14, atol=0)), 12)
    last_digit, whole = 10.0**-decimals, 1 if np.abs(scores).max() <= 1 else 100
    steps = whole / np.arange(2, _MOST_ITEMS)
    off = np.abs(scores / steps[:, None] - np.round(scores / steps[:, None])) * steps[:, None]
    fitting = steps[(off <= max(last_digit / 2, 1e-7 * whole)).all(1)]
    return float(fitting.max(initial=last_digit))


def _tie_chance(scores: Floats, step: float) -> float:
    """The probability that two runs of such a spread round to one score."""
    return min(1.0, step / (2 * math.sqrt(math.pi) * float(scores.std(ddof=1))))


def _constant(task: Task, name: str, score: float, varying: list[Floats], step: float) -> Iterator[Doubt]:
    """A doubt that a variant with one score in every run ignores its seed.

    It blocks no claim for a baseline, which may be deterministic, and a perfect score raises none.
    """
    runs, scores = len(task.samples), task.main_scores(name)
    luck = max((_tie_chance(one, step) for one in varying), default=0.0) ** (runs - 1)
    if (scores and score in scores.metric.range) or luck > (_ALL_BY_LUCK if runs < 3 else _LIKELY):
        return
    sign = f"scores {number(score)} under all {count(runs, 'seed')}"
    finding = _ignores_seed(name, sign, path=task.first.path, variants=(task.name,), subject=name)
    is_doubt = name != task.baseline and len(task.scores) > 1 and luck <= _ALL_BY_LUCK
    reading = f"the runs of {name} may be copies of one run"
    yield Doubt(finding, (task.name,) if is_doubt else (), reading, configuration=name)


def _copies(arms: list[Floats], step: float) -> Flags:
    """For each seed, whether its score repeats an earlier seed's, where luck would seldom give so many ties.

    `arms` holds each variant's scores. A tie may be in one variant or in all.
    """
    runs = len(arms[0])
    copies = np.zeros(runs, bool)
    for together in [arms, *([one] for one in arms)]:
        later = np.ones(runs, bool)
        later[np.unique(np.column_stack(together), axis=0, return_index=True)[1]] = False
        # Runs that diverge all end on one score, that of a constant prediction, far from the others.
        later &= ~np.logical_or.reduce([_far_off(one) for one in together])
        if not (ties := int(later.sum())):
            continue
        expected = math.comb(runs, 2) * math.prod(_tie_chance(one[~_far_off(one)], step) for one in together)
        log_luck = ties * math.log(expected) - math.lgamma(ties + 1)
        if ties > expected and log_luck < math.log(_SOME_BY_LUCK / len(arms)):
            copies |= later
    return copies


def _far_off(scores: Floats) -> Flags:
    distinct = np.unique(scores)
    centre = np.median(distinct)
    return np.asarray(np.abs(scores - centre) > 6 * np.median(np.abs(distinct - centre)))
