"""The plan that format 1.1 implies."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import resources

from msgspec.structs import replace

from glyphaudit.model.plan import Plan, Variant
from glyphaudit.storage.files import DATA
from glyphaudit.storage.package import Package
from glyphaudit.study.plans import holds, read_plan

_ARTIFACT = re.compile(r"artifacts/([^/]+)_predictions\.json")


def builtin_text() -> str:
    return resources.files(__package__).joinpath("builtin.toml").read_text("utf-8")


@cache
def builtin_plan() -> Plan:
    return read_plan(builtin_text().encode())


def plan_for_artifacts(paths: Iterable[str]) -> Plan:
    """The built-in plan of format 1.1, with the variants in `paths` and no claim; empty if there are none."""
    found = (match for path in paths if (match := _ARTIFACT.fullmatch(path)))
    variants = tuple(Variant(name=match[1], path=match[0]) for match in found)
    if not variants:
        return Plan(version=1)
    plan = builtin_plan()
    return replace(plan, samples=replace(plan.samples, views=()), variants=variants, claims=())


def implied_plan(package: Package) -> Plan:
    """The built-in plan with this package's paths, or else the plan for its own variants."""
    plan = builtin_plan()
    variants = tuple(
        replace(
            variant,
            path=package.path_of(variant.name or "") or variant.path,
            inputs=variant.inputs if _has_input(package, variant.inputs or "") else None,
        )
        for variant in plan.variants
    )
    held = any(holds(package, variant) for variant in variants)
    if held:
        return replace(plan, variants=variants)
    # Other formats may use such names too, but only format 1.1 lists the true masks as an input.
    listed = package.manifest is not None and _has_input(package, plan.truth.first or "")
    return plan_for_artifacts(package.files.present if listed else ())


def _has_input(package: Package, ref: str) -> bool:
    listed = package.manifest is not None and ref.removeprefix(DATA) in package.manifest.inputs
    return listed or package.files.size(ref) > 0
