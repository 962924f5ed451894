"""What is said beside a difference that pools seeds or tasks."""

import numpy as np
from msgspec.structs import replace

from glyphaudit import stats
from glyphaudit.analysis.estimands import Estimand
from glyphaudit.analysis.pooled import OverTasks
from glyphaudit.model import Comparison, Estimate
from glyphaudit.model.words import count, listing, number


def with_notes(comparison: Comparison, pair: Estimand) -> Comparison:
    notes, probability = [*comparison.notes, beside_claim(pair, comparison.mean)], None
    if isinstance(pair, OverTasks) and pair.value is not None and comparison.direction_known:
        higher = stats.probability_of_improvement(*pair.tables)
        probability = higher if comparison.higher_is_better else 1 - higher
        notes.append(f"The probability of improvement on a random task is {probability:.2f}.")
    return replace(
        comparison,
        opposite_tasks=tuple(_opposite(pair)),
        probability_of_improvement=probability,
        notes=tuple(filter(None, notes)),
    )


def beside_claim(pair: Estimand, estimate: Estimate) -> str:
    said = [_sources(estimate)]
    if isinstance(pair, OverTasks) and pair.value is not None and len(pair.sides) == 2:
        moved, tasks = _opposite(pair), count(len(pair.members), "task")
        told = listing((f"{task} ({number(move, True)})" for task, move in moved.items()), 10)
        said.append(
            f"{len(moved):,} of {tasks} moved the other way: {told}."
            if moved
            else f"None of the {tasks} moved the other way."
        )
    return " ".join(filter(None, said))


def _opposite(pair: Estimand) -> dict[str, float]:
    """The tasks that moved against the aggregate, the furthest first. If that is level, those that fell."""
    if not isinstance(pair, OverTasks) or (overall := pair.value) is None:
        return {}
    baseline, candidate = pair.tables
    moves = candidate.mean(0) - baseline.mean(0)
    rises = overall > 0 if abs(overall) > pair.noise else pair.metric.higher_is_better is not False
    against = -moves if rises else moves
    order = np.argsort(-against, kind="stable")
    return {pair.members[i].task.name: float(moves[i]) for i in order if against[i] > pair.noise}


def _sources(estimate: Estimate) -> str:
    """Each source of variation on its own, and which is larger."""
    if (variation := estimate.variation) is None:
        return ""
    larger = "Seeds" if variation.seed_se > variation.sample_se else "Samples"
    pairing = "paired" if variation.paired else "not paired"
    return (
        f"{larger} are the larger source of variation: "
        f"the standard error is {number(variation.seed_se)} over "
        f"{count(variation.seeds, 'seed')} ({pairing}) and {number(variation.sample_se)} over samples."
    )
