"""Is any sample counted twice, or short of the rows that it should have?"""

import numpy as np

from glyphaudit.analysis.doubts.doubt import about
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, finding
from glyphaudit.checks.rule import rule
from glyphaudit.core import Index, Run, Task
from glyphaudit.meaning.profile import separating
from glyphaudit.model.words import count


def repeats_remedy(run: Run) -> str:
    """What to do about repeated ids, where a column or the files tell them apart; otherwise ""."""
    if run.table is None or run.ids is None or not (column := separating(run.table, run.ids)):
        if len(run.paths) > 1 and (run.copies == len(run.paths)).all():
            return "Each file holds every sample. If each is a training run, give --seed-pattern."
        return ""
    return (
        f'The column "{column}" tells the repeats apart. If it names the models, give --variant {column}; '
        f"to keep one of its values, --where {column}=VALUE; if it names tasks, --task-column {column}; "
        f"if ids restart in each, --id {column}+ID_COLUMN."
    )


@rule(
    "pairing.repeats",
    "No sample is counted twice",
    remedy="Remove the repeats, or average them with --repeats mean. For attempts, give --metric pass@K.",
    idle="there are no variants",
    needs=("variants",),
    contradicts="pairing",
)
def repeats(facts: Facts) -> Steps:
    """Padding across GPUs and appended reruns repeat ids.

    Keeping the first, the last or all of them gives three different scores, so glyphaudit chooses none by
    itself. Where ids are repeated on purpose, as for pass@K, one with fewer rows than the rest has lost
    results.
    """
    averaged = facts.study.plan.samples.repeats == "mean" and facts.trusts_plan
    for task in facts.study.evaluations:
        for run in task.runs.values():
            yield Outcome(examined=len(run))
            copies = run.copies
            if copies.max() < 2:
                continue
            if _are_attempts(task, run):
                yield from _check_even(task, run)
                continue
            held, first = np.flatnonzero(run.sample >= 0), run.first_rows
            conflicts = _in_conflict(task, run, held, first[run.sample[held]])
            what = f"{count(int((copies > 1).sum()), 'id')} more than once"
            if (copies == 2).all():
                what = f"every id twice ({len(copies):,} ids)"
            yield finding(
                "note" if averaged else "error",
                "pairing.repeats.repeated",
                f"{run.name} holds {what}"
                + (f", {conflicts:,} of them with results in conflict" if conflicts is not None else "")
                + ("; each id's rows are averaged" if averaged else ""),
                samples=task.samples.names(copies > 1),
                expected=count(int((copies > 0).sum()), "row"),
                found=f"{len(held):,}",
                remedy="Nothing to do." if averaged else repeats_remedy(run),
                **about(task, run.name),
            )
            if averaged:
                yield from _check_even(task, run)


def _are_attempts(task: Task, run: Run) -> bool:
    """Whether pass@K is scored and every id is repeated. If only some are, they may be retried failures."""
    scored = any(one.metric.over_attempts for one in task.scores.get(run.name, {}).values())
    return scored and not (run.copies == 1).any()


def _in_conflict(task: Task, run: Run, held: Index, first: Index) -> int | None:
    """How many samples have rows that differ from their first. None where the run could not be scored."""
    if (predictions := task.predictions.get(run.name)) is None:
        return None
    differs = np.zeros(len(held), bool)
    for own, others in zip(predictions.fingerprint(held), predictions.fingerprint(first), strict=True):
        if len(own) == len(others) == len(held):
            differs |= (own != others).reshape(len(held), -1).any(axis=1)
    return len(np.unique(run.sample[held[differs]]))


def _check_even(task: Task, run: Run) -> Steps:
    """An error where ids are repeated on purpose, but some have fewer rows than in another variant.

    Padding repeats a few ids. Sampling repeats them all, and a failed generation may leave no row.
    """
    copies, others = run.copies, [other.copies for other in task.runs.values() if other is not run]
    most = copies.max()
    short = (copies > 0) & (copies < np.max([np.zeros_like(copies), *others], axis=0).clip(max=most))
    on_purpose = any(np.mean(own == most) > 0.5 for own in (copies, *others))
    if on_purpose and short.any():
        yield error(
            "pairing.repeats.uneven",
            f"{run.name} has fewer than {most} rows for {count(int(short.sum()), 'id')}, "
            "so their mean leaves out results that another variant has",
            samples=task.samples.names(short),
            remedy="Export a row for every repeat, and leave the result of a failed one blank.",
            **about(task, run.name),
        )
