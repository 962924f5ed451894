"""The notes on a difference that is pooled over seeds or tasks."""

import numpy as np
from msgspec.structs import replace

from glyphaudit import stats
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.model import Comparison, Estimate
from glyphaudit.model.words import count, listing, number


def with_notes(comparison: Comparison, pair: Estimand) -> Comparison:
    notes, probability = [*comparison.notes, variation_note(pair, comparison.mean)], None
    if isinstance(pair, OverTasks) and pair.value is not None and comparison.direction_known:
        higher = stats.probability_of_improvement(*pair.tables)
        probability = higher if comparison.higher_is_better else 1 - higher
        notes.append(f"The probability of improvement on a random task is {probability:.2f}.")
    return replace(
        comparison,
        opposite_tasks=tuple(_opposite_tasks(pair)),
        probability_of_improvement=probability,
        notes=tuple(filter(None, notes)),
    )


def variation_note(pair: Estimand, estimate: Estimate) -> str:
    """Sentences on whether seeds or samples vary more, and on the tasks that moved the other way."""
    said = [_sources(estimate)]
    if isinstance(pair, OverTasks) and pair.value is not None and len(pair.sides) == 2:
        moved, tasks = _opposite_tasks(pair), count(len(pair.members), "task")
        told = listing((f"{task} ({number(move, True)})" for task, move in moved.items()), 10)
        said.append(
            f"{len(moved):,} of {tasks} moved the other way: {told}."
            if moved
            else f"None of the {tasks} moved the other way."
        )
    return " ".join(filter(None, said))


def _opposite_tasks(pair: Estimand) -> dict[str, float]:
    """Each task that moved against the aggregate, with its difference, the furthest first.

    If the aggregate did not move, these are the tasks that got worse.
    """
    if not isinstance(pair, OverTasks) or (overall := pair.value) is None:
        return {}
    baseline, candidate = pair.tables
    moves = candidate.mean(0) - baseline.mean(0)
    rises = overall > 0 if abs(overall) > pair.noise else pair.metric.higher_is_better is not False
    against = -moves if rises else moves
    order = np.argsort(-against, kind="stable")
    return {pair.members[i].task.name: float(moves[i]) for i in order if against[i] > pair.noise}


def _sources(estimate: Estimate) -> str:
    """A sentence that compares the standard errors over seeds and over samples; "" with a single seed."""
    if (variation := estimate.variation) is None:
        return ""
    larger = "Seeds" if variation.seed_se > variation.sample_se else "Samples"
    pairing = "paired" if variation.paired else "not paired"
    return (
        f"{larger} are the larger source of variation: "
        f"the standard error is {number(variation.seed_se)} over "
        f"{count(variation.seeds, 'seed')} ({pairing}) and {number(variation.sample_se)} over samples."
    )
