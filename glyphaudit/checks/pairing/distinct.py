"""Are the variants really different results?"""

import os
from itertools import combinations

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Run, RunScores, Task
from glyphaudit.model.words import listing

_NO_VARIANTS = "there are no variants"


def _backing(facts: Facts, rows: Run) -> tuple[tuple[str, ...], str]:
    """The real files that hold a variant's predictions, and its column in them."""
    column = f"{rows.column} {rows.seed}" if rows.of_variant else rows.column
    if rows.path in facts.study.request.in_memory:
        return rows.paths, column
    paths = rows.paths if rows.is_series else [rows.content_path]
    return tuple(os.path.realpath(facts.files.source(path).location) for path in paths[:3]), column


def _identical(facts: Facts) -> Steps:
    """One warning for each pair and task; for a suite, one for each pair. Copied seeds raise a doubt."""
    in_suite = any(task.suite for task in facts.study.compared if task.vary == "sample")
    found: dict[tuple[str, str, str], list[Task]] = {}
    for part in facts.study.evaluations:
        for a, b in (pair for runs in part.identical() for pair in combinations(runs, 2)):
            if a.variant != b.variant and _backing(facts, a) != _backing(facts, b):
                found.setdefault((a.name, b.name, "" if in_suite else part.name), []).append(part)
    for (first, second, subject), parts in found.items():
        what = "scores" if parts[0].predictions[first].precomputed else "predictions"
        where = f" in {listing(part.name for part in parts)}" if parts[0].name else ""
        yield warning(
            "pairing.distinct.identical",
            f"{first} and {second} have identical {what}{where}",
            path=parts[0].runs[second].path,
            variants=(first, second),
            subject=subject,
        )


def _same_inputs(part: Task, a: Run, b: Run) -> bool:
    """Two input files that should differ, such as clean and corrupted images, and do not."""
    if a.inputs is None or b.inputs is None or a.inputs.ref == b.inputs.ref:
        return False
    first, second = part.samples.rows_in(len(a.inputs)), part.samples.rows_in(len(b.inputs))
    return (
        first is not None
        and second is not None
        and np.array_equal(a.inputs.checksums[first], b.inputs.checksums[second])
    )


def _is_perfect(measure: RunScores) -> bool:
    """An overlap or accuracy of one, or an error of zero, on every sample."""
    scores = np.asarray(measure.values)[measure.present]
    return bool(scores.size) and bool((scores == float(bool(measure.metric.higher_is_better))).all())


@rule(
    "pairing.distinct",
    "The variants and the truth are different files",
    remedy="Check which file each variant was written to.",
    idle=_NO_VARIANTS,
    needs=("variants",),
    contradicts="pairing",
)
def distinct(facts: Facts) -> Steps:
    """Two variants backed by one file are an error. Identical predictions, inputs or checkpoints, and
    predictions equal to the truth throughout are warnings: each can be real, and each is often a copied file.
    """
    study = facts.study
    yield from _identical(facts)
    for part in study.evaluations:
        scored = [part.runs[name] for name in part.scores]
        yield Outcome(examined=len(scored))
        backing = {rows.name: _backing(facts, rows) for rows in scored}
        for a, b in combinations(scored, 2):
            if a.inputs and b.inputs and _same_inputs(part, a, b):
                yield warning(
                    "pairing.distinct.inputs",
                    f"{a.inputs.ref} and {b.inputs.ref} hold identical inputs",
                    path=b.inputs.ref,
                    subject=a.inputs.ref,
                )
            if backing[a.name] == backing[b.name]:
                path = b.content_path
                yield error(
                    "pairing.distinct.one-file",
                    f"{a.name} and {b.name} are backed by one file, {path}",
                    path=path,
                    variants=(a.name, b.name),
                    subject=part.name,
                )
            elif (
                a.spec.checkpoint
                and a.spec.inputs
                and (a.spec.checkpoint, a.spec.inputs) == (b.spec.checkpoint, b.spec.inputs)
                and part.fingerprint(a.name) != part.fingerprint(b.name)
            ):
                yield warning(
                    "pairing.distinct.same-source",
                    f"{a.name} and {b.name} differ, though the plan gives them one checkpoint and "
                    "the same inputs",
                    variants=(a.name, b.name),
                    remedy="Check each variant's `inputs` and `checkpoint` in the plan.",
                    subject=part.name,
                )
        for rows in scored:
            measure = part.main_scores(rows.name)
            if part.truth and _backing(facts, part.truth) == backing[rows.name]:
                yield error(
                    "pairing.distinct.truth-file",
                    f"{rows.name} and the truth are backed by one file",
                    path=part.truth.path,
                    variants=(rows.name,),
                    subject=part.name,
                )
            elif not part.predictions[rows.name].precomputed and measure and _is_perfect(measure):
                yield warning(
                    "pairing.distinct.perfect",
                    f"The predictions of {rows.name} equal the truth throughout",
                    path=rows.path,
                    variants=(rows.name,),
                    remedy="Check that the truth was not exported in their place.",
                    subject=part.name,
                )
    for (first, one), (second, other) in combinations(facts.checkpoint_digests.items(), 2):
        if one and one == other:
            yield warning(
                "pairing.distinct.checkpoints",
                f"{first} and {second} are identical checkpoints",
                path=second,
                subject=first,
            )
