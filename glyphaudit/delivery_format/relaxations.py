"""Where a package's own plan departs from the format."""

from glyphaudit.checks.facts import Facts
from glyphaudit.delivery_format import artifact
from glyphaudit.delivery_format.artifact import artifact_of
from glyphaudit.delivery_format.plans import builtin_plan
from glyphaudit.model.plan import Masks
from glyphaudit.storage.files import DATA

_MISALIGNED = ("pairing.rows", "pairing.agreement")


def relaxations(facts: Facts) -> list[str]:
    """The ways in which the plan departs from format 1.1's grouping and reference files, in words."""
    if not any(artifact_of(run) for run in facts.study.runs):
        return []
    found, builtin = [], builtin_plan()
    for task in facts.study.evaluations:
        groups = task.samples.groups
        for run in task.runs.values():
            # Rows under the wrong ids say nothing about the plan.
            if artifact_of(run) and run.table is not None and not facts.in_error([run.name], _MISALIGNED):
                held = run.sample >= 0
                units = run.sample[held] if groups is None else groups[run.sample[held]]
                scenes = run.table.column(artifact.GROUP)[held]
                if len(set(zip(scenes, units.tolist(), strict=True))) > len(set(scenes)):
                    found.append(f"it counts the views of one {artifact.GROUP} as independent samples")
    plan, listed = facts.study.plan, facts.files.expected
    for usual, chosen in (
        (builtin.samples.metadata, plan.samples.metadata),
        (builtin.truth.first, plan.truth.first),
    ):
        if usual and usual in listed and usual != facts.files.ref(chosen or ""):
            found.append(f"it does not use the listed {usual.removeprefix(DATA)}")
    if plan.masks not in (builtin.masks, Masks(empty="one")):
        found.append("it sets mask options, which format 1.1 fixes")
    metadata = next((task.samples.metadata for task in facts.study.evaluations), None)
    if metadata is not None and not plan.samples.split and metadata.has(builtin.samples.split or ""):
        found.append("it does not declare the split column")
    return list(dict.fromkeys(found))
