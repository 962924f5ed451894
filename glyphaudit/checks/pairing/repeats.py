"""Is any sample counted twice, or short of the rows that it should have?"""

import numpy as np

from glyphaudit.analysis.doubts.doubt import about
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, finding
from glyphaudit.checks.rule import rule
from glyphaudit.core import Index, Run, Task
from glyphaudit.model.words import count
from glyphaudit.study.meaning.rows import separating


def repeats_remedy(rows: Run) -> str:
    """Empty, for the rule's own, unless a column tells the repeats apart."""
    if rows.table is None or rows.ids is None or not (column := separating(rows.table, rows.ids)):
        if len(rows.paths) > 1 and (rows.copies == len(rows.paths)).all():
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
    for part in facts.study.evaluations:
        for rows in part.runs.values():
            yield Outcome(examined=len(rows))
            copies = rows.copies
            if copies.max() < 2:
                continue
            if _are_attempts(part, rows):
                yield from _check_even(part, rows)
                continue
            held, first = np.flatnonzero(rows.sample >= 0), rows.first_rows
            conflicts = _in_conflict(part, rows, held, first[rows.sample[held]])
            what = f"{count(int((copies > 1).sum()), 'id')} more than once"
            if (copies == 2).all():
                what = f"every id twice ({len(copies):,} ids)"
            yield finding(
                "note" if averaged else "error",
                "pairing.repeats.repeated",
                f"{rows.name} holds {what}"
                + (f", {conflicts:,} of them with results in conflict" if conflicts is not None else "")
                + ("; each id's rows are averaged" if averaged else ""),
                samples=part.samples.names(copies > 1),
                expected=count(int((copies > 0).sum()), "row"),
                found=f"{len(held):,}",
                remedy="Nothing to do." if averaged else repeats_remedy(rows),
                **about(part, rows.name),
            )
            if averaged:
                yield from _check_even(part, rows)


def _are_attempts(part: Task, rows: Run) -> bool:
    """Whether pass@K is scored and every id is repeated. If only some are, they may be retried failures."""
    scored = any(one.metric.over_attempts for one in part.scores.get(rows.name, {}).values())
    return scored and not (rows.copies == 1).any()


def _in_conflict(part: Task, rows: Run, held: Index, first: Index) -> int | None:
    """How many samples have rows that differ from their first. None where the run could not be scored."""
    if (predictions := part.predictions.get(rows.name)) is None:
        return None
    differs = np.zeros(len(held), bool)
    for own, others in zip(predictions.fingerprint(held), predictions.fingerprint(first), strict=True):
        if len(own) == len(others) == len(held):
            differs |= (own != others).reshape(len(held), -1).any(axis=1)
    return len(np.unique(rows.sample[held[differs]]))


def _check_even(part: Task, rows: Run) -> Steps:
    """Padding repeats a few ids. Sampling repeats them all, and a failed generation may leave no row."""
    copies, others = rows.copies, [other.copies for other in part.runs.values() if other is not rows]
    most = copies.max()
    short = (copies > 0) & (copies < np.max([np.zeros_like(copies), *others], axis=0).clip(max=most))
    on_purpose = any(np.mean(own == most) > 0.5 for own in (copies, *others))
    if on_purpose and short.any():
        yield error(
            "pairing.repeats.uneven",
            f"{rows.name} has fewer than {most} rows for {count(int(short.sum()), 'id')}, "
            "so their mean leaves out results that another variant has",
            samples=part.samples.names(short),
            remedy="Export a row for every repeat, and leave the result of a failed one blank.",
            **about(part, rows.name),
        )
