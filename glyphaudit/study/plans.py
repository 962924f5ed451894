"""Choose, read and complete the plan."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Literal

from msgspec.structs import replace

from glyphaudit.model import ReadError, Request, UsageError, parse_relation
from glyphaudit.model.plan import Plan, Seeds, Variant, names
from glyphaudit.storage import limits, parsing, stream
from glyphaudit.storage.files import DATA
from glyphaudit.storage.package import Package
from glyphaudit.storage.roles import PLAN

Origin = Literal["built-in", "package", "recipient", "options"]
_ARTIFACT = re.compile(r"artifacts/([^/]+)_predictions\.json")


@dataclass(frozen=True)
class ChosenPlan:
    plan: Plan
    origin: Origin
    fault: ReadError | None = None
    """Why the package's own plan cannot be used."""


def read_plan(data: bytes) -> Plan:
    document = parsing.toml_object(data)
    if (version := document.get("version")) != 1:
        if isinstance(version, int | float):
            raise ReadError(f"has version {version}, and this glyphaudit reads only `version = 1`")
        raise ReadError("needs the line `version = 1`, with no quotes, above its first table")
    plan = parsing.typed(document, Plan, "plan")
    try:
        validate(plan)
    except UsageError as error:
        raise ReadError(f"is not a valid plan: {error}") from error
    return plan


def validate(plan: Plan) -> None:
    for claim in plan.claims:
        parse_relation(claim.claim)
    for pattern in filter(None, (plan.samples.id_pattern, plan.samples.group_pattern)):
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise UsageError(f'"{pattern}" is not a regular expression: {error}.') from error
    if plan.samples.group and plan.samples.group_pattern:
        raise UsageError("Give a group column or a group pattern, not both.")
    for what, given in (
        ("variant", [variant.name for variant in plan.variants if variant.name]),
        ("claim", plan.claim_ids),
        ("seed experiment", [seeds.name for seeds in plan.seeds]),
    ):
        if twice := [name for name in given if given.count(name) > 1]:
            raise UsageError(f'The {what} name "{twice[0]}" is used twice.')


@cache
def builtin_plan() -> Plan:
    return read_plan(resources.files(__package__).joinpath("builtin.toml").read_bytes())


def choose_plan(request: Request, package: Package) -> ChosenPlan:
    if request.bare is not None:
        validate(request.bare)
        return ChosenPlan(request.bare, "options")
    if request.plan is not None:
        try:
            with stream.naming(str(request.plan)):
                plan = read_plan(stream.whole(stream.Source("", str(request.plan)), limits.DOCUMENT_BYTES)[0])
        except ReadError as error:
            raise UsageError(f"{error}") from error
        return ChosenPlan(_completed(plan, package), "recipient")
    if PLAN in package.files.present or PLAN in package.files.expected:
        try:
            with stream.naming(PLAN):
                plan = read_plan(package.files.read(PLAN, limits.DOCUMENT_BYTES, document=True))
        except ReadError as error:
            return ChosenPlan(Plan(version=1), "package", package.files.refusal(PLAN, error))
        return ChosenPlan(_completed(plan, package, own=True), "package")
    return ChosenPlan(_completed(_builtin_for(package), package), "built-in")


def plan_for_artifacts(paths: Iterable[str]) -> Plan:
    """Format 1.1 under other variant names, with no claim. An empty plan where there is no artifact."""
    found = (match for path in paths if (match := _ARTIFACT.fullmatch(path)))
    variants = tuple(Variant(name=match[1], path=match[0]) for match in found)
    if not variants:
        return Plan(version=1)
    plan = builtin_plan()
    return replace(plan, samples=replace(plan.samples, views=()), variants=variants, claims=())


def _builtin_for(package: Package) -> Plan:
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
    held = any(_holds(package, variant) for variant in variants)
    if held:
        return replace(plan, variants=variants)
    # Other formats may use such names too, but only format 1.1 lists the true masks as an input.
    listed = package.manifest is not None and _has_input(package, plan.truth.path or "")
    return plan_for_artifacts(package.files.present if listed else ())


def _holds(package: Package, variant: Variant) -> bool:
    return variant.path in package.files.present or variant.path in package.roles


def _completed(plan: Plan, package: Package, own: bool = False) -> Plan:
    """Add what the package holds and the plan leaves out, so that leaving it out hides nothing."""
    builtin = _builtin_for(package)
    if own and not plan.variants:
        plan = replace(plan, samples=builtin.samples, truth=builtin.truth)
    inputs = {variant.path: variant.inputs for variant in builtin.variants}
    variants = []
    for spec in plan.variants:
        paths = tuple(map(package.files.ref, names(spec.path or package.path_of(spec.name or "") or ())))
        variants.append(replace(spec, path=paths, inputs=spec.inputs or inputs.get(next(iter(paths), ""))))
    named = {name for spec in variants for name in (spec.name, *spec.path)}
    if own and plan.truth.path == builtin.truth.path:
        variants += [v for v in builtin.variants if _holds(package, v) and not {v.name, v.path} & named]
    planned = {package.files.ref(seeds.path) for seeds in plan.seeds}
    unplanned = tuple(
        Seeds(path=path, name=path) for path in package.kinds["seed_table"] if path not in planned
    )
    return replace(plan, variants=tuple(variants), seeds=plan.seeds + unplanned)


def _has_input(package: Package, ref: str) -> bool:
    listed = package.manifest is not None and ref.removeprefix(DATA) in package.manifest.inputs
    return listed or package.files.size(ref) > 0
