"""Are the variants really different results?"""

import os
from itertools import combinations

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, warning
from glyphaudit.checks.rule import rule
from glyphaudit.study.records import Measure, Part, Rows

_NO_VARIANTS = "there are no variants"


def _backing(facts: Facts, rows: Rows) -> tuple[tuple[str, ...], str]:
    """The real files that hold a variant's predictions, and its column in them."""
    paths = [rows.stack.ref] if rows.stack else rows.paths[:1] if rows.spec.logits else rows.paths
    return tuple(os.path.realpath(facts.files.source(path).location) for path in paths[:3]), rows.column


def _same_predictions(part: Part, a: Rows, b: Rows) -> bool:
    if a.name in part.masks and b.name in part.masks:
        first, second = part.masks[a.name], part.masks[b.name]
        both = np.flatnonzero(first.present & second.present)[:500]
        counts = all(
            np.array_equal(c.predicted, second.counts[k].predicted)
            and np.array_equal(c.shared, second.counts[k].shared)
            for k, c in first.counts.items()
        )
        return counts and bool(both.size) and np.array_equal(first.sketches(both), second.sketches(both))
    if a.class_scores is not None and b.class_scores is not None:
        return np.array_equal(a.class_scores, b.class_scores)
    if a.name in part.labels and b.name in part.labels:
        return np.array_equal(part.labels[a.name].predicted, part.labels[b.name].predicted)
    n = len(part.samples)
    first_rows, second_rows = a.first_rows(n), b.first_rows(n)
    if a.prediction is not None and b.prediction is not None:
        return np.array_equal(a.prediction[first_rows], b.prediction[second_rows])
    return (
        bool(a.scores)
        and a.scores.keys() == b.scores.keys()
        and all(
            np.array_equal(scores[first_rows], b.scores[name][second_rows], equal_nan=True)
            for name, scores in a.scores.items()
        )
    )


def _same_inputs(part: Part, a: Rows, b: Rows) -> bool:
    """Two input files that should differ, such as clean and corrupted images, and do not."""
    if a.inputs is None or b.inputs is None or a.inputs.ref == b.inputs.ref:
        return False
    first, second = part.samples.rows_in(len(a.inputs)), part.samples.rows_in(len(b.inputs))
    return (
        first is not None
        and second is not None
        and np.array_equal(a.inputs.checksums[first], b.inputs.checksums[second])
    )


def _is_perfect(measure: Measure) -> bool:
    """An overlap or accuracy of one, or an error of zero, on every sample."""
    scores = np.asarray(measure.values)[measure.present]
    return bool(scores.size) and bool((scores == float(measure.metric.higher_is_better)).all())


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
    for part in study.evaluations:
        scored = [part.rows[name] for name in part.measures]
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
                path = b.stack.ref if b.stack else b.path
                yield error(
                    "pairing.distinct.one-file",
                    f"{a.name} and {b.name} are backed by one file, {path}",
                    path=path,
                    variants=(a.name, b.name),
                    subject=part.name,
                )
            elif _same_predictions(part, a, b):
                what = "scores" if a.scores else "predictions"
                yield warning(
                    "pairing.distinct.identical",
                    f"{a.name} and {b.name} have identical {what}{f' in {part.name}' if part.name else ''}",
                    path=b.path,
                    variants=(a.name, b.name),
                    subject=part.name,
                )
            elif (
                a.spec.checkpoint
                and a.spec.inputs
                and (a.spec.checkpoint, a.spec.inputs) == (b.spec.checkpoint, b.spec.inputs)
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
            measure = part.main_measure(rows.name)
            if part.truth and _backing(facts, part.truth) == backing[rows.name]:
                yield error(
                    "pairing.distinct.truth-file",
                    f"{rows.name} and the truth are backed by one file",
                    path=part.truth.path,
                    variants=(rows.name,),
                    subject=part.name,
                )
            elif not rows.scores and measure and _is_perfect(measure):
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
