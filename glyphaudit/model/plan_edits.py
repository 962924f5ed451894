"""Copies of a plan with an option added or removed, to try another reading of the same files."""

from collections.abc import Mapping

import msgspec

from glyphaudit.model.errors import UsageError
from glyphaudit.model.options import SECTIONS, conditions, keys_of, metrics_for_claim, section_of
from glyphaudit.model.plan import Plan, Seeds
from glyphaudit.model.sentence import nearest_claim


def with_answer(plan: Plan, choice: Mapping[str, str | bool]) -> Plan:
    """The plan that the same command would have, had it been given the options of this answer too."""
    document = msgspec.to_builtins(plan)
    for key, given in choice.items():
        if key == "claim":
            old = nearest_claim(str(given), [claim.claim for claim in plan.claims])
            document["claims"] = [
                one | {"claim": given} if one["claim"] == old else one for one in document["claims"]
            ]
            continue
        if key == "metric":
            document["claims"] = [
                one | {"metric": metrics_for_claim(one["claim"], [str(given)])[0]}
                for one in document.get("claims", ())
            ]
        if plan.seeds and key in keys_of(Seeds):
            section = document["seeds"][0]
        else:
            section = document.setdefault(section_of(key) or "results", {})
        section[key] = {**section.get(key, {}), **conditions(str(given))} if key == "where" else given
    try:
        return msgspec.convert(document, Plan, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"An answer is not valid: {error}.") from error


def without_key(plan: Plan, key: str) -> Plan:
    """The plan with this key removed from every section."""
    document = msgspec.to_builtins(plan)
    for section in (*(document.get(name, {}) for name in SECTIONS), *document.get("seeds", ())):
        section.pop(key, None)
    return plan if document == msgspec.to_builtins(plan) else msgspec.convert(document, Plan)
