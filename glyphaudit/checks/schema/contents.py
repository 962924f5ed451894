"""Readable files, valid masks and scores in range."""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note, term
from glyphaudit.checks.rule import rule
from glyphaudit.checks.summaries import check_summaries
from glyphaudit.model.words import count, listing
from glyphaudit.study import known
from glyphaudit.study.records import Part
from glyphaudit.study.scans import MaskStack


@rule(
    "schema.readable",
    "Every file can be read",
    remedy="Fix the file, or ask the sender for a new export.",
    idle="there is nothing to read",
)
def readable(facts: Facts) -> Steps:
    """A file that is cut off, malformed or of an unknown version is named with its cause.
    It blocks only what depends on it.
    """
    study = facts.study
    papers = study.papers
    yield Outcome(
        examined=len(facts.files.used) + len(papers.reports) + len(papers.cards) + len(papers.traces)
    )
    yield Outcome(examined=len(papers.load_records) + len(papers.training_logs))
    for rows in (*study.variants, *(next(iter(part.rows.values())) for part in study.experiments)):
        if rows.table is not None:
            yield term(
                rows.path,
                "format",
                "a table",
                f"{count(len(rows.table), 'row')}: {listing(rows.table.header)}",
                True,
            )
        elif rows.mask_files:
            yield term(rows.path, "format", "one mask a file", count(rows.n, "file"), True)
        elif not rows.stack:
            yield term(rows.path, "format", "labels or class scores", count(rows.n, "row"), True)
    for fault in study.notebook.faults:
        if fault.rule == "schema.readable" and fault.path:
            yield term(
                fault.path, "format", "readable", fault.message.removeprefix(fault.path).strip(), False
            )


def values_in(stack: MaskStack) -> str:
    return listing(stack.faults) or f"{stack.dtype}, 0 to {int(stack.peaks.max())}"


@rule(
    "schema.masks",
    "Masks have the truth's shape and hold classes",
    remedy="Export one mask a sample, on the truth's grid.",
    idle="there are no masks",
    needs=("variants",),
    contradicts="metric",
)
def masks(facts: Facts) -> Steps:
    """NaN, probabilities or 0/255 where 0/1 is expected give wrong overlaps, even a Dice above 1.
    Inverted masks, and classes numbered in another way than the truth's, make any rival win.
    Empty true masks are counted, since the empty-mask rule decides their score.
    """
    for part in facts.study.evaluations:
        truth = part.truth.stack if part.truth else None
        for rows in filter(None, (part.truth, *part.rows.values())):
            yield Outcome(examined=rows.n if rows.stack or rows.mask_files else 0)
            if (stack := rows.stack) and truth:
                yield term(
                    stack.ref,
                    "shape",
                    f"(n, {', '.join(map(str, truth.grid))})",
                    stack.shape,
                    stack.grid == truth.grid,
                )
                yield term(stack.ref, "values", "classes", values_in(stack), not stack.faults)
        for pair in list(part.masks.values())[:1]:
            empty = pair.present & (sum(counts.true for counts in pair.counts.values()) == 0)
            if empty.any():
                yield note(
                    "schema.masks.empty-truth",
                    f"{empty.sum():,} of {count(len(empty), 'true mask')} "
                    f"{'is' if empty.sum() == 1 else 'are'} empty",
                    samples=part.samples.names(empty),
                    remedy="Any predicted pixel there scores 0. "
                    "--empty sets the score where both masks are empty.",
                    subject=part.name,
                )


@rule(
    "schema.values",
    "Scores and inputs are in range",
    remedy="Compute the scores again, on one scale.",
    idle="there are no precomputed scores and no inputs",
    needs=("variants",),
    contradicts="metric",
)
def values(facts: Facts) -> Steps:
    """An accuracy, Dice or IoU lies between 0 and 1, or between 0 and 100 in every variant alike.
    Predictions name their classes as the truth does, and model inputs hold no NaN.
    A total or mean row in a table must follow from the rows above it.
    """
    for part in facts.study.parts:
        for rows in part.rows.values():
            yield Outcome(examined=rows.n if rows.scores or rows.inputs else 0)
            if rows.inputs and (bad := rows.inputs.nan_rows):
                yield error(
                    "schema.values.nan-inputs",
                    f"{rows.inputs.ref} holds NaN or infinity in {count(len(bad), 'row')}",
                    path=rows.inputs.ref,
                    samples=tuple(map(str, bad)),
                    variants=(rows.name,),
                    remedy="Fix the inputs, and run the model again.",
                )
            if not part.seeds:
                yield from check_summaries("schema.values", rows, (rows.name,))
        for metric in dict.fromkeys(name for rows in part.rows.values() for name in rows.scores):
            yield from _check_scale(part, metric)


def _check_scale(part: Part, metric: str) -> Steps:
    held = {name: rows.scores[metric] for name, rows in part.rows.items() if metric in rows.scores}
    usual = {name: float(np.quantile(v[v > 0], 0.25)) for name, v in held.items() if (v > 0).any()}
    fractions = [name for name in usual if np.nanmax(held[name]) <= 1]
    percents = [name for name in usual if usual[name] > 2]
    if not known.is_fraction(metric):
        # With no name to go by, only a gain of about a hundredfold gives the scale away.
        if known.lower_is_better(metric) or not fractions:
            return
        percents = [n for n in percents if np.nanmax(held[n]) <= 100 and usual[n] > 40 * usual[fractions[0]]]
    if percents and len(percents) < len(usual):
        message = f"{listing(percents)} gives {metric} in percent, and the others as a fraction"
        yield error(
            "schema.values.mixed-scales",
            message,
            path=part.rows[percents[0]].path,
            variants=part.scope(*held),
            subject=metric,
        )
    for name, scores in held.items() if known.is_fraction(metric) else ():
        rows, top = part.rows[name], 100 if name in percents else 1
        wrong = ((scores < -1e-6) | (scores > top * (1 + 1e-6))) & (rows.sample >= 0)
        if wrong.any():
            yield error(
                "schema.values.range",
                f"{name} has {count(int(wrong.sum()), 'value')} of {metric} outside its range",
                path=rows.path,
                samples=part.samples.names(rows.sample[wrong]),
                expected=f"0 to {top}",
                found=f"{scores[wrong][0]:g}",
                variants=part.scope(name),
                subject=metric,
            )
