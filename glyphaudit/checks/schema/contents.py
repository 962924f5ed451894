"""Readable files, valid masks and scores in range."""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note, term
from glyphaudit.checks.rule import rule
from glyphaudit.checks.summaries import check_summaries
from glyphaudit.core import Task
from glyphaudit.meaning.direction import columns_of, in_percent
from glyphaudit.metrics import registry
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.masks import Segmentations, masks_of, stack_of
from glyphaudit.predictions.scores import Precomputed, score_columns
from glyphaudit.readers.arrays.streaming import MaskStack


@rule(
    "schema.readable",
    "Every file can be read",
    remedy="Fix the file, or export it again.",
    idle="there is nothing to read",
)
def readable(facts: Facts) -> Steps:
    """A file that is cut off, malformed or of an unknown version is named with its cause.
    It blocks only what depends on it.
    """
    study = facts.study
    documents = study.documents
    yield Outcome(
        examined=len(facts.files.used) + len(documents.reports) + len(documents.cards) + len(documents.traces)
    )
    yield Outcome(examined=len(documents.load_records) + len(documents.training_logs))
    for run in (*study.runs, *(next(iter(task.runs.values())) for task in study.experiments)):
        if run.table is not None:
            yield term(
                run.path,
                "format",
                "a table",
                f"{count(len(run.table), 'row')}: {listing(run.table.header)}",
                True,
            )
        elif not stack_of(run):
            yield term(run.path, "format", run.outputs.describe(), count(len(run), "row"), True)
    causes = {problem.path: problem.cause for problem in study.waiting}
    for fault in study.diagnostics.findings:
        if fault.rule == "schema.readable" and fault.severity == "error" and fault.path:
            yield term(fault.path, "format", "readable", causes.pop(fault.path, fault.message), False)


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
    for task in facts.study.evaluations:
        truth = stack_of(task.truth)
        for run in filter(None, (task.truth, *task.runs.values())):
            yield Outcome(examined=len(run) if masks_of(run) is not None else 0)
            if (stack := stack_of(run)) and truth:
                yield term(
                    stack.ref,
                    "shape",
                    f"(n, {', '.join(map(str, truth.grid))})",
                    stack.shape,
                    stack.grid == truth.grid,
                )
                yield term(stack.ref, "values", "classes", values_in(stack), not stack.faults)
        for name, pair in list(task.of_kind(Segmentations).items())[:1]:
            empty = np.zeros(len(task.samples), bool)
            empty[task.runs[name].sample[pair.present & (pair.total.true == 0)]] = True
            if empty.any():
                yield note(
                    "schema.masks.empty-truth",
                    f"{empty.sum():,} of {count(len(empty), 'true mask')} "
                    f"{'is' if empty.sum() == 1 else 'are'} empty",
                    samples=task.samples.names(empty),
                    remedy="Any predicted pixel there scores 0. "
                    "--empty sets the score where both masks are empty.",
                    subject=task.name,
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
    for task in facts.study.tasks:
        for run in task.runs.values():
            yield Outcome(examined=len(run) if score_columns(run) or run.inputs else 0)
            if run.inputs and (bad := run.inputs.nan_rows):
                yield error(
                    "schema.values.nan-inputs",
                    f"{run.inputs.ref} holds NaN or infinity in {count(len(bad), 'row')}",
                    path=run.inputs.ref,
                    samples=tuple(map(str, bad)),
                    variants=(run.name,),
                    remedy="Fix the inputs, and run the model again.",
                )
            if not task.seeds:
                yield from check_summaries("schema.values", run, (run.name,))
        for metric in dict.fromkeys(n for one in task.of_kind(Precomputed).values() for n in one.columns):
            yield from _check_scale(task, metric)


def _check_scale(task: Task, name: str) -> Steps:
    held = columns_of(task, name)
    metric = registry.of_column(name)
    if metric is None or not (metric.bounds or metric.percent):
        return
    strict = metric.bounds is not None and not metric.percent
    if percents := in_percent(held, strict):
        yield error(
            "schema.values.mixed-scales",
            f"{listing(percents)} gives {name} in percent, and the others as a fraction",
            path=task.runs[percents[0]].path,
            variants=task.scope(*held),
            subject=name,
        )
    for variant, scores in held.items() if metric.bounds else ():
        is_percent = not strict or ((scores > 0).any() and np.quantile(scores[scores > 0], 0.25) > 2)
        low, high = (limit * (100 if is_percent else 1) for limit in metric.range)
        run, scored = task.runs[variant], task.scores.get(variant, {}).get(name)
        if scored and scored.metric.is_negated:
            low, high = scored.metric.range
        wrong = ((scores < low - 1e-6) | (scores > high * (1 + 1e-6))) & (run.sample >= 0)
        if wrong.any():
            yield error(
                "schema.values.range",
                f"{variant} has {count(int(wrong.sum()), 'value')} of {name} outside its range, "
                f"{low:g} to {high:g}",
                path=run.path,
                samples=task.samples.names(run.sample[wrong]),
                expected=f"{low:g} to {high:g}",
                found=f"{scores[wrong][0]:g}",
                variants=task.scope(variant),
                subject=name,
            )
