"""Are the variants really different results?"""

import os
from itertools import combinations
from typing import Any

import numpy as np

from glyphaudit.analysis.doubts.doubt import about
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Run, Task
from glyphaudit.model.locations import revision_and_path
from glyphaudit.model.words import listing
from glyphaudit.readers.arrays.streaming import InputStack


def _backing(facts: Facts, run: Run) -> tuple[tuple[str, ...], str]:
    """The real files that hold a variant's predictions, and its column in them."""
    column = f"{run.column} {run.seed}" if run.of_variant else run.column
    if run.path in facts.study.request.in_memory:
        return run.paths, column
    paths = run.paths if run.is_series else [run.content_path]
    return tuple(os.path.realpath(facts.files.source(path).location) for path in paths[:3]), column


def _is_gate(facts: Facts, *paths: str) -> bool:
    """Whether the user compares results with their earlier ones, as in CI, where equal files are usual."""
    study = facts.study
    on_these_samples = {claim.basis for claim in study.plan.claims} == {"observed"}
    return study.request.bare is not None and (on_these_samples or any(map(revision_and_path, paths)))


def _identical(facts: Facts) -> Steps:
    """A warning for each pair of identical runs in a task, or once for a suite. Copied seeds are a doubt."""
    in_suite = any(task.suite for task in facts.study.compared if task.vary == "sample")
    found: dict[tuple[str, str, str], list[Task]] = {}
    for task in facts.study.evaluations:
        for a, b in (pair for runs in task.identical() for pair in combinations(runs, 2)):
            if a.variant != b.variant and _backing(facts, a) != _backing(facts, b):
                found.setdefault((a.name, b.name, "" if in_suite else task.name), []).append(task)
    for (first, second, subject), tasks in found.items():
        what = "scores" if tasks[0].predictions[first].precomputed else "predictions"
        where = f" in {listing(task.name for task in tasks)}" if tasks[0].name else ""
        message, path = f"{first} and {second} have identical {what}{where}", tasks[0].runs[second].path
        report = note if _is_gate(facts, tasks[0].runs[first].path, path) else warning
        yield report(
            "pairing.distinct.identical", message, path=path, variants=(first, second), subject=subject
        )


def _same_inputs(task: Task, a: InputStack, b: InputStack) -> bool:
    """Two input files that should differ, such as clean and corrupted images, and do not."""
    first, second = task.samples.rows_in(len(a)), task.samples.rows_in(len(b))
    if a.ref == b.ref or first is None or second is None:
        return False
    return np.array_equal(a.checksums[first], b.checksums[second])


@rule(
    "pairing.distinct",
    "The variants and the truth are different files",
    remedy="Check which file each variant was written to.",
    idle="there are no variants",
    needs=("variants",),
    contradicts="pairing",
)
def distinct(facts: Facts) -> Steps:
    """Two variants backed by one file are an error. Identical predictions, inputs or checkpoints, and
    predictions equal to the truth throughout are warnings: each can be real, and each is often a copied file.
    Perfect predictions leave a claim inconclusive if they are continuous values, or if the test set is too
    hard or too large for that.
    """
    study = facts.study
    yield from _identical(facts)
    for task in study.evaluations:
        scored = [task.runs[name] for name in task.scores]
        yield Outcome(examined=len(scored))
        backing = {run.name: _backing(facts, run) for run in scored}
        for a, b in combinations(scored, 2):
            if a.inputs and b.inputs and _same_inputs(task, a.inputs, b.inputs):
                message = f"{a.inputs.ref} and {b.inputs.ref} hold identical inputs"
                yield warning("pairing.distinct.inputs", message, path=b.inputs.ref, subject=a.inputs.ref)
            both: dict[str, Any] = {"variants": (a.name, b.name), "subject": task.name}
            if backing[a.name] == backing[b.name]:
                message = f"{a.name} and {b.name} are backed by one file, {b.content_path}"
                yield error("pairing.distinct.one-file", message, path=b.content_path, **both)
            elif (
                a.spec.checkpoint
                and a.spec.inputs
                and (a.spec.checkpoint, a.spec.inputs) == (b.spec.checkpoint, b.spec.inputs)
                and task.fingerprint(a.name) != task.fingerprint(b.name)
            ):
                yield warning(
                    "pairing.distinct.same-source",
                    f"{a.name} and {b.name} differ, though the plan gives them one checkpoint and "
                    "the same inputs",
                    remedy="Check each variant's `inputs` and `checkpoint` in the plan.",
                    **both,
                )
        for run in scored:
            if task.truth and _backing(facts, task.truth) == backing[run.name]:
                message = f"{run.name} and the truth are backed by one file"
                where = about(task, run.name) | {"path": task.truth.path}
                yield error("pairing.distinct.truth-file", message, **where)
    for (first, one), (second, other) in combinations(facts.checkpoint_digests.items(), 2):
        if one and one == other:
            message = f"{first} and {second} are identical checkpoints"
            yield warning("pairing.distinct.checkpoints", message, path=second, subject=first)
