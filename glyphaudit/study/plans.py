"""Choose, read and complete the plan."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Literal

import msgspec
from msgspec.structs import replace

from glyphaudit.model import ReadError, Request, UsageError, parse_relation
from glyphaudit.model.options import flag, refuse_denied_direction
from glyphaudit.model.plan import Plan, Results, Seeds, Variant, names
from glyphaudit.model.relation import is_plain_relation
from glyphaudit.model.sentence import parse_sentence
from glyphaudit.storage import limits, parsing, stream
from glyphaudit.storage.package import PAYLOAD, Package
from glyphaudit.storage.roles import PLAN

Origin = Literal["built-in", "package", "recipient", "options"]


@dataclass(frozen=True)
class ChosenPlan:
    plan: Plan
    origin: Origin
    fault: ReadError | None = None
    """Why the package's own plan cannot be used."""
    without_terms: Plan | None = None
    """The plan before the recipient's claims and truth joined it. A review is bound to that one."""


def read_plan(data: bytes) -> Plan:
    """The plan in these bytes of TOML. Raises ReadError if it is not valid."""
    document = parsing.toml_object(data)
    if (version := document.get("version")) != 1:
        if isinstance(version, int | float):
            raise ReadError(f"has version {version}, and this glyphaudit reads only `version = 1`")
        raise ReadError("needs the line `version = 1`, with no quotes, above its first table")
    plan = parsing.typed(document, Plan, "plan")
    try:
        validate(plan)
        for section in (document.get("results", {}), *document.get("seeds", ())):
            refuse_denied_direction(section)
    except UsageError as error:
        raise ReadError(f"is not a valid plan: {error}") from error
    return plan


def validate(plan: Plan) -> None:
    """Raise UsageError for a claim, a pattern or a pair of keys that cannot be right."""
    for claim in plan.claims:
        if is_plain_relation(claim.claim):
            parse_relation(claim.claim)
        elif sentence := parse_sentence(claim.claim):
            parse_relation(sentence.relation)
    patterns = (plan.samples.id_pattern, plan.samples.group_pattern, plan.samples.seed_pattern)
    for pattern in filter(None, (*patterns, *(seeds.seed_pattern for seeds in plan.seeds))):
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise UsageError(f'"{pattern}" is not a regular expression: {error}.') from error
    if plan.samples.seed and plan.samples.seed_pattern:
        raise UsageError("Give only one of --seed and --seed-pattern.")
    if sum(map(bool, (plan.samples.group, plan.samples.group_pattern, plan.samples.independent))) > 1:
        raise UsageError("Give only one of --group, --group-pattern and --independent.")
    sections: list[Results | Seeds] = [plan.results, *plan.seeds]
    for section in sections:
        if section.higher_is_better and section.lower_is_better and _overlap(section):
            raise UsageError("Give --higher-is-better or --lower-is-better for a metric, not both.")
    for what, given in (
        ("variant", [variant.name for variant in plan.variants if variant.name]),
        ("claim", plan.claim_ids),
        ("seed experiment", [seeds.name for seeds in plan.seeds]),
    ):
        if twice := [name for name in given if given.count(name) > 1]:
            raise UsageError(f'The {what} name "{twice[0]}" is used twice.')


def _overlap(section: Results | Seeds) -> bool:
    higher, lower = section.higher_is_better, section.lower_is_better
    return isinstance(higher, bool) or isinstance(lower, bool) or bool(set(higher) & set(lower))


def choose_plan(request: Request, package: Package, implied: Callable[[Package], Plan]) -> ChosenPlan:
    """The plan to audit by, and where it comes from.

    `implied` gives the plan that the package's format implies, which is empty for an unknown layout.
    """
    if request.bare is not None:
        validate(request.bare)
        return ChosenPlan(request.bare, "options")
    chosen, terms = _plan_of_package(request, package, implied), request.terms
    if terms is not None:
        validate(terms)
    has_results = chosen.origin != "built-in" or chosen.plan.variants or chosen.plan.seeds
    if not has_results and not package.fault and (terms or not package.manifest):
        folder = Variant(path=PAYLOAD if package.lists.is_bag and not package.is_marked else ".")
        return ChosenPlan(replace(terms or Plan(version=1), variants=(folder,)), "options")
    if terms is None or chosen.fault:
        return chosen
    return ChosenPlan(_with_terms(chosen.plan, terms), chosen.origin, without_terms=chosen.plan)


def _with_terms(plan: Plan, terms: Plan) -> Plan:
    """The plan with the recipient's claims after its own, and their truth in place of its own."""
    for section in (terms.samples, terms.results, terms.masks, terms.report):
        for key in msgspec.to_builtins(section):
            raise UsageError(
                f"{flag('report' if section is terms.report else key)} would change how the package's plan "
                "reads its files. Put it in a plan of your own, and give that with --plan."
            )
    free = (f"C{number}" for number in count(len(plan.claims) + 1) if f"C{number}" not in plan.claim_ids)
    claims = tuple(replace(claim, id=next(free)) for claim in terms.claims)
    truth = replace(plan.truth, path=terms.truth.path or plan.truth.path)
    return replace(plan, claims=plan.claims + claims, truth=truth)


def _plan_of_package(request: Request, package: Package, implied: Callable[[Package], Plan]) -> ChosenPlan:
    if request.plan is not None:
        try:
            with stream.naming(str(request.plan)):
                plan = read_plan(stream.whole(stream.Source("", str(request.plan)), limits.DOCUMENT_BYTES)[0])
        except ReadError as error:
            raise UsageError(f"{error}") from error
        return ChosenPlan(_completed(plan, package, implied(package)), "recipient")
    if PLAN in package.files.present or PLAN in package.files.expected:
        try:
            with stream.naming(PLAN):
                plan = read_plan(package.files.read(PLAN, limits.DOCUMENT_BYTES, document=True))
        except ReadError as error:
            return ChosenPlan(Plan(version=1), "package", package.files.refusal(PLAN, error))
        return ChosenPlan(_completed(plan, package, implied(package), own=True), "package")
    plan = implied(package)
    return ChosenPlan(_completed(plan, package, plan), "built-in")


def holds(package: Package, variant: Variant) -> bool:
    return variant.path in package.files.present or variant.path in package.roles


def _completed(plan: Plan, package: Package, builtin: Plan, own: bool = False) -> Plan:
    """The plan with the results that the package holds and it leaves out, so that it can hide none."""
    if own and not plan.variants:
        plan = replace(plan, samples=builtin.samples, truth=builtin.truth)
    inputs = {variant.path: variant.inputs for variant in builtin.variants}
    variants = []
    for spec in plan.variants:
        paths = tuple(map(package.files.ref, names(spec.path or package.path_of(spec.name or "") or ())))
        variants.append(replace(spec, path=paths, inputs=spec.inputs or inputs.get(next(iter(paths), ""))))
    named = {name for spec in variants for name in (spec.name, *spec.path)}
    if own and plan.truth.path == builtin.truth.path:
        variants += [v for v in builtin.variants if holds(package, v) and not {v.name, v.path} & named]
    planned = {package.files.ref(path) for seeds in plan.seeds for path in seeds.paths}
    planned |= {path for spec in variants for path in names(spec.path)}
    unplanned = tuple(
        Seeds(path=path, name=path) for path in package.kinds["seed_table"] if path not in planned
    )
    return replace(plan, variants=tuple(variants), seeds=plan.seeds + unplanned)
