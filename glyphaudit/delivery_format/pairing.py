"""The scene and the view that an artifact gives each row, and the label of a scene."""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Steps
from glyphaudit.checks.pairing.agreement import AFTER, check_one_label, check_same
from glyphaudit.checks.rule import scored_variants
from glyphaudit.delivery_format import artifact
from glyphaudit.delivery_format.artifact import artifact_of
from glyphaudit.delivery_format.plans import builtin_plan


def scenes_and_views(facts: Facts) -> Steps:
    """Check each row's scene and view in the artifacts against the metadata."""
    spec = facts.study.plan.samples
    for task, run in scored_variants(facts, AFTER)[0]:
        table = task.samples.metadata
        if not artifact_of(run) or run.table is None or table is None:
            continue
        held = np.flatnonzero(run.sample >= 0)
        for cause, own, planned in (
            ("group", artifact.GROUP, spec.group),
            ("view", artifact.VIEW, spec.view),
        ):
            column = own if table.has(own) else planned
            if column and table.has(column):
                expected = table.names(column)[np.asarray(task.samples.metadata_rows)][run.sample[held]]
                found, what = run.table.column(own)[held], f"another {own} than {table.path}"
                yield from check_same(f"pairing.agreement.{cause}", task, run, held, expected, found, what)


def one_label_per_scene(facts: Facts) -> Steps:
    """Check that each scene has one label, even if the package's own plan declares no strata."""
    column = builtin_plan().samples.strata if any(artifact_of(run) for run in facts.study.runs) else None
    if not column or facts.trusts_plan or facts.study.plan.samples.strata:
        return
    for task in facts.study.evaluations:
        samples = task.samples
        by_scene = samples.groups is not None and samples.unit == artifact.GROUP
        has_labels = samples.metadata is not None and samples.metadata.has(column)
        if by_scene and has_labels and any(artifact_of(run) for run in task.runs.values()):
            yield from check_one_label(facts, task, column)
